import { type Extent, getOrInsert, Gpu, roundUp, type Vec2, type Vec4 } from "./device.ts";
import { type Attachment } from "./passes.ts";

/** A texture, or some levels and layers of it. */
export interface Subresource {
  name: string;
  texture: GPUTexture;
  /** The first level and the first layer, unless it has them all. */
  level: number | null;
  layer: number | null;
  /** How many levels and layers it has from those on. */
  counts: Vec2;
  format: GPUTextureFormat;
  /** The view of it that the host brought. */
  view: GPUTextureView | null;
}

export function wholeOf(name: string, texture: GPUTexture): Subresource {
  return { name, texture, level: null, layer: null, counts: [1, 1], format: texture.format, view: null };
}

/** A rectangle in the first level of a subresource. */
export interface Region {
  part: Subresource;
  origin: Vec2;
  size: Vec2;
}

/** What goes into one binding. */
export type Bound = Subresource | { buffer: GPUBuffer } | GPUSampler;

export function isSame(a: Bound, b: Bound | undefined): boolean {
  if (b && "texture" in a && "texture" in b) {
    return a.texture === b.texture && a.level === b.level && a.layer === b.layer && a.format === b.format && a.view === b.view;
  }
  return b && "buffer" in a && "buffer" in b ? a.buffer === b.buffer : a === b;
}

