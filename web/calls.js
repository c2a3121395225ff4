// A trace's table of calls, and one function's histogram and slowest calls.
import { chart } from "./chart.js";
import { figure, hint, make, section, shareBar, where } from "./dom.js";
import { unfilteredNote } from "./filters.js";
import { functionRows } from "./model.js";
import { link } from "./state.js";
import { table } from "./table.js";

/** @typedef {{duration: number, start: number, thread: number, thread_name: string | null, callers: string[]}} SlowCall */
/**
 * @typedef {object} Traced
 * @property {number} id
 * @property {number | null} median
 * @property {number | null} p99
 * @property {number | null} max
 * @property {boolean} is_partial
 * @property {boolean} is_too_short
 * @property {boolean} is_incomplete
 * @property {SlowCall[]} slowest
 * @property {number[]} histogram each bar's shortest duration, the next bar's, and its calls
 */

/** How much of the program has probes, and what they cost. @param {any} data */
export function traceCoverage({ trace }) {
  const count = (/** @type {number} */ value) => figure(value, "count");
  return hint(
    `Calls in the whole run: ${count(trace.calls)}. ` +
      `Functions with probes: ${count(trace.traced_functions)}; without: ${count(trace.untraced_functions)}. ` +
      `The probes' ${figure(trace.probe_cost, "ns")} a call is subtracted.`,
  );
}

/** What a reader must know about a function's figures. @param {Traced} traced */
function caveats(traced) {
  return [
    traced.median === null && "It was only counted, and its time is part of its caller's.",
    traced.is_partial && "Some copies of it have no probes, so there may have been more calls.",
    traced.is_too_short && "Its calls take hardly longer than the probes do, so its times are unreliable.",
    traced.is_incomplete && "The end of some call was not seen, so its times may be off.",
  ].filter((text) => text !== false);
}

/** @param {Traced} traced */
function caveatMarks(traced) {
  const marks = [
    traced.median === null && "counted",
    traced.is_partial && "some copies",
    traced.is_too_short && "too short",
    traced.is_incomplete && "end unseen",
  ];
  return make("span", { title: caveats(traced).join(" ") }, marks.filter(Boolean).join(", "));
}

/**
 * @param {any} data
 * @param {Record<string, import("./model.js").Tree>} trees of time and of calls, under the page's filters
 * @param {string} metric the one of those that ranks the rows
 * @param {(row: {id: number}) => boolean} isWanted
 * @param {(id: number) => Node} linkTo
 * @param {number} count
 */
export function callTable(data, trees, metric, isWanted, linkTo, count) {
  /** @param {import("./model.js").Tree} tree */
  const byId = (tree) => new Map(functionRows(tree, data.names.length).map((row) => [row.id, row]));
  const [timeOf, callsOf] = [byId(trees.time), byId(trees.calls)];
  /** @type {(Traced & {self: number, total: number, calls: number})[]} */
  const all = data.traced.map((/** @type {Traced} */ one) => ({
    ...one,
    self: timeOf.get(one.id)?.self ?? 0,
    total: timeOf.get(one.id)?.total ?? 0,
    calls: callsOf.get(one.id)?.self ?? 0,
  }));
  const rank = (/** @type {(typeof all)[0]} */ row) => (metric === "calls" ? row.calls : row.self);
  const rows = all
    .filter((row) => (row.total || row.calls) && isWanted(row))
    .sort((a, b) => rank(b) - rank(a) || b.calls - a.calls);
  /** @param {"self" | "total" | "median" | "p99" | "max"} key @param {string} kind */
  const timeColumn = (key, kind) => ({
    title: key,
    kind,
    cell: (/** @type {(typeof all)[0]} */ row) => (row.median === null ? "" : figure(row[key] ?? 0, "ns")),
    key: (/** @type {(typeof all)[0]} */ row) => row[key] ?? 0,
  });
  /** The text output's marks, which stay in view when a narrow page drops the last column. @param {(typeof all)[0]} row */
  const callsCell = (row) => figure(row.calls, "count") + (row.is_partial ? "+" : "");
  /** @param {(typeof all)[0]} row */
  const medianCell = (row) =>
    row.median === null ? "counted" : (row.is_too_short ? "~" : "") + figure(row.median, "ns");
  return table(
    "functions",
    rows,
    [
      { title: "share", kind: "share", cell: (row) => shareBar(rank(row), trees[metric].sum), key: rank },
      timeColumn("self", "figure wide"),
      timeColumn("total", "figure wide"),
      { title: "calls", kind: "figure", cell: callsCell, key: (row) => row.calls },
      { ...timeColumn("median", "figure"), cell: medianCell },
      timeColumn("p99", "figure wide"),
      timeColumn("max", "figure wide"),
      {
        title: "function",
        kind: "name",
        cell: (row) => linkTo(row.id),
        key: (row) => data.names[row.id].label,
      },
      { title: "where", kind: "hint wide", cell: (row) => where(data.names[row.id]) },
      { title: "", kind: "hint wide", cell: caveatMarks },
    ],
    count,
  );
}

