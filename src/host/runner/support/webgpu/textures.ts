import { floatBits } from "./arithmetic.ts";
import { type Extent, Gpu, roundUp, type Vec2, type Vec4 } from "./device.ts";
import { type Attachment } from "./passes.ts";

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
