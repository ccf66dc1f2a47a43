// What an engine asks of `runner.ts`. `wgpu/engine.rs` asks the same of `runner.rs`.
import type * as Temporal from "../../shaders/temporal/runner.ts";
import { DRAWN, Painter, viewOf } from "./pictures.ts";

type Given = GPUTexture | Temporal.View;

interface Runner extends Pick<Temporal.Runner, "setTimestamps" | "timedPasses" | "destroy" | "resize" | "setRenderSize" | "freeOldSizes"> {
  encode(encoder: GPUCommandEncoder, inputs: object, frame: object, target?: Given): GPUTexture;
  seen: GPUTexture;
}

const SIZE = [6, 4];
/** What each input holds. */
const RAMP = "vec4f((1 + p.x + 6 * p.y) / 32)";
const origin = [3, 2] as const;
const [HALF, BYTE] = [1e-3, 6e-3];

/** What `engine-draw` makes of the ramps in its `frame`th frame. */
const seen = (frame: number): string => `vec4f(${RAMP}.r, (19 + p.x) / 32, ${RAMP}.r, ${frame} / 8.0)`;
/** The same value in a viewport at `origin`. */
const moved = (value: string): string => value.replaceAll("p.x", "(p.x - 3)").replaceAll("p.y", "(p.y - 2)");
const WIDE_RAMP = "vec4f((1 + p.x + 8 * p.y) / 64)";

/** What a texture of the size `now` holds, that was resampled from a wide ramp of the size `before`. */
function resampled(before: readonly number[], now: readonly number[]): string {
  const [x, y] = ["p.x", "p.y"].map((at, axis) => `f32((2 * u32(${at}) + 1) * ${before[axis]} / (2 * ${now[axis]}))`);
  return `(1 + ${x} + 8 * ${y}) / 64`;
}

const refusal = (work: () => void): Promise<unknown> => (async () => work())().catch(String);
const load = (port: string) => import(/* @vite-ignore */ `/shaders/${port}/runner.ts`);

function same(found: unknown, expected: unknown): void {
  if (found !== expected) throw new Error(`expected ${expected}, found ${found}`);
}

/** Every GPU object and pass that is made, by the method that made it. */
const made: [string, { label: string }][] = [];
for (const owner of [GPUDevice, GPUTexture, GPUCommandEncoder].map((own) => own.prototype as unknown as Record<string, (...all: unknown[]) => never>)) {
  for (const name of Object.keys(owner).filter((key) => /^(create|begin)/.test(key))) {
    const create = owner[name];
    owner[name] = function (this: unknown, ...all: unknown[]): never {
      const object = create.apply(this, all);
      made.push([name, name.endsWith("Async") ? (all[0] as never) : object]);
      return object;
    };
  }
}

/** The methods that `work` calls to make objects. It throws if one has no label. */
async function madeBy(work: () => unknown): Promise<string[]> {
  made.length = 0;
  await work();
  same(made.find(([, object]) => !object.label)?.[0], undefined);
  return made.map(([name]) => name).filter((name) => name.startsWith("create"));
}

class Host extends Painter {
  /** It tells its passes. */
  async start(port = "engine-draw"): Promise<Runner> {
    const runner: Runner = new (await load(port)).Runner(this.device, SIZE, SIZE);
    runner.setTimestamps({ querySet: this.device.createQuerySet({ label: "times", type: "timestamp", count: 16 }) });
    return runner;
  }

  ramps(formats: GPUTextureFormat[] = ["rgba16float", "r32float", "rg32float"]): GPUTexture[] {
    return formats.map((format) => this.painted(format, SIZE, RAMP));
  }

  /** Submits a frame, and gives its passes or its error. */
  submit(runner: Runner, [color, depth, motion]: Given[], target?: Given): string {
    const encoder = this.device.createCommandEncoder({ label: "frame" });
    try {
      runner.encode(encoder, { color, depth, motion }, {}, target);
      return runner.timedPasses.join(", ");
    } catch (error) {
      return (error as Error).message;
    } finally {
      this.device.queue.submit([encoder.finish()]);
    }
  }
}

