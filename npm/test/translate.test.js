import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { TranslationError, describe, translate, translatePair } from "shaderport";
import { command, folderWith, fromDisk, repository } from "./support.js";

const saved = (path) => ({ path, code: readFileSync(path) });
const fragment = (body) => ({ path: "a.frag", code: `in float x; out float y;\nvoid main() { ${body} }` });

test("every shader in the repository gives the command's bytes and messages", async () => {
  const paths = ["upstream", "tests/translator"]
    .flatMap((folder) =>
      readdirSync(join(repository, folder), { recursive: true }).map((name) => join(repository, folder, name)),
    )
    .filter((path) => /\.(vert|frag|comp)$/.test(path));
  assert.ok(paths.length > 100);
  for (const path of paths) {
    const { stdout, stderr } = command("translate", path);
    const [wgsl, said] = await translate(saved(path), { include: fromDisk }).then(
      ({ wgsl, warnings }) => [wgsl, warnings.map(({ text }) => text).join("\n\n")],
      (error) => ["", error.message],
    );
    assert.equal(wgsl, stdout, path);
    assert.equal(said, stderr.trimEnd(), path);
  }
});

test("a pair, with options, equals the command's", async (context) => {
  const [vertex, fragment] = ["vert", "frag"].map((stage) =>
    join(repository, `tests/translator/files/loose-uniforms.${stage}`),
  );
  const out = folderWith(context, {});
  command("translate", vertex, fragment, "-o", out, "--group=1", "--entry-point=vs,fs", "-Dgain=volume");
  const options = { group: 1, defines: { gain: "volume" } };
  const pair = await translatePair(
    { ...saved(vertex), entryPoint: "vs" },
    { ...saved(fragment), entryPoint: "fs" },
    options,
  );
  assert.equal(pair.vertex.wgsl, readFileSync(join(out, "loose-uniforms.vert.wgsl"), "utf8"));
  assert.equal(pair.fragment.wgsl, readFileSync(join(out, "loose-uniforms.frag.wgsl"), "utf8"));
  const [{ group, members }] = pair.fragment.reflection.resources;
  assert.deepEqual(
    [group, members[0].glslName, members[0].offset, pair.vertex.reflection.entryPoint],
    [1, "volume", 4, "vs"],
  );
});

test("includes come from the callback, each once", async () => {
  const files = {
    "lib/one.glsl": "#pragma once\nfloat one() { return 1.0; }",
    "src/two.glsl": '#include "../lib/one.glsl"',
  };
  const asked = [];
  const include = (path) => {
    asked.push(path);
    return files[path];
  };
  const code = '#include "./two.glsl"\n#include <one.glsl>\nout float y;\nvoid main() { y = one(); }';
  const translation = await translate({ path: "src/a.frag", code }, { include, includeDirs: ["lib"] });
  assert.deepEqual(asked, ["src/two.glsl", "lib/one.glsl"]);
  const line = translation.wgsl.split("\n").findIndex((text) => text.includes("return 1.0"));
  assert.deepEqual(translation.sourceMap[line], { path: "lib/one.glsl", line: 2, column: 15 });
  await assert.rejects(translate({ path: "a.frag", code }), /cannot find the included file/);
});

test("a failure leaves the translator usable", async () => {
  const include = () => {
    throw new Error("offline");
  };
  const including = { path: "a.frag", code: '#include "b"' };
  await assert.rejects(translate(including, { include }), /offline/);
  await assert.rejects(translate(including, { include: async () => "" }), TypeError);
  await assert.rejects(translate(fragment(""), { features: ["f61"] }), /unknown feature `f61`/);
  await assert.rejects(translate(fragment("y = z;")), (error) => error.diagnostics[0].location.line === 2);
  assert.match((await translate(fragment("y = x;"))).wgsl, /out\.y = in\.x;/);
});

test("a loss is refused until it is allowed, and a sampler's state can be given", async () => {
  const points = { path: "a.vert", code: "void main() { gl_PointSize = 4.0; }" };
  await assert.rejects(translate(points), /point-size/);
  assert.match((await translate(points, { allow: ["point-size"] })).warnings[0].message, /no point size/);
  const ids = { path: "a.frag", code: "uniform usampler2D Ids; out uvec4 id; void main() { id = texture(Ids, vec2(2)); }" };
  assert.match((await translate(ids, { samplers: { Ids: "repeat" } })).wgsl, /sample_repeat_2d_u32/);
});

