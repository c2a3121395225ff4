// Source and assembly side by side. A source line and its instructions have one colour, and light up together,
// in all the listings of a group.
import { figure, hint, make, percent, whenShown, where } from "./dom.js";
import { amend, setting } from "./state.js";

const LINE_COLOURS = 6;
const LONG_SOURCE = 300;
/** Of the hottest instruction. */
const HOT_SPOT_SHARE = 0.02;

/**
 * How costs are written: as shares of `total`, or with a `unit` as they are. A full bar is `longestBar`.
 * @typedef {{total: number, unit?: string, longestBar: number}} CostScale
 */
/** @typedef {{show?: string, addresses?: boolean, bytes?: boolean}} ListingStyle */

/** @param {{file: string | null, line: number | null}} place */
const lineKey = ({ file, line }) => `${line} ${file}`;

/** @param {any} one an instruction or a line */
const heatOf = (one) => (one.value ?? 0) + (one.callees ?? 0);

/** The cost of the hottest line or instruction. @param {any[]} listings */
export function longestBarOf(listings) {
  const rows = listings.flatMap((one) => [...one.lines, ...one.instructions]);
  return rows.reduce((most, row) => Math.max(most, row.value), 0);
}

/** The listing with the costs of another metric than its own. @param {any} listing @param {string} metric */
export function withCostsOf(listing, metric) {
  const other = listing.other_costs.find((/** @type {any} */ one) => one.metric === metric);
  if (!other) return listing;
  const noCost = (/** @type {any} */ one) => ({ ...one, value: 0, callees: 0 });
  const instructions = listing.instructions.map(noCost);
  const lines = new Map(listing.lines.map((/** @type {any} */ line) => [lineKey(line), noCost(line)]));
  let value = 0;
  for (let at = 0; at < other.costs.length; at += 3) {
    const [index, self, callees] = other.costs.slice(at, at + 3);
    value += self;
    for (const row of [instructions[index], lines.get(lineKey(instructions[index]))].filter(Boolean)) {
      row.value += self;
      row.callees += callees;
    }
  }
  return { ...listing, value, instructions, lines: [...lines.values()] };
}

/** @param {number} value @param {CostScale} scale */
function costText(value, { total, unit }) {
  return unit && value ? figure(value, unit) : percent(value, total);
}

/** @param {any} one an instruction or a line @param {CostScale | undefined} scale */
function costCell(one, scale) {
  if (!scale) return null;
  const style = `--share:${(100 * one.value) / scale.longestBar || 0}%`;
  return make(
    "span.cost",
    {},
    make("span.bar", { style }, costText(one.value, scale)),
    one.callees > 0 && make("span.hint", { title: "in what it calls" }, ` +${costText(one.callees, scale)}`),
  );
}

/** A finding of `explain`, which opens to its advice. @param {{kind: string, headline: string, text: string}} finding */
const findingRow = ({ kind, headline, text }) =>
  make(
    "details.annotation",
    {},
    make("summary", {}, make("b", {}, kind), `: ${headline}`),
    make("p", {}, text),
  );

/** @param {any} listing @param {CostScale | undefined} scale @param {(one: any) => Record<string, any>} tie */
function sourcePane(listing, scale, tie) {
  const used = new Set(listing.instructions.map(lineKey));
  /** @type {any[]} */
  const lines = listing.lines.filter(
    (/** @type {any} */ line) => listing.lines.length < LONG_SOURCE || used.has(lineKey(line)),
  );
  if (!lines.length) return hint("It has no source lines.");
  const rows = lines.flatMap((line, index) => [
    line.file !== lines[index - 1]?.file &&
      make("div.file", { title: line.file }, where({ file: line.file })),
    make(
      "div.row",
      { ...(used.has(lineKey(line)) && { ...tie(line), tabindex: 0 }), title: where(line) },
      costCell(line, scale),
      make("span.number", {}, String(line.line)),
      make("span.code", {}, line.text ?? where(line)),
    ),
    ...(listing.findings ?? [])
      .filter((/** @type {any} */ finding) => lineKey(finding) === lineKey(line))
      .map(findingRow),
  ]);
  return make("div.pane.source", { "aria-label": "Source" }, rows);
}

