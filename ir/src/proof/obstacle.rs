//! Why two shaders were not proved the same.

use crate::code::Site;

#[derive(Clone, Debug, Default)]
pub struct Obstacle {
    pub cause: String,
    /// The lines of the smallest terms that differ, upstream's and the port's. The first pair is the likeliest fault.
    pub places: Vec<[Site; 2]>,
    /// The constants and indexes in and around those terms.
    pub numbers: Vec<f64>,
    /// The two cannot be run on the same inputs, so a search would show nothing.
    pub is_of_interface: bool,
    /// Only one side writes some built-in output. A search compares all but that, so it can refute the port and never clear it.
    pub has_unpaired_built_in: bool,
}

impl Obstacle {
    pub fn of_interface(cause: String) -> Self {
        Self {
            cause,
            is_of_interface: true,
            ..Self::default()
        }
    }

    pub(super) fn at(cause: &str, sites: [Site; 2]) -> Self {
        Self {
            cause: cause.into(),
            places: vec![sites],
            ..Self::default()
        }
    }
}
