// The tables of what changed between two profiles.
import { figure, make, section, where } from "./dom.js";
import { table } from "./table.js";

/** @typedef {{old: number, new: number, noise?: boolean, gone?: boolean}} Change */
/** @typedef {Change & {name: string, file?: string, line?: number}} FunctionChange */

/** What the colours of a comparison mean. @type {[string, string][]} */
export const CHANGE_LEGEND = [
  ["added", "new"],
  ["grew", "grew"],
  ["steady", "within 10%"],
  ["shrank", "shrank"],
  ["gone", "no longer seen"],
];

/** @param {number} old @param {number} now */
export function changeColour(old, now) {
  return !now ? "gone" : !old ? "added" : now > 1.1 * old ? "grew" : now < old / 1.1 ? "shrank" : "steady";
}

/** @param {Change} change @param {string} unit */
export function changeAmount(change, unit) {
  return `${change.new >= change.old ? "+" : "−"}${figure(Math.abs(change.new - change.old), unit)}`;
}

/** In the words of the text output. @param {Change} change */
export function changeShare(change) {
  if (change.old === change.new) return "0%";
  if (!change.old) return "new";
  if (!change.new) return change.gone ? "gone" : "no samples";
  return `${change.new > change.old ? "+" : "−"}${Math.abs((100 * (change.new - change.old)) / change.old).toFixed(0)}%`;
}

/** "366 ms → 220 ms (−146 ms, −40%)" @param {Change} change @param {string} unit */
export function changeSentence(change, unit) {
  const parts = [changeAmount(change, unit), changeShare(change), change.noise && "within noise"];
  return `${figure(change.old, unit)} → ${figure(change.new, unit)} (${parts.filter(Boolean).join(", ")})`;
}

/** @param {string} name @param {FunctionChange[]} rows @param {string} unit @param {(row: any) => import("./dom.js").Child} nameOf */
export function changeTable(name, rows, unit, nameOf) {
  const difference = (/** @type {FunctionChange} */ row) => row.new - row.old;
  const amount = (/** @type {FunctionChange} */ row) =>
    make(row.noise ? "span.hint" : "strong", {}, changeAmount(row, unit), row.noise && " (noise)");
  return table(
    name,
    rows.filter(difference).sort((a, b) => Math.abs(difference(b)) - Math.abs(difference(a))),
    [
      { title: "change", kind: "figure", cell: amount, key: difference },
      { title: "by", kind: "figure", cell: changeShare, key: (row) => row.new / row.old },
      { title: "old", kind: "figure wide", cell: (row) => figure(row.old, unit), key: (row) => row.old },
      { title: "new", kind: "figure wide", cell: (row) => figure(row.new, unit), key: (row) => row.new },
      { title: "function", kind: "name", cell: nameOf, key: (row) => row.name },
      { title: "where", kind: "hint wide", cell: where },
    ],
    12,
  );
}

/** @param {any} diff as `diff --json` has it @param {(row: any) => import("./dom.js").Child} nameOf its rows also have their index as `id` */
export function changeSections(diff, nameOf) {
  /** @type {any[]} */
  const rows = diff.functions.map((/** @type {any} */ one, /** @type {number} */ id) => ({ ...one, id }));
  const calls = rows.map((row) => ({ ...row, old: row.old_calls, new: row.new_calls, noise: false }));
  return [
    section("Functions, by their own cost", changeTable("changes", rows, diff.unit, nameOf)),
    "old_calls" in diff && section("Functions, by their calls", changeTable("calls", calls, "count", nameOf)),
  ];
}
