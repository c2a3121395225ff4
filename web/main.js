// Unpacks the data, and draws the page whenever the address changes.
import { benchPage } from "./bench.js";
import { diffPage } from "./diff.js";
import { make } from "./dom.js";
import { asmPage } from "./listing.js";
import { profilePage } from "./profile.js";
import { go, setting } from "./state.js";

/** @type {Record<string, (data: any) => import("./dom.js").Child[]>} */
const PAGES = { html: profilePage, diff: diffPage, asm: asmPage, bench: benchPage };

async function unpack() {
  const text = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {any} data @param {HTMLElement} main */
function drawPage(data, main) {
  const focused = document.activeElement?.id;
  const isDark = setting("theme")
    ? setting("theme") === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  /** @type {string[]} */
  const remarks = [...(data.notes ?? []), ...data.warnings.map((/** @type {any} */ one) => one.text)];
  const [title, ...rest] = PAGES[document.body.dataset.view ?? ""](data);
  main.replaceChildren(
    make(
      "div",
      {},
      make(
        "button.theme",
        { id: "theme", click: () => go({ theme: isDark ? "light" : "dark" }) },
        isDark ? "Light" : "Dark",
      ),
      title,
      remarks.length > 0 &&
        make(
          "details.remarks",
          { open: remarks.length < 3 },
          make("summary", {}, `${remarks.length} to bear in mind`),
          remarks.map((text) => make("p", {}, text)),
        ),
      rest,
    ),
  );
  document.title = `${main.querySelector("h1")?.textContent} · hotloupe`;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

const pageData = await unpack();
const pageMain = document.body.appendChild(make("main"));
let pageView = "";
addEventListener("hashchange", () => {
  drawPage(pageData, pageMain);
  if (pageView !== (pageView = `${setting("view")} ${setting("function")}`.trim())) scrollTo(0, 0);
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  document.getElementById("search")?.focus();
});
drawPage(pageData, pageMain);
