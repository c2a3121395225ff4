// Small charts in SVG, and the heap's timeline.
import { figure, hint, make, where } from "./dom.js";

export const SERIES_COLOURS = [
  "#e69f00",
  "#56b4e9",
  "#009e73",
  "#cc79a7",
  "#0072b2",
  "#d55e00",
  "#b8a900",
  "#8c6d31",
];

/** @typedef {{low: number, high: number, unit: string, isLog?: boolean, hasRoundTicks?: boolean}} Axis */

/** @param {Axis} axis @returns {(value: number) => number} from 0 to 1 */
export function scaleOf({ low, high, isLog }) {
  const shape = isLog ? Math.log : Number;
  return (value) => (high > low ? (shape(value) - shape(low)) / (shape(high) - shape(low)) : 0.5);
}

/** Evenly spread; or, with round ticks, at powers of ten. @param {Axis} axis @param {number} count */
function ticksOf({ low, high, isLog, hasRoundTicks }, count) {
  if (hasRoundTicks) {
    const [first, last] = [Math.ceil(Math.log10(low)), Math.round(Math.log10(high))];
    const step = Math.ceil((last - first + 1) / (2 * count));
    return Array.from(
      { length: Math.floor((last - first) / step) + 1 },
      (_, at) => 10 ** (first + at * step),
    );
  }
  return Array.from({ length: count }, (_, at) => at / (count - 1)).map((part) =>
    Number((isLog ? low * (high / low) ** part : low + (high - low) * part).toPrecision(3)),
  );
}

/** A chart with both axes drawn, as wide as the page. @param {Axis} across @param {Axis} up @param {string} title */
export function chart(across, up, title) {
  const [width, height, left, bottom, top] = [
    Math.min(document.body.clientWidth - 32, 1200),
    250,
    66,
    226,
    22,
  ];
  const x = (/** @type {number} */ value) => left + scaleOf(across)(value) * (width - left - 34);
  const y = (/** @type {number} */ value) => bottom - scaleOf(up)(value) * (bottom - top);
  const picture = make("svg:svg", {
    viewBox: `0 0 ${width} ${height}`,
    width,
    role: "img",
    "aria-label": title,
  });
  for (const row of ticksOf(up, width > 600 ? 5 : 3))
    picture.append(
      make("svg:line.grid", { x1: left, x2: x(across.high), y1: y(row), y2: y(row) }),
      make("svg:text", { x: left - 6, y: y(row) + 4, "text-anchor": "end" }, figure(row, up.unit)),
    );
  for (const column of ticksOf(across, width > 600 ? 5 : 3))
    picture.append(
      make(
        "svg:text",
        { x: x(column), y: bottom + 17, "text-anchor": "middle" },
        figure(column, across.unit),
      ),
    );
  const points = (/** @type {number[][]} */ pairs) =>
    pairs.map(([a, b]) => `${x(a).toFixed(1)},${y(b).toFixed(1)}`).join(" ");
  return { picture, x, y, points, width };
}

/** @param {[string, import("./dom.js").Child][]} entries colour and meaning */
export function legendOf(entries) {
  return make(
    "div.controls",
    {},
    entries.map(([colour, meaning]) => make("span.key", { style: `--colour:${colour}` }, meaning)),
  );
}

/** @param {number[][][]} timelines */
function heapChart(timelines) {
  const most = (/** @type {number} */ column) => Math.max(...timelines.flat().map((point) => point[column]));
  return chart(
    { low: 0, high: most(0), unit: "ns" },
    { low: 0, high: most(1) || 1, unit: "bytes" },
    "Live bytes over time",
  );
}

/** Stacked by site, with the peak marked. @param {any} heap @param {(site: any) => Node} linkTo */
export function heapTimeline(heap, linkTo) {
  /** @type {number[][]} */
  const live = heap.timeline;
  if (!live.length) return hint("This profile has no timeline.");
  const { picture, x, y, points, width } = heapChart([live]);
  picture.append(
    make("svg:polygon", {
      points: points([[0, 0], ...live, [live[live.length - 1][0], 0]]),
      fill: "var(--faint)",
    }),
  );
  /** @type {number[][]} */
  let floor = [];
  heap.site_timelines.forEach((/** @type {any} */ site, /** @type {number} */ index) => {
    /** @type {number[][]} */
    const own = site.timeline;
    const roof = own.map(([time, bytes], at) => [time, bytes + (floor[at]?.[1] ?? 0)]);
    const base = own.map(([time], at) => [time, floor[at]?.[1] ?? 0]).reverse();
    picture.append(
      make(
        "svg:polygon",
        { points: points([...roof, ...base]), fill: SERIES_COLOURS[index] },
        make("svg:title", {}, `${site.function} ${where(site)}`),
      ),
    );
    floor = roof;
  });
  const [time, peak] = live.reduce((best, point) => (point[1] > best[1] ? point : best));
  picture.append(
    make("svg:polyline.line", { points: points(live), stroke: "currentColor" }),
    make("svg:circle", { cx: x(time), cy: y(peak), r: 4, fill: "currentColor" }),
    make(
      "svg:text.strong",
      { x: x(time), y: y(peak) - 8, "text-anchor": x(time) > width / 2 ? "end" : "start" },
      `peak: ${figure(peak, "bytes")} at ${figure(time, "ns")}`,
    ),
  );
  const entries = heap.site_timelines.map((/** @type {any} */ site, /** @type {number} */ index) => [
    SERIES_COLOURS[index],
    linkTo(site),
  ]);
  return make("div", {}, picture, legendOf([...entries, ["var(--faint)", "all other sites"]]));
}

/** @param {number[][][]} timelines the old and the new */
export function overlaidTimelines(timelines) {
  const { picture, points } = heapChart(timelines);
  timelines.forEach((line, side) =>
    picture.append(
      make("svg:polyline.line", {
        points: points(line),
        stroke: SERIES_COLOURS[side],
        "stroke-dasharray": side ? false : "6 3",
      }),
    ),
  );
  return make(
    "div",
    {},
    picture,
    legendOf([
      [SERIES_COLOURS[0], "old (dashed)"],
      [SERIES_COLOURS[1], "new"],
    ]),
  );
}
