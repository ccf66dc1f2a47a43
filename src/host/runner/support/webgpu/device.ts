import { type Bindings, type DrawPass, type PassCache } from "./passes.ts";

export type Vec2 = readonly [number, number];

export type Vec4 = readonly [number, number, number, number];

/** Width, height, and depth or layers. */
export type Extent = [number, number, number];

/**
 * The jitter for a frame, in render pixels, where the output is `ratio` times as wide as the render.
 * Each texel shows the scene this far right of and below its centre.
 */
export function jitterAt(ratio: number, frame: number): [number, number] {
  // Halton (2, 3), with eight samples to an output pixel.
  const phases = Math.max(1, Math.ceil(8 * ratio * ratio));
  const halton = (base: number): number => {
    let [place, sum] = [1, -0.5];
    for (let index = (frame % phases) + 1; index > 0; index = Math.floor(index / base)) {
      place /= base;
      sum += place * (index % base);
    }
    return sum;
  };
  return [halton(2), halton(3)];
}

/** Rounds up, but not for the sake of a rounding error. */
export function roundUp(extent: number): number {
  return Math.max(0, Math.ceil(extent - 1e-6));
}

/** The value whose key `matches`. If there is none, `make` adds it, and the oldest goes if there are more than `limit`. */
export function getOrInsert<K, V>(cache: [K, V][], limit: number, matches: (key: K) => boolean, make: () => [K, V]): V {
  let found = cache.find(([key]) => matches(key));
  if (!found) {
    found = make();
    cache.splice(limit - 1);
    cache.unshift(found);
  }
  return found[1];
}

export function checkSubgroupSize(gpu: Gpu, least: number): void {
  // WebGPU allows 4, so that is what a device which does not tell may have.
  const lanes = gpu.device.adapterInfo?.subgroupMinSize ?? 4;
  if (lanes >= least) return;
  throw new Error(`the port's \`min-subgroup-size\` is ${least}, and the device's subgroups may have only ${lanes} lanes`);
}

/** The queries from `first` up to `end`, which are by default all of the set's. */
export interface Timestamps {
  querySet: GPUQuerySet;
  first?: number;
  end?: number;
}

/** The host's queries, and the passes of this frame that have taken two each. */
export class Timer {
  #queries: Required<Timestamps> | null = null;
  passes: string[] = [];

  set(queries: Timestamps | null): void {
    const own = queries && { ...queries, first: queries.first ?? 0, end: queries.end ?? queries.querySet.count };
    if (own && (own.querySet.type !== "timestamp" || own.querySet.count < own.end)) {
      throw new Error(`the query set must have ${own.end} timestamps`);
    }
    this.#queries = own;
  }

  /** The label and the timestamp writes of a pass's descriptor. It has none once the queries run out. */
  describe(label: string): GPUComputePassDescriptor {
    if (!this.#queries) return { label };
    const { querySet, first, end } = this.#queries;
    const index = first + 2 * this.passes.length;
    if (index + 2 > end) return { label };
    this.passes.push(label);
    return { label, timestampWrites: { querySet, beginningOfPassWriteIndex: index, endOfPassWriteIndex: index + 1 } };
  }
}

/** The device, and what one runner keeps to record its frames. */
export class Gpu {
  static readonly #STAGING_BYTES = 1 << 20;
  readonly device: GPUDevice;
  /**
   * Uniforms pass through it, so that frames can share a submission. No byte of it is written twice,
   * since a frame may still wait to be submitted. A new one takes its place when it is full.
   */
  #staging: GPUBuffer;
  #staged = 0;
  /** Each texture and buffer that it made. One that nothing else refers to is the garbage collector's. */
  #made: WeakRef<GPUTexture | GPUBuffer>[] = [];
  /** Those of them that no later frame uses. */
  readonly #retired = new WeakSet<GPUTexture | GPUBuffer>();
  /** The uniforms of a draw that copies a region. */
  readonly rectangles: GPUBuffer;
  /** They hold on to the textures that each pass last used. */
  readonly caches = new Map<Bindings, PassCache>();
  /** For the next pass that has any. */
  immediates = new ArrayBuffer(0);
  /** The pipelines for the formats of the host's textures. All runners of one `Pipelines` have the same map. */
  readonly byFormat: Map<string, DrawPass>;
  readonly timer = new Timer();
  /** While pipelines are made asynchronously, their promises. */
  compiling: Promise<unknown>[] | null = null;

