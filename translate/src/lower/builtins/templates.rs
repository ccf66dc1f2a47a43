//! WGSL for the built-ins that WGSL lacks.
//!
//! `$name` is the helper's name and `$T` the type of its first argument. `$F`, `$I`, `$U` and `$B` are
//! that type with 32-bit float, signed, unsigned and boolean components.

pub(super) const MOD: &str = "\
// GLSL's mod takes the sign of y, where % takes that of x.
fn $name(x: $T, y: $T) -> $T {
    return x - y * floor(x / y);
}";

pub(super) const IS_NAN: &str = "\
fn $name(x: $T) -> $B {
    return (bitcast<$U>(x) & $U(0x7fffffff)) > $U(0x7f800000);
}";

pub(super) const IS_INF: &str = "\
fn $name(x: $T) -> $B {
    return (bitcast<$U>(x) & $U(0x7fffffff)) == $U(0x7f800000);
}";

pub(super) const MODF: &str = "\
fn $name(x: $T, whole: ptr<function, $T>) -> $T {
    *whole = trunc(x);
    return x - *whole;
}";

pub(super) const FREXP: &str = "\
fn $name(x: $T, exponent: ptr<function, $I>) -> $T {
    let parts = frexp(x);
    *exponent = parts.exp;
    return parts.fract;
}";

/// naga gives a 16-bit float a 16-bit exponent, which WGSL does not have.
pub(super) const FREXP_HALF: &str = "\
fn $name(x: $T, exponent: ptr<function, $I>) -> $T {
    let parts = frexp($F(x));
    *exponent = parts.exp;
    return $T(parts.fract);
}";

pub(super) const FACE_FORWARD: &str = "\
fn $name(normal: $T, incident: $T, reference: $T) -> $T {
    return select(-normal, normal, reference * incident < 0.0);
}";

pub(super) const REFLECT: &str = "\
fn $name(incident: $T, normal: $T) -> $T {
    return incident - 2.0 * normal * incident * normal;
}";

pub(super) const REFRACT: &str = "\
fn $name(incident: $T, normal: $T, eta: $T) -> $T {
    return refract(vec2(incident, 0.0), vec2(normal, 0.0), eta).x;
}";

pub(super) const ADD_CARRY: &str = "\
fn $name(x: $T, y: $T, carry: ptr<function, $T>) -> $T {
    *carry = $T(x + y < x);
    return x + y;
}";

pub(super) const SUBTRACT_BORROW: &str = "\
fn $name(x: $T, y: $T, borrow: ptr<function, $T>) -> $T {
    *borrow = $T(x < y);
    return x - y;
}";

/// Long multiplication in 16-bit digits. The upper digits carry the sign, so it serves int and uint alike.
pub(super) const MULTIPLY_EXTENDED: &str = "\
fn $name(x: $T, y: $T, high: ptr<function, $T>, low: ptr<function, $T>) {
    let bits = $U(16);
    let mask = $T(0xffff);
    let bottom = $T(($U(x & mask) * $U(y & mask)) >> bits);
    let first = (x >> bits) * (y & mask) + bottom;
    let second = (x & mask) * (y >> bits) + (first & mask);
    *high = (x >> bits) * (y >> bits) + (first >> bits) + (second >> bits);
    *low = x * y;
}";

pub(super) const INVERSE_2: &str = "\
fn $name(m: $T) -> $T {
    return $T(m[1][1], -m[0][1], -m[1][0], m[0][0]) * (1.0 / determinant(m));
}";

pub(super) const INVERSE_3: &str = "\
fn $name(m: $T) -> $T {
    let cofactors = $T(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return transpose(cofactors) * (1.0 / dot(m[0], cofactors[0]));
}";

pub(super) const INVERSE_4: &str = "\
fn $name(m: $T) -> $T {
    let s = cross(m[0].xyz, m[1].xyz);
    let t = cross(m[2].xyz, m[3].xyz);
    let u = m[0].xyz * m[1].w - m[1].xyz * m[0].w;
    let v = m[2].xyz * m[3].w - m[3].xyz * m[2].w;
    let cofactors = $T(
        vec4(cross(m[1].xyz, v) + t * m[1].w, -dot(m[1].xyz, t)),
        vec4(cross(v, m[0].xyz) - t * m[0].w, dot(m[0].xyz, t)),
        vec4(cross(m[3].xyz, u) + s * m[3].w, -dot(m[3].xyz, s)),
        vec4(cross(u, m[2].xyz) - s * m[2].w, dot(m[2].xyz, s)),
    );
    return transpose(cofactors) * (1.0 / (dot(s, v) + dot(t, u)));
}";

pub(super) const PACK_HALF_BITS: &str = "\
fn $name(v: $T) -> u32 {
    return pack2x16float(vec2f(v));
}";

pub(super) const UNPACK_HALF_BITS: &str = "\
fn $name(bits: u32) -> vec2h {
    return vec2h(unpack2x16float(bits));
}";

pub(super) const BALLOT_COUNT: &str = "\
fn $name(ballot: vec4u) -> u32 {
    return dot(countOneBits(ballot), vec4u(1));
}";

pub(super) const BALLOT_BIT: &str = "\
fn $name(ballot: vec4u, index: vec4u) -> bool {
    return extractBits(ballot[index.x / 32u], index.x % 32u, 1u) != 0u;
}";

pub(super) const BALLOT_FIRST: &str = "\
fn $name(ballot: vec4u) -> u32 {
    let lanes = select(vec4u(128), firstTrailingBit(ballot) + vec4u(0, 32, 64, 96), ballot != vec4u(0));
    return min(min(lanes.x, lanes.y), min(lanes.z, lanes.w));
}";

pub(super) const BALLOT_LAST: &str = "\
fn $name(ballot: vec4u) -> u32 {
    let lanes = select(vec4u(0), firstLeadingBit(ballot) + vec4u(0, 32, 64, 96), ballot != vec4u(0));
    return max(max(lanes.x, lanes.y), max(lanes.z, lanes.w));
}";

pub(super) const SMOOTHSTEP: &str = "\
// Unlike WGSL's smoothstep, this takes edges that fall or meet.
fn $name(start: $T, end: $T, x: $T) -> $T {
    let t = saturate((x - start) / (end - start));
    return t * t * (3.0 - 2.0 * t);
}";

pub(super) const CLAMP: &str = "\
// Unlike WGSL's clamp, this takes a lower bound above the upper one.
fn $name(x: $T, low: $T, high: $T) -> $T {
    return min(max(x, low), high);
}";

pub(super) const IS_FINITE: &str = "\
fn $name(x: $T) -> $B {
    return (bitcast<$U>(x) & $U(0x7fffffff)) < $U(0x7f800000);
}";

pub(super) const LOG10: &str = "\
fn $name(x: $T) -> $T {
    return log(x) * 0.4342944819;
}";

pub(super) const TO_HALF_BITS: &str = "\
fn $name(x: f32) -> u32 {
    return pack2x16float(vec2f(x, 0.0));
}";

pub(super) const FROM_HALF_BITS: &str = "\
fn $name(bits: u32) -> f32 {
    return unpack2x16float(bits).x;
}";
