//! Analytic scenes: physical facts about each frame, in f64 and in nobody's convention.
//!
//! UV (0, 0) is the outer corner of the first texel in memory and y runs down. Texel (x, y) is sampled at
//! (x + 0.5, y + 0.5) + jitter. A distance is measured along the view axis. The same scene and seed always give
//! the same frames.
//!
//! `stimulus` makes each side's inputs from a scene, in the formats and conventions that `encode` knows.

mod camera;
pub(crate) mod encode;
mod kind;
pub(crate) mod mesh;
pub(crate) mod noise;
mod script;
mod sprites;
pub(crate) mod stimulus;
#[cfg(test)]
mod tests;
mod world;

use glam::{DVec2, DVec3, UVec2, dvec2};

use crate::SceneLabel;
pub use crate::grid::{Grid, Image, Mask};
pub use camera::Camera;
pub use kind::{Kind, Needs};
pub use sprites::{FADE_FRAMES, sprites};
use world::{Surface, World};

/// Output size over render size, along one axis.
pub const RATIOS: [f64; 4] = [1.0, 1.5, 1.7, 2.0];

/// Neither this nor any output size is square or a multiple of 8. Its sides are odd and a larger
/// output's are even, so no output pixel's centre falls on a tie between two render texels.
const RENDER_SIZE: UVec2 = UVec2::new(109, 65);

/// Every scene at each of its ratios.
pub fn suite(seed: u64) -> Vec<Scene> {
    let at_its_ratios = |&kind: &Kind| {
        kind.ratios()
            .iter()
            .map(move |&ratio| Scene::new(kind, ratio, seed))
    };
    Kind::ALL.iter().flat_map(at_its_ratios).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scene {
    pub kind: Kind,
    pub seed: u64,
    pub ratio: f64,
    /// The largest, where it changes from frame to frame.
    pub render_size: UVec2,
    pub output_size: UVec2,
    pub frames: u32,
}

/// What a renderer would know about one frame.
#[derive(Clone, Debug)]
pub struct Frame {
    pub index: u32,
    pub samples: Grid<Sample>,
    pub camera: Camera,
    pub previous_camera: Camera,
    /// From the texel centre to its sample, in render pixels.
    pub jitter: DVec2,
    pub previous_jitter: DVec2,
    /// There is no valid history: the first frame, or a camera cut.
    pub cut: bool,
    /// The factor that brings radiance to a displayable range.
    pub exposure: f64,
}

/// The point seen by one texel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub radiance: DVec3,
    /// Radiance before transparent draws.
    pub opaque: DVec3,
    /// The sky is at exactly the camera's far distance.
    pub distance: f64,
    pub previous_distance: f64,
    /// Where the point is and was on a screen with no jitter.
    pub uv: DVec2,
    pub previous_uv: DVec2,
}

/// What a perfect upscaler would show, and the regions worth measuring on their own.
#[derive(Clone, Debug)]
pub struct Truth {
    /// Mean radiance over each output pixel.
    pub image: Image,
    pub disoccluded: Mask,
    pub smoke: Mask,
    /// Pixels that a lamp touches.
    pub lamps: Mask,
}

impl Scene {
    pub fn new(kind: Kind, ratio: f64, seed: u64) -> Self {
        let scene = Self {
            kind,
            seed,
            ratio,
            render_size: UVec2::ONE,
            output_size: UVec2::ONE,
            frames: kind.frames(),
        };
        scene.with_render_size(RENDER_SIZE)
    }

    pub fn with_frames(self, frames: u32) -> Self {
        Self { frames, ..self }
    }

    pub fn with_render_size(self, render_size: UVec2) -> Self {
        let output_size = match self.ratio {
            1.0 => render_size,
            ratio => 2 * (render_size.as_dvec2() * ratio / 2.0).round().as_uvec2(),
        };
        Self {
            render_size,
            output_size,
            ..self
        }
    }

    /// In the scene `resize` it shrinks, grows, and grows back to the largest. Its sides stay odd.
    pub fn render_size_at(&self, index: u32) -> UVec2 {
        match self.kind {
            Kind::Resize => {
                let eighths = [8, 6, 7][index as usize % 3];
                ((self.render_size * eighths / 8) | 1).min(self.render_size)
            }
            _ => self.render_size,
        }
    }

    pub fn label(&self) -> SceneLabel {
        SceneLabel::new(self.kind.name(), Some(self.ratio))
    }

    /// The length of the jitter sequence: 8 samples for each output pixel.
    pub fn phases(&self) -> u32 {
        (8.0 * self.ratio * self.ratio).ceil() as u32
    }

    pub fn frame(&self, index: u32) -> Frame {
        let (now, before) = self.worlds(index);
        let jitter = noise::jitter(index % self.phases());
        let size = self.render_size_at(index);
        let cut = self.is_cut(index);
        let mut samples = Grid::from_fn(size.x, size.y, |x, y| {
            let centre = dvec2(x.into(), y.into()) + 0.5;
            observe(&now, &before, (centre + jitter) / size.as_dvec2())
        });
        if let Some((_, texel)) = self.nan_texel().filter(|&(frame, _)| frame == index) {
            let sample = &mut samples[texel.into()];
            (sample.radiance, sample.opaque) = (DVec3::NAN, DVec3::NAN);
        }
        Frame {
            index,
            samples,
            camera: now.camera,
            previous_camera: before.camera,
            jitter,
            previous_jitter: noise::jitter((index + self.phases() - 1) % self.phases()),
            cut,
            exposure: self.exposure(index),
        }
    }

