//! What a shader may ask for that WGSL cannot express.

use crate::named::named;

macro_rules! losses {
    ($($variant:ident $name:literal $effect:literal;)*) => {
        named! {
            /// A way in which the WGSL would give other results than its source. Each is refused unless the user accepts it.
            #[non_exhaustive]
            Loss { $(#[doc = concat!("`", $name, "`: ", $effect, ".")] $variant $name,)* }
        }

        impl Loss {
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
