import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { translate } from "shaderport";
import shaderport from "shaderport/vite";
import { build } from "vite";
import { dawn, folderWith, repository } from "./support.js";

test("a shader with subgroups makes a pipeline, translated or imported", async (context) => {
  const code = readFileSync(join(repository, "tests/runners/project/upstream/cases/subgroups.comp"));
  const options = { features: ["subgroups"] };
  const [{ output }] = await build({
    root: folderWith(context, { "sum.comp": code, "main.js": 'export { wgsl } from "./sum.comp";' }),
    configFile: false,
    logLevel: "silent",
    plugins: [shaderport(options)],
    build: { write: false, lib: { entry: "main.js", formats: ["es"] } },
  });
  const imported = await import(`data:text/javascript,${encodeURIComponent(output[0].code)}`);
  const device = await dawn(options.features);
  context.after(() => device.destroy());
  for (const { wgsl } of [imported, await translate({ path: "sum.comp", code }, options)]) {
    device.pushErrorScope("validation");
    device.createComputePipeline({ layout: "auto", compute: { module: device.createShaderModule({ code: wgsl }) } });
    assert.equal((await device.popErrorScope())?.message, undefined);
  }
});
