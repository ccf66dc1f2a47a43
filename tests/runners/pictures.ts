// Draws into textures of any format, and reads them as a shader would.

export const DRAWN = GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.RENDER_ATTACHMENT;

/** One level and layer of a texture. */
export interface Plane {
  texture: GPUTexture;
  level?: number;
  layer?: number;
}

export function viewOf({ texture, level = 0, layer = 0 }: Plane): GPUTextureView {
  return texture.createView({ dimension: "2d", baseMipLevel: level, mipLevelCount: 1, baseArrayLayer: layer, arrayLayerCount: 1 });
}

export class Painter {
  constructor(readonly device: GPUDevice) {}

  blank(format: GPUTextureFormat, [width, height, layers = 1, mipLevelCount = 1]: number[], usage = DRAWN): GPUTexture {
    const viewFormats: GPUTextureFormat[] = format === "rgba8unorm" ? ["rgba8unorm-srgb"] : [];
    return this.device.createTexture({ format, size: [width, height, layers], mipLevelCount, usage, viewFormats });
  }

  /** `value` is a `vec4f` in WGSL, of the texel's place `p` and of the texture `source`. */
  paint(plane: Plane, value: string, source: Plane = { texture: this.blank("r8unorm", [1, 1]) }): void {
    const [{ device }, { format }, view] = [this, plane.texture, viewOf(plane)];
    const isDepth = format.startsWith("depth");
    const code = `
      @group(0) @binding(0) var source: texture_2d<f32>;
      @vertex fn v(@builtin(vertex_index) n: u32) -> @builtin(position) vec4f {
        return vec4f(f32(n & 1) * 4 - 1, f32(n & 2) * 2 - 1, 0, 1);
      }
      @fragment fn f(@builtin(position) at: vec4f) -> ${isDepth ? "@builtin(frag_depth) f32" : "@location(0) vec4f"} {
        _ = textureDimensions(source);
        let p = floor(at.xy);
        return (${value}).${isDepth ? "r" : "rgba"};
      }`;
    const module = device.createShaderModule({ code });
    const pipeline = device.createRenderPipeline({
      layout: "auto",
      vertex: { module },
      fragment: { module, targets: isDepth ? [] : [{ format }] },
      ...(isDepth && { depthStencil: { format, depthCompare: "always", depthWriteEnabled: true } }),
    });
    const encoder = device.createCommandEncoder();
    const depth = { view, depthLoadOp: "load", depthStoreOp: "store", stencilReadOnly: format.endsWith("stencil8") } as const;
    const pass = encoder.beginRenderPass({
      colorAttachments: isDepth ? [] : [{ view, loadOp: "load", storeOp: "store" }],
      ...(isDepth && { depthStencilAttachment: depth }),
    });
    pass.setPipeline(pipeline);
    const entries = [{ binding: 0, resource: viewOf(source) }];
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.draw(3);
    pass.end();
    device.queue.submit([encoder.finish()]);
  }

  /** A flat texture that holds `value`. */
  painted(format: GPUTextureFormat, size: number[], value: string): GPUTexture {
    const texture = this.blank(format, size);
    this.paint({ texture }, value);
    return texture;
  }

  /** `copy` fills a buffer of so many bytes. */
  async read(size: number, copy: (encoder: GPUCommandEncoder, buffer: GPUBuffer) => void): Promise<ArrayBuffer> {
    const buffer = this.device.createBuffer({ size, usage: GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ });
    const encoder = this.device.createCommandEncoder();
    copy(encoder, buffer);
    this.device.queue.submit([encoder.finish()]);
    await buffer.mapAsync(GPUMapMode.READ);
    return buffer.getMappedRange();
  }

  /** Throws unless each texel of the plane, which is at most 16 wide, is within `tolerance` of `value`. */
  async expect(plane: Plane, value: string, tolerance: number): Promise<void> {
    const size = [plane.texture.width, plane.texture.height];
    const texture = this.blank("rgba32float", size, DRAWN | GPUTextureUsage.COPY_SRC);
    // A draw that failed would leave zeros.
    this.paint({ texture }, `1 + abs(textureLoad(source, vec2u(p), 0) - (${value}))`, plane);
    const bytes = await this.read(256 * size[1], (encoder, buffer) => encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 256 }, size));
    const errors = [...new Float32Array(bytes)].filter((_, at) => at % 64 < 4 * size[0]).map((own) => own - 1);
    if (!errors.every((error) => Math.abs(error) <= tolerance)) throw new Error(`not ${value}: off by ${errors.map((own) => own.toFixed(3))}`);
  }
}
