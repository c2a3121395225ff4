// The page of two profiles. A function's id here is its row of the table.
import { CHANGE_LEGEND, changeColour, changeSections, changeSentence } from "./changes.js";
import { legendOf, overlaidTimelines } from "./chart.js";
import { figure, hint, make, section, where } from "./dom.js";
import { fixedFilters } from "./filters.js";
import { flameGraph } from "./flame.js";
import { ListingGroup, longestBarOf } from "./listing.js";
import { sumTree, TreeBuilder } from "./model.js";
import { functionLink } from "./rankings.js";
import { choice, setting, tabs } from "./state.js";

const SIDE_NAMES = ["Old", "New"];

/** Each stack is as wide as the larger of its two costs, so what disappeared is still there. @param {any} data @param {import("./model.js").Name[]} names */
function differentialFlame(data, names) {
  const builder = new TreeBuilder(2 * names.length);
  /** @type {[number, number][][]} */
  const values = data.sides.map((/** @type {any} */ side) => {
    const tree = sumTree(side, side.trees[0], side.metrics[0].values, () => true);
    const rows = new Map(side.ids.map((/** @type {number} */ id, /** @type {number} */ row) => [id, row]));
    /** @type {number[]} */
    const nodes = [];
    tree.parents.forEach((parent, node) =>
      nodes.push(
        builder.child(nodes[parent] ?? -1, 2 * (rows.get(tree.frames[node] >> 1) ?? names.length - 1)),
      ),
    );
    return nodes.map((node, index) => [node, tree.self[index]]);
  });
  const [before, after] = values.map((side) => builder.finish(side));
  const tree = builder.finish(
    Array.from(before.self, (value, node) => [node, Math.max(value, after.self[node])]),
  );
  return flameGraph({
    tree,
    names,
    unit: data.unit,
    colour: (node) => changeColour(before.total[node], after.total[node]),
    describe: (node) => `${figure(before.total[node], data.unit)} → ${figure(after.total[node], data.unit)}`,
    legend: CHANGE_LEGEND,
  });
}

/** Ever looser ways to know a copy again after a rebuild. @type {((copy: any) => string)[]} */
const COPY_KEYS = [
  (copy) => `${copy.instance} ${copy.host} ${copy.call_site?.line}`,
  (copy) => `${copy.instance} ${copy.host}`,
];

/** Pairs of an old and a new copy, the costliest first. A copy may lack a partner. @param {any[]} olds @param {any[]} news @returns {any[][]} */
function pairCopies(olds, news) {
  if (olds.length === 1 && news.length === 1) return [[olds[0], news[0]]];
  const inSourceOrder = (/** @type {any[]} */ copies) =>
    [...copies].sort((a, b) => (a.call_site?.line ?? 0) - (b.call_site?.line ?? 0));
  const pairs = inSourceOrder(olds).map((old) => [old, undefined]);
  const unpaired = new Set(inSourceOrder(news));
  for (const keyOf of COPY_KEYS)
    for (const pair of pairs.filter(([, partner]) => !partner)) {
      pair[1] = [...unpaired].find((copy) => keyOf(copy) === keyOf(pair[0]));
      unpaired.delete(pair[1]);
    }
  const cost = (/** @type {any[]} */ pair) => Math.max(...pair.map((copy) => copy?.value ?? 0));
  return [...pairs, ...[...unpaired].map((copy) => [undefined, copy])].sort((a, b) => cost(b) - cost(a));
}

/** @param {any[]} pair @param {string} unit */
function pairTitle([old, now], unit) {
  const copy = now ?? old;
  const place = copy.host ? `in ${copy.host} at ${where(copy.call_site)}` : copy.instance;
  return `${place}: ${figure(old?.value ?? 0, unit)} → ${figure(now?.value ?? 0, unit)}`;
}

/** The old and the new code of one copy, on one scale. @param {any} data @param {number} row */
function oldAndNew(data, row) {
  /** @type {any[][]} */
  const copies = data.sides.map((/** @type {any} */ side) =>
    side.listings.filter((/** @type {any} */ one) => one.id === side.ids[row]),
  );
  const pairs = pairCopies(copies[0], copies[1]);
  if (!pairs.length) return [hint("This page has code only for the functions that changed most.")];
  const pair = pairs[Number(setting("copy"))] ?? pairs[0];
  const scale = { total: 0, unit: data.unit, longestBar: longestBarOf(pair.filter(Boolean)) };
  // An edit moves lines, so each side lights up by itself.
  const columns = pair.map((copy, side) => {
    const group = new ListingGroup();
    group.element.append(copy ? group.view(copy, scale) : hint("This profile has no samples in this copy."));
    return section(SIDE_NAMES[side], group.element);
  });
  /** @type {[string, string][]} */
  const titles = pairs.map((one, index) => [String(index), pairTitle(one, data.unit)]);
  return [
    make("div.controls", {}, choice("Copy", "copy", titles, String(pairs.indexOf(pair)))),
    make("div.columns", {}, columns),
    copies.some((side) => side[0]?.copies > side.length) &&
      hint("It has more copies than this page holds; `hotloupe annotate --all-copies` shows them all."),
  ];
}

/** @param {any} data @param {number} id */
function changedFunction(data, id) {
  const row = data.functions[id];
  return [
    make("h2.name", {}, row.name),
    make("p", { id: "cost" }, "Its own cost: ", make("strong", {}, changeSentence(row, data.unit))),
    hint(
      `With what it calls: ${changeSentence({ old: row.old_total, new: row.new_total, gone: row.gone }, data.unit)}`,
    ),
    ...oldAndNew(data, id),
  ];
}

/** @param {any} data @param {import("./model.js").Name[]} names */
function allChanges(data, names) {
  const timelines = data.sides.map((/** @type {any} */ side) => side.heap?.timeline ?? []);
  const nameOf = (/** @type {any} */ row) => functionLink(names, row.id, changeColour(row.old, row.new));
  return [
    legendOf(CHANGE_LEGEND.map(([colour, meaning]) => [`var(--${colour})`, meaning])),
    ...changeSections(data, nameOf),
    timelines.every((/** @type {any[]} */ points) => points.length) &&
      section("Live bytes", overlaidTimelines(timelines)),
    section("Flame graph of both", differentialFlame(data, names)),
  ];
}

/** @param {any} data */
export function diffPage(data) {
  const [older, newer] = data.sides;
  const names = [
    ...data.functions.map(
      (/** @type {any} */ _, /** @type {number} */ id) =>
        newer.names[newer.ids[id]] ?? older.names[older.ids[id]],
    ),
    { name: "[other]", label: "[other]", role: "library" },
  ];
  const isOpened = setting("view") === "function" && setting("function") in data.functions;
  return [
    make("h1", {}, newer.command ?? "Two profiles"),
    ...data.sides.map((/** @type {any} */ side, /** @type {number} */ index) =>
      make("p.side", {}, make("strong", {}, `${SIDE_NAMES[index]}: `), `${side.file}, ${side.heading}`),
    ),
    make(
      "p",
      { id: "headline" },
      `Total (${data.metric}): `,
      make("strong", {}, changeSentence(data, data.unit)),
    ),
    fixedFilters(newer),
    tabs({ overview: "Changes" }, isOpened ? "" : "overview"),
    ...(isOpened ? changedFunction(data, Number(setting("function"))) : allChanges(data, names)),
  ];
}
