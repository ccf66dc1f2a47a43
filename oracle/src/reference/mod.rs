//! Known-good resolves on the CPU, which share no code with any port.

mod taa;

use glam::{UVec2, dvec2};

use crate::scene::{Grid, Image};
pub use taa::Taa;

/// `image` stretched to `size` with a linear filter.
pub fn bilinear(image: &Image, size: UVec2) -> Image {
    Grid::from_fn(size.x, size.y, |x, y| {
        image.sample((dvec2(x.into(), y.into()) + 0.5) / size.as_dvec2())
    })
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn bilinear_weights_texel_centres_and_clamps_the_edge() {
        let step = Grid::from_fn(2, 1, |x, _| DVec3::splat(x.into()));
        let stretched = bilinear(&step, UVec2::new(4, 1));
        assert_eq!(
            stretched.map(|colour| colour.x).cells,
            [0.0, 0.25, 0.75, 1.0]
        );
    }
}
