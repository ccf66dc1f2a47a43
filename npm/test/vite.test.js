import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import shaderport from "shaderport/vite";
import { build, createServer } from "vite";
import { dawn, folderWith, repository } from "./support.js";

const FILES = {
  "sky.vert": "out vec2 warm; out vec2 cold; void main() { warm = cold = vec2(1.0); gl_Position = vec4(0.0); }",
  "sky.frag": '#include "lib/tint.glsl"\nin vec2 cold; out vec4 color;\nvoid main() { color = tint(cold); }',
  "other.frag": "in vec2 cold; out vec4 color; void main() { color = cold.xyxy; }",
  "lib/tint.glsl": "vec4 tint(vec2 at) { return vec4(at, 0.25, 1.0); }",
  "main.js": `export { default as vertex } from "./sky.vert";
    export { wgsl, reflection } from "./sky.frag";
    export { fragment as other } from "./other.frag?with=./sky.vert";
    export { default as alone } from "./sky.frag?alone";
    export { default as library } from "./lib/tint.glsl";
    export { default as raw } from "./sky.vert?raw";`,
};

const config = (root) => ({ root, configFile: false, logLevel: "silent", plugins: [shaderport()] });

async function bundle(root) {
  const [{ output }] = await build({
    ...config(root),
    build: { write: false, lib: { entry: "main.js", formats: ["es"] } },
  });
  return import(`data:text/javascript,${encodeURIComponent(output[0].code)}`);
}

test("an imported pair makes a pipeline", async (context) => {
  const { vertex, wgsl, reflection, other, alone, library, raw } = await bundle(folderWith(context, FILES));
  const locations = [reflection, other.reflection, alone.reflection].map(({ inputs }) => inputs[0].location);
  assert.deepEqual(locations, [1, 1, 0]);
  assert.equal(library.reflection.functions[0].name, "tint");
  assert.equal(raw, FILES["sky.vert"]);
  const device = await dawn();
  context.after(() => device.destroy());
  await device.createRenderPipelineAsync({
    layout: "auto",
    vertex: { module: device.createShaderModule({ code: vertex.wgsl }) },
    fragment: { module: device.createShaderModule({ code: wgsl }), targets: [{ format: "rgba8unorm" }] },
  });
});

test("the server reloads a shader when its include changes, and points at an error", async (context) => {
  const root = folderWith(context, FILES);
  const server = await createServer({ ...config(root), server: { middlewareMode: true, ws: false } });
  context.after(() => server.close());
  const served = async () => (await server.transformRequest("/sky.frag?import")).code;
  const edit = async (text) => {
    const changed = once(server.watcher, "change");
    // The watcher misses an edit that comes before it is ready.
    const again = setInterval(() => writeFileSync(join(root, "lib/tint.glsl"), text), 200);
    await changed.finally(() => clearInterval(again));
    await new Promise((done) => setTimeout(done, 200));
  };
  assert.match(await served(), /0\.25/);
  await edit(FILES["lib/tint.glsl"].replace("0.25", "0.75"));
  assert.match(await served(), /0\.75/);
  await edit("\n\nvec4 tint(vec2 at) { return missing; }");
  await assert.rejects(served(), ({ message, loc }) => {
    assert.deepEqual([loc.file, loc.line], [join(root, "lib/tint.glsl"), 3]);
    return message.includes("`missing`");
  });
});

test("the playground builds, with the translator as an asset", async () => {
  const resolve = { alias: { shaderport: join(repository, "npm/dist/index.js") } };
  const root = join(repository, "examples/playground");
  const { output } = await build({ root, resolve, configFile: false, logLevel: "silent", build: { write: false } });
  assert.ok(output.some(({ fileName }) => fileName.endsWith(".wasm")));
});
