// Usage: node --import tsx chromium.ts FOLDER MODULE [IMPORTED..]
// Serves the folder with a copy of a module from here, and prints as JSON what the module's `run` gives in Chromium.
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withSite } from "../browser.ts";

const [folder, module, ...imported] = process.argv.slice(2);
for (const name of [module, ...imported]) copyFileSync(new URL(name, import.meta.url), join(folder, name));
writeFileSync(join(folder, "index.html"), "<!doctype html>");
const result = await withSite(folder, (page) => page.evaluate(`import("/${module}").then(({ run }) => run())`));
console.log(JSON.stringify(result));
