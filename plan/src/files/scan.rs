//! What upstream's text says of its textures, where a port could have lost it.

use crate::lex::is_word;

/// The greatest number in brackets after `array`: its length, where the GLSL spells that out.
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

/// The names in the first argument of each call that picks a level other than the first.
pub fn asked_for_levels<'a>(code: &[&'a str]) -> Vec<&'a str> {
    let is_zero = |argument: &[&str]| matches!(argument, [number] if number.trim_end_matches(['f', 'F', 'u', 'U']).parse() == Ok(0.0));
    let calls = code
        .windows(2)
        .enumerate()
        .filter(|(_, pair)| pair[1] == "(" && pair[0].starts_with("tex"));
    let asking = calls.filter_map(|(at, pair)| {
        let (function, arguments) = (pair[0], arguments(&code[at + 2..]));
        let asks = match &arguments[..] {
            _ if function == "textureQueryLevels" || function.contains("Grad") => true,
            [_, _, level, ..] if function.contains("Lod") || function.starts_with("texelFetch") => {
                !is_zero(level)
            }
            [_, _, bias] if function == "texture" => !is_zero(bias),
            _ => false,
        };
        // `sampler2D(image, sampler)` names its texture first.
        let texture = match arguments.first()? {
            [_, "(", texture, ..] | [texture, ..] => *texture,
            [] => return None,
        };
        (asks && is_word(texture)).then_some(texture)
    });
    asking.collect()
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
