// @ts-check
// Usage: node validate.js FILE.wgsl...
// Prints `rejected FILE:LINE:COLUMN: MESSAGE` for each file that Tint rejects and exits 1 if there is one.
// Any other output is Dawn's own log of warnings.
// A compute module also gets a pipeline for each of its lines `// constants: JSON`.
// The device has no optional feature but those that a file's own `enable` directives name.
import { readFileSync } from "node:fs";
import { create } from "webgpu";

const gpu = create(["backend=null"]);

/** @type {Record<string, GPUFeatureName>} */
const FEATURE_OF_EXTENSION = {
  f16: "shader-f16",
  subgroups: "subgroups",
  clip_distances: "clip-distances",
  dual_source_blending: "dual-source-blending",
  primitive_index: "primitive-index",
};

/** @type {Map<string, GPUDevice>} */
const devices = new Map();

/**
 * @param {string} code
 * @returns {Promise<GPUDevice>}
 */
async function deviceFor(code) {
  const requiredFeatures = [...code.matchAll(/^enable (\w+);/gm)].flatMap(
    ([, extension]) => FEATURE_OF_EXTENSION[extension] ?? [],
  );
  const key = requiredFeatures.join();
  let device = devices.get(key);
  if (!device) {
    const adapter = await gpu.requestAdapter();
    if (!adapter) throw new Error("Dawn's null backend gave no adapter");
    device = await adapter.requestDevice({ requiredFeatures });
    devices.set(key, device);
  }
  return device;
}

/**
 * @param {string} code
 * @returns {Promise<string | undefined>} `LINE:COLUMN: MESSAGE` of the first error
 */
async function firstError(code) {
  const device = await deviceFor(code);
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code });
  for (const [, constants] of code.matchAll(/^\/\/ constants: (.*)$/gm)) {
    device.createComputePipeline({ layout: "auto", compute: { module, constants: JSON.parse(constants) } });
  }
  const error = await device.popErrorScope();
  if (!error) return undefined;
  const { messages } = await module.getCompilationInfo();
  const first = messages.find((message) => message.type === "error");
  const text = (first ?? error).message.split("\n")[0];
  return `${first?.lineNum ?? 0}:${first?.linePos ?? 0}: ${text}`;
}

for (const path of process.argv.slice(2)) {
  const error = await firstError(readFileSync(path, "utf8"));
  if (error) {
    console.log(`rejected ${path}:${error}`);
    process.exitCode = 1;
  }
}
for (const device of devices.values()) device.destroy();
