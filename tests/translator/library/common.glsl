#ifndef COMMON
#define COMMON
#define TURN 6.2831853
float unused(float x) { return x * MISSING; }
float square(float x) { return x * x; }
vec2 square(vec2 x) { return x * x; }
#endif
