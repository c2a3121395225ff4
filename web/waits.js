// A wall profile's division of time, and its table of waits.
import { figure, hint, make, percent } from "./dom.js";
import { STATE_COLOURS } from "./lanes.js";
import { table } from "./table.js";

/** @param {{cpu: number, waiting: number, ready: number, idle: number}} time */
export function timeShares({ cpu, waiting, ready, idle }) {
  const whole = cpu + waiting - idle;
  const part = (/** @type {number} */ time) => `${figure(time, "ns")} (${percent(time, whole) || "0%"})`;
  return hint(
    `Threads ran for ${part(cpu)}, waited for ${part(waiting - ready - idle)}, and were ready without a core for ${part(ready)}.` +
      (idle
        ? ` They also waited ${figure(idle, "ns")} for work, which only a page made with --idle counts below.`
        : ""),
  );
}

/** What was waited for, and who made it wait. @param {any} wait @param {(place: any) => Node} linkTo */
function cause({ reason, object, holder }, linkTo) {
  const verb = reason === "lock" ? `${holder?.inferred ? "probably " : ""}held by ` : "for ";
  const knowsPlace = holder?.function;
  return make(
    "span",
    {},
    object,
    object && holder && ", ",
    holder && verb,
    holder &&
      (knowsPlace ? [linkTo(holder), ` (${holder.state})`] : `${holder.thread_name} ${holder.thread}`),
  );
}

/** @param {any[]} waits @param {(place: any) => Node} linkTo */
export function waitTable(waits, linkTo) {
  return table(
    "waits",
    waits.filter((wait) => !wait.idle),
    [
      { title: "time", kind: "figure", cell: (wait) => figure(wait.value, "ns"), key: (wait) => wait.value },
      {
        title: "reason",
        kind: "word",
        cell: (wait) => make("span.key", { style: `--colour:${STATE_COLOURS[wait.reason]}` }, wait.reason),
        key: (wait) => wait.reason,
      },
      { title: "where", kind: "name", cell: linkTo },
      { title: "waited for", kind: "name", cell: (wait) => cause(wait, linkTo) },
    ],
    8,
  );
}
