import { readFileSync, statSync } from "node:fs";
import { dirname, extname, resolve } from "node:path";
import { TranslationError, translate, translatePair } from "./index.js";
/** A shader's stage and the name of its partner, by the extensions that the command knows. */
const STAGES = [
    { stage: "vertex", own: ["vert", "vs", "vsh", "glslv"], partner: ["frag", "fs", "fsh", "glslf"] },
    { stage: "fragment", own: ["frag", "fs", "fsh", "glslf"], partner: ["vert", "vs", "vsh", "glslv"] },
    { stage: "compute", own: ["comp", "csh"], partner: [] },
];
/** Queries with which Vite gives the file itself. */
const UNTRANSLATED = ["raw", "url"];
function identify(path) {
    const [, stem, extension = "", suffix = ""] = /^(.*?\.)(\w+)(\.glsl)?$/i.exec(path) ?? [];
    for (const { stage, own, partner } of STAGES) {
        const at = own.indexOf(extension.toLowerCase());
        if (at >= 0)
            return { stage, sibling: partner[at] && `${stem}${partner[at]}${suffix}` };
    }
    return undefined;
}
function isFile(path) {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}
function exported({ wgsl, reflection }) {
    return JSON.stringify({ wgsl, reflection });
}
/** Makes an import of a GLSL file give its WGSL and reflection. */
export default function shaderport({ entryPoints = {}, ...shared } = {}) {
    let root = process.cwd();
    async function build(context, path, query) {
        const read = (file) => {
            context.addWatchFile(file);
            return readFileSync(file);
        };
        const source = (file) => {
            const stage = identify(file)?.stage ?? "fragment";
            return { path: file, code: read(file), entryPoint: entryPoints[stage] };
        };
        const shader = identify(path);
        const options = {
            ...shared,
            includeDirs: (shared.includeDirs ?? []).map((folder) => resolve(root, folder)),
            include: (file) => (isFile(file) ? read(file) : undefined),
            shadertoy: query.has("shadertoy"),
            library: query.has("library") || (!shader && !query.has("shadertoy")),
        };
        const named = query.get("with");
        const isAlone = query.has("alone") || options.library || options.shadertoy;
        const sibling = shader?.sibling && !isAlone && isFile(shader.sibling) ? shader.sibling : undefined;
        const partner = named ? resolve(dirname(path), named) : sibling;
        let own;
        let pair = "";
        if (partner) {
            const isVertex = shader?.stage === "vertex";
            const stages = await translatePair(source(isVertex ? path : partner), source(isVertex ? partner : path), options);
            own = isVertex ? stages.vertex : stages.fragment;
            pair = `export const vertex = ${exported(stages.vertex)};\nexport const fragment = ${exported(stages.fragment)};\n`;
        }
        else {
            own = await translate(source(path), options);
        }
        for (const warning of own.warnings)
            context.warn(warning.text);
        return `const shader = ${exported(own)};\nexport const { wgsl, reflection } = shader;\nexport default shader;\n${pair}`;
    }
    return {
        name: "shaderport",
        enforce: "pre",
        // Bundling the package ahead of time would part it from its WebAssembly file.
        config: () => ({ optimizeDeps: { exclude: ["shaderport"] } }),
        configResolved(config) {
            root = config.root;
        },
        async load(id) {
            const [path = "", search] = id.split("?");
            const query = new URLSearchParams(search);
            const isGlsl = identify(path) !== undefined || extname(path).toLowerCase() === ".glsl";
            if (!isGlsl || id.startsWith("\0") || UNTRANSLATED.some((key) => query.has(key)))
                return null;
            try {
                return { code: await build(this, path, query), moduleType: "js", map: { mappings: "" } };
            }
            catch (error) {
                if (!(error instanceof TranslationError))
                    throw error;
                const first = error.diagnostics.find(({ severity }) => severity === "error");
                const at = first?.location;
                const loc = at ? { file: at.path, line: at.line, column: at.column } : undefined;
                return this.error({ message: first?.message ?? error.message, id: at?.path ?? path, loc, frame: error.message });
            }
        },
    };
}
