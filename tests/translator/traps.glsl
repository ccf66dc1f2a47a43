// Each part defines `vec4 run(int i, float x)`. One workgroup of four calls it with i = 0..3 and x = -1.25..1.

//== matrix-times-itself
vec4 run(int i, float x) {
    mat2 m = mat2(x, 2, 3, i);
    m *= m;
    vec2 v = vec2(x, 1);
    v *= m;
    m *= 0.5;
    m -= 1.0;
    m /= mat2(1, 2, 4, 8);
    m++;
    return vec4(m) + v.xyxy;
}

//== matrix-product-is-not-square
vec4 run(int i, float x) {
    mat3x2 m = mat3x2(x, 1, 2, 3, i, 5);
    m *= mat3(1, 2, 0, x, 1, 0, 0, 4, 2);
    vec3 v = vec3(x, 2, 3);
    v.zx *= mat2(m);
    return vec4(m * v, (-m)[2]);
}

//== untyped-constants-keep-32-bits
#define BIG 16777216.0
#define MASK 0x7FFFFFFF
#define HALF_RANGE (1 << 31)
vec4 run(int i, float x) {
    return vec4(float(BIG + 1.0 == BIG), float((MASK + 1) / 65536), float(HALF_RANGE >> 30), float(16777217.0 > BIG) + x);
}

//== rounding-of-constant-sums
const float STEP = 0.1;
#define TENTH 0.1
vec4 run(int i, float x) {
    return vec4((1e8 + 1.0) - 1e8, float(int(0.7 / TENTH)), float(int(1.0 / STEP)), floor(4.35 * 100.0) + x);
}

//== integer-division-inside-float-constructors
#define N 7
vec4 run(int i, float x) {
    return vec4(N / 2, -N / 2, float(N) / 2, 1 / 2 * x + N % 4) + vec4(N) / 2 + vec2(ivec2(N, -N) / 2).xyxy;
}

//== unsigned-wraps
vec4 run(int i, float x) {
    uint u = uint(i) - 1;
    uint minus = -1;
    return vec4(u >> 28, -u & 15u, (minus >> 30) + uint(-2 < i), (i - 2 < 1u) ? ~0u >> 29 : uint(1 << i));
}

//== shifts-of-literals
vec4 run(int i, float x) {
    return vec4(1 << i, (-8 >> i), (1u << 31 >> i) >> 24, (ivec2(1, -16) << ivec2(i, 1) >> 1u).y);
}

//== choices-between-literals
vec4 run(int i, float x) {
    float a = i > 1 ? 1 : 2;
    uint b = i > 1 ? 1 : 2u;
    return vec4(a / 4, b, (i > 2 ? 7 : 9) / 2, (true ? 1.5 : 2.5) + (i == 0 ? -1.0 : 1.0) * x);
}

//== constant-tables-at-run-time
const float WEIGHTS[] = float[](1, 2.5, 3, 4);
const ivec2 STEPS[2][2] = {{ivec2(1, 2), ivec2(3, 4)}, {ivec2(5, 6), ivec2(7, 8)}};
const mat2 TURN = mat2(0, 1, -1, 0);
struct Tap { vec2 at; float weight; };
const Tap TAPS[2] = Tap[](Tap(vec2(1), 2), Tap(vec2(3, 4), 5));
vec4 run(int i, float x) {
    return vec4(WEIGHTS[i], STEPS[i / 2][i % 2][i & 1], TURN[i / 2][i % 2], TAPS[i & 1].at.y + vec3(1, 2, 3)[i % 3]);
}

//== constants-from-built-ins
const vec3 LIGHT = normalize(vec3(1, 2, 3));
const mat2 BACK = inverse(mat2(1, 2, 3, 5));
const mat2 BOTH = BACK * transpose(BACK) * 2.0;
const vec3 BOUNCE = reflect(LIGHT, vec3(0, 1, 0));
const int COUNT = int(ceil(sqrt(10.0))) + max(1, 2);
const float LEVEL = mix(1.0, 3.0, 0.25) + mod(7.5, 2.0) + smoothstep(0.0, 2.0, 0.5);
float cells[COUNT];
vec4 run(int i, float x) {
    return vec4(BOUNCE.y * x, BOTH[1][0], cells.length(), LEVEL);
}

