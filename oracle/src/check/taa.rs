//! A textbook temporal anti-aliasing resolve at 1:1.

use glam::{DVec2, DVec3, dvec2};

use crate::scene::{Frame, Grid, Image};

/// The least share of the result that a new frame gets.
const LEAST_BLEND: f64 = 0.1;
/// A Gaussian of 0.3 pixels, about as wide as the truth's one-pixel box.
const FALLOFF: f64 = 1.0 / (2.0 * 0.3 * 0.3);

/// Feed it a scene's frames in order.
#[derive(Clone, Debug, Default)]
pub struct Taa {
    history: Image,
    frames_held: u32,
}

impl Taa {
    pub fn resolve(&mut self, frame: &Frame) -> &Image {
        if frame.cut || self.history.size() != frame.samples.size() {
            self.frames_held = 0;
        }
        self.frames_held += 1;
        self.history = Grid::from_fn(frame.samples.width, frame.samples.height, |x, y| {
            self.pixel(frame, x, y)
        });
        &self.history
    }

    fn pixel(&self, frame: &Frame, x: u32, y: u32) -> DVec3 {
        let (mut sum, mut total) = (DVec3::ZERO, 0.0);
        let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        let mut nearest = &frame.samples[(x, y)];
        let size = frame.samples.size().as_dvec2();
        let uv = (dvec2(x.into(), y.into()) + 0.5) / size;
        for sample in frame.samples.around(x, y, 1) {
            let weight = (-FALLOFF * ((sample.uv - uv) * size).length_squared()).exp();
            sum += weight * sample.radiance;
            total += weight;
            (low, high) = (low.min(sample.radiance), high.max(sample.radiance));
            if sample.distance < nearest.distance {
                nearest = sample;
            }
        }
        let current = sum / total;
        let previous_uv = uv + nearest.previous_uv - nearest.uv;
        if self.frames_held == 1 || previous_uv.clamp(DVec2::ZERO, DVec2::ONE) != previous_uv {
            return current;
        }
        let history = catmull_rom(&self.history, previous_uv).max(low).min(high);
        history.lerp(current, LEAST_BLEND.max(1.0 / f64::from(self.frames_held)))
    }
}

/// A linear filter would blur the history a little more in every moving frame.
fn catmull_rom(image: &Image, uv: DVec2) -> DVec3 {
    let at = uv * image.size().as_dvec2() - 0.5;
    let (corner, t) = (at.floor().as_i64vec2(), at - at.floor());
    let weights = [
        t * (t * (1.0 - 0.5 * t) - 0.5),
        t * t * (1.5 * t - 2.5) + 1.0,
        t * (t * (2.0 - 1.5 * t) + 0.5),
        t * t * (0.5 * t - 0.5),
    ];
    let mut sum = DVec3::ZERO;
    for (dy, row) in (-1..).zip(weights) {
        for (dx, column) in (-1..).zip(weights) {
            sum += *image.clamped(corner.x + dx, corner.y + dy) * row.y * column.x;
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{Kind, Scene};

    /// Decibels by which the resolve is nearer the truth than the unresolved frame is.
    fn gain(kind: Kind, spoil: fn(&mut Frame)) -> f64 {
        let scene = Scene::new(kind, 1.0, 1);
        let last = scene.frames - 1;
        let mut taa = Taa::default();
        for index in 0..=last {
            let mut frame = scene.frame(index);
            spoil(&mut frame);
            taa.resolve(&frame);
        }
        let truth = scene.truth(last).image;
        let error = |image: &Image| -> f64 {
            image
                .cells
                .iter()
                .zip(&truth.cells)
                .map(|(ours, exact)| ours.distance_squared(*exact))
                .sum()
        };
        10.0 * (error(&scene.frame(last).color()) / error(&taa.history)).log10()
    }

    #[test]
    fn it_approaches_the_truth() {
        for (kind, least) in [
            (Kind::Still, 10.0),
            (Kind::PanSlow, 6.0),
            (Kind::Objects, 3.0),
            (Kind::Cut, 3.0),
        ] {
            let gain = gain(kind, |_| {});
            assert!(gain > least, "{kind}: {gain} dB");
        }
    }

    #[test]
    fn it_is_worse_than_nothing_with_motion_negated() {
        let negate = |frame: &mut Frame| {
            for sample in &mut frame.samples.cells {
                sample.previous_uv = 2.0 * sample.uv - sample.previous_uv;
            }
        };
        assert!(gain(Kind::Objects, negate) < 0.0);
    }
}
