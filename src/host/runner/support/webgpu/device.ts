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

export class Gpu {
  static readonly #STAGING_BYTES = 1 << 20;
  readonly device: GPUDevice;
  /**
   * Uniforms pass through it, so that frames can share a submission. No byte of it is written twice,
   * since a frame may still wait to be submitted. A new one takes its place when it is full.
   */
  #staging: GPUBuffer;
  #staged = 0;

  constructor(device: GPUDevice, features: readonly GPUFeatureName[]) {
    const missing = features.filter((feature) => !device.features.has(feature));
    if (missing.length > 0) throw new Error(`the device lacks ${missing.join(", ")}`);
    this.device = device;
    this.#staging = this.buffer("staging", 0, GPUBufferUsage.COPY_SRC);
  }

  buffer(label: string, size: number, usage: GPUBufferUsageFlags): GPUBuffer {
    return this.device.createBuffer({ label, size, usage: usage | GPUBufferUsage.COPY_DST });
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
    return this.device.createCommandEncoder();
  }

  submit(encoder: GPUCommandEncoder): void {
    this.device.queue.submit([encoder.finish()]);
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
