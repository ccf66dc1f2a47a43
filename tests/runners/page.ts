// A host for any port's `runner.ts`, which gives it the frames of the `recording.json` beside it.

interface Input {
  /** Absent for a buffer. */
  shape: { format: GPUTextureFormat; size: [number, number, number]; mipLevelCount: number } | null;
  file: string;
}

interface Frame {
  renderSize: [number, number];
  outputSize: [number, number];
  absent: boolean;
  inputs: Record<string, Input | null>;
  draws: Record<string, { files: string[]; vertices: number; instances: number }>;
  facts: Record<string, number[]>;
  uniforms: Record<string, number[]>;
}

interface Recording {
  frames: Frame[];
  firstFrames: number;
  texelBytes: Record<string, number>;
}

interface Runner {
  resize(renderSize: number[], outputSize: number[]): void;
  encode(encoder: GPUCommandEncoder, inputs: object, frame: object): GPUTexture;
}

const plain = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, "");

/** Answers to a runner's spelling of each name. Of two that are spelled alike, the later has a 2. */
function byRunnersNames(entries: [string, unknown][], otherwise: (name: string) => unknown): object {
  const known = new Map<string, unknown>();
  for (const [name, value] of entries) known.set(plain(name) + (known.has(plain(name)) ? "2" : ""), value);
  return new Proxy({}, { get: (_, name: string) => (known.has(plain(name)) ? known.get(plain(name)) : otherwise(name)) });
}

class Host {
  /** Kept from frame to frame, as a host would. */
  private readonly kept = new Map<string, GPUTexture | GPUBuffer>();

  constructor(
    private readonly device: GPUDevice,
    private readonly folder: string,
    private readonly texelBytes: Record<string, number>,
  ) {}

  private async load(file: string): Promise<ArrayBuffer> {
    return (await fetch(`${this.folder}/${file}`)).arrayBuffer();
  }

  private buffer(bytes: ArrayBuffer, usage: GPUBufferUsageFlags, key: string): GPUBuffer {
    const create = (): GPUBuffer => this.device.createBuffer({ size: bytes.byteLength, usage: usage | GPUBufferUsage.COPY_DST });
    const buffer = (this.kept.get(key) as GPUBuffer | undefined) ?? create();
    this.kept.set(key, buffer);
    this.device.queue.writeBuffer(buffer, 0, bytes);
    return buffer;
  }

  private async input(name: string, { shape, file }: Input): Promise<GPUTexture | GPUBuffer> {
    const [bytes, key] = [await this.load(file), name + JSON.stringify(shape)];
    if (!shape) return this.buffer(bytes, GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC, key + bytes.byteLength);
    const { TEXTURE_BINDING, COPY_DST, COPY_SRC, RENDER_ATTACHMENT } = GPUTextureUsage;
    const usage = TEXTURE_BINDING | COPY_DST | COPY_SRC | RENDER_ATTACHMENT;
    const texture = (this.kept.get(key) as GPUTexture | undefined) ?? this.device.createTexture({ ...shape, usage });
    this.kept.set(key, texture);
    for (let [mipLevel, offset] = [0, 0]; mipLevel < shape.mipLevelCount; mipLevel++) {
      const [width, height] = shape.size.map((side) => Math.max(1, side >> mipLevel));
      const layout = { offset, bytesPerRow: width * this.texelBytes[shape.format], rowsPerImage: height };
      this.device.queue.writeTexture({ texture, mipLevel }, bytes, layout, [width, height, shape.size[2]]);
      offset += layout.bytesPerRow * height * shape.size[2];
    }
    return texture;
  }

  async inputs(frame: Frame): Promise<[string, unknown][]> {
    const inputs = Object.entries(frame.inputs).map(
      async ([name, input]): Promise<[string, unknown]> => [name, input && (await this.input(name, input))],
    );
    const draws = Object.entries(frame.draws).map(async ([name, { files, vertices, instances }]): Promise<[string, unknown]> => {
      const buffers = await Promise.all(files.map(async (file) => this.buffer(await this.load(file), GPUBufferUsage.VERTEX, file)));
      const draw = (pass: GPURenderPassEncoder): void => {
        buffers.forEach((buffer, slot) => pass.setVertexBuffer(slot, buffer));
        pass.draw(vertices, instances);
      };
      return [`draw ${name}`, draw];
    });
    return Promise.all([...inputs, ...draws]);
  }

