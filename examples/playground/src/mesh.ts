// What a vertex shader is given to draw. Each attribute is filled by what its name suggests.
import type { Attribute } from "shaderport";

const CORNERS = [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]];
const [AROUND, ACROSS] = [96, 32];
const [RADIUS, THICKNESS] = [0.8, 0.35];

type Vertex = Record<"position" | "normal" | "tangent" | "uv" | "color", number[]>;

function square([u, v]: number[]): Vertex {
  return { position: [2 * u - 1, 1 - 2 * v, 0, 1], normal: [0, 0, 1], tangent: [1, 0, 0, 1], uv: [u, v], color: [u, v, 1, 1] };
}

function torus([u, v]: number[]): Vertex {
  const [around, across] = [2 * Math.PI * u, 2 * Math.PI * v];
  const outward = [Math.cos(around), Math.sin(around), 0];
  const normal = [outward[0] * Math.cos(across), outward[1] * Math.cos(across), Math.sin(across)];
  return {
    position: [...normal.map((part, axis) => RADIUS * outward[axis] + THICKNESS * part), 1],
    normal,
    tangent: [-outward[1], outward[0], 0, 1],
    uv: [u, v],
    color: [...normal.map((part) => 0.5 + 0.5 * part), 1],
  };
}

function meaning({ glslName }: Attribute, isFirst: boolean): keyof Vertex | undefined {
  const words = { normal: /norm/i, tangent: /tangent/i, uv: /uv|tex|coord/i, color: /col/i, position: /pos|vert/i };
  const found = Object.entries(words).find(([, pattern]) => pattern.test(glslName));
  return (found?.[0] as keyof Vertex | undefined) ?? (isFirst ? "position" : undefined);
}

export interface Mesh {
  vertices: number;
  layout: GPUVertexBufferLayout;
  data: Float32Array<ArrayBuffer>;
}

/** A torus for a shader that has matrices to place it, and otherwise a square that covers the picture. */
export function meshFor(attributes: Attribute[], hasCamera: boolean): Mesh {
  const cell = (at: number) => CORNERS.map(([x, y]) => [((at % AROUND) + x) / AROUND, (Math.floor(at / AROUND) + y) / ACROSS]);
  const vertices = hasCamera ? Array.from({ length: AROUND * ACROSS }, (_, at) => cell(at)).flat().map(torus) : CORNERS.map(square);
  const scalars = attributes.map(({ type }) => (/u(32)?$/.test(type) ? "uint" : /i(32)?$/.test(type) ? "sint" : "float"));
  // Integers stay zero, which has the same bits as a float.
  const meanings = attributes.map((attribute, index) => (scalars[index] === "float" ? meaning(attribute, index === 0) : undefined));
  const row = (vertex: Vertex) => meanings.flatMap((key) => [0, 1, 2, 3].map((lane) => (key && vertex[key][lane]) ?? 0));
  const described = attributes.map(({ location }, index) => ({ shaderLocation: location, offset: 16 * index, format: `${scalars[index]}32x4` as const }));
  return {
    vertices: vertices.length,
    layout: { arrayStride: 16 * attributes.length, attributes: described },
    data: new Float32Array(vertices.flatMap(row)),
  };
}
