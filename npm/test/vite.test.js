import assert from "node:assert/strict";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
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

const FLAT = "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(0.625); }";

async function serve(context, root, more = {}) {
  const server = await createServer({ ...config(root), server: { middlewareMode: true, ws: false }, ...more });
  context.after(() => server.close());
  return server;
}

/** Does `act` until the watcher has seen `event`, since it misses what comes before it is ready. */
async function untilSeen(server, event, act) {
  const seen = once(server.watcher, event);
  const again = setInterval(act, 200);
  await seen.finally(() => clearInterval(again));
  await new Promise((done) => setTimeout(done, 200));
}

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
  const server = await serve(context, root);
  const served = async () => (await server.transformRequest("/sky.frag?import")).code;
  const edit = (text) => untilSeen(server, "change", () => writeFileSync(join(root, "lib/tint.glsl"), text));
  assert.match(await served(), /0\.25/);
  await edit(FILES["lib/tint.glsl"].replace("0.25", "0.75"));
  assert.match(await served(), /0\.75/);
  await edit("\n\nvec4 tint(vec2 at) { return missing; }");
  await assert.rejects(served(), ({ message, loc }) => {
    assert.deepEqual([loc.file, loc.line], [join(root, "lib/tint.glsl"), 3]);
    return message.includes("`missing`");
  });
});

test("the server translates a shader again when its partner comes or goes", async (context) => {
  const root = folderWith(context, { "n.frag": "in float b; in float a; out vec4 c; void main() { c = vec4(a, b, 0, 1); }" });
  const server = await serve(context, root);
  const locationOfA = async () => /@location\((\d)\) a:/.exec((await server.transformRequest("/n.frag?import")).code)[1];
  const partner = join(root, "n.vert");
  assert.equal(await locationOfA(), "1");
  const vertex = "out float a; out float b; void main() { a = 1.0; b = 2.0; gl_Position = vec4(0); }";
  await untilSeen(server, "add", () => writeFileSync(partner, vertex));
  assert.equal(await locationOfA(), "0");
  await untilSeen(server, "unlink", () => rmSync(partner, { force: true }));
  assert.equal(await locationOfA(), "1");
});

test("a worker and a dependency may import GLSL, in a build and in the server", async (context) => {
  const root = folderWith(context, {
    "index.html": '<script type="module" src="/main.js"></script>',
    "main.js": `import { wgsl } from "effects";
      console.log(wgsl, new Worker(new URL("./worker.js", import.meta.url), { type: "module" }));`,
    "worker.js": 'import { wgsl } from "./own.frag"; postMessage(wgsl);',
    "own.frag": FLAT.replace("0.625", "0.375"),
    "node_modules/effects/package.json": '{ "name": "effects", "version": "1.0.0", "type": "module", "main": "index.js" }',
    "node_modules/effects/index.js": 'export { wgsl } from "./flat.frag";',
    "node_modules/effects/flat.frag": FLAT,
  });
  const { output } = await build({ ...config(root), build: { write: false } });
  const built = output.map(({ code, source }) => code ?? source).join();
  for (const value of ["0.625", "0.375"]) assert.ok(built.includes(`vec4f(${value})`), value);

  const server = await serve(context, root);
  /** A module's code, with that of all that it imports. */
  const served = async (url) => {
    const { code } = await server.transformRequest(url);
    const imports = [...code.matchAll(/from "(\/[^"]+)"/g)].map(([, path]) => served(path));
    return code + (await Promise.all(imports)).join();
  };
  assert.ok((await served("/main.js")).includes("vec4f(0.625)"));
  assert.ok((await served("/worker.js?worker_file&type=module")).includes("vec4f(0.375)"));
});

