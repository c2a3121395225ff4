// Unpacks the data, and draws the page whenever the address changes.
import { benchPage } from "./bench.js";
import { diffPage } from "./diff.js";
import { make, show } from "./dom.js";
import { asmPage } from "./listing.js";
import { keepingPlace, kept } from "./place.js";
import { profilePage } from "./profile.js";

/** @type {Record<string, (data: any) => import("./dom.js").Child[]>} */
const PAGES = { html: profilePage, diff: diffPage, asm: asmPage, bench: benchPage };

async function unpack() {
  const text = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const isDark = () =>
  kept.theme ? kept.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;

function themeButton() {
  function click() {
    kept.theme = isDark() ? "light" : "dark";
    redraw();
  }
  return make("button.theme", { id: "theme", click }, isDark() ? "Light" : "Dark");
}

/** @param {any} data */
function remarksOf(data) {
  /** @type {string[]} */
  const remarks = [...(data.notes ?? []), ...data.warnings.map((/** @type {any} */ one) => one.text)];
  return (
    remarks.length > 0 &&
    make(
      "details.remarks",
      { open: remarks.length < 3 },
      make("summary", {}, `${remarks.length} to bear in mind`),
      remarks.map((text) => make("p", {}, text)),
    )
  );
}

function drawPage() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  drawnWidth = innerWidth;
  const [title, ...rest] = PAGES[document.body.dataset.view ?? ""](pageData);
  show(pageMain, make("div", {}, themeButton(), title, remarksOf(pageData), rest));
  document.title = `${pageMain.querySelector("h1")?.textContent} · hotloupe`;
}

function redraw() {
  keepingPlace(drawPage);
}

const pageData = await unpack();
const pageMain = document.body.appendChild(make("main"));
let drawnWidth = 0;
addEventListener("hashchange", redraw);
addEventListener("resize", () => innerWidth !== drawnWidth && redraw());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  document.getElementById("search")?.focus();
});
redraw();
