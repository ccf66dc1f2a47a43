import type { Plugin } from "vite";
import { type Options } from "./index.js";
export interface PluginOptions extends Omit<Options, "include" | "library" | "shadertoy"> {
    /** The names of the entry points. By default each is `main`. */
    entryPoints?: {
        vertex?: string;
        fragment?: string;
        compute?: string;
    };
}
/** Makes an import of a GLSL file give its WGSL and reflection. */
export default function shaderport({ entryPoints, ...shared }?: PluginOptions): Plugin;
