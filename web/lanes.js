// The timeline: a lane for each thread. Choosing a lane or dragging across time filters the other views.
import { legendOf } from "./chart.js";
import { figure, hint, make } from "./dom.js";
import { address, choice, go, setting } from "./state.js";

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

/** @param {any} data @returns {Timeline} */
function timelineOf(data) {
  return setting("lanes") === "name" ? data.timeline_by_name : data.timeline;
}

/** Tells by its index whether a thread passes the page's filters. @param {any} data @returns {(thread: number) => boolean} */
export function threadFilter(data) {
  if (setting("thread")) {
    const chosen = Number(setting("thread"));
    return (thread) => thread === chosen;
  }
  const lane = data.timeline && setting("lane") && timelineOf(data).lanes[Number(setting("lane"))];
  if (!lane) return () => true;
  const ids = new Set(lane.threads);
  return (thread) => ids.has(data.all_threads[thread]?.id);
}

/** Dragging chooses among the page's own steps of time, which are coarser than a lane's. @param {any} data @param {Timeline} timeline @param {HTMLElement} picture */
function letDragChooseTime(data, timeline, picture) {
  const stepAt = (/** @type {MouseEvent} */ event) => {
    const box = picture.getBoundingClientRect();
    const time = timeline.start + ((event.clientX - box.left) / box.width) * (timeline.end - timeline.start);
    return Math.max(0, Math.min(data.steps - 1, Math.floor((time / data.duration) * data.steps)));
  };
  let start = -1;
  picture.addEventListener("pointerdown", (event) => {
    start = stepAt(event);
    picture.setPointerCapture(event.pointerId);
  });
  picture.addEventListener("pointerup", (event) => {
    const end = stepAt(event);
    if (start < 0 || start === end) go({ from: null, to: null });
    else go({ from: Math.min(start, end), to: Math.max(start, end) + 1 });
  });
}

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
  if (data.steps > 1 && data.duration > 0) letDragChooseTime(data, timeline, picture);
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
    const href = address({ lane: isCurrent ? null : index, thread: null, zoom: null });
    return [
      make(
        "a",
        { href, "aria-current": isCurrent && "true" },
        `${lane.name} ${lane.id ?? `×${lane.threads.length}`}`,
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
    make("div.lanes", { id: "timeline" }, make("span"), axis, make("span.hint", {}, "running"), rows),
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
