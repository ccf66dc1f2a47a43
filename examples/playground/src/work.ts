// All that a visitor has entered, and the link that holds it. It is in the fragment, so no server sees it.

export const KINDS = ["fragment", "vertex", "compute", "library", "shadertoy"] as const;
export type Kind = (typeof KINDS)[number];

export interface Work {
  /** One shader, or the two of a pair. */
  codes: string[];
  /** Of the first shader. Empty where its text should tell. */
  kind: Kind | "";
  /** As the command takes them. */
  flags: string;
  /** The uniforms that were set, by path. */
  values: Record<string, number[]>;
}

const COMPRESSION = "deflate-raw";
/** A short link could otherwise unpack to gigabytes. */
const MAX_BYTES = 1 << 20;

export async function toFragment(work: Work): Promise<string> {
  const packed = new Blob([JSON.stringify(work)]).stream().pipeThrough(new CompressionStream(COMPRESSION));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** Rejects a fragment that is cut short, too large or not ours. */
export async function fromFragment(fragment: string): Promise<Work> {
  const text = atob(fragment.slice(1).replaceAll("-", "+").replaceAll("_", "/"));
  const packed = new Blob([Uint8Array.from(text, (letter) => letter.charCodeAt(0))]).stream();
  const work: Work = await new Response(packed.pipeThrough(new DecompressionStream(COMPRESSION)).pipeThrough(bounded())).json();
  const isWhole =
    [1, 2].includes(work.codes.length) &&
    [...work.codes.values(), work.flags].every((part) => typeof part === "string") &&
    ["", ...KINDS].includes(work.kind) &&
    Object.values(work.values).every((numbers) => numbers.every(Number.isFinite));
  if (!isWhole) throw new TypeError("it holds no shader");
  return work;
}

function bounded(): TransformStream<Uint8Array, Uint8Array> {
  let bytes = 0;
  return new TransformStream({
    transform(chunk, next) {
      bytes += chunk.length;
      if (bytes > MAX_BYTES) throw new RangeError("it holds over 1 MiB");
      next.enqueue(chunk);
    },
  });
}
