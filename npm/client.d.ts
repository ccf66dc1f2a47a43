// The types of what the Vite plugin makes of an import. Add `shaderport/client` to `types` in tsconfig.json.

declare module "*.vert" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "*.frag" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "*.comp" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "*.glsl" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "*.hlsl" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "*.hlsli" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "*.vs" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "*.fs" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "*?alone" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "*?library" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "*?shadertoy" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "*?shadertoy=buffer" {
  export * from "shaderport:shader";
  export { default } from "shaderport:shader";
}

declare module "shaderport:shader" {
  type Shader = Pick<import("shaderport").Translation, "wgsl" | "reflection">;
  export const wgsl: string;
  export const reflection: Shader["reflection"];
  /** Both stages are exported where the file was translated with a partner. */
  export const vertex: Shader;
  export const fragment: Shader;
  const shader: Shader;
  export default shader;
}
