// The tables of functions and of allocation sites, and the links that lead to a function.
import { callTable } from "./calls.js";
import { figure, make, shareBar, where } from "./dom.js";
import { analysisOf, unfilteredNote } from "./filters.js";
import { functionRows, nameMatches } from "./model.js";
import { link } from "./state.js";
import { table } from "./table.js";

/** @typedef {import("./profile.js").Shown} Shown */

/** The keys of a site that are not the name of their metric. @type {Record<string, string | undefined>} */
const SITE_KEYS = {
  "short-lived": "short_lived",
  "unreachable-indirectly": "unreachable_indirectly",
  "live-at-stop": "live_at_stop",
};

/** @param {import("./model.js").Name[]} names @param {number} id @param {string} [colour] by its role otherwise */
export function functionLink(names, id, colour = names[id].role) {
  return make(
    "span.key",
    { style: `--colour:var(--${colour})` },
    link(names[id].label, { view: "function", function: id }, { title: names[id].name }),
  );
}

/** Names the functions that were merged with this one. @param {import("./model.js").Name} name */
export function remarkOn(name) {
  return name.remark !== undefined && make("div.hint", {}, name.remark);
}

/** A finding or a site. @param {Shown} shown @param {any} place */
export function placeLink({ names }, place) {
  const candidates = names.flatMap((one, id) => (one.name === place.function ? [id] : []));
  const id = candidates.find((one) => names[one].file === place.file) ?? candidates[0];
  const changes = { view: "function", function: id, line: place.line, file: place.file };
  return link(`${names[id].label} ${where(place)}`, changes);
}

/** @param {Shown} shown @param {number} count @param {string} [wanted] a part of their names */
export function functionTable({ data, names, tree, metric, sum }, count, wanted = "") {
  const isWanted = (/** @type {{id: number}} */ row) => nameMatches(names[row.id], wanted);
  const linkTo = (/** @type {number} */ id) => functionLink(names, id);
  if (data.traced) {
    const trees = { time: sum("time", "source"), calls: sum("calls", "source") };
    return make(
      "div",
      {},
      unfilteredNote(data, "The median, p99 and max"),
      callTable(data, trees, metric.name, isWanted, linkTo, count),
    );
  }
  return table(
    "functions",
    functionRows(tree, names.length).filter(isWanted),
    [
      { title: "self", kind: "share", cell: (row) => shareBar(row.self, tree.sum), key: (row) => row.self },
      { title: "", kind: "figure wide", cell: (row) => (row.self ? figure(row.self, metric.unit) : "") },
      {
        title: "total",
        kind: "share",
        cell: (row) => shareBar(row.total, tree.sum),
        key: (row) => row.total,
      },
      {
        title: "function",
        kind: "name",
        cell: (row) => make("div", {}, linkTo(row.id), remarkOn(names[row.id])),
        key: (row) => names[row.id].label,
      },
      {
        title: "where",
        kind: "hint wide",
        cell: (row) => where(names[row.id]),
        key: (row) => where(names[row.id]),
      },
    ],
    count,
  );
}

/** Ranked by the chosen metric, which is the first column. @param {Shown} shown @param {any[]} sites @param {number} count */
export function siteTable(shown, sites, count) {
  const { data, metric } = shown;
  const { heap, followsThread } = analysisOf(data);
  const keyOf = (/** @type {string} */ name) => SITE_KEYS[name] ?? name;
  const usual = ["bytes", "allocations", "peak", "leaked", "unreachable", "reallocs", "unused"];
  const figures = [metric.name, ...usual.filter((name) => name !== metric.name && heap[name])].map(
    (name, index) => {
      const { unit } = data.metrics.find((/** @type {any} */ one) => one.name === name);
      return {
        title: name === "leaked" && heap.stopped ? "live at stop" : name,
        kind: index > 2 ? "figure wide" : "figure",
        cell: (/** @type {any} */ site) => (site[keyOf(name)] ? figure(site[keyOf(name)], unit) : ""),
        key: (/** @type {any} */ site) => site[keyOf(name)],
      };
    },
  );
  const columns = [
    ...figures,
    { title: "site", kind: "name", cell: (/** @type {any} */ site) => placeLink(shown, site) },
    { title: "through", kind: "hint wide name", cell: (/** @type {any} */ site) => site.via },
    { title: "type", kind: "hint wide name", cell: (/** @type {any} */ site) => site.type },
  ];
  const ranked = [...sites].sort((a, b) => figures[0].key(b) - figures[0].key(a));
  return make(
    "div",
    {},
    unfilteredNote(data, "The sites", followsThread),
    table("sites", ranked, columns, count),
  );
}
