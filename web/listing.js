// Source and assembly side by side, linked by colour and by the pointer.
import { hint, make, percent, shareBar, where } from "./dom.js";

const LINE_COLOURS = 6;
const LONG_SOURCE = 300;

/** @param {{file: string | null, line: number | null}} place */
const lineKey = ({ file, line }) => `${line} ${file}`;

/** @param {any} one an instruction or a line @param {number} total */
function costCell(one, total) {
  const calls = one.callees
    ? make("span.hint", { title: "in what it calls" }, ` +${percent(one.callees, total)}`)
    : null;
  return total ? make("span.cost", {}, shareBar(one.value, total), calls) : null;
}

/** A finding of `explain`, which opens to its advice. @param {{kind: string, headline: string, text: string}} finding */
const findingRow = ({ kind, headline, text }) =>
  make(
    "details.annotation",
    {},
    make("summary", {}, make("b", {}, kind), `: ${headline}`),
    make("p", {}, text),
  );

/** @param {any} listing @param {number} total 0 without costs @param {number} [marked] a line to start at */
export function listingView(listing, total, marked) {
  /** @type {any[]} */
  const instructions = listing.instructions.filter(
    (/** @type {any} */ one) => !one.padding || one.value || one.label,
  );
  const keys = new Map(
    [...new Set(instructions.filter((one) => one.line).map(lineKey))].map((key, index) => [key, index]),
  );
  /** @param {any} one */
  const tie = (one) =>
    keys.has(lineKey(one))
      ? { "data-line": keys.get(lineKey(one)), "data-colour": Number(keys.get(lineKey(one))) % LINE_COLOURS }
      : {};
  /** @type {any[]} */
  const lines = listing.lines.filter(
    (/** @type {any} */ line) => listing.lines.length < LONG_SOURCE || keys.has(lineKey(line)),
  );
  /** @type {any[]} */
  const findings = listing.findings ?? [];
  const sourceRows = lines.map((line) =>
    make(
      "div.row",
      { ...tie(line), tabindex: keys.has(lineKey(line)) && 0, title: where(line) },
      costCell(line, total),
      make("span.number", {}, String(line.line)),
      line.text ?? where(line),
    ),
  );
  const source = make(
    "div.pane.source",
    { "aria-label": "Source" },
    lines.flatMap((line, index) => [
      sourceRows[index],
      ...findings.filter((finding) => lineKey(finding) === lineKey(line)).map(findingRow),
    ]),
  );
  const assembly = make(
    "div.pane.assembly",
    { "aria-label": "Assembly", tabindex: 0 },
    instructions.flatMap((one) => [
      one.gap && make("div.row.hint", {}, `⋮ ${one.gap} other instruction${one.gap === 1 ? "" : "s"}`),
      one.label && make("div.row.label", {}, `${one.label}:`),
      make(
        "div.row",
        { ...tie(one), title: one.address, "data-heat": one.value + one.callees || false },
        costCell(one, total),
        `  ${one.text}`,
        one.constant && make("span.hint", {}, `  ; ${one.constant}`),
      ),
      ...findings.filter((finding) => finding.address === one.address).map(findingRow),
    ]),
  );
  const panes = make("div.panes", {}, lines.length ? source : hint("It has no source lines."), assembly);

  /** @param {Element | null | undefined} row @param {HTMLElement[]} scrolled */
  function light(row, scrolled) {
    const key = row?.getAttribute("data-line");
    for (const other of panes.querySelectorAll(".row[data-line]"))
      other.classList.toggle("lit", other.getAttribute("data-line") === key);
    for (const pane of scrolled) {
      const target = /** @type {HTMLElement | null} */ (
        row && pane.contains(row) ? row : pane.querySelector(".lit")
      );
      if (target) pane.scrollTop = target.offsetTop - pane.clientHeight / 3;
    }
  }
  const rowOf = (/** @type {Event} */ event) => /** @type {Element} */ (event.target).closest(".row");
  panes.addEventListener("mouseover", (event) => light(rowOf(event), []));
  for (const kind of ["click", "focusin"])
    panes.addEventListener(kind, (event) => {
      const row = rowOf(event);
      if (row)
        light(
          row,
          [source, assembly].filter((pane) => !pane.contains(row)),
        );
    });
  const heat = (/** @type {Element} */ row) => Number(row.getAttribute("data-heat"));
  const hottest = [...assembly.querySelectorAll("[data-heat]")].sort((a, b) => heat(b) - heat(a))[0];
  const wanted = sourceRows[lines.findIndex((line) => line.line === marked)];
  requestAnimationFrame(() => light(wanted ?? hottest, [source, assembly]));

  const facts = [
    listing.with,
    listing.runtime,
    listing.tier,
    listing.origin === "rebuilt" && "from a rebuild",
    listing.host && `inlined into ${listing.host} at ${where(listing.call_site)}`,
    total && `${percent(listing.value, total) || "0%"} in this code`,
    `${listing.size} bytes`,
    listing.inlined_by_jit.length > 0 &&
      `inlined, at the line of the call: ${listing.inlined_by_jit.join(", ")}`,
  ];
  return make(
    "div.listing",
    {},
    make("h3", {}, listing.instance),
    hint(facts.filter(Boolean).join(" · ")),
    panes,
  );
}

/** The page of `asm`: builds or runtimes in columns, and copies one below another. @param {any} data */
export function asmPage(data) {
  /** @type {any[]} */
  const listings = data.listings ?? [];
  const hasColumns = new Set(listings.map((one) => [one.with, one.runtime, one.tier].join())).size > 1;
  return [
    make("h1", {}, listings[0]?.function ?? "No listing"),
    make(
      hasColumns ? "div.columns" : "div",
      {},
      listings.map((one) => listingView(one, 0)),
    ),
  ];
}