/** A binding sees only the depth of a texture that has a stencil too. */
export function viewOf(part: Subresource, dimension: GPUTextureViewDimension, isAttachment = false): GPUTextureView {
  const { name: label, texture, level, layer, counts, format, view } = part;
  if (view) return view;
  return texture.createView({
    label,
    dimension,
    aspect: format.endsWith("stencil8") && !isAttachment ? "depth-only" : "all",
    // The view would inherit a usage that no sRGB format has.
    ...(format !== texture.format && { format, usage: texture.usage & ~GPUTextureUsage.STORAGE_BINDING }),
    ...(level !== null && { baseMipLevel: level, mipLevelCount: counts[0] }),
    ...(layer !== null && { baseArrayLayer: layer, arrayLayerCount: counts[1] }),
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
  /** The other formats that the host's texture may have. */
  otherFormats?: GPUTextureFormat[];
  /** The passes can have any view of the host's texture in its place, since they only bind it whole. */
  takesViews?: boolean;
  /** The format into which an input is drawn that the passes cannot have as it is. */
  stagedAs?: GPUTextureFormat | null;
}

/** The view to draw into, and its slice if it is a volume's. */
export type AttachmentView = [GPUTextureView, number | null];

export class Texture {
  readonly name: string;
  readonly shape: Required<Shape>;
  current: GPUTexture;
  /** One texel of zeros, for when it is left out. */
  readonly blank: GPUTexture;
  isInput = true;
  /** An input has one only once it has been staged. */
  own: GPUTexture | null = null;
  /** The part of the host's texture that passes get in its place. */
  given: Subresource | null = null;
  /** What has yet to be drawn into `own`. */
  pending: Region | null = null;
  /** For each texture that it has lately been, a view of each level and layer to clear it through. */
  readonly clearViews: [Subresource, AttachmentView[]][] = [];

  /** An input that has this `blank`, or else a new one. */
  constructor(gpu: Gpu, name: string, shape: Shape, blank?: GPUTexture) {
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
    const { otherFormats = [], takesViews = false, stagedAs = null } = shape;
    this.shape = { format, size: [width, height], layers, levels, samples, dimension, usage, otherFormats, takesViews, stagedAs };
    this.blank = blank ?? this.#create(gpu, [1, 1, dimension === "3d" ? 1 : layers], 1);
    this.current = this.blank;
  }

  static input(gpu: Gpu, name: string, shape: Shape): Texture {
    return new Texture(gpu, name, shape);
  }

  static own(gpu: Gpu, name: string, shape: Shape): Texture {
    const copies = (shape.samples ?? 1) === 1 ? GPUTextureUsage.COPY_SRC | GPUTextureUsage.COPY_DST : 0;
    const usage = (shape.usage ?? 0) | GPUTextureUsage.TEXTURE_BINDING | copies;
    const texture = new Texture(gpu, name, { ...shape, usage });
    texture.allocate(gpu);
    return texture;
  }

  /** Makes it one of the runner's own. */
  allocate(gpu: Gpu): void {
    const { size, layers, levels } = this.shape;
    this.current = this.#create(gpu, [...size, layers], levels);
    [this.own, this.isInput] = [this.current, false];
  }

  #create(gpu: Gpu, size: number[], mipLevelCount: number): GPUTexture {
    const { format, samples: sampleCount, dimension, usage } = this.shape;
    return gpu.texture({ label: this.name, size, mipLevelCount, sampleCount, dimension, format, usage });
  }

  include(isIncluded: boolean): void {
    this.current = (isIncluded && this.own) || this.blank;
  }

  /** Takes the texture that `owner` has now, unless the host has given one for this frame. */
  share(owner: Texture): void {
    if (!this.given) this.current = owner.current;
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
    if (this.given) return this.given;
    return {
      ...wholeOf(this.name, this.current),
      level: level === null ? null : Math.min(Math.max(0, Math.floor(level)), this.current.mipLevelCount - 1),
      layer: layer === null ? null : Math.floor(layer),
    };
  }

  /** All of the first level of its first layer. */
  region(): Region {
    return { part: this.subresource(0, 0), origin: [0, 0], size: [this.current.width, this.current.height] };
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
  [view, slice]: AttachmentView,
  clear: Vec4 | null,
): GPURenderPassColorAttachment {
  return {
    view,
    ...(slice !== null && { depthSlice: slice }),
    ...(clear ? { loadOp: "clear", clearValue: [...clear] } : { loadOp: "load" }),
    storeOp: "store",
  };
}

export function depthAttachment([view]: AttachmentView, format: GPUTextureFormat, clear: Vec4 | null): GPURenderPassDepthStencilAttachment {
  const stencilReadOnly = format.endsWith("stencil8");
  return { view, depthLoadOp: clear ? "clear" : "load", depthClearValue: clear?.[0] ?? 0, depthStoreOp: "store", stencilReadOnly };
}

export function attachmentView(part: Subresource): AttachmentView {
  if (part.texture.dimension !== "3d") return [viewOf(part, "2d", true), null];
  return [viewOf({ ...part, layer: null }, "3d"), part.layer];
}

export function clearTexture(gpu: Gpu, encoder: GPUCommandEncoder, texture: Texture, value: Vec4): void {
  const { current, blank, clearViews, name, shape } = texture;
  if (current === blank) return;
  const whole = texture.subresource(null, null);
  const make = (): [Subresource, AttachmentView[]] => {
    const views: AttachmentView[] = [];
    for (let level = 0; level < shape.levels; level++) {
      for (let layer = 0; layer < texture.extent(level, null)[2]; layer++) {
        views.push(attachmentView(texture.subresource(level, layer)));
      }
    }
    return [whole, views];
  };
  for (const view of getOrInsert(clearViews, 12, (key) => isSame(key, whole), make)) {
    const attachments = shape.format.startsWith("depth")
      ? { colorAttachments: [], depthStencilAttachment: depthAttachment(view, shape.format, value) }
      : { colorAttachments: [colorAttachment(view, value)] };
    encoder.beginRenderPass({ ...gpu.timer.describe(name), ...attachments }).end();
  }
}

export function copyTexture(encoder: GPUCommandEncoder, { current: from }: Texture, { current: to }: Texture): void {
  // They differ only where one is left out.
  if (from.width !== to.width || from.height !== to.height) return;
  for (let mipLevel = 0; mipLevel < to.mipLevelCount; mipLevel++) {
    encoder.copyTextureToTexture({ texture: from, mipLevel }, { texture: to, mipLevel }, extentOf(to, mipLevel));
  }
}
