// Usage: node --import tsx formats.ts REQUEST.json
// Prints as JSON which uses of formats Dawn takes with each set of features, and its error for a frame of each runner.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { create, globals } from "webgpu";

Object.assign(globalThis, globals);
const gpu = create(["backend=null"]);
const request: { features: GPUFeatureName[][]; formats: GPUTextureFormat[]; runners: string[] } = JSON.parse(
  readFileSync(process.argv[2], "utf8"),
);

async function firstError(device: GPUDevice, work: () => unknown): Promise<string | null> {
  let thrown = null;
  device.pushErrorScope("validation");
  try {
    work();
  } catch (error) {
    thrown = String(error);
  }
  return (await device.popErrorScope())?.message ?? thrown;
}

/** By the variants of `Usage`. */
function uses(device: GPUDevice, format: GPUTextureFormat): Record<string, () => unknown> {
  const { TEXTURE_BINDING, RENDER_ATTACHMENT } = GPUTextureUsage;
  const texture = (usage: number, sampleCount = 1): GPUTexture => device.createTexture({ size: [1, 1], format, usage, sampleCount });
  const layout = (entry: object): GPUBindGroupLayout =>
    device.createBindGroupLayout({ entries: [{ binding: 0, visibility: GPUShaderStage.COMPUTE, ...entry }] });
  const bind = (sampleType: string): GPUBindGroup =>
    device.createBindGroup({
      layout: layout({ texture: { sampleType } }),
      entries: [{ binding: 0, resource: texture(TEXTURE_BINDING).createView() }],
    });
  const module = device.createShaderModule({
    code: "@vertex fn v() -> @builtin(position) vec4f { return vec4f(); } @fragment fn f() -> @location(0) vec4f { return vec4f(); }",
  });
  const fragment = { module, targets: [{ format, blend: { color: {}, alpha: {} } }] };
  return {
    Sample: () => bind(/[us]int/.exec(format)?.[0] ?? "unfilterable-float"),
    Filter: () => bind("float"),
    Draw: () => texture(RENDER_ATTACHMENT),
    Blend: () => device.createRenderPipeline({ layout: "auto", vertex: { module }, fragment }),
    Multisample: () => texture(RENDER_ATTACHMENT, 4),
    Store: () => ["read-only", "write-only"].map((access) => layout({ storageTexture: { access, format } })),
    ReadWrite: () => layout({ storageTexture: { access: "read-write", format } }),
  };
}

const [taken, errors]: [string[][], (string | null)[]] = [[], []];
for (const requiredFeatures of request.features) {
  const [device, own] = [await (await gpu.requestAdapter())!.requestDevice({ requiredFeatures }), [] as string[]];
  for (const format of request.formats) {
    for (const [usage, work] of Object.entries(uses(device, format))) {
      if (!(await firstError(device, work))) own.push(`${format} ${usage}`);
    }
  }
  taken.push(own);
  device.destroy();
}
for (const path of request.runners) {
  const { Runner, REQUIREMENTS } = await import(pathToFileURL(path).href);
  const device = await (await gpu.requestAdapter())!.requestDevice(REQUIREMENTS);
  const image = device.createTexture({ size: [8, 8], format: "rgba16float", usage: GPUTextureUsage.TEXTURE_BINDING });
  const frame = (): void => {
    const encoder = device.createCommandEncoder();
    new Runner(device, [8, 8], [8, 8]).encode(encoder, { image }, { amount: 1 });
    device.queue.submit([encoder.finish()]);
  };
  errors.push(await firstError(device, frame));
  device.destroy();
}
console.log(JSON.stringify({ taken, errors }));
