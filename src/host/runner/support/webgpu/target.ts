import { Gpu } from "./device.ts";
import { Given, type View } from "./inputs.ts";
import { type Attachment, DrawPass, type Stage } from "./passes.ts";
import { copyRegion } from "./regions.ts";
import { type Bound, type Region, Texture } from "./textures.ts";

/**
 * How the result reaches the host's texture: the passes write that in place of the runner's,
 * the draw that writes the result has it as a second attachment, or one more draw copies it there.
 */
export type Route = "direct" | "mirrored" | "copied";

/** The host's texture for the result. */
export class Target {
  /** What the passes need of a texture in the result's place, if no later frame reads the result. */
  readonly #directUsage: GPUTextureUsageFlags | null;
  readonly #hasMirror: boolean;
  #given: [Region, Route] | null = null;

  constructor(directUsage: GPUTextureUsageFlags | null, hasMirror: boolean) {
    this.#directUsage = directUsage;
    this.#hasMirror = hasMirror;
  }

  /** Takes the host's texture for this frame. It may be one of the `inputs`, which the passes then must not write. */
  take(view: GPUTexture | View | undefined, { name, shape }: Texture, inputs: Texture[]): void {
    this.#given = null;
    if (!view) return;
    const given = new Given("the target", name, view, { ...shape, levels: 1 });
    const { texture, region } = given;
    const isFree = given.isFilled && inputs.every(({ current }) => current !== texture);
    const isAlike = given.isExact || (shape.takesViews && region.part.format === shape.format && texture.format === shape.format);
    const isDirect = isFree && isAlike && this.#directUsage !== null && given.allows(this.#directUsage);
    if (!isDirect) given.require(GPUTextureUsage.RENDER_ATTACHMENT);
    this.#given = [region, isDirect ? "direct" : isFree && this.#hasMirror ? "mirrored" : "copied"];
  }

  by(route: Route): Region | null {
    return this.#given?.[1] === route ? this.#given[0] : null;
  }

  /** Puts the host's texture or the runner's own in the result's place. */
  begin(result: Texture): void {
    result.include(true);
    result.given = this.by("direct")?.part ?? null;
    if (result.given) result.current = result.given.texture;
  }

  finish(gpu: Gpu, encoder: GPUCommandEncoder, result: Texture): void {
    const to = this.by("copied");
    if (to) copyRegion(gpu, encoder, result.region(), to);
  }
}

/** The shaders of the draw that writes the result, with a second output that holds the same colour. */
export class Mirror {
  readonly #stages: [Stage, Stage];
  readonly #vertices: GPUVertexBufferLayout[];

  /** `mirrored` takes the place of the fragment shader's `signature`. */
  constructor([vertex, fragment]: [Stage, Stage], vertices: GPUVertexBufferLayout[], signature: string, mirrored: string) {
    this.#stages = [vertex, { ...fragment, code: fragment.code.replace(signature, () => mirrored) }];
    this.#vertices = vertices;
  }

  /** The like of `pass` that draws into the result and the target, which have these `formats`. */
  pass(gpu: Gpu, { label, bindings }: DrawPass, formats: [GPUTextureFormat, GPUTextureFormat]): DrawPass {
    return gpu.passFor(label, formats[1], () => {
      const targets = formats.map((format) => ({ format }));
      return new DrawPass(gpu, label, bindings, this.#stages, { vertices: this.#vertices, targets, depth: null, samples: 1 });
    });
  }

  /** Begins `pass`, or its like that draws into the target too. */
  begin(gpu: Gpu, encoder: GPUCommandEncoder, pass: DrawPass, bound: Bound[], [result]: Attachment[], target: Target): GPURenderPassEncoder {
    const to = target.by("mirrored")?.part;
    if (!result || !to) return pass.begin(gpu, encoder, bound, [result], null);
    const both = this.pass(gpu, pass, [result[0].format, to.format]);
    return both.begin(gpu, encoder, bound, [result, [to, result[1]]], null);
  }
}
