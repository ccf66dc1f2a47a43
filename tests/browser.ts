// Headless Chromium with WebGPU on SwiftShader, which offers core WebGPU and no more.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Page, chromium } from "playwright-core";
import { createServer } from "vite";

const FLAGS = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  // A canvas needs the compositor on the same driver.
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
  "--disable-quic",
];

function executable(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const paths = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const found = process.env.CHROMIUM ?? paths.find(existsSync);
  if (!found) throw new Error("no Chromium on PATH or in $CHROMIUM: run `scripts/setup --tests`");
  return found;
}

/** Opens `url`, which must be on localhost for WebGPU, and gives the page to `use`. An uncaught error in the page is thrown. */
export async function withPage<T>(url: string, use: (page: Page) => Promise<T>): Promise<T> {
  const browser = await chromium.launch({ executablePath: executable(), args: FLAGS });
  try {
    const page = await browser.newPage();
    const failed = new Promise<never>((_, reject) => page.on("pageerror", reject));
    return await Promise.race([failed, page.goto(url).then(() => use(page))]);
  } finally {
    await browser.close();
  }
}

/** As `withPage`, for the `index.html` of a folder that Vite serves. There, `shaderport` is the package as it was last built. */
export async function withSite<T>(root: string, use: (page: Page) => Promise<T>): Promise<T> {
  const options = { host: "localhost", watch: null, fs: { strict: false } } as const;
  const npm = join(import.meta.dirname, "../npm");
  // The first needs no WebAssembly, so tests that run before the package is built take its source.
  const alias = { "shaderport/golden": join(npm, "src/golden/index.ts"), shaderport: join(npm, "dist/index.js") };
  const server = await createServer({ root, configFile: false, resolve: { alias }, logLevel: "error", server: options });
  try {
    await server.listen();
    return await withPage(server.resolvedUrls!.local[0], use);
  } finally {
    await server.close();
  }
}
