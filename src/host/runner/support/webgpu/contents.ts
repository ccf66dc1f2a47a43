import { floatBits } from "./arithmetic.ts";
import { Gpu, type Vec2, type Vec4 } from "./device.ts";
import { extentOf, Texture } from "./textures.ts";

/** How the channels of a format, or the words of a buffer, hold a number. */
export type Encoding = "unorm" | "snorm" | "uint" | "sint" | "float";

export function encodeNumber(value: number, encoding: Encoding, bits: number): number {
  const [top, signedTop] = [2 ** bits - 1, 2 ** (bits - 1) - 1];
  const clamp = (x: number, low: number, high: number): number => Math.min(Math.max(x, low), high) || 0;
  const round = (x: number): number => Math.sign(x) * Math.round(Math.abs(x));
  const wrap = (x: number): number => (x < 0 ? x + top + 1 : x);
  if (encoding === "unorm") return round(clamp(value, 0, 1) * top);
  if (encoding === "snorm") return wrap(round(clamp(value, -1, 1) * signedTop));
  if (encoding === "uint") return round(clamp(value, 0, top));
  if (encoding === "sint") return wrap(round(clamp(value, -signedTop - 1, signedTop)));
  if (bits === 32) return floatBits(value);
  // Five bits of exponent. Only 16 bits have a sign.
  const steps = 2 ** (Math.min(bits, 15) - 5);
  const size = bits === 16 ? Math.abs(value) : Math.max(value, 0);
  const exponent = clamp(Math.floor(Math.log2(size)), -14, 16);
  const exact = (size / 2 ** exponent) * steps;
  const mantissa = exact % 1 === 0.5 ? 2 * Math.round(exact / 2) : Math.round(exact);
  return (bits === 16 && value < 0 ? 32768 : 0) + clamp((exponent + 14) * steps + mantissa, 0, 31 * steps);
}

export function fillTexture(
  gpu: Gpu,
  { current: texture }: Texture,
  encoding: Encoding,
  channelBits: number[],
  value: (texel: Vec2, uv: Vec2, layer: number, level: number) => Vec4,
): void {
  const texelBits = channelBits.reduce((sum, bits) => sum + bits);
  for (let mipLevel = 0; mipLevel < texture.mipLevelCount; mipLevel++) {
    const [width, height, layers] = extentOf(texture, mipLevel);
    const words = new Uint32Array(Math.ceil((width * height * layers * texelBits) / 32));
    let bit = 0;
    for (let index = 0; index < width * height * layers; index++) {
      const [x, y] = [index % width, Math.floor(index / width) % height];
      const uv: Vec2 = [(x + 0.5) / width, (y + 0.5) / height];
      const channels = value([x, y], uv, Math.floor(index / width / height), mipLevel);
      channelBits.forEach((bits, channel) => {
        words[Math.floor(bit / 32)] |= encodeNumber(channels[channel], encoding, bits) << bit % 32;
        bit += bits;
      });
    }
    const layout = { bytesPerRow: (width * texelBits) / 8, rowsPerImage: height };
    gpu.device.queue.writeTexture({ texture, mipLevel }, words, layout, [width, height, layers]);
  }
}
