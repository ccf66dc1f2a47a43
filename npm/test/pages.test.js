import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { withPage, withSite } from "../../tests/browser.ts";
import { commandIn, folderWith, repository } from "./support.js";

const pageWidth = (page) => page.evaluate(() => document.documentElement.scrollWidth);

test("the upscaler's page runs at two presets, fits a narrow window, and says when its device is lost", async () => {
  await withSite(join(repository, "examples/upscaler"), async (page) => {
    const reports = [];
    page.on("console", (message) => /invalid|validation/i.test(message.text()) && reports.push(message.text()));
    const shows = (text) => page.locator("#status", { hasText: text }).waitFor({ timeout: 120_000 });
    await shows(/^280 × 160 to 560 × 320, frame [1-9]/);
    await page.selectOption("#quality", "1.5");
    await shows("373 × 213 to 560 × 320");
    assert.deepEqual(reports, []);

    await page.setViewportSize({ width: 360, height: 700 });
    assert.equal(await pageWidth(page), 360);
    await page.evaluate(() => {
      const { device } = document.querySelector("canvas").getContext("webgpu").getConfiguration();
      device.queue.onSubmittedWorkDone = () => new Promise(() => device.destroy());
    });
    await shows("The GPU device was lost");
  });
});

test("three.js's scene, upscaled, is nearer to a full-size render than bilinear scaling is", async (context) => {
  await withSite(join(repository, "examples/three"), async (page) => {
    const reports = [];
    page.on("console", (message) => /invalid|validation|THREE\./i.test(message.text()) && reports.push(message.text()));
    for (const width of [160, 120]) {
      await page.setViewportSize({ width, height: 100 });
      await page.locator("output", { hasText: `${width / 2} × 50 to ${width} × 100` }).waitFor({ timeout: 120_000 });
    }
    const floor = await page.screenshot({ clip: { x: 0, y: 70, width: 120, height: 30 } });
    assert.ok(floor.length > 2000, "a flat picture takes a few hundred bytes");

    // A document that draws nothing meanwhile.
    await page.goto(new URL("package.json", page.url()).href);
    const { still, moving } = await page.evaluate(`import("/@fs/${repository}tests/three.js").then(({ measure }) => measure())`);
    const figures = JSON.stringify({ still, moving });
    context.diagnostic(figures);
    // A wrong sign of the jitter loses the first margin. One of the motion loses the second, as does depth that is not reversed.
    assert.ok(still.upscaled > still.bilinear + 4 && moving.upscaled > moving.bilinear + 1.2, figures);
    assert.deepEqual(reports, []);
  });
});

const TINT = `#version 450
layout(binding = 0) uniform sampler2D scene;
layout(location = 0) out vec4 color;
void main() {
    vec4 texel = texelFetch(scene, ivec2(gl_FragCoord.xy), 0);
    if (gl_FragCoord.x > 9.0) texel.g *= 0.5 * (1.0 + texel.r * texel.r + texel.b * texel.b + texel.a * texel.a + texel.r * texel.b);
    if (gl_FragCoord.x < -1.0) texel.b = 0.0;
    color = texel;
}`;

test("a report leads from an edited line to its upstream line, its texel and its values", async (context) => {
  const root = folderWith(context, { "tint.frag": TINT });
  commandIn(root, "add", "tint.frag");
  const wgsl = join(root, "shaders/tint/tint.wgsl");
  writeFileSync(wgsl, `// Edited by hand.\n${readFileSync(wgsl, "utf8").replace("0.5", "0.25")}`);
  const { stdout } = commandIn(root, "verify", "--report", "out");
  const [x, y] = stdout.match(/first difference, at texel \((\d+), (\d+)\)/).slice(1).map(Number);

  await withPage(pathToFileURL(join(root, "out/index.html")).href, async (page) => {
    const shown = page.locator(".viewer article:visible");
    const place = () => shown.locator(".place").textContent();
    assert.ok((await page.locator(".coverage").boundingBox()).y < 300);
    assert.match(await shown.locator(".cause").textContent(), new RegExp(`at texel \\(${x}, ${y}\\)`));
    assert.equal(await place(), `Texel (${x}, ${y})`);
    await shown.locator("[data-word='5'].differs").waitFor();
    const values = (await shown.locator("[data-word]").allTextContents()).map(Number);
    assert.equal(values[4], values[0]);
    assert.ok(Math.abs(values[5] / values[1] - 0.5) < 0.01);

    await shown.locator(".pane").first().click({ position: { x: 1, y: 1 } });
    await page.keyboard.press("ArrowRight");
    await shown.locator(".pane").last().hover();
    assert.equal(await place(), "Texel (1, 0), pinned");

    const lineWith = (text) => page.locator(".listing pre > div", { hasText: text }).first();
    for (const [ours, theirs] of [["texel.g *= 0.25", "texel.g *= 0.5"], ["out.color = texel", "    color = texel"]]) {
      await lineWith(ours).hover();
      assert.match(await lineWith(theirs).getAttribute("class"), /linked/);
    }
    const isCovered = await lineWith("texel.g *= 0.25").evaluate((line) => {
      const value = line.querySelector("i:not([hidden])").getBoundingClientRect();
      const meets = (box) => box.left < value.right && value.left < box.right && box.top + 2 < value.bottom && value.top + 2 < box.bottom;
      return [...line.querySelector("code").getClientRects()].some(meets);
    });
    assert.equal(isCovered, false);
    await page.click(".missed a");
    assert.match(await page.textContent(":target"), /texel.b = 0.0/);
  });
});
