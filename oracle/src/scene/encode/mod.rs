//! Values as textures store them: formats, shapes, conventions, patterns and files.

pub(crate) mod codec;
pub(crate) mod curve;
pub(crate) mod file;
pub(crate) mod pattern;
pub(crate) mod shape;
pub(crate) mod texels;
