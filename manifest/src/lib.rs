//! The `port.toml` format: what a port is made of, what each side means by its
//! textures, and the rewrites that bridge the two. No GPU and no GLSL here.
//!
//! ```
//! let manifest = shaderport_manifest::Manifest::parse(
//!     "port.toml",
//!     r#"
//!     format = 1
//!     upstream.dir = "upstream/blur"
//!     input.Image = {}
//!     texture.blurred = { role = "result" }
//!
//!     [[pass]]
//!     name = "blur"
//!     fragment = "blur.frag"
//!     write.Color = "blurred"
//!     "#,
//! )?;
//! assert_eq!(manifest.passes[0].name.as_str(), "blur");
//! # Ok::<(), shaderport_manifest::Error>(())
//! ```

mod check;
mod convention;
mod error;
mod expr;
pub mod file;
mod guess;
mod hand;
pub mod lex;
pub mod lock;
mod parameter;
mod parse;
mod pass;
mod port;
mod repeat;
mod resource;
mod rewrite;
mod sampler;
mod shape;
mod target;
mod value;
mod variant;
mod verify;

pub use convention::{Alpha, Convention, Curve, Depth, Direction, Rows, Tone, Units, YAxis};
pub use error::Error;
pub use expr::Node;
pub use expr::eval;
pub use guess::{Guess, UNCONFIRMED};
pub use hand::{
    HandWritten, HandWrittenInput, HandWrittenPass, HandWrittenTexture, Premise, Replacement,
};
pub use parameter::{Parameter, Setting, is_fact};
pub use pass::{
    Attribute, Blend, BlendFactor, BlendOperation, Clip, ClipSpace, DEPTH_OUTPUT, Draw, Frame,
    Indirect, MAX_FRAMES_AGO, Pass, Read, VertexFormat, VertexStep, Write,
};
pub use port::{Manifest, Question, Target, Upstream};
pub use resource::{Buffer, Element, Input, Outside, Role, Texture, TextureRole};
pub use rewrite::{Effect, MapRead, MapWrite, Rewrite, Step};
pub use sampler::{Sampler, Sampling};
pub use shaderport_webgpu::{Compare, Dimension, Filter, Format, Scalar, Wrap};
pub use shape::{DeclaredShape, SAMPLES, element_of};
pub use target::Capabilities;
pub use value::{Names, Text, Uniform};
pub use variant::Variant;
pub use verify::{Expectation, Limit, Verify};
pub use verify::{MAX_FRAMES, MAX_TEXTURE_SIDE};

pub use repeat::{MAX_TURNS, Repeat};
