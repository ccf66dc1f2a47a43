import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { withSite } from "../../tests/browser.ts";
import { repository } from "./support.js";

const FLAT = "uniform float level; out vec4 color;\nvoid main() { color = vec4(level, 0.0, 1.0, 1.0); }";
const VERTEX = `out float blue; out float green;
void main() { green = 1.0; blue = 0.0; gl_Position = vec4(4 * (gl_VertexID & 1) - 1, 2 * (gl_VertexID & 2) - 1, 0.5, 1); }`;
const FRAGMENT = "in float green; in float blue; out vec4 color; void main() { color = vec4(0.0, green, blue, 1.0); }";
const COMPUTE = `#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba8) uniform writeonly image2D result;
void main() { imageStore(result, ivec2(gl_GlobalInvocationID.xy), vec4(1, 1, 0, 1)); }`;

/** What a visitor does and sees. Each look waits until it holds. */
function visitor(page) {
  const sees = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  return {
    sees,
    types: (code, editor = 0) => page.locator(`#source-${editor} .cm-content`).fill(code),
    async seesColor(expected) {
      let color;
      for (let tries = 0; tries < 100 && String(color) !== String(expected); tries++) {
        const png = await page.screenshot({ clip: { ...(await page.locator("aside").boundingBox()), height: 200 } });
        color = await page.evaluate(centreOf, [...png]);
      }
      assert.deepEqual(color, expected, await page.textContent("#notice"));
    },
  };
}

async function centreOf(png) {
  const image = await createImageBitmap(new Blob([new Uint8Array(png)]));
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.drawImage(image, -image.width >> 1, -image.height >> 1);
  return [...context.getImageData(0, 0, 1, 1).data].slice(0, 3);
}

// One browser serves all, since starting it takes longer than the tests.
test("the playground", async (context) => {
  await withSite(join(repository, "examples/playground"), async (page) => {
    const { sees, types, seesColor } = visitor(page);
    const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await page.waitForSelector("body[data-state=translated]");
    await page.click("#pause");

    await context.test("draws what is typed, and a slider changes the picture", async () => {
      await types(FLAT);
      await sees("#uniforms", "level");
      await page.locator("#uniforms [type=range]").fill("0.2");
      await seesColor([51, 0, 255]);
    });

    await context.test("copies the WGSL, and a link that holds the work", async () => {
      await page.click("#output-0 button");
      await sees("#output-0 button", "Copied");
      assert.match(await clipboard(), /level: f32[^]*@fragment/);
      await page.click("#share");
      await sees("#share", "Copied");
      const link = await clipboard();
      await page.goto("about:blank");
      await page.goto(link);
      await seesColor([51, 0, 255]);
      await page.click("#pause");
    });

    await context.test("draws each sample, and Back returns to the work and its WGSL", async () => {
      const samples = (await page.locator("#samples option").allTextContents()).slice(1);
      for (const sample of samples) {
        const before = await page.textContent("#output-0 .cm-content");
        await page.selectOption("#samples", sample);
        await page.waitForFunction((text) => document.querySelector("#output-0 .cm-content").textContent !== text, before);
        assert.equal(await page.textContent("#messages"), "", sample);
      }
      await page.evaluate((steps) => history.go(-steps), samples.length);
      await sees("#source-0", "uniform float level");
      await sees("#output-0", "level: f32");
    });

    await context.test("finds the kind of each text", async () => {
      
      await types("void mainImage(out vec4 color, vec2 at) { color = vec4(0, 1, 1, 1); }");
      await seesColor([0, 255, 255]);
      await types("// void main() {}\nfloat twice(float x) { return 2.0 * x; }");
      await sees("#output-0 h2", "WGSL library");
    });

    await context.test("shows an error in place, with a button for the option that it names", async () => {
      await types(COMPUTE.replace("layout(rgba8) ", ""));
      await sees(".cm-lintRange-error", /^result$/);
      await page.getByRole("button", { name: "Add --image-format result=" }).click();
      await seesColor([255, 255, 0]);
      await sees("#source-0 h2", "GLSL compute shader");
      await page.fill("#flags", "--fast");
      await sees("#messages", "`--fast` is no option here");
      await page.selectOption("#samples", { index: 1 });
      await sees("#output-0", "TAU");
      await page.goBack();
      await sees("#notice", "no picture until");
      assert.equal(await page.textContent("#output-0 .cm-content"), "");
      await page.fill("#flags", "");
    });

    await context.test("takes HLSL, and asks which entry point is meant", async () => {
      await types("float4 Red() : SV_Target { return float4(1, 0, 0, 1); }\nfloat4 Grey() : SV_Target { return 0.2; }");
      await page.getByRole("button", { name: "Add -E Red" }).click();
      await sees("#source-0 h2", "HLSL fragment shader");
      await seesColor([255, 0, 0]);
      await page.fill("#flags", "");
    });

    await context.test("gives HLSL its camera in the order in which it multiplies", async () => {
      for (const [product, blue] of [["mul(at, worldViewProj)", 0], ["mul(worldViewProj, at)", 1]]) {
        // The camera sends the origin to the centre, 3.6 away.
        await types(`float4x4 worldViewProj;
          float4 VS(uint id : SV_VertexID) : SV_Position { return float4(4.0 * (id & 1) - 1, 2.0 * (id & 2) - 1, 0, 1); }
          float4 PS() : SV_Target { float4 at = float4(0, 0, 0, 1); return float4(0, abs(${product}.w - 3.6) < 0.01, ${blue}, 1); }`);
        await seesColor([0, 255, 255 * blue]);
      }
    });

    await context.test("takes a pair in either order", async () => {
      await types(FRAGMENT);
      await page.click("#pair");
      await types(VERTEX, 1);
      await sees("#output-1 h2", "WGSL fragment shader");
      await seesColor([0, 255, 0]);
    });

    await context.test("says that its device is lost in the middle of a frame, and draws again after an edit", async () => {
      await page.evaluate(() => {
        const { device } = document.querySelector("#picture").getContext("webgpu").getConfiguration();
        device.queue.onSubmittedWorkDone = () => new Promise(() => device.destroy());
      });
      await types(`${FRAGMENT} // lost`);
      await sees("#notice", "The GPU device was lost");
      await types(FRAGMENT);
      await seesColor([0, 255, 0]);
    });

    await context.test("says that a link is damaged", async () => {
      await page.goto(page.url().slice(0, -20));
      await sees("#messages", "this link is damaged");
    });
  });
});
