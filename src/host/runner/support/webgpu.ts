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

/** A texture, or one level or layer of it. */
export interface Subresource {
  texture: GPUTexture;
  level: number | null;
  layer: number | null;
}

/** What goes into one binding. */
export type Bound = Subresource | { buffer: GPUBuffer } | GPUSampler;

export function isSame(a: Bound, b: Bound | undefined): boolean {
  if (b && "texture" in a && "texture" in b) return a.texture === b.texture && a.level === b.level && a.layer === b.layer;
  return b && "buffer" in a && "buffer" in b ? a.buffer === b.buffer : a === b;
}

export function viewOf({ texture, level, layer }: Subresource, dimension: GPUTextureViewDimension): GPUTextureView {
  return texture.createView({
    dimension,
    ...(level !== null && { baseMipLevel: level, mipLevelCount: 1 }),
    ...(layer !== null && { baseArrayLayer: layer, arrayLayerCount: 1 }),
  });
}

export function extentOf(texture: GPUTexture, level: number): Extent {
  const halved = (side: number): number => Math.max(1, side >> level);
  const layers = texture.depthOrArrayLayers;
  return [halved(texture.width), halved(texture.height), texture.dimension === "3d" ? halved(layers) : layers];
}

/** A texture as the manifest declares it. */
export interface Shape {
  format: GPUTextureFormat;
  size: Vec2;
  layers?: number;
  levels?: number;
  samples?: number;
  dimension?: GPUTextureDimension;
  usage?: GPUTextureUsageFlags;
}

export class Texture {
  readonly name: string;
  readonly shape: Required<Shape>;
  current: GPUTexture;
  /** One texel of zeros, for when it is left out. */
  readonly blank: GPUTexture;
  /** A view of each level and layer, to clear it through. */
  readonly clearViews: [GPUTextureView, number | null][] = [];
  /** Absent for an input. */
  #own: GPUTexture | null = null;

  private constructor(gpu: Gpu, name: string, shape: Shape) {
    const { format, samples = 1, dimension = "2d", usage = GPUTextureUsage.TEXTURE_BINDING } = shape;
    const [width, height, layers] = [roundUp(shape.size[0]), roundUp(shape.size[1]), roundUp(shape.layers ?? 1)];
    if (!(Math.min(width, height, layers) >= 1)) {
      throw new Error(`\`${name}\` would be ${width}x${height}x${layers}, which is empty`);
    }
    const side = Math.max(width, height, dimension === "3d" ? layers : 1);
    const limits = { "1d": "maxTextureDimension1D", "2d": "maxTextureDimension2D", "3d": "maxTextureDimension3D" } as const;
    gpu.checkLimit(name, limits[dimension], side);
    if (dimension === "2d") gpu.checkLimit(name, "maxTextureArrayLayers", layers);
    const longest = dimension === "1d" ? 1 : side;
    const levels = Math.max(1, Math.min(Math.floor(shape.levels ?? 1), 32 - Math.clz32(longest)));
    this.name = name;
    this.shape = { format, size: [width, height], layers, levels, samples, dimension, usage };
    this.blank = this.#create(gpu, [1, 1, dimension === "3d" ? 1 : layers], 1);
    this.current = this.blank;
  }

  static input(gpu: Gpu, name: string, shape: Shape): Texture {
    return new Texture(gpu, name, shape);
  }

  static own(gpu: Gpu, name: string, shape: Shape): Texture {
    const copies = (shape.samples ?? 1) === 1 ? GPUTextureUsage.COPY_SRC | GPUTextureUsage.COPY_DST : 0;
    const usage = (shape.usage ?? 0) | GPUTextureUsage.TEXTURE_BINDING | copies;
    const texture = new Texture(gpu, name, { ...shape, usage });
    const { size, layers, levels } = texture.shape;
    texture.#own = texture.#create(gpu, [...size, layers], levels);
    texture.current = texture.#own;
    return texture;
  }

