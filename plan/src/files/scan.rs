//! What upstream's text says of its textures, where a port could have lost it.

use shaderport_manifest::lex::is_word;

/// The greatest number in brackets after `array`: its length, where upstream spells that out.
pub fn declared_length(code: &[&str], array: &str) -> u32 {
    let number = |window: &[&str]| match window {
        [name, "[", number, "]"] if *name == array => number.parse().ok(),
        _ => None,
    };
    code.windows(4)
        .filter_map(number)
        .filter(|length| *length <= 256)
        .max()
        .unwrap_or(0)
}

/// The name of the texture in each call that picks a level other than the first.
pub fn asked_for_levels<'a>(code: &[&'a str]) -> Vec<&'a str> {
    let calls = (1..code.len()).filter(|&open| code[open] == "(");
    let asking = calls.filter_map(|open| match &code[..open] {
        [object @ .., ".", method] => by_method(object, method, &code[open + 1..]),
        [.., function] => by_function(function, &code[open + 1..]),
        [] => None,
    });
    asking.filter(|texture| is_word(texture)).collect()
}

fn is_zero(argument: &[&str]) -> bool {
    matches!(argument, [number] if number.trim_end_matches(['f', 'F', 'u', 'U']).parse() == Ok(0.0))
}

/// GLSL's `textureLod(t, uv, level)` and its kin. `rest` follows the opening bracket.
fn by_function<'a>(function: &str, rest: &[&'a str]) -> Option<&'a str> {
    let arguments = function.starts_with("tex").then(|| arguments(rest))?;
    let asks = match &arguments[..] {
        _ if function == "textureQueryLevels" || function.contains("Grad") => true,
        [_, _, level, ..] if function.contains("Lod") || function.starts_with("texelFetch") => {
            !is_zero(level)
        }
        [_, _, bias] if function == "texture" => !is_zero(bias),
        _ => false,
    };
    // `sampler2D(image, sampler)` names its texture first.
    match arguments.first()? {
        [_, "(", texture, ..] | [texture, ..] => asks.then_some(*texture),
        [] => None,
    }
}

/// HLSL's `t.SampleLevel(s, uv, level)` and its kin. `object` is all that comes before the dot.
fn by_method<'a>(object: &[&'a str], method: &str, rest: &[&str]) -> Option<&'a str> {
    let asks = match (method, rest) {
        ("SampleGrad", _) => true,
        ("SampleLevel" | "SampleBias", _) => !is_zero(arguments(rest).get(2)?),
        ("Load", ["int3" | "int4" | "uint3" | "uint4", "(", place @ ..]) => {
            !is_zero(arguments(place).get(1..)?.last()?)
        }
        _ => false,
    };
    let name = match object.last()? {
        &"]" => object
            .iter()
            .rposition(|&token| token == "[")?
            .checked_sub(1)?,
        _ => object.len() - 1,
    };
    asks.then_some(object[name])
}

/// The arguments of a call, from the tokens after its opening bracket.
fn arguments<'c, 'a>(code: &'c [&'a str]) -> Vec<&'c [&'a str]> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in code.iter().enumerate() {
        match *token {
            "," | ")" if depth == 0 => {
                found.push(&code[start..at]);
                start = at + 1;
                if *token == ")" {
                    break;
                }
            }
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
    }
    found
}
