// From a visitor's work to its WGSL: what kind of shader each text is, and whether two make a pair.
import { type Source, type Stage, type Translation, describe, translate, translatePair } from "shaderport";
import { type Flags, parseFlags } from "./flags.ts";
import type { Kind, Work } from "./work.ts";

/** What messages call each editor's text. */
export const PATHS = ["shader", "partner"];

/** One stage to translate. An HLSL text may hold two. */
export interface Reading {
  source: Source;
  kind: Kind;
}

/** What each text is read as, in the pipeline's order. A blank partner is left out. */
export async function read(work: Work): Promise<Reading[]> {
    const flags = parseFlags(work.flags);
  const codes = work.codes.filter((code, index) => index === 0 || code.trim());
  const readEach = codes.map((code, index) => {
    const entries = codes.length > 1 ? flags.entries.slice(index, index + 1) : flags.entries;
    return readText({ path: PATHS[index], code, language: flags.language }, index === 0 ? work.kind : "", { ...flags, entries });
  });
  return (await Promise.all(readEach)).flat().toSorted((a, b) => Number(b.kind === "vertex") - Number(a.kind === "vertex"));
}

async function readText(source: Source & { code: string }, kind: Work["kind"], flags: Flags): Promise<Reading[]> {
  const wanted = flags.entries.length > 0 ? flags.entries : [undefined];
  const descriptions = await Promise.all(wanted.map((entry) => describe({ ...source, entry }, flags)));
  const { language } = descriptions[0];
  if (language === "glsl") return [{ source: { ...source, language }, kind: kind || kindOfGlsl(source.code) }];
  const entries = descriptions.flatMap((own) => own.entries).filter(({ stage }) => !kind || stage === kind);
  const isPair = String(entries.map(({ stage }) => stage).toSorted()) === "fragment,vertex";
  if (entries.length === 1 || isPair) return entries.map(({ name, stage }) => ({ source: { ...source, language, entry: name }, kind: stage }));
  if (entries.length === 0) return [{ source: { ...source, language }, kind: kind || "library" }];
  const choices = entries.map(({ name }) => `\`-E ${name}\``).join(", ");
  throw new TypeError(`there are several entry points\n  = help: pick one, or a vertex and a pixel shader, of ${choices}`);
}

function kindOfGlsl(text: string): Kind {
  const code = text.replaceAll(/\/\/.*|\/\*[^]*?(\*\/|$)/g, " ");
  if (!/\bvoid\s+main\s*\(/.test(code)) return /\bmainImage\s*\(/.test(code) ? "shadertoy" : "library";
  if (/\blocal_size_[xyz]/.test(code)) return "compute";
  return /\b(gl_Position|gl_Vertex\w*|ftransform|attribute)\b/.test(code) ? "vertex" : "fragment";
}

/** One translation for each reading. */
export async function translateAll(readings: Reading[], flags: string): Promise<Translation[]> {
  const options = parseFlags(flags);
  const [first, second] = readings;
  if (!second) {
    const [library, shadertoy] = [first.kind === "library", first.kind === "shadertoy"];
    const stage = library || shadertoy ? undefined : (first.kind as Stage);
    return [await translate({ ...first.source, stage }, { ...options, library, shadertoy })];
  }
  if (readings.length > 2 || first.kind !== "vertex" || second.kind !== "fragment") {
    const kinds = readings.map(({ kind }) => kind).join(" and ");
    throw new TypeError(`a pair is one vertex and one fragment shader, and these read as ${kinds}`);
  }
  const { vertex, fragment } = await translatePair(first.source, second.source, options);
  return [vertex, fragment];
}