/** @param {any} listing @param {CostScale | undefined} scale @param {(one: any) => Record<string, any>} tie @param {ListingStyle} style */
function assemblyPane(listing, scale, tie, style) {
  /** @type {any[]} */
  const instructions = listing.instructions.filter(
    (/** @type {any} */ one) => !one.padding || one.value || one.label || style.addresses || style.bytes,
  );
  const bytesWidth = instructions.reduce((most, one) => Math.max(most, one.bytes.length), 0);
  const rows = instructions.flatMap((one) => [
    one.gap && make("div.row.hint", {}, `⋮ ${one.gap} other instruction${one.gap === 1 ? "" : "s"}`),
    one.label && make("div.row.label", {}, `${one.label}:`),
    make(
      "div.row",
      { ...tie(one), title: `${one.address} ${where(one)}`, "data-heat": heatOf(one) || false },
      costCell(one, scale),
      style.addresses && make("span.hint", {}, ` ${one.address}`),
      style.bytes && make("span.hint", {}, ` ${one.bytes.padEnd(bytesWidth)}`),
      make(
        "span.code",
        {},
        `  ${one.text}`,
        one.constant && make("span.hint", {}, `  ; ${one.constant}`),
        one.table_targets && make("span.hint", {}, `  ; to ${one.table_targets}`),
      ),
    ),
    ...(listing.findings ?? [])
      .filter((/** @type {any} */ finding) => finding.address === one.address)
      .map(findingRow),
  ]);
  return make("div.pane.assembly", { "aria-label": "Assembly", tabindex: 0 }, rows);
}

/** Hottest first; of equals, the first. @param {Iterable<Element>} rows */
function byHeat(rows) {
  const heat = (/** @type {Element} */ row) => Number(row.getAttribute("data-heat"));
  const ranked = [...rows].sort((a, b) => heat(b) - heat(a));
  return ranked.filter((row) => heat(row) >= HOT_SPOT_SHARE * heat(ranked[0]));
}

/** @param {Element | undefined} row */
function scrollPaneTo(row) {
  const pane = row?.closest(".pane");
  if (pane && row instanceof HTMLElement) pane.scrollTop = row.offsetTop - pane.clientHeight / 3;
}

/** Lights a line in every pane, and scrolls those but its own to it. @param {Element} holder @param {Element} row */
function pin(holder, row) {
  const key = row.getAttribute("data-line");
  for (const other of holder.querySelectorAll(".row"))
    other.classList.toggle(
      "pinned",
      other === row || (key !== null && other.getAttribute("data-line") === key),
    );
  for (const pane of holder.querySelectorAll(".pane"))
    if (!pane.contains(row)) scrollPaneTo(byHeat(pane.querySelectorAll(".pinned"))[0]);
}

/** @param {Element} assembly @param {(row: Element) => void} choose */
function hotSpotButton(assembly, choose) {
  const spots = byHeat(assembly.querySelectorAll("[data-heat]"));
  let index = 0;
  function click() {
    index = (index + 1) % spots.length;
    button.textContent = `Next hot spot (this is ${index + 1} of ${spots.length})`;
    for (const spot of spots) spot.classList.toggle("spot", spot === spots[index]);
    scrollPaneTo(spots[index]);
    choose(spots[index]);
  }
  const button = make("button", { click }, "Next hot spot");
  return spots.length > 1 && button;
}

/** @param {any} listing @param {CostScale | undefined} scale */
function factsOf(listing, scale) {
  const facts = [
    listing.with,
    listing.runtime,
    listing.tier,
    listing.origin === "rebuilt" && "from a rebuild",
    listing.host && `inlined into ${listing.host} at ${where(listing.call_site)}`,
    scale && `${costText(listing.value, scale) || "nothing"} in this code`,
    `${listing.size} bytes`,
    listing.remark,
    listing.inlined_by_jit.length > 0 &&
      `inlined, at the line of the call: ${listing.inlined_by_jit.join(", ")}`,
    listing.same_code_as.length > 0 && `the same code is also ${listing.same_code_as.join(", ")}`,
  ];
  return facts.filter(Boolean).join(" · ");
}

