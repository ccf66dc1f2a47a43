// A translated shader or pair, ready to draw a frame on a device.
import type { Translation } from "shaderport";
import { type Bound, bindAll, bindGroups, dimensionOf } from "./bindings.ts";
import { meshFor } from "./mesh.ts";
import { type Moment, write } from "./uniforms.ts";
import type { Work } from "./work.ts";

const DEPTH = "depth24plus";
const SHOW_IMAGE = `
@group(0) @binding(0) var image: texture_2d<f32>;
@vertex fn corner(@builtin(vertex_index) n: u32) -> @builtin(position) vec4f {
  return vec4f(f32(n & 1u) * 4.0 - 1.0, f32(n & 2u) * 2.0 - 1.0, 0.0, 1.0);
}
@fragment fn texel(@builtin(position) at: vec4f) -> @location(0) vec4f {
  return textureLoad(image, vec2i(at.xy), 0);
}`;

type Encode = (encoder: GPUCommandEncoder, target: GPUTextureView) => void;

export class Program {
  private readonly device: GPUDevice;
  private readonly stages: Translation[];
  private readonly size: [number, number];
  private readonly format = navigator.gpu.getPreferredCanvasFormat();
  private bound: Bound[] = [];
  private groups: ReturnType<typeof bindGroups> = [];
  /** What it made beside `bound`. */
  private readonly owned: (GPUBuffer | GPUTexture)[] = [];
  private encode: Encode = () => {};

  constructor(device: GPUDevice, stages: Translation[], size: [number, number]) {
    [this.device, this.stages, this.size] = [device, stages, size];
  }

  /** Rejects with the reason why there is no picture. */
  async compile(): Promise<void> {
    const last = this.stages.at(-1);
    if (!last) throw new Error("There is no picture until the shader translates.");

    if (!last.reflection.entryPoint) throw new Error("A library has no entry point, and so no picture.");
    if (last.reflection.stage === "vertex") throw new Error("Add a fragment shader as its partner to see a picture.");
    this.bound = bindAll(this.device, this.stages, this.size);
    this.groups = bindGroups(this.device, this.bound);
    const layout = this.device.createPipelineLayout({ bindGroupLayouts: this.groups.map((own) => own.layout) });
    this.encode = await (last.reflection.stage === "compute" ? this.dispatching(last, layout) : this.drawing(last, layout));
  }

  draw(target: GPUTextureView, values: Work["values"], moment: Moment): void {
    const uniforms = this.stages.flatMap((stage) => stage.uniforms);
    for (const { declared, object } of this.bound) {
      const own = uniforms.filter(({ group, binding }) => group === declared.group && binding === declared.binding);
      if (own.length === 0 || !(object instanceof GPUBuffer)) continue;
      const bytes = new DataView(new ArrayBuffer(object.size));
      for (const uniform of own) write(bytes, uniform, uniforms, values, moment);
      this.device.queue.writeBuffer(object, 0, bytes);
    }
    const encoder = this.device.createCommandEncoder();
    this.encode(encoder, target);
    this.device.queue.submit([encoder.finish()]);
  }

  destroy(): void {
    for (const object of [...this.owned, ...this.bound.map((own) => own.object)]) {
      if ("destroy" in object) object.destroy();
    }
  }

  private async drawing(fragment: Translation, layout: GPUPipelineLayout): Promise<Encode> {
    const { device, format } = this;
    const vertex = this.stages.length > 1 ? this.stages[0] : undefined;
    const mesh = vertex?.reflection.inputs.length
      ? meshFor(vertex.reflection.inputs, vertex.uniforms.some(({ offsets }) => offsets.length === 16))
      : undefined;
    // The first output is the picture. WebGPU lets the others go nowhere.
    const [shown] = fragment.reflection.outputs.toSorted((a, b) => a.location - b.location);
    if (!shown?.type.startsWith("vec4f")) throw new Error("Its first output is no colour, so it has no picture.");
    const before = Array<null>(shown.location).fill(null);
    const pipeline = await device.createRenderPipelineAsync({
      layout,
      vertex: { module: device.createShaderModule({ code: vertex?.wgsl ?? fragment.fullscreenVertex! }), buffers: mesh ? [mesh.layout] : [] },
      fragment: { module: device.createShaderModule({ code: fragment.wgsl }), targets: [...before, { format }] },
      depthStencil: { format: DEPTH, depthCompare: "less-equal", depthWriteEnabled: true },
    });
    const depth = device.createTexture({ size: this.size, format: DEPTH, usage: GPUTextureUsage.RENDER_ATTACHMENT });
    const vertices = device.createBuffer({ size: mesh?.data.byteLength ?? 0, usage: GPUBufferUsage.VERTEX | GPUBufferUsage.COPY_DST });
    if (mesh) device.queue.writeBuffer(vertices, 0, mesh.data);
    this.owned.push(depth, vertices);
    return (encoder, view) => {
      const pass = encoder.beginRenderPass({
        colorAttachments: [...before, { view, loadOp: "clear", storeOp: "store" }],
        depthStencilAttachment: { view: depth.createView(), depthClearValue: 1, depthLoadOp: "clear", depthStoreOp: "discard" },
      });
      pass.setPipeline(pipeline);
      this.groups.forEach(({ group }, index) => pass.setBindGroup(index, group));
      if (mesh) pass.setVertexBuffer(0, vertices);
      pass.draw(mesh?.vertices ?? 3);
      pass.end();
    };
  }

  /** One invocation for each texel of the first image that it writes, which is then shown. */
  private async dispatching({ wgsl, reflection }: Translation, layout: GPUPipelineLayout): Promise<Encode> {
    const { device, format } = this;
    const isShown = ({ declared }: Bound) => declared.kind === "image" && declared.written && dimensionOf(declared) === "2d" && !declared.format.endsWith("int");
    const image = this.bound.find(isShown)?.object as GPUTexture | undefined;
    if (!image) throw new Error("It writes no 2D image of floats, so it has no picture.");
    const pipeline = await device.createComputePipelineAsync({ layout, compute: { module: device.createShaderModule({ code: wgsl }) } });
    const module = device.createShaderModule({ code: SHOW_IMAGE });
    const showing = await device.createRenderPipelineAsync({ layout: "auto", vertex: { module }, fragment: { module, targets: [{ format }] } });
    const source = device.createBindGroup({ layout: showing.getBindGroupLayout(0), entries: [{ binding: 0, resource: image.createView() }] });
    const [across, down] = this.size.map((side, axis) => Math.ceil(side / reflection.workgroupSize![axis]));
    return (encoder, view) => {
      const computing = encoder.beginComputePass();
      computing.setPipeline(pipeline);
      this.groups.forEach(({ group }, index) => computing.setBindGroup(index, group));
      computing.dispatchWorkgroups(across, down);
      computing.end();
      const pass = encoder.beginRenderPass({ colorAttachments: [{ view, loadOp: "clear", storeOp: "store" }] });
      pass.setPipeline(showing);
      pass.setBindGroup(0, source);
      pass.draw(3);
      pass.end();
    };
  }
}
