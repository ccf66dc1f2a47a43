// Runs the recording in a folder through the `runner.ts` beside it, and writes each frame's result there.
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withSite } from "../browser.ts";

const folder = process.argv[2];
copyFileSync(new URL("page.ts", import.meta.url), join(folder, "page.ts"));
writeFileSync(join(folder, "index.html"), "<!doctype html>");
const results = await withSite(folder, (page) => page.evaluate<string[]>("import('/page.ts').then(({ run }) => run())"));
results.forEach((bytes, index) => writeFileSync(join(folder, `result-${index}`), bytes, "base64"));
