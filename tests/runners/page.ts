// Holds each port of `ports.json` to its golden file, as a user would, and watches its runner meanwhile.
import { type RunnerModule, checkRunner } from "shaderport/golden";

interface Port {
  name: string;
  folder: string;
  /** How many frames at a size may make GPU objects. */
  firstFrames: number;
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

/** The same runner, which is given a wrong frame before each right one, and throws if a steady frame makes GPU objects. */
function watched({ REQUIREMENTS, Runner }: RunnerModule, firstFrames: number, objects: () => number): RunnerModule {
  class Watched extends Runner {
    private readonly tiny: GPUTexture;
    private framesAtSize = 0;
    private sizes = "";

    constructor(...all: ConstructorParameters<typeof Runner>) {
      super(...all);
      this.tiny = all[0].createTexture({ size: [3, 1], format: "r8uint", usage: GPUTextureUsage.TEXTURE_BINDING });
    }

    resize(...sizes: [[number, number], [number, number]]): void {
      if (String(sizes) !== this.sizes) [this.sizes, this.framesAtSize] = [String(sizes), 0];
      super.resize(...sizes);
    }

    encode(encoder: GPUCommandEncoder, inputs: unknown, frame: unknown): unknown {
      // A refused frame must leave no trace in those that follow.
      const refused = refusal(() => super.encode(encoder, new Proxy({}, { get: () => this.tiny }), frame));
      if (!/`.+` must be \d+x\d+.*, not 3x1/.test(refused)) throw new Error(`a wrong input gave: ${refused}`);
      const before = objects();
      const result = super.encode(encoder, inputs, frame);
      if (++this.framesAtSize > firstFrames && objects() > before) throw new Error(`it made ${objects() - before} GPU objects`);
      return result;
    }
  }
  return { REQUIREMENTS, Runner: Watched };
}

/** Gives each port's summary, or throws. */
export async function run(): Promise<Record<string, string>> {
  const [objects, summaries] = [countObjects(), {} as Record<string, string>];
  const ports: Port[] = await (await fetch("/ports.json")).json();
  for (const { name, folder, firstFrames } of ports) {
    const path = `/${folder}/runner.ts`;
    const port = watched(await import(/* @vite-ignore */ path), firstFrames, objects);
    const golden = await (await fetch(`/${folder}/port.golden`)).arrayBuffer();
    summaries[name] = (await checkRunner((await navigator.gpu.requestAdapter())!, port, golden)).summary;
  }
  return summaries;
}
