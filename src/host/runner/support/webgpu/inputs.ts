import { Gpu, type Vec2 } from "./device.ts";
import { copyRegion } from "./regions.ts";
import { extentOf, type Region, type Shape, Texture } from "./textures.ts";

/** A part of one of the host's textures. */
export interface View {
  texture: GPUTexture;
  /** The host's own view of that part. WebGPU does not tell what a view shows, so name its `level` and its `format` too. */
  view?: GPUTextureView;
  /** From this mip level on. */
  level?: number;
  /** From this layer on. */
  layer?: number;
  /** Another of the texture's `viewFormats`. */
  format?: GPUTextureFormat;
  /** The picture is a viewport of a larger texture, and this is its top left texel. */
  origin?: Vec2;
}

/** What the host gave for a texture like `wanted`. It throws if that cannot stand for one. */
export class Given {
  readonly #subject: string;
  readonly texture: GPUTexture;
  readonly region: Region;
  /** The region is no smaller than its level. */
  readonly isFilled: boolean;
  /** Its whole texture is one like `wanted`. */
  readonly isExact: boolean;

  /** `subject` is what an error calls it. */
  constructor(subject: string, name: string, given: GPUTexture | View, wanted: Required<Shape>) {
    const own: View = "texture" in given ? given : { texture: given };
    const { texture, view, level, layer, origin, format = texture.format } = own;
    const { size, layers, levels, samples, dimension, otherFormats } = wanted;
    const extent = extentOf(texture, Math.min(level ?? 0, 31));
    this.#subject = subject;
    this.texture = texture;
    this.isFilled = size[0] === extent[0] && size[1] === extent[1];
    // With no first one named, all must be used, unless the host's view has picked them.
    const fits = (first: number | undefined, count: number, all: number): boolean =>
      first === undefined ? count === all || (count < all && !!view) : first === first >>> 0 && first + count <= all;
    const isInside = origin ? fits(origin[0], size[0], extent[0]) && fits(origin[1], size[1], extent[1]) : this.isFilled;
    if (!isInside || !fits(layer, layers, extent[2])) {
      const [needed, found] = [[...size, layers], extent].map((all) => all.slice(0, all[2] === 1 ? 2 : 3).join("x"));
      if (!origin && layer === undefined) this.refuse(`be ${needed}, not ${found}`);
      this.refuse(`have ${needed} texels from (${(origin ?? [0, 0]).join(", ")}) of layer ${layer ?? 0}, and is ${found}`);
    }
    if (format !== wanted.format && !otherFormats.includes(format)) {
      const others = otherFormats.length > 0 ? `; it may also be one of ${otherFormats.join(", ")}` : "";
      this.refuse(`be ${wanted.format}, not ${format}${others}`);
    }
    if (format.replace("-srgb", "") !== texture.format.replace("-srgb", "")) this.refuse(`be viewed as ${texture.format}`);
    if (texture.dimension !== dimension) this.refuse(`be ${dimension}, not ${texture.dimension}`);
    if (!fits(level, levels, texture.mipLevelCount)) this.refuse(`have ${levels + (level ?? 0)} levels, not ${texture.mipLevelCount}`);
    if (texture.sampleCount !== samples) this.refuse(`have ${samples} samples, not ${texture.sampleCount}`);
    const isAll = texture.depthOrArrayLayers === layers && texture.mipLevelCount === levels;
    this.isExact = this.isFilled && isAll && format === wanted.format && texture.format === format;
    const part = { name, texture, level: level ?? null, layer: layer ?? null, format, view: view ?? null };
    this.region = { part: { ...part, counts: [levels, layers] }, origin: origin ?? [0, 0], size };
  }

  refuse(problem: string): never {
    throw new Error(`${this.#subject} must ${problem}`);
  }

  allows(usage: GPUTextureUsageFlags): boolean {
    return (usage & ~this.texture.usage) === 0;
  }

  require(usage: GPUTextureUsageFlags): void {
    if (this.allows(usage)) return;
    const missing = Object.entries(GPUTextureUsage).filter(([, flag]) => flag & usage & ~this.texture.usage);
    this.refuse(`allow ${missing.map(([flag]) => flag).join(" | ")}`);
  }
}

/** Takes the host's texture for this frame, if the port reads it as the one that it was verified with. */
export function takeInput(input: Texture, view: GPUTexture | View | null | undefined): void {
  [input.current, input.given, input.pending] = [input.blank, null, null];
  if (!view) return;
  const { name, shape } = input;
  const given = new Given(`\`${name}\``, name, view, shape);
  const fits = given.isExact || (shape.takesViews && given.isFilled);
  if (shape.stagedAs && !(fits && given.allows(shape.usage))) {
    given.require(GPUTextureUsage.TEXTURE_BINDING);
    input.pending = given.region;
    return;
  }
  if (!fits) given.refuse(`be a whole texture of ${shape.format}`);
  given.require(shape.usage);
  input.current = given.texture;
  input.given = shape.takesViews ? given.region.part : null;
}

/** For an input of fewer than 16 bits. A half would round the values of its own format, which would round those of any other. */
export function pickStagingFormat(gpu: Gpu, input: Texture): void {
  const { own, pending, shape } = input;
  if (!pending) return;
  shape.stagedAs = pending.part.format === shape.format ? shape.format : "rgba16float";
  if (!own || own.format === shape.stagedAs) return;
  gpu.retire(own);
  input.own = null;
}

/**
 * Draws an input that the passes cannot have as it is into a texture of the size that they expect.
 * A viewport needs that: a shader would find the larger texture's size, UVs and edges.
 */
export function stageInput(gpu: Gpu, encoder: GPUCommandEncoder, input: Texture): void {
  const { name: label, pending, shape } = input;
  if (!pending || !shape.stagedAs) return;
  const usage = shape.usage | GPUTextureUsage.RENDER_ATTACHMENT;
  input.own ??= gpu.texture({ label, size: [...shape.size], format: shape.stagedAs, usage });
  [input.current, input.pending] = [input.own, null];
  copyRegion(gpu, encoder, pending, input.region());
}
