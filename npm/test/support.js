import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { create, globals } from "webgpu";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

/** As it was at the start, so that the command does not get Dawn's driver. */
const env = { ...process.env };

/** Runs the command that `scripts/npm test` names. */
export function command(...args) {
  return commandIn(undefined, ...args);
}

export function commandIn(cwd, ...args) {
  const run = spawnSync(resolve(process.env.SHADERPORT), args, { cwd, env, encoding: "utf8", maxBuffer: 1 << 26 });
  if (run.error) throw run.error;
  return run;
}

export function fromDisk(path) {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined;
}

/** A folder with these files, which is removed after the test. */
export function folderWith(context, files) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "shaderport-")));
  context.after(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Dawn with no GPU, which validates all that it is given. */
export async function dawn(requiredFeatures = []) {
  Object.assign(globalThis, globals);
  globalThis.navigator ??= {};
  navigator.gpu ??= create(["backend=null"]);
  return (await navigator.gpu.requestAdapter()).requestDevice({ requiredFeatures });
}

/** Dawn that runs what it is given. It refuses older versions of Mesa's lavapipe, so it takes Chromium's SwiftShader where that is found. */
export async function dawnWithDriver() {
  Object.assign(globalThis, globals);
  const folders = [dirname(process.env.CHROMIUM ?? "."), "/usr/lib/chromium", "/opt/google/chrome"];
  const driver = folders.map((folder) => join(folder, "vk_swiftshader_icd.json")).find(existsSync);
  if (driver) process.env.VK_DRIVER_FILES = driver;
  const gpu = create([]);
  assert.ok(await gpu.requestAdapter(), "Dawn found no driver that it accepts");
  return gpu;
}
