//! What a shader may ask for that WGSL cannot express.

use std::fmt;
use std::str::FromStr;

macro_rules! losses {
    ($($variant:ident $name:literal $effect:literal;)*) => {
        /// A way in which the WGSL would give other results than its source. Each is refused unless the user accepts it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Loss {
            $(#[doc = concat!("`", $name, "`: ", $effect, ".")] $variant,)*
        }

        impl Loss {
            /// Every loss.
            pub const ALL: &'static [Loss] = &[$(Self::$variant),*];

            /// As `--allow` and a manifest spell it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// What the WGSL does instead.
            pub fn effect(self) -> &'static str {
                match self { $(Self::$variant => $effect),* }
            }
        }
    };
}

losses! {
    Coherent "coherent" "a read of `coherent` or `volatile` memory may miss what another workgroup stored in the same dispatch";
    DivergentBarrier "divergent-barrier" "a whole workgroup follows one invocation's condition around a barrier";
    MemoryBarrier "memory-barrier" "a memory barrier does not order the accesses around it";
    PointSize "point-size" "points are one pixel wide";
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Loss {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|known| known.name() == name);
        found.copied().ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|known| known.name()).collect();
            format!(
                "unknown loss `{name}`; the choices are {}",
                names.join(", ")
            )
        })
    }
}
