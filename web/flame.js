// A flame graph on a canvas, with zoom, search and the keyboard.
import { figure, hint, make, percent, whenShown } from "./dom.js";
import { fitLabel } from "./label.js";
import { nameMatches, sumOnce } from "./model.js";
import { go, link, searchBox, setting } from "./state.js";

export const ROW = 20;
const MAX_ROWS = 400;

/** @typedef {{node: number, x: number, width: number, row: number}} Box */
/**
 * @typedef {object} Flame
 * @property {import("./model.js").Tree} tree
 * @property {import("./model.js").Name[]} names
 * @property {string} unit
 * @property {(node: number) => string} [colour] the name of a colour of the style sheet; by role otherwise
 * @property {(node: number) => string} [describe]
 * @property {[string, string][]} [legend] colour and meaning
 */

/** The zoomed node fills the width, under its callers. @param {import("./model.js").Tree} tree @param {number} root @param {number} width */
function layOutFlame({ parents, frames, total, sum }, root, width) {
  const scale = width / (root >= 0 ? total[root] : sum);
  /** @type {Map<number, number[]>} */
  const children = new Map();
  parents.forEach((parent, node) => {
    if (total[node] * scale >= 0.5)
      children
        .set(parent, children.get(parent) ?? [])
        .get(parent)
        ?.push(node);
  });
  /** @type {Box[]} */
  const boxes = [];
  for (let node = root; node >= 0; node = parents[node]) boxes.unshift({ node, x: 0, width, row: 0 });
  boxes.splice(0, boxes.length - MAX_ROWS / 2);
  boxes.forEach((box, row) => (box.row = row));
  const queue = [boxes.at(-1) ?? { node: -1, x: 0, width, row: -1 }];
  for (const { node, x, row } of queue) {
    let left = x;
    for (const child of row + 1 < MAX_ROWS
      ? (children.get(node) ?? []).sort((a, b) => total[b] - total[a] || frames[a] - frames[b])
      : []) {
      const box = { node: child, x: left, width: total[child] * scale, row: row + 1 };
      boxes.push(box);
      queue.push(box);
      left += box.width;
    }
  }
  return boxes;
}

/** @param {HTMLCanvasElement} canvas @param {Pick<Flame, "names" | "colour"> & {tree: {frames: ArrayLike<number>}}} flame @param {Box[]} boxes @param {boolean[]} matches @param {Box | undefined} chosen */
export function paintFlame(canvas, { tree, names, colour }, boxes, matches, chosen) {
  const height = ROW * (boxes.reduce((most, box) => Math.max(most, box.row), 0) + 1);
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px monospace";
  const characterWidth = pen.measureText("0").width;
  for (const { node, x, width, row } of boxes) {
    const id = tree.frames[node] >> 1;
    const isInlined = tree.frames[node] & 1;
    const label = names[id].label;
    const room = Math.floor((width - 7) / characterWidth);
    pen.fillStyle = style.getPropertyValue(`--${matches[id] ? "match" : (colour?.(node) ?? names[id].role)}`);
    pen.fillRect(x, row * ROW, width > 2 ? width - 1 : width, ROW - 1);
    pen.fillStyle = "#111";
    for (let dash = 0; isInlined && dash < width - 4; dash += 6) pen.fillRect(x + dash, row * ROW, 3, 1);
    pen.fillText(fitLabel(label, room), x + 3, row * ROW + 14, width - 6);
  }
  pen.strokeStyle = style.color;
  pen.lineWidth = 2;
  if (chosen) pen.strokeRect(chosen.x + 1, chosen.row * ROW + 1, Math.max(1, chosen.width - 3), ROW - 3);
}

/** @param {Box[]} boxes @param {Box} from @param {string} key */
export function neighbour(boxes, from, key) {
  const row = boxes.filter(
    (box) => box.row === from.row + Number(key === "ArrowDown") - Number(key === "ArrowUp"),
  );
  if (key === "ArrowLeft" || key === "ArrowRight")
    return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
  return row.find((box) => box.x + box.width > from.x + 0.01 && box.x < from.x + from.width - 0.01);
}

