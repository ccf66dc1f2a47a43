import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { create, globals } from "webgpu";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

/** Runs the command that `scripts/npm test` names. */
export function command(...args) {
  return commandIn(undefined, ...args);
}

export function commandIn(cwd, ...args) {
  const run = spawnSync(resolve(process.env.SHADERPORT), args, { cwd, encoding: "utf8", maxBuffer: 1 << 26 });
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
