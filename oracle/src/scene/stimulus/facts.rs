//! The facts of a frame: the names that a manifest's expressions can use.
//! Everything is evaluated in f64, so `/` never truncates; `int(..)` and `floor(..)` do.

use std::sync::Arc;

use glam::{DMat4, DVec2, UVec2};
use indexmap::IndexMap;
use shaderport_manifest::eval::{self, Names, Problem};
use shaderport_manifest::{Error, Manifest, Parameter};
use shaderport_plan::Expression;
use shaderport_plan::resizing::{MAX_RENDER_SIZE, PREVIOUS_RENDER_SIZE};

use super::choices::{Choices, Subject};
use crate::scene::encode::pattern::Seeded;
use crate::scene::encode::shape::{MeasuredShape, level_size};
use crate::scene::{Camera, Frame, Scene, mesh};

type Value = eval::Value<f64>;

const FRAMES_PER_SECOND: f64 = 60.0;

/// What a host knows about one frame.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    pub seed: u64,
    pub frame: u32,
    pub render_size: UVec2,
    pub previous_render_size: UVec2,
    pub max_render_size: UVec2,
    pub output_size: UVec2,
    pub jitter: DVec2,
    pub previous_jitter: DVec2,
    pub reset: bool,
    pub frames_since_reset: u32,
    pub exposure: f64,
    pub previous_exposure: f64,
    pub camera: Camera,
    pub previous_camera: Camera,
    /// Of each input and texture; of a buffer, its words and 1.
    pub sizes: IndexMap<String, UVec2>,
    /// Parallel to `sizes`.
    pub shapes: IndexMap<String, MeasuredShape>,
    /// The level that a pass with `each-level` is at.
    pub level: Option<u32>,
    /// The turn that a repeated group is at, with the fact that counts them.
    pub turn: Option<(String, u32)>,
    pub choices: Arc<Choices>,
}

impl Facts {
    pub fn of(scene: &Scene, frame: &Frame) -> Self {
        Self {
            seed: scene.seed,
            frame: frame.index,
            render_size: scene.render_size_at(frame.index),
            previous_render_size: scene.render_size_at(frame.index.saturating_sub(1)),
            max_render_size: scene.render_size,
            output_size: scene.output_size,
            jitter: frame.jitter,
            previous_jitter: frame.previous_jitter,
            reset: frame.cut,
            frames_since_reset: 0,
            exposure: frame.exposure,
            previous_exposure: frame.exposure,
            camera: frame.camera,
            previous_camera: frame.previous_camera,
            sizes: IndexMap::new(),
            shapes: IndexMap::new(),
            level: None,
            turn: None,
            choices: Arc::default(),
        }
    }

    pub fn at_turn(&self, turn: &Option<(String, u32)>) -> Self {
        let turn = turn.clone();
        Self {
            turn,
            ..self.clone()
        }
    }

    /// The parameter's default, or what the search has picked. It is the same in all frames of an episode.
    fn setting(&self, name: &str, parameter: &Parameter) -> Vec<f64> {
        let mut parts = parameter.default.parts();
        if let Some(pick) = self.choices.picks.get(&Subject::Parameter(name.into())) {
            let seeded = Seeded::new(self.seed, name, 0);
            for (index, part) in parts.iter_mut().enumerate() {
                *part = pick.value_at(*part, seeded, index, parameter.whole);
            }
        }
        parts
    }

    /// One of a family of small placements. It is the same on both sides, and another in each frame.
    pub fn pose(&self, family: &str, index: usize) -> DMat4 {
        mesh::pose(self.seed_of(family, index), true)
    }

    pub fn view(&self) -> DMat4 {
        mesh::pose(self.seed_of("the view", 0), false)
    }

    pub fn model(&self) -> DMat4 {
        self.pose("the model", 0)
    }

    fn seed_of(&self, name: &str, index: usize) -> u64 {
        Seeded::new(self.seed, name, self.frame).at(index).to_bits()
    }

