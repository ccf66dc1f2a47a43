// A translated library in the tools that web projects use.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { link } from "wesl";
import { command, dawn, repository } from "./support.js";

const shapes = command("translate", "--library", join(repository, "tests/translator/library/shapes.glsl")).stdout;

test("WESL imports it", async (context) => {
  const main = `import package::shapes::{ring_vec2f_f32, edge, HALF_TURN};
    @fragment fn main(@location(0) at: vec2f) -> @location(0) vec4f {
      if at.x > HALF_TURN { return vec4f(edge(ring_vec2f_f32(at, 1.0))); }
      return vec4f();
    }`;
  const linked = await link({ weslSrc: { "main.wesl": main, "shapes.wgsl": shapes } });
  assert.match(linked.dest, /struct Ring/);
  assert.doesNotMatch(linked.dest, /fn wrap/);
  const device = await dawn();
  context.after(() => device.destroy());
  const { messages } = await device.createShaderModule({ code: linked.dest }).getCompilationInfo();
  assert.deepEqual(
    messages.map(({ message }) => message),
    [],
  );
});

test("three.js calls it through wgslFn", async (context) => {
  const device = await dawn();
  const sources = [];
  const createShaderModule = device.createShaderModule.bind(device);
  device.createShaderModule = (descriptor) => {
    sources.push(descriptor.code);
    return createShaderModule(descriptor);
  };
  globalThis.self = { requestAnimationFrame: () => 0, cancelAnimationFrame: () => {} };
  const { WebGPURenderer } = await import("three/webgpu");
  const { Fn, instancedArray, instanceIndex, vec2, wgsl, wgslFn } = await import("three/tsl");
  const canvas = { width: 1, height: 1, style: {}, getContext: () => ({ configure: () => {} }) };
  const renderer = await new WebGPURenderer({ device, canvas }).init();
  context.after(() => device.destroy());

  const ring = wgslFn("fn ring(at: vec2f) -> f32 { return ring_vec2f_f32(at, 1.0); }", [wgsl(shapes)]);
  const results = instancedArray(4, "float");
  device.pushErrorScope("validation");
  renderer.compute(Fn(() => results.element(instanceIndex).assign(ring({ at: vec2(6, 16) })))().compute(4));
  assert.equal((await device.popErrorScope())?.message, undefined);
  const code = sources.find((source) => source.includes("fn ring_vec2f_Ring("));
  const { messages } = await createShaderModule({ code }).getCompilationInfo();
  assert.deepEqual(
    messages.filter(({ type }) => type === "error"),
    [],
  );
});
