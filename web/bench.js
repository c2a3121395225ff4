// The page of a benchmark run.
import { changeSections, changeSentence, changeTable } from "./changes.js";
import { chart, legendOf, scaleOf, SERIES_COLOURS } from "./chart.js";
import { figure, hint, make, section, where } from "./dom.js";
import { table } from "./table.js";

/** @typedef {{name: string, variant: string | null, family: string | null, size: number, median: number, verdict: string | null, ratio: number[], times: number[], unit: string, baseline: string | null, allocations: number | null, bytes: number | null}} Series */

const STRIP_WIDTH = 300;
/** @type {Record<string, string | undefined>} */
const CLOCK_NAMES = { wall: "wall time", cpu: "CPU time", instructions: "a count of instructions" };

/** @param {Series} one */
const titleOf = (one) => (one.variant ? `${one.name} (${one.variant})` : one.name);

/** Every round as a dot, on one scale with those that it is compared with. @param {Series} one @param {Series[]} peers */
function distribution(one, peers) {
  const all = peers
    .flatMap((peer) => peer.times)
    .filter((time) => time > 0)
    .sort((a, b) => a - b);
  const [low, high] = [all[0], all[all.length - 1]];
  const x = (/** @type {number} */ time) =>
    6 + (STRIP_WIDTH - 12) * scaleOf({ low, high, unit: one.unit, isLog: true })(Math.max(time, low));
  return make(
    "svg:svg",
    {
      viewBox: `0 0 ${STRIP_WIDTH} 38`,
      width: STRIP_WIDTH,
      role: "img",
      "aria-label": `${one.times.length} rounds`,
    },
    one.times.map((time, round) =>
      make("svg:circle", {
        cx: x(time),
        cy: 4 + ((round * 7) % 19),
        r: 2.2,
        fill: SERIES_COLOURS[peers.indexOf(one) % SERIES_COLOURS.length],
        opacity: 0.7,
      }),
    ),
    make("svg:line", {
      x1: x(one.median),
      x2: x(one.median),
      y1: 0,
      y2: 26,
      stroke: "currentColor",
      "stroke-width": 2,
    }),
    make("svg:text", { x: 0, y: 36 }, figure(low, one.unit)),
    make("svg:text", { x: STRIP_WIDTH, y: 36, "text-anchor": "end" }, figure(high, one.unit)),
  );
}

/** With too few rounds, the interval has no upper end. @param {Series} one */
function ratioText(one) {
  const [low, value, high] = one.ratio;
  const range = high ? `${low.toFixed(3)}–${high.toFixed(3)}` : "too few rounds";
  return `${value.toFixed(3)} (${range})`;
}

/** @param {Series} one @param {number} reach the furthest factor from 1 */
function interval({ ratio }, reach) {
  const x = (/** @type {number} */ value) =>
    STRIP_WIDTH / 2 + ((STRIP_WIDTH / 2 - 8) * Math.log(value)) / Math.log(reach);
  return make(
    "svg:svg",
    {
      viewBox: `0 0 ${STRIP_WIDTH} 20`,
      width: STRIP_WIDTH,
      role: "img",
      "aria-label": "The ratio's interval; the line is no change",
    },
    make("svg:line", { x1: x(1), x2: x(1), y1: 0, y2: 20, stroke: "currentColor" }),
    make("svg:line", {
      x1: x(ratio[0] || 1 / reach),
      x2: x(ratio[2] || reach),
      y1: 10,
      y2: 10,
      stroke: SERIES_COLOURS[1],
      "stroke-width": 5,
    }),
    make("svg:circle", { cx: x(ratio[1]), cy: 10, r: 3.5, fill: "currentColor" }),
  );
}

/** @param {Series[]} sized */
function growthChart(sized) {
  /** @param {number[]} values @param {string} unit */
  const axis = (values, unit) => ({ low: Math.min(...values), high: Math.max(...values), unit, isLog: true });
  const { picture, points, x, y } = chart(
    axis(
      sized.map((one) => one.size),
      "count",
    ),
    axis(
      sized.map((one) => one.median),
      sized[0].unit,
    ),
    "Cost against size",
  );
  const lineOf = (/** @type {Series} */ one) => titleOf({ ...one, name: one.family ?? "" });
  const names = [...new Set(sized.map(lineOf))];
  names.forEach((name, index) => {
    const line = sized.filter((one) => lineOf(one) === name).sort((a, b) => a.size - b.size);
    const colour = SERIES_COLOURS[index % SERIES_COLOURS.length];
    picture.append(
      make("svg:polyline.line", {
        points: points(line.map((one) => [one.size, one.median])),
        stroke: colour,
      }),
      ...line.map((one) =>
        make(
          "svg:circle",
          { cx: x(one.size), cy: y(one.median), r: 4, fill: colour },
          make("svg:title", {}, `${titleOf(one)}: ${figure(one.median, one.unit)}`),
        ),
      ),
    );
  });
  return [
    picture,
    legendOf(names.map((name, index) => [SERIES_COLOURS[index % SERIES_COLOURS.length], name])),
    hint("Both axes are logarithmic."),
  ];
}

