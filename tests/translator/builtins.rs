//! Every signature in the translator's table of built-ins, against the GL driver, with arguments that
//! are only known at run time and again with constants, which WGSL evaluates by other rules.

use crate::gpu::{Job, Resource, TARGET_SIZE, same, show};
use crate::{assert_no_faults, noise, tint};
use std::collections::BTreeMap;
use std::fmt::Write;

const INVOCATIONS: usize = (TARGET_SIZE * TARGET_SIZE) as usize;
const TOLERANCE: f32 = 2e-3;
/// GL computes the 16-bit signatures in 32 bits.
const HALF_TOLERANCE: f32 = 3e-2;
/// These round in ways that neither language fixes. On our arguments, every other result is exact.
#[rustfmt::skip]
const INEXACT: &[&str] = &[
    "radians", "degrees", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
    "pow", "exp", "log", "exp2", "log2", "sqrt", "inversesqrt", "mod", "smoothstep", "length", "distance", "normalize",
    "refract", "determinant", "inverse", "unpackUnorm2x16", "unpackSnorm2x16", "unpackUnorm4x8", "unpackSnorm4x8",
];
/// These do no arithmetic that could round, so their arguments use all 24 bits.
#[rustfmt::skip]
const NEVER_ROUND: &[&str] = &[
    "abs", "sign", "floor", "trunc", "ceil", "roundEven", "modf", "min", "max", "clamp", "step", "frexp", "ldexp", "transpose",
    "floatBitsToInt", "floatBitsToUint", "lessThan", "lessThanEqual", "greaterThan", "greaterThanEqual", "equal", "notEqual",
];
/// These make sums of products, which 16 bits cannot hold.
const INEXACT_IN_HALVES: &[&str] = &[
    "mix",
    "fma",
    "dot",
    "cross",
    "reflect",
    "matrixCompMult",
    "outerProduct",
];
/// For the GL driver, which lacks the extension, each 16-bit type is the 32-bit one.
const HALVES_ON_GL: &str = "
#ifndef GL_EXT_shader_explicit_arithmetic_types_float16
#define float16_t float
#define packFloat2x16 packHalf2x16
#define unpackFloat2x16 unpackHalf2x16
";
/// Mesa 22.3 gets these wrong when their arguments are constants.
const MISFOLDED_BY_MESA: &[&str] = &[
    "imulExtended",
    "umulExtended",
    "packSnorm4x8",
    "unpackHalf2x16",
    "unpackFloat2x16",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Float,
    Int,
    Uint,
    Bool,
}

pub struct Type<'a> {
    name: &'a str,
    pub scalar: Scalar,
    /// What to append to a value to reach each component.
    pub components: Vec<String>,
}

impl<'a> Type<'a> {
    pub fn parse(name: &'a str) -> Self {
        let scalar = match name.as_bytes()[0] {
            b'i' => Scalar::Int,
            b'u' => Scalar::Uint,
            b'b' => Scalar::Bool,
            _ => Scalar::Float,
        };
        let sizes: Vec<_> = name
            .replace("16", "")
            .chars()
            .filter_map(|c| c.to_digit(10))
            .collect();
        let components = match sizes[..] {
            [] => vec![String::new()],
            [size] if name.contains("vec") => (0..size).map(|index| format!("[{index}]")).collect(),
            [columns, ..] => {
                let rows = sizes[sizes.len() - 1];
                (0..columns * rows)
                    .map(|index| format!("[{}][{}]", index / rows, index % rows))
                    .collect()
            }
        };
        Self {
            name,
            scalar,
            components,
        }
    }
}

