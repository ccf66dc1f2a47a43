// Reads a texture or a buffer back, with a 32-bit word for each number.
import type { NumberType } from "./file.js";
import { extentOf } from "./inputs.js";

const VIEWS = {
  "1d": { dimension: "1d", load: "at.x" },
  "2d": { dimension: "2d-array", load: "at.xy, at.z" },
  "3d": { dimension: "3d", load: "at" },
} as const;

/** A shader reads the texture, so the GPU decodes each format. `texel` has the type of each channel. */
function unpacker(texture: GPUTexture, texel: NumberType[]): string {
  const { dimension, load } = VIEWS[texture.dimension];
  return `
@group(0) @binding(0) var source: texture_${dimension.replace("-", "_")}<${texel[0]}>;
@group(0) @binding(1) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) at: vec3u) {
  let size = ${texture.dimension === "1d" ? "vec2u(textureDimensions(source), 1)" : "textureDimensions(source).xy"};
  if any(at.xy >= size) { return; }
  let texel = bitcast<vec4u>(textureLoad(source, ${load}, 0));
  let first = ((at.z * size.y + at.y) * size.x + at.x) * ${texel.length};
  for (var channel = 0u; channel < ${texel.length}; channel++) { words[first + channel] = texel[channel]; }
}`;
}

/** Gives a buffer for each level. */
function unpack(device: GPUDevice, encoder: GPUCommandEncoder, texture: GPUTexture, texel: NumberType[]): GPUBuffer[] {
  const module = device.createShaderModule({ code: unpacker(texture, texel) });
  const pipeline = device.createComputePipeline({ layout: "auto", compute: { module } });
  const aspect = texture.format.startsWith("depth") ? "depth-only" : "all";
  return Array.from({ length: texture.mipLevelCount }, (_, baseMipLevel) => {
    const [width, height, layers] = extentOf(texture, baseMipLevel);
    const size = width * height * layers * texel.length * 4;
    const buffer = device.createBuffer({ size, usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC });
    const view = texture.createView({ dimension: VIEWS[texture.dimension].dimension, aspect, baseMipLevel, mipLevelCount: 1 });
    const entries = [view, { buffer }].map((resource, binding) => ({ binding, resource }));
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(Math.ceil(width / 8), Math.ceil(height / 8), layers);
    pass.end();
    return buffer;
  });
}

/** A texture's levels follow one another, and in each its layers. */
export async function read(device: GPUDevice, source: GPUTexture | GPUBuffer, texel: NumberType[]): Promise<ArrayBuffer> {
  const encoder = device.createCommandEncoder();
  const parts = "format" in source ? unpack(device, encoder, source, texel) : [source];
  const size = parts.reduce((sum, part) => sum + part.size, 0);
  const mapped = device.createBuffer({ size, usage: GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ });
  let offset = 0;
  for (const part of parts) {
    encoder.copyBufferToBuffer(part, 0, mapped, offset, part.size);
    offset += part.size;
  }
  device.queue.submit([encoder.finish()]);
  await mapped.mapAsync(GPUMapMode.READ);
  const words = mapped.getMappedRange().slice(0);
  mapped.destroy();
  return words;
}