  #create(gpu: Gpu, size: number[], mipLevelCount: number): GPUTexture {
    const { format, samples: sampleCount, dimension, usage } = this.shape;
    return gpu.device.createTexture({ label: this.name, size, mipLevelCount, sampleCount, dimension, format, usage });
  }

  /** Takes the host's texture for this frame, if it is what the port was verified with. */
  take(given: GPUTexture | null | undefined): void {
    if (!given) {
      this.current = this.blank;
      return;
    }
    const { format, size, layers, levels, samples, dimension, usage } = this.shape;
    const refuse = (problem: string): never => {
      throw new Error(`\`${this.name}\` must ${problem}`);
    };
    if (given.width !== size[0] || given.height !== size[1] || given.depthOrArrayLayers !== layers) {
      const sides = (all: number[]): string => all.slice(0, all[2] === 1 ? 2 : 3).join("x");
      refuse(`be ${sides([...size, layers])}, not ${sides(extentOf(given, 0))}`);
    }
    if (given.format !== format) refuse(`be ${format}, not ${given.format}`);
    if (given.dimension !== dimension) refuse(`be ${dimension}, not ${given.dimension}`);
    if (given.mipLevelCount !== levels) refuse(`have ${levels} levels, not ${given.mipLevelCount}`);
    if (given.sampleCount !== samples) refuse(`have ${samples} samples, not ${given.sampleCount}`);
    if (usage & ~given.usage) {
      const missing = Object.entries(GPUTextureUsage).filter(([, flag]) => flag & usage & ~given.usage);
      refuse(`allow ${missing.map(([flag]) => flag).join(" | ")}`);
    }
    this.current = given;
  }

  include(isIncluded: boolean): void {
    this.current = (isIncluded && this.#own) || this.blank;
  }

  size(level: number): Vec2 {
    const [width, height] = this.shape.size;
    return [Math.max(1, width >> level), Math.max(1, height >> level)];
  }

  /** Of a level or of one layer of it, when the texture is not left out. */
  extent(level: number | null, layer: number | null): Extent {
    const { layers, levels, dimension } = this.shape;
    const within = Math.min(Math.max(0, Math.floor(level ?? 0)), levels - 1);
    const depth = dimension === "3d" ? Math.max(1, layers >> within) : layers;
    return [...this.size(within), layer === null ? depth : 1];
  }

  levels(): number {
    return this.shape.levels;
  }

  subresource(level: number | null, layer: number | null): Subresource {
    return {
      texture: this.current,
      level: level === null ? null : Math.min(Math.max(0, Math.floor(level)), this.current.mipLevelCount - 1),
      layer: layer === null ? null : Math.floor(layer),
    };
  }

  target(level: number, layer: number, clear: Vec4 | null): Attachment {
    return [this.subresource(level, layer), clear];
  }

  all(): Bound {
    return this.subresource(null, null);
  }

  level(level: number): Bound {
    return this.subresource(level, null);
  }

  layer(level: number | null, layer: number): Bound {
    return this.subresource(level, layer);
  }
}

export function colorAttachment(
  [view, slice]: [GPUTextureView, number | null],
  clear: Vec4 | null,
): GPURenderPassColorAttachment {
  return {
    view,
    ...(slice !== null && { depthSlice: slice }),
    ...(clear ? { loadOp: "clear", clearValue: [...clear] } : { loadOp: "load" }),
    storeOp: "store",
  };
}

export function depthAttachment(
  [view]: [GPUTextureView, number | null],
  clear: Vec4 | null,
): GPURenderPassDepthStencilAttachment {
  return { view, depthLoadOp: clear ? "clear" : "load", depthClearValue: clear?.[0] ?? 0, depthStoreOp: "store" };
}

/** The view to draw into, and its slice if it is a volume's. */
export function attachmentView(part: Subresource): [GPUTextureView, number | null] {
  if (part.texture.dimension !== "3d") return [viewOf(part, "2d"), null];
  return [viewOf({ ...part, layer: null }, "3d"), part.layer];
}

export function clearTexture(encoder: GPUCommandEncoder, texture: Texture, value: Vec4): void {
  const { current, blank, clearViews, name: label } = texture;
  if (current === blank) return;
  if (clearViews.length === 0) {
    for (let level = 0; level < current.mipLevelCount; level++) {
      for (let layer = 0; layer < extentOf(current, level)[2]; layer++) {
        clearViews.push(attachmentView(texture.subresource(level, layer)));
      }
    }
  }
  for (const view of clearViews) {
    const attachments = current.format.startsWith("depth")
      ? { colorAttachments: [], depthStencilAttachment: depthAttachment(view, value) }
      : { colorAttachments: [colorAttachment(view, value)] };
    encoder.beginRenderPass({ label, ...attachments }).end();
  }
}

