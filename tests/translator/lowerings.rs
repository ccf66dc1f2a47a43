//! What each shader of `lowerings.glsl` and `lowerings.hlsl` must become. The head of the first says how to read them.

use crate::{assert_no_faults, sections, tint};
use shaderport_translate::{Feature, Options, Source, Stage, translate};

/// What only wgpu has, so that Tint cannot be asked.
const NATIVE: [Feature; 5] = [
    Feature::TextureAtomics,
    Feature::BindingArrays,
    Feature::AdapterFormats,
    Feature::Barycentrics,
    Feature::Multiview,
];

/// The WGSL for Tint to judge, if there is any.
fn check(name: &str, options: &Options, text: &str) -> Result<Option<String>, String> {
    let (claims, glsl): (Vec<&str>, Vec<&str>) =
        text.lines().partition(|line| line.starts_with("//> "));
    let source = Source::new(
        name,
        glsl.join("\n"),
        Stage::from_path(name.as_ref()).unwrap(),
    );
    let (wgsl, said) = match translate(&source, options) {
        Ok(translation) => (Some(translation.wgsl), translation.warnings),
        Err(errors) => (None, errors),
    };
    let says = |error: bool, words: &str| {
        (said.iter()).any(|one| one.is_error() == error && one.message().contains(words))
    };
    assert!(!claims.is_empty(), "{name} claims nothing");
    for claim in claims {
        let holds = match (claim[4..].split_once(": ").unwrap(), &wgsl) {
            (("has", words), Some(wgsl)) => wgsl.contains(&words.replace("\\n", "\n")),
            (("lacks", words), Some(wgsl)) => !wgsl.contains(words),
            (("warns", words), Some(_)) => says(false, words),
            (("refused", words), None) => says(true, words),
            (("shows", words), None) => said.to_string().contains(words),
            _ => false,
        };
        if !holds {
            return Err(format!("{claim}\n{}{said}", wgsl.unwrap_or_default()));
        }
    }
    let wgsl = wgsl.as_deref().map(tint::for_a_browser);
    Ok(wgsl.filter(|_| {
        !options
            .features
            .iter()
            .any(|feature| NATIVE.contains(feature))
    }))
}

#[test]
fn hold_and_pass_tint() {
    assert_claims_hold(include_str!("lowerings.glsl"));
}

#[test]
fn hlsl_claims_hold_and_pass_tint() {
    assert_claims_hold(include_str!("lowerings.hlsl"));
}

fn assert_claims_hold(file: &str) {
    let (mut modules, mut faults) = (Vec::new(), Vec::new());
    for (heading, text) in sections(file) {
        let mut words = heading.split_whitespace();
        let name = words.next().unwrap();
        let mut options = crate::options();
        options.shadertoy = name.starts_with("shadertoy");
        options.defines = vec![("CHANNEL3_TYPE".into(), "samplerCube".into())];
        for word in words {
            match word.parse() {
                Ok(loss) => options.allow.push(loss),
                Err(_) => options.features.push(word.parse().unwrap()),
            }
        }
        match check(name, &options, text) {
            Ok(wgsl) => modules.extend(wgsl.map(|wgsl| (name.to_owned(), wgsl))),
            Err(fault) => faults.push(format!("{name}: {fault}")),
        }
    }
    assert_no_faults(faults.into_iter().chain(tint::rejections(&modules)));
}
