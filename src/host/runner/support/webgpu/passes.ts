import { type Extent, getOrInsert, Gpu, roundUp, type Vec4 } from "./device.ts";
import { type AttachmentView, attachmentView, type Bound, colorAttachment, depthAttachment, isSame, type Subresource, Texture, viewOf } from "./textures.ts";

export function createSampler(
  gpu: Gpu,
  label: string,
  filter: GPUFilterMode,
  mipmapFilter: GPUMipmapFilterMode,
  wrap: GPUAddressMode,
  compare: GPUCompareFunction | null,
): Bound {
  const wraps = { addressModeU: wrap, addressModeV: wrap, addressModeW: wrap };
  return gpu.device.createSampler({ label, magFilter: filter, minFilter: filter, mipmapFilter, ...wraps, ...(compare && { compare }) });
}

export type Entry = GPUBindGroupLayoutEntry & { group: number };

/**
 * What a pass made for the resources of its last few runs.
 * History and the host's textures alternate between frames, so several sets stay in use.
 */
export interface PassCache {
  groups: [Bound[], GPUBindGroup[]][];
  views: [Subresource, AttachmentView][];
  /** By binding, one texel that is written in place of a level that a short chain lacks. */
  spares: Subresource[];
}

/** A pass's layouts. */
export class Bindings {
  readonly entries: Entry[];
  readonly #layouts: GPUBindGroupLayout[];
  pipelineLayout: GPUPipelineLayout;
  #hasImmediates = false;
  /** How many sets of bind groups are kept. */
  readonly limit: number;