//== constants-that-wgsl-refuses
vec4 run(int i, float x) {
    float far = 1.0 / 0.0, huge = 1e38 * 10.0;
    uint half_bits = packHalf2x16(vec2(1e6, 1.0));
    far += unpackHalf2x16(0x7c00u).x;
    return vec4(min(far, x), float(isinf(huge)) + float(isinf(-far)), half_bits >> 16, min(exp(100.0), 2.0) + max(log(0.0), -3.0));
}

//== extremes
const float LARGEST = 3.402823466e+38, SMALLEST = 1.175494351e-38;
vec4 run(int i, float x) {
    int lowest = -2147483648;
    return vec4(min(LARGEST, x), float(SMALLEST > 0.0), (lowest + i) >> 30, ldexp(x, 3) + float(0x80000000 >> 31) + 017);
}

//== falling-edges
vec4 run(int i, float x) {
    float low = 1.0, high = -1.0;
    return vec4(smoothstep(1.0, -1.0, x), smoothstep(low, high, x), smoothstep(vec2(1, -1), vec2(-1, 1), vec2(x)));
}

//== out-parameters-alias
void pair(out float a, inout float b, float c) { a = 1.0; b += c; a += b; }
void nested(inout vec3 v) { pair(v.x, v.y, v.x); pair(v[2], v.x, v.z); }
struct Ray { vec3 at; float list[2]; };
void touch(inout Ray ray, int i) { nested(ray.at); pair(ray.list[i & 1], ray.at.z, 2.0); }
vec4 run(int i, float x) {
    Ray ray = Ray(vec3(x, 2, 3), float[](4.0, 5.0));
    touch(ray, i);
    return vec4(ray.at, ray.list[0] + 2.0 * ray.list[1]);
}

//== names-that-collide-in-wgsl
struct array { float f32; vec2 ref; };
float select(float a) { return a + 1.0; }
float saturate(float a) { return clamp(a, 0.0, 1.0); }
vec2 saturate(vec2 a) { return clamp(a, 0.0, 2.0); }
float atan2(float y, float x) { return atan(y, x) * 2.0; }
float mod_f32 = 3.0, vec3f = 4.0, _ = 5.0;
vec4 run(int i, float x) {
    array var = array(x, vec2(2));
    float let = select(var.f32), fn = i > 1 ? let : mod(x, mod_f32), loop = smoothstep(1.0, 0.0, x);
    float target = saturate(x) + saturate(var.ref).x, all = float(vec2(x) == vec2(1.0));
    float sin = sin(x), override = atan2(x, vec3f) + _;
    return vec4(fn + loop, target + all, sin, override);
}

//== initialiser-sees-the-outer-name
float scale = 2.0;
float twice(float scale) { scale *= 2.0; { float scale = scale + 1.0; return scale; } }
vec4 run(int i, float x) {
    float before = scale;
    float scale = scale * x;
    for (int i = i; i < 4; i++) { float x = x + float(i); scale += x; }
    return vec4(before, scale, twice(x), i);
}

//== loop-tails
vec4 run(int i, float x) {
    int n = 0, sum = 0;
    do { n++; if (n == 2) continue; float late = 2.0; sum += int(late); } while (n <= i);
    for (int k = 0, j = 8; k < j; k++, j -= i) { if (k == 1) continue; int i = 100; sum += i; }
    return vec4(n, sum, i, x);
}

//== switch-inside-loops
vec4 run(int i, float x) {
    float sum = 0.0;
    for (int k = 0; k < 4; k++) {
        switch (uint(k + i)) {
        case 0: continue;
        case 1u: sum += 1.0;
        default: { float extra = x; sum += extra; if (k == 2) break; }
        case 5: sum *= 2.0; break;
        case 3:
        case 4: for (;;) { sum += 0.5; break; }
        }
        sum += 10.0;
    }
    return vec4(sum, i, 0, 0);
}

