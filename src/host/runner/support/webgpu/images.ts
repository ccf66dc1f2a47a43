import { type Extent, getOrInsert, Gpu } from "./device.ts";
import { Bindings, ComputePass } from "./passes.ts";
import { type Bound, extentOf, type Subresource, wholeOf } from "./textures.ts";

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
    this.fitExtents(gpu, images.map(extentOfSubresource));
  }

  fitExtents(gpu: Gpu, extents: Extent[]): void {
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
  if (isBack) encoder.copyBufferToTexture(place, corner, size);
  else encoder.copyTextureToBuffer(corner, place, size);
}

/** Copies textures into the buffers that stand for them, or back. That is faster than copy commands. */
export class CopyPass {
  /** The width and height of what one workgroup copies. */
  static readonly #TILE_SIDE = 32;
  readonly #pass: ComputePass;
  readonly #bindings: Bindings;

  constructor(gpu: Gpu, label: string, bindings: Bindings, wgsl: string) {
    this.#pass = new ComputePass(gpu, label, bindings, { code: wgsl });
    this.#bindings = bindings;
  }

  run(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[], exists: boolean[]): void {
    const sizes = bound.flatMap((one) => ("texture" in one ? [extentOfSubresource(one)] : []));
    const [width, depth] = [0, 2].map((axis) => Math.max(...sizes.map((size) => size[axis])));
    // The images lie one below the other.
    const down = sizes.reduce((sum, [, height]) => sum + Math.ceil(height / CopyPass.#TILE_SIDE), 0);
    const distinct = bound.map((one, at) => {
      const isDropped = this.#bindings.entries[at].storageTexture && !exists[at];
      return isDropped && "texture" in one ? (this.#bindings.cache(gpu).spares[at] ??= createSpareTexel(gpu, one.texture)) : one;
    });
    this.#pass.dispatch(gpu, encoder, distinct, [width / CopyPass.#TILE_SIDE, down, depth]);
  }
}

export function createSpareTexel(gpu: Gpu, { dimension, format }: GPUTexture): Subresource {
  return wholeOf("spare", gpu.texture({ label: "spare", size: [1], dimension, format, usage: GPUTextureUsage.STORAGE_BINDING }));
}
