// The timeline: a lane for each thread. Choosing a lane or dragging across time filters the other views.
import { legendOf } from "./chart.js";
import { figure, hint, make } from "./dom.js";
import { letDragChooseTime, timelineOf } from "./filters.js";
import { choice, link, setting } from "./state.js";

/** @typedef {{from: number, to: number, state: string, fill: number}} Span */
/** @typedef {{name: string, id: number | null, running: number, threads: number[], spans: Span[]}} Lane */
/** @typedef {{start: number, end: number, steps: number, lanes: Lane[]}} Timeline */

/** @type {Record<string, string>} */
export const STATE_COLOURS = {
  running: "#009e73",
  scheduler: "#e69f00",
  lock: "#d5282b",
  sleep: "#56b4e9",
  io: "#0072b2",
  poll: "#7a6ff0",
  condition: "#cc79a7",
  thread: "#8c6d31",
  child: "#b8a900",
  other: "#7d8590",
  idle: "var(--faint)",
};

/** @param {any} data @param {Timeline} timeline @param {Lane} lane @param {boolean} isChosen */
function lanePicture(data, timeline, lane, isChosen) {
  const stepTime = (timeline.end - timeline.start) / timeline.steps;
  const boxes = lane.spans.map(({ from, to, state, fill }) => {
    const height = state === "running" ? fill : 1;
    const times = [from, to].map((step) => figure(timeline.start + step * stepTime, "ns"));
    return make(
      "svg:rect",
      { x: from, width: to - from, y: 1 - height, height, fill: STATE_COLOURS[state] },
      make("svg:title", {}, `${state}, ${times.join(" to ")}`),
    );
  });
  const x = (/** @type {number} */ step) => ((step / data.steps) * data.duration - timeline.start) / stepTime;
  const cover = (/** @type {number} */ from, /** @type {number} */ to) =>
    to > from && make("svg:rect.left-out", { x: from, width: to - from, height: 1 });
  const covers = isChosen
    ? [cover(0, x(Number(setting("from")))), setting("to") && cover(x(Number(setting("to"))), timeline.steps)]
    : [cover(0, timeline.steps)];
  const picture = make(
    "svg:svg",
    {
      viewBox: `0 0 ${timeline.steps} 1`,
      preserveAspectRatio: "none",
      "shape-rendering": "crispEdges",
      role: "img",
      "aria-label": lane.name,
    },
    boxes,
    covers,
  );
  // Dragging chooses among the page's own steps of time, which are coarser than a lane's.
  const stepAt = (/** @type {number} */ part) =>
    ((timeline.start + part * (timeline.end - timeline.start)) / data.duration) * data.steps;
  if (data.steps > 1 && data.duration > 0) letDragChooseTime(picture, data.steps, stepAt);
  return picture;
}

/** @param {any} data @param {number} count the most lanes to show */
export function lanesView(data, count) {
  const timeline = timelineOf(data);
  const chosenThread = setting("thread") ? data.all_threads[Number(setting("thread"))]?.id : null;
  const unit = data.waits ? "ns" : data.unit;
  const rows = timeline.lanes.slice(0, count).flatMap((lane, index) => {
    const isCurrent = chosenThread ? lane.threads.includes(chosenThread) : setting("lane") === String(index);
    const isChosen = isCurrent || !(chosenThread || setting("lane"));
    const thread = data.all_threads.findIndex((/** @type {any} */ one) => one.id === lane.id);
    const choosing = thread >= 0 ? { thread, lane: null } : { thread: null, lane: index };
    return [
      link(
        `${lane.name} ${lane.id ?? `×${lane.threads.length}`}`,
        isCurrent ? { thread: null, lane: null } : choosing,
        {
          id: `lane-${index}`,
          "aria-current": isCurrent && "true",
        },
      ),
      lanePicture(data, timeline, lane, isChosen),
      make("span.figure", {}, figure(lane.running, unit)),
    ];
  });
  const states = new Set(timeline.lanes.flatMap((lane) => lane.spans.map((span) => span.state)));
  const axis = make(
    "div.axis.hint",
    {},
    [timeline.start, timeline.end].map((time) => make("span", {}, figure(time, "ns"))),
  );
  return make(
    "div",
    {},
    make(
      "div.controls",
      {},
      choice(
        "A lane for each",
        "lanes",
        [
          ["", "thread"],
          ["name", "thread name"],
        ],
        setting("lanes"),
        { lane: null },
      ),
    ),
    make("div.lanes", { id: "timeline" }, make("span"), axis, make("span.hint", {}, "running, in all"), rows),
    legendOf(
      Object.keys(STATE_COLOURS)
        .filter((state) => states.has(state))
        .map((state) => [STATE_COLOURS[state], state === "scheduler" ? "ready, without a core" : state]),
    ),
    hint(
      `Click a name to see only its threads, or drag across a lane to choose a time.${timeline.lanes.length > count ? ` The Timeline tab has all ${timeline.lanes.length} lanes.` : ""}`,
    ),
  );
}