  /** In base 64. */
  async read(texture: GPUTexture): Promise<string> {
    const row = texture.width * this.texelBytes[texture.format];
    const bytesPerRow = Math.ceil(row / 256) * 256;
    const usage = GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ;
    const buffer = this.device.createBuffer({ size: bytesPerRow * texture.height, usage });
    const encoder = this.device.createCommandEncoder();
    encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, [texture.width, texture.height]);
    this.device.queue.submit([encoder.finish()]);
    await buffer.mapAsync(GPUMapMode.READ);
    const bytes = buffer.getMappedRange();
    const text = (_: unknown, y: number): string => String.fromCharCode(...new Uint8Array(bytes, y * bytesPerRow, row));
    return btoa(Array.from({ length: texture.height }, text).join(""));
  }
}

/** Gives a function that tells how many GPU objects have been made. */
function countObjects(): () => number {
  let count = 0;
  const owners = [GPUDevice.prototype, GPUTexture.prototype] as unknown as Record<string, (...all: unknown[]) => unknown>[];
  for (const owner of owners) {
    for (const name of Object.keys(owner).filter((key) => key.startsWith("create"))) {
      const create = owner[name];
      owner[name] = function (this: unknown, ...all: unknown[]): unknown {
        count++;
        return create.apply(this, all);
      };
    }
  }
  return () => count;
}

function refusal(work: () => void): string {
  try {
    work();
  } catch (error) {
    return String(error);
  }
  return "no error";
}

/** Gives each frame's result. */
async function runPort(folder: string, objects: () => number): Promise<string[]> {
  const path = `${folder}/runner.ts`;
  const { Runner, REQUIREMENTS } = await import(/* @vite-ignore */ path);
  const { frames, firstFrames, texelBytes }: Recording = await (await fetch(`${folder}/recording.json`)).json();
  const device = await (await navigator.gpu.requestAdapter())!.requestDevice(REQUIREMENTS);
  const [host, results] = [new Host(device, folder, texelBytes), [] as string[]];
  device.pushErrorScope("validation");
  const runner: Runner = new Runner(device, frames[0].renderSize, frames[0].outputSize);
  for (const [index, frame] of frames.entries()) {
    const given = await host.inputs(frame);
    const numbers = [...Object.entries(frame.facts), ...Object.entries(frame.uniforms)];
    const facts = byRunnersNames(
      numbers.map(([name, parts]) => [name, parts.length === 1 ? parts[0] : parts]),
      (name) => (name.startsWith("with") ? !frame.absent : undefined),
    );
    runner.resize(frame.renderSize, frame.outputSize);
    const encoder = device.createCommandEncoder();
    // A refused frame must leave no trace in those that follow.
    const tiny = device.createTexture({ size: [3, 1], format: "r8uint", usage: GPUTextureUsage.TEXTURE_BINDING });
    const refused = refusal(() => runner.encode(encoder, byRunnersNames([], () => tiny), facts));
    if (!/`.+` must be \d+x\d+.*, not 3x1/.test(refused)) throw new Error(`a wrong input gave: ${refused}`);
    const before = objects();
    const result = runner.encode(encoder, byRunnersNames(given, () => undefined), facts);
    const isSteady = frames[index - firstFrames]?.absent === frame.absent;
    if (isSteady && objects() > before) throw new Error(`frame ${index} made ${objects() - before} GPU objects`);
    device.queue.submit([encoder.finish()]);
    results.push(await host.read(result));
  }
  const error = await device.popErrorScope();
  if (error) throw new Error(error.message);
  return results;
}

/** The ports of `ports.json` are in folders that are numbered from 0. */
export async function run(): Promise<string[][]> {
  const [objects, results] = [countObjects(), [] as string[][]];
  const ports: string[] = await (await fetch("/ports.json")).json();
  for (const [index, name] of ports.entries()) {
    const failed = (error: unknown): never => {
      throw new Error(`${name}: ${error}`);
    };
    results.push(await runPort(`/${index}`, objects).catch(failed));
  }
  return results;
}