/// One component of an argument, inside the domain for which GLSL defines the function.
fn argument(function: &str, position: usize, ty: &Type, component: usize, seed: u32) -> u32 {
    let bits = noise(seed);
    // Multiples of 1/16 bring ties, zeros and whole numbers.
    let between = |low: f32, high: f32| {
        (low + (bits % ((high - low) * 16.0 + 1.0) as u32) as f32 / 16.0).to_bits()
    };
    match (ty.scalar, function, position) {
        (Scalar::Bool, ..) => bits & 1,
        (Scalar::Float, "asin" | "acos" | "atanh" | "tan", _) => between(-0.9375, 0.9375),
        (Scalar::Float, "acosh", _) => between(1.0, 9.0),
        (Scalar::Float, "sqrt" | "inversesqrt" | "log" | "log2" | "pow", 0) => between(0.0625, 9.0),
        (Scalar::Float, "refract", 2) => between(0.25, 2.0),
        (Scalar::Float, "clamp", 1) | (Scalar::Float, "smoothstep", 0) => between(-2.0, -0.25),
        (Scalar::Float, "clamp", 2) | (Scalar::Float, "smoothstep", 1) => between(0.25, 2.0),
        (Scalar::Float, "inverse", _)
            if component.is_multiple_of(ty.components.len().isqrt() + 1) =>
        {
            between(13.0, 16.0)
        }
        (Scalar::Float, "mod", 1) if ty.name.contains("16") => {
            [0.5f32, -1.0, 2.0, -0.25][bits as usize % 4].to_bits()
        }
        (Scalar::Float, "mod", 1) => (f32::from_bits(between(-3.0, 3.0)) + 0.0213).to_bits(),
        // GLSL leaves ties in `round`, and zero in the others, to the driver.
        (Scalar::Float, "round" | "atan" | "normalize" | "mod", _) => {
            (f32::from_bits(between(-3.0, 3.0)) + 0.01).to_bits()
        }
        (Scalar::Float, ..) if function.starts_with("pack") => {
            (f32::from_bits(between(-1.25, 1.25)) * 0.99).to_bits()
        }
        (Scalar::Float, ..)
            if NEVER_ROUND.contains(&function)
                && !ty.name.contains("16")
                && noise(bits) & 1 == 0 =>
        {
            (f32::from_bits(between(-3.0, 3.0)) + 0.0101).to_bits() ^ (bits >> 20)
        }
        (Scalar::Float, ..) => between(-3.0, 3.0),
        (_, "ldexp", _) => (bits % 17).wrapping_sub(8),
        (_, "bitfieldExtract", 1..) | (_, "bitfieldInsert", 2..) => bits % 17,
        (_, "intBitsToFloat" | "uintBitsToFloat", _) => between(-3.0, 3.0),
        (_, "unpackHalf2x16" | "unpackFloat2x16", _) => bits & 0xBFFF_BFFF | 0x0400_0400,
        (Scalar::Int, "clamp", 1) => (bits % 1000).wrapping_neg(),
        (_, "clamp", 1) => bits % 1000,
        (_, "clamp", 2) => bits % 1000 + 1000,
        _ => match noise(bits) % 4 {
            0 => (bits % 5)
                .wrapping_sub(1 + u32::from(ty.scalar == Scalar::Int))
                .min(u32::MAX - u32::from(function.ends_with("Extended"))),
            1 => bits >> (bits % 32),
            _ => bits,
        },
    }
}

/// Calls of one function, each with a stretch of words for its arguments and results.
#[derive(Default)]
struct Shader {
    body: String,
    slots: Vec<Slot>,
}

struct Slot {
    /// The word's first value in each invocation.
    values: Vec<u32>,
    result: Option<(String, Scalar)>,
}

impl Shader {
    fn call(&mut self, signature: &str, constant: bool) {
        let (head, parameters) = signature.trim_end_matches(')').split_once('(').unwrap();
        let (returns, function) = head.split_once(' ').unwrap();
        let (mut arguments, mut results) = (Vec::new(), Vec::new());
        self.body += "    {\n";
        for (position, parameter) in parameters.split(", ").enumerate() {
            if let Some(ty) = parameter.strip_prefix("out ") {
                writeln!(self.body, "        {ty} out{position};").unwrap();
                arguments.push(format!("out{position}"));
                results.push((format!("out{position}"), ty));
            } else {
                arguments.push(self.argument(
                    function,
                    position,
                    &Type::parse(parameter),
                    constant,
                ));
            }
        }
        let call = format!("{function}({})", arguments.join(", "));
        if returns == "void" {
            writeln!(self.body, "        {call};").unwrap();
        } else {
            writeln!(self.body, "        {returns} result = {call};").unwrap();
            results.push(("result".into(), returns));
        }
        let label = if constant { &call } else { signature };
        for (name, ty) in results {
            self.store(&name, &Type::parse(ty), label);
        }
        self.body += "    }\n";
    }

    fn argument(&mut self, function: &str, position: usize, ty: &Type, constant: bool) -> String {
        let mut components = Vec::new();
        for component in 0..ty.components.len() {
            let seed = self.slots.len() * INVOCATIONS;
            let to_half = |bits: u32| match ty.name.contains("16") {
                true => half::f16::from_f32(f32::from_bits(bits)).to_f32().to_bits(),
                false => bits,
            };
            let values: Vec<_> = (seed..seed + INVOCATIONS)
                .map(|seed| to_half(argument(function, position, ty, component, seed as u32)))
                .collect();
            let word = format!("words[first + {}]", self.slots.len());
            components.push(match (constant, ty.scalar) {
                (true, Scalar::Float) => format!("{:?}", f32::from_bits(values[0])),
                (true, Scalar::Int) => (values[0] as i32).to_string(),
                (true, Scalar::Uint) => format!("{}u", values[0]),
                (true, Scalar::Bool) => (values[0] != 0).to_string(),
                (false, Scalar::Float) => format!("uintBitsToFloat({word})"),
                (false, Scalar::Int) => format!("int({word})"),
                (false, Scalar::Uint) => word,
                (false, Scalar::Bool) => format!("bool({word})"),
            });
            self.slots.push(Slot {
                values,
                result: None,
            });
        }
        match &components[..] {
            [scalar] if ty.name != "float16_t" => scalar.clone(),
            _ => format!("{}({})", ty.name, components.join(", ")),
        }
    }

