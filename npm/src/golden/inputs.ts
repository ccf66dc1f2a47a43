// Makes a runner's `Inputs` from a golden frame.
import type { Draw, Frame, Golden, Input, TextureShape } from "./file.js";

const DRAW_DEPTH = `
@group(0) @binding(0) var depths: texture_2d<f32>;

@vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
  return vec4f(vec2f(vec2u(index & 1, index >> 1)) * 4 - 1, 0, 1);
}

@fragment fn depth(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 {
  return textureLoad(depths, vec2u(at.xy), 0).r;
}`;

export class Inputs {
  /** By field and shape. They are kept from frame to frame, as a host keeps its own. */
  readonly #kept = new Map<string, GPUTexture | GPUBuffer>();
  readonly #device: GPUDevice;
  readonly #blobs: Golden["blobs"];

  constructor(device: GPUDevice, blobs: Golden["blobs"]) {
    [this.#device, this.#blobs] = [device, blobs];
  }

  of({ inputs, draws }: Frame): Record<string, unknown> {
    return Object.fromEntries([
      ...Object.entries(inputs).map(([field, input]) => [field, this.#input(field, input)]),
      ...Object.entries(draws).map(([field, draw]) => [field, this.#draw(field, draw)]),
    ]);
  }

  #keep<T extends GPUTexture | GPUBuffer>(key: unknown[], create: () => T): T {
    const text = JSON.stringify(key);
    if (!this.#kept.has(text)) this.#kept.set(text, create());
    return this.#kept.get(text) as T;
  }

  #input(field: string, { texture: shape, blob }: Input): GPUTexture | GPUBuffer {
    if (!shape) return this.#buffer(field, blob, GPUBufferUsage.STORAGE | GPUBufferUsage.INDIRECT | GPUBufferUsage.COPY_SRC);
    const texture = this.#texture(field, shape);
    const isDepth = shape.format.startsWith("depth");
    const written = isDepth ? this.#texture(field, { ...shape, format: "r32float" }) : texture;
    for (let [mipLevel, offset] = [0, 0]; mipLevel < shape.mipLevelCount; mipLevel++) {
      const [width, height, layers] = extentOf(texture, mipLevel);
      const layout = { offset, bytesPerRow: width * shape.texelBytes, rowsPerImage: height };
      this.#device.queue.writeTexture({ texture: written, mipLevel }, this.#blobs[blob]!, layout, [width, height, layers]);
      offset += layout.bytesPerRow * height * layers;
    }
    if (isDepth) drawDepth(this.#device, written, texture);
    return texture;
  }

  #texture(label: string, shape: TextureShape): GPUTexture {
    const { TEXTURE_BINDING, COPY_DST, COPY_SRC, RENDER_ATTACHMENT, STORAGE_BINDING } = GPUTextureUsage;
    const usage = TEXTURE_BINDING | COPY_DST | COPY_SRC | (shape.isAttachment ? RENDER_ATTACHMENT : 0) | (shape.isStorage ? STORAGE_BINDING : 0);
    return this.#keep([label, shape], () => this.#device.createTexture({ ...shape, label, usage }));
  }

  #buffer(label: string, blob: number, usage: GPUBufferUsageFlags): GPUBuffer {
    const bytes = this.#blobs[blob]!;
    const descriptor = { label, size: bytes.length, usage: usage | GPUBufferUsage.COPY_DST };
    const buffer = this.#keep([descriptor], () => this.#device.createBuffer(descriptor));
    this.#device.queue.writeBuffer(buffer, 0, bytes);
    return buffer;
  }

  #draw(field: string, { blobs, counts }: Draw): (pass: GPURenderPassEncoder) => void {
    const buffers = blobs.map((blob, slot) => this.#buffer(`${field} ${slot}`, blob, GPUBufferUsage.VERTEX));
    return (pass) => {
      buffers.forEach((buffer, slot) => pass.setVertexBuffer(slot, buffer));
      if (counts) pass.draw(...counts);
    };
  }
}

export function extentOf(texture: GPUTexture, level: number): [number, number, number] {
  const halved = (side: number): number => Math.max(1, side >> level);
  const layers = texture.depthOrArrayLayers;
  return [halved(texture.width), halved(texture.height), texture.dimension === "3d" ? halved(layers) : layers];
}

/** WebGPU copies nothing into a depth texture of more than 16 bits. */
function drawDepth(device: GPUDevice, from: GPUTexture, to: GPUTexture): void {
  const module = device.createShaderModule({ code: DRAW_DEPTH });
  const depthStencil = { format: to.format, depthWriteEnabled: true, depthCompare: "always" } as const;
  const pipeline = device.createRenderPipeline({ layout: "auto", vertex: { module }, fragment: { module, targets: [] }, depthStencil });
  const stencil = to.format.includes("stencil") && ({ stencilLoadOp: "clear", stencilStoreOp: "store" } as const);
  const encoder = device.createCommandEncoder();
  for (let baseMipLevel = 0; baseMipLevel < to.mipLevelCount; baseMipLevel++) {
    for (let baseArrayLayer = 0; baseArrayLayer < to.depthOrArrayLayers; baseArrayLayer++) {
      const plane = { dimension: "2d", baseMipLevel, mipLevelCount: 1, baseArrayLayer, arrayLayerCount: 1 } as const;
      const pass = encoder.beginRenderPass({
        colorAttachments: [],
        depthStencilAttachment: { view: to.createView(plane), depthLoadOp: "load", depthStoreOp: "store", ...stencil },
      });
      const entries = [{ binding: 0, resource: from.createView(plane) }];
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
      pass.draw(3);
      pass.end();
    }
  }
  device.queue.submit([encoder.finish()]);
}