/** Both axes are logarithmic, so that one slow call among millions shows. @param {Traced} traced */
function durationHistogram({ histogram }) {
  const bars = Array.from({ length: histogram.length / 3 }, (_, index) => ({
    from: histogram[3 * index],
    to: histogram[3 * index + 1],
    calls: histogram[3 * index + 2],
  }));
  const low = 10 ** Math.floor(Math.log10(Math.max(1, bars[0].from)));
  const high = 10 ** Math.ceil(Math.log10(bars[bars.length - 1].to));
  const most = 10 ** Math.ceil(Math.log10(Math.max(10, ...bars.map((bar) => bar.calls))));
  const floor = 0.5;
  const { picture, x, y } = chart(
    { low, high, unit: "ns", isLog: true, hasRoundTicks: true },
    { low: floor, high: most, unit: "count", isLog: true, hasRoundTicks: true },
    "Calls, by their duration",
  );
  for (const { from, to, calls } of bars) {
    const left = x(Math.max(low, from));
    picture.append(
      make(
        "svg:rect.duration",
        { x: left, width: Math.max(2, x(to) - left - 1), y: y(calls), height: y(floor) - y(calls) },
        make("svg:title", {}, `${figure(calls, "count")} from ${figure(from, "ns")} to ${figure(to, "ns")}`),
      ),
    );
  }
  picture.id = "histogram";
  return picture;
}

/** @param {SlowCall[]} calls */
function slowestTable(calls) {
  const inChart = (/** @type {SlowCall} */ { start }) => ({
    view: "chart",
    call: start,
    thread: null,
    lane: null,
    from: null,
    to: null,
  });
  return table("slowest", calls, [
    { title: "duration", kind: "figure", cell: (call) => figure(call.duration, "ns") },
    { title: "start", kind: "figure", cell: (call) => link(figure(call.start, "ns"), inChart(call)) },
    { title: "thread", cell: (call) => `${call.thread_name ?? "thread"} (${call.thread})` },
    { title: "called from", kind: "name", cell: (call) => call.callers.join(" < ") },
  ]);
}

/** @param {any} data @param {number} id */
export function callsOfFunction(data, id) {
  /** @type {(Traced & {calls: number}) | undefined} */
  const traced = data.traced.find((/** @type {Traced} */ one) => one.id === id);
  if (!traced) return [hint("It has no probes, and is here because it calls a function that has.")];
  const times = /** @type {const} */ (["median", "p99", "max"])
    .filter((key) => traced[key] !== null)
    .map((key) => `, ${key} ${figure(traced[key] ?? 0, "ns")}`);
  return [
    unfilteredNote(data, "The calls and durations below"),
    make("p", {}, make("strong", {}, `${figure(traced.calls, "count")} calls`), times),
    ...caveats(traced).map(hint),
    traced.histogram.length > 0 && section("Durations", durationHistogram(traced)),
    traced.slowest.length > 0 && section("Slowest calls", slowestTable(traced.slowest)),
  ];
}

/** @param {any} data */
export function untracedTable(data) {
  /** @type {{name: string, file: string | null, reason: string, is_partial: boolean}[]} */
  const rows = data.untraced;
  return table("untraced", rows, [
    { title: "function", kind: "name", cell: (row) => row.name, key: (row) => row.name },
    { title: "where", kind: "hint wide", cell: where },
    { title: "copies", cell: (row) => (row.is_partial ? "some" : "all") },
    { title: "have no probes, because", cell: (row) => row.reason, key: (row) => row.reason },
  ]);
}
