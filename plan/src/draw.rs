//! Where a draw's vertices land in its target.

use shaderport_manifest::ClipSpace;
use shaderport_manifest::eval::{Component, Value};

/// The UV of each corner of the triangle that covers a target.
pub const FULLSCREEN_CORNERS: [[f64; 2]; 3] = [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]];
/// In GL's clip space this depth is negative, so a port that does not remap it draws nothing.
const DEPTH: f64 = 0.25;

/// The factor on Y, and the factor and the offset of depth, that take a position into `space`
/// from a clip space with Y down and depth from 0 to 1.
pub fn conversion(space: ClipSpace) -> [f64; 3] {
    match space {
        ClipSpace::Gl => [1.0, 2.0, -1.0],
        ClipSpace::Vulkan => [1.0, 1.0, 0.0],
        _ => [-1.0, 1.0, 0.0],
    }
}

/// The fact `clip_from_pixel`, for a target of this size.
pub fn clip_from_pixel<P: Component>(size: &[P], space: ClipSpace) -> Value<P> {
    let [down, depth, shift] = conversion(space);
    let per = |extent: f64, side: &P| {
        P::apply("/", &[extent.into(), side.clone()]).expect("it is an operator")
    };
    let mut matrix = vec![P::from(0.0); 12];
    (matrix[0], matrix[5], matrix[10]) =
        (per(2.0, &size[0]), per(2.0 * down, &size[1]), depth.into());
    matrix.extend([-1.0, -down, depth * DEPTH + shift, 1.0].map(P::from));
    Value::square(matrix, 4)
}
