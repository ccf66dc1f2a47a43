// Measures the upscaler of examples/three, in a browser.
import * as THREE from "three/webgpu";
import { texture, vec4 } from "three/tsl";
import { createScene } from "../examples/three/scene.js";
import { Upscaler, createRenderer } from "../examples/three/upscaler.js";

const [RENDER, OUTPUT, FRAMES] = [[128, 80], [256, 160], 16];

/** Of RGBA bytes whose alphas are equal. */
function psnr(a, b) {
  const squares = a.reduce((sum, byte, index) => sum + ((byte - b[index]) / 255) ** 2, 0);
  return 10 * Math.log10((0.75 * a.length) / squares);
}

/** The PSNR of the upscaler and of bilinear scaling, against a full-size render with four samples a pixel. */
export async function measure() {
  const renderer = await createRenderer(document.createElement("canvas"));
  renderer.shadowMap.enabled = true;
  const [{ scene, camera, pose }, upscaler] = [createScene(), new Upscaler(renderer)];
  camera.aspect = OUTPUT[0] / OUTPUT[1];
  camera.updateProjectionMatrix();

  /** Scaled bilinearly to the output size, in sRGB. */
  function shown(source) {
    const target = new THREE.RenderTarget(...OUTPUT, { colorSpace: THREE.SRGBColorSpace });
    const material = Object.assign(new THREE.NodeMaterial(), { fragmentNode: vec4(texture(source.texture).rgb, 1) });
    renderer.setRenderTarget(target);
    new THREE.QuadMesh(material).render(renderer);
    return renderer.readRenderTargetPixelsAsync(target, 0, 0, ...OUTPUT);
  }

  function plain(size) {
    const target = new THREE.RenderTarget(...size, { type: THREE.HalfFloatType });
    renderer.setRenderTarget(target);
    renderer.render(scene, camera);
    return shown(target);
  }

  async function figuresAfter(secondsPerFrame) {
    for (let frame = 0; frame < FRAMES; frame++) {
      // three.js tells one frame from the next by its own animation loop.
      await new Promise(requestAnimationFrame);
      pose(frame * secondsPerFrame);
      upscaler.render(scene, camera, RENDER, OUTPUT);
    }
    const full = await plain(OUTPUT.map((side) => 2 * side));
    return { upscaled: psnr(await shown(upscaler.result), full), bilinear: psnr(await plain(RENDER), full) };
  }
  return { still: await figuresAfter(0), moving: await figuresAfter(1 / 30) };
}
