//! Every subgroup built-in against its definition, since Mesa's OpenGL has none. A third of the invocations stay out.

use crate::builtins::{Scalar, Type};
use crate::gpu::{Job, Resource};
use crate::{assert_no_faults, noise, tint};

const INVOCATIONS: usize = 64;
/// For each invocation: its subgroup, its lane, the subgroup's size, whether it takes part; four values; four results.
const WORDS: usize = 12;
/// What shuffles and broadcasts take as their second argument.
const LANE: usize = 1;

struct Invocation {
    subgroup: u32,
    lane: usize,
    active: bool,
    values: Vec<i64>,
    /// How many of them the argument takes.
    width: usize,
}

/// One component of the result, or nothing where GLSL leaves it undefined.
fn expected(function: &str, own: &Invocation, all: &[Invocation], at: usize) -> Option<i64> {
    let mut group: Vec<&Invocation> = all
        .iter()
        .filter(|other| other.active && other.subgroup == own.subgroup)
        .collect();
    group.sort_by_key(|other| other.lane);
    let of = |lane: usize| Some(group.iter().find(|other| other.lane == lane)?.values[at]);
    let values = |upto: usize| {
        group
            .iter()
            .filter(move |other| other.lane < upto)
            .map(move |other| other.values[at])
    };
    let product = |upto| values(upto).fold(1, i64::wrapping_mul);
    let every = usize::MAX;
    // The lanes that the invocation's own values name, as a ballot.
    let ballot = || (0..128).filter(|lane| (own.values[lane / 32] >> (lane % 32)) & 1 == 1);
    let name = match function {
        "allInvocationsARB" => "All",
        "anyInvocationARB" => "Any",
        "allInvocationsEqualARB" => "AllEqual",
        "readInvocationARB" => "Shuffle",
        "readFirstInvocationARB" => "BroadcastFirst",
        _ => function.strip_prefix("subgroup").unwrap(),
    };
    Some(match name {
        "AllEqual" => i64::from(
            group
                .iter()
                .all(|other| other.values[..own.width] == own.values[..own.width]),
        ),
        "BallotInclusiveBitCount" => ballot().filter(|&lane| lane <= own.lane).count() as i64,
        "BallotExclusiveBitCount" => ballot().filter(|&lane| lane < own.lane).count() as i64,
        "BallotFindLSB" => ballot().next()? as i64,
        "BallotFindMSB" => ballot().next_back()? as i64,
        "InverseBallot" => i64::from(ballot().any(|lane| lane == own.lane)),
        "Elect" => i64::from(group[0].lane == own.lane),
        "All" | "Min" => values(every).min()?,
        "Any" | "Max" => values(every).max()?,
        "Ballot" => (group.iter().filter(|other| other.lane / 32 == at))
            .map(|other| other.values[0] << (other.lane % 32))
            .sum(),
        "BallotBitCount" => own
            .values
            .iter()
            .map(|word| i64::from(word.count_ones()))
            .sum(),
        "BallotBitExtract" => (own.values[0] >> LANE) & 1,
        "Broadcast" | "Shuffle" => of(LANE)?,
        "BroadcastFirst" => group[0].values[at],
        "ShuffleXor" => of(own.lane ^ LANE)?,
        "ShuffleUp" => of(own.lane.checked_sub(LANE)?)?,
        "ShuffleDown" => of(own.lane + LANE)?,
        "Add" => values(every).sum(),
        "Mul" => product(every),
        "And" => values(every).reduce(|a, b| a & b)?,
        "Or" => values(every).reduce(|a, b| a | b)?,
        "Xor" => values(every).reduce(|a, b| a ^ b)?,
        "InclusiveAdd" => values(own.lane + 1).sum(),
        "InclusiveMul" => product(own.lane + 1),
        "ExclusiveAdd" => values(own.lane).sum(),
        "ExclusiveMul" => product(own.lane),
        _ if name.contains("clusive") => {
            let end = own.lane + usize::from(name.starts_with("In"));
            let combine: fn(i64, i64) -> i64 = match &name["Inclusive".len()..] {
                "Min" => i64::min,
                "Max" => i64::max,
                "And" => |a, b| a & b,
                "Or" => |a, b| a | b,
                _ => |a, b| a ^ b,
            };
            values(end).reduce(combine)?
        }
        "QuadBroadcast" => of(own.lane & !3 | LANE)?,
        "QuadSwapHorizontal" => of(own.lane ^ 1)?,
        "QuadSwapVertical" => of(own.lane ^ 2)?,
        "QuadSwapDiagonal" => of(own.lane ^ 3)?,
        _ => panic!("this test has no definition of `{function}`"),
    })
}

/// Small whole numbers, mostly 1 for a product, so that floats hold every result exactly.
fn value(function: &str, scalar: Scalar, seed: u32) -> u32 {
    match (scalar, noise(seed) % 8) {
        (_, _) if function.contains("Equal") => u32::from(noise(seed).is_multiple_of(16)),
        (Scalar::Bool, bits) if function.to_lowercase().contains("any") => u32::from(bits == 0),
        (Scalar::Bool, bits) => u32::from(bits != 0),
        (_, bits) if function.ends_with("Mul") => 1 + u32::from(bits < 2),
        (Scalar::Uint, bits) => bits,
        (_, bits) => bits.wrapping_sub(3),
    }
}