/** Listings whose lines light up together. The line that was clicked stays lit, and is kept in the address. */
export class ListingGroup {
  /** @param {ListingStyle} [style] */
  constructor(style = {}) {
    this.style = style;
    /** Numbers the source lines. @type {Map<string, number>} */
    this.numbers = new Map();
    /** @type {any[]} */
    this.places = [];
    this.element = make("div");
    const rowOf = (/** @type {Event} */ event) => /** @type {Element} */ (event.target).closest(".row");
    for (const kind of ["mouseover", "mouseleave"])
      this.element.addEventListener(kind, (event) => this.light(rowOf(event)));
    for (const kind of ["click", "focusin"])
      this.element.addEventListener(kind, (event) => this.choose(rowOf(event)));
    whenShown(() => this.start());
  }

  /** The attributes that tie a row to its source line. @param {any} one an instruction or a line */
  tie(one) {
    if (!one.line) return {};
    if (!this.numbers.has(lineKey(one))) this.numbers.set(lineKey(one), this.places.push(one) - 1);
    const number = Number(this.numbers.get(lineKey(one)));
    return { "data-line": number, "data-colour": number % LINE_COLOURS };
  }

  /** @param {Element | null} row */
  light(row) {
    const key = row?.getAttribute("data-line");
    for (const other of this.element.querySelectorAll(".row[data-line]"))
      other.classList.toggle("lit", other.getAttribute("data-line") === key);
  }

  /** @param {Element | null} row */
  choose(row) {
    if (!row) return;
    const place = row.hasAttribute("data-line") && this.places[Number(row.getAttribute("data-line"))];
    amend({ line: place ? place.line : null, file: place ? place.file : null });
    pin(this.element, row);
  }

  /** At the line of the address; without one, each listing starts at its hottest instruction. */
  start() {
    const wanted = this.numbers.get(`${setting("line")} ${setting("file")}`);
    const row = this.element.querySelector(`.row[data-line="${wanted}"]`);
    for (const listing of this.element.querySelectorAll(".listing")) {
      const [hottest] = byHeat(listing.querySelectorAll("[data-heat]"));
      scrollPaneTo(hottest);
      if (hottest) pin(listing, hottest);
    }
    if (!row) return;
    scrollPaneTo(row);
    pin(this.element, row);
  }

  /** The caller puts it somewhere into `element`. @param {any} listing @param {CostScale} [scale] */
  view(listing, scale) {
    const tie = (/** @type {any} */ one) => this.tie(one);
    const source = this.style.show !== "asm" && sourcePane(listing, scale, tie);
    const assembly = this.style.show !== "source" && assemblyPane(listing, scale, tie, this.style);
    return make(
      "div.listing",
      {},
      make("h3", {}, listing.instance),
      make(
        "div.controls",
        {},
        make("span.hint", {}, factsOf(listing, scale)),
        assembly && hotSpotButton(assembly, (row) => this.choose(row)),
      ),
      make("div.panes", {}, source, assembly),
    );
  }
}

/** The page of `asm`: a row for each function, with builds or runtimes in columns. @param {any} data */
export function asmPage(data) {
  /** @type {any[]} */
  const listings = data.listings;
  const functions = [...new Set(listings.map((one) => one.function))];
  const group = new ListingGroup(data.style);
  for (const name of functions) {
    const row = listings.filter((one) => one.function === name);
    const hasColumns = new Set(row.map((one) => [one.with, one.runtime, one.tier].join())).size > 1;
    const views = row.map((one) => group.view(one));
    group.element.append(make(hasColumns ? "div.columns.abreast" : "div", {}, views));
  }
  return [
    make("h1", {}, functions.length > 3 ? `${functions.length} functions` : functions.join(", ")),
    group.element,
  ];
}
