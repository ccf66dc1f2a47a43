//! One frame of a target as pictures for a report.

use crate::Picture;
use crate::compare::Pair;
use crate::scene::Grid;

/// A picture of more texels is shrunk, where the job asks for that.
const LARGE: usize = 120_000;

/// Whose picture it is.
pub(super) struct Caption<'a> {
    pub pass: &'a str,
    pub target: &'a str,
    pub scene: &'a str,
    pub frame: u32,
}

/// `share` is the most texels for each view of a large picture.
pub(super) fn picture(pair: &Pair<'_>, caption: &Caption<'_>, share: Option<usize>) -> Picture {
    let errors = Grid::from_fn(pair.port.size.x, pair.port.size.y, |x, y| {
        let excesses = pair.excesses(pair.expected(x, y), pair.port.get(x, y));
        excesses.into_iter().fold(0.0, f64::max) as f32
    });
    let outliers = errors
        .cells
        .iter()
        .filter(|error| Picture::is_outlier(**error))
        .count() as u64;
    let texels = share.filter(|_| errors.cells.len() > LARGE);
    let views = View::all(&errors, texels.unwrap_or(usize::MAX))
        .into_iter()
        .rev();
    let whole = views.fold(None, |detail: Option<Picture>, view| {
        Some(Picture {
            pass: caption.pass.to_owned(),
            target: caption.target.to_owned(),
            scene: caption.scene.to_owned(),
            frame: caption.frame,
            reference: view.of(|x, y| pair.expected(x, y).0.map(|value| value as f32)),
            port: view.of(|x, y| pair.port.get(x, y).map(|value| value as f32)),
            error: view.of(|x, y| errors[(x, y)]),
            outliers,
            corner: view.corner,
            step: view.step,
            view: view.note,
            detail: detail.map(Box::new),
        })
    });
    whole.expect("every picture has a view")
}

impl Picture {
    /// Whether a texel with this [`error`](Self::error) is an outlier.
    pub fn is_outlier(error: f32) -> bool {
        error > 1.0 || error.is_nan()
    }
}

/// Which of a picture's texels are shown.
struct View {
    note: Option<String>,
    corner: [u32; 2],
    step: u32,
    /// For each texel shown, the one of the picture.
    sources: Grid<(u32, u32)>,
}

impl View {
    /// The whole picture in about `texels` and, if that shrinks it, the part around its worst outlier unshrunk.
    fn all(errors: &Grid<f32>, texels: usize) -> Vec<Self> {
        let (width, height) = (errors.width, errors.height);
        let step = (errors.cells.len().div_ceil(texels) as f64).sqrt().ceil() as u32;
        let by_error =
            |a: &(u32, u32), b: &(u32, u32)| errors[*a].abs().total_cmp(&errors[*b].abs());
        // Each block shows its worst texel, so no outlier is averaged away.
        let sources = Grid::from_fn(width.div_ceil(step), height.div_ceil(step), |x, y| {
            let rows = y * step..height.min((y + 1) * step);
            let block = rows.flat_map(|row| {
                (x * step..width.min((x + 1) * step)).map(move |column| (column, row))
            });
            block.max_by(by_error).expect("a block has a texel")
        });
        let whole = Self {
            note: (step > 1).then(|| format!("the worst texel of each {step} x {step}")),
            corner: [0; 2],
            step,
            sources,
        };
        let worst = whole.sources.cells.iter().copied().max_by(by_error);
        let (across, down) = (whole.sources.width, whole.sources.height);
        let detail = worst
            .filter(|worst| step > 1 && Picture::is_outlier(errors[*worst]))
            .map(|(x, y)| {
                let left = x.saturating_sub(across / 2).min(width - across);
                let top = y.saturating_sub(down / 2).min(height - down);
                Self {
                    note: Some(format!("unshrunk from texel ({left}, {top})")),
                    corner: [left, top],
                    step: 1,
                    sources: Grid::from_fn(across, down, |x, y| (left + x, top + y)),
                }
            });
        [whole].into_iter().chain(detail).collect()
    }

    fn of<T: Send>(&self, texel: impl Fn(u32, u32) -> T + Sync) -> Grid<T> {
        let Grid { width, height, .. } = self.sources;
        Grid::from_fn(width, height, |x, y| {
            let (x, y) = self.sources[(x, y)];
            texel(x, y)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_picture_is_shrunk_without_losing_its_one_outlier() {
        let errors = Grid::from_fn(
            1921,
            1080,
            |x, y| if (x, y) == (1920, 7) { f32::NAN } else { 0.5 },
        );
        let views = View::all(&errors, 50_000);
        assert_eq!(views.len(), 2);
        for view in &views {
            let shown = view.of(|x, y| errors[(x, y)]).cells;
            assert!(shown.len() <= 50_000, "{}", shown.len());
            assert_eq!(
                shown
                    .iter()
                    .filter(|error| Picture::is_outlier(**error))
                    .count(),
                1
            );
        }
        assert_eq!(
            View::all(&errors, usize::MAX)[0].sources.size(),
            errors.size()
        );
    }
}
