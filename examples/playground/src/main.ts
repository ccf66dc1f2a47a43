// The playground. Run `scripts/npm build`, then `npm install` and `npm start` in its folder.
import { type Diagnostic, type Translation, TranslationError } from "shaderport";
import { Editor } from "./editor.ts";
import { namedFlags } from "./flags.ts";
import { Preview } from "./preview.ts";
import { SAMPLES } from "./samples.ts";
import { PATHS, type Reading, read, translateAll } from "./translate.ts";
import { controls, forCamera } from "./uniforms.ts";
import { type Work, fromFragment, toFragment } from "./work.ts";

/** How long typing must rest before it is translated and stored. */
const REST_MS = 150;
const TITLES = { vertex: "vertex shader", fragment: "fragment shader", compute: "compute shader", library: "library", shadertoy: "Shadertoy effect" };

function element<T extends HTMLElement>(selector: string): T {
  return document.querySelector(selector) as T;
}

const flags = element<HTMLInputElement>("#flags");
const kind = element<HTMLSelectElement>("#kind");
const samples = element<HTMLSelectElement>("#samples");
const preview = new Preview(element("#picture"), element("#notice"));
const sources = PATHS.map((path, index) => {
  const onLine = (line: number, isCaret: boolean) => markMatches({ path, line }, isCaret);
  return new Editor(element(`#source-${index}`), `The ${path}`, { onEdit: changed, onLine });
});
const outputs = [0, 1].map((index) => {
  const onLine = (line: number, isCaret: boolean) => markMatches(translations[index]?.sourceMap[line - 1], isCaret);
  return new Editor(element(`#output-${index}`), "WGSL", { onLine });
});

/** What the WGSL editors show. */
let translations: Translation[] = [];
let runs = 0;

function currentWork(): Work {
  const codes = sources.slice(0, element("#source-1").hidden ? 1 : 2).map((editor) => editor.text);
  return { codes, kind: kind.value as Work["kind"], flags: flags.value, values: preview.values };
}

async function open(work: Work): Promise<void> {
  sources.forEach((editor, index) => (editor.text = work.codes[index] ?? ""));
  showPartner(work.codes.length > 1);
  [kind.value, flags.value, preview.values] = [work.kind, work.flags, structuredClone(work.values)];
  await update();
  // While typing, the last translation stays. Here it would be another work's.
  if (document.body.dataset.state === "failed") show([], []);
}

async function openAddress(): Promise<void> {
  const [first] = Object.values(SAMPLES);
  const work = location.hash ? await fromFragment(location.hash).catch(() => undefined) : first;
  await open(work ?? first);
  if (!work) report([plainError("this link is damaged, cut short or too large, so a sample stands in its place")]);
}

function showPartner(isShown: boolean): void {
  element("#source-1").hidden = !isShown;
  element("#pair").hidden = isShown;
}

async function store(): Promise<void> {
  history.replaceState(null, "", await toFragment(currentWork()));
}

function afterRest(action: () => unknown): () => void {
  let timer: number | undefined;
  return () => {
    clearTimeout(timer);
    timer = window.setTimeout(action, REST_MS);
  };
}

const [storeSoon, updateSoon] = [afterRest(store), afterRest(update)];

function changed(): void {
  storeSoon();
  updateSoon();
}

async function update(): Promise<void> {
  const [work, run] = [currentWork(), ++runs];
  try {
    const readings = await read(work);
    if (run === runs) nameSources(readings);
    const translated = await translateAll(readings, work.flags);
    if (run !== runs) return;
    document.body.dataset.state = "translated";
    report(translated.flatMap(({ warnings }) => warnings));
    show(translated, readings);
  } catch (error) {
    if (run !== runs) return;
    document.body.dataset.state = "failed";
    report(error instanceof TranslationError ? error.diagnostics : [plainError((error as Error).message)]);
  }
}

function nameSources(readings: Reading[]): void {
  PATHS.forEach((path, index) => {
    const own = readings.filter(({ source }) => source.path === path);
    const title = `${own[0]?.source.language?.toUpperCase() ?? "GLSL"} ${own.map((reading) => TITLES[reading.kind]).join(" and ")}`;
    element(`#source-${index} h2`).textContent = own.length > 0 ? title : "Paste the other stage here";
  });
}

function show(translated: Translation[], readings: Reading[]): void {
  translations = translated;
  outputs.forEach((editor, index) => {
    editor.text = translated[index]?.wgsl ?? "";
    element(`#output-${index}`).hidden = index > 0 && index >= translated.length;
    element(`#output-${index} h2`).textContent = `WGSL ${TITLES[readings[index]?.kind] ?? ""}`;
  });
  const onChange = (): void => {
    preview.redraw();
    storeSoon();
  };
  element("#uniforms").replaceChildren(...controls(translated, preview.values, onChange));
  void preview.show(translated.map((translation) => forCamera(translation, readings[0].source)));
}

function plainError(message: string): Diagnostic {
  return { severity: "error", message, location: null, text: `error: ${message}` };
}

/** In place, and below the editors with a button for each option that a message names. */
function report(diagnostics: Diagnostic[]): void {
  sources.forEach((editor, index) => editor.showDiagnostics(diagnostics.filter(({ location }) => location?.path === PATHS[index])));
  const items = diagnostics.map((diagnostic) => {
    const item = Object.assign(document.createElement("li"), { className: diagnostic.severity });
    for (const flag of namedFlags(diagnostic)) {
      const onclick = (): void => {
        flags.value = `${flags.value} ${flag}`.trim();
        changed();
      };
      item.append(Object.assign(document.createElement("button"), { textContent: `Add ${flag}`, onclick }));
    }
    item.append(Object.assign(document.createElement("pre"), { textContent: diagnostic.text }));
    return item;
  });
  element("#messages").replaceChildren(...items);
}

/** Marks a line of a source, and all the WGSL that came from it. */
function markMatches(place: { path: string; line: number } | null | undefined, reveal: boolean): void {
  sources.forEach((editor, index) => editor.match(place?.path === PATHS[index] ? [place.line] : [], reveal));
  translations.forEach(({ sourceMap }, index) => {
    const lines = sourceMap.flatMap((from, at) => (from && from.path === place?.path && from.line === place.line ? at + 1 : []));
    outputs[index].match(lines, reveal);
  });
}

function copies(button: HTMLElement, text: () => Promise<string> | string): void {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    const copy = async () => navigator.clipboard.writeText(await text());
    button.textContent = await copy().then(() => "Copied", () => "Not allowed");
    setTimeout(() => (button.textContent = label), 1500);
  });
}

outputs.forEach((editor, index) => copies(element(`#output-${index} button`), () => editor.text));
copies(element("#share"), () => store().then(() => location.href));
flags.addEventListener("input", changed);
kind.addEventListener("change", changed);
for (const [selector, isShown] of [["#pair", true], ["#unpair", false]] as const) {
  element(selector).addEventListener("click", () => {
    showPartner(isShown);
    changed();
  });
}
element("#pause").addEventListener("click", () => {
  const isPaused = element("#pause").ariaPressed !== "true";
  Object.assign(element("#pause"), { ariaPressed: String(isPaused), textContent: isPaused ? "Play" : "Pause" });
  preview.pause(isPaused);
});
samples.append(...Object.keys(SAMPLES).map((name) => new Option(name)));
samples.addEventListener("change", async () => {
  const work = SAMPLES[samples.value];
  samples.value = "";
  // A new entry in the history, so that Back returns to the visitor's own work.
  await store();
  history.pushState(null, "", await toFragment(work));
  await open(work);
});
addEventListener("popstate", openAddress);
await openAddress();