/** @type {import("./table.js").Column<Series>[]} */
const HEAP_COLUMNS = [
  {
    title: "allocations",
    kind: "figure",
    cell: (one) => one.allocations !== null && `${figure(one.allocations, "count")} allocations`,
  },
  { title: "bytes", kind: "figure", cell: (one) => one.bytes !== null && figure(one.bytes, "bytes") },
];

/** @param {any[]} functions */
function changedCode(functions) {
  if (!functions.length) return hint("None of your functions has different machine code.");
  return table("changed", functions, [
    { title: "function", kind: "name", cell: (one) => one.name },
    { title: "where", kind: "hint", cell: (one) => where(one) },
    {
      title: "instructions",
      kind: "figure",
      cell: (one) => `${one.old_instructions} → ${one.new_instructions}`,
    },
  ]);
}

/** Why the benchmarks differ, as far as the run could tell. @param {any} data */
function causes(data) {
  const diff = data.profile_diff;
  const nameOf = (/** @type {any} */ row) => row.name;
  /** @type {any[]} */
  const counted = data.comparisons.filter((/** @type {any} */ one) => one.changed_counts?.length);
  return [
    data.changed_functions && section("Functions whose code changed", changedCode(data.changed_functions)),
    ...counted.map((one, index) =>
      section(
        `Instructions of ${one.candidate}`,
        changeTable(`counts-${index}`, one.changed_counts, "count", nameOf),
      ),
    ),
    diff && section(`Profile of ${diff.name}`, make("p", {}, changeSentence(diff, diff.unit))),
    ...(diff ? changeSections(diff, nameOf) : []),
  ];
}

/** @param {any} data */
export function benchPage(data) {
  /** @type {Series[]} */
  const series = data.series ?? [];
  const compared = series.filter((one) => one.ratio[1]);
  const sized = series.filter((one) => one.family && one.size > 0 && one.median > 0);
  const reach = Math.max(
    1.05,
    ...compared.flatMap((one) => one.ratio.filter(Boolean).map((value) => Math.max(value, 1 / value))),
  );
  // A baseline stands before those that are compared with it.
  /** @type {Series[][]} */
  const races = [];
  for (const one of series)
    (one.verdict && races.length ? races[races.length - 1] : races[races.push([]) - 1]).push(one);
  return [
    make("h1", {}, "Benchmarks"),
    make(
      "p",
      { id: "headline" },
      `The clock is ${CLOCK_NAMES[data.clock] ?? data.clock}. All intervals hold together with ${100 * data.confidence}% confidence.`,
    ),
    compared.length > 0 &&
      section(
        "Against the baseline",
        table("comparisons", compared, [
          { title: "benchmark", kind: "name", cell: titleOf, key: titleOf },
          { title: "baseline", kind: "name", cell: (one) => `against ${one.baseline}` },
          { title: "verdict", cell: (one) => make("strong", {}, one.verdict) },
          {
            title: "ratio (interval)",
            kind: "figure",
            cell: ratioText,
            key: (one) => one.ratio[1],
          },
          { title: "← faster · slower →", kind: "plot", cell: (one) => interval(one, reach) },
        ]),
      ),
    section(
      "Every round",
      table("rounds", series, [
        { title: "benchmark", kind: "name", cell: titleOf, key: titleOf },
        {
          title: "median",
          kind: "figure",
          cell: (one) => figure(one.median, one.unit),
          key: (one) => one.median,
        },
        { title: "rounds", kind: "figure", cell: (one) => `${one.times.length} rounds` },
        ...(series.some((one) => one.allocations !== null) ? HEAP_COLUMNS : []),
        {
          title: "each round",
          kind: "plot",
          cell: (one) => distribution(one, races.find((race) => race.includes(one)) ?? [one]),
        },
      ]),
    ),
    new Set(sized.map((one) => one.size)).size > 1 && section("Cost against size", growthChart(sized)),
    ...causes(data),
    section("As the terminal showed it", make("pre.scrolls", { id: "text" }, data.text)),
  ];
}
