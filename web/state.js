// The view lives in the address bar, so that Back works and a link shows the same.
import { make } from "./dom.js";

/** @typedef {Record<string, string | number | null>} Changes */

/** @param {string} key */
export function setting(key) {
  return new URLSearchParams(location.hash.slice(1)).get(key) ?? "";
}

/** @param {Changes} changes null removes a key */
export function address(changes) {
  const settings = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(changes)) {
    if (value === null || value === "") settings.delete(key);
    else settings.set(key, String(value));
  }
  return `#${settings}`;
}

/** @param {Changes} changes */
export function go(changes) {
  location.hash = address(changes);
}

/** @param {string} text @param {Changes} changes @param {string} [title] */
export function link(text, changes, title) {
  return make("a", { href: address(changes), title }, text);
}

/** @param {string} label @param {string} key @param {[string, string][]} options value and text @param {string} chosen @param {Changes} [others] what a change also resets */
export function choice(label, key, options, chosen, others = {}) {
  const change = (/** @type {Event} */ event) =>
    go({ [key]: /** @type {HTMLSelectElement} */ (event.target).value, zoom: null, ...others });
  const list = options.map(([value, text]) => make("option", { value, selected: value === chosen }, text));
  return options.length > 1 && make("label", {}, `${label} `, make("select", { id: key, change }, list));
}

/** @param {Record<string, string>} titles by key @param {string} current */
export function tabs(titles, current) {
  return make(
    "nav",
    {},
    Object.entries(titles).map(([key, title]) =>
      make("a", { href: address({ view: key }), "aria-current": key === current && "page" }, title),
    ),
  );
}
