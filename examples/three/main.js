// Fills the window with the scene, rendered at half its size.
import * as THREE from "three/webgpu";
import { texture, vec4 } from "three/tsl";
import { createScene } from "./scene.js";
import { Upscaler, createRenderer } from "./upscaler.js";

const status = document.querySelector("output");
addEventListener("error", ({ error }) => (status.value = error.message));
const renderer = await createRenderer(document.querySelector("canvas"));
renderer.shadowMap.enabled = true;
renderer.onDeviceLost = ({ message }) => (status.value = `The GPU device was lost, so reload the page. ${message}`);
const [{ scene, camera, pose }, upscaler] = [createScene(), new Upscaler(renderer)];
const screen = new THREE.RenderPipeline(renderer, vec4(texture(upscaler.result.texture).rgb, 1));

let [size, frame] = [[], 0];
renderer.setAnimationLoop(() => {
  const output = [innerWidth, innerHeight].map((side) => Math.ceil(side * devicePixelRatio));
  const render = output.map((side) => Math.ceil(side / 2));
  if (String(output) !== String(size)) {
    size = output;
    renderer.setSize(...output, false);
    camera.aspect = output[0] / output[1];
    camera.updateProjectionMatrix();
    status.value = `${render.join(" × ")} to ${output.join(" × ")}`;
  }
  pose(frame++ / 60);
  upscaler.render(scene, camera, render, output);
  screen.render();
});