//== swizzle-stores
vec4 run(int i, float x) {
    vec4 v = vec4(1, 2, 3, x);
    v.wzyx = v;
    v.xz += v.zx;
    v.yw.yx *= vec2(2, 3);
    v.zyx[i % 3] = 9.0;
    v.xy++;
    (v).zw = v.xy = v.wz;
    mat2 m = mat2(v);
    m[i & 1].yx = m[0];
    return vec4(m);
}

//== bools-as-numbers
vec4 run(int i, float x) {
    bvec3 b = bvec3(i, x, i == 2);
    vec3 f = vec3(b) + vec3(not(b)) * 0.5 + vec3(bvec3(vec3(i, 0, 1)));
    return vec4(f, int(b.x ^^ b.z) + int(b == bvec3(true)) * 2 + uint(bool(x)));
}

//== arrays-are-values
float[3] doubled(float list[3]) { for (int k = 0; k < 3; k++) list[k] *= 2.0; return list; }
vec4 run(int i, float x) {
    float a[3] = {x, 2, 3}, b[] = doubled(a);
    float c[3] = i > 1 ? a : b;
    a = float[](a[2], a[0], a[1]);
    return vec4(a[1], doubled(b)[i % 3], c[0], float(c == b) + doubled(c).length());
}

//== globals-start-in-order
int calls = 0;
float next() { return float(++calls); }
float first = next(), second = next() * first + float(gl_LocalInvocationIndex);
vec2 both = vec2(first, second);
vec4 run(int i, float x) { return vec4(both, next(), calls); }

//== loop-conditions-on-workgroup-memory
shared int rounds;
shared float tile[4];
vec4 run(int i, float x) {
    if (i == 0) rounds = 3;
    tile[i] = x;
    barrier();
    for (int round = 0; round < rounds; round++) {
        float neighbour = tile[(i + 1) % 4];
        barrier();
        tile[i] += neighbour;
        barrier();
    }
    return vec4(tile[0], tile[1], tile[2], tile[i]);
}

//== memory-barriers-in-divergent-flow
shared float tile[4];
vec4 run(int i, float x) {
    if (i < 3) { tile[i] = x; memoryBarrierShared(); } else { tile[i] = 7.0; groupMemoryBarrier(); }
    barrier();
    return vec4(tile[0], tile[1], tile[2], tile[3]);
}

//== memory-barriers-between-accesses
shared float tile[4];
vec4 run(int i, float x) {
    float seen = 0.0;
    if (i < 2) {
        const float twice = 2.0;
        float own = x * twice;
        tile[i] = own;
        memoryBarrierShared();
        seen = tile[i] + own * twice;
    } else if (i == 2) {
        tile[i] = 1.0;
        memoryBarrierShared();
        tile[i] += x;
    } else tile[i] = 5.0;
    barrier();
    return vec4(tile[0], tile[2], tile[3], seen);
}

//== workgroup-atomics
struct Bin { uint count; float unused; };
shared Bin bins[2];
shared uvec2 sums;
shared int owner;
vec4 run(int i, float x) {
    if (i == 0) { bins[0] = Bin(1u, 0.0); bins[1] = bins[0]; sums = uvec2(5); owner = -1; }
    barrier();
    atomicAdd(bins[i & 1].count, uint(i));
    atomicMax(sums.y, uint(i) * 3u);
    atomicCompSwap(owner, -1, 6);
    barrier();
    return vec4(bins[1].count, sums, owner);
}

//== long-choice-chain
vec4 run(int i, float x) {
    return i == 0 ? vec4(1) : i == 1 ? (x < 0.0 ? vec4(2) : vec4(3)) : i == 2 ? vec4(x, -x, - -x, -(-1.0)) : -vec4(4);
}

//== comparisons-that-look-like-templates
bool both(bool a, bool b) { return a && b; }
vec4 run(int i, float x) {
    int j = 2;
    bool a = i < j == j > i, b = both(i < j, j > (i)), c = i << 1 < j || i > j >> 1;
    bvec2 d = bvec2(i << 1 > 2, j >> 1 < i);
    ivec2 e = ivec2(i << 1, j >> 1);
    return vec4(a, b, c, float(d.x) + float(d.y) * 2.0 + float(e.x + e.y) + float(i < (j > 1 ? 2 : 3) && j > i));
}

