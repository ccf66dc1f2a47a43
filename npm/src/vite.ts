import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as vite from "vite";
import type { Plugin, Rollup, UserConfig, ViteDevServer } from "vite";
import { type Options, type Source, type Translation, TranslationError, translate, translatePair } from "./index.js";
import { GLSL_FILE, identify } from "./stages.js";

export interface PluginOptions extends Omit<Options, "include" | "library" | "shadertoy"> {
  /** The names of the entry points. By default each is `main`. */
  entryPoints?: { vertex?: string; fragment?: string; compute?: string };
}

/** Queries with which Vite gives the file itself. */
const UNTRANSLATED = ["raw", "url"];

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}

function exported({ wgsl, reflection }: Translation): string {
  return JSON.stringify({ wgsl, reflection });
}

type Resolved = Promise<{ id: string } | null>;
interface Esbuild {
  onResolve(options: { filter: RegExp }, callback: (found: EsbuildImport) => Promise<object | undefined>): void;
  resolve(path: string, options: object): Promise<{ path: string; suffix: string }>;
}
type EsbuildImport = { path: string; kind: string; resolveDir: string; pluginData: unknown };

/** The dev server bundles dependencies without its plugins. Their GLSL is left out, so that it is served as the project's is. */
function dependencyOptions(): UserConfig["optimizeDeps"] {
  const name = "shaderport:dependencies";
  // Bundling this package ahead of time would part it from its WebAssembly file.
  const exclude = ["shaderport"];
  if ("rolldownVersion" in vite) {
    async function handler(this: { resolve(id: string, importer?: string): Resolved }, id: string, importer?: string) {
      const found = await this.resolve(id, importer);
      return found && GLSL_FILE.test(found.id) ? { id: found.id, external: "absolute" as const } : null;
    }
    return { exclude, rolldownOptions: { plugins: [{ name, resolveId: { filter: { id: GLSL_FILE }, handler } }] } };
  }
  const setup = (build: Esbuild): void =>
    build.onResolve({ filter: new RegExp(GLSL_FILE.source) }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData === name) return undefined;
      const found = await build.resolve(path, { kind, resolveDir, pluginData: name });
      return GLSL_FILE.test(found.path) ? { path: found.path + found.suffix, external: true } : undefined;
    });
  return { exclude, esbuildOptions: { plugins: [{ name, setup }] } };
}

/** Makes an import of a GLSL file give its WGSL and reflection. */
export default function shaderport(pluginOptions: PluginOptions = {}): Plugin {
  const { entryPoints = {}, ...shared } = pluginOptions;
  let root = process.cwd();
  let server: ViteDevServer | undefined;
  /** For each path that was looked for, the shaders that would differ if it came or went. */
  const seekers = new Map<string, Set<string>>();

  async function build(context: Rollup.PluginContext, path: string, query: URLSearchParams): Promise<string> {
    const read = (file: string): Uint8Array => {
      context.addWatchFile(file);
      return readFileSync(file);
    };
    const exists = (file: string): boolean => {
      const key = vite.normalizePath(file);
      seekers.set(key, (seekers.get(key) ?? new Set<string>()).add(path));
      if (isFile(file)) return true;
      // The server takes a watched file for an import, which must exist. It watches its root in any case.
      if (!server) context.addWatchFile(file);
      else if (!key.startsWith(`${root}/`)) server.watcher.add(file);
      return false;
    };
    const shaderAt = (file: string) => identify(file, () => readFileSync(file, "utf8"));
    const source = (file: string, stage = shaderAt(file)?.stage ?? "fragment"): Source => ({
      path: file,
      code: read(file),
      stage,
      entryPoint: entryPoints[stage],
    });
    const shader = shaderAt(path);
    const options: Options = {
      ...shared,
      defines: { ...shared.defines, ...(query.get("shadertoy") === "buffer" && { SHADERTOY_BUFFER: 1 }) },
      includeDirs: (shared.includeDirs ?? []).map((folder) => resolve(root, folder)),
      include: (file: string) => (exists(file) ? read(file) : undefined),
      shadertoy: query.has("shadertoy"),
      library: query.has("library") || (!shader && !query.has("shadertoy")),
    };
    const named = query.get("with");
    const isAlone = named || query.has("alone") || options.library || options.shadertoy;
    const sibling = shader?.sibling && !isAlone && exists(shader.sibling) ? shader.sibling : undefined;
    // A sibling is no stage until it has a `main`.
    if (sibling) context.addWatchFile(sibling);
    const partner = named ? resolve(dirname(path), named) : sibling && shaderAt(sibling) && sibling;

    let own: Translation;
    let pair = "";
    if (partner) {
      const isVertex = shader?.stage === "vertex";
      const [vertex, fragment] = isVertex ? [path, partner] : [partner, path];
      const stages = await translatePair(source(vertex, "vertex"), source(fragment, "fragment"), options);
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
    // A worker's bundle is built with plugins of its own.
    config: (): UserConfig => ({
      optimizeDeps: dependencyOptions(),
      worker: { plugins: () => [{ ...shaderport(pluginOptions), config: undefined }] },
    }),
    configResolved(config: { root: string }): void {
      root = config.root;
    },
    configureServer(own: ViteDevServer): void {
      server = own;
      const reloadSeekers = (file: string): void => {
        for (const shader of seekers.get(vite.normalizePath(file)) ?? []) own.watcher.emit("change", shader);
      };
      own.watcher.on("add", reloadSeekers).on("unlink", reloadSeekers);
    },
    async load(id: string): Promise<{ code: string; moduleType: "js"; map: { mappings: "" } } | null> {
      const [path = "", search] = id.split("?");
      const query = new URLSearchParams(search);
      if (!GLSL_FILE.test(path) || id.startsWith("\0") || UNTRANSLATED.some((key) => query.has(key))) return null;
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
