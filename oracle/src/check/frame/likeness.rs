//! How alike two pictures are, whatever their brightness and contrast.

use glam::DVec2;

use crate::scene::Image;

/// Two pictures with a correlation above this show the same thing.
pub(super) const ALIKE: f64 = 0.8;

/// From -1 to 1, or NaN for a flat picture. `place` gives the UV in `other` for a UV in `picture`, or leaves that pixel out.
pub(super) fn correlation(
    picture: &Image,
    other: &Image,
    place: impl Fn(DVec2) -> Option<DVec2>,
) -> f64 {
    let pixels = (0..picture.height).flat_map(|y| (0..picture.width).map(move |x| (x, y)));
    let pairs = Vec::from_iter(pixels.filter_map(|(x, y)| {
        let uv = (DVec2::new(x.into(), y.into()) + 0.5) / picture.size().as_dvec2();
        Some(DVec2::new(
            picture[(x, y)].element_sum(),
            other.sample(place(uv)?).element_sum(),
        ))
    }));
    let mean = pairs.iter().sum::<DVec2>() / pairs.len() as f64;
    let centred = || pairs.iter().map(|pair| pair - mean);
    let squares: DVec2 = centred().map(|pair| pair * pair).sum();
    centred().map(DVec2::element_product).sum::<f64>() / squares.element_product().sqrt()
}