/** @param {Flame} flame */
export function flameGraph(flame) {
  const { tree, names, unit } = flame;
  if (!(tree.sum > 0)) return hint("No samples here.");
  const root =
    setting("zoom") !== "" && tree.total[Number(setting("zoom"))] > 0 ? Number(setting("zoom")) : -1;
  const canvas = /** @type {HTMLCanvasElement} */ (
    make("canvas", {
      id: "flame",
      tabindex: 0,
      "aria-label": "Flame graph. Arrow keys move, Space zooms, Enter opens the function.",
    })
  );
  const status = make("p.status", { id: "status", "aria-live": "polite" });
  const matched = make("output", { id: "matched" });
  const search = searchBox(() => {
    find();
    choose(chosen);
  });
  /** @type {Box[]} */
  let boxes = [];
  /** @type {boolean[]} */
  let matches = [];
  /** @type {Box | undefined} */
  let chosen;

  /** @param {Box | undefined} box */
  function choose(box) {
    chosen = box;
    const node = box?.node ?? root;
    const id = tree.frames[node] >> 1;
    if (node < 0)
      status.replaceChildren("Width is cost; each function has what it leads to below it. Click to zoom.");
    else
      status.replaceChildren(
        `${flame.describe?.(node) ?? `${percent(tree.total[node], tree.sum)}, ${figure(tree.total[node], unit)}`}  `,
        link(names[id].name, { view: "function", function: id }),
        tree.frames[node] & 1 ? " (inlined)" : "",
      );
    paintFlame(canvas, flame, boxes, matches, chosen);
  }
  function chooseRoot() {
    choose(boxes.find((box) => box.node === root));
  }
  function find() {
    const wanted = setting("search");
    matches = wanted ? names.map((name) => nameMatches(name, wanted)) : [];
    matched.textContent = wanted
      ? `matched: ${percent(sumOnce(tree, 1, (node) => (matches[tree.frames[node] >> 1] ? 0 : -1))[0], tree.sum) || "0%"}`
      : "";
  }
  const boxAt = (/** @type {MouseEvent} */ { offsetX, offsetY }) =>
    boxes.find(
      (box) => box.row === Math.floor(offsetY / ROW) && offsetX >= box.x && offsetX < box.x + box.width,
    );
  canvas.addEventListener("mousemove", (event) => boxAt(event) !== chosen && choose(boxAt(event)));
  canvas.addEventListener("mouseleave", chooseRoot);
  canvas.addEventListener("click", (event) => {
    const box = boxAt(event);
    if (box)
      go(box.node === root ? { view: "function", function: tree.frames[root] >> 1 } : { zoom: box.node });
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.key.startsWith("Arrow") && !event.altKey)
      choose(chosen ? (neighbour(boxes, chosen, event.key) ?? chosen) : boxes[0]);
    else if (event.key === " " && chosen) go({ zoom: chosen.node });
    else if (event.key === "Enter" && chosen)
      go({ view: "function", function: tree.frames[chosen.node] >> 1 });
    else if (event.key === "Escape") go({ zoom: null });
    else return;
    event.preventDefault();
  });
  whenShown(() => {
    boxes = layOutFlame(tree, root, canvas.clientWidth);
    chooseRoot();
    canvas.dataset.boxes = String(boxes.length);
  });
  find();
  const legend = flame.legend ?? [
    ["own", "your code"],
    ["library", "libraries"],
    ["allocator", "allocator"],
    ["kernel", "kernel"],
  ];
  return make(
    "div",
    {},
    make(
      "div.controls",
      {},
      search,
      matched,
      root >= 0 && link("Zoom out", { zoom: null }),
      legend.map(([colour, text]) => make("span.key", { style: `--colour:var(--${colour})` }, text)),
      !flame.legend && make("span.hint", {}, "dashed top: inlined"),
    ),
    status,
    canvas,
    hint(
      "Frames under half a pixel wide appear when you zoom in. Click the zoomed frame again for its code.",
    ),
  );
}