  constructor(device: GPUDevice, byFormat = new Map<string, DrawPass>()) {
    this.device = device;
    this.byFormat = byFormat;
    this.#staging = this.buffer("staging", 0, GPUBufferUsage.COPY_SRC);
    this.rectangles = this.buffer("rectangles", 32, GPUBufferUsage.UNIFORM);
  }

  checkFeatures(features: readonly GPUFeatureName[]): void {
    const missing = features.filter((feature) => !this.device.features.has(feature));
    if (missing.length > 0) throw new Error(`the device lacks ${missing.join(", ")}`);
  }

  #keep<T extends GPUTexture | GPUBuffer>(made: T): T {
    if (this.#made.length % 256 === 255) this.#made = this.#made.filter((own) => own.deref());
    this.#made.push(new WeakRef(made));
    return made;
  }

  buffer(label: string, size: number, usage: GPUBufferUsageFlags): GPUBuffer {
    return this.#keep(this.device.createBuffer({ label, size, usage: usage | GPUBufferUsage.COPY_DST }));
  }

  texture(descriptor: GPUTextureDescriptor): GPUTexture {
    return this.#keep(this.device.createTexture(descriptor));
  }

  retire(made: GPUTexture | GPUBuffer): void {
    this.#retired.add(made);
  }

  freeRetired(): void {
    for (const made of this.#made.map((own) => own.deref())) {
      if (made && this.#retired.delete(made)) made.destroy();
    }
  }

  destroy(): void {
    for (const made of this.#made.splice(0)) made.deref()?.destroy();
    this.caches.clear();
  }

  passFor(name: string, format: GPUTextureFormat, make: () => DrawPass): DrawPass {
    const key = `${name} ${format}`;
    const pass = this.byFormat.get(key) ?? make();
    // No runner may find it before it is compiled.
    if (this.compiling) this.compiling.push(Promise.all(this.compiling).then(() => this.byFormat.set(key, pass)));
    else this.byFormat.set(key, pass);
    return pass;
  }

  upload(encoder: GPUCommandEncoder, to: GPUBuffer, bytes: ArrayBuffer): void {
    const size = bytes.byteLength;
    if (this.#staged + size > this.#staging.size) {
      this.#staging = this.buffer("staging", Math.max(size, Gpu.#STAGING_BYTES), this.#staging.usage);
      this.#staged = 0;
    }
    this.device.queue.writeBuffer(this.#staging, this.#staged, bytes);
    encoder.copyBufferToBuffer(this.#staging, this.#staged, to, 0, size);
    this.#staged += size;
  }

  createEncoder(): GPUCommandEncoder {
    return this.device.createCommandEncoder({ label: "first contents" });
  }

  submit(encoder: GPUCommandEncoder): void {
    this.device.queue.submit([encoder.finish({ label: encoder.label })]);
  }

  checkLimit(name: string, limit: keyof GPUSupportedLimits, needed: number): void {
    const most = Number(this.device.limits[limit]);
    if (needed <= most) return;
    const inManifest = limit.replace(/\dD|[A-Z]/g, (start) => `-${start.toLowerCase()}`);
    throw new Error(
      `\`${name}\` needs a \`${inManifest}\` of ${needed}, and the device's is ${most}: ` +
        "raise it under [target.limits], and request the device with `REQUIREMENTS`",
    );
  }

  checkStorage(name: string, bytes: number): void {
    this.checkLimit(name, "maxStorageBufferBindingSize", bytes);
    this.checkLimit(name, "maxBufferSize", bytes);
  }
}
