// The live picture: the device, the clock and the pointer.
import type { Translation } from "shaderport";
import { Program } from "./program.ts";
import type { Moment } from "./uniforms.ts";
import type { Work } from "./work.ts";

export class Preview {
  values: Work["values"] = {};
  private readonly canvas: HTMLCanvasElement;
  /** Says why there is no picture. */
  private readonly notice: HTMLElement;
  private readonly moment: Moment;
  private device: Promise<GPUDevice> | undefined;
  private program: Program | undefined;
  private latest: Translation[] = [];
  private isPaused = false;
  /** A paused picture is drawn again only after a change. */
  private isDue = false;

  constructor(canvas: HTMLCanvasElement, notice: HTMLElement) {
    [this.canvas, this.notice] = [canvas, notice];
    this.moment = { seconds: 0, frame: 0, size: [canvas.width, canvas.height], mouse: [0, 0, 0, 0] };
    for (const type of ["pointerdown", "pointermove", "pointerup"] as const) {
      canvas.addEventListener(type, (event) => this.followPointer(event));
    }
  }

  /** Replaces the picture once the stages are compiled, unless later ones have come meanwhile. */
  async show(stages: Translation[]): Promise<void> {
    this.latest = stages;
    let program: Program | undefined;
    let failure: string | undefined;
    try {
      const device = await (this.device ??= this.open());
      program = new Program(device, stages, this.moment.size);
      device.pushErrorScope("validation");
      // What WebGPU reports first is the cause of whatever is rejected later.
      const [compiled, refusal] = [program.compile(), device.popErrorScope()];
      await compiled.finally(async () => (failure = (await refusal)?.message));
    } catch (error) {
      failure ??= (error as Error).message;
    }
    if (this.latest !== stages || failure) program?.destroy();
    if (this.latest === stages) this.use(failure ? undefined : program, failure);
  }

  pause(isPaused: boolean): void {
    this.isPaused = isPaused;
  }

  redraw(): void {
    this.isDue = true;
  }

  private use(program: Program | undefined, notice = ""): void {
    this.program?.destroy();
    [this.program, this.isDue] = [program, true];
    this.canvas.hidden = !program;
    this.notice.textContent = notice;
  }

  private async open(): Promise<GPUDevice> {
    const adapter = await navigator.gpu?.requestAdapter();
    if (!adapter) throw new Error("This browser has no WebGPU, so there is no picture.");
    const device = await adapter.requestDevice({ requiredFeatures: [...adapter.features] as GPUFeatureName[] });
    const context = this.canvas.getContext("webgpu")!;
    context.configure({ device, format: navigator.gpu.getPreferredCanvasFormat() });
    device.addEventListener("uncapturederror", ({ error }) => this.use(undefined, error.message));
    void this.animate(device, context);
    return device;
  }

  private async animate(device: GPUDevice, context: GPUCanvasContext): Promise<void> {
    let isLost = false;
    // The loop cannot report it, since waiting for a lost device may never end.
    void device.lost.then(({ message }) => {
      [isLost, this.device, this.latest] = [true, undefined, []];
      this.use(undefined, `The GPU device was lost, perhaps to a loop that never ends. The next edit tries again. ${message}`);
    });
    for (let before = performance.now(); ; ) {
      const now = await new Promise(requestAnimationFrame);
      if (isLost) return;
      if (this.program && (this.isDue || !this.isPaused)) {
        if (!this.isPaused) [this.moment.seconds, this.moment.frame] = [this.moment.seconds + (now - before) / 1000, this.moment.frame + 1];
        this.isDue = false;
        this.program.draw(context.getCurrentTexture().createView(), this.values, this.moment);
        // A slow shader must not pile frames up.
        await device.queue.onSubmittedWorkDone().catch(() => device.lost);
      }
      before = now;
    }
  }

  private followPointer({ type, buttons, offsetX, offsetY }: PointerEvent): void {
    const { canvas, moment } = this;
    const scale = canvas.width / canvas.clientWidth;
    const [here, pressed] = [[offsetX * scale, canvas.height - offsetY * scale], moment.mouse.slice(2)];
    if (type === "pointerup") moment.mouse = [...here, ...pressed.map((part) => -Math.abs(part))];
    else if (buttons) moment.mouse = [...here, ...(type === "pointerdown" ? here : pressed)];
    this.redraw();
  }
}
