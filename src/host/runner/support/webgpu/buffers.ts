import { encodeNumber, type Encoding } from "./contents.ts";
import { Gpu, roundUp } from "./device.ts";
import { type Bound } from "./textures.ts";

export class StorageBuffer {
  readonly #name: string;
  /** Absent where any size will do. */
  readonly #bytes: number | null;
  readonly #usage: GPUBufferUsageFlags;
  current: GPUBuffer;

  private constructor(gpu: Gpu, name: string, bytes: number | null, usage: GPUBufferUsageFlags) {
    this.#name = name;
    this.#usage = usage;
    this.#bytes = bytes === null ? null : 4 * roundUp(bytes / 4);
    this.current = gpu.buffer(name, 4, GPUBufferUsage.STORAGE);
  }

  static input(gpu: Gpu, name: string, bytes: number | null, usage: GPUBufferUsageFlags): StorageBuffer {
    return new StorageBuffer(gpu, name, bytes, usage);
  }

  static own(gpu: Gpu, name: string, bytes: number, usage: GPUBufferUsageFlags): StorageBuffer {
    const buffer = new StorageBuffer(gpu, name, bytes, usage);
    const size = buffer.#bytes;
    if (!size) throw new Error(`\`${name}\` would have no bytes`);
    gpu.checkStorage(name, size);
    buffer.current = gpu.buffer(name, size, usage | GPUBufferUsage.COPY_SRC);
    return buffer;
  }

  /** Takes the host's buffer for this frame, if it is what the port was verified with. */
  take(gpu: Gpu, given: GPUBuffer): void {
    if (given.size !== (this.#bytes ?? given.size)) {
      throw new Error(`\`${this.#name}\` must have ${this.#bytes} bytes, not ${given.size}`);
    }
    const missing = Object.entries(GPUBufferUsage).find(([, flag]) => flag & this.#usage & ~given.usage);
    if (missing) throw new Error(`\`${this.#name}\` must allow ${missing[0]}`);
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

  setImmediates(gpu: Gpu): void {
    gpu.immediates = this.#floats.buffer;
  }

  upload(gpu: Gpu, encoder: GPUCommandEncoder): Bound {
    gpu.upload(encoder, this.buffer, this.#floats.buffer);
    return { buffer: this.buffer };
  }
}

export function checkLength(name: string, values: ArrayLike<number>, length: number): void {
  if (values.length !== length) throw new Error(`\`${name}\` must have ${length} numbers, not ${values.length}`);
}