test("a .glsl file with a main is the stage that its name tells", async (context) => {
  const root = folderWith(context, {
    "vertex.glsl": FILES["sky.vert"],
    "fragment.glsl": FILES["other.frag"],
    "skyVertexShader.glsl": FILES["sky.vert"],
    "skyFragmentShader.glsl": FILES["other.frag"],
    "fog_fragment.glsl": `// Call it from void main().\n${FILES["lib/tint.glsl"]}`,
    "main.js": `export { reflection as vertex } from "./vertex.glsl";
      export { reflection as fragment } from "./fragment.glsl";
      export { reflection as sky } from "./skyFragmentShader.glsl";
      export { reflection as chunk } from "./fog_fragment.glsl";`,
  });
  const { vertex, fragment, sky, chunk } = await bundle(root);
  assert.deepEqual([vertex.stage, vertex.entryPoint, chunk.entryPoint], ["vertex", "main", null]);
  assert.deepEqual([fragment.inputs[0].location, sky.inputs[0].location], [1, 1]);
});

test("a Shadertoy image is upright and opaque, and a buffer keeps its alpha", async (context) => {
  const root = folderWith(context, {
    "ramp.glsl": "void mainImage(out vec4 c, in vec2 p) { c = vec4(p.y / iResolution.y, 0, 0, 0); }",
    "main.js": `export { wgsl as image } from "./ramp.glsl?shadertoy";
      export { wgsl as buffer } from "./ramp.glsl?shadertoy=buffer";`,
  });
  const { image, buffer } = await bundle(root);
  for (const wgsl of [image, buffer]) assert.match(wgsl, /iResolution\.y - gl_FragCoord\.y/);
  assert.deepEqual([image, buffer].map((wgsl) => /shadertoyColor = .*, 1\.0\)/.test(wgsl)), [true, false]);
});

test("the playground builds, with the translator as an asset", async () => {
  const resolve = { alias: { shaderport: join(repository, "npm/dist/index.js") } };
  const root = join(repository, "examples/playground");
  const { output } = await build({ root, resolve, configFile: false, logLevel: "silent", build: { write: false } });
  assert.ok(output.some(({ fileName }) => fileName.endsWith(".wasm")));
});

test("HLSL is imported as a pair in one file or two, by entry point, and as a library", async (context) => {
  const vertex = "void VS(out float4 at : SV_Position, out float warm : WARM, out float cold : COLD) { at = warm = cold = 1; }";
  const pixel = '#include "tint.hlsli"\nfloat4 PS(float cold : COLD) : SV_Target { return tint(cold); }';
  const kernel = (name) => `[numthreads(4, 1, 1)] void ${name}() {}\n`;
  const root = folderWith(context, {
    "tint.hlsli": "float4 tint(float level) { return level; }",
    "both.hlsl": `${vertex}\n${pixel}`,
    "SkyVS.hlsl": vertex,
    "SkyPS.hlsl": pixel,
    "sort.hlsl": kernel("Count") + kernel("Scatter"),
    "main.js": `export * as both from "./both.hlsl";
      export * as sky from "./SkyPS.hlsl";
      export * as alone from "./both.hlsl?entry=PS";
      export * as scatter from "./sort.hlsl?entry=Scatter";
      export * as library from "./tint.hlsli";`,
  });
  const { both, sky, alone, scatter, library } = await bundle(root);
  assert.deepEqual([both.fragment, sky, alone].map(({ reflection }) => reflection.inputs[0].location), [1, 1, 0]);
  assert.deepEqual(scatter.reflection.workgroupSize, [4, 1, 1]);
  assert.equal(library.reflection.functions[0].name, "tint");
  const device = await dawn();
  context.after(() => device.destroy());
  await device.createRenderPipelineAsync({
    layout: "auto",
    vertex: { module: device.createShaderModule({ code: sky.vertex.wgsl }) },
    fragment: { module: device.createShaderModule({ code: sky.wgsl }), targets: [{ format: "rgba8unorm" }] },
  });
  writeFileSync(join(root, "main.js"), 'export * from "./sort.hlsl";');
  await assert.rejects(bundle(root), /\?entry=NAME.*Count, Scatter/);
});