//== unused-values
float total = 0.0;
float add(float by) { return total += by; }
vec4 run(int i, float x) {
    x; -x; vec2(add(1.0), 2.0); sin(add(x)); add(2.0) > 0.0 && add(4.0) > 0.0; i > 1 ? add(8.0) : 0.0; 1;
    return vec4(total, x, 0, 0);
}

//== scalar-forms-of-vector-functions
vec4 run(int i, float x) {
    return vec4(length(x) + distance(x, 2.0), dot(x, 2.0) + normalize(x), reflect(x, 1.0) + faceforward(1.0, x, 1.0), length(2.0) + mix(1, 3, x));
}

//== barriers-on-conditions-that-wgsl-cannot-prove
shared float tile[4];
uint group = gl_WorkGroupID.x;
int rounds = int(gl_NumWorkGroups.x) + 1;
void pass(int i, int count) {
    if (count == 0) return;
    for (int k = 0; k < count + int(group); k++, barrier()) {
        float neighbour = tile[(i + 1) % 4];
        barrier();
        if (neighbour > 0.0) tile[i] += neighbour;
    }
}
vec4 run(int i, float x) {
    tile[i] = x;
    barrier();
    pass(i, rounds);
    if (gl_WorkGroupID.y == 0u) pass(i, int(results[0].x) + 1);
    barrier();
    return vec4(tile[0], tile[1], tile[2], tile[i]);
}

//== chains-longer-than-a-browser-takes
#define TEN(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7) m(n##8) m(n##9)
#define HUNDRED(m, n) TEN(m, n##0) TEN(m, n##1) TEN(m, n##2) TEN(m, n##3) TEN(m, n##4) TEN(m, n##5) TEN(m, n##6) TEN(m, n##7) TEN(m, n##8) TEN(m, n##9)
#define BRANCH(n) if (key <= n) branched += n; else
#define CHOICE(n) key <= n ? n :
#define TERM(n) + key
vec4 run(int i, float x) {
    int key = 110 + i * 22, branched = 0;
    HUNDRED(BRANCH, 1) HUNDRED(BRANCH, 2) branched = -1;
    int chosen = HUNDRED(CHOICE, 1) HUNDRED(CHOICE, 2) -1;
    return vec4(branched, chosen, HUNDRED(TERM, 1) HUNDRED(TERM, 2) HUNDRED(TERM, 3) HUNDRED(TERM, 4) HUNDRED(TERM, 5) HUNDRED(TERM, 6), x);
}

//== undefined-operands-in-code-that-never-runs
vec4 run(int i, float x) {
    int none = 0, outside = -1, far = outside + 33;
    vec4 v = vec4(x, 1, 2, 3);
    if (none != 0) v[outside] = float(i / none + (i << far));
    return v;
}

//== constants-after-a-comma
vec4 run(int i, float x) { return vec4(((i, 0x7FFFFFFF) + 2) >> 28, ((x, 0xFFFFFFFEu) << 2) >> 28, x, 0); }

//== not-equal-with-nan
struct Both { vec2 v; int n; };
vec4 run(int i, float x) {
    float y = i < 2 ? uintBitsToFloat(0x7fc00000u + uint(i)) : x;
    float z = uintBitsToFloat(floatBitsToUint(x) + uint(i & 1));
    return vec4(y != z, vec2(y, 1.0) != vec2(z, 1.0), Both(vec2(y), 1) != Both(vec2(z), 1), notEqual(vec2(y), vec2(z)).y);
}