export function copyTexture(encoder: GPUCommandEncoder, { current: from }: Texture, { current: to }: Texture): void {
  // They differ only where one is left out.
  if (from.width !== to.width || from.height !== to.height) return;
  for (let mipLevel = 0; mipLevel < to.mipLevelCount; mipLevel++) {
    encoder.copyTextureToTexture({ texture: from, mipLevel }, { texture: to, mipLevel }, extentOf(to, mipLevel));
  }
}

/** How the channels of a format, or the words of a buffer, hold a number. */
export type Encoding = "unorm" | "snorm" | "uint" | "sint" | "float";

export function encodeNumber(value: number, encoding: Encoding, bits: number): number {
  const [top, signedTop] = [2 ** bits - 1, 2 ** (bits - 1) - 1];
  const clamp = (x: number, low: number, high: number): number => Math.min(Math.max(x, low), high) || 0;
  const round = (x: number): number => Math.sign(x) * Math.round(Math.abs(x));
  const wrap = (x: number): number => (x < 0 ? x + top + 1 : x);
  if (encoding === "unorm") return round(clamp(value, 0, 1) * top);
  if (encoding === "snorm") return wrap(round(clamp(value, -1, 1) * signedTop));
  if (encoding === "uint") return round(clamp(value, 0, top));
  if (encoding === "sint") return wrap(round(clamp(value, -signedTop - 1, signedTop)));
  if (bits === 32) return floatBits(value);
  // Five bits of exponent. Only 16 bits have a sign.
  const steps = 2 ** (Math.min(bits, 15) - 5);
  const size = bits === 16 ? Math.abs(value) : Math.max(value, 0);
  const exponent = clamp(Math.floor(Math.log2(size)), -14, 16);
  const exact = (size / 2 ** exponent) * steps;
  const mantissa = exact % 1 === 0.5 ? 2 * Math.round(exact / 2) : Math.round(exact);
  return (bits === 16 && value < 0 ? 32768 : 0) + clamp((exponent + 14) * steps + mantissa, 0, 31 * steps);
}

export function fillTexture(
  gpu: Gpu,
  { current: texture }: Texture,
  encoding: Encoding,
  channelBits: number[],
  value: (texel: Vec2, uv: Vec2, layer: number, level: number) => Vec4,
): void {
  const texelBits = channelBits.reduce((sum, bits) => sum + bits);
  for (let mipLevel = 0; mipLevel < texture.mipLevelCount; mipLevel++) {
    const [width, height, layers] = extentOf(texture, mipLevel);
    const words = new Uint32Array(Math.ceil((width * height * layers * texelBits) / 32));
    let bit = 0;
    for (let index = 0; index < width * height * layers; index++) {
      const [x, y] = [index % width, Math.floor(index / width) % height];
      const uv: Vec2 = [(x + 0.5) / width, (y + 0.5) / height];
      const channels = value([x, y], uv, Math.floor(index / width / height), mipLevel);
      channelBits.forEach((bits, channel) => {
        words[Math.floor(bit / 32)] |= encodeNumber(channels[channel], encoding, bits) << bit % 32;
        bit += bits;
      });
    }
    const layout = { bytesPerRow: (width * texelBits) / 8, rowsPerImage: height };
    gpu.device.queue.writeTexture({ texture, mipLevel }, words, layout, [width, height, layers]);
  }
}

export class StorageBuffer {
  readonly #name: string;
  /** Absent where any size will do. */
  readonly #bytes: number | null;
  current: GPUBuffer;

  private constructor(gpu: Gpu, name: string, bytes: number | null) {
    this.#name = name;
    this.#bytes = bytes === null ? null : 4 * roundUp(bytes / 4);
    this.current = gpu.buffer(name, 4, GPUBufferUsage.STORAGE);
  }

  static input(gpu: Gpu, name: string, bytes: number | null): StorageBuffer {
    return new StorageBuffer(gpu, name, bytes);
  }

  static own(gpu: Gpu, name: string, bytes: number): StorageBuffer {
    const buffer = new StorageBuffer(gpu, name, bytes);
    const size = buffer.#bytes;
    if (!size) throw new Error(`\`${name}\` would have no bytes`);
    gpu.checkStorage(name, size);
    buffer.current = gpu.buffer(name, size, GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC);
    return buffer;
  }

