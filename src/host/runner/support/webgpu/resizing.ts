import { Gpu, type Vec2 } from "./device.ts";
import { copyRegion } from "./regions.ts";
import { Texture } from "./textures.ts";

export function checkRenderSize([width, height]: Vec2, largest: Vec2 | null): void {
  const start = `a render size of ${width}x${height} would`;
  if (!(Math.min(width, height) >= 1)) throw new Error(`${start} be empty`);
  if (largest && (width > largest[0] || height > largest[1])) throw new Error(`${start} exceed the largest, which is ${largest.join("x")}`);
}

/** One like `old` at another size. For an input that makes no GPU object. */
export function resizedTexture(gpu: Gpu, old: Texture, size: Vec2, layers: number, levels: number): Texture {
  const texture = new Texture(gpu, old.name, { ...old.shape, size, layers, levels }, old.blank);
  if (!old.isInput) texture.allocate(gpu);
  return texture;
}

/** Readies `next` to take the place of `old`. With `keepsContents`, the next frame resamples those. */
export function succeedTexture(gpu: Gpu, old: Texture, next: Texture, keepsContents: boolean): Texture {
  const isIncluded = old.current !== old.blank;
  next.include(isIncluded);
  // If no frame has come since the last change, the contents are still in the texture before.
  if (keepsContents && isIncluded) next.pending = old.pending ?? old.region();
  if (old.own && old.own !== next.pending?.part.texture) gpu.retire(old.own);
  return next;
}

/** Draws what a texture held at the last render size into it. Before the first frame it held nothing. */
export function resampleHistory(gpu: Gpu, encoder: GPUCommandEncoder, texture: Texture, isNew: boolean): void {
  if (!texture.pending) return;
  if (!isNew) copyRegion(gpu, encoder, texture.pending, texture.region());
  gpu.retire(texture.pending.part.texture);
  texture.pending = null;
}