fn check(signature: &str, rows: usize) -> Result<String, String> {
    let (head, parameters) = signature.trim_end_matches(')').split_once('(').unwrap();
    let (returns, function) = head.split_once(' ').unwrap();
    let types: Vec<&str> = parameters.split_terminator(", ").collect();
    let scalar = types
        .first()
        .map_or(Scalar::Int, |ty| Type::parse(ty).scalar);
    // Mesa 22.3 crashes on a shuffle of a float that was converted from an integer, so floats arrive as bits.
    let given = if scalar == Scalar::Float {
        "intBitsToFloat(given)"
    } else {
        "given"
    };
    let arguments: Vec<String> = (types.iter().enumerate())
        .map(|(at, ty)| {
            if at == 0 {
                format!("{ty}({given})")
            } else if ty.len() < types[0].len() {
                // For some types the lane is no constant.
                format!("uint(words[first + 3]) * {LANE}u")
            } else {
                format!("{LANE}u")
            }
        })
        .collect();
    let results = Type::parse(returns).components;
    let stores: String = (results.iter().enumerate())
        .map(|(at, part)| format!("words[first + 8 + {at}] = int(result{part});\n"))
        .collect();
    let glsl = format!(
        "#version 450
layout(local_size_x = {INVOCATIONS} / {rows}, local_size_y = {rows}) in;
layout(std430, binding = 0) buffer Words {{ int words[]; }};
void main() {{
    uint first = gl_LocalInvocationIndex * {WORDS}u;
    words[first] = int(gl_SubgroupID);
    words[first + 1] = int(gl_SubgroupInvocationID);
    words[first + 2] = int(gl_SubgroupSize);
    ivec4 given = ivec4(words[first + 4], words[first + 5], words[first + 6], words[first + 7]);
    if (words[first + 3] != 0) {{
        {returns} result = {function}({});
        {stores}
    }}
}}",
        arguments.join(", ")
    );
    let word = |at: u32| match at % WORDS as u32 {
        3 => u32::from(!noise(at).is_multiple_of(3)),
        4..8 if scalar == Scalar::Float => (value(function, scalar, at) as i32 as f32).to_bits(),
        4..8 => value(function, scalar, at),
        _ => 0xDEAD,
    };
    let words = (0..(INVOCATIONS * WORDS) as u32).map(word).collect();
    let job = Job::compute(&glsl)
        .with_all_features()
        .bind(0, Resource::Storage(words));
    let mut wgsl = job.translate()?;
    let written = job.run_wgsl(&wgsl)?.remove(0);
    let invocation = |words: &[u32]| Invocation {
        subgroup: words[0],
        lane: words[1] as usize,
        active: words[3] != 0,
        width: types
            .first()
            .map_or(0, |ty| Type::parse(ty).components.len()),
        values: words[4..8]
            .iter()
            .map(|&word| {
                if scalar == Scalar::Float {
                    f32::from_bits(word) as i64
                } else {
                    i64::from(word as i32)
                }
            })
            .collect(),
    };
    let all: Vec<Invocation> = written.chunks(WORDS).map(invocation).collect();
    let mut compared = 0;
    for (own, words) in all
        .iter()
        .zip(written.chunks(WORDS))
        .filter(|(own, _)| own.active)
    {
        assert!(words[1] < words[2], "a lane lies outside its subgroup");
        for at in 0..results.len() {
            match expected(function, own, &all, at) {
                Some(wanted) if wanted as u32 != words[8 + at] => {
                    return Err(format!(
                        "lane {}: {wanted} by definition, {} on wgpu",
                        own.lane,
                        words[8 + at] as i32
                    ));
                }
                wanted => compared += usize::from(wanted.is_some()),
            }
        }
    }
    assert!(compared > 0, "{signature} was never defined");
    Ok(tint::for_a_browser(&wgsl.remove(0)))
}

#[test]
fn every_signature_meets_its_definition() {
    // Scalars and one width of vector: each signature is a pipeline of its own.
    let is_chosen = |signature: &String| {
        (signature.contains(" subgroup") || signature.contains("ARB("))
            && !signature.contains("16")
            && !signature.contains("vec2")
            && (!signature.contains("vec4") || signature.contains("Ballot"))
    };
    let signatures: Vec<String> = shaderport_translate::builtin_signatures()
        .into_iter()
        .filter(is_chosen)
        .collect();
    assert!(signatures.len() > 100, "only {}", signatures.len());
    let (mut modules, mut faults) = (Vec::new(), Vec::new());
    for signature in signatures {
        // In a workgroup of several rows the ids are derived, which shows in what depends on the lane.
        let rows = if signature.starts_with("uint ") { 4 } else { 1 };
        match check(&signature, rows) {
            Ok(wgsl) => modules.push(("subgroup".to_owned(), wgsl)),
            Err(fault) => faults.push(format!("{signature}: {fault}")),
        }
    }
    assert_no_faults(faults.into_iter().chain(tint::rejections(&modules)));
}
