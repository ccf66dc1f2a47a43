//! The built-in mesh, and the matrices that place it.
//!
//! A shader may multiply its matrices in any order, or leave some out. So the mesh lies inside the
//! clip volume as it is, and each matrix moves it only a little.

use glam::{DMat4, DQuat, DVec2, DVec3, DVec4, UVec2, dvec2, dvec3, dvec4};

use super::noise::{hash, random};

/// The mesh is this many domes wide and high.
const DOMES: u64 = 3;
/// And a dome this many quads.
const QUADS: u64 = 4;
/// The middle of the mesh, about which poses turn.
const PIVOT: DVec3 = dvec3(0.0, 0.0, 0.5);
/// In view space. It looks along +Z from outside the clip volume's near face.
pub(crate) const EYE: DVec3 = dvec3(0.0, 0.0, -1.5);
const NEAR: f64 = 1.2;
const FAR: f64 = 8.0;
/// One over the tangent of half the vertical field of view.
const FOCAL_LENGTH: f64 = 1.9;
const JOINTS: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Vertex {
    pub position: DVec3,
    pub normal: DVec3,
    /// `w` is the sign of the bitangent.
    pub tangent: DVec4,
    pub uv: DVec2,
    pub color: DVec4,
    pub joints: DVec4,
    pub weights: DVec4,
    /// Its part of the mesh, and its corner of that part. Triangles that meet at a corner agree on both.
    pub part: u64,
    pub corner: u64,
}

/// A triangle list of overlapping domes at several depths. Every third shows its back.
pub(crate) fn vertices(seed: u64) -> Vec<Vertex> {
    let mut all = Vec::new();
    for part in 0..DOMES * DOMES {
        let shows_back = part % DOMES == part / DOMES;
        let mut corners = [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)];
        if shows_back {
            corners.reverse();
        }
        for quad in 0..QUADS * QUADS {
            all.extend(corners.map(|(x, y)| {
                vertex(seed, part, [quad % QUADS + x, quad / QUADS + y], shows_back)
            }));
        }
    }
    all
}

fn vertex(seed: u64, part: u64, [x, y]: [u64; 2], shows_back: bool) -> Vertex {
    let corner = y * (QUADS + 1) + x;
    let of_dome = |key: u64| random(hash(seed, 700 + key), part);
    let of_corner = |key: u64| random(hash(seed, 710 + key), part << 8 | corner);
    let along = dvec2(x as f64, y as f64) / QUADS as f64;
    let (across, side) = (2.0 * along - 1.0, if shows_back { -1.0 } else { 1.0 });
    let cell = dvec2((part % DOMES) as f64, (part / DOMES) as f64) - 1.0;
    let middle = PIVOT + (0.7 * cell).extend(0.0) + (of_dome(0) - 0.5) * dvec3(0.1, 0.1, 0.2);
    let bulge = 0.08 * side * (across.length_squared() - 1.0);
    // Those of a ball, which face more ways than the flat dome's own.
    let normal = (1.2 * across).extend(-side).normalize();
    let weights = of_corner(0).extend(of_corner(1).x) + 0.05;
    Vertex {
        position: middle + (0.47 * across).extend(bulge),
        normal,
        tangent: DVec3::X
            .reject_from_normalized(normal)
            .normalize()
            .extend(side),
        // Each dome has its own scale, so that each reads other levels of a texture.
        uv: 0.1 * of_dome(1).truncate() + along * (0.3 + 0.6 * of_dome(1).z),
        color: (0.6 * of_dome(2) + 0.4 * of_corner(2)).extend(0.3 + 0.7 * of_corner(1).y),
        joints: (dvec4(0.0, 1.0, 2.0, 3.0) + part as f64) % JOINTS,
        weights: weights / weights.element_sum(),
        part,
        corner,
    }
}

/// A small turn and shift. With `stretches`, each axis also has its own scale.
pub(crate) fn pose(seed: u64, stretches: bool) -> DMat4 {
    let signed = |key| 2.0 * random(seed, key) - 1.0;
    // No angle is near zero, so no two poses commute.
    let angles = signed(0).map(|share| share.signum() * 0.4 + 0.6 * share) * dvec3(0.1, 0.1, 0.25);
    let scale = DVec3::ONE + 0.1 * f64::from(stretches) * signed(1);
    let turn = DQuat::from_scaled_axis(angles);
    DMat4::from_scale_rotation_translation(scale, turn, PIVOT + 0.06 * signed(2))
        * DMat4::from_translation(-PIVOT)
}

/// From view space to a clip space with Y down and depth from 0 to 1.
pub(crate) fn projection(size: UVec2) -> DMat4 {
    let depth = FAR / (FAR - NEAR);
    let lens = DMat4::from_cols(
        DVec4::X * FOCAL_LENGTH * f64::from(size.y) / f64::from(size.x),
        DVec4::Y * FOCAL_LENGTH,
        dvec4(0.0, 0.0, depth, 1.0),
        DVec4::Z * -NEAR * depth,
    );
    lens * DMat4::from_translation(-EYE)
}

/// Between the eye and the mesh.
pub(crate) fn light_position(seed: u64) -> DVec3 {
    (random(seed, 0) - dvec3(0.5, 0.5, 1.5)) * dvec3(1.6, 1.6, 0.6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_product_of_the_matrices_keeps_much_of_the_mesh_in_view() {
        for seed in 0..50 {
            let [a, b, c] = [1, 2, 3].map(|key| pose(hash(seed, key), key > 1));
            let lens = projection(UVec2::new(109, 65));
            assert!(!(a * b).abs_diff_eq(b * a, 1e-4), "seed {seed}");
            for product in [
                DMat4::IDENTITY,
                a * b,
                lens,
                lens * a * b * c,
                b * lens,
                lens * a.inverse(),
            ] {
                let all = vertices(seed);
                let inside = all.iter().filter(|vertex| {
                    let at = product * vertex.position.extend(1.0);
                    at.x.abs() < at.w && at.y.abs() < at.w && (0.0..at.w).contains(&at.z)
                });
                assert!(inside.count() * 3 > all.len(), "seed {seed}: {product}");
            }
        }
    }
}
