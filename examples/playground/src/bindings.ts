// Binds something to all that a shader declares: a pattern to each texture and 8-bit image that is only read, and zeros to the rest.
import type { Resource, Translation } from "shaderport";

/** It divides both sides of the picture an even number of times. */
const SQUARE = 30;
/** For a storage buffer whose last array has no size. */
const STORAGE_BYTES = 1 << 20;
const STAGES = { vertex: 1, fragment: 2, compute: 4 };

export interface Bound {
  declared: Resource;
  entry: GPUBindGroupLayoutEntry;
  object: GPUBuffer | GPUTexture | GPUSampler;
}

/** One for each binding of the pipeline. A texture or an image has the size of the picture. */
export function bindAll(device: GPUDevice, stages: Translation[], size: [number, number]): Bound[] {
  const declarations = stages.flatMap(({ reflection }) => reflection.resources.map((own) => ({ own, stage: reflection.stage })));
  return [...Map.groupBy(declarations, ({ own }) => `${own.group}.${own.binding}`).values()].map((same) => {
    // Each stage declares only the members that it has.
    const bytes = Math.max(...same.map(({ own }) => (own.kind === "buffer" ? own.size : 0)));
    const [declared, visibility] = [same[0].own, same.reduce((all, { stage }) => all | STAGES[stage], 0)];
    const [layout, object] = create(device, declared, bytes, size);
    return { declared, entry: { binding: declared.binding, visibility, ...layout }, object };
  });
}

export function bindGroups(device: GPUDevice, all: Bound[]): { layout: GPUBindGroupLayout; group: GPUBindGroup }[] {
  const count = Math.max(0, ...all.map(({ declared }) => declared.group + 1));
  if (count > device.limits.maxBindGroups) throw new Error(`It needs ${count} bind groups, and this device has fewer.`);
  return Array.from({ length: count }, (_, index) => {
    const members = all.filter(({ declared }) => declared.group === index);
    const layout = device.createBindGroupLayout({ entries: members.map(({ entry }) => entry) });
    const entries = members.map(({ entry, object, declared }) => {
      const resource = object instanceof GPUTexture ? object.createView({ dimension: dimensionOf(declared) }) : object;
      return { binding: entry.binding, resource: resource instanceof GPUBuffer ? { buffer: resource } : resource };
    });
    return { layout, group: device.createBindGroup({ layout, entries }) };
  });
}

export function dimensionOf({ type }: Resource): GPUTextureViewDimension {
  return type.match(/(1d|2d|3d|cube)(_array)?/)?.[0].replace("_", "-") as GPUTextureViewDimension;
}

function create(device: GPUDevice, own: Resource, bytes: number, picture: [number, number]): [Partial<GPUBindGroupLayoutEntry>, Bound["object"]] {
  if (own.type.startsWith("binding_array")) throw new Error("A browser has no arrays of bindings.");
  switch (own.kind) {
    case "buffer": {
      const type = own.written ? "storage" : own.storage ? "read-only-storage" : "uniform";
      const size = 16 * Math.ceil(Math.max(bytes, own.storage ? STORAGE_BYTES : 1) / 16);
      const usage = GPUBufferUsage.COPY_DST | (own.storage ? GPUBufferUsage.STORAGE : GPUBufferUsage.UNIFORM);
      return [{ buffer: { type } }, device.createBuffer({ size, usage })];
    }
    case "sampler": {
      const filter = own.filtering ? "linear" : "nearest";
      const type = own.comparison ? "comparison" : own.filtering ? "filtering" : "non-filtering";
      const compare = own.comparison ? "always" : undefined;
      return [{ sampler: { type } }, device.createSampler({ compare, magFilter: filter, minFilter: filter, addressModeU: "repeat", addressModeV: "repeat" })];
    }
    case "image": {
      const access = !own.written ? "read-only" : own.read ? "read-write" : "write-only";
      const [format, viewDimension] = [own.format as GPUTextureFormat, dimensionOf(own)];
      const usage = GPUTextureUsage.STORAGE_BINDING | GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_DST;
      const image = device.createTexture({ ...shape(viewDimension, picture), format, usage });
      if (!own.written && format === "rgba8unorm") paint(device, image);
      return [{ storageTexture: { access, format, viewDimension } }, image];
    }
    case "texture": {
      const [viewDimension, multisampled] = [dimensionOf(own), own.type.includes("multisampled")];
      const [sampleType, format] = texelsOf(own.type);
      const isDrawn = multisampled || sampleType === "depth";
      const usage = GPUTextureUsage.TEXTURE_BINDING | (isDrawn ? GPUTextureUsage.RENDER_ATTACHMENT : GPUTextureUsage.COPY_DST);
      const texture = device.createTexture({ ...shape(viewDimension, picture), format, usage, sampleCount: multisampled ? 4 : 1 });
      if (!isDrawn) paint(device, texture);
      const type = multisampled && sampleType === "float" ? "unfilterable-float" : sampleType;
      return [{ texture: { sampleType: type, viewDimension, multisampled } }, texture];
    }
  }
}

function texelsOf(type: string): [GPUTextureSampleType, GPUTextureFormat] {
  if (type.includes("depth")) return ["depth", "depth16unorm"];
  if (type.endsWith("<u32>")) return ["uint", "rgba8uint"];
  return type.endsWith("<i32>") ? ["sint", "rgba8sint"] : ["float", "rgba8unorm"];
}

function shape(view: GPUTextureViewDimension, [width, height]: [number, number]): Pick<GPUTextureDescriptor, "size" | "dimension"> {
  const dimension = view === "1d" || view === "3d" ? view : "2d";
  return { dimension, size: view.startsWith("cube") ? [height, height, 6] : [width, view === "1d" ? 1 : height] };
}

/** Squares over a gradient, so that both position and filtering show. */
function paint(device: GPUDevice, texture: GPUTexture): void {
  const { width, height, depthOrArrayLayers } = texture;
  const texels = new Uint8ClampedArray(4 * width * height * depthOrArrayLayers);
  for (let at = 0; at < texels.length / 4; at++) {
    const [x, y] = [at % width, Math.floor(at / width) % height];
    const shade = ((x / SQUARE) ^ (y / SQUARE)) & 1 ? 1 : 0.6;
    const wave = 90 * Math.cos((2 * Math.PI * x) / width);
    texels[4 * at] = shade * (160 + wave);
    texels[4 * at + 1] = shade * (90 + (128 * y) / height);
    texels[4 * at + 2] = shade * (160 - wave);
    texels[4 * at + 3] = 255;
  }
  device.queue.writeTexture({ texture }, texels, { bytesPerRow: 4 * width, rowsPerImage: height }, [width, height, depthOrArrayLayers]);
}
