// What `shaderport golden` writes: one line of JSON, and then the blobs that it refers to by number.

export type NumberType = "f32" | "i32" | "u32";

export interface TextureShape {
  format: GPUTextureFormat;
  dimension: GPUTextureDimension;
  size: [number, number, number];
  mipLevelCount: number;
  /** In the blob, where depth is `r32float`. */
  texelBytes: number;
  isAttachment: boolean;
  isStorage: boolean;
}

export interface Input {
  /** `null` for a buffer. */
  texture: TextureShape | null;
  blob: number;
}

export interface Draw {
  /** One for each vertex buffer. */
  blobs: number[];
  /** Of vertices and of instances, or `null` if the runner draws. */
  counts: [number, number] | null;
}

/** A texture or a buffer as the frame must leave it, with a 32-bit word for each number. */
export interface Output {
  name: string;
  /** The field of `Inputs` or the getter that has it, or `null` for what `encode` returns. */
  field: string | null;
  /** The types of the first words, and then those of each element or texel. */
  head: NumberType[];
  repeat: NumberType[];
  blob: number;
}

export interface Frame {
  renderSize: [number, number];
  outputSize: [number, number];
  /** The runner's `Frame`. */
  frame: object;
  /** These two are by the fields of its `Inputs`. */
  inputs: Record<string, Input>;
  draws: Record<string, Draw>;
  outputs: Output[];
}

export interface Golden {
  port: string;
  frames: Frame[];
  blobs: Uint8Array<ArrayBuffer>[];
}

const START = '{"golden":';
const VERSION = 1;

export function parse(file: ArrayBuffer | Uint8Array): Golden {
  const bytes = new Uint8Array(file);
  let end = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const line = new TextDecoder().decode(bytes.subarray(0, end));
  if (!line.startsWith(START)) throw new Error("this is not a whole golden file: write one with `shaderport golden PORT -o FILE`");
  const header: Omit<Golden, "blobs"> & { golden: number; blobs: number[] } = JSON.parse(line);
  if (header.golden !== VERSION) throw new Error("the golden file is of another release: write it with the command of this package's version");
  // Copies, since a view of words must start at a multiple of 4.
  const blobs = header.blobs.map((length) => bytes.slice(end, (end += length)));
  if (end !== bytes.length) throw new Error(`the golden file has ${bytes.length} bytes, and should have ${end}`);
  return { ...header, blobs };
}
