// Which shaders an import means: those in its file, and their partner.
import { dirname, resolve } from "node:path";
import { describe } from "./index.js";
import { HLSL_FILE, hasMain, identify } from "./stages.js";
import type { Options, Source, Stage } from "./types.js";

type Staged = Source & { stage: Stage };

/** The plugin watches every file that is read or looked for. */
export interface Project {
  read(file: string): Uint8Array;
  exists(file: string): boolean;
  options: Options;
}

/** None for a library, one shader, or a pair. The first is the import's own. */
export async function shadersOf(path: string, query: URLSearchParams, project: Project): Promise<Staged[]> {
  const own = await shadersIn(path, query.get("entry")?.split(",") ?? [], project);
  const [first, second] = own;
  if (!first) return own;
  if (second) {
    if (String(own.map(({ stage }) => stage).sort()) === "fragment,vertex") return own;
    const names = own.map(({ entry }) => entry).join(", ");
    throw new TypeError(`${path}: import it with \`?entry=NAME\`, or \`?entry=VERTEX,PIXEL\` for a pair; its entry points are ${names}`);
  }
  const stage = first.stage === "vertex" ? "fragment" : "vertex";
  const named = query.get("with");
  if (named) {
    const file = resolve(dirname(path), named);
    return [first, { path: file, code: project.read(file), stage }];
  }
  const isAlone = query.has("alone") || query.has("entry") || first.stage === "compute";
  for (const sibling of isAlone ? [] : (identify(path, () => true)?.siblings ?? [])) {
    const partner = project.exists(sibling) && (await shadersIn(sibling, [], project)).find((other) => other.stage === stage);
    if (partner) return [first, partner];
  }
  return own;
}

/** An HLSL file's entry points tell their stages. Any other file's name tells its one. */
async function shadersIn(path: string, wanted: string[], { read, options }: Project): Promise<Staged[]> {
  const code = read(path);
  if (wanted.length === 0 && !HLSL_FILE.test(path)) {
    const named = identify(path, () => hasMain(new TextDecoder().decode(code)));
    return named ? [{ path, code, stage: named.stage }] : [];
  }
  const descriptions = await Promise.all((wanted.length > 0 ? wanted : [undefined]).map((entry) => describe({ path, code, entry }, options)));
  return descriptions.flatMap(({ entries }) => entries).map(({ name, stage }) => ({ path, code, stage, entry: name }));
}
