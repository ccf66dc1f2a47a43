import { type Instance, instantiate, readBundled } from "./module.js";
import type { Description, Diagnostic, Options, Source, Translation } from "./types.js";

export type * from "./types.js";

/** The shader is invalid, or needs something that the target lacks. The message is what the command prints. */
export class TranslationError extends Error {
  override name = "TranslationError";
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics.map((diagnostic) => diagnostic.text).join("\n\n"));
    this.diagnostics = diagnostics;
  }
}

type Reply<T> = { answer: T } | { errors: Diagnostic[] } | { misuse: string };

let compiled: Promise<WebAssembly.Module> | undefined;
/** An instance that no call is using, and that has never stopped halfway. */
let idle: Instance | undefined;

/** Loads the translator ahead of the first call. Give it `shaderport/shaderport.wasm` if your bundler has moved that file. */
export async function load(wasm?: BufferSource): Promise<void> {
  await compile(wasm);
}

function compile(wasm?: BufferSource): Promise<WebAssembly.Module> {
  compiled ??= Promise.resolve(wasm ?? readBundled())
    .then((bytes) => WebAssembly.compile(bytes))
    .catch((error: unknown) => {
      compiled = undefined;
      throw error;
    });
  return compiled;
}

/** Translates one shader or library, as `shaderport translate FILE` does. */
export async function translate(source: Source, options: Options = {}): Promise<Translation> {
  const [translation] = await run<Translation[]>([source], options);
  return translation as Translation;
}

/** Translates a vertex and a fragment shader, so that their varyings and bindings agree. */
export async function translatePair(
  vertex: Source,
  fragment: Source,
  options: Options = {},
): Promise<{ vertex: Translation; fragment: Translation }> {
  const sources: Source[] = [
    { ...vertex, stage: "vertex" },
    { ...fragment, stage: "fragment" },
  ];
  const [first, second] = await run<Translation[]>(sources, options);
  return { vertex: first as Translation, fragment: second as Translation };
}

/** Finds a source's language and its HLSL entry points. */
export function describe(source: Source, options: Options = {}): Promise<Description> {
  return run([source], options, { describe: true });
}

function withSlashes(path: string): string {
  return path.replaceAll("\\", "/");
}

function request(sources: Source[], options: Options): object {
  const spell = (value: string | number | boolean): string => String(typeof value === "boolean" ? +value : value);
  return {
    sources: sources.map((source) => ({ ...source, path: withSlashes(source.path), code: undefined })),
    defines: Object.entries(options.defines ?? {}).map(([name, value]) => [name, spell(value)]),
    includeDirs: (options.includeDirs ?? []).map(withSlashes),
    features: options.features ?? [],
    allow: options.allow ?? [],
    limits: Object.entries(options.limits ?? {}),
    imageFormats: Object.entries(options.imageFormats ?? {}),
    samplers: Object.entries(options.samplers ?? {}),
    shadertoy: options.shadertoy ?? false,
    library: options.library ?? false,
    group: options.group ?? 0,
  };
}

function checked<T>(code: T, what: string): T {
  if (typeof code === "string" || ArrayBuffer.isView(code)) return code;
  throw new TypeError(`${what} must be a string or a Uint8Array`);
}

async function run<T>(sources: Source[], options: Options, question = { describe: false }): Promise<T> {
  const codes = sources.map(({ code }) => checked(code, "a source's `code`"));
  const include = (path: string): string | Uint8Array | undefined => {
    const code = options.include?.(path) ?? undefined;
    return code === undefined ? code : checked(code, "what `include` returns");
  };
  const module = await compile();
  const instance = idle ?? (await instantiate(module));
  idle = undefined;
  let reply: Reply<T>;
  try {
    reply = instance({ ...request(sources, options), ...question }, codes, include) as Reply<T>;
  } catch (error) {
    throw isStackOverflow(error) ? tooDeep(sources) : error;
  }
  idle = instance;
  if ("misuse" in reply) throw new TypeError(reply.misuse);
  if ("errors" in reply) throw new TranslationError(reply.errors);
  return reply.answer;
}

/** The engine's own stack is smaller than the command's, and engines report its end differently. */
function isStackOverflow(error: unknown): boolean {
  return error instanceof Error && /call stack|too much recursion/i.test(error.message);
}

function tooDeep(sources: Source[]): TranslationError {
  const paths = sources.map(({ path }) => path).join(", ");
  const message = `${paths}: the nesting depth is over the limit of this JavaScript engine's stack`;
  return new TranslationError([{ severity: "error", message, location: null, text: `error: ${message}` }]);
}
