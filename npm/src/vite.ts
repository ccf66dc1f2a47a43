import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import * as vite from "vite";
import type { Plugin, Rollup, UserConfig, ViteDevServer } from "vite";
import { type Options, type Source, type Translation, TranslationError, translate, translatePair } from "./index.js";
import { shadersOf } from "./imports.js";
import { SHADER_FILE } from "./stages.js";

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

/** The dev server bundles dependencies without its plugins. Their shaders are left out, to be served as the project's are. */
function dependencyOptions(): UserConfig["optimizeDeps"] {
  const name = "shaderport:dependencies";
  // Bundling this package ahead of time would part it from its WebAssembly file.
  const exclude = ["shaderport"];
  if ("rolldownVersion" in vite) {
    async function handler(this: { resolve(id: string, importer?: string): Resolved }, id: string, importer?: string) {
      const found = await this.resolve(id, importer);
      return found && SHADER_FILE.test(found.id) ? { id: found.id, external: "absolute" as const } : null;
    }
    return { exclude, rolldownOptions: { plugins: [{ name, resolveId: { filter: { id: SHADER_FILE }, handler } }] } };
  }
  const setup = (build: Esbuild): void =>
    build.onResolve({ filter: new RegExp(SHADER_FILE.source) }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData === name) return undefined;
      const found = await build.resolve(path, { kind, resolveDir, pluginData: name });
      return SHADER_FILE.test(found.path) ? { path: found.path + found.suffix, external: true } : undefined;
    });
  return { exclude, esbuildOptions: { plugins: [{ name, setup }] } };
}

/** Makes an import of a GLSL or HLSL file give its WGSL and reflection. */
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
    const options: Options = {
      ...shared,
      defines: { ...shared.defines, ...(query.get("shadertoy") === "buffer" && { SHADERTOY_BUFFER: 1 }) },
      includeDirs: (shared.includeDirs ?? []).map((folder) => resolve(root, folder)),
      include: (file: string) => (exists(file) ? read(file) : undefined),
      shadertoy: query.has("shadertoy"),
      library: query.has("library"),
    };
    const shaders = options.library || options.shadertoy ? [] : await shadersOf(path, query, { read, exists, options });
    const [first, second] = shaders.map((source) => ({ ...source, entryPoint: entryPoints[source.stage] }));

    let own: Translation;
    let pair = "";
    if (first && second) {
      const stages = await (first.stage === "vertex" ? translatePair(first, second, options) : translatePair(second, first, options));
      own = first.stage === "vertex" ? stages.vertex : stages.fragment;
      pair = `export const vertex = ${exported(stages.vertex)};\nexport const fragment = ${exported(stages.fragment)};\n`;
    } else {
      const source: Source = first ?? { path, code: read(path), entryPoint: entryPoints.fragment };
      own = await translate(source, { ...options, library: !first && !options.shadertoy });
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
      if (!SHADER_FILE.test(path) || id.startsWith("\0") || UNTRANSLATED.some((key) => query.has(key))) return null;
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
