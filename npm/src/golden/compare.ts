// How near an output is to the oracle's.
import type { Output } from "./file.js";

export interface Likeness {
  /** Of the floats, in decibels. It is infinite where they are equal. */
  psnr: number;
  /** How many of the integers differ. */
  integers: number;
}

/**
 * A float's error counts against 1, or against its own size if that is more, so that a highlight hides nothing.
 * The share `ignored` of the floats, those that differ most, is left out, unless one is wrongly infinite or NaN.
 */
export function compare({ head, repeat }: Output, expected: ArrayBuffer, found: ArrayBuffer, ignored: number): Likeness {
  const isFloat = (index: number): boolean => (head[index] ?? repeat[(index - head.length) % repeat.length]) === "f32";
  const [expectedWords, foundWords] = [new Uint32Array(expected), new Uint32Array(found)];
  const [expectedFloats, foundFloats] = [new Float32Array(expected), new Float32Array(found)];
  const sizes = expectedFloats.map((value, index) => (isFloat(index) && Number.isFinite(value) ? Math.abs(value) : 0));
  // Where all values are small, 1 would excuse anything.
  const unit = Math.min(1, sizes.reduce((a, b) => Math.max(a, b), 0)) || 1;
  const errors: number[] = [];
  let integers = 0;
  for (const [index, size] of sizes.entries()) {
    const [a, b] = [expectedFloats[index]!, foundFloats[index]!];
    if (isFloat(index)) errors.push(Object.is(a, b) ? 0 : Math.abs(a - b) / Math.max(unit, size));
    else if (expectedWords[index] !== foundWords[index]) integers++;
  }
  return { psnr: psnr(Float64Array.from(errors), ignored), integers };
}

function psnr(errors: Float64Array, ignored: number): number {
  if (!errors.every(Number.isFinite)) return -Infinity;
  const counted = errors.toSorted().subarray(0, Math.ceil(errors.length * (1 - ignored)));
  const squares = counted.reduce((sum, error) => sum + error ** 2, 0);
  return squares === 0 ? Infinity : 10 * Math.log10(counted.length / squares);
}
