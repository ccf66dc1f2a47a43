import type { Diagnostic, Options, Source, Translation } from "./types.js";
export type * from "./types.js";
/** The GLSL is invalid, or needs something that the target lacks. The message is what the command prints. */
export declare class TranslationError extends Error {
    name: string;
    readonly diagnostics: Diagnostic[];
    constructor(diagnostics: Diagnostic[]);
}
/** Loads the translator ahead of the first call. Give it `shaderport/shaderport.wasm` if your bundler has moved that file. */
export declare function load(wasm?: BufferSource): Promise<void>;
/** Translates one shader or library, as `shaderport translate FILE` does. */
export declare function translate(source: Source, options?: Options): Promise<Translation>;
/** Translates a vertex and a fragment shader, so that their varyings and bindings agree. */
export declare function translatePair(vertex: Source, fragment: Source, options?: Options): Promise<{
    vertex: Translation;
    fragment: Translation;
}>;