  /** `runs` is how often the pass can run in a frame. */
  constructor(gpu: Gpu, label: string, runs: number, entries: Entry[]) {
    const length = Math.max(-1, ...entries.map(({ group }) => group)) + 1;
    this.entries = entries;
    this.#layouts = Array.from({ length }, (_, index) =>
      gpu.device.createBindGroupLayout({ label, entries: entries.filter(({ group }) => group === index) }),
    );
    this.pipelineLayout = gpu.device.createPipelineLayout({ label, bindGroupLayouts: this.#layouts });
    this.limit = 12 * runs;
  }

  withImmediates(gpu: Gpu, immediateSize: number): this {
    const descriptor = { label: this.pipelineLayout.label, bindGroupLayouts: this.#layouts, immediateSize };
    this.pipelineLayout = gpu.device.createPipelineLayout(descriptor);
    this.#hasImmediates = true;
    return this;
  }

  /** Older declarations of WebGPU's types have no immediates. */
  setImmediates(gpu: Gpu, pass: GPUComputePassEncoder | GPURenderPassEncoder): void {
    if (this.#hasImmediates) (pass as unknown as { setImmediates(offset: number, data: ArrayBuffer): void }).setImmediates(0, gpu.immediates);
  }

  cache(gpu: Gpu): PassCache {
    const cache = gpu.caches.get(this) ?? { groups: [], views: [], spares: [] };
    gpu.caches.set(this, cache);
    return cache;
  }

  /** `bound` is parallel to the entries. */
  groups(gpu: Gpu, bound: Bound[]): GPUBindGroup[] {
    const create = (layout: GPUBindGroupLayout, index: number): GPUBindGroup => {
      const entries = this.entries.flatMap(({ group, binding, texture, storageTexture }, at) => {
        const [one, dimension] = [bound[at], (texture ?? storageTexture)?.viewDimension ?? "2d"];
        return group === index ? [{ binding, resource: "texture" in one ? viewOf(one, dimension) : one }] : [];
      });
      return gpu.device.createBindGroup({ label: layout.label, layout, entries });
    };
    const matches = (key: Bound[]): boolean => key.every((one, at) => isSame(one, bound[at]));
    return getOrInsert(this.cache(gpu).groups, this.limit, matches, () => [bound, this.#layouts.map(create)]);
  }
}

/** A shader, and its specialization constants by their ids. */
export interface Stage {
  code: string;
  constants?: Record<string, number>;
}

export function createStage(gpu: Gpu, label: string, { code, constants = {} }: Stage): GPUProgrammableStage {
  return { module: gpu.device.createShaderModule({ label, code }), constants };
}

export class ComputePass {
  readonly #bindings: Bindings;
  pipeline!: GPUComputePipeline;

  constructor(gpu: Gpu, label: string, bindings: Bindings, stage: Stage) {
    const descriptor = { label, layout: bindings.pipelineLayout, compute: createStage(gpu, label, stage) };
    this.#bindings = bindings;
    if (!gpu.compiling) this.pipeline = gpu.device.createComputePipeline(descriptor);
    gpu.compiling?.push(gpu.device.createComputePipelineAsync(descriptor).then((made) => (this.pipeline = made)));
  }

  check(gpu: Gpu, workgroups: Extent): void {
    gpu.checkLimit(this.pipeline.label, "maxComputeWorkgroupsPerDimension", roundUp(Math.max(...workgroups)));
  }

  dispatch(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[], [x, y, z]: Extent): void {
    const pass = this.begin(gpu, encoder, bound);
    pass.dispatchWorkgroups(roundUp(x), roundUp(y), roundUp(z));
    pass.end();
  }

  dispatchIndirect(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[], counts: GPUBuffer, offset: number): void {
    const pass = this.begin(gpu, encoder, bound);
    pass.dispatchWorkgroupsIndirect(counts, offset);
    pass.end();
  }

  begin(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[]): GPUComputePassEncoder {
    const pass = encoder.beginComputePass(gpu.timer.describe(this.pipeline.label));
    pass.setPipeline(this.pipeline);
    this.#bindings.setImmediates(gpu, pass);
    this.#bindings.groups(gpu, bound).forEach((group, index) => pass.setBindGroup(index, group));
    return pass;
  }
}

/** A pass whose last workgroup runs in a second dispatch, so that it sees what the others stored. */
export class SplitPass {
  readonly #passes: ComputePass[];

  constructor(gpu: Gpu, label: string, bindings: Bindings, stages: Stage[]) {
    this.#passes = stages.map((stage) => new ComputePass(gpu, label, bindings, stage));
  }

  check(gpu: Gpu, workgroups: Extent): void {
    this.#passes[0].check(gpu, workgroups);
  }

  dispatch(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[], ...workgroups: Extent[]): void {
    // An empty dispatch has no workgroup to hold back.
    if (workgroups[0].some((count) => roundUp(count) < 1)) return;
    const pass = this.#passes[0].begin(gpu, encoder, bound);
    workgroups.forEach(([x, y, z], at) => {
      pass.setPipeline(this.#passes[at].pipeline);
      pass.dispatchWorkgroups(roundUp(x), roundUp(y), roundUp(z));
    });
    pass.end();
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
  readonly label: string;
  readonly bindings: Bindings;
  #pipeline!: GPURenderPipeline;

  constructor(gpu: Gpu, label: string, bindings: Bindings, [vertex, fragment]: [Stage, Stage], raster: Raster) {
    const { vertices, targets, depth, samples } = raster;
    const descriptor = {
      label,
      layout: bindings.pipelineLayout,
      vertex: { ...createStage(gpu, label, vertex), buffers: vertices },
      fragment: { ...createStage(gpu, label, fragment), targets },
      multisample: { count: samples },
      ...(depth && { depthStencil: { format: depth[0], depthCompare: depth[1], depthWriteEnabled: true } }),
    };
    this.label = label;
    this.bindings = bindings;
    if (!gpu.compiling) this.#pipeline = gpu.device.createRenderPipeline(descriptor);
    gpu.compiling?.push(gpu.device.createRenderPipelineAsync(descriptor).then((made) => (this.#pipeline = made)));
  }

  /** Begins the pass, with its pipeline and bind groups set. */
  begin(gpu: Gpu, encoder: GPUCommandEncoder, bound: Bound[], targets: Attachment[], depth: Attachment): GPURenderPassEncoder {
    const [{ views }, limit] = [this.bindings.cache(gpu), this.bindings.limit * (targets.length + 1)];
    const viewed = (part: Subresource): AttachmentView =>
      getOrInsert(views, limit, (key) => isSame(key, part), () => [part, attachmentView(part)]);
    const pass = encoder.beginRenderPass({
      ...gpu.timer.describe(this.label),
      colorAttachments: targets.map((target) => target && colorAttachment(viewed(target[0]), target[1])),
      ...(depth && { depthStencilAttachment: depthAttachment(viewed(depth[0]), depth[0].format, depth[1]) }),
    });
    pass.setPipeline(this.#pipeline);
    this.bindings.setImmediates(gpu, pass);
    this.bindings.groups(gpu, bound).forEach((group, index) => pass.setBindGroup(index, group));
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
  const bindings = new Bindings(gpu, "generate levels", 14 * layers, [
    { group: 0, binding: 0, visibility: GPUShaderStage.FRAGMENT, texture: { sampleType: "unfilterable-float" } },
  ]);
  const stage = { code: MEAN_OF_FOUR };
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
