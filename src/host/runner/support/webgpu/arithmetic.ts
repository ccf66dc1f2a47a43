import { roundUp, type Vec2 } from "./device.ts";
import { encodeNumber } from "./contents.ts";

/** Up or down, with both ends. */
export function eachLevel([from, to]: Vec2): number[] {
  const [first, last] = [Math.trunc(from), Math.trunc(to)];
  return Array.from({ length: Math.abs(last - first) + 1 }, (_, step) => first + step * Math.sign(last - first));
}

export function eachTurn(times: number): number[] {
  return Array.from({ length: roundUp(times) }, (_, turn) => turn);
}

export function isOdd(times: number): boolean {
  return roundUp(times) % 2 === 1;
}

export function checkRange(name: string, parts: readonly number[], [low, high]: Vec2): void {
  for (const part of parts) {
    if (!(part >= low && part <= high)) throw new Error(`\`${name}\` must be from ${low} to ${high}, not ${part}`);
  }
}

export function pickItem(items: ArrayLike<number>, index: number): number {
  return items[Math.min(Math.max(0, Math.floor(index)), items.length - 1)];
}

export function floatBits(value: number): number {
  return new Uint32Array(Float32Array.of(value).buffer)[0];
}

export function signedFloatBits(value: number): number {
  return floatBits(value) | 0;
}

export function halfBits(value: number): number {
  return encodeNumber(Math.fround(value), "float", 16);
}

export function matrixProduct(a: ArrayLike<number>, b: ArrayLike<number>): number[] {
  const term = (at: number, n: number): number => a[4 * n + (at % 4)] * b[at - (at % 4) + n];
  return Array.from(a, (_, at) => term(at, 0) + term(at, 1) + term(at, 2) + term(at, 3));
}

export function matrixTranspose(matrix: ArrayLike<number>): number[] {
  return Array.from(matrix, (_, at) => matrix[(at % 4) * 4 + (at >> 2)]);
}

export function matrixInverse(matrix: ArrayLike<number>): number[] {
  const cofactor = (column: number, row: number): number => {
    const at = (i: number, j: number): number => matrix[((column + 1 + (i % 3)) % 4) * 4 + ((row + 1 + j) % 4)];
    const term = (i: number): number => at(i, 0) * (at(i + 1, 1) * at(i + 2, 2) - at(i + 2, 1) * at(i + 1, 2));
    return (-1) ** (column + row) * (term(0) + term(1) + term(2));
  };
  const determinant = [0, 1, 2, 3].reduce((sum, row) => sum + matrix[row] * cofactor(0, row), 0);
  return Array.from(matrix, (_, at) => cofactor(at % 4, at >> 2) / determinant);
}
