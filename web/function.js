// The view of one function of a profile: its cost, its code or its calls, and its neighbours.
import { callsOfFunction } from "./calls.js";
import { figure, hint, make, percent, section, shareBar, where } from "./dom.js";
import { analysisOf, unfilteredNote } from "./filters.js";
import { ListingGroup, longestBarOf, withCostsOf } from "./listing.js";
import { functionRows, sumOnce } from "./model.js";
import { functionLink, remarkOn, siteTable } from "./rankings.js";
import { setting } from "./state.js";
import { table } from "./table.js";

/** @param {import("./profile.js").Shown} shown @param {number} id */
function codeOfFunction({ data, metric }, id) {
  /** @type {any[]} */
  const listings = data.listings
    .filter((/** @type {any} */ one) => one.id === id)
    .map((/** @type {any} */ one) => withCostsOf(one, metric.name))
    .sort((/** @type {any} */ a, /** @type {any} */ b) => b.value - a.value);
  if (!listings.length)
    return [hint("This page has code only for the costliest functions; `hotloupe annotate` shows any.")];
  const scale = { total: metric.total, longestBar: longestBarOf(listings) };
  const group = new ListingGroup();
  group.element.append(...listings.map((one) => group.view(one, scale)));
  const { copies } = listings[0];
  return [
    unfilteredNote(data, "The shares in the code"),
    group.element,
    hint(`The shares in the code are of all ${metric.wording}, and the longest bar is the hottest line.`),
    copies > listings.length && hint(`These are ${listings.length} of its ${copies} copies.`),
  ];
}

/** @param {import("./profile.js").Shown} shown @param {number} id */
function sitesOfFunction(shown, id) {
  const { name, file } = shown.names[id];
  const isHere = (/** @type {any} */ site) =>
    site.function === name && (!file || !site.file || site.file === file);
  const sites = analysisOf(shown.data).heap?.sites.filter(isHere) ?? [];
  return sites.length > 0 && section("Sites", siteTable(shown, sites, 10));
}

/** @param {import("./profile.js").Shown} shown @param {import("./model.js").Tree} tree @param {number} id */
function neighboursOf({ names }, tree, id) {
  const of = (/** @type {number} */ node) => (node >= 0 ? tree.frames[node] >> 1 : -1);
  /** @param {string} title @param {string} name @param {(node: number) => number} keyOf */
  function neighbours(title, name, keyOf) {
    const rows = [...sumOnce(tree, names.length, keyOf).entries()]
      .filter(([, value]) => value)
      .sort((a, b) => b[1] - a[1]);
    /** @type {import("./table.js").Column<number[]>[]} */
    const columns = [
      { title: "total", kind: "share", cell: (row) => shareBar(row[1], tree.sum) },
      { title: "function", kind: "name", cell: (row) => functionLink(names, row[0]) },
    ];
    return section(title, table(name, rows, columns, 8));
  }
  return make(
    "div.columns",
    {},
    neighbours("Called from", "callers", (node) => (of(node) === id ? of(tree.parents[node]) : -1)),
    neighbours("Calls", "callees", (node) => (of(tree.parents[node]) === id ? of(node) : -1)),
  );
}

/** @param {import("./profile.js").Shown} shown */
export function functionView(shown) {
  const { data, names, metric } = shown;
  const id = Number(setting("function"));
  if (!names[id]) return [hint("There is no such function.")];
  const rowIn = (/** @type {import("./model.js").Tree} */ tree) =>
    functionRows(tree, names.length).find((one) => one.id === id);
  // The chosen frames may charge an inlined or a library function to its caller.
  const usualRow = rowIn(shown.tree);
  const tree = usualRow ? shown.tree : shown.sum(metric.name, "all");
  const row = usualRow ?? rowIn(tree);
  const cost = (/** @type {number} */ value) =>
    `${percent(value, tree.sum) || "0%"} (${figure(value, metric.unit)})`;
  return [
    make("h2.name", {}, names[id].name),
    remarkOn(names[id]),
    make(
      "p.hint",
      { id: "cost" },
      `${where(names[id])} · self ${cost(row?.self ?? 0)} · total ${cost(row?.total ?? 0)}`,
    ),
    row && !usualRow && hint("Elsewhere on this page, its cost is part of its caller's."),
    sitesOfFunction(shown, id),
    ...(data.traced ? callsOfFunction(data, id) : codeOfFunction(shown, id)),
    neighboursOf(shown, tree, id),
  ];
}
