//! The GLSL expressions of a manifest: sizes, uniforms and vertex data over frame facts.
//! Everything is evaluated in f64, so `/` never truncates; `int(..)` and `floor(..)` do.

pub(crate) mod facts;

use shaderport_manifest::{Error, Manifest, Node, Text, eval};

use facts::Scope;

pub(crate) type Value = eval::Value<f64>;

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    root: Node,
    text: Text,
}

impl Expr {
    pub fn parse(manifest: &Manifest, text: &Text) -> Result<Self, Error> {
        let root = Node::parse(text).map_err(|cause| manifest.error(text.span(), cause))?;
        Ok(Self {
            root,
            text: text.clone(),
        })
    }

    pub fn eval(&self, scope: &Scope<'_>) -> Result<Value, Error> {
        eval::evaluate(&self.root, scope).map_err(|problem| match problem {
            eval::Problem::Other(cause) => self.error(scope.manifest, cause),
            eval::Problem::Unknown(name) => self
                .error(scope.manifest, format!("no fact is named `{name}` here"))
                .suggest(&name, scope.names()),
        })
    }

    /// The components of the uniform `name`, which has `wanted` of them. An array that is given one
    /// element's value evaluates it for each, with another `pose`.
    pub fn eval_uniform(
        &self,
        name: &str,
        wanted: usize,
        scope: &Scope<'_>,
    ) -> Result<Vec<f64>, Error> {
        let element = |index| self.eval(&scope.clone().with("pose", scope.facts.pose(name, index)));
        let mut parts = element(0)?.parts;
        if wanted > 4 && parts.len() > 1 && wanted.is_multiple_of(parts.len()) {
            for index in 1..wanted / parts.len() {
                parts.extend(element(index)?.parts);
            }
        }
        Ok(parts)
    }

    pub fn error(&self, manifest: &Manifest, cause: impl Into<String>) -> Error {
        manifest.error(self.text.span(), cause)
    }
}

/// An expression over the `vec3` named `value`, and nothing else.
pub(crate) fn of_colour(node: &Node, colour: [f64; 3]) -> Result<[f64; 3], String> {
    struct Colour([f64; 3]);
    impl eval::Names for Colour {
        type Part = f64;

        fn get(&self, name: &str) -> Option<Value> {
            (name == "value").then(|| self.0.to_vec().into())
        }
    }
    match eval::evaluate(node, &Colour(colour)) {
        Ok(value) => (value.parts.try_into()).map_err(|_| "a curve must give a `vec3`".into()),
        Err(eval::Problem::Other(cause)) => Err(cause),
        Err(eval::Problem::Unknown(name)) => Err(format!("a curve knows `value`, and no `{name}`")),
    }
}

/// Whether `text` has `word` in it as a whole name.
pub(crate) fn mentions(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|part| part == word)
}

#[cfg(test)]
mod tests {
    use super::facts::Facts;
    use super::*;
    use crate::scene::{Kind, Scene};

    fn value(text: &str) -> Result<Vec<f64>, String> {
        let port = "format = 1\nupstream.dir = 'u'\n[[pass]]\nname = 'p'\ncompute = 'p.comp'";
        let manifest = Manifest::parse("port.toml", port).unwrap();
        let scene = Scene::new(Kind::Orbit, 2.0, 0).with_render_size([10, 6].into());
        let facts = Facts::of(&scene, &scene.frame(1));
        let expr = Expr::parse(&manifest, &text.into());
        let value = expr.and_then(|expr| expr.eval(&Scope::new(&manifest, &facts)));
        value
            .map(|value| value.parts)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn expressions_mean_what_glsl_means() {
        for (text, expected) in [
            ("1.0 + 2.0 * 3.0 - -1.0", &[8.0][..]),
            ("8 / 4 / 2", &[1.0]),
            (
                "vec4(1.0 / vec2(2, 4), render_size.yx)",
                &[0.5, 0.25, 6.0, 10.0],
            ),
            ("min(20.0, pow(ratio.x * ratio.y, 3.0))", &[20.0]),
            ("camera_still || frame < 1 ? 0.3 : 1e-1f", &[0.1]),
            ("mat2(1, 2, 3, 4) * vec2(1, 10)", &[31.0, 42.0]),
            ("vec2(1, 10) * mat2(1, 2, 3, 4)", &[21.0, 43.0]),
            ("transpose(mat2(1, 2, 3, 4))[0]", &[1.0, 3.0]),
            ("inverse(mat2(2.0))", &[0.5, 0.0, 0.0, 0.5]),
            ("float[](1, uint(2.9), 0x10u)", &[1.0, 2.0, 16.0]),
        ] {
            assert_eq!(value(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, expected) in [
            ("rendersize", "did you mean `render_size`?"),
            ("jitter.z", "no component `z`"),
            ("jitter + vec3(1)", "2 and 3 components"),
            ("min(1)", "no function `min` of 1"),
            ("(1", "`)` is missing"),
            (&"(".repeat(100), "nesting"),
        ] {
            let message = value(text).unwrap_err();
            assert!(message.contains(expected), "{text}: {message}");
        }
    }
}
