export type Bytes = string | Uint8Array;
export type Include = (path: string) => Bytes | null | undefined;
/** Sends a request with the sources' bytes, and gives the reply. After it throws, it must not be used again. */
export type Instance = (request: unknown, sources: Bytes[], include: Include) => unknown;
export declare function instantiate(module: WebAssembly.Module): Promise<Instance>;
/** The module beside this file. */
export declare function readBundled(): Promise<BufferSource>;
