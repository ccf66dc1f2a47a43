// GLSL on the left, WGSL on the right. Run `scripts/npm build`, then `npm install` and `npm start` in this folder.
import { type Diagnostic, type Stage, TranslationError, translate } from "shaderport";

function element<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

const glsl = element<HTMLTextAreaElement>("glsl");
const kind = element<HTMLSelectElement>("kind");
/** A copy of the GLSL under the text area, which can have no marks of its own. */
const behind = element("behind");
const wgsl = element("wgsl");
const messages = element("messages");

/** Shows a text with one element for each line, which knows its line of the GLSL. */
function show(pane: HTMLElement, text: string, glslLine: (index: number) => number | undefined): void {
  const lines = text.split("\n").map((line, index) => {
    const shown = document.createElement("div");
    shown.textContent = line;
    shown.dataset.line = String(glslLine(index) ?? "");
    return shown;
  });
  pane.replaceChildren(...lines);
}

function mark(line: string | undefined): void {
  for (const shown of document.querySelectorAll<HTMLElement>("[data-line]")) {
    shown.classList.toggle("marked", Boolean(line) && shown.dataset.line === line);
  }
}

function markCaret(): void {
  mark(String(glsl.value.slice(0, glsl.selectionStart).split("\n").length));
  wgsl.querySelector(".marked")?.scrollIntoView({ block: "nearest" });
}

function report(diagnostics: Diagnostic[]): void {
  messages.textContent = diagnostics.map(({ text }) => text).join("\n\n");
  for (const { severity, location } of diagnostics) {
    if (severity === "error" && location) behind.children[location.line - 1]?.classList.add("fault");
  }
}

async function update(): Promise<void> {
  const options = { library: kind.value === "library", shadertoy: kind.value === "shadertoy" };
  const stage = options.library || options.shadertoy ? undefined : (kind.value as Stage);
  show(behind, `${glsl.value}\n`, (index) => index + 1);
  try {
    const translation = await translate({ path: "shader", code: glsl.value, stage }, options);
    show(wgsl, translation.wgsl, (index) => translation.sourceMap[index]?.line);
    wgsl.classList.remove("stale");
    report(translation.warnings);
    markCaret();
  } catch (error) {
    wgsl.classList.add("stale");
    if (error instanceof TranslationError) report(error.diagnostics);
    else messages.textContent = String(error);
  }
}

glsl.addEventListener("input", update);
kind.addEventListener("change", update);
glsl.addEventListener("scroll", () => behind.scrollTo(glsl.scrollLeft, glsl.scrollTop));
document.addEventListener("selectionchange", () => document.activeElement === glsl && markCaret());
document.addEventListener("mousemove", ({ clientX, clientY }: MouseEvent) => {
  const under = document.elementsFromPoint(clientX, clientY) as HTMLElement[];
  mark(under.find((shown) => shown.dataset.line)?.dataset.line);
});
await update();
