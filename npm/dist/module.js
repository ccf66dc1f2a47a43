// The WebAssembly module's interface. wasm/src/lib.rs is the other side.
const encoder = new TextEncoder();
const decoder = new TextDecoder();
function encode(bytes) {
    return typeof bytes === "string" ? encoder.encode(bytes) : bytes;
}
export async function instantiate(module) {
    let call;
    const view = (start, length) => new Uint8Array(wasm.memory.buffer, start >>> 0, length);
    const offer = (bytes) => {
        if (bytes === null || bytes === undefined)
            return -1;
        call.pending = encode(bytes);
        return call.pending.length;
    };
    const host = {
        open: (start, length) => offer(call.include(decoder.decode(view(start, length)))),
        source: (index) => offer(call.sources[index]),
        take: (start) => view(start, call.pending.length).set(call.pending),
        reply: (start, length) => {
            call.reply = decoder.decode(view(start, length));
        },
    };
    const wasm = (await WebAssembly.instantiate(module, { host })).exports;
    return (request, sources, include) => {
        call = { sources, include, pending: encode(JSON.stringify(request)), reply: "" };
        wasm.translate(call.pending.length);
        return JSON.parse(call.reply);
    };
}
/** The module beside this file. */
export async function readBundled() {
    const url = new URL("./shaderport.wasm", import.meta.url);
    // Asking for Node's module in this way keeps bundlers from looking for it.
    if (url.protocol === "file:")
        return globalThis.process.getBuiltinModule("node:fs/promises").readFile(url);
    const response = await fetch(url);
    if (!response.ok)
        throw new Error(`cannot fetch ${url}: ${response.status} ${response.statusText}`);
    return response.arrayBuffer();
}
