// Gives each uniform a value: the page's own for those that it knows by name, and a slider's for the rest.
import type { Source, Translation, Uniform } from "shaderport";

/** What the page knows of a frame. */
export interface Moment {
  seconds: number;
  frame: number;
  size: [number, number];
  /** As Shadertoy has it: the position from the bottom left, then where the button went down. */
  mouse: number[];
}

type Values = Record<string, number[]>;
type Automatic = { what: string; value: (moment: Moment) => ArrayLike<number> };

const BY_NAME: [RegExp, Automatic][] = [
  [/^[iug]?(time|seconds|globaltime|elapsed(time)?)$/, { what: "the clock", value: ({ seconds }) => [seconds] }],
  [/^[iug]?(timedelta|deltatime)$/, { what: "a frame's time", value: () => [1 / 60] }],
  [/^[iug]?frame(index|count|number)?$/, { what: "the frame's number", value: ({ frame }) => [frame] }],
  [/^[iug]?((channel)?resolution|(screen|viewport|output)size)$/, { what: "the picture's size", value: ({ size }) => [...size, 1] }],
  [/^[iug]?mouse$/, { what: "the pointer", value: ({ mouse }) => mouse }],
  
  [/^iframerate$/, { what: "frames a second", value: () => [60] }],
  [/^i(date|channeltime)$/, { what: "the clock", value: ({ seconds }) => [seconds] }],
];
/** So that a block of hundreds does not make as many rows. */
const MAX_CONTROLS = 48;
const VIEW = /view|vp|mv|camera/;
const [NEAR, FAR, FOCAL_LENGTH, DISTANCE] = [0.1, 20, 2.4, 3.6];

function lastName(path: string): string {
  return path.replace(/.*\./, "").replaceAll("_", "").toLowerCase();
}

/** 3 or 4 for a square matrix or an array of them, as far as its count of numbers and its name can tell. */
function sideOf({ path, offsets, number }: Uniform): number | undefined {
  if (number !== "float") return undefined;
  if (offsets.length === 9) return 3;
  return offsets.length === 16 || (offsets.length % 16 === 0 && /model|world|bone|matri/.test(lastName(path))) ? 4 : undefined;
}

function automatic(uniform: Uniform, all: Uniform[]): Automatic | undefined {
  const [name, side] = [lastName(uniform.path), sideOf(uniform)];
  const known = BY_NAME.find(([pattern]) => pattern.test(name));
  if (known || !side) return known?.[1];
  // With no matrix for the view, the model's is meant to hold it.
  const holdsView = /model|world/.test(name) && !all.some((other) => sideOf(other) && VIEW.test(lastName(other.path)));
  return { what: "the camera", value: (moment) => matrix(holdsView ? `${name}view` : name, side, moment) };
}

/** The product of those of a projection, a view and a turning model that the name mentions. */
function matrix(name: string, side: number, { seconds, size }: Moment): Float32Array {
  const depth = FAR / (NEAR - FAR);
  const [across, down] = [(FOCAL_LENGTH * size[1]) / size[0], FOCAL_LENGTH];
  const product = new DOMMatrix();
  if (/proj|vp|clip/.test(name)) product.multiplySelf(new DOMMatrix([across, 0, 0, 0, 0, down, 0, 0, 0, 0, depth, -1, 0, 0, depth * NEAR, 0]));
  if (VIEW.test(name)) product.translateSelf(0, 0, -DISTANCE);
  if (/model|world|mv|wvp|normal/.test(name)) product.rotateSelf(-40, 20 * seconds, 10 * seconds);
  return (/inv/.test(name) ? product.inverse() : product).toFloat32Array().filter((_, at) => at % 4 < side && at < 4 * side);
}

/**
 * The camera counts a matrix's numbers by columns and HLSL by rows, which suits `mul(position, projection)`.
 * A vertex shader that has the projection first needs them the other way, in both stages.
 */
