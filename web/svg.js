// Zoom, search and the keyboard in a flame graph's SVG.
import { fitLabel } from "./label.js";

(() => {
  const MARGIN = 10;
  const CHARACTER_WIDTH = 7.3;
  const full = Number(document.documentElement.getAttribute("width")) - 2 * MARGIN;
  const [search, reset, status] = ["search", "reset", "status"].map(
    (id) => /** @type {Element} */ (document.getElementById(id)),
  );
  const frames = [.../** @type {NodeListOf<SVGGElement>} */ (document.querySelectorAll("g.f"))].map(
    (group) => ({
      group,
      start: Number(group.dataset.start),
      share: Number(group.dataset.share),
      depth: Number(group.dataset.depth),
      name: group.dataset.name ?? "",
    }),
  );

  /** @param {{start: number, share: number, depth: number}} root */
  function zoom(root) {
    for (const { group, start, share, name } of frames) {
      const left = Math.max(0, (start - root.start) / root.share);
      const width = (Math.min(1, (start + share - root.start) / root.share) - left) * full;
      const room = Math.floor((width - 6) / CHARACTER_WIDTH);
      const [, box, text] = group.children;
      group.style.display = width > 0.05 ? "" : "none";
      box.setAttribute("x", String(MARGIN + left * full));
      box.setAttribute("width", String(Math.max(0, width > 2 ? width - 1 : width)));
      text.setAttribute("x", String(MARGIN + left * full + 3));
      text.textContent = fitLabel(name, room);
    }
    reset.textContent = root.depth ? "Zoom out" : "";
  }

  function find() {
    const wanted = (prompt("Highlight functions whose name holds:") ?? "").toLowerCase();
    let matched = 0;
    let covered = 0;
    for (const { group, start, share, name } of frames) {
      const title = group.children[0].textContent ?? "";
      const spellings = [name, title.slice(0, title.lastIndexOf(": "))];
      const matches = wanted !== "" && spellings.some((text) => text.toLowerCase().includes(wanted));
      // Callers come before their callees, which must not count again.
      if (group.classList.toggle("match", matches) && start >= covered - 1e-8) {
        matched += share;
        covered = start + share;
      }
    }
    status.textContent = wanted ? `Matched: ${(100 * matched).toFixed(1)}%` : "";
  }

  /** @type {(typeof frames)[0] | undefined} */
  let chosen;

  /** @param {(typeof frames)[0] | undefined} frame */
  function choose(frame) {
    if (!frame) return;
    chosen?.group.classList.remove("chosen");
    chosen = frame;
    frame.group.classList.add("chosen");
    status.textContent = frame.group.children[0].textContent;
  }

  /** The arrows move as the picture is drawn, whichever way up that is. @param {string} key */
  function move(key) {
    const visible = frames.filter((frame) => frame.group.style.display !== "none");
    const from = chosen;
    if (!from) return choose(visible[0]);
    const rise = (/** @type {(typeof frames)[0]} */ frame) =>
      Number(from.group.children[1].getAttribute("y")) - Number(frame.group.children[1].getAttribute("y"));
    const row = visible.filter((frame) => frame.depth === from.depth);
    if (key === "ArrowLeft" || key === "ArrowRight")
      return choose(row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)]);
    const overlaps = (/** @type {(typeof frames)[0]} */ frame) =>
      frame.start < from.start + from.share - 1e-8 && frame.start + frame.share > from.start + 1e-8;
    const next = visible.filter((frame) => Math.abs(frame.depth - from.depth) === 1 && overlaps(frame));
    choose(next.find((frame) => rise(frame) > 0 === (key === "ArrowUp")));
  }

  const zoomOut = () => zoom({ start: 0, share: 1, depth: 0 });
  frames.forEach((frame) => frame.group.addEventListener("click", () => zoom(frame)));
  search.textContent = "Search";
  search.addEventListener("click", find);
  reset.addEventListener("click", zoomOut);
  addEventListener("keydown", (event) => {
    if (event.key === "/") find();
    else if (event.key === "Escape") zoomOut();
    else if (event.key.startsWith("Arrow") && !event.altKey) move(event.key);
    else if ((event.key === " " || event.key === "Enter") && chosen) zoom(chosen);
    else return;
    event.preventDefault();
  });
})();
