// The WebAssembly module's interface. wasm/src/lib.rs is the other side.

export type Bytes = string | Uint8Array;
export type Include = (path: string) => Bytes | null | undefined;

interface Exports {
  memory: WebAssembly.Memory;
  translate(length: number): void;
}

/** What the module's imports work on during one call. */
interface Call {
  sources: Bytes[];
  include: Include;
  pending: Uint8Array;
  reply: string;
}

const encoder = new TextEncoder();
const decoder = new TextDecoder();

function encode(bytes: Bytes): Uint8Array {
  return typeof bytes === "string" ? encoder.encode(bytes) : bytes;
}

/** Sends a request with the sources' bytes, and gives the reply. After it throws, it must not be used again. */
export type Instance = (request: unknown, sources: Bytes[], include: Include) => unknown;

export async function instantiate(module: WebAssembly.Module): Promise<Instance> {
  let call: Call;
  const view = (start: number, length: number): Uint8Array => new Uint8Array(wasm.memory.buffer, start >>> 0, length);
  const offer = (bytes: Bytes | null | undefined): number => {
    if (bytes === null || bytes === undefined) return -1;
    call.pending = encode(bytes);
    return call.pending.length;
  };
  const host = {
    open: (start: number, length: number): number => offer(call.include(decoder.decode(view(start, length)))),
    source: (index: number): number => offer(call.sources[index]),
    take: (start: number): void => view(start, call.pending.length).set(call.pending),
    reply: (start: number, length: number): void => {
      call.reply = decoder.decode(view(start, length));
    },
  };
  const wasm = (await WebAssembly.instantiate(module, { host })).exports as unknown as Exports;
  return (request: unknown, sources: Bytes[], include: Include): unknown => {
    call = { sources, include, pending: encode(JSON.stringify(request)), reply: "" };
    wasm.translate(call.pending.length);
    return JSON.parse(call.reply);
  };
}

/** The module beside this file. */
export async function readBundled(): Promise<BufferSource> {
  const url = new URL("./shaderport.wasm", import.meta.url);
  // Asking for Node's module in this way keeps bundlers from looking for it.
  if (url.protocol === "file:") return globalThis.process.getBuiltinModule("node:fs/promises").readFile(url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot fetch ${url}: ${response.status} ${response.statusText}`);
  return response.arrayBuffer();
}
