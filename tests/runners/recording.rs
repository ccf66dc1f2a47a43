//! The oracle's free run of a port, which a runner must repeat: several frames, a cut and a resize.

use std::path::{Path, PathBuf};

use shaderport::host::{Contents, Description, Setting, Step, VertexBuffer};
use shaderport::{Port, Project};
use shaderport_manifest::Parameter;
pub use shaderport_oracle::testing::gpu;
use shaderport_oracle::testing::runner::Texels;
use shaderport_oracle::testing::scene::{Kind, Scene};
use shaderport_oracle::testing::{Given, Rendered, free_run};

/// Where `generated.rs` puts the ports under test.
pub fn generated_project() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("runners")
}

pub struct Frame {
    pub render_size: [u32; 2],
    pub output_size: [u32; 2],
    /// Optional inputs and textures are left out.
    pub absent: bool,
    /// The first at its size. A runner must know that without being told.
    pub is_first: bool,
    pub oracle: Rendered,
}

pub struct Recording {
    pub description: Description,
    pub frames: Vec<Frame>,
}

/// The frames after the resize have other settings than the defaults.
fn set_otherwise(parameter: &mut Parameter) {
    let middle = parameter
        .range
        .map_or(0.0, |[low, high]| (low + high) / 2.0);
    match &mut parameter.default {
        Setting::Switch(is_on) => *is_on = !*is_on,
        Setting::Number(number) => {
            *number = if parameter.whole {
                middle.round()
            } else {
                middle
            }
        }
        Setting::Vector(parts) => parts.fill(middle.round()),
    }
}

impl Recording {
    pub fn of(project: &Path, name: &str) -> Self {
        let port = Port::load(&Project::at(project), name).unwrap();
        let mut job = port.job().unwrap();
        let cut = Scene::new(Kind::Cut, 2.0, 0).with_frames(8);
        let resized = Scene::new(Kind::Orbit, 1.5, 1).with_frames(3);
        let mut frames = Vec::new();
        for (scene, absent) in [
            (cut, false),
            (resized.with_render_size([75, 101].into()), true),
        ] {
            let rendered = free_run(&job, &scene, absent).unwrap().into_iter();
            frames.extend(rendered.enumerate().map(|(index, oracle)| Frame {
                render_size: scene.render_size.into(),
                output_size: scene.output_size.into(),
                absent,
                is_first: index == 0,
                oracle,
            }));
            job.manifest.parameters.values_mut().for_each(set_otherwise);
        }
        let cuts = frames.iter().filter(|frame| frame.flag("reset"));
        assert_eq!(cuts.count(), 1);
        let description = port.inspect().unwrap();
        Self {
            description,
            frames,
        }
    }

    /// What the oracle held under `name` at the end of the frame, or at its start if the host gives it, in the host's format.
    pub fn expected(&self, frame: &Frame, name: &str) -> Texels {
        let texture = self
            .description
            .textures
            .iter()
            .find(|own| own.name == name);
        let texels = match self.names(true).contains(&name) {
            true => &frame.oracle.start[name],
            false => &frame.oracle.stored[name],
        };
        texels
            .in_format(texture.map_or(texels.format, |own| own.format))
            .into_owned()
    }

    /// How many frames at a size may make GPU objects: one for each way in which its histories can stand.
    pub fn first_frames(&self) -> usize {
        let frames = self.description.steps.iter().map(|step| match step {
            Step::Swap { frames, .. } => *frames,
            _ => 1,
        });
        // The host's own texture takes no turn with its history, and the runner's does.
        let longest = frames.max().unwrap_or(1) as usize;
        longest * (longest + 1)
    }

    /// The textures and buffers that a host gives, or else those that the runner owns.
    pub fn names(&self, of_host: bool) -> Vec<&str> {
        let textures = self
            .description
            .textures
            .iter()
            .map(|own| (&own.name, &own.contents));
        let buffers = self
            .description
            .buffers
            .iter()
            .map(|own| (&own.name, &own.contents));
        // A texture that is written in place is neither: it is one of the inputs.
        let chosen = (textures.chain(buffers)).filter(|own| {
            own.1.is_from_host() == of_host && !matches!(own.1, Contents::Input { .. })
        });
        chosen.map(|(name, _)| name.as_str()).collect()
    }
}

impl Frame {
    /// A fact, or else a uniform.
    pub fn numbers<const N: usize>(&self, name: &str) -> [f64; N] {
        let found = self
            .oracle
            .facts
            .get(name)
            .unwrap_or_else(|| self.uniform(name));
        found[..].try_into().unwrap()
    }

    pub fn uniform(&self, name: &str) -> &Vec<f64> {
        let mut calls = self.oracle.calls.values();
        calls.find_map(|call| call.uniforms.get(name)).expect(name)
    }

    pub fn number(&self, name: &str) -> f64 {
        self.numbers::<1>(name)[0]
    }

    pub fn flag(&self, name: &str) -> bool {
        self.number(name) != 0.0 && !(name == "reset" && self.is_first)
    }
}

/// The bytes of one vertex buffer.
pub fn vertex_bytes(layout: &VertexBuffer, given: &Given) -> Vec<u8> {
    let count = if layout.per_instance {
        given.instances
    } else {
        given.vertices
    };
    let mut bytes = Vec::new();
    for row in 0..count {
        let ends = layout.attributes[1..]
            .iter()
            .map(|next| next.offset)
            .chain([layout.stride]);
        for (attribute, end) in layout.attributes.iter().zip(ends) {
            let raw = given.attributes[&attribute.location].raw(row, 0);
            bytes.extend(&raw[..(end - attribute.offset) as usize]);
        }
    }
    bytes
}

/// In decibels, over every level and layer, for values from 0 to 1 or to the largest. Infinite where the bytes are equal.
/// It leaves out the share `ignored` of the texels, those that differ most.
pub fn psnr(expected: &Texels, bytes: Vec<u8>, ignored: f64) -> f64 {
    assert_eq!(expected.bytes.len(), bytes.len());
    // One long row has every plane.
    let count = (bytes.len() / expected.format.bytes()) as u32;
    let row = |bytes| Texels {
        size: [count, 1].into(),
        bytes,
        ..expected.clone()
    };
    let (expected, found) = (row(expected.bytes.clone()), row(bytes));
    let square = |(a, b): (f64, f64)| match a == b || (a.is_nan() && b.is_nan()) {
        true => 0.0,
        false => (a - b).powi(2).min(f64::MAX),
    };
    let of_texel = |x| {
        expected
            .get(x, 0)
            .into_iter()
            .zip(found.get(x, 0))
            .map(square)
            .sum()
    };
    let mut squares: Vec<f64> = (0..count).map(of_texel).collect();
    squares.sort_by(f64::total_cmp);
    squares.truncate(squares.len() - (ignored * f64::from(count)) as usize);
    let mean = squares.iter().sum::<f64>() / (squares.len() * expected.format.channels()) as f64;
    let values = (0..count).flat_map(|x| expected.get(x, 0));
    let peak = values.filter(|value| value.is_finite()).fold(1.0, f64::max);
    10.0 * (peak * peak / mean).log10()
}
