// The reader's place in each step of the history: how far things are scrolled, what is open, and the focus.
//
// One address always gives the same elements, so an element without an id is known by its position.
import { viewName } from "./state.js";

/** @typedef {{view: string, scroll: number, panes: number[][], open: boolean[], focusId: string, focusIndex: number}} Place */

/** What a reload keeps. @type {{places: Record<string, Place>, theme: string}} */
export const kept = history.state?.kept ?? { places: {}, theme: "" };

let currentStep = "";

const focusables = () => [...document.querySelectorAll("a, button, select, input, summary, [tabindex]")];
const scrollables = () => [...document.querySelectorAll(".pane, .scrolls")];
const openables = () => [...document.querySelectorAll("details")];

/** @param {string} view @returns {Place} */
function placeNow(view) {
  const focused = document.activeElement;
  return {
    view,
    scroll: scrollY,
    panes: scrollables().map((pane) => [pane.scrollLeft, pane.scrollTop]),
    open: openables().map((details) => details.open),
    focusId: focused?.id ?? "",
    focusIndex: focused ? focusables().indexOf(focused) : -1,
  };
}

/** @param {Element | null | undefined} element */
function focusQuietly(element) {
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}

/** @param {Place} place */
function returnTo(place) {
  openables().forEach((details, index) => (details.open = place.open[index] ?? details.open));
  scrollables().forEach(
    (pane, index) => place.panes[index] && pane.scrollTo(place.panes[index][0], place.panes[index][1]),
  );
  focusQuietly(place.focusId ? document.getElementById(place.focusId) : focusables()[place.focusIndex]);
  scrollTo(0, place.scroll);
}

function rememberPlace() {
  const left = kept.places[currentStep];
  if (left) kept.places[currentStep] = placeNow(left.view);
  return kept.places[currentStep];
}

/** Draws the page. A step that was seen before gets its place back, and a new one keeps it within a view. @param {() => void} draw */
export function keepingPlace(draw) {
  const left = rememberPlace();
  if (!history.state?.step) history.replaceState({ step: `${Date.now()} ${Math.random()}` }, "");
  currentStep = history.state.step;
  draw();
  if (kept.places[currentStep]) returnTo(kept.places[currentStep]);
  else if (left) {
    focusQuietly(document.getElementById(left.focusId));
    scrollTo(0, left.view === viewName() ? left.scroll : 0);
  }
  kept.places[currentStep] = placeNow(viewName());
}

history.scrollRestoration = "manual";
addEventListener("beforeunload", () => {
  rememberPlace();
  history.replaceState({ step: currentStep, kept }, "");
});
