/// <reference types="vite/client" />
import julia from "../samples/julia.comp?raw";
import litFragment from "../samples/lit.frag?raw";
import litVertex from "../samples/lit.vert?raw";
import rings from "../samples/rings.frag?raw";
import ripple from "../samples/ripple.hlsl?raw";
import sunset from "../samples/sunset.glsl?raw";
import type { Work } from "./work.ts";

function sample(codes: string[], values: Work["values"] = {}): Work {
  return { codes, kind: "", flags: "", values };
}

/** The page opens with the first. */
export const SAMPLES: Record<string, Work> = {
  "A fragment shader": sample([rings], { rings: [6], warp: [0.7], tint: [0.2, 0.4, 1] }),
  "A vertex and a fragment shader": sample([litVertex, litFragment], { shininess: [40] }),
  "A compute shader": sample([julia], { angle: [2.3], steps: [100] }),
  "A Shadertoy effect": sample([sunset]),
  "HLSL with two entry points": sample([ripple]),
};
