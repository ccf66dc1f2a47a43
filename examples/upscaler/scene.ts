// Stands in for an engine: it renders colour, reversed depth and UV motion, and shows a texture on a canvas.

export const NEAR = 0.1;
export const FAR = 100;

type Size = readonly [number, number];

const TRIANGLE = `
struct Corner { @builtin(position) pixel: vec4f, @location(0) uv: vec2f }
@vertex fn corner(@builtin(vertex_index) n: u32) -> Corner {
  let uv = vec2f(f32(n & 1u) * 2.0, f32(n & 2u));
  return Corner(vec4f(uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.0, 1.0), uv);
}`;

// A camera circles a ring of thin posts and a striped ball, on a chequered floor.
const SCENE = `${TRIANGLE}
struct View { size: vec2f, jitter: vec2f, angle: f32, before: f32 }
struct Out { @location(0) color: vec4f, @location(1) depth: f32, @location(2) motion: vec2f }
@group(0) @binding(0) var<uniform> view: View;
const SUN = vec3f(0.5, 0.75, -0.43);

fn eye(angle: f32) -> vec3f { return vec3f(5.0 * sin(angle), 1.7, -5.0 * cos(angle)); }
fn axes(angle: f32) -> mat3x3f {
  let ahead = normalize(vec3f(0.0, 0.6, 0.0) - eye(angle));
  let right = normalize(cross(vec3f(0.0, 1.0, 0.0), ahead));
  return mat3x3f(right, cross(right, ahead), ahead);
}
fn lens() -> vec2f { return 0.8 * vec2f(view.size.x / view.size.y, 1.0); }
// How far along the ray it meets a sphere about the origin, or the far plane.
fn meet(origin: vec3f, ray: vec3f, radius: f32) -> f32 {
  let b = dot(origin, ray) / dot(ray, ray);
  let square = b * b - (dot(origin, origin) - radius * radius) / dot(ray, ray);
  return select(${FAR}.0, -b - sqrt(abs(square)), square > 0.0 && b < 0.0);
}

@fragment fn shade(corner: Corner) -> Out {
  let uv = (corner.pixel.xy + view.jitter) / view.size;
  let origin = eye(view.angle);
  let ray = axes(view.angle) * vec3f((uv - 0.5) * lens(), 1.0);
  let centre = vec3f(0.0, 0.9, 0.0);
  var far = select(${FAR}.0, min(-origin.y / ray.y, ${FAR}.0), ray.y < 0.0);
  let ground = origin + far * ray;
  let tile = floor(2.5 * ground.xz);
  var color = mix(vec3f(0.05, 0.07, 0.1), vec3f(0.75, 0.72, 0.65), fract((tile.x + tile.y) / 2.0) * 2.0);
  color *= select(1.0, 0.45, meet(ground - centre, SUN, 0.9) < 50.0);
  color = mix(color, vec3f(0.35, 0.5, 0.75) - 0.8 * max(ray.y, 0.0), min(far / 30.0, 1.0));

  let ball = meet(origin - centre, ray, 0.9);
  if ball < far {
    far = ball;
    let normal = (origin + far * ray - centre) / 0.9;
    let stripe = step(0.0, sin(24.0 * atan2(normal.z, normal.x) + 14.0 * normal.y));
    color = mix(vec3f(0.8, 0.1, 0.05), vec3f(0.95, 0.85, 0.6), stripe) * (0.25 + 0.75 * max(dot(normal, SUN), 0.0));
  }
  for (var post = 0.0; post < 24.0; post += 1.0) {
    let foot = 2.2 * vec3f(sin(post * 0.2618), 0.0, cos(post * 0.2618));
    let hit = meet((origin - foot) * vec3f(1.0, 0.0, 1.0), ray * vec3f(1.0, 0.0, 1.0), 0.014);
    if hit < far && origin.y + hit * ray.y < 1.1 {
      far = hit;
      color = vec3f(0.02, 0.25, 0.12);
    }
  }

  let then = (origin + far * ray - eye(view.before)) * axes(view.before);
  let depth = (1.0 / far - 1.0 / ${FAR}.0) / (1.0 / ${NEAR} - 1.0 / ${FAR}.0);
  return Out(vec4f(color, 1.0), depth, uv - (then.xy / then.z / lens() + 0.5));
}`;

const SHOW = `${TRIANGLE}
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;
@fragment fn show(corner: Corner) -> @location(0) vec4f {
  return vec4f(pow(max(textureSample(picture, bilinear, corner.uv).rgb, vec3f()), vec3f(1.0 / 2.2)), 1.0);
}`;

/** Draws one triangle over its targets. */
class Filter {
  private readonly device: GPUDevice;
  private readonly pipeline: GPURenderPipeline;

  constructor(device: GPUDevice, code: string, formats: GPUTextureFormat[]) {
    const module = device.createShaderModule({ code });
    const targets = formats.map((format) => ({ format }));
    this.device = device;
    this.pipeline = device.createRenderPipeline({ layout: "auto", vertex: { module }, fragment: { module, targets } });
  }

  draw(encoder: GPUCommandEncoder, resources: GPUBindingResource[], targets: GPUTexture[]): void {
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    const pass = encoder.beginRenderPass({
      colorAttachments: targets.map((target) => ({ view: target.createView(), loadOp: "clear", storeOp: "store" })),
    });
    pass.setPipeline(this.pipeline);
    pass.setBindGroup(0, this.device.createBindGroup({ layout: this.pipeline.getBindGroupLayout(0), entries }));
    pass.draw(3);
    pass.end();
  }
}

const FORMATS: GPUTextureFormat[] = ["rgba16float", "r32float", "rg32float"];

export class Scene {
  private readonly device: GPUDevice;
  private readonly filter: Filter;
  private readonly view: GPUBuffer;
  private targets: GPUTexture[] = [];

  constructor(device: GPUDevice) {
    this.device = device;
    this.filter = new Filter(device, SCENE, FORMATS);
    this.view = device.createBuffer({ size: 32, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
  }

  /** Gives its colour, depth and motion. `before` is the camera's angle a frame ago. */
  draw(encoder: GPUCommandEncoder, size: Size, jitter: Size, angle: number, before: number): GPUTexture[] {
    if (this.targets[0]?.width !== size[0]) {
      const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.TEXTURE_BINDING;
      this.targets = FORMATS.map((format) => this.device.createTexture({ size: [...size], format, usage }));
    }
    this.device.queue.writeBuffer(this.view, 0, Float32Array.of(...size, ...jitter, angle, before));
    this.filter.draw(encoder, [{ buffer: this.view }], this.targets);
    return this.targets;
  }
}

export class Screen {
  readonly size: Size;
  private readonly context: GPUCanvasContext;
  private readonly filter: Filter;
  private readonly sampler: GPUSampler;

  constructor(device: GPUDevice, canvas: HTMLCanvasElement) {
    const format = navigator.gpu.getPreferredCanvasFormat();
    this.size = [canvas.width, canvas.height];
    this.context = canvas.getContext("webgpu")!;
    this.context.configure({ device, format });
    this.filter = new Filter(device, SHOW, [format]);
    this.sampler = device.createSampler({ magFilter: "linear", minFilter: "linear" });
  }

  show(encoder: GPUCommandEncoder, picture: GPUTexture): void {
    this.filter.draw(encoder, [picture.createView(), this.sampler], [this.context.getCurrentTexture()]);
  }
}
