//! A rectangle of values, row by row from the first texel in memory.

use std::ops::{Index, IndexMut};

use glam::{DVec2, DVec3, UVec2};
use rayon::prelude::*;

/// Linear RGB.
pub type Image = Grid<DVec3>;
/// The pixels that belong to a region.
pub type Mask = Grid<bool>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid<T> {
    pub width: u32,
    pub height: u32,
    pub cells: Vec<T>,
}

impl<T> Grid<T> {
    pub fn from_fn(width: u32, height: u32, cell: impl Fn(u32, u32) -> T + Sync) -> Self
    where
        T: Send,
    {
        let cells = (0..width * height)
            .into_par_iter()
            .with_min_len(1024)
            .map(|index| cell(index % width, index / width))
            .collect();
        Self {
            width,
            height,
            cells,
        }
    }

    pub fn size(&self) -> UVec2 {
        UVec2::new(self.width, self.height)
    }

    pub fn map<U>(&self, change: impl FnMut(&T) -> U) -> Grid<U> {
        self.with_cells(self.cells.iter().map(change))
    }

    /// Another grid of the same size.
    pub fn with_cells<U>(&self, cells: impl Iterator<Item = U>) -> Grid<U> {
        Grid {
            width: self.width,
            height: self.height,
            cells: cells.collect(),
        }
    }

    /// The cell at (x, y), or the nearest one when that is outside.
    pub fn clamped(&self, x: i64, y: i64) -> &T {
        let x = x.clamp(0, i64::from(self.width) - 1) as u32;
        let y = y.clamp(0, i64::from(self.height) - 1) as u32;
        &self[(x, y)]
    }

    /// The square of cells within `radius` of (x, y), repeating those at the edge.
    pub fn around(&self, x: u32, y: u32, radius: i64) -> impl Iterator<Item = &T> {
        let (x, y) = (i64::from(x), i64::from(y));
        (-radius..=radius)
            .flat_map(move |dy| (-radius..=radius).map(move |dx| self.clamped(x + dx, y + dy)))
    }
}

impl Image {
    /// The image at `size`, through a linear filter.
    pub fn stretched(&self, size: UVec2) -> Self {
        Self::from_fn(size.x, size.y, |x, y| {
            self.sample((DVec2::new(x.into(), y.into()) + 0.5) / size.as_dvec2())
        })
    }

    /// A linearly filtered read with the edge clamped.
    pub fn sample(&self, uv: DVec2) -> DVec3 {
        let at = uv * self.size().as_dvec2() - 0.5;
        let (corner, weight) = (at.floor().as_i64vec2(), at - at.floor());
        let row = |y| {
            self.clamped(corner.x, y)
                .lerp(*self.clamped(corner.x + 1, y), weight.x)
        };
        row(corner.y).lerp(row(corner.y + 1), weight.y)
    }
}

impl<T> Index<(u32, u32)> for Grid<T> {
    type Output = T;

    fn index(&self, (x, y): (u32, u32)) -> &T {
        &self.cells[(y * self.width + x) as usize]
    }
}

impl<T> IndexMut<(u32, u32)> for Grid<T> {
    fn index_mut(&mut self, (x, y): (u32, u32)) -> &mut T {
        &mut self.cells[(y * self.width + x) as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretching_weights_texel_centres_and_clamps_the_edge() {
        let step = Grid::from_fn(2, 1, |x, _| DVec3::splat(x.into()));
        let stretched = step.stretched(UVec2::new(4, 1));
        assert_eq!(
            stretched.map(|colour| colour.x).cells,
            [0.0, 0.25, 0.75, 1.0]
        );
    }
}
