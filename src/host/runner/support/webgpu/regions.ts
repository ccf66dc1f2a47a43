import { Gpu } from "./device.ts";
import { type Attachment, Bindings, DrawPass } from "./passes.ts";
import { type Region } from "./textures.ts";

export const NEAREST_TEXEL = `
@group(0) @binding(0) var source: texture_2d<NUMBER>;
// The origin and the size of the rectangle that is read, and of the one that is drawn.
@group(0) @binding(1) var<uniform> rectangles: array<vec4u, 2>;
@vertex fn corner(@builtin(vertex_index) n: u32) -> @builtin(position) vec4f {
  return vec4f(f32(n & 1u) * 4.0 - 1.0, f32(n & 2u) * 2.0 - 1.0, 0.0, 1.0);
}
@fragment fn nearest(@builtin(position) at: vec4f) -> OUTPUT {
  let texel = (2u * (vec2u(at.xy) - rectangles[1].xy) + 1u) * rectangles[0].zw / (2u * rectangles[1].zw);
  return textureLoad(source, rectangles[0].xy + texel, 0).CHANNELS;
}`;

/** The pass for `copyRegion` into a texture of this format. */
export function regionPass(gpu: Gpu, format: GPUTextureFormat): DrawPass {
  const label = "copy region";
  return gpu.passFor(label, format, () => createRegionPass(gpu, label, format));
}

export function createRegionPass(gpu: Gpu, label: string, format: GPUTextureFormat): DrawPass {
  const sampleType = format.endsWith("uint") ? "uint" : format.endsWith("sint") ? "sint" : "unfilterable-float";
  const number = { uint: "u32", sint: "i32", "unfilterable-float": "f32" }[sampleType];
  // It runs for each input, each history and the result.
  const bindings = new Bindings(gpu, label, 8, [
    { group: 0, binding: 0, visibility: GPUShaderStage.FRAGMENT, texture: { sampleType } },
    { group: 0, binding: 1, visibility: GPUShaderStage.FRAGMENT, buffer: {} },
  ]);
  const isDepth = format.startsWith("depth");
  const [output, channels] = isDepth ? ["@builtin(frag_depth) f32", "r"] : ["@location(0) vec4<NUMBER>", "rgba"];
  const stage = { code: NEAREST_TEXEL.replace("OUTPUT", output).replace(/NUMBER/g, number).replace("CHANNELS", channels) };
  const targets = [isDepth ? null : { format }];
  return new DrawPass(gpu, label, bindings, [stage, stage], { vertices: [], targets, depth: isDepth ? [format, "always"] : null, samples: 1 });
}

/**
 * Gives each texel of `to` the nearest one of `from`, and leaves the rest of its texture alone.
 * Unlike a copy command, it converts between formats and takes a part of a depth texture.
 */
export function copyRegion(gpu: Gpu, encoder: GPUCommandEncoder, from: Region, to: Region): void {
  const { format } = to.part;
  const copy = regionPass(gpu, format);
  gpu.upload(encoder, gpu.rectangles, new Uint32Array([...from.origin, ...from.size, ...to.origin, ...to.size]).buffer);
  const [bound, isDepth] = [[from.part, { buffer: gpu.rectangles }], format.startsWith("depth")];
  const attachment: Attachment = [to.part, null];
  const pass = copy.begin(gpu, encoder, bound, [isDepth ? null : attachment], isDepth ? attachment : null);
  pass.setScissorRect(...to.origin, ...to.size);
  pass.draw(3);
  pass.end();
}
