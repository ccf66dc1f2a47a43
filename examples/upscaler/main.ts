// Upscales a moving scene with the `temporal` port, beside bilinear scaling.
import { REQUIREMENTS, Runner } from "../../shaders/temporal/runner.ts";
import { FAR, NEAR, Scene, Screen } from "./scene.ts";

function element<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

async function start(status: HTMLOutputElement): Promise<void> {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) throw new Error("This browser has no WebGPU.");
  const device = await adapter.requestDevice(REQUIREMENTS);
  let lost: GPUDeviceLostInfo | undefined;
  const loss = device.lost.then((info) => (lost = info));
  const [bilinear, temporal] = ["bilinear", "temporal"].map((id) => new Screen(device, element(id)));
  const [plain, jittered] = [new Scene(device), new Scene(device)];
  const output = temporal.size;
  const runner = new Runner(device, output, output);

  for (let [number, angle] = [0, 0]; !lost; number++) {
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
    // Waiting for a lost device may fail or never end.
    await Promise.race([device.queue.onSubmittedWorkDone().catch(() => loss), loss]);
    await new Promise(requestAnimationFrame);
  }
  throw new Error(`The GPU device was lost, so reload the page. ${lost.message}`);
}

const status = element<HTMLOutputElement>("status");
start(status).catch((error: Error) => {
  status.value = error.message;
  document.body.classList.add("stopped");
});
