//! A pinhole camera: x right, y down, z forward.

use glam::{DAffine3, DMat4, DVec2, DVec3, DVec4};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// A rigid transform.
    pub view_to_world: DAffine3,
    pub tan_half_fov: DVec2,
    pub near: f64,
    pub far: f64,
}

impl Camera {
    /// Where a point appears, and its distance along the view axis.
    pub fn project(&self, world: DVec3) -> (DVec2, f64) {
        let view = self.view_to_world.matrix3.transpose() * (world - self.position());
        (
            view.truncate() / (view.z * self.tan_half_fov) * 0.5 + 0.5,
            view.z,
        )
    }

    pub fn unproject(&self, uv: DVec2, distance: f64) -> DVec3 {
        self.position() + self.ray(uv) * distance
    }

    pub fn position(&self) -> DVec3 {
        self.view_to_world.translation
    }

    /// Standard depth: 0 at the near plane, 1 at the far one.
    pub fn depth(&self, distance: f64) -> f64 {
        self.far * (distance - self.near) / (distance * (self.far - self.near))
    }

    /// To clip space with y down, standard depth and the view distance in w.
    pub fn clip_from_world(&self) -> DMat4 {
        let scale = self.far / (self.far - self.near);
        let projection = DMat4::from_cols(
            DVec4::X / self.tan_half_fov.x,
            DVec4::Y / self.tan_half_fov.y,
            DVec4::new(0.0, 0.0, scale, 1.0),
            DVec4::new(0.0, 0.0, -scale * self.near, 0.0),
        );
        projection * DMat4::from(self.view_to_world.inverse())
    }

    /// The world direction through `uv`, scaled to advance the view distance by 1.
    pub(super) fn ray(&self, uv: DVec2) -> DVec3 {
        self.view_to_world.matrix3 * ((uv * 2.0 - 1.0) * self.tan_half_fov).extend(1.0)
    }
}
