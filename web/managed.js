// The tables that only a profile of .NET's managed heap has.
import { figure } from "./dom.js";
import { table } from "./table.js";

/** @param {string} title @param {string} key @param {string} unit */
function figureColumn(title, key, unit) {
  return {
    title,
    kind: "figure",
    cell: (/** @type {any} */ row) => figure(row[key], unit),
    key: (/** @type {any} */ row) => row[key],
  };
}

/** @param {any} heap @param {number} count */
export function typeTable(heap, count) {
  return table(
    "types",
    heap.types,
    [
      figureColumn("bytes", "bytes", "bytes"),
      figureColumn("allocations", "allocations", "count"),
      { title: "type", kind: "name", cell: (type) => (type.boxed ? `${type.name}, boxed` : type.name) },
    ],
    count,
  );
}

/** @param {any} heap */
export function collectionTable(heap) {
  return table(
    "collections",
    heap.collections,
    [
      figureColumn("collections", "count", "count"),
      figureColumn("paused", "pause", "ns"),
      figureColumn("longest pause", "longest_pause", "ns"),
      { title: "generation", kind: "name", cell: (row) => String(row.generation) },
    ],
    heap.collections.length,
  );
}
