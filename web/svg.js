// Zoom and search in a flame graph's SVG.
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
    for (const { group, start, share } of frames) {
      const title = group.children[0].textContent ?? "";
      const matches = wanted !== "" && title.slice(0, title.lastIndexOf(": ")).toLowerCase().includes(wanted);
      // Callers come before their callees, which must not count again.
      if (group.classList.toggle("match", matches) && start >= covered - 1e-8) {
        matched += share;
        covered = start + share;
      }
    }
    status.textContent = wanted ? `Matched: ${(100 * matched).toFixed(1)}%` : "";
  }

  const zoomOut = () => zoom({ start: 0, share: 1, depth: 0 });
  frames.forEach((frame) => frame.group.addEventListener("click", () => zoom(frame)));
  search.textContent = "Search";
  search.addEventListener("click", find);
  reset.addEventListener("click", zoomOut);
  addEventListener("keydown", (event) => (event.key === "/" ? find() : event.key === "Escape" && zoomOut()));
})();
