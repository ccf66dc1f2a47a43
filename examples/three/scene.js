// An ordinary three.js scene, with the thin and fine things that a small render loses.
import * as THREE from "three/webgpu";
import { checker, color, mix, uv } from "three/tsl";

function mesh(geometry, colorNode) {
  const made = new THREE.Mesh(geometry, new THREE.MeshStandardNodeMaterial({ colorNode, roughness: 0.6 }));
  return Object.assign(made, { castShadow: true, receiveShadow: true });
}

const checked = (first, second, count) => mix(color(first), color(second), checker(uv().mul(count)));

/** `pose` puts the camera and the crate where they are after so many seconds. */
export function createScene() {
  const floor = mesh(new THREE.PlaneGeometry(16, 16).rotateX(-Math.PI / 2), checked(0x39465e, 0xb9c2d0, 12));
  const crate = mesh(new THREE.BoxGeometry(1.4, 1.4, 1.4), checked(0xd9622b, 0xf5e3b8, 2));
  const [post, paint] = [new THREE.CylinderGeometry(0.04, 0.04, 1.6), color(0x2fbf9b)];
  const posts = Array.from({ length: 24 }, (_, index) => mesh(post, paint).rotateY((index * Math.PI) / 12).translateZ(2.6).translateY(0.8));
  const sun = Object.assign(new THREE.DirectionalLight(0xffffff, 2), { castShadow: true });
  sun.position.set(3, 6, 2);
  const scene = new THREE.Scene().add(floor, crate, ...posts, sun, new THREE.AmbientLight(0xffffff, 0.8));
  scene.background = new THREE.Color(0x8fb4dd);
  const camera = new THREE.PerspectiveCamera(45, 1, 0.1, 100);

  function pose(seconds) {
    camera.position.setFromCylindricalCoords(6.5, 0.2 * seconds, 3.5 + 1.2 * Math.sin(seconds));
    camera.lookAt(0, 0.6, 0);
    crate.position.y = 1.3 + 0.4 * Math.sin(2 * seconds);
    crate.rotation.y = 0.7 * seconds;
  }
  return { scene, camera, pose };
}