    fn store(&mut self, name: &str, ty: &Type, label: &str) {
        let to_bits = if ty.scalar == Scalar::Float {
            "floatBitsToUint"
        } else {
            "uint"
        };
        let widen = if ty.name.contains("16") { "float" } else { "" };
        for component in &ty.components {
            writeln!(
                self.body,
                "        words[first + {}] = {to_bits}({widen}({name}{component}));",
                self.slots.len()
            )
            .unwrap();
            self.slots.push(Slot {
                values: vec![0xDEAD; INVOCATIONS],
                result: Some((format!("{label}: {name}{component}"), ty.scalar)),
            });
        }
    }

    fn job(&self, in_fragment: bool) -> Job {
        let (job, layout, invocation): (fn(&str) -> Job, _, _) = if in_fragment {
            (
                Job::fragment,
                "out vec4 color;".into(),
                format!("int(gl_FragCoord.y) * {TARGET_SIZE} + int(gl_FragCoord.x)"),
            )
        } else {
            (
                Job::compute,
                format!("layout(local_size_x = {INVOCATIONS}) in;"),
                "int(gl_LocalInvocationIndex)".into(),
            )
        };
        let shapes = (2..=4).flat_map(|a| {
            [format!("vec{a}"), format!("mat{a}")]
                .into_iter()
                .chain((2..=4).map(move |b| format!("mat{a}x{b}")))
        });
        let aliases: String = shapes
            .map(|shape| format!("#define f16{shape} {shape}\n"))
            .collect();
        let glsl = format!(
            "#version 450{HALVES_ON_GL}{aliases}#endif\n{layout}\nlayout(std430, binding = 0) buffer Words {{ uint words[]; }};\n\
             void main() {{\n    int first = ({invocation}) * {};\n{}}}\n",
            self.slots.len(),
            self.body
        );
        let words = (0..INVOCATIONS)
            .flat_map(|invocation| self.slots.iter().map(move |slot| slot.values[invocation]));
        job(&glsl)
            .with_all_features()
            .bind(0, Resource::Storage(words.collect()))
    }

    fn first_difference(&self, gl: &[u32], wgpu: &[u32], tolerance: f32) -> Option<String> {
        (0..gl.len()).find_map(|at| {
            let (label, scalar) = self.slots[at % self.slots.len()].result.as_ref()?;
            let is_float = *scalar == Scalar::Float;
            // Neither language fixes the sign of a zero.
            let are_zeros = is_float && (gl[at] | wgpu[at]) << 1 == 0;
            let agree = are_zeros || same(gl[at], wgpu[at], if is_float { tolerance } else { 0.0 });
            (!agree).then(|| {
                let before: Vec<_> = gl[at.saturating_sub(4)..at]
                    .iter()
                    .map(|word| show(*word))
                    .collect();
                format!(
                    "{label}: GL {}, wgpu {}, after the words {before:?}",
                    show(gl[at]),
                    show(wgpu[at])
                )
            })
        })
    }
}

#[test]
fn every_signature_agrees_with_gl() {
    agree_with_gl(false, 80, |function| {
        if INEXACT.contains(&function) {
            TOLERANCE
        } else {
            0.0
        }
    });
}

#[test]
fn every_16_bit_signature_agrees_with_gl() {
    agree_with_gl(true, 50, |function| {
        match INEXACT.contains(&function) || INEXACT_IN_HALVES.contains(&function) {
            true => HALF_TOLERANCE,
            false => 0.0,
        }
    });
}

fn agree_with_gl(halves: bool, least: usize, tolerance: fn(&str) -> f32) {
    let signatures = shaderport_translate::builtin_signatures();
    let mut functions = BTreeMap::<&str, Vec<&str>>::new();
    for signature in &signatures {
        let function = signature.split([' ', '(']).nth(1).unwrap();
        let has_halves = signature.contains("f16") || signature.contains("float16_t");
        if has_halves == halves && !function.starts_with("subgroup") && !function.ends_with("ARB") {
            functions.entry(function).or_default().push(signature);
        }
    }
    assert!(
        functions.len() > least,
        "only {} functions",
        functions.len()
    );
    let (mut modules, mut faults) = (Vec::new(), Vec::new());
    for (function, signatures) in functions {
        let is_derivative = function.starts_with("dFd") || function.starts_with("fwidth");
        let mut shader = Shader::default();
        for signature in signatures {
            shader.call(signature, false);
            if !MISFOLDED_BY_MESA.contains(&function) {
                shader.call(signature, true);
            }
        }
        match shader.job(is_derivative).run_both() {
            Ok(pair) => {
                faults.extend(shader.first_difference(
                    &pair.gl[0],
                    &pair.wgpu[0],
                    tolerance(function),
                ));
                modules.extend(pair.modules(function));
            }
            Err(fault) => faults.push(format!("{function}: {fault}")),
        }
    }
    assert_no_faults(faults.into_iter().chain(tint::rejections(&modules)));
}
