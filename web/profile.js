// The page of one profile.
import { callsOfFunction, callTable, untracedTable } from "./calls.js";
import { heapTimeline } from "./chart.js";
import { figure, hint, make, percent, section, shareBar, table, where } from "./dom.js";
import { flameGraph } from "./flame.js";
import { flameChart } from "./flame_chart.js";
import { lanesView, threadFilter } from "./lanes.js";
import { listingView } from "./listing.js";
import { collectionTable, typeTable } from "./managed.js";
import { functionRows, invert, sumOnce, sumTree, TIME_STEPS } from "./model.js";
import { choice, go, link, setting, tabs } from "./state.js";
import { timeShares, waitTable } from "./waits.js";

/** @typedef {{data: any, names: import("./model.js").Name[], tree: import("./model.js").Tree, unit: string, values: number[], sumMetric: (name: string) => import("./model.js").Tree}} Shown */

/** @param {import("./model.js").Name[]} names @param {number} id */
export function functionLink(names, id) {
  return make(
    "span.key",
    { style: `--colour:var(--${names[id].role})` },
    link(names[id].label, { view: "function", function: id, line: null }, names[id].name),
  );
}

/** Names the functions that were merged with this one. @param {import("./model.js").Name} name */
function remark(name) {
  return name.remark !== undefined && make("div.hint", {}, name.remark);
}

/** The end of a headline, if the run was not fully seen. @param {any} profile @param {string} [which] */
export function gaps(profile, which = "") {
  return !profile.fully_seen && make("strong", {}, `, ${which}not fully seen (missing: ${profile.unseen})`);
}

/** A finding or a site. @param {Shown} shown @param {any} place */
function placeLink({ names }, place) {
  const candidates = names.flatMap((one, id) => (one.name === place.function ? [id] : []));
  const id = candidates.find((one) => names[one].file === place.file) ?? candidates[0];
  return link(`${names[id].label} ${where(place)}`, { view: "function", function: id, line: place.line });
}

