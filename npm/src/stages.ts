// What a file's name tells of its stage.
import { basename } from "node:path";
import type { Stage } from "./types.js";

/** The names of a vertex stage and of its partner. */
const PAIRS = [
  ["vert", "frag"],
  ["vertex", "fragment"],
  ["vs", "fs"],
  ["vsh", "fsh"],
  ["glslv", "glslf"],
] as const;
const HLSL_PAIRS = [["vs", "ps"], ["vertex", "pixel"], ...PAIRS] as const;
const COMPUTE = ["comp", "compute", "cs", "csh"];

/** The files that the plugin takes, with any query. */
export const SHADER_FILE = /\.(hlsli?|glsl[vf]?|vert|frag|comp|[vf]sh?|csh)(\?.*)?$/i;
export const HLSL_FILE = /\.hlsli?$/i;

export interface Shader {
  stage: Stage;
  /** The files that could hold the other stage, since they have the same name otherwise. They need not exist. */
  siblings: string[];
}

/**
 * An extension decides, as in `sky.frag` and `sky.frag.glsl`. Any other word of a name, as in `fragment.glsl` and
 * `skyVertex.glsl`, decides only if the file has an entry point, since chunks for `#include` are named in the same way.
 */
export function identify(path: string, hasEntry: () => boolean): Shader | undefined {
  const name = basename(path);
  const stem = name.replace(/\.[gh]lsl$/i, "");
  for (const { 0: word, index } of [...stem.matchAll(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g)].reverse()) {
    const lower = word.toLowerCase();
    const pairs = (HLSL_FILE.test(name) ? HLSL_PAIRS : PAIRS).filter((names) => names.some((known) => known === lower));
    if (pairs.length === 0 && !COMPUTE.includes(lower)) continue;
    const isExtension = stem[index - 1] === "." && index + word.length === stem.length;
    if (!isExtension && !hasEntry()) return undefined;
    const isVertex = pairs[0]?.[0] === lower;
    const [before, after] = [path.slice(0, path.length - name.length + index), name.slice(index + word.length)];
    const siblings = pairs.map((pair) => before + inCaseOf(word, pair[isVertex ? 1 : 0]) + after);
    return { stage: pairs.length === 0 ? "compute" : isVertex ? "vertex" : "fragment", siblings };
  }
  return undefined;
}

export function hasMain(code: string): boolean {
  return /\bvoid\s+main\s*\(/.test(code.replaceAll(/\/\/.*|\/\*[^]*?(\*\/|$)/g, " "));
}

function inCaseOf(model: string, word: string): string {
  if (model === model.toLowerCase()) return word;
  return model === model.toUpperCase() ? word.toUpperCase() : word.replace(/^./, (first) => first.toUpperCase());
}
