//! The oracle's free run of a port, which a runner must repeat: several frames, a cut and a resize.

use std::path::{Path, PathBuf};

use shaderport::host::{Contents, Description, Step};
use shaderport::{Port, Project};
use shaderport_oracle::testing::golden_frames_of;
pub use shaderport_oracle::testing::gpu;
use shaderport_oracle::testing::scene::{Kind, Scene};
use shaderport_oracle::{GoldenFrame, Texels, golden_frames};

/// Where `generated.rs` puts the ports under test.
pub fn generated_project() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("runners")
}

pub struct Frame(pub GoldenFrame);

impl std::ops::Deref for Frame {
    type Target = GoldenFrame;

    fn deref(&self) -> &GoldenFrame {
        &self.0
    }
}

pub struct Recording {
    pub description: Description,
    pub frames: Vec<Frame>,
}

/// How many frames at a size may make GPU objects: one for each way in which its histories can stand.
pub fn first_frames(description: &Description) -> usize {
    let frames = description.steps.iter().map(|step| match step {
        Step::Swap { frames, .. } => *frames,
        _ => 1,
    });
    // The host's own texture takes no turn with its history, and the runner's does.
    let longest = frames.max().unwrap_or(1) as usize;
    longest * (longest + 1)
}

impl Recording {
    pub fn of(project: &Path, name: &str) -> Self {
        let port = Port::load(&Project::at(project), name).unwrap();
        let frames = golden_frames(port.job().unwrap()).unwrap().unwrap();
        let frames = Vec::from_iter(frames.into_iter().map(Frame));
        let cuts = frames.iter().filter(|frame| frame.flag("reset"));
        assert_eq!(cuts.count(), 1);
        let description = port.inspect().unwrap();
        Self {
            description,
            frames,
        }
    }

    /// The frames of the scene `resize`.
    pub fn resizing(project: &Path, name: &str) -> Self {
        let port = Port::load(&Project::at(project), name).unwrap();
        let scene = Scene::new(Kind::Resize, 1.5, 0);
        let frames = golden_frames_of(&port.job().unwrap(), &scene).unwrap();
        Self {
            description: port.inspect().unwrap(),
            frames: frames.into_iter().map(Frame).collect(),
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

    pub fn first_frames(&self) -> usize {
        first_frames(&self.description)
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
