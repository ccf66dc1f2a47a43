// From a visitor's work to its WGSL: what kind of shader each text is, and whether two make a pair.
import { type Source, type Stage, type Translation, translate, translatePair } from "shaderport";
import { parseFlags } from "./flags.ts";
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
  const { language } = parseFlags(work.flags);
  const codes = work.codes.filter((code, index) => index === 0 || code.trim());
  const readings = codes.map((code, index): Reading => {
    const kind = (index === 0 && work.kind) || kindOfGlsl(code);
    return { source: { path: PATHS[index], code, language }, kind };
  });
  return readings.toSorted((a, b) => Number(b.kind === "vertex") - Number(a.kind === "vertex"));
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
