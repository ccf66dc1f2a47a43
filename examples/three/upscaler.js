// Renders a three.js scene small, and upscales it with the `temporal` port.
import * as THREE from "three/webgpu";
import { mrt, output, vec2, velocity } from "three/tsl";
import { REQUIREMENTS, Runner } from "../../shaders/temporal/runner.ts";

export async function createRenderer(canvas) {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) throw new Error("This browser has no WebGPU.");
  // The port takes depth with the near plane at 1.
  return new THREE.WebGPURenderer({ canvas, device: await adapter.requestDevice(REQUIREMENTS), reversedDepthBuffer: true }).init();
}

export class Upscaler {
  /** Its texture holds the picture. Alpha is the port's own, so show only RGB. */
  result = new THREE.RenderTarget(1, 1, { type: THREE.HalfFloatType, depthBuffer: false });
  #small = new THREE.RenderTarget(1, 1, { type: THREE.HalfFloatType, count: 2, depthTexture: new THREE.DepthTexture(1, 1, THREE.FloatType) });
  // three.js gives motion in NDC with Y up, and the port takes it in UV with Y down.
  #outputs = mrt({ output, velocity: velocity.mul(vec2(0.5, -0.5)) });
  #unjittered = new THREE.Matrix4();
  #frame = 0;

  constructor(renderer) {
    this.renderer = renderer;
    this.runner = new Runner(renderer.backend.device, [1, 1], [1, 1]);
    Object.keys(this.#outputs.outputNodes).forEach((name, index) => (this.#small.textures[index].name = name));
  }

  render(scene, camera, renderSize, outputSize) {
    const { renderer, runner, result } = this;
    runner.resize(renderSize, outputSize);
    this.#small.setSize(...renderSize);
    result.setSize(...outputSize);
    renderer.initRenderTarget(result);

    // The jitter must stay out of the motion.
    const jitter = runner.jitter(this.#frame++);
    velocity.setProjectionMatrix(this.#unjittered.copy(camera.projectionMatrix));
    const { aspect } = camera;
    camera.setViewOffset(aspect, 1, (aspect * jitter[0]) / renderSize[0], jitter[1] / renderSize[1], aspect, 1);
    renderer.setRenderTarget(this.#small);
    renderer.setMRT(this.#outputs).render(scene, camera);
    renderer.setMRT(null).setRenderTarget(null);
    camera.clearViewOffset();
    velocity.setProjectionMatrix(null);

    const textures = [...this.#small.textures, this.#small.depthTexture, result.texture];
    const [sceneColor, sceneVelocity, sceneDepth, target] = textures.map((texture) => renderer.backend.get(texture).texture);
    const encoder = renderer.backend.device.createCommandEncoder();
    runner.encode(encoder, { sceneColor, sceneDepth, sceneVelocity }, { jitter, reset: false, near: camera.near, far: camera.far }, target);
    renderer.backend.device.queue.submit([encoder.finish()]);
  }
}
