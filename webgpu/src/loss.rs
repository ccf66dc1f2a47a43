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
    EarlyFragmentTests "early-fragment-tests" "the depth and stencil tests may run after the fragment shader";
    OriginUpperLeft "origin-upper-left" "a fragment's y counts from the first row in memory";
    Invariant "invariant" "an `invariant` output other than the position may be rounded differently in two shaders";
    UniformDefault "uniform-default" "a uniform with an initial value is zero unless the host sets it";
    FixedConstant "fixed-constant" "a specialization constant that sizes an array or labels a `case` keeps its default";
    IntegerWrap "integer-wrap" "a sample of an integer texture whose sampler is not known is clamped at the edge";
    ShadowLevel "shadow-level" "a level, a bias or a gradient on a cube of depths, or on a shadow sampler that is not known, is ignored";
    OffsetLevel "offset-level" "an offset outside WGSL's constants, with a sampler that is not known, counts texels of level 0";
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
