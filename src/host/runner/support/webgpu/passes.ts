import { type Extent, getOrInsert, Gpu, roundUp, type Vec4 } from "./device.ts";
import { attachmentView, type Bound, colorAttachment, depthAttachment, isSame, type Subresource, Texture, viewOf } from "./textures.ts";

export function createSampler(
  gpu: Gpu,
  filter: GPUFilterMode,
  mipmapFilter: GPUMipmapFilterMode,
  wrap: GPUAddressMode,
  compare: GPUCompareFunction | null,
): Bound {
  const wraps = { addressModeU: wrap, addressModeV: wrap, addressModeW: wrap };
  return gpu.device.createSampler({ magFilter: filter, minFilter: filter, mipmapFilter, ...wraps, ...(compare && { compare }) });
}

export type Entry = GPUBindGroupLayoutEntry & { group: number };

/** A pass's layouts, and the bind groups for the resources of its last few runs. */
export class Bindings {
  readonly entries: Entry[];
  readonly #layouts: GPUBindGroupLayout[];
  /** History and the host's textures alternate between frames, so several sets stay in use. */
  readonly cache: [Bound[], GPUBindGroup[]][] = [];
  readonly limit: number;

  /** `runs` is how often the pass can run in a frame. */
  constructor(gpu: Gpu, runs: number, entries: Entry[]) {
    const length = Math.max(-1, ...entries.map(({ group }) => group)) + 1;
    this.entries = entries;
    this.#layouts = Array.from({ length }, (_, index) =>
      gpu.device.createBindGroupLayout({ entries: entries.filter(({ group }) => group === index) }),
    );
    this.limit = 12 * runs;
  }

  pipelineLayout(gpu: Gpu): GPUPipelineLayout {
    return gpu.device.createPipelineLayout({ bindGroupLayouts: this.#layouts });
  }

  /** `bound` is parallel to the entries. */
  groups(gpu: Gpu, bound: Bound[]): GPUBindGroup[] {
    const create = (layout: GPUBindGroupLayout, index: number): GPUBindGroup => {
      const entries = this.entries.flatMap(({ group, binding, texture, storageTexture }, at) => {
        const [one, dimension] = [bound[at], (texture ?? storageTexture)?.viewDimension ?? "2d"];
        return group === index ? [{ binding, resource: "texture" in one ? viewOf(one, dimension) : one }] : [];
      });
      return gpu.device.createBindGroup({ layout, entries });
    };
    const matches = (key: Bound[]): boolean => key.every((one, at) => isSame(one, bound[at]));
    return getOrInsert(this.cache, this.limit, matches, () => [bound, this.#layouts.map(create)]);
  }
}

/** `constants` are its specialization constants, by their ids. */
export function createStage(gpu: Gpu, code: string, constants: Record<string, number> = {}): GPUProgrammableStage {
  return { module: gpu.device.createShaderModule({ code }), constants };
}

export class ComputePass {
  readonly #bindings: Bindings;
  readonly #pipeline: GPUComputePipeline;

  constructor(gpu: Gpu, label: string, bindings: Bindings, compute: GPUProgrammableStage) {
    this.#bindings = bindings;
    this.#pipeline = gpu.device.createComputePipeline({ label, layout: bindings.pipelineLayout(gpu), compute });
  }

  clearCache(): void {
    this.#bindings.cache.length = 0;
  }

  check(gpu: Gpu, workgroups: Extent): void {
    gpu.checkLimit(this.#pipeline.label, "maxComputeWorkgroupsPerDimension", roundUp(Math.max(...workgroups)));
  }

  dispatch(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[], [x, y, z]: Extent): void {
    const pass = this.#begin(gpu, encoder, bound);
    pass.dispatchWorkgroups(roundUp(x), roundUp(y), roundUp(z));
    pass.end();
  }

  dispatchIndirect(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[], counts: GPUBuffer, offset: number): void {
    const pass = this.#begin(gpu, encoder, bound);
    pass.dispatchWorkgroupsIndirect(counts, offset);
    pass.end();
  }

  #begin(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[]): GPUComputePassEncoder {
    const pass = encoder.beginComputePass({ label: this.#pipeline.label });
    pass.setPipeline(this.#pipeline);
    this.#bindings.groups(gpu, bound).forEach((group, index) => pass.setBindGroup(index, group));
    return pass;
  }
}

/** What a draw's pipeline has beside its shaders. */
export interface Raster {
  vertices: GPUVertexBufferLayout[];
  targets: (GPUColorTargetState | null)[];
  depth: [GPUTextureFormat, GPUCompareFunction] | null;
  samples: number;
}

/** What is drawn into, and the value that it is cleared to first. */
export type Attachment = [Subresource, Vec4 | null] | null;

export class DrawPass {
  readonly #bindings: Bindings;
  readonly #pipeline: GPURenderPipeline;
  readonly #views: [Subresource, [GPUTextureView, number | null]][] = [];

  constructor(
    gpu: Gpu,
    label: string,
    bindings: Bindings,
    [vertex, fragment]: [GPUProgrammableStage, GPUProgrammableStage],
    { vertices, targets, depth, samples }: Raster,
  ) {
    this.#bindings = bindings;
    this.#pipeline = gpu.device.createRenderPipeline({
      label,
      layout: bindings.pipelineLayout(gpu),
      vertex: { ...vertex, buffers: vertices },
      fragment: { ...fragment, targets },
      multisample: { count: samples },
      ...(depth && { depthStencil: { format: depth[0], depthCompare: depth[1], depthWriteEnabled: true } }),
    });
  }

  clearCache(): void {
    this.#bindings.cache.length = 0;
    this.#views.length = 0;
  }

  /** Begins the pass, with its pipeline and bind groups set. */
  begin(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[], targets: Attachment[], depth: Attachment): GPURenderPassEncoder {
    const limit = this.#bindings.limit * (targets.length + 1);
    const viewed = (part: Subresource): [GPUTextureView, number | null] =>
      getOrInsert(this.#views, limit, (key) => isSame(key, part), () => [part, attachmentView(part)]);
    const pass = encoder.beginRenderPass({
      label: this.#pipeline.label,
      colorAttachments: targets.map((target) => target && colorAttachment(viewed(target[0]), target[1])),
      ...(depth && { depthStencilAttachment: depthAttachment(viewed(depth[0]), depth[1]) }),
    });
    pass.setPipeline(this.#pipeline);
    this.#bindings.groups(gpu, bound).forEach((group, index) => pass.setBindGroup(index, group));
    return pass;
  }
}

export const MEAN_OF_FOUR = `
@group(0) @binding(0) var above: texture_2d<f32>;
@vertex fn corner(@builtin(vertex_index) n: u32) -> @builtin(position) vec4f {
  return vec4f(f32(n & 1u) * 4.0 - 1.0, f32(n & 2u) * 2.0 - 1.0, 0.0, 1.0);
}
@fragment fn mean(@builtin(position) at: vec4f) -> @location(0) vec4f {
  let low = 2u * vec2u(at.xy);
  let high = min(low + 1u, textureDimensions(above) - 1u);
  let upper = textureLoad(above, low, 0) + textureLoad(above, vec2u(high.x, low.y), 0);
  let lower = textureLoad(above, vec2u(low.x, high.y), 0) + textureLoad(above, high, 0);
  return (upper + lower) / 4.0;
}`;

/** The pass for `generateLevels` on a texture of `layers` layers. */
export function createDownsampler(gpu: Gpu, format: GPUTextureFormat, layers: number): DrawPass {
  const bindings = new Bindings(gpu, 14 * layers, [
    { group: 0, binding: 0, visibility: GPUShaderStage.FRAGMENT, texture: { sampleType: "unfilterable-float" } },
  ]);
  const stage = createStage(gpu, MEAN_OF_FOUR);
  return new DrawPass(gpu, "generate levels", bindings, [stage, stage], { vertices: [], targets: [{ format }], depth: null, samples: 1 });
}

export function generateLevels(gpu: Gpu, encoder: GPUCommandEncoder, downsampler: DrawPass, texture: Texture): void {
  for (let level = 1; level < texture.current.mipLevelCount; level++) {
    for (let layer = 0; layer < texture.current.depthOrArrayLayers; layer++) {
      const above = [texture.layer(level - 1, layer)];
      const pass = downsampler.begin(gpu, encoder, above, [texture.target(level, layer, null)], null);
      pass.draw(3);
      pass.end();
    }
  }
}