    /// Each parameter, and each fact that does not depend on a pass, by name.
    pub fn all(&self, manifest: &Manifest) -> IndexMap<String, Vec<f64>> {
        let named = |(name, value): &Fact| ((*name).to_owned(), value(self).parts);
        let parameters = manifest.parameters.iter();
        let settings = parameters.map(|(name, own)| (name.to_string(), self.setting(name, own)));
        FACTS.iter().map(named).chain(settings).collect()
    }

    fn frames_per_second(&self) -> f64 {
        let picked = self.choices.number(&Subject::DeltaTime);
        picked.map_or(FRAMES_PER_SECOND, f64::recip)
    }

    /// The search may start the clock later than 0.
    fn start(&self, clock: Subject) -> f64 {
        self.choices.number(&clock).unwrap_or(0.0)
    }
}

fn to_world(camera: &Camera) -> DMat4 {
    camera.view_to_world.into()
}

type Fact = (&'static str, fn(&Facts) -> Value);

const FACTS: &[Fact] = &[
    ("true", |_| 1.0.into()),
    ("false", |_| 0.0.into()),
    ("render", |f| f.render_size.as_dvec2().into()),
    ("output", |f| f.output_size.as_dvec2().into()),
    ("render_size", |f| f.render_size.as_dvec2().into()),
    ("output_size", |f| f.output_size.as_dvec2().into()),
    (MAX_RENDER_SIZE, |f| f.max_render_size.as_dvec2().into()),
    (PREVIOUS_RENDER_SIZE, |f| {
        f.previous_render_size.as_dvec2().into()
    }),
    ("ratio", |f| {
        (f.output_size.as_dvec2() / f.render_size.as_dvec2()).into()
    }),
    ("jitter", |f| f.jitter.into()),
    ("previous_jitter", |f| f.previous_jitter.into()),
    ("frame", |f| {
        (f.start(Subject::Frame) + f64::from(f.frame)).into()
    }),
    ("time", |f| {
        (f.start(Subject::Time) + f64::from(f.frame) / f.frames_per_second()).into()
    }),
    ("delta_time", |f| f.frames_per_second().recip().into()),
    ("frames_since_reset", |f| {
        f64::from(f.frames_since_reset).into()
    }),
    ("reset", |f| f64::from(f.reset).into()),
    ("camera_still", |f| {
        f64::from(f.camera == f.previous_camera).into()
    }),
    ("near", |f| f.camera.near.into()),
    ("far", |f| f.camera.far.into()),
    ("tan_half_fov", |f| f.camera.tan_half_fov.into()),
    ("exposure", |f| f.exposure.into()),
    ("previous_exposure", |f| f.previous_exposure.into()),
    ("view_to_world", |f| to_world(&f.camera).into()),
    ("previous_view_to_world", |f| {
        to_world(&f.previous_camera).into()
    }),
    ("view_to_previous_view", |f| {
        (to_world(&f.previous_camera).inverse() * to_world(&f.camera)).into()
    }),
    ("previous_view_to_view", |f| {
        (to_world(&f.camera).inverse() * to_world(&f.previous_camera)).into()
    }),
    ("view", |f| f.view().into()),
    ("model", |f| f.model().into()),
    ("camera_position", |f| {
        f.view().inverse().transform_point3(mesh::EYE).into()
    }),
    ("light_position", |f| {
        mesh::light_position(f.seed_of("the light", 0)).into()
    }),
    ("clip_from_world", |f| f.camera.clip_from_world().into()),
    ("previous_clip_from_world", |f| {
        f.previous_camera.clip_from_world().into()
    }),
    ("clip_to_previous_clip", |f| {
        (f.previous_camera.clip_from_world() * f.camera.clip_from_world().inverse()).into()
    }),
];

/// The facts of a frame, and those of the pass or vertex at hand.
#[derive(Clone)]
pub(crate) struct Scope<'a> {
    pub manifest: &'a Manifest,
    pub facts: &'a Facts,
    locals: Vec<(&'static str, Value)>,
}

impl<'a> Scope<'a> {
    pub fn new(manifest: &'a Manifest, facts: &'a Facts) -> Self {
        Self {
            manifest,
            facts,
            locals: Vec::new(),
        }
    }

    pub fn with(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.locals.push((name, value.into()));
        self
    }

    /// The value of an expression that must give one number.
    pub fn number(&self, expression: &Expression) -> Result<f64, Error> {
        match self.eval(expression)?.parts[..] {
            [number] => Ok(number),
            _ => Err(expression.error(self.manifest, "this must be one number")),
        }
    }

    pub fn eval(&self, expression: &Expression) -> Result<Value, Error> {
        expression.eval(self).map_err(|problem| match problem {
            Problem::Other(cause) => expression.error(self.manifest, cause),
            Problem::Unknown(name) => {
                let locals = self.locals.iter().map(|local| local.0);
                let error =
                    expression.error(self.manifest, format!("no fact is named `{name}` here"));
                let Manifest {
                    parameters,
                    values,
                    repeats,
                    ..
                } = self.manifest;
                let own = parameters.keys().chain(values.keys()).chain(repeats.keys());
                let facts = FACTS.iter().map(|fact| fact.0).chain(locals);
                error.suggest(&name, facts.chain(own.map(|name| name.as_str())))
            }
        })
    }
}

impl Names for Scope<'_> {
    type Component = f64;

    fn get(&self, name: &str) -> Option<Value> {
        let local = self.locals.iter().rfind(|local| local.0 == name);
        if let Some((_, value)) = local {
            return Some(value.clone());
        }
        if let Some(parameter) = self.manifest.parameters.get(name) {
            return Some(self.facts.setting(name, parameter).into());
        }
        if self.manifest.repeats.contains_key(name) {
            let turn = self.facts.turn.as_ref().filter(|turn| turn.0 == name);
            return Some(f64::from(turn.map_or(0, |turn| turn.1)).into());
        }
        Some(FACTS.iter().find(|fact| fact.0 == name)?.1(self.facts))
    }

    fn size(&self, texture: &str, level: f64) -> Option<Vec<f64>> {
        let size = level_size(*self.facts.sizes.get(texture)?, level as u32);
        Some(size.as_dvec2().to_array().into())
    }

    fn levels(&self, texture: &str) -> Option<f64> {
        Some(self.facts.shapes.get(texture)?.levels.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Kind;

    fn value(text: &str) -> Result<Vec<f64>, String> {
        let port = "format = 1\nupstream.dir = 'u'\n[[pass]]\nname = 'p'\ncompute = 'p.comp'";
        let manifest = Manifest::parse("port.toml", port).unwrap();
        let scene = Scene::new(Kind::Orbit, 2.0, 0).with_render_size([10, 6].into());
        let facts = Facts::of(&scene, &scene.frame(1));
        let value = Scope::new(&manifest, &facts).eval(&Expression::new(text));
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
            ("packHalf2x16(vec2(1, -2))", &[0xc000_3c00_u32.into()]),
            (
                "packUnorm4x8(vec4(0, 0.2, 2, -1))",
                &[0x00ff_3300_u32.into()],
            ),
            ("packSnorm2x16(vec2(-1, 0.5))", &[0x4000_8001_u32.into()]),
            ("floatBitsToInt(-2)", &[-1_073_741_824.0]),
        ] {
            assert_eq!(value(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn no_parameter_can_take_the_name_of_a_fact() {
        // A stored manifest may have a parameter of a later fact's name, which then hides it.
        let later = [MAX_RENDER_SIZE, PREVIOUS_RENDER_SIZE];
        for (name, _) in FACTS {
            assert!(
                shaderport_manifest::is_fact(name) != later.contains(name),
                "{name}"
            );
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