test("deep input translates, or gets a limit's message", async () => {
  const kinds = [
    [(depth) => `y = ${"sin(".repeat(depth)}x${")".repeat(depth)};`, 100],
    [(depth) => `y = x${" + x".repeat(depth)};`, 600],
    [(depth) => `${"if (x > 0.0) y = x; else ".repeat(depth)}y = 0.0;`, 490],
    [(depth) => `${"{".repeat(depth)}${"}".repeat(depth)}`, 100],
  ];
  for (const [body, allowed] of kinds) {
    await translate(fragment(body(allowed)));
    const namesLimit = (error) => error instanceof TranslationError && /over the limit of \d/.test(error.message);
    await assert.rejects(translate(fragment(body(100_000))), namesLimit);
  }
  // The command takes this, and the engine's stack may not.
  await translate(fragment(kinds[1][0](1990))).catch((error) => assert.match(error.message, /over the limit of/));
});

test("the package is at most 1.1 MB gzipped", () => {
  const dist = join(repository, "npm/dist");
  const files = readdirSync(dist, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const bytes = Buffer.concat(files.map((file) => readFileSync(join(file.parentPath, file.name))));
  assert.ok(gzipSync(bytes).length <= 1_100_000, `${gzipSync(bytes).length} bytes`);
});

test("uniforms come with the offset of each number, and a limit can be raised", async () => {
  const code = `#version 450
    struct Light { vec3 color; bool on; };
    layout(set = 5, binding = 1) uniform Scene { Light lights[2]; mat2 turn; };
    layout(location = 0) out vec4 color;
    void main() { color = vec4(turn * lights[1].color.xy, 0, lights[0].on); }`;
  assert.match((await translate({ path: "a.frag", code })).warnings[0].message, /max-bind-groups/);
  const { uniforms, warnings } = await translate({ path: "a.frag", code }, { limits: { "max-bind-groups": 6 } });
  assert.deepEqual(warnings, []);
  assert.deepEqual(uniforms.slice(3), [
    { path: "lights[1].on", group: 5, binding: 1, number: "bool", offsets: [28] },
    { path: "turn", group: 5, binding: 1, number: "float", offsets: [32, 36, 48, 52] },
  ]);
});

test("a block of millions of numbers is left out of the uniforms, with a warning", async () => {
  const code = `#version 450
    layout(binding = 0, std430) uniform Table { float entries[4000000]; };
    layout(binding = 1) uniform Choice { int index; };
    layout(location = 0) out vec4 color;
    void main() { color = vec4(entries[index]); }`;
  const { uniforms, warnings } = await translate({ path: "a.frag", code });
  assert.deepEqual(uniforms.map(({ path }) => path), ["index"]);
  assert.match(warnings.at(-1).message, /leaves out `Table`/);
});

test("HLSL tells its entry points and their stages, and gives the command's bytes", async () => {
  const ripple = saved(join(repository, "examples/playground/samples/ripple.hlsl"));
  assert.deepEqual(await describe({ ...ripple, path: "unnamed" }), {
    language: "hlsl",
    entries: [
      { name: "VSMain", stage: "vertex" },
      { name: "PSMain", stage: "fragment" },
    ],
  });
  assert.equal((await translate({ ...ripple, entry: "VSMain" })).wgsl, command("translate", ripple.path, "-E", "VSMain").stdout);
  await assert.rejects(translate(ripple), { name: "TypeError", message: /give `entry`, as one of VSMain, PSMain/ });
  await assert.rejects(translate({ ...ripple, entry: "Main" }), /`Main` is no HLSL entry point; it has VSMain, PSMain/);
  assert.deepEqual((await describe({ path: "a.hlsl", code: "float one() { return 1; }" })).entries, []);
  await assert.rejects(describe({ path: "a.hlsl", code: "float4 main( : SV_Target {}" }), { name: "TranslationError" });
});
