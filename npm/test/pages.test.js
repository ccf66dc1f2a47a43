import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { withSite } from "../../tests/browser.ts";
import { repository } from "./support.js";

test("the upscaler's page runs at two presets, and WebGPU reports nothing", async () => {
  await withSite(join(repository, "examples/upscaler"), async (page) => {
    const reports = [];
    page.on("console", (message) => /invalid|validation/i.test(message.text()) && reports.push(message.text()));
    const shows = (text) => page.locator("#status", { hasText: text }).waitFor({ timeout: 120_000 });
    await shows(/^280 × 160 to 560 × 320, frame [1-9]/);
    await page.selectOption("#quality", "1.5");
    await shows("373 × 213 to 560 × 320");
    assert.deepEqual(reports, []);
  });
});