export function forCamera(translation: Translation, { language, code }: Source): Translation {
  if (language !== "hlsl" || !/\bmul\s*\(\s*[\w.]*(proj|vp)\w*\s*,/i.test(String(code))) return translation;
  const uniforms = translation.uniforms.map((uniform) => {
    const side = sideOf(uniform) ?? 1;
    const transposed = (at: number) => at - (at % side ** 2) + (at % side) * side + (Math.floor(at / side) % side);
    return { ...uniform, offsets: uniform.offsets.map((_, at) => uniform.offsets[transposed(at)]) };
  });
  return { ...translation, uniforms };
}

function isColor({ path, offsets, number }: Uniform): boolean {
  return number === "float" && [3, 4].includes(offsets.length) && /colou?r|tint/.test(lastName(path));
}

/** One that was set, or else a value that is harmless as a factor, a count and a divisor. */
function chosen(uniform: Uniform, values: Values): number[] {
  const usual = isColor(uniform) || uniform.number === "bool" ? 1 : uniform.number.endsWith("int") ? 4 : 0.5;
  const set = Object.hasOwn(values, uniform.path) ? values[uniform.path] : [];
  return uniform.offsets.map((_, at) => set[at] ?? usual);
}

/** `all` are the uniforms of the whole pipeline. */
export function write(bytes: DataView, uniform: Uniform, all: Uniform[], values: Values, moment: Moment): void {
  const numbers = automatic(uniform, all)?.value(moment) ?? chosen(uniform, values);
  uniform.offsets.forEach((offset, at) => {
    const value = numbers[at % numbers.length];
    if (uniform.number === "float") bytes.setFloat32(offset, value, true);
    else if (uniform.number === "half") bytes.setFloat16(offset, value, true);
    else bytes.setInt32(offset, value, true);
  });
}

/** A row for each number that can be set. They change `values` in place, and then call `onChange`. */
export function controls(stages: Translation[], values: Values, onChange: () => void): HTMLElement[] {
    // Shadertoy declares ten inputs, of which an effect reads two or three.
  const uniforms = stages.flatMap(({ uniforms: all, wgsl }) => all.filter(({ path }) => !/^i[A-Z]/.test(path) || wgsl.includes(`.${path}`)));
  const distinct =  [...new Map(uniforms.map((uniform) => [uniform.path, uniform])).values()];
  return distinct.slice(0, MAX_CONTROLS).flatMap((uniform) => {
    const { path, offsets, number } = uniform;
    const set = (first: number, ...numbers: number[]): void => {
      values[path] = chosen(uniform, values).toSpliced(first, numbers.length, ...numbers);
      onChange();
    };
    const [what, numbers] = [automatic(uniform, uniforms)?.what, chosen(uniform, values)];
    if (what || offsets.length > 4) return row(path, words("small", what ?? `${numbers[0]} throughout`));
    const own = numbers.map((value, at) => {
      const name = offsets.length > 1 ? `${path}.${"xyzw"[at]}` : path;
      if (number !== "bool") return row(name, ...slider(name, value, number.endsWith("int"), (moved) => set(at, moved)));
      const box = input({ type: "checkbox", checked: value !== 0, oninput: () => set(at, Number(box.checked)) });
      return row(name, box);
    });
    return isColor(uniform) ? own.toSpliced(0, 3, row(path, picker(numbers, (rgb) => set(0, ...rgb)))) : own;
  });
}

function input(properties: Record<string, unknown>): HTMLInputElement {
  return Object.assign(document.createElement("input"), properties);
}

function words(tag: string, textContent: string): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent });
}

function row(name: string, ...parts: HTMLElement[]): HTMLElement {
  const label = document.createElement("label");
  label.append(words("span", name), ...parts);
  return label;
}

/** With a field beside it. A number that is typed there widens the slider to fit. */
function slider(name: string, value: number, isWhole: boolean, onMove: (value: number) => void): HTMLElement[] {
  const range = input({ type: "range", step: isWhole ? "1" : "0.001" });
  const field = input({ type: "number", step: isWhole ? "1" : "any", valueAsNumber: value, ariaLabel: `The value of ${name}` });
  const fit = (number: number): void => {
    const reach = Math.abs(number) > 1 ? 2 * Math.ceil(Math.abs(number)) : isWhole ? 8 : 1;
    Object.assign(range, { min: number < 0 ? -reach : 0, max: reach, value: number });
  };
  fit(value);
  range.addEventListener("input", () => onMove((field.valueAsNumber = range.valueAsNumber)));
  field.addEventListener("input", () => {
    if (!Number.isFinite(field.valueAsNumber)) return;
    fit(field.valueAsNumber);
    onMove(field.valueAsNumber);
  });
  return [range, field];
}

function picker(rgb: number[], onPick: (rgb: number[]) => void): HTMLElement {
  const hex = (part: number) => Math.round(255 * Math.min(Math.max(part, 0), 1)).toString(16).padStart(2, "0");
  const well = input({ type: "color", value: `#${rgb.slice(0, 3).map(hex).join("")}` });
  well.addEventListener("input", () => onPick([1, 3, 5].map((at) => parseInt(well.value.slice(at, at + 2), 16) / 255)));
  return well;
}
