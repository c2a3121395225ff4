// The page of one profile: its headline, its filters and its views.
import { traceCoverage, untracedTable } from "./calls.js";
import { heapTimeline } from "./chart.js";
import { figure, make, section } from "./dom.js";
import { analysisOf, filterControls, fixedFilters, sampleFilter, unfilteredNote } from "./filters.js";
import { flameGraph } from "./flame.js";
import { flameChart } from "./flame_chart.js";
import { functionView } from "./function.js";
import { lanesView } from "./lanes.js";
import { collectionTable, typeTable } from "./managed.js";
import { invert, sumTree } from "./model.js";
import { functionTable, placeLink, siteTable } from "./rankings.js";
import { choice, searchBox, setting, tabs } from "./state.js";
import { timeShares, waitTable } from "./waits.js";

/**
 * @typedef {object} Shown
 * @property {any} data
 * @property {import("./model.js").Name[]} names
 * @property {{name: string, unit: string, wording: string, total: number}} metric the chosen one
 * @property {import("./model.js").Tree} tree under the filters, by the chosen metric and frames
 * @property {(metric: string, frames: string) => import("./model.js").Tree} sum likewise, by others
 */

/** @param {Shown} shown */
function overview(shown) {
  const { data, names, tree, metric } = shown;
  const { findings, heap, waits, time, followsThread } = analysisOf(data);
  const note = (/** @type {string} */ subject) => unfilteredNote(data, subject, followsThread);
  const linkTo = (/** @type {any} */ place) => placeLink(shown, place);
  const cards = findings.map((/** @type {any} */ one) =>
    make("div.finding", {}, make("strong", {}, `${one.kind} `), linkTo(one), make("p", {}, one.text)),
  );
  const hasLanes = data.timeline && !data.traced && (waits || data.timeline.lanes.length > 1);
  return [
    cards.length > 0 && section("Findings", note("The findings"), cards),
    waits && section("Longest waits", note("The waits"), timeShares(time), waitTable(waits, linkTo)),
    hasLanes && section("Threads", lanesView(data, 12)),
    heap && !heap.managed && section("Live bytes", note("The live bytes"), heapTimeline(heap, linkTo)),
    heap
      ? section("Sites", siteTable(shown, heap.sites, 10))
      : section(waits ? "Functions" : "Hottest functions", functionTable(shown, 10)),
    heap?.managed && section("Types", note("The types"), typeTable(heap, 10)),
    heap?.managed &&
      section("Garbage collections", unfilteredNote(data, "The collections"), collectionTable(heap)),
    data.traced && section("Flame chart", flameChart(data)),
    section("Flame graph", flameGraph({ tree, names, unit: metric.unit })),
  ];
}

/** @param {Shown} shown */
function flameView({ tree, names, metric }) {
  const direction = choice(
    "Start from",
    "inverted",
    [
      ["", "the outermost caller"],
      ["1", "where the cost is (inverted)"],
    ],
    setting("inverted"),
  );
  return [
    make("div.controls", {}, direction),
    flameGraph({ tree: setting("inverted") ? invert(tree, names.length) : tree, names, unit: metric.unit }),
  ];
}

/** @param {Shown} shown */
function functionsView(shown) {
  const holder = make("div");
  const fill = () => holder.replaceChildren(functionTable(shown, 100, setting("search")));
  fill();
  return [make("div.controls", {}, searchBox(fill)), holder];
}

/** @param {Shown} shown */
function headline({ data, tree, metric }) {
  const isAll = Math.abs(tree.sum - metric.total) <= 1e-9 * metric.total && !data.filters;
  const whole = data.metrics.find((/** @type {any} */ one) => one === metric).unfiltered_total;
  return make(
    "p",
    { id: "headline" },
    make("strong", { id: "total", "data-value": String(tree.sum) }, figure(tree.sum, metric.unit)),
    !isAll && ` selected, of ${figure(whole, metric.unit)}`,
    ` ${metric.wording}`,
    data.circumstances,
    data.heap?.sampled && make("strong", {}, ", estimated from samples"),
  );
}

/** The title and the drawing of each view that this profile has. @param {any} data @returns {Record<string, [string, (shown: Shown) => import("./dom.js").Child[]]>} */
function viewsOf(data) {
  return {
    overview: ["Overview", overview],
    flame: ["Flame graph", flameView],
    ...(data.traced && { chart: ["Flame chart", () => [flameChart(data)]] }),
    functions: ["Functions", functionsView],
    ...(data.timeline && !data.traced && { timeline: ["Timeline", () => [lanesView(data, Infinity)]] }),
    ...(data.heap && {
      sites: ["Sites", (/** @type {Shown} */ shown) => [siteTable(shown, analysisOf(data).heap.sites, 100)]],
    }),
    ...(data.untraced?.length > 0 && { untraced: ["Not traced", () => [untracedTable(data)]] }),
    function: ["", functionView],
  };
}

/** @param {any} data */
export function profilePage(data) {
  const metricNamed = (/** @type {string} */ name) =>
    data.metrics.find((/** @type {any} */ one) => one.name === name);
  const treeNamed = (/** @type {string} */ mode) =>
    data.trees.find((/** @type {any} */ one) => one.mode === mode);
  const metric = metricNamed(setting("metric")) ?? metricNamed(data.metric);
  const calls = treeNamed(setting("frames")) ?? treeNamed(data.frames);
  const passes = sampleFilter(data);
  /** @type {Shown["sum"]} */
  const sum = (name, mode) => sumTree(data, treeNamed(mode) ?? calls, metricNamed(name).values, passes);
  const shown = { data, names: data.names, metric, tree: sum(metric.name, calls.mode), sum };
  const views = viewsOf(data);
  const view = Object.hasOwn(views, setting("view")) ? setting("view") : "overview";
  const titles = Object.entries(views).flatMap(([key, [title]]) => (title ? [[key, title]] : []));
  return [
    make("h1", {}, data.command ?? "Profile"),
    headline(shown),
    data.trace && traceCoverage(data),
    fixedFilters(data),
    tabs(Object.fromEntries(titles), view),
    ...filterControls(data, metric, calls.mode),
    ...views[view][1](shown),
  ];
}
