export type Stage = "vertex" | "fragment" | "compute";

export type Language = "glsl" | "hlsl";

/** One shader, as saved. */
export interface Source {
  /** Names the file in messages. Its folder is searched first by `#include "..."`. */
  path: string;
  /** Bytes may be UTF-8, or UTF-16 with a byte-order mark. */
  code: string | Uint8Array;
  /** By default the extension tells, or an HLSL entry point. */
  stage?: Stage;
  /** By default the extension or the text tells. */
  language?: Language;
  /** The HLSL function to translate. By default `main`, or else the only one of the stage. */
  entry?: string;
  /** What the WGSL calls the entry point. By default `main`. */
  entryPoint?: string;
}

export interface Options {
  /** Macros, as by `-D`. */
  defines?: Record<string, string | number | boolean>;
  /** Folders that `#include` searches. */
  includeDirs?: string[];
  /** Asked for each path that `#include` tries, until it gives that file's code. */
  include?: (path: string) => string | Uint8Array | null | undefined;
  /** What the target has beyond core WebGPU, such as `f16`. */
  features?: string[];
  /** The losses to accept, such as `point-size`. What else WGSL cannot express is an error. */
  allow?: string[];
  /** The limits that the target has above WebGPU's defaults, such as `{ "max-bind-groups": 8 }`. */
  limits?: Record<string, number>;
  /** Formats for the images that declare none, by name. */
  imageFormats?: Record<string, string>;
  /** The state of samplers by name, such as `repeat,nearest`, for the reads that WGSL has no sampler for. */
  samplers?: Record<string, string>;
  /** The source is a Shadertoy `mainImage`. Its target and its 2D channels hold their top row first. */
  shadertoy?: boolean;
  /** The source is a file of functions, with no `main`. */
  library?: boolean;
  /** The bind group of set 0, and of resources that name no set. */
  group?: number;
}

export interface Translation {
  wgsl: string;
  /** What the host must bind and feed. */
  reflection: Reflection;
  /** Where the numbers of each uniform go. */
  uniforms: Uniform[];
  /** For a fragment shader, a vertex shader whose three vertices cover the target. Each float input gets the UV. */
  fullscreenVertex: string | null;
  /** What the host must know, and each place where a loss in `allow` applies. */
  warnings: Diagnostic[];
  /** Every file that was read. */
  files: string[];
  /** For each line of the WGSL, the GLSL that it came from. */
  sourceMap: (Location | null)[];
}

/** What a source is, before it is translated. */
export interface Description {
  language: Language;
  /** The HLSL entry points that it may mean: its `entry`, or else `main`, or else all. GLSL and a library have none. */
  entries: { name: string; stage: Stage }[];
}

/** A scalar, a vector or a matrix in a block of uniforms, or an array of them. */
export interface Uniform {
  /** As the source names it: `lights[1].color`. */
  path: string;
  group: number;
  binding: number;
  number: "float" | "half" | "int" | "uint" | "bool";
  /** The byte at which each number starts, in the order in which the source's language counts them. */
  offsets: number[];
}

/** Lines and columns count from 1. */
export interface Location {
  path: string;
  line: number;
  column: number;
}

export interface Diagnostic {
  severity: "error" | "warning";
  /** The cause, in one line. */
  message: string;
  location: Location | null;
  /** As the command prints it, with an excerpt of the source. */
  text: string;
}

export interface Reflection {
  stage: Stage;
  /** A library has none. */
  entryPoint: string | null;
  resources: Resource[];
  inputs: Attribute[];
  outputs: Attribute[];
  workgroupSize: [number, number, number] | null;
  /** The specialization constants that the host can set. */
  overrides: { name: string; id: number }[];
  /** The optional features that the WGSL needs. */
  features: string[];
  /** What a library offers. */
  functions: LibraryFunction[];
  /** The function that a library's user must call before the others, if there is one. */
  setup: string | null;
}

export interface Named {
  glslName: string;
  /** Its name in the WGSL. */
  name: string;
  /** Its WGSL type. */
  type: string;
}

export interface Attribute extends Named {
  location: number;
}

/** Its offset and size are in bytes. */
export interface Member extends Named {
  offset: number;
  size: number;
}

export type Resource = Named & { group: number; binding: number } & (
    | { kind: "buffer"; storage: boolean; written: boolean; size: number; members: Member[] }
    | { kind: "texture"; filterable: boolean }
    | { kind: "image"; format: string; read: boolean; written: boolean }
    | { kind: "sampler"; comparison: boolean; filtering: boolean }
  );

export interface LibraryFunction {
  glslName: string;
  name: string;
  /** `pointer` marks GLSL's `out` and `inout`. A combined sampler is two parameters. */
  parameters: { name: string; type: string; pointer: boolean }[];
  result: string | null;
}
