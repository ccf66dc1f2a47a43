import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { MismatchError, checkRunner } from "shaderport/golden";
import { commandIn, dawnWithDriver, folderWith, repository } from "./support.js";

const gpu = await dawnWithDriver();

/** Gives a function that checks the port's runner in Dawn, after replacing `from` with `to` in it. */
function checker(context, project, port) {
  const folder = folderWith(context, {});
  const { status, stderr } = commandIn(project, "golden", port, "-o", join(folder, "golden"));
  assert.equal(status, 0, stderr);
  const runner = readFileSync(join(project, `shaders/${port}/runner.ts`), "utf8");
  return async (from = "", to = "", change = (file) => file) => {
    assert.ok(runner.includes(from), from);
    const path = join(folder, `${readdirSync(folder).length}.mts`);
    writeFileSync(path, runner.replace(from, to));
    return checkRunner(await gpu.requestAdapter(), await import(pathToFileURL(path)), change(readFileSync(join(folder, "golden"))));
  };
}

const mismatch = (cause) => (error) => error instanceof MismatchError && cause.test(error.message);

test("in Dawn, `temporal` gives the oracle's frames, and a wrong runner or file does not", async (context) => {
  const check = checker(context, repository, "temporal");
  const { figures, summary } = await check();
  context.diagnostic(summary);
  assert.equal(figures.length, 11);

  const inFrame = (frame) => mismatch(new RegExp(`^temporal: \`resolved\` is not the oracle's in frame ${frame}: its PSNR`));
  await assert.rejects(check("params.floats(16, frame.jitter)", "params.floats(16, [0, 0])"), inFrame(0));
  await assert.rejects(check("motion = 2.0 * stored", "motion = -2.0 * stored"), inFrame(1));
  await assert.rejects(check("frame.reset || ", ""), inFrame(4));
  await assert.rejects(check("let total =", "let total: i32 ="), /^Error: temporal, frame 0: .*WGSL/);

  await assert.rejects(check("", "", (file) => file.subarray(0, -1)), /the golden file has \d+ bytes/);
  await assert.rejects(check("", "", () => Buffer.from("<!doctype html>\n")), /not a whole golden file/);
});

const TALLY = {
  "shaders/tally/port.toml": `format = 1
upstream.dir = "upstream"
target.runner = "typescript"
input.Depth = { role = "depth", format = "depth32float", upstream = "standard", host = "standard" }
buffer.Tally = { bytes = 512 }
pass = [{ name = "tally", compute = "tally.comp", dispatch = 64, write.Tally = "Tally" }]
`,
  "upstream/tally.comp": `#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform sampler2D Depth;
struct Row { uint index; float gap; };
layout(binding = 1) writeonly buffer Tally { Row rows[]; };
void main() {
    uint index = gl_GlobalInvocationID.x;
    rows[index] = Row(index * 1000003u, 0.001 * texelFetch(Depth, ivec2(index), 0).r);
}`,
};

test("a port with no result is held to its buffers: integers exactly, and small floats at their own scale", async (context) => {
  const project = folderWith(context, TALLY);
  const { status, stderr } = commandIn(project, "regen");
  assert.equal(status, 0, stderr);
  const check = checker(context, project, "tally");
  await check();
  await assert.rejects(check("index * 1000003u", "index * 1000003u + index / 63u"), mismatch(/`Tally`.* 1 of its integers differ/));
  await assert.rejects(check("0.001 *", "0.002 *"), mismatch(/`Tally`.* its PSNR/));
});

test("a port with no runner.ts is refused, and nothing is written", (context) => {
  const folder = folderWith(context, {});
  const { status, stderr } = commandIn(repository, "golden", "sprite", "-o", join(folder, "golden"));
  assert.match(stderr, /`sprite` has no golden frames: it has no runner.ts/);
  assert.deepEqual([status, readdirSync(folder)], [2, []]);
});
