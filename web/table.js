// A table that sorts by any column that has a key, and grows on request. The address holds both.
import { figure, hint, make } from "./dom.js";
import { amend, setting } from "./state.js";

/**
 * @template Row
 * @typedef {{title: string, cell: (row: Row) => import("./dom.js").Child, key?: (row: Row) => number | string, kind?: string}} Column
 */

const GROWTH = 5;

/** "-self" sorts by that column, descending. @template Row @param {Row[]} rows @param {Column<Row>[]} columns @param {string} order */
function sorted(rows, columns, order) {
  const key = columns.find(({ title }) => title === order.replace(/^-/, ""))?.key;
  if (!key) return rows;
  const sign = order.startsWith("-") ? -1 : 1;
  return [...rows].sort((a, b) => sign * (Number(key(a) > key(b)) - Number(key(a) < key(b))));
}

/**
 * @template Row
 * @param {string} name tells it from the view's other tables
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {number} usualCount of rows to show at first
 */
export function table(name, rows, columns, usualCount = 100) {
  if (!rows.length) return hint("Nothing here.");
  const [orderKey, countKey] = [`${name}-order`, `${name}-rows`];
  const shownCount = () => Number(setting(countKey)) || usualCount;
  /** @param {import("./state.js").Changes} changes */
  function change(changes) {
    amend(changes);
    fill();
  }
  /** Text starts in ascending order, and figures with the largest. @param {Column<Row>} column */
  function sortBy({ title, key }) {
    const [first, second] = typeof key?.(rows[0]) === "string" ? [title, `-${title}`] : [`-${title}`, title];
    change({ [orderKey]: setting(orderKey) === first ? second : first });
  }
  const heads = columns.map((column) =>
    make(
      "th",
      { class: column.kind, scope: "col" },
      column.key
        ? make("button", { id: `${name}-by-${column.title}`, click: () => sortBy(column) }, column.title)
        : column.title,
    ),
  );
  const body = make("tbody");
  const more = make(
    "button",
    { click: () => change({ [countKey]: GROWTH * shownCount() }) },
    `Show more (${figure(rows.length, "count")} in all)`,
  );
  function fill() {
    const order = setting(orderKey);
    columns.forEach(({ title, key }, index) => {
      if (key && order.replace(/^-/, "") === title)
        heads[index].setAttribute("aria-sort", order.startsWith("-") ? "descending" : "ascending");
      else heads[index].removeAttribute("aria-sort");
    });
    const cells = (/** @type {Row} */ row) =>
      columns.map((column) => make("td", { class: column.kind }, column.cell(row)));
    const shown = sorted(rows, columns, order).slice(0, shownCount());
    body.replaceChildren(...shown.map((row) => make("tr", {}, cells(row))));
    more.hidden = shown.length === rows.length;
  }
  fill();
  const whole = make("table", { id: name }, make("thead", {}, make("tr", {}, heads)), body);
  return make("div.scrolls", {}, whole, more);
}
