import { readFileSync, statSync } from "node:fs";
import { dirname, extname, resolve } from "node:path";
import type { Plugin, Rollup, UserConfig } from "vite";
import { type Options, type Source, type Translation, TranslationError, translate, translatePair } from "./index.js";

export interface PluginOptions extends Omit<Options, "include" | "library" | "shadertoy"> {
  /** The names of the entry points. By default each is `main`. */
  entryPoints?: { vertex?: string; fragment?: string; compute?: string };
}

/** A shader's stage and the name of its partner, by the extensions that the command knows. */
const STAGES = [
  { stage: "vertex", own: ["vert", "vs", "vsh", "glslv"], partner: ["frag", "fs", "fsh", "glslf"] },
  { stage: "fragment", own: ["frag", "fs", "fsh", "glslf"], partner: ["vert", "vs", "vsh", "glslv"] },
  { stage: "compute", own: ["comp", "csh"], partner: [] },
] as const;

/** Queries with which Vite gives the file itself. */
const UNTRANSLATED = ["raw", "url"];

interface Shader {
  stage: "vertex" | "fragment" | "compute";
  /** The file of the other stage that has the same name, whether it exists or not. */
  sibling: string | undefined;
}

function identify(path: string): Shader | undefined {
  const [, stem, extension = "", suffix = ""] = /^(.*?\.)(\w+)(\.glsl)?$/i.exec(path) ?? [];
  for (const { stage, own, partner } of STAGES) {
    const at = (own as readonly string[]).indexOf(extension.toLowerCase());
    if (at >= 0) return { stage, sibling: partner[at] && `${stem}${partner[at]}${suffix}` };
  }
  return undefined;
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}

function exported({ wgsl, reflection }: Translation): string {
  return JSON.stringify({ wgsl, reflection });
}

/** Makes an import of a GLSL file give its WGSL and reflection. */
export default function shaderport({ entryPoints = {}, ...shared }: PluginOptions = {}): Plugin {
  let root = process.cwd();

  async function build(context: Rollup.PluginContext, path: string, query: URLSearchParams): Promise<string> {
    const read = (file: string): Uint8Array => {
      context.addWatchFile(file);
      return readFileSync(file);
    };
    const source = (file: string): Source => {
      const stage = identify(file)?.stage ?? "fragment";
      return { path: file, code: read(file), entryPoint: entryPoints[stage] };
    };
    const shader = identify(path);
    const options: Options = {
      ...shared,
      includeDirs: (shared.includeDirs ?? []).map((folder) => resolve(root, folder)),
      include: (file: string) => (isFile(file) ? read(file) : undefined),
      shadertoy: query.has("shadertoy"),
      library: query.has("library") || (!shader && !query.has("shadertoy")),
    };
    const named = query.get("with");
    const isAlone = query.has("alone") || options.library || options.shadertoy;
    const sibling = shader?.sibling && !isAlone && isFile(shader.sibling) ? shader.sibling : undefined;
    const partner = named ? resolve(dirname(path), named) : sibling;

    let own: Translation;
    let pair = "";
    if (partner) {
      const isVertex = shader?.stage === "vertex";
      const stages = await translatePair(source(isVertex ? path : partner), source(isVertex ? partner : path), options);
      own = isVertex ? stages.vertex : stages.fragment;
      pair = `export const vertex = ${exported(stages.vertex)};\nexport const fragment = ${exported(stages.fragment)};\n`;
    } else {
      own = await translate(source(path), options);
    }
    for (const warning of own.warnings) context.warn(warning.text);
    return `const shader = ${exported(own)};\nexport const { wgsl, reflection } = shader;\nexport default shader;\n${pair}`;
  }

  return {
    name: "shaderport",
    enforce: "pre",
    // Bundling the package ahead of time would part it from its WebAssembly file.
    config: (): UserConfig => ({ optimizeDeps: { exclude: ["shaderport"] } }),
    configResolved(config: { root: string }): void {
      root = config.root;
    },
    async load(id: string): Promise<{ code: string; moduleType: "js"; map: { mappings: "" } } | null> {
      const [path = "", search] = id.split("?");
      const query = new URLSearchParams(search);
      const isGlsl = identify(path) !== undefined || extname(path).toLowerCase() === ".glsl";
      if (!isGlsl || id.startsWith("\0") || UNTRANSLATED.some((key) => query.has(key))) return null;
      try {
        return { code: await build(this, path, query), moduleType: "js", map: { mappings: "" } };
      } catch (error) {
        if (!(error instanceof TranslationError)) throw error;
        const first = error.diagnostics.find(({ severity }) => severity === "error");
        const at = first?.location;
        const loc = at ? { file: at.path, line: at.line, column: at.column } : undefined;
        return this.error({
          message: first?.message ?? error.message,
          id: at?.path ?? path,
          loc,
          frame: error.message,
        });
      }
    },
  };
}
