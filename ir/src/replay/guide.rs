//! The magnitudes of one side's floats, towards which the other side's are drawn.

/// Magnitudes with the same exponent and the same first 6 bits of fraction share a bucket.
const BUCKET_SHIFT: u32 = 46;
/// From 2^-32 to 2^32. Smaller and larger magnitudes share the buckets at the ends.
const BUCKETS: usize = 64 << 6;
const FIRST_BUCKET: u64 = (1023 - 32) << 6;

/// It is searched for every float of a guided replay, so an index narrows each search to a few values.
pub struct Guide {
    /// Sorted.
    sizes: Vec<f64>,
    /// Where each bucket starts in `sizes`, and last where they end.
    starts: Vec<u32>,
}

fn bucket(size: f64) -> usize {
    let bucket = (size.to_bits() >> BUCKET_SHIFT).saturating_sub(FIRST_BUCKET);
    (bucket as usize).min(BUCKETS - 1)
}

impl Guide {
    pub fn new(numbers: impl IntoIterator<Item = f64>) -> Self {
        let finite = numbers.into_iter().filter(|number| number.is_finite());
        let mut sizes = Vec::from_iter(finite.map(f64::abs));
        sizes.sort_unstable_by_key(|size| size.to_bits());
        sizes.dedup();
        let mut starts = Vec::with_capacity(BUCKETS + 1);
        for (index, &size) in (0..).zip(&sizes) {
            starts.resize(bucket(size) + 1, index);
        }
        starts.resize(BUCKETS + 1, sizes.len() as u32);
        Self { sizes, starts }
    }

    /// The smaller of two that are equally near.
    pub(super) fn nearest(&self, size: f64) -> Option<f64> {
        let [start, end] = [0, 1].map(|next| self.starts[bucket(size) + next] as usize);
        let above = start + self.sizes[start..end].partition_point(|&known| known < size);
        let near = &self.sizes[above.saturating_sub(1)..self.sizes.len().min(above + 1)];
        let distance = |known: &f64| (known - size).abs();
        (near.iter().copied()).min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_is_found_across_buckets_and_past_their_ends() {
        let guide = Guide::new([-1.0, 0.0, 1e-30, 1.5, f64::NAN, 3e20, 4e20]);
        for (size, nearest) in [
            (0.0, 0.0),
            (9e-31, 1e-30),
            (0.9999999, 1.0),
            (1.0000001, 1.0),
            (1.4, 1.5),
            (3.4e20, 3e20),
            (1e30, 4e20),
        ] {
            assert_eq!(guide.nearest(size), Some(nearest), "{size}");
        }
        assert_eq!(Guide::new([]).nearest(1.0), None);
    }
}
