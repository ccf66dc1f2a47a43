//! A tone curve that a manifest gives as a pair of expressions.

use std::sync::{Mutex, PoisonError};

use shaderport_manifest::{Curve, Error, Manifest, Node, eval};

/// Colours on which `expand` must undo `compress`.
const PROBES: [[f64; 3]; 3] = [[0.25, 0.5, 0.125], [0.9, 0.1, 0.6], [0.5, 2.0, 3.0]];

#[derive(Debug, PartialEq)]
pub(crate) struct ToneCurve {
    compress: Node,
    expand: Node,
}

impl ToneCurve {
    /// Interned, so that a codec stays `Copy`. `None` for a curve that [`check_curves`] refuses.
    pub fn of(curve: &Curve) -> Option<&'static Self> {
        static KNOWN: Mutex<Vec<&'static ToneCurve>> = Mutex::new(Vec::new());
        let parsed = Self {
            compress: Node::parse(&curve.compress).ok()?,
            expand: Node::parse(&curve.expand).ok()?,
        };
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let found = known.iter().copied().find(|other| **other == parsed);
        found.or_else(|| {
            known.push(Box::leak(Box::new(parsed)));
            known.last().copied()
        })
    }

    pub fn compress(&self, colour: [f64; 3]) -> [f64; 3] {
        of_colour(&self.compress, colour).unwrap_or([f64::NAN; 3])
    }

    pub fn expand(&self, colour: [f64; 3]) -> [f64; 3] {
        of_colour(&self.expand, colour).unwrap_or([f64::NAN; 3])
    }
}

/// An expression over the `vec3` named `value`, and nothing else.
fn of_colour(node: &Node, colour: [f64; 3]) -> Result<[f64; 3], String> {
    struct Colour([f64; 3]);
    impl eval::Names for Colour {
        type Component = f64;

        fn get(&self, name: &str) -> Option<eval::Value<f64>> {
            (name == "value").then(|| self.0.to_vec().into())
        }
    }
    match eval::evaluate(node, &Colour(colour)) {
        Ok(value) => (value.parts.try_into()).map_err(|_| "a curve must give a `vec3`".into()),
        Err(eval::Problem::Other(cause)) => Err(cause),
        Err(eval::Problem::Unknown(name)) => Err(format!("a curve knows `value`, and no `{name}`")),
    }
}

pub(crate) fn check_curves(manifest: &Manifest) -> Result<(), Error> {
    let inputs = manifest.inputs.values();
    let inputs = inputs.flat_map(|input| input.host.iter().chain([&input.upstream]));
    let textures = manifest.textures.values();
    let textures = textures.flat_map(|texture| texture.host.iter().chain([&texture.upstream]));
    let by_hand = manifest.hand_written.textures.values();
    let conventions = inputs
        .chain(textures)
        .chain(by_hand.flat_map(|own| &own.host));
    for curve in conventions.filter_map(|convention| convention.curve.as_ref()) {
        for probe in PROBES {
            let mut colour = probe;
            for text in [&curve.compress, &curve.expand] {
                colour = Node::parse(text)
                    .and_then(|node| of_colour(&node, colour))
                    .map_err(|cause| manifest.error(text.span(), cause))?;
            }
            if !(0..3).all(|channel| (colour[channel] / probe[channel] - 1.0).abs() < 1e-4) {
                let cause = format!(
                    "`expand` must undo `compress`, and {probe:?} comes back as {colour:.4?}"
                );
                return Err(manifest.error(curve.expand.span(), cause));
            }
        }
    }
    Ok(())
}
