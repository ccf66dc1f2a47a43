// Usage: node --import tsx pipelines.ts PORTS.json
// Creates each port's pipelines in Dawn from its host description, on a device with just the
// features and limits that the description asks for.
// Prints `created PORT: PASS` or `rejected PORT: PASS: MESSAGE` for each pass.
import { readFileSync } from "node:fs";
import { create } from "webgpu";

type Layout =
  | { kind: "buffer"; type: GPUBufferBindingType; min_binding_size: number }
  | { kind: "texture"; sample_type: GPUTextureSampleType; view_dimension: GPUTextureViewDimension; multisampled: boolean }
  | { kind: "storage-texture"; access: GPUStorageTextureAccess; format: GPUTextureFormat; view_dimension: GPUTextureViewDimension }
  | { kind: "sampler"; type: GPUSamplerBindingType };

interface Binding {
  group: number;
  binding: number;
  visibility: (keyof typeof STAGES)[];
  layout: Layout;
}

interface Blend {
  operation: GPUBlendOperation;
  source: GPUBlendFactor;
  destination: GPUBlendFactor;
  source_alpha: GPUBlendFactor;
  destination_alpha: GPUBlendFactor;
}

interface Pass {
  name: string;
  stage: string;
  bindings: Binding[];
  targets: { location: number; format: GPUTextureFormat | null; blend: Blend | null }[];
  vertex_buffers: {
    stride: number;
    per_instance: boolean;
    attributes: { location: number; offset: number; format: GPUVertexFormat }[];
  }[];
  depth: { format: GPUTextureFormat; compare: GPUCompareFunction } | null;
  samples: number;
  overrides: { id: number; value: number | null }[];
  limits: Record<string, number>;
}

interface Port {
  name: string;
  /** By a browser's names. */
  features: GPUFeatureName[];
  passes: Pass[];
  files: Record<string, string>;
}

const STAGES = { vertex: 1, fragment: 2, compute: 4 };
const gpu = create(["backend=null"]);

function layoutEntry({ binding, visibility, layout }: Binding): GPUBindGroupLayoutEntry {
  const entry = { binding, visibility: visibility.reduce((all, stage) => all | STAGES[stage], 0) };
  switch (layout.kind) {
    case "buffer":
      return { ...entry, buffer: { type: layout.type, minBindingSize: layout.min_binding_size } };
    case "texture": {
      const { sample_type: sampleType, view_dimension: viewDimension, multisampled } = layout;
      return { ...entry, texture: { sampleType, viewDimension, multisampled } };
    }
    case "storage-texture": {
      const { access, format, view_dimension: viewDimension } = layout;
      return { ...entry, storageTexture: { access, format, viewDimension } };
    }
    case "sampler":
      return { ...entry, sampler: { type: layout.type } };
  }
}

function blendState(blend: Blend): GPUBlendState {
  const { operation } = blend;
  return {
    color: { operation, srcFactor: blend.source, dstFactor: blend.destination },
    alpha: { operation, srcFactor: blend.source_alpha, dstFactor: blend.destination_alpha },
  };
}

function upTo(numbers: number[]): number[] {
  return Array.from({ length: Math.max(-1, ...numbers) + 1 }, (_, index) => index);
}

function createPipeline(device: GPUDevice, port: Port, pass: Pass): void {
  const bindGroupLayouts = upTo(pass.bindings.map(({ group }) => group)).map((index) =>
    device.createBindGroupLayout({ entries: pass.bindings.filter(({ group }) => group === index).map(layoutEntry) }),
  );
  const layout = device.createPipelineLayout({ bindGroupLayouts });
  const stage = (file: string): GPUProgrammableStage => {
    const code = port.files[file];
    const own = pass.overrides.filter(({ id, value }) => value !== null && code.includes(`@id(${id})`));
    const constants = Object.fromEntries(own.map(({ id, value }) => [id, Number(value)]));
    return { module: device.createShaderModule({ code }), constants };
  };
  if (pass.stage === "compute") {
    device.createComputePipeline({ layout, compute: stage(`${pass.name}.wgsl`) });
    return;
  }
  const buffers = pass.vertex_buffers.map((buffer): GPUVertexBufferLayout => ({
    arrayStride: buffer.stride,
    stepMode: buffer.per_instance ? "instance" : "vertex",
    attributes: buffer.attributes.map(({ location, offset, format }) => ({ shaderLocation: location, offset, format })),
  }));
  const targets = upTo(pass.targets.map(({ location }) => location)).map((index) => {
    const target = pass.targets.find(({ location }) => location === index);
    return target?.format ? { format: target.format, ...(target.blend && { blend: blendState(target.blend) }) } : null;
  });
  const { depth } = pass;
  device.createRenderPipeline({
    layout,
    vertex: { ...stage(`${pass.name}.vert.wgsl`), buffers },
    fragment: { ...stage(`${pass.name}.wgsl`), targets },
    multisample: { count: pass.samples },
    ...(depth && { depthStencil: { format: depth.format, depthCompare: depth.compare, depthWriteEnabled: true } }),
  });
}

async function firstError(port: Port, pass: Pass): Promise<string | undefined> {
  const adapter = await gpu.requestAdapter();
  if (!adapter) throw new Error("Dawn's null backend gave no adapter");
  const camelCase = (name: string): string => name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  const limits = Object.entries(pass.limits).map(([name, needed]) => [camelCase(name), needed] as const);
  // A limit below the default is raised to it.
  const requiredLimits = Object.fromEntries(limits.filter(([name]) => name in adapter.limits));
  const device = await adapter.requestDevice({ requiredFeatures: port.features, requiredLimits });
  device.pushErrorScope("validation");
  createPipeline(device, port, pass);
  const error = await device.popErrorScope();
  device.destroy();
  return error?.message.replaceAll(/\s*\n\s*/g, " ");
}

const ports: Port[] = JSON.parse(readFileSync(process.argv[2], "utf8"));
for (const port of ports) {
  for (const pass of port.passes) {
    const error = await firstError(port, pass).catch(String);
    console.log(error ? `rejected ${port.name}: ${pass.name}: ${error}` : `created ${port.name}: ${pass.name}`);
  }
}
