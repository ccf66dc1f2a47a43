// What a GLSL file's name tells of its stage.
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
const COMPUTE = ["comp", "compute", "cs", "csh"];

/** The files that the plugin takes, with any query. */
export const GLSL_FILE = /\.(glsl[vf]?|vert|frag|comp|[vf]sh?|csh)(\?.*)?$/i;

export interface Shader {
  stage: Stage;
  /** The file of the other stage that has the same name, whether it exists or not. */
  sibling: string | undefined;
}

/**
 * An extension decides, as in `sky.frag` and `sky.frag.glsl`. Any other word of a name, as in `fragment.glsl` and
 * `skyVertex.glsl`, decides only if the file has a `main`, since chunks for `#include` are named in the same way.
 */
export function identify(path: string, code: () => string): Shader | undefined {
  const name = basename(path);
  const stem = name.replace(/\.glsl$/i, "");
  for (const { 0: word, index } of [...stem.matchAll(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g)].reverse()) {
    const lower = word.toLowerCase();
    const pair = PAIRS.find((names) => names.some((known) => known === lower));
    if (!pair && !COMPUTE.includes(lower)) continue;
    const isExtension = stem[index - 1] === "." && index + word.length === stem.length;
    if (!isExtension && !hasMain(code())) return undefined;
    if (!pair) return { stage: "compute", sibling: undefined };
    const isVertex = pair[0] === lower;
    const partner = inCaseOf(word, isVertex ? pair[1] : pair[0]);
    const sibling = path.slice(0, path.length - name.length + index) + partner + name.slice(index + word.length);
    return { stage: isVertex ? "vertex" : "fragment", sibling };
  }
  return undefined;
}

function hasMain(code: string): boolean {
  return /\bvoid\s+main\s*\(/.test(code.replaceAll(/\/\/.*|\/\*[^]*?(\*\/|$)/g, " "));
}

function inCaseOf(model: string, word: string): string {
  if (model === model.toLowerCase()) return word;
  return model === model.toUpperCase() ? word.toUpperCase() : word.replace(/^./, (first) => first.toUpperCase());
}