//== many-local-tables
vec4 run(int i, float x) {
    vec3 red = vec3(1.0, x, 0.0), green = vec3(x, 1.0, 0.5), dark = vec3(0.1 * x);
    vec3 first[8][8] = vec3[][](vec3[](red, green, dark, red * x, red, green, vec3(0.5), red * x), vec3[](green, dark, vec3(0.5), red, green, dark, red * x, red), vec3[](red * x, red, green, vec3(0.5), red * x, red, dark, vec3(0.5)), vec3[](red * x, red, green, vec3(0.5), red * x, red, dark, vec3(0.5)), vec3[](green, dark, vec3(0.5), red, green, dark, red * x, red), vec3[](red, green, dark, red * x, red, green, vec3(0.5), red * x), vec3[](green, dark, vec3(0.5), red, green, dark, red * x, red), vec3[](red * x, red, green, vec3(0.5), red * x, red, dark, vec3(0.5)));
    dark.y = 7.0;
    vec3 second[8][8] = vec3[][](vec3[](red, dark, red * x, dark, red * x, green, red * x, green), vec3[](green, vec3(0.5), red, vec3(0.5), red, dark, red, dark), vec3[](red * x, green, vec3(0.5), green, vec3(0.5), red, vec3(0.5), red), vec3[](red * x, green, vec3(0.5), green, vec3(0.5), red, vec3(0.5), red), vec3[](green, vec3(0.5), red, vec3(0.5), red, dark, red, dark), vec3[](red, dark, red * x, dark, red * x, green, red * x, green), vec3[](green, vec3(0.5), red, vec3(0.5), red, dark, red, dark), vec3[](red * x, green, vec3(0.5), green, vec3(0.5), red, vec3(0.5), red));
    vec3 third[8][8] = vec3[][](vec3[](red, vec3(0.5), green, red, vec3(0.5), green, red, vec3(0.5)), vec3[](green, red * x, dark, green, red * x, dark, green, red * x), vec3[](red * x, dark, red, red * x, dark, red, red * x, dark), vec3[](red * x, dark, red, red * x, dark, red, red * x, dark), vec3[](green, red * x, dark, green, red * x, dark, green, red * x), vec3[](red, vec3(0.5), green, red, vec3(0.5), green, red, vec3(0.5)), vec3[](green, red * x, dark, green, red * x, dark, green, red * x), vec3[](red * x, dark, red, red * x, dark, red, red * x, dark));
    red.x = 9.0;
    vec3 sum = vec3(0.0);
    for (int at = 0; at < 64; at++) sum += (first[at / 8][at % 8] + second[i][at % 8].zxy * third[uint(at) / 8u][7 - i].y) * float(at);
    return vec4(sum, first[i][i + 1].y);
}

//== macros-that-are-used-many-times
float gain = 2.0;
#define BEND(a, b) (max(a * gain, b) - min(a, x) * 0.5)
#define LOOSE(a) a * a + a * 3.0 - 1.0
#define TWICE(a) (a * 2.0 + a * 0.25 + gain - 1.0)
vec4 run(int i, float x) {
    float gain_before = BEND(x, 1.0) + BEND(i, x) + BEND(BEND(x, 0.5), 0.25) + BEND(2.0, x);
    gain = 3.0;
    float shadowed = BEND(x, 1.0);
    {
        float gain = 5.0, a = 7.0;
        shadowed += BEND(x, 1.0) + BEND(a, 2.0) + BEND(1.0, a) + BEND(x, a);
    }
    float loose = (LOOSE(x + 1.0)) + (LOOSE(x)) * LOOSE(x) + (LOOSE(x - 2.0)) + (LOOSE(gain)) + (LOOSE(-x));
    float counted = TWICE(x++);
    counted += TWICE(x++);
    counted += TWICE(x++);
    counted += TWICE(x++);
    return vec4(gain_before, shadowed, loose, x);
}

//== macro-used-directly-and-inside-another
#define INNER(a, b) (a * 2.0 - (b) * (b) + 1.0)
#define OUTER(a) (INNER(a, 3.0) * 0.5 + 1.0)
vec4 run(int i, float x) {
    float y = float(i);
    float direct = INNER(x, y) + INNER(y, x) + INNER(x, 1.0) + INNER(y, 2.0);
    return vec4(direct, OUTER(x) + OUTER(y), OUTER(direct), OUTER(y));
}
