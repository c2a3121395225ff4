// A trace's single calls in the order of time: a block of rows for each thread.
import { figure, hint, make, whenShown } from "./dom.js";
import { threadFilter, threadName } from "./filters.js";
import { neighbour, paintFlame, ROW } from "./flame.js";
import { go, link, setting } from "./state.js";

const MOST_CHART_THREADS = 12;
const MOST_CHART_ROWS = 60;

/** @typedef {{thread: number, id: number, start: number, extent: number, duration: number, depth: number}} SingleCall */

/** The data has them by thread, and each before those that it holds. @param {number[]} column @returns {SingleCall[]} */
function nestCalls(column) {
  /** @type {SingleCall[]} */
  const calls = [];
  /** @type {SingleCall[]} */
  let open = [];
  for (let at = 0; at < column.length; at += 5) {
    const [thread, id, start, extent, duration] = column.slice(at, at + 5);
    if (open[0]?.thread !== thread) open = [];
    while (open.length && open[open.length - 1].start + open[open.length - 1].extent <= start) open.pop();
    const call = { thread, id, start, extent, duration, depth: open.length };
    calls.push(call);
    open.push(call);
  }
  return calls;
}

/** The call that was zoomed to, with a margin; otherwise the page's range of time. @param {any} data @param {SingleCall[]} calls */
function chartRange(data, calls) {
  const zoomed = calls.find((call) => String(call.start) === setting("call"));
  if (zoomed) {
    const margin = Math.max(1, zoomed.extent / 50);
    return { zoomed, from: zoomed.start - margin, to: zoomed.start + zoomed.extent + margin };
  }
  const timeAt = (/** @type {string | number} */ step) => (data.duration * Number(step)) / data.steps;
  return { zoomed: undefined, from: timeAt(setting("from")), to: timeAt(setting("to") || data.steps) };
}

/** @param {any} data @param {SingleCall[]} calls of one thread @param {{from: number, to: number, zoomed?: SingleCall}} range @param {HTMLElement} status */
function threadChart(data, calls, { from, to, zoomed }, status) {
  const canvas = /** @type {HTMLCanvasElement} */ (
    make("canvas.chart", {
      id: `chart-${calls[0].thread}`,
      tabindex: 0,
      "aria-label": "Flame chart. Arrow keys move, Space zooms, Enter opens the function.",
    })
  );
  const flame = { names: data.names, tree: { frames: calls.map((call) => 2 * call.id) } };
  /** @type {import("./flame.js").Box[]} */
  let boxes = [];
  /** @type {import("./flame.js").Box | undefined} */
  let chosen;
  /** @param {import("./flame.js").Box | undefined} box */
  function choose(box) {
    chosen = box;
    const call = box && calls[box.node];
    if (call)
      status.replaceChildren(
        `${figure(call.duration, "ns")} at ${figure(call.start, "ns")}  `,
        link(data.names[call.id].name, { view: "function", function: call.id }),
      );
    paintFlame(canvas, flame, boxes, [], chosen);
  }
  /** @param {number} width */
  function layOut(width) {
    const x = (/** @type {number} */ time) =>
      Math.max(0, Math.min(width, ((time - from) / (to - from)) * width));
    /** @type {number[]} */
    const filled = [];
    boxes = [];
    calls.forEach(({ start, extent, depth }, node) => {
      const [left, right] = [x(start), x(start + extent)];
      if (depth >= MOST_CHART_ROWS || right <= filled[depth]) return;
      filled[depth] = Math.max(right, left + 1);
      boxes.push({ node, x: left, width: filled[depth] - left, row: depth });
    });
    canvas.dataset.boxes = String(boxes.length);
    choose(boxes.find((box) => calls[box.node] === zoomed));
  }
  const boxAt = (/** @type {MouseEvent} */ { offsetX, offsetY }) =>
    boxes.find(
      (box) => box.row === Math.floor(offsetY / ROW) && offsetX >= box.x && offsetX < box.x + box.width,
    );
  const zoomTo = (/** @type {import("./flame.js").Box | undefined} */ box) =>
    box && go({ call: calls[box.node].start });
  canvas.addEventListener("mousemove", (event) => boxAt(event) !== chosen && choose(boxAt(event)));
  canvas.addEventListener("click", (event) => zoomTo(boxAt(event)));
  canvas.addEventListener("keydown", (event) => {
    if (event.key.startsWith("Arrow") && !event.altKey)
      choose(chosen ? (neighbour(boxes, chosen, event.key) ?? chosen) : boxes[0]);
    else if (event.key === " ") zoomTo(chosen);
    else if (event.key === "Enter" && chosen) go({ view: "function", function: calls[chosen.node].id });
    else if (event.key === "Escape") go({ call: null });
    else return;
    event.preventDefault();
  });
  whenShown(() => layOut(canvas.clientWidth));
  return make("div", {}, make("h3", {}, threadName(data.all_threads[calls[0].thread])), canvas);
}

/** @param {any} data */
export function flameChart(data) {
  const isChosen = threadFilter(data);
  const all = nestCalls(data.single_calls).filter((call) => isChosen(call.thread));
  const range = chartRange(data, all);
  /** @type {Map<number, SingleCall[]>} */
  const threads = new Map();
  for (const call of all) {
    if (call.start >= range.to || call.start + call.extent <= range.from) continue;
    if (!threads.has(call.thread)) threads.set(call.thread, []);
    threads.get(call.thread)?.push(call);
  }
  if (!threads.size) return hint("No single calls here.");
  const status = make(
    "p.status",
    { id: "chart-status", "aria-live": "polite" },
    "Time runs to the right; each call has those that it made below it. Click to zoom.",
  );
  const shown = [...threads.values()]
    .sort(
      (a, b) => Number(b[0].thread === range.zoomed?.thread) - Number(a[0].thread === range.zoomed?.thread),
    )
    .slice(0, MOST_CHART_THREADS);
  const isTooDeep = shown.some((calls) => calls.some((call) => call.depth >= MOST_CHART_ROWS));
  return make(
    "div",
    { id: "chart" },
    range.zoomed && make("div.controls", {}, link("Zoom out", { call: null })),
    status,
    make(
      "div.axis.hint",
      {},
      make("span", {}, figure(Math.max(0, range.from), "ns")),
      make("span", {}, `${figure(range.to - range.from, "ns")} later`),
    ),
    shown.map((calls) => threadChart(data, calls, range, status)),
    hint(
      [
        "Widths are by the clock, with the time that probes took.",
        data.kept_from > 0 &&
          `Only the longest calls are kept: most of those up to ${figure(data.kept_from, "ns")} are missing here, though the tables count them.`,
        isTooDeep && `Calls more than ${MOST_CHART_ROWS} deep are not drawn.`,
        threads.size > shown.length && `Choose a thread above to see any of all ${threads.size}.`,
      ]
        .filter(Boolean)
        .join(" "),
    ),
  );
}