  /** Takes the host's buffer for this frame, if it is what the port was verified with. */
  take(gpu: Gpu, given: GPUBuffer): void {
    if (given.size !== (this.#bytes ?? given.size)) {
      throw new Error(`\`${this.#name}\` must have ${this.#bytes} bytes, not ${given.size}`);
    }
    if (!(given.usage & GPUBufferUsage.STORAGE)) throw new Error(`\`${this.#name}\` must allow STORAGE`);
    gpu.checkStorage(this.#name, given.size);
    this.current = given;
  }

  all(): Bound {
    return { buffer: this.current };
  }

  clear(encoder: GPUCommandEncoder): void {
    encoder.clearBuffer(this.current);
  }

  copyTo(encoder: GPUCommandEncoder, to: StorageBuffer): void {
    encoder.copyBufferToBuffer(this.current, 0, to.current, 0, this.current.size);
  }
}

export function fillBuffer(gpu: Gpu, { current }: StorageBuffer, encoding: Encoding, value: (index: number) => number): void {
  const words = Uint32Array.from({ length: current.size / 4 }, (_, index) => encodeNumber(value(index), encoding, 32));
  gpu.device.queue.writeBuffer(current, 0, words);
}

export function extentOfSubresource({ texture, level, layer }: Subresource): Extent {
  const [width, height, depth] = extentOf(texture, level ?? 0);
  return [width, height, layer === null ? depth : 1];
}

/** A storage buffer that stands for images which WebGPU cannot bind: a header, then their texels. */
export class ImageBuffer {
  readonly #name: string;
  readonly #texelBytes: number;
  readonly #rowAlignment: number;
  current: GPUBuffer;
  /** One for each header, since a pass may repeat over levels. */
  readonly #cache: [number[], GPUBuffer][] = [];

  constructor(gpu: Gpu, name: string, texelBytes: number, rowAlignment: number) {
    this.#name = name;
    this.#texelBytes = texelBytes;
    this.#rowAlignment = rowAlignment;
    this.current = gpu.buffer(name, 0, GPUBufferUsage.STORAGE);
  }

  rowBytes(width: number): number {
    return Math.ceil((width * this.#texelBytes) / this.#rowAlignment) * this.#rowAlignment;
  }

  /** The byte at which an image starts. Past the last, that is the size of the whole. */
  start(extents: Extent[], index: number): number {
    const header = extents.length > 1 ? 16 * extents.length : Math.ceil(12 / this.#texelBytes) * this.#texelBytes;
    return extents.slice(0, index).reduce((sum, [x, y, z]) => sum + this.rowBytes(x) * y * z, header);
  }

  check(gpu: Gpu, extents: Extent[]): void {
    gpu.checkStorage(this.#name, this.start(extents, extents.length));
  }

  /** Gives it the size and the header for `images`. */
  fit(gpu: Gpu, images: Subresource[]): void {
    const extents = images.map(extentOfSubresource);
    const first = this.start(extents, 0);
    const header = extents.flatMap((extent, index) => [...extent, (this.start(extents, index) - first) / this.#texelBytes]);
    const make = (): [number[], GPUBuffer] => {
      const buffer = gpu.buffer(this.#name, this.start(extents, extents.length), GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC);
      gpu.device.queue.writeBuffer(buffer, 0, new Uint32Array(header), 0, first / 4);
      return [header, buffer];
    };
    this.current = getOrInsert(this.#cache, 32, (key) => key.every((word, at) => word === header[at]), make);
  }

  all(): Bound {
    return { buffer: this.current };
  }
}

/** Copies one of `images` into their buffer, or back. */
export function copyLoweredImage(encoder: GPUCommandEncoder, buffer: ImageBuffer, images: Subresource[], index: number, isBack: boolean): void {
  const [image, size] = [images[index], extentOfSubresource(images[index])];
  const corner = { texture: image.texture, mipLevel: image.level ?? 0, origin: [0, 0, image.layer ?? 0] };
  const offset = buffer.start(images.map(extentOfSubresource), index);
  const place = { buffer: buffer.current, offset, bytesPerRow: buffer.rowBytes(size[0]), rowsPerImage: size[1] };
  if (!isBack) encoder.copyTextureToBuffer(corner, place, size);
  // A short chain repeats its last level.
  else if (images.findIndex((other) => isSame(other, image)) === index) encoder.copyBufferToTexture(place, corner, size);
}

/** A uniform block, or the vertices of a full-screen triangle. */
export class Block {
  readonly buffer: GPUBuffer;
  readonly #floats: Float32Array<ArrayBuffer>;
  readonly #integers: Int32Array;

  constructor(gpu: Gpu, name: string, bytes: number, usage: GPUBufferUsageFlags) {
    this.buffer = gpu.buffer(name, bytes, usage);
    this.#floats = new Float32Array(bytes / 4);
    this.#integers = new Int32Array(this.#floats.buffer);
  }

  floats(offset: number, values: ArrayLike<number>): void {
    this.#floats.set(values, offset / 4);
  }

  integers(offset: number, values: ArrayLike<number>): void {
    this.#integers.set(values, offset / 4);
  }

  upload(gpu: Gpu, encoder: GPUCommandEncoder): Bound {
    gpu.upload(encoder, this.buffer, this.#floats.buffer);
    return { buffer: this.buffer };
  }
}

export function checkLength(name: string, values: ArrayLike<number>, length: number): void {
  if (values.length !== length) throw new Error(`\`${name}\` must have ${length} numbers, not ${values.length}`);
}

export function createSampler(
  gpu: Gpu,
  filter: GPUFilterMode,
  mipmapFilter: GPUMipmapFilterMode,
  wrap: GPUAddressMode,
  compare: GPUCompareFunction | null,
): Bound {
  const wraps = { addressModeU: wrap, addressModeV: wrap, addressModeW: wrap };
  return gpu.device.createSampler({ magFilter: filter, minFilter: filter, mipmapFilter, ...wraps, ...(compare && { compare }) });
}

export type Entry = GPUBindGroupLayoutEntry & { group: number };

/** A pass's layouts, and the bind groups for the resources of its last few runs. */
export class Bindings {
  readonly entries: Entry[];
  readonly #layouts: GPUBindGroupLayout[];
  /** History and the host's textures alternate between frames, so several sets stay in use. */
  readonly cache: [Bound[], GPUBindGroup[]][] = [];
  readonly limit: number;

  /** `runs` is how often the pass can run in a frame. */
  constructor(gpu: Gpu, runs: number, entries: Entry[]) {
    const length = Math.max(-1, ...entries.map(({ group }) => group)) + 1;
    this.entries = entries;
    this.#layouts = Array.from({ length }, (_, index) =>
      gpu.device.createBindGroupLayout({ entries: entries.filter(({ group }) => group === index) }),
    );
    this.limit = 12 * runs;
  }

  pipelineLayout(gpu: Gpu): GPUPipelineLayout {
    return gpu.device.createPipelineLayout({ bindGroupLayouts: this.#layouts });
  }

  /** `bound` is parallel to the entries. */
  groups(gpu: Gpu, bound: Bound[]): GPUBindGroup[] {
    const create = (layout: GPUBindGroupLayout, index: number): GPUBindGroup => {
      const entries = this.entries.flatMap(({ group, binding, texture, storageTexture }, at) => {
        const [one, dimension] = [bound[at], (texture ?? storageTexture)?.viewDimension ?? "2d"];
        return group === index ? [{ binding, resource: "texture" in one ? viewOf(one, dimension) : one }] : [];
      });
      return gpu.device.createBindGroup({ layout, entries });
    };
    const matches = (key: Bound[]): boolean => key.every((one, at) => isSame(one, bound[at]));
    return getOrInsert(this.cache, this.limit, matches, () => [bound, this.#layouts.map(create)]);
  }
}

/** `constants` are its specialization constants, by their ids. */
export function createStage(gpu: Gpu, code: string, constants: Record<string, number> = {}): GPUProgrammableStage {
  return { module: gpu.device.createShaderModule({ code }), constants };
}

export class ComputePass {
  readonly #bindings: Bindings;
  readonly #pipeline: GPUComputePipeline;

  constructor(gpu: Gpu, label: string, bindings: Bindings, compute: GPUProgrammableStage) {
    this.#bindings = bindings;
    this.#pipeline = gpu.device.createComputePipeline({ label, layout: bindings.pipelineLayout(gpu), compute });
  }

  clearCache(): void {
    this.#bindings.cache.length = 0;
  }

  check(gpu: Gpu, workgroups: Extent): void {
    gpu.checkLimit(this.#pipeline.label, "maxComputeWorkgroupsPerDimension", roundUp(Math.max(...workgroups)));
  }

  dispatch(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[], [x, y, z]: Extent): void {
    const pass = encoder.beginComputePass({ label: this.#pipeline.label });
    pass.setPipeline(this.#pipeline);
    this.#bindings.groups(gpu, bound).forEach((group, index) => pass.setBindGroup(index, group));
    pass.dispatchWorkgroups(roundUp(x), roundUp(y), roundUp(z));
    pass.end();
  }
}

/** Copies textures into the buffers that stand for them, or back. That is faster than copy commands. */
export class CopyPass {
  /** The width and height of what one workgroup copies. */
  static readonly #TILE_SIDE = 32;
  readonly #pass: ComputePass;
  readonly #entries: Entry[];
  /** By binding, one texel that is written in place of a texture that an earlier binding has. */
  readonly #spares: Subresource[] = [];

  constructor(gpu: Gpu, label: string, bindings: Bindings, wgsl: string) {
    this.#pass = new ComputePass(gpu, label, bindings, createStage(gpu, wgsl));
    this.#entries = bindings.entries;
  }

  clearCache(): void {
    this.#pass.clearCache();
  }

  run(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[]): void {
    const sizes = bound.flatMap((one) => ("texture" in one ? [extentOfSubresource(one)] : []));
    const [width, depth] = [0, 2].map((axis) => Math.max(...sizes.map((size) => size[axis])));
    // The images lie one below the other.
    const down = sizes.reduce((sum, [, height]) => sum + Math.ceil(height / CopyPass.#TILE_SIDE), 0);
    // A short chain repeats its last level, and a dispatch may write that only once.
    const distinct = bound.map((one, at) => {
      const isRepeat = this.#entries[at].storageTexture && bound.findIndex((other) => isSame(other, one)) < at;
      return isRepeat && "texture" in one ? (this.#spares[at] ??= createSpareTexel(gpu, one.texture)) : one;
    });
    this.#pass.dispatch(gpu, encoder, distinct, [width / CopyPass.#TILE_SIDE, down, depth]);
  }
}

export function createSpareTexel(gpu: Gpu, { dimension, format }: GPUTexture): Subresource {
  const texture = gpu.device.createTexture({ label: "spare", size: [1], dimension, format, usage: GPUTextureUsage.STORAGE_BINDING });
  return { texture, level: null, layer: null };
}

/** What a draw's pipeline has beside its shaders. */
export interface Raster {
  vertices: GPUVertexBufferLayout[];
  targets: (GPUColorTargetState | null)[];
  depth: [GPUTextureFormat, GPUCompareFunction] | null;
  samples: number;
}

/** What is drawn into, and the value that it is cleared to first. */
export type Attachment = [Subresource, Vec4 | null] | null;

export class DrawPass {
  readonly #bindings: Bindings;
  readonly #pipeline: GPURenderPipeline;
  readonly #views: [Subresource, [GPUTextureView, number | null]][] = [];

  constructor(
    gpu: Gpu,
    label: string,
    bindings: Bindings,
    [vertex, fragment]: [GPUProgrammableStage, GPUProgrammableStage],
    { vertices, targets, depth, samples }: Raster,
  ) {
    this.#bindings = bindings;
    this.#pipeline = gpu.device.createRenderPipeline({
      label,
      layout: bindings.pipelineLayout(gpu),
      vertex: { ...vertex, buffers: vertices },
      fragment: { ...fragment, targets },
      multisample: { count: samples },
      ...(depth && { depthStencil: { format: depth[0], depthCompare: depth[1], depthWriteEnabled: true } }),
    });
  }

  clearCache(): void {
    this.#bindings.cache.length = 0;
    this.#views.length = 0;
  }

  /** Begins the pass, with its pipeline and bind groups set. */
  begin(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[], targets: Attachment[], depth: Attachment): GPURenderPassEncoder {
    const limit = this.#bindings.limit * (targets.length + 1);
    const viewed = (part: Subresource): [GPUTextureView, number | null] =>
      getOrInsert(this.#views, limit, (key) => isSame(key, part), () => [part, attachmentView(part)]);
    const pass = encoder.beginRenderPass({
      label: this.#pipeline.label,
      colorAttachments: targets.map((target) => target && colorAttachment(viewed(target[0]), target[1])),
      ...(depth && { depthStencilAttachment: depthAttachment(viewed(depth[0]), depth[1]) }),
    });
    pass.setPipeline(this.#pipeline);
    this.#bindings.groups(gpu, bound).forEach((group, index) => pass.setBindGroup(index, group));
    return pass;
  }
}

export const MEAN_OF_FOUR = `
@group(0) @binding(0) var above: texture_2d<f32>;
@vertex fn corner(@builtin(vertex_index) n: u32) -> @builtin(position) vec4f {
  return vec4f(f32(n & 1u) * 4.0 - 1.0, f32(n & 2u) * 2.0 - 1.0, 0.0, 1.0);
}
@fragment fn mean(@builtin(position) at: vec4f) -> @location(0) vec4f {
  let low = 2u * vec2u(at.xy);
  let high = min(low + 1u, textureDimensions(above) - 1u);
  let upper = textureLoad(above, low, 0) + textureLoad(above, vec2u(high.x, low.y), 0);
  let lower = textureLoad(above, vec2u(low.x, high.y), 0) + textureLoad(above, high, 0);
  return (upper + lower) / 4.0;
}`;

/** The pass for `generateLevels` on a texture of `layers` layers. */
export function createDownsampler(gpu: Gpu, format: GPUTextureFormat, layers: number): DrawPass {
  const bindings = new Bindings(gpu, 14 * layers, [
    { group: 0, binding: 0, visibility: GPUShaderStage.FRAGMENT, texture: { sampleType: "unfilterable-float" } },
  ]);
  const stage = createStage(gpu, MEAN_OF_FOUR);
  return new DrawPass(gpu, "generate levels", bindings, [stage, stage], { vertices: [], targets: [{ format }], depth: null, samples: 1 });
}

export function generateLevels(gpu: Gpu, encoder: GPUCommandEncoder, downsampler: DrawPass, texture: Texture): void {
  for (let level = 1; level < texture.current.mipLevelCount; level++) {
    for (let layer = 0; layer < texture.current.depthOrArrayLayers; layer++) {
      const above = [texture.layer(level - 1, layer)];
      const pass = downsampler.begin(gpu, encoder, above, [texture.target(level, layer, null)], null);
      pass.draw(3);
      pass.end();
    }
  }
}

/** Up or down, with both ends. */
export function eachLevel([from, to]: Vec2): number[] {
  const [first, last] = [Math.trunc(from), Math.trunc(to)];
  return Array.from({ length: Math.abs(last - first) + 1 }, (_, step) => first + step * Math.sign(last - first));
}

export function pickItem(items: ArrayLike<number>, index: number): number {
  return items[Math.min(Math.max(0, Math.floor(index)), items.length - 1)];
}

export function floatBits(value: number): number {
  return new Uint32Array(Float32Array.of(value).buffer)[0];
}

export function matrixProduct(a: ArrayLike<number>, b: ArrayLike<number>): number[] {
  const term = (at: number, n: number): number => a[4 * n + (at % 4)] * b[at - (at % 4) + n];
  return Array.from(a, (_, at) => term(at, 0) + term(at, 1) + term(at, 2) + term(at, 3));
}

export function matrixTranspose(matrix: ArrayLike<number>): number[] {
  return Array.from(matrix, (_, at) => matrix[(at % 4) * 4 + (at >> 2)]);
}

export function matrixInverse(matrix: ArrayLike<number>): number[] {
  const cofactor = (column: number, row: number): number => {
    const at = (i: number, j: number): number => matrix[((column + 1 + (i % 3)) % 4) * 4 + ((row + 1 + j) % 4)];
    const term = (i: number): number => at(i, 0) * (at(i + 1, 1) * at(i + 2, 2) - at(i + 2, 1) * at(i + 1, 2));
    return (-1) ** (column + row) * (term(0) + term(1) + term(2));
  };
  const determinant = [0, 1, 2, 3].reduce((sum, row) => sum + matrix[row] * cofactor(0, row), 0);
  return Array.from(matrix, (_, at) => cofactor(at % 4, at >> 2) / determinant);
}
