// Making elements and figures. Text only ever becomes text nodes.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @param {string} tag "div.name", or "svg:rect" for a shape
 * @param {Record<string, any>} [properties] attributes; a function is a listener
 * @param {...(Child | Child[])} children
 * @returns {HTMLElement}
 */
export function make(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = name.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", name.slice(4))
    : document.createElement(name);
  if (classes.length) made.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (typeof value === "function") made.addEventListener(key, value);
    else if (value !== undefined && value !== false) made.setAttribute(key, value);
  }
  for (const child of children.flat()) if (child) made.append(child);
  return /** @type {HTMLElement} */ (made);
}

/** The steps of a thousand in each unit. Any other unit is a count. @type {Record<string, string[] | undefined>} */
const MULTIPLES = { ns: ["ns", "µs", "ms", "s"], bytes: ["B", "kB", "MB", "GB", "TB"] };

/** @param {number} value @param {string} unit */
export function figure(value, unit) {
  const names = MULTIPLES[unit];
  if (!names) return value.toLocaleString("en", { maximumFractionDigits: 3 });
  let step = 0;
  for (; step + 1 < names.length && Math.abs(value) >= 999.5; step++) value /= 1000;
  return `${Math.abs(value) >= 1000 ? Math.round(value) : Number.isInteger(value) ? value : value.toPrecision(3)} ${names[step]}`;
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = (100 * part) / whole;
  return !share ? "" : share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/** @param {{file?: string | null, line?: number | null, module?: string | null}} place */
export function where({ file, line, module }) {
  if (!file) return module ?? "";
  // As hl_path_short does, this shows a dependency's file from its package's folder.
  const inDependency = /\/(?:registry\/src\/[^/]+|git\/checkouts|rust\/deps|pkg\/mod)\/(.+\/.+)/.exec(
    file,
  )?.[1];
  return (inDependency ?? file.split("/").slice(-2).join("/")) + (line ? `:${line}` : "");
}

/** A share with a bar behind it. @param {number} part @param {number} whole */
export function shareBar(part, whole) {
  return make(
    "span.bar",
    { style: `--share:${Math.min(100, (100 * part) / whole || 0)}%` },
    percent(part, whole),
  );
}

/** @param {string} title @param {...(Child | Child[])} children */
export function section(title, ...children) {
  return make("section", {}, make("h2", {}, title), ...children);
}

/** @param {string} text */
export function hint(text) {
  return make("p.hint", {}, text);
}

/** @type {(() => void)[]} */
const waitingForLayout = [];

/** For work that needs the sizes of elements. @param {() => void} action */
export function whenShown(action) {
  waitingForLayout.push(action);
}

/** @param {HTMLElement} holder in the document @param {HTMLElement} contents */
export function show(holder, contents) {
  holder.replaceChildren(contents);
  for (const action of waitingForLayout.splice(0)) action();
}
