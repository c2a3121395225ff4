// All that the reader chose lives in the address, so that Back works and a link shows the same.
//
// A setting is either a filter, which holds in every view, or belongs to the view that is open. Every address
// is built by `address`, which drops the second kind when the view changes. What is no choice, such as the
// scroll position, is kept by place.js.
import { make } from "./dom.js";

/** @typedef {Record<string, string | number | null>} Changes */

const FILTER_KEYS = ["metric", "frames", "thread", "lanes", "lane", "from", "to"];

/** What each link changes, so that it can follow the address. @type {WeakMap<Element, Changes>} */
const changesOfLinks = new WeakMap();

const currentSettings = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} key */
export function setting(key) {
  return currentSettings().get(key) ?? "";
}

/** Tells views apart; each function has its own. @param {URLSearchParams} settings */
export function viewName(settings = currentSettings()) {
  return `${settings.get("view") ?? "overview"} ${settings.get("function") ?? ""}`;
}

/** @param {Changes} changes null removes a key */
export function address(changes) {
  const settings = currentSettings();
  if ("view" in changes)
    for (const key of [...settings.keys()]) if (!FILTER_KEYS.includes(key)) settings.delete(key);
  // A zoom names a node of one tree, and these make another tree.
  if ([...FILTER_KEYS, "inverted"].some((key) => key in changes)) settings.delete("zoom");
  for (const [key, value] of Object.entries(changes)) {
    if (value === null || value === "") settings.delete(key);
    else settings.set(key, String(value));
  }
  // A browser takes an empty address for the top of the page.
  if (!settings.has("view")) settings.set("view", "overview");
  return `#${settings}`;
}

/** Takes a step, which Back undoes. @param {Changes} changes */
export function go(changes) {
  location.hash = address(changes);
}

/** Changes the address of this step. The caller has drawn the change already. @param {Changes} changes */
export function amend(changes) {
  history.replaceState(history.state, "", address(changes));
  for (const anchor of document.querySelectorAll("a")) {
    const own = changesOfLinks.get(anchor);
    if (own) anchor.setAttribute("href", address(own));
  }
}

/** @param {string} text @param {Changes} changes @param {Record<string, any>} [properties] */
export function link(text, changes, properties = {}) {
  const anchor = make("a", { href: address(changes), ...properties }, text);
  changesOfLinks.set(anchor, changes);
  return anchor;
}

/** @param {string} label @param {string} key @param {[string, string][]} options value and text @param {string} chosen @param {Changes} [others] what a change also resets */
export function choice(label, key, options, chosen, others = {}) {
  const change = (/** @type {Event} */ event) =>
    go({ [key]: /** @type {HTMLSelectElement} */ (event.target).value, ...others });
  const list = options.map(([value, text]) => make("option", { value, selected: value === chosen }, text));
  return options.length > 1 && make("label", {}, `${label} `, make("select", { id: key, change }, list));
}

/** @param {Record<string, string>} titles by key @param {string} current */
export function tabs(titles, current) {
  return make(
    "nav",
    {},
    Object.entries(titles).map(([key, title]) =>
      link(title, { view: key }, { id: `tab-${key}`, "aria-current": key === current && "page" }),
    ),
  );
}

/** A box for the view's search. @param {() => void} onChange */
export function searchBox(onChange) {
  const input = (/** @type {Event} */ event) => {
    amend({ search: /** @type {HTMLInputElement} */ (event.target).value });
    onChange();
  };
  return make("input", {
    id: "search",
    type: "search",
    placeholder: "Search ( / )",
    "aria-label": "Search",
    value: setting("search"),
    input,
  });
}
