// The page of two profiles. A function's id here is its row of the table.
import { overlaidTimelines } from "./chart.js";
import { figure, hint, make, section, table, where } from "./dom.js";
import { flameGraph } from "./flame.js";
import { listingView } from "./listing.js";
import { sumTree, TreeBuilder } from "./model.js";
import { functionLink, gaps } from "./profile.js";
import { setting, tabs } from "./state.js";

/** @param {number} before @param {number} after @param {string} unit */
function changeText(before, after, unit) {
  return `${after >= before ? "+" : "−"}${figure(Math.abs(after - before), unit)}`;
}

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
  /** @param {number} node */
  function colour(node) {
    const [old, now] = [before.total[node], after.total[node]];
    return !now ? "gone" : !old ? "added" : now > 1.1 * old ? "grew" : now < old / 1.1 ? "shrank" : "steady";
  }
  return flameGraph({
    tree,
    names,
    unit: data.unit,
    colour,
    describe: (node) => `${figure(before.total[node], data.unit)} → ${figure(after.total[node], data.unit)}`,
    legend: [
      ["added", "new"],
      ["grew", "grew"],
      ["steady", "within 10%"],
      ["shrank", "shrank"],
      ["gone", "disappeared"],
    ],
  });
}

/** @param {any} data @param {number} row */
function oldAndNew(data, row) {
  const columns = data.sides.map((/** @type {any} */ side, /** @type {number} */ index) => {
    const listing = side.listings.find((/** @type {any} */ one) => one.id === side.ids[row]);
    const absence =
      side.ids[row] < 0
        ? "It is not in this profile."
        : "This page has code only for the functions that changed most.";
    return section(index ? "New" : "Old", listing ? listingView(listing, side.total) : hint(absence));
  });
  return [make("h2.name", {}, data.functions[row].name), make("div.columns", {}, columns)];
}

/** @param {any[]} rows @param {import("./model.js").Name[]} names */
function changedCalls(rows, names) {
  const change = (/** @type {any} */ row) => row.new_calls - row.old_calls;
  return table(
    rows.filter(change).sort((a, b) => Math.abs(change(b)) - Math.abs(change(a))),
    [
      {
        title: "change",
        kind: "figure",
        cell: (row) => changeText(row.old_calls, row.new_calls, "count"),
        key: change,
      },
      { title: "old", kind: "figure wide", cell: (row) => figure(row.old_calls, "count") },
      { title: "new", kind: "figure", cell: (row) => figure(row.new_calls, "count") },
      { title: "function", kind: "name", cell: (row) => functionLink(names, row.id), key: (row) => row.name },
    ],
    12,
  );
}

/** @param {any} data */
export function diffPage(data) {
  const [older, newer] = data.sides;
  /** @type {any[]} */
  const rows = data.functions.map((/** @type {any} */ one, /** @type {number} */ id) => ({ ...one, id }));
  const names = [
    ...rows.map(({ id }) => newer.names[newer.ids[id]] ?? older.names[older.ids[id]]),
    { name: "[other]", label: "[other]", role: "library" },
  ];
  const opened = setting("view") === "function" && rows[Number(setting("function"))];
  const heading = [
    make("h1", {}, newer.command ?? "Two profiles"),
    make(
      "p",
      {},
      `${data.metric}: ${figure(data.old, data.unit)} → `,
      make("strong", {}, figure(data.new, data.unit)),
      ` (${changeText(data.old, data.new, data.unit)}${data.noise ? ", within noise" : ""})`,
      gaps(older, "the old run "),
      gaps(newer, "the new run "),
    ),
    tabs({ changes: "Changes" }, opened ? "" : "changes"),
  ];
  if (opened) return [...heading, ...oldAndNew(data, opened.id)];
  return [
    ...heading,
    section(
      "Functions, by their own cost",
      table(
        rows.filter((row) => row.old !== row.new),
        [
          {
            title: "change",
            kind: "figure",
            cell: (row) =>
              make(
                row.noise ? "span.hint" : "strong",
                {},
                changeText(row.old, row.new, data.unit),
                row.noise && " (noise)",
              ),
            key: (row) => row.new - row.old,
          },
          {
            title: "old",
            kind: "figure wide",
            cell: (row) => figure(row.old, data.unit),
            key: (row) => row.old,
          },
          { title: "new", kind: "figure", cell: (row) => figure(row.new, data.unit), key: (row) => row.new },
          {
            title: "function",
            kind: "name",
            cell: (row) => functionLink(names, row.id),
            key: (row) => row.name,
          },
          { title: "where", kind: "hint wide", cell: (row) => where(names[row.id]) },
        ],
        12,
      ),
    ),
    "old_calls" in data && section("Functions, by their calls", changedCalls(rows, names)),
    older.heap?.timeline.length &&
      newer.heap?.timeline.length &&
      section("Live bytes", overlaidTimelines([older.heap.timeline, newer.heap.timeline])),
    section("Flame graph of both", differentialFlame(data, names)),
  ];
}