/** @param {Shown} shown @param {number} count */
function functionTable({ data, names, tree, unit, sumMetric }, count) {
  if (data.traced)
    return callTable(data, sumMetric("time"), sumMetric("calls"), (id) => functionLink(names, id), count);
  return table(
    functionRows(tree, names.length),
    [
      { title: "self", kind: "share", cell: (row) => shareBar(row.self, tree.sum), key: (row) => row.self },
      { title: "", kind: "figure wide", cell: (row) => (row.self ? figure(row.self, unit) : "") },
      {
        title: "total",
        kind: "share",
        cell: (row) => shareBar(row.total, tree.sum),
        key: (row) => row.total,
      },
      {
        title: "function",
        kind: "name",
        cell: (row) => make("div", {}, functionLink(names, row.id), remark(names[row.id])),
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

/** @param {Shown} shown @param {number} count */
function siteTable(shown, count) {
  const heap = shown.data.heap;
  const unitOf = (/** @type {string} */ key) =>
    shown.data.metrics.find((/** @type {any} */ one) => one.name === key).unit;
  const figures = ["bytes", "allocations", "peak", "leaked", "unreachable", "reallocs", "unused"]
    .filter((key) => heap[key])
    .map((key, index) => ({
      title: key === "leaked" && heap.stopped ? "live at stop" : key,
      kind: index > 2 ? "figure wide" : "figure",
      cell: (/** @type {any} */ site) => (site[key] ? figure(site[key], unitOf(key)) : ""),
      key: (/** @type {any} */ site) => site[key],
    }));
  return table(
    heap.sites,
    [
      ...figures,
      { title: "site", kind: "name", cell: (site) => placeLink(shown, site) },
      { title: "through", kind: "hint wide name", cell: (site) => site.via },
      { title: "type", kind: "hint wide name", cell: (site) => site.type },
    ],
    count,
  );
}

/** @param {Shown} shown */
function overview(shown) {
  const { findings, heap, waits, timeline } = shown.data;
  const cards = findings.map((/** @type {any} */ one) =>
    make(
      "div.finding",
      {},
      make("strong", {}, `${one.kind} `),
      placeLink(shown, one),
      make("p", {}, one.text),
    ),
  );
  return [
    waits && timeShares(shown.data.time),
    cards.length > 0 && section("Findings", cards),
    waits &&
      section(
        "Longest waits of the whole run",
        waitTable(waits, (place) => placeLink(shown, place)),
      ),
    timeline &&
      !shown.data.traced &&
      (waits || timeline.lanes.length > 1) &&
      section("Threads", lanesView(shown.data, 12)),
    heap &&
      !heap.managed &&
      section(
        "Live bytes",
        heapTimeline(heap, (site) => placeLink(shown, site)),
      ),
    heap
      ? section("Sites", siteTable(shown, 10))
      : section(waits ? "Functions" : "Hottest functions", functionTable(shown, 10)),
    heap?.managed && section("Types", typeTable(heap, 10)),
    heap?.managed && section("Garbage collections", collectionTable(heap)),
    shown.data.traced && section("Flame chart", flameChart(shown.data)),
    section("Flame graph", flameGraph(shown)),
  ];
}

/** @param {Shown} shown */
function flameView(shown) {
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
    flameGraph({ ...shown, tree: setting("inverted") ? invert(shown.tree, shown.names.length) : shown.tree }),
  ];
}

/** @param {any} data @param {number} id */
function codeOfFunction(data, id) {
  /** @type {any[]} */
  const listings = data.listings.filter((/** @type {any} */ one) => one.id === id);
  return [
    ...listings.map((one) => listingView(one, data.total, Number(setting("line")))),
    listings.length
      ? hint(
          `Shares in the code are of ${data.metric} over the whole run.${listings[0].copies > listings.length ? ` These are the hottest of ${listings[0].copies} copies.` : ""}`,
        )
      : hint(
          "This page has code only for the costliest functions of a recording; `hotloupe annotate` shows any.",
        ),
  ];
}

/** @param {Shown} shown */
function functionView({ data, names, tree, unit }) {
  const id = Number(setting("function"));
  if (!names[id]) return [hint("There is no such function.")];
  const of = (/** @type {number} */ node) => (node >= 0 ? tree.frames[node] >> 1 : -1);
  /** @param {string} title @param {(node: number) => number} keyOf */
  function neighbours(title, keyOf) {
    const rows = [...sumOnce(tree, names.length, keyOf).entries()]
      .filter(([, value]) => value)
      .sort((a, b) => b[1] - a[1]);
    return section(
      title,
      table(
        rows,
        [
          { title: "total", kind: "share", cell: (row) => shareBar(row[1], tree.sum) },
          { title: "function", kind: "name", cell: (row) => functionLink(names, row[0]) },
        ],
        8,
      ),
    );
  }
  const row = functionRows(tree, names.length).find((one) => one.id === id) ?? { self: 0, total: 0 };
  return [
    make("h2.name", {}, names[id].name),
    remark(names[id]),
    hint(
      `${where(names[id])} · self ${percent(row.self, tree.sum) || "0%"} (${figure(row.self, unit)}) · total ${percent(row.total, tree.sum) || "0%"}`,
    ),
    ...(data.traced ? callsOfFunction(data, id) : codeOfFunction(data, id)),
    make(
      "div.columns",
      {},
      neighbours("Called from", (node) => (of(node) === id ? of(tree.parents[node]) : -1)),
      neighbours("Calls", (node) => (of(tree.parents[node]) === id ? of(node) : -1)),
    ),
  ];
}

/** Activity over time; drag across it, or type, to choose an interval. @param {Shown} shown @param {number} from @param {number} to */
function timeStrip({ data, values }, from, to) {
  const sums = new Float64Array(data.steps);
  values.forEach((value, row) => (sums[data.places[row] % TIME_STEPS] += value));
  const most = Math.max(...sums);
  const strip = make(
    "div.strip",
    { id: "strip", title: "Drag to choose a time range; click for all" },
    Array.from(sums, (sum, step) =>
      make(step >= from && step < to ? "i.in" : "i", { style: `height:${(100 * sum) / most}%` }),
    ),
  );
  const stepAt = (/** @type {MouseEvent} */ event) =>
    Math.min(
      data.steps - 1,
      Math.floor(((event.clientX - strip.getBoundingClientRect().left) / strip.clientWidth) * data.steps),
    );
  let start = -1;
  strip.addEventListener("pointerdown", (event) => (start = stepAt(event)));
  strip.addEventListener("pointerup", (event) =>
    go(
      start < 0 || start === stepAt(event)
        ? { from: null, to: null }
        : { from: Math.min(start, stepAt(event)), to: Math.max(start, stepAt(event)) + 1 },
    ),
  );
  /** @type {[string, string][]} */
  const times = Array.from({ length: data.steps + 1 }, (_, step) => [
    String(step),
    figure((data.duration * step) / data.steps, "ns"),
  ]);
  return [choice("From", "from", times, String(from)), choice("to", "to", times, String(to)), strip];
}

/** @param {any} data */
export function profilePage(data) {
  const metric =
    data.metrics.find((/** @type {any} */ one) => one.name === (setting("metric") || data.metric)) ??
    data.metrics[0];
  const calls =
    data.trees.find((/** @type {any} */ one) => one.mode === (setting("frames") || data.frames)) ??
    data.trees[0];
  const [thread, from, to] = [
    setting("thread"),
    Number(setting("from")),
    Number(setting("to") || data.steps),
  ];
  const isChosen = threadFilter(data);
  /** @type {(thread: number, step: number) => boolean} */
  const passes = (its, step) => isChosen(its) && step >= from && step < to;
  const tree = sumTree(data, calls, metric.values, passes);
  /** With every function as itself, whatever the choice of frames. @param {string} name */
  const sumMetric = (name) =>
    sumTree(
      data,
      data.trees.find((/** @type {any} */ one) => one.mode === "source") ?? calls,
      data.metrics.find((/** @type {any} */ one) => one.name === name).values,
      passes,
    );
  const shown = { data, names: data.names, tree, unit: metric.unit, values: metric.values, sumMetric };
  /** @type {Record<string, (shown: Shown) => import("./dom.js").Child[]>} */
  const views = {
    overview,
    flame: flameView,
    functions: (it) => [functionTable(it, 100)],
    function: functionView,
  };
  if (data.timeline) views.timeline = (it) => [lanesView(it.data, Infinity)];
  if (data.traced) views.chart = (it) => [flameChart(it.data)];
  if (data.untraced?.length) views.untraced = (it) => [untracedTable(it.data)];
  if (data.heap) views.sites = (it) => [siteTable(it, 100)];
  const view = Object.hasOwn(views, setting("view")) ? setting("view") : "overview";
  const threads = data.all_threads.map((/** @type {any} */ one, /** @type {number} */ index) => [
    String(index),
    `${one.name ?? "thread"} (${one.id})`,
  ]);
  return [
    make("h1", {}, data.command ?? "Profile"),
    make(
      "p",
      {},
      make("strong", { id: "total", "data-value": tree.sum }, figure(tree.sum, metric.unit)),
      ` ${metric.wording}`,
      data.duration > 0 && ` in a run of ${figure(data.duration, "ns")}`,
      data.rebuilt && make("strong", {}, ", rebuilt without inlining"),
      data.heap?.sampled && make("strong", {}, ", estimated from samples"),
      gaps(data),
    ),
    tabs(
      {
        overview: "Overview",
        flame: "Flame graph",
        ...(data.traced && { chart: "Flame chart" }),
        functions: "Functions",
        ...(data.timeline && !data.traced && { timeline: "Timeline" }),
        ...(data.heap && { sites: "Sites" }),
        ...(data.untraced?.length > 0 && { untraced: "Not traced" }),
      },
      view,
    ),
    make(
      "div.controls",
      {},
      choice(
        "Metric",
        "metric",
        data.metrics.map((/** @type {any} */ one) => [one.name, one.name]),
        metric.name,
      ),
      choice(
        "Frames",
        "frames",
        data.trees.map((/** @type {any} */ one) => [one.mode, one.mode]),
        calls.mode,
      ),
      threads.length > 1 && choice("Thread", "thread", [["", "all"], ...threads], thread, { lane: null }),
      data.steps > 1 && timeStrip(shown, from, to),
    ),
    ...views[view](shown),
  ];
}