    /// The frame with no jitter, and with the mean radiance over each texel.
    pub fn antialiased_frame(&self, index: u32) -> Frame {
        let (mut frame, output_size) = (self.frame(index), self.render_size_at(index));
        let means = Self {
            output_size,
            ..*self
        }
        .truth(index)
        .image;
        for (sample, mean) in frame.samples.cells.iter_mut().zip(means.cells) {
            (sample.radiance, sample.opaque) = (mean, mean);
        }
        (frame.jitter, frame.previous_jitter) = (DVec2::ZERO, DVec2::ZERO);
        frame
    }

    pub fn truth(&self, index: u32) -> Truth {
        let (now, before) = self.worlds(index);
        let size = self.output_size;
        let pixel = 1.0 / size.as_dvec2();
        let centre = |x: u32, y: u32| (dvec2(x.into(), y.into()) + 0.5) * pixel;
        let pixels = Grid::from_fn(size.x, size.y, |x, y| average(&now, centre(x, y), pixel));
        Truth {
            image: pixels.map(|&(radiance, _)| radiance),
            lamps: pixels.map(|&(_, lit)| lit),
            disoccluded: Grid::from_fn(size.x, size.y, |x, y| {
                self.is_cut(index) || was_hidden(&before, &observe(&now, &before, centre(x, y)))
            }),
            smoke: Grid::from_fn(size.x, size.y, |x, y| {
                now.puffs
                    .iter()
                    .any(|puff| puff.opacity(centre(x, y)) > 0.0)
            }),
        }
    }

    pub fn exposure(&self, index: u32) -> f64 {
        if self.kind == Kind::Bright {
            0.35 * 0.9_f64.powf(index.into())
        } else {
            1.0
        }
    }

    /// The frame and the texel whose radiance is NaN, in the scene that has one.
    pub fn nan_texel(&self) -> Option<(u32, UVec2)> {
        let place = 0.25 + 0.5 * noise::random(self.seed, 400).truncate();
        (self.kind == Kind::Nan).then(|| (2, (place * self.render_size.as_dvec2()).as_uvec2()))
    }

    fn cut_frame(&self) -> u32 {
        self.frames / 2
    }

    fn is_cut(&self, index: u32) -> bool {
        index == 0 || (self.kind == Kind::Cut && index == self.cut_frame())
    }

    fn worlds(&self, index: u32) -> (World, World) {
        let time = f64::from(index);
        (script::world(self, time), script::world(self, time - 1.0))
    }
}

impl Frame {
    /// The unresolved frame.
    pub fn color(&self) -> Image {
        self.samples.map(|sample| sample.radiance)
    }
}

fn observe(now: &World, before: &World, uv: DVec2) -> Sample {
    let hit = now.cast(uv);
    let opaque = now.opaque_radiance(hit, uv);
    let travel = now.travel(hit, before);
    let animated = travel != DVec3::ZERO;
    // What stands still has exactly no motion, not a rounding error's worth.
    let (previous_uv, previous_distance) = if animated || now.camera != before.camera {
        before
            .camera
            .project(now.camera.unproject(uv, hit.distance) - travel)
    } else {
        (uv, hit.distance)
    };
    Sample {
        radiance: now.through_smoke(opaque, uv),
        opaque,
        distance: hit.distance,
        previous_distance,
        uv,
        previous_uv,
    }
}

/// The previous frame did not show the point.
fn was_hidden(before: &World, sample: &Sample) -> bool {
    let uv = sample.previous_uv;
    let was_on_screen = uv.min_element() >= 0.0 && uv.max_element() <= 1.0;
    !(was_on_screen
        && before.cast(uv).distance > 0.995 * sample.previous_distance.min(before.camera.far))
}

/// Mean radiance over one pixel, and whether a lamp is part of it.
fn average(world: &World, centre: DVec2, pixel: DVec2) -> (DVec3, bool) {
    let near_lamp = world.lamps.iter().any(|lamp| {
        (lamp.uv - centre)
            .abs()
            .cmplt(lamp.radius + pixel / 2.0)
            .all()
    });
    // Fibonacci lattices: every sample has its own row and column.
    let (count, stride) = if near_lamp { (233, 144) } else { (21, 13) };
    let (mut sum, mut lit) = (DVec3::ZERO, false);
    for index in 0..count {
        let offset =
            (dvec2(index.into(), (index * stride % count).into()) + 0.5) / f64::from(count) - 0.5;
        let uv = centre + offset * pixel;
        let hit = world.cast(uv);
        lit |= matches!(hit.surface, Surface::Lamp { .. });
        sum += world.through_smoke(world.opaque_radiance(hit, uv), uv);
    }
    (sum / f64::from(count), lit)
}
