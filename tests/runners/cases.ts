// Hosts that once got a wrong result from `runner.ts`. Each gives the first number of its result, or the runner's error.

interface Runner {
  encode(encoder: GPUCommandEncoder, inputs: object, frame: object): GPUTexture | undefined;
  /** The buffer of a port that has no result. */
  b: GPUBuffer;
}

interface Host {
  device: GPUDevice;
  encoder: GPUCommandEncoder;
  runner: Runner;
}

/** `earlier` records what comes before `frame`. */
async function outcome(port: string, size: number[], frame: object, earlier?: (host: Host) => void): Promise<number | string> {
  const path = `/shaders/${port}/runner.ts`;
  const { Runner, REQUIREMENTS } = await import(/* @vite-ignore */ path);
  const device = await (await navigator.gpu.requestAdapter())!.requestDevice(REQUIREMENTS);
  device.pushErrorScope("validation");
  const buffer = device.createBuffer({ size: 16, usage: GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ });
  const encoder = device.createCommandEncoder();
  let [texture, refusal]: [GPUTexture?, string?] = [];
  try {
    const runner: Runner = new Runner(device, size, size);
    earlier?.({ device, encoder, runner });
    texture = runner.encode(encoder, {}, frame);
    if (texture) encoder.copyTextureToBuffer({ texture }, { buffer }, [1, 1]);
    else encoder.copyBufferToBuffer(runner.b, 0, buffer, 0, 4);
  } catch (error) {
    refusal = String(error);
  }
  // A refusal must leave the encoder fit to submit.
  device.queue.submit([encoder.finish()]);
  const error = await device.popErrorScope();
  if (error) throw new Error(`${port}: ${error.message}`);
  await buffer.mapAsync(GPUMapMode.READ);
  const [first] = new (texture ? Float32Array : Uint32Array)(buffer.getMappedRange());
  device.destroy();
  return refusal ?? first;
}

function sixteenFrames({ encoder, runner }: Host): void {
  for (let amount = 1; amount <= 16; amount++) runner.encode(encoder, {}, { amount });
}

function droppedFrame({ device, runner }: Host): void {
  runner.encode(device.createCommandEncoder(), {}, { amount: 7, reset: false });
}

export async function run(): Promise<Record<string, number | string>> {
  const small = [8, 8];
  return {
    "uniform-ring": await outcome("uniform-ring", small, { amount: 17 }, sixteenFrames),
    "dropped-encoder": await outcome("dropped-encoder", small, { amount: 1 }, droppedFrame),
    "dropped-history": await outcome("dropped-history", small, { reset: true }, droppedFrame),
    "large-image-buffer": await outcome("large-image-buffer", [4096, 2160], { amount: 1 }),
    "raised-limit": await outcome("raised-limit", [4096, 2160], { amount: 1 }),
    "wide-texture": await outcome("dropped-encoder", [8193, 1], { amount: 1 }),
    "short-dispatch": await outcome("long-dispatch", small, {}),
    "long-dispatch": await outcome("long-dispatch", [3840, 2160], {}),
    "subgroups-in-browser": await outcome("subgroups-in-browser", small, {}),
    "unused-sampler": await outcome("unused-sampler", small, {}),
    "odd-names": await outcome("odd-names", small, {}),
  };
}
