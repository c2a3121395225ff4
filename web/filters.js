// The filters of a profile's page: which samples pass, the controls, and what to say where they do not apply.
import { figure, hint, make, percent } from "./dom.js";
import { TIME_STEPS } from "./model.js";
import { choice, go, link, setting } from "./state.js";

/** @param {any} data @returns {import("./lanes.js").Timeline} */
export function timelineOf(data) {
  return setting("lanes") === "name" ? data.timeline_by_name : data.timeline;
}

/** @param {any} data */
function chosenLane(data) {
  return data.timeline && setting("lane") ? timelineOf(data).lanes[Number(setting("lane"))] : undefined;
}

/** Tells by its index whether a thread passes. @param {any} data @returns {(thread: number) => boolean} */
export function threadFilter(data) {
  if (setting("thread")) {
    const chosen = Number(setting("thread"));
    return (thread) => thread === chosen;
  }
  const lane = chosenLane(data);
  if (!lane) return () => true;
  const ids = new Set(lane.threads);
  return (thread) => ids.has(data.all_threads[thread]?.id);
}

/** The chosen steps of time. @param {any} data */
export function timeRange(data) {
  const [from, to] = [Number(setting("from")), Number(setting("to") || data.steps)];
  return { from, to, isWhole: from === 0 && to === data.steps };
}

/** @param {any} data @returns {(thread: number, step: number) => boolean} */
export function sampleFilter(data) {
  const isChosen = threadFilter(data);
  const { from, to } = timeRange(data);
  return (thread, step) => isChosen(thread) && step >= from && step < to;
}

/** @param {{name: string | null, id: number}} thread */
export const threadName = (thread) => `${thread.name ?? "thread"} (${thread.id})`;

/** @param {any} data @param {number} step */
const stepTime = (data, step) => figure((data.duration * step) / data.steps, "ns");

/** The findings, sites and waits of the chosen thread if the page has them, and else of all. @param {any} data */
export function analysisOf(data) {
  const own = data.by_thread.find((/** @type {any} */ one) => String(one.thread) === setting("thread"));
  return { ...(own ?? data), followsThread: own !== undefined };
}

/** For figures that were worked out when the page was made. @param {any} data @param {string} subject in the plural @param {boolean} [followsThread] */
export function unfilteredNote(data, subject, followsThread = false) {
  const scopes = [
    !followsThread && (setting("thread") || chosenLane(data)) && "all threads",
    !timeRange(data).isWhole && "the whole run",
  ].filter(Boolean);
  if (!scopes.length) return false;
  return make("p.unfiltered", {}, `${subject} are for ${scopes.join(" and ")}, in spite of the filter.`);
}

/** Lets a drag across `element` choose a range, also past its ends. A click chooses all. @param {HTMLElement} element @param {number} steps @param {(part: number) => number} stepAt from the part of its width */
export function letDragChooseTime(element, steps, stepAt) {
  /** @param {MouseEvent} event */
  function stepOf(event) {
    const box = element.getBoundingClientRect();
    return Math.max(0, Math.min(steps - 1, Math.floor(stepAt((event.clientX - box.left) / box.width))));
  }
  let start = -1;
  element.addEventListener("pointerdown", (event) => {
    start = stepOf(event);
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointerup", (event) => {
    const end = stepOf(event);
    if (start === end) go({ from: null, to: null });
    else if (start >= 0) go({ from: Math.min(start, end), to: Math.max(start, end) + 1 });
  });
}

/** The chosen threads' activity over time, and the ends of the range. @param {any} data @param {number[]} values */
function timeControls(data, values) {
  const isChosen = threadFilter(data);
  const { from, to } = timeRange(data);
  const sums = new Float64Array(data.steps);
  values.forEach((value, row) => {
    if (isChosen(Math.floor(data.places[row] / TIME_STEPS) - 1)) sums[data.places[row] % TIME_STEPS] += value;
  });
  const most = Math.max(...sums) || 1;
  const strip = make(
    "div.strip",
    { id: "strip", title: "Drag to choose a time range; click for all" },
    Array.from(sums, (sum, step) =>
      make(step >= from && step < to ? "i.in" : "i", { style: `height:${(100 * sum) / most}%` }),
    ),
  );
  letDragChooseTime(strip, data.steps, (part) => part * data.steps);
  /** @type {[string, string][]} */
  const times = Array.from({ length: data.steps + 1 }, (_, step) => [String(step), stepTime(data, step)]);
  return [
    choice("From", "from", times.slice(0, to), String(from)),
    choice("to", "to", times.slice(from + 1), String(to)),
    strip,
  ];
}

/** The busiest first, each with its share of the chosen time. @param {any} data @param {number[]} values */
function threadMenu(data, values) {
  const { from, to } = timeRange(data);
  const sums = new Float64Array(data.all_threads.length);
  let whole = 0;
  values.forEach((value, row) => {
    const step = data.places[row] % TIME_STEPS;
    if (step < from || step >= to) return;
    whole += value;
    if (data.places[row] >= TIME_STEPS) sums[Math.floor(data.places[row] / TIME_STEPS) - 1] += value;
  });
  /** @type {[string, string][]} */
  const options = [...sums.keys()]
    .sort((a, b) => sums[b] - sums[a])
    .map((index) => [
      String(index),
      `${threadName(data.all_threads[index])}: ${percent(sums[index], whole) || "0%"}`,
    ]);
  return (
    options.length > 1 &&
    choice("Thread", "thread", [["", "all"], ...options], setting("thread"), { lane: null })
  );
}

/** Each filter that is on, with a way to clear it. @param {any} data */
function activeFilters(data) {
  const thread = setting("thread") && data.all_threads[Number(setting("thread"))];
  const lane = !thread && chosenLane(data);
  const { from, to, isWhole } = timeRange(data);
  /** @param {string} text @param {import("./state.js").Changes} changes */
  const chip = (text, changes) => link(`${text} ✕`, changes, { class: "chip", title: "Clear this filter" });
  const chips = [
    thread && chip(`thread ${threadName(thread)}`, { thread: null }),
    lane && chip(`threads ${lane.name}`, { lane: null }),
    !isWhole && chip(`${stepTime(data, from)} to ${stepTime(data, to)}`, { from: null, to: null }),
  ].filter(Boolean);
  return chips.length > 0 && make("div.controls", { id: "filters" }, "Showing only:", chips);
}

/** The options that filtered the profile before the page was made. @param {any} profile */
export function fixedFilters(profile) {
  return (
    profile.filters &&
    hint(`This page was made with ${profile.filters}. To see the rest, make it again without.`)
  );
}

/** @param {any} data @param {any} metric @param {string} frames */
export function filterControls(data, metric, frames) {
  /** @param {any[]} list @param {string} key @returns {[string, string][]} */
  const optionsOf = (list, key) => list.map((one) => [one[key], one[key]]);
  return [
    make(
      "div.controls",
      {},
      choice("Metric", "metric", optionsOf(data.metrics, "name"), metric.name),
      choice("Frames", "frames", optionsOf(data.trees, "mode"), frames),
      threadMenu(data, metric.values),
      data.steps > 1 && timeControls(data, metric.values),
    ),
    activeFilters(data),
  ];
}
