//! A batch of overlapping quads that fade in.

use glam::{DVec2, UVec2, dvec2};

use super::noise::random;

/// Enough for the fade to reach its clamp and stay there.
pub const FADE_FRAMES: u32 = 10;
/// Alpha gained each frame, of 255.
const FADE_STEP: u32 = 34;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quad {
    /// In pixels with y down, clockwise from the sprite's top left.
    pub corners: [DVec2; 4],
    pub uvs: [DVec2; 4],
    /// Not premultiplied.
    pub color: [u8; 4],
}

impl Quad {
    /// The position and UV of each vertex of its two triangles.
    pub fn vertices(&self) -> [(DVec2, DVec2); 6] {
        [0, 1, 2, 0, 2, 3].map(|corner| (self.corners[corner], self.uvs[corner]))
    }
}

/// The quads of one frame, back to front. All but the last overlap a neighbour.
pub fn sprites(seed: u64, frame: u32, size: UVec2) -> Vec<Quad> {
    const UNIT: [DVec2; 4] = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y];
    let alpha = frame.saturating_mul(FADE_STEP).min(255) as u8;
    let places = [
        (0.04, 0.06),
        (0.2, 0.2),
        (0.36, 0.1),
        (0.1, 0.42),
        (0.3, 0.5),
        (0.72, 0.55),
    ];
    let quad = |(index, (left, top)): (u64, (f64, f64))| {
        let (colour, chance) = (random(seed, 500 + index) * 256.0, random(seed, 600 + index));
        // On whole pixels, so that no rasteriser has a tie to break along an outline.
        let origin = (dvec2(left, top) * size.as_dvec2()).round();
        let extent = ((dvec2(0.22, 0.36) + 0.04 * chance.truncate()) * size.as_dvec2()).round();
        Quad {
            corners: UNIT.map(|corner| origin + corner * extent),
            uvs: UNIT.map(|corner| 0.4 * chance.z + 0.55 * corner),
            color: [colour.x as u8, colour.y as u8, colour.z as u8, alpha],
        }
    };
    (0..).zip(places).map(quad).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fade_steps_by_34_and_stops_at_255() {
        let alphas =
            (0..FADE_FRAMES).map(|frame| sprites(0, frame, UVec2::new(110, 66))[0].color[3]);
        assert_eq!(
            alphas.collect::<Vec<_>>(),
            [0, 34, 68, 102, 136, 170, 204, 238, 255, 255]
        );
    }
}
