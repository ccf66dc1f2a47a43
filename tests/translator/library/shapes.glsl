// Distances to shapes.
#include "common.glsl"

#define HALF_TURN (TURN / 2.0)
#define SCALED(x) ((x) * 2.0)

struct Ring { float radius; float width; };
const mat2 SKEW = inverse(mat2(2.0, 0.0, 0.0, 4.0));

float saturate(float x) { return clamp(x, 0.0, 0.5); }

float ring(vec2 at, Ring shape) {
    vec2 squares = square(SKEW * at);
    return abs(sqrt(squares.x + squares.y) - shape.radius) - shape.width;
}

float ring(vec2 at, float radius) { return ring(at, Ring(radius, 0.0)); }

void wrap(inout float angle) { angle = mod(angle, TURN); }

float edge(float distance) { return distance / fwidth(distance); }
