// Holds a port's runner.ts to the frames that `shaderport golden` wrote, on any WebGPU.
import { type Likeness, compare } from "./compare.js";
import { type Frame, type Golden, parse } from "./file.js";
import { Inputs } from "./inputs.js";
import { read } from "./read.js";

/** Two drivers filter and round differently, and history carries that on. */
const LEAST_PSNR = 45;
/** They also differ in the pixels that an edge covers, so this share is left out where a port draws geometry. */
const AT_EDGES = 0.005;

type Size = [number, number];

interface Runner {
  resize(renderSize: Size, outputSize: Size): void;
  encode(encoder: GPUCommandEncoder, inputs: unknown, frame: unknown): unknown;
}

/** What `import * as port from "./runner.ts"` gives. */
export interface RunnerModule {
  REQUIREMENTS: GPUDeviceDescriptor;
  Runner: new (device: GPUDevice, renderSize: Size, outputSize: Size) => Runner;
}

export interface Options {
  /** The least PSNR of each output in each frame, in decibels. The default is 45. */
  leastPsnr?: number;
}

/** Of one output in one frame. */
export interface Figure extends Likeness {
  frame: number;
  /** In the manifest. */
  output: string;
}

export interface Report {
  figures: Figure[];
  /** One line with the worst of them. */
  summary: string;
}

/** The runner ran, and did not give the oracle's frames. */
export class MismatchError extends Error {
  override readonly name = "MismatchError";
  readonly figures: Figure[];

  constructor(message: string, figures: Figure[]) {
    super(message);
    this.figures = figures;
  }
}

/**
 * Runs the golden frames through the runner, on a new device of `adapter`.
 * It rejects with a `MismatchError` if an output differs, and with another error if WebGPU or the runner refuses anything.
 */
export async function checkRunner(
  adapter: GPUAdapter,
  port: RunnerModule,
  goldenFile: ArrayBuffer | Uint8Array,
  options: Options = {},
): Promise<Report> {
  const golden = parse(goldenFile);
  const device = await adapter.requestDevice(port.REQUIREMENTS);
  const figures = await run(device, port, golden).finally(() => device.destroy());
  const least = options.leastPsnr ?? LEAST_PSNR;
  const failure = figures.find(({ psnr, integers }) => !(psnr >= least) || integers > 0);
  if (failure) {
    const { output, frame, psnr, integers } = failure;
    const cause = integers > 0 ? `${integers} of its integers differ` : `its PSNR is ${psnr.toFixed(1)} dB, and must be ${least}`;
    throw new MismatchError(`${golden.port}: \`${output}\` is not the oracle's in frame ${frame}: ${cause}`, figures);
  }
  const worst = Math.min(...figures.map(({ psnr }) => psnr));
  const likeness = worst === Infinity ? "equal the oracle's" : `match the oracle's, at ${worst.toFixed(1)} dB or more`;
  return { figures, summary: `${golden.port}: ${golden.frames.length} frames ${likeness}` };
}

/** One triangle covers the whole target. */
function hasGeometry({ draws }: Frame): boolean {
  return Object.values(draws).some(({ counts }) => counts !== null && counts[0] > 3);
}

async function run(device: GPUDevice, port: RunnerModule, golden: Golden): Promise<Figure[]> {
  const [host, figures] = [new Inputs(device, golden.blobs), [] as Figure[]];
  let runner: Runner | undefined;
  for (const [index, frame] of golden.frames.entries()) {
    await withErrors(device, `${golden.port}, frame ${index}`, async () => {
      runner ??= new port.Runner(device, frame.renderSize, frame.outputSize);
      runner.resize(frame.renderSize, frame.outputSize);
      const [encoder, inputs] = [device.createCommandEncoder(), host.of(frame)];
      const result = runner.encode(encoder, inputs, frame.frame);
      device.queue.submit([encoder.finish()]);
      for (const output of frame.outputs) {
        const source = output.field === null ? result : (inputs[output.field] ?? Reflect.get(runner, output.field));
        if (!source) throw new Error(`the runner does not give \`${output.name}\``);
        const [expected, found] = [golden.blobs[output.blob]!.buffer, await read(device, source, output.repeat)];
        if (found.byteLength !== expected.byteLength) {
          throw new Error(`\`${output.name}\` has ${found.byteLength / 4} numbers, and the oracle's has ${expected.byteLength / 4}`);
        }
        figures.push({ frame: index, output: output.name, ...compare(output, expected, found, hasGeometry(frame) ? AT_EDGES : 0) });
      }
    });
  }
  return figures;
}

/** Throws what WebGPU reports of `work`, such as its compiler's errors, or else what `work` throws. */
async function withErrors(device: GPUDevice, place: string, work: () => Promise<void>): Promise<void> {
  const filters = ["validation", "out-of-memory", "internal"] as const;
  filters.forEach((filter) => device.pushErrorScope(filter));
  const thrown = await work().catch((error: Error) => error);
  const reported = await Promise.all(filters.map(() => device.popErrorScope()));
  const cause = reported.find(Boolean) ?? thrown;
  if (cause) throw new Error(`${place}: ${cause.message}`, { cause });
}