const TESTS: Record<string, (host: Host) => Promise<void>> = {
  async "an engine's formats are read with no copy"(host) {
    const runner = await host.start();
    const all: GPUTextureFormat[][] = [
      ["rgba8unorm-srgb", "depth24plus", "rg16float"],
      ["bgra8unorm-srgb", "depth24plus-stencil8", "rgba16float"],
      ["rgb10a2unorm", "depth32float", "rgba32float"],
    ];
    for (const [index, formats] of all.entries()) {
      same(host.submit(runner, host.ramps(formats)), "look");
      await host.expect({ texture: runner.seen }, seen(index + 1), BYTE);
    }
  },

  async "views, layers and levels are read with no copy"(host) {
    const color = { texture: host.blank("rgba8unorm", SIZE, DRAWN | GPUTextureUsage.STORAGE_BINDING), format: "rgba8unorm-srgb" } as const;
    const depth = { texture: host.blank("depth24plus-stencil8", [12, 8, 3, 2]), level: 1, layer: 2 };
    const motion = { texture: host.blank("rg16float", [6, 4, 2]), layer: 1 };
    host.paint(color, `1.055 * pow(${RAMP}, vec4f(1 / 2.4)) - 0.055`);
    for (const plane of [depth, motion]) host.paint(plane, RAMP);
    const runner = await host.start();
    same(host.submit(runner, [color, depth, { texture: motion.texture, view: viewOf(motion) }]), "look");
    await host.expect({ texture: runner.seen }, seen(1), BYTE);
  },

  async "a viewport is read as a texture of its size"(host) {
    const formats = ["rgba16float", "depth24plus-stencil8", "rg16float"] as const;
    const inputs = formats.map((format) => ({ texture: host.painted(format, [11, 7], moved(RAMP)), origin }));
    const runner = await host.start();
    await madeBy(() => same(host.submit(runner, inputs), "copy region, copy region, copy region, look"));
    await host.expect({ texture: runner.seen }, seen(1), HALF);
    host.submit(runner, inputs);
    same(String(await madeBy(() => host.submit(runner, inputs))), "createCommandEncoder");
  },

  async "viewports of depth and of integers keep their kind"(host) {
    const [runner, { device }] = [await host.start("engine-kinds"), host];
    const depth = { texture: host.painted("depth32float", [11, 7], moved(RAMP)), origin };
    const ids = { texture: host.blank("r8uint", [11, 7], DRAWN | GPUTextureUsage.COPY_DST), origin };
    device.queue.writeTexture({ texture: ids.texture }, Uint8Array.from({ length: 77 }, (_, index) => index), { bytesPerRow: 11 }, [11, 7]);
    const encoder = device.createCommandEncoder();
    const texture = runner.encode(encoder, { depth, ids }, {});
    device.queue.submit([encoder.finish()]);
    await host.expect({ texture }, `vec4f(${RAMP}.r, p.x + 3 + 11 * (p.y + 2), 0, 1)`, HALF);
  },

  async "a viewport of bytes stays exact, and the target has the result's range"(host) {
    const [runner, texture] = [await host.start("engine-narrow"), host.blank("rgba16float", SIZE)];
    for (const [format, value, red] of [["rgba8unorm", moved(RAMP), 0], ["rgba16float", "vec4f(0.5)", 1]] as const) {
      same(host.submit(runner, [{ texture: host.painted(format, [11, 7], value), origin }], texture), "copy region, look");
      await host.expect({ texture }, `vec4f(${red}, 1, 0, 1)`, HALF);
    }
  },

  async "what cannot stand for an input or the target is refused by name"(host) {
    const [runner, [color, depth, motion]] = [await host.start(), host.ramps()];
    const [unsigned, larger] = [host.blank("rgba8unorm", SIZE, GPUTextureUsage.TEXTURE_BINDING), host.blank("rg16float", [8, 8])];
    const refusals: [Given, string][] = [
      [unsigned, "be rg32float, not rgba8unorm"],
      [larger, "be 6x4, not 8x8"],
      [{ texture: larger, origin }, "have 6x4 texels from (3, 2) of layer 0, and is 8x8"],
      [{ texture: larger, origin: [-1, 0.5] }, "have 6x4 texels from (-1, 0.5) of layer 0, and is 8x8"],
      [{ texture: motion, layer: 1 }, "have 6x4 texels from (0, 0) of layer 1, and is 6x4"],
      [{ texture: motion, format: "rg16float" }, "be viewed as rg32float"],
    ];
    for (const [given, message] of refusals) same(host.submit(runner, [color, depth, given]).split(";")[0], `\`Motion\` must ${message}`);
    same(host.submit(runner, [color, depth, motion], unsigned), "the target must allow RENDER_ATTACHMENT");
    host.submit(runner, [color, depth, motion]);
    await host.expect({ texture: runner.seen }, seen(1), HALF);
  },

  async "a drawn result reaches the target with no copy, and keeps its history"(host) {
    const [runner, inputs] = [await host.start(), host.ramps()];
    for (const [index, format] of (["rgba16float", "bgra8unorm-srgb", "rgba16float"] as const).entries()) {
      const target = { texture: host.blank(format, [6, 4, 2]), layer: 1 };
      await madeBy(() => same(host.submit(runner, inputs, target), "look"));
      await host.expect(target, seen(index + 1), BYTE);
      host.paint(target, "vec4f(1)");
    }
    const atlas = { texture: host.painted("rgba16float", [11, 7], "vec4f(2)"), origin };
    same(host.submit(runner, inputs, atlas), "look, copy region");
    await host.expect(atlas, `select(vec4f(2), ${moved(seen(4))}, all(p >= vec2f(3, 2)) && all(p < vec2f(9, 6)))`, HALF);
    // No pass may write what it reads.
    same(host.submit(runner, inputs, inputs[0]), "look, copy region");
    await host.expect({ texture: inputs[0] }, seen(5), HALF);
  },

  async "a computed result is written in the target, and a depth buffer has a history"(host) {
    const runner = await host.start("engine-compute");
    const stored = host.blank("rgba16float", [6, 4, 2], DRAWN | GPUTextureUsage.STORAGE_BINDING);
    for (const [now, before, texture, last] of [
      [0.25, 0.25, stored, "look"],
      [0.5, 0.25, host.blank("bgra8unorm", [6, 4, 2]), "copy region"],
      [0.75, 0.5, stored, "look"],
    ] as const) {
      const depth = host.painted("depth24plus-stencil8", SIZE, `vec4f(${now})`);
      same(host.submit(runner, [depth, depth], { texture, layer: 1 }).split(", ").pop(), last);
      await host.expect({ texture, layer: 1 }, `vec4f(${now}, ${before}, 0, 1)`, BYTE);
      await host.expect({ texture }, "vec4f(0)", 0);
    }
  },

  async "views share pipelines that were made asynchronously"(host) {
    const [{ Pipelines, Runner }, inputs, runners] = [await load("engine-draw"), host.ramps(), [] as Runner[]];
    const target = host.blank("bgra8unorm", SIZE);
    let pipelines!: Temporal.Pipelines;
    const compiled = await madeBy(async () => {
      pipelines = await Pipelines.create(host.device);
      await pipelines.prepareTarget(target.format);
    });
    same(String(compiled.filter((name) => /Pipeline(Async)?$/.test(name))), "createRenderPipelineAsync,createRenderPipelineAsync");
    const later = await madeBy(() => {
      runners.push(new Runner(pipelines, SIZE, SIZE), new Runner(pipelines, SIZE, SIZE));
      for (const view of [0, 1, 0]) host.submit(runners[view], inputs, target);
    });
    same(later.find((name) => /Pipeline|Shader/.test(name)), undefined);
    await host.expect({ texture: runners[0].seen }, seen(2), HALF);
    runners[0].destroy();
    host.submit(runners[1], inputs);
    await host.expect({ texture: runners[1].seen }, seen(2), HALF);
  },

  async "everything of a port with lowered images and levels has a label"(host) {
    const { Pipelines, Runner } = await load("pyramid");
    const scene = host.painted("rgba16float", [64, 64], RAMP);
    const encoder = host.device.createCommandEncoder();
    const all = await madeBy(async () => new Runner(await Pipelines.create(host.device), [64, 64], [64, 64]).encode(encoder, { scene }, {}));
    same(all.includes("createComputePipelineAsync") && all.includes("createView"), true);
    encoder.finish();
  },

  async "passes write their timestamps while the queries last"(host) {
    const [runner, inputs, { device }] = [await host.start(), host.ramps(), host];
    const querySet = device.createQuerySet({ type: "timestamp", count: 8 });
    same(await refusal(() => runner.setTimestamps({ querySet, end: 9 })), "Error: the query set must have 9 timestamps");
    runner.setTimestamps({ querySet, first: 2, end: 5 });
    same(host.submit(runner, inputs, inputs[0]), "look");
    const times = device.createBuffer({ size: 64, usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC });
    const bytes = await host.read(64, (encoder, buffer) => {
      encoder.resolveQuerySet(querySet, 0, 8, times, 0);
      encoder.copyBufferToBuffer(times, 0, buffer, 0, 64);
    });
    same([...new BigUint64Array(bytes)].map((time) => Number(time > 0)).join(""), "00110000");
    runner.setTimestamps(null);
    same(host.submit(runner, inputs), "");
  },

  async "a history of the render size is resampled, and the old sizes can be freed"(host) {
    const runner = await host.start("engine-compute");
    let before: readonly [number, number] = [8, 6];
    for (const size of [before, [5, 3], [7, 7], [7, 7]] as const) {
      const [old, depth] = [runner.seen, host.painted("depth32float", [...size], WIDE_RAMP)];
      let isFreed = false;
      old.destroy = () => void (isFreed = true);
      // A size that no frame has costs the history nothing.
      runner.setRenderSize([1, 1]);
      runner.setRenderSize(size);
      runner.freeOldSizes();
      host.submit(runner, [depth, depth]);
      same(isFreed, true);
      await host.expect({ texture: runner.seen }, `vec4f(${WIDE_RAMP}.r, ${resampled(before, size)}, 0, 1)`, HALF);
      before = size;
    }
  },

  async "a kept texture outlasts a new size, even among frames that wait"(host) {
    const [runner, encoder] = [await host.start("dropped-encoder"), host.device.createCommandEncoder()];
    const results = ([[4, 4], [9, 5], [3, 7]] as const).map((size) => {
      runner.setRenderSize(size);
      return runner.encode(encoder, {}, { amount: 1 });
    });
    host.device.queue.submit([encoder.finish()]);
    await host.expect({ texture: results[2] }, "vec4f(103, 0, 0, 1)", 0);
  },

  async "textures of the largest size stay as they are"(host) {
    let before: readonly [number, number] = [8, 6];
    const runner: Runner = new (await load("engine-largest")).Runner(host.device, before, before);
    const inputs = [host.painted("rgba16float", [...before], WIDE_RAMP)];
    for (let frame = 1; frame <= 2; frame++) host.submit(runner, inputs);
    for (const [frame, size] of [[3, [5, 3]], [4, [7, 6]]] as const) {
      same(String(await madeBy(() => [runner.setRenderSize(size), host.submit(runner, inputs)])), "createCommandEncoder");
      const inside = `vec4f(${WIDE_RAMP}.r, ${resampled(before, size)}, ${before[0]}, ${frame} / 8.0)`;
      await host.expect({ texture: runner.seen }, `select(vec4f(), ${inside}, all(p < vec2f(${size})))`, HALF);
      before = size;
    }
    same(await refusal(() => runner.setRenderSize([9, 6])), "Error: a render size of 9x6 would exceed the largest, which is 8x6");
    runner.resize([7, 6], [8, 6]);
    same(await refusal(() => runner.setRenderSize([8, 6])), "Error: a render size of 8x6 would exceed the largest, which is 7x6");
  },

  async "a history that cannot be resampled is refused by name"(host) {
    const runner = await host.start("long-dispatch");
    const said = String(await refusal(() => runner.setRenderSize([4, 4])));
    same(said.split(": ").pop(), "`b` follows the render size and outlasts a frame, and a buffer cannot be resampled");
  },

  async "the faster form runs where the device has its features"() {
    const { Runner, REQUIREMENTS, FASTER_REQUIREMENTS } = await load("two-forms");
    for (const [requirements, added] of [[REQUIREMENTS, 1], [FASTER_REQUIREMENTS, 2]]) {
      const host = new Host(await (await navigator.gpu.requestAdapter())!.requestDevice(requirements));
      const runner = new Runner(host.device, SIZE, SIZE);
      host.submit(runner, host.ramps());
      same(runner.isFaster, added === 2);
      await host.expect({ texture: runner.seen }, `vec4f(${RAMP}.r + ${added}, 0, 0, 1)`, HALF);
    }
  },

  async "destroy frees every texture and buffer that the runner made, and none of the host's"(host) {
    const [inputs, { Runner }] = [host.ramps(), await load("engine-draw")];
    const viewport = { texture: host.painted("rgba16float", [11, 7], RAMP), origin };
    let runner!: Runner;
    await madeBy(() => host.submit((runner = new Runner(host.device, SIZE, SIZE)), [viewport, ...inputs.slice(1)]));
    const own = made.filter(([name]) => /create(Texture|Buffer)/.test(name)).map(([, object]) => object);
    const alive = new Set([...own, ...inputs]);
    for (const object of alive) Object.assign(object, { destroy: () => alive.delete(object) });
    runner.destroy();
    same(own.length > 8 && alive.size === 3 && inputs.every((input) => alive.has(input)), true);
  },
};

/** Gives each test's error, or null. */
export async function run(): Promise<Record<string, string | null>> {
  const device = await (await navigator.gpu.requestAdapter())!.requestDevice({ requiredFeatures: ["timestamp-query"] });
  const errors: Record<string, string | null> = {};
  for (const [name, test] of Object.entries(TESTS)) {
    device.pushErrorScope("validation");
    const thrown = await test(new Host(device)).then(() => null, String);
    errors[name] = (await device.popErrorScope())?.message ?? thrown;
  }
  return errors;
}
