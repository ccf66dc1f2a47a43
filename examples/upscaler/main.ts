// Upscales a moving scene with the `temporal` port, beside bilinear scaling.
import { REQUIREMENTS, Runner } from "../../shaders/temporal/runner.ts";
import { FAR, NEAR, Scene, Screen } from "./scene.ts";

function element<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

const status = element<HTMLOutputElement>("status");

function stop(cause: string): void {
  status.value = cause;
  document.body.classList.add("stopped");
}

async function start(): Promise<void> {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) throw new Error("This browser has no WebGPU.");
  const device = await adapter.requestDevice(REQUIREMENTS);
  // The loop cannot report it, since waiting for a lost device may never end.
  void device.lost.then(({ message }) => stop(`The GPU device was lost, so reload the page. ${message}`));
  const [bilinear, temporal] = ["bilinear", "temporal"].map((id) => new Screen(device, element(id)));
  const [plain, jittered] = [new Scene(device), new Scene(device)];
  const output = temporal.size;
  const runner = new Runner(device, output, output);

  for (let [number, angle] = [0, 0]; !document.body.classList.contains("stopped"); number++) {
    const ratio = Number(element<HTMLSelectElement>("quality").value);
    const render = [Math.round(output[0] / ratio), Math.round(output[1] / ratio)] as const;
    const before = angle;
    if (element<HTMLInputElement>("moving").checked) angle += 0.002;
    const encoder = device.createCommandEncoder();

    runner.resize(render, output);
    const jitter = runner.jitter(number);
    const [sceneColor, sceneDepth, sceneVelocity] = jittered.draw(encoder, render, jitter, angle, before);
    const frame = { jitter, reset: false, near: NEAR, far: FAR };
    temporal.show(encoder, runner.encode(encoder, { sceneColor, sceneDepth, sceneVelocity }, frame));

    bilinear.show(encoder, plain.draw(encoder, render, [0, 0], angle, before)[0]);
    device.queue.submit([encoder.finish()]);
    status.value = `${render.join(" × ")} to ${output.join(" × ")}, frame ${number}`;
    await device.queue.onSubmittedWorkDone().catch(() => device.lost);
    await new Promise(requestAnimationFrame);
  }
}

start().catch((error: Error) => stop(error.message));
