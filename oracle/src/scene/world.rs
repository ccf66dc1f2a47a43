//! What a scene holds at one instant, and what a ray through it meets.

use glam::{DQuat, DVec2, DVec3};

use super::Camera;
use super::noise::{hash, random};

pub(super) struct World {
    pub camera: Camera,
    pub panels: Vec<Panel>,
    pub lamps: Vec<Lamp>,
    pub puffs: Vec<Puff>,
    /// The sky's radiance straight ahead.
    pub sky: DVec3,
}

/// A flat, tiled, opaque surface.
#[derive(Clone, Copy)]
pub(super) struct Panel {
    pub centre: DVec3,
    pub across: DVec3,
    pub down: DVec3,
    pub outline: Outline,
    pub paint: Paint,
}

#[derive(Clone, Copy)]
pub(super) enum Outline {
    Endless,
    Rectangle { half_size: DVec2 },
    Disc { radius: f64 },
}

/// Slanted tiles of random colours, some of them striped, shaded or holding a dot.
#[derive(Clone, Copy)]
pub(super) struct Paint {
    pub seed: u64,
    pub tile: f64,
    /// Radiance of the brightest dots; everything else stays below 1.
    pub glow: f64,
    /// How fast colour drifts across the panel, per unit of length.
    pub ramp: f64,
}

/// A point of light that covers the same small disc of the screen at any distance.
#[derive(Clone, Copy)]
pub(super) struct Lamp {
    pub uv: DVec2,
    pub distance: f64,
    pub radius: DVec2,
    pub radiance: DVec3,
}

/// Smoke drawn over everything, leaving no depth or motion.
pub(super) struct Puff {
    pub uv: DVec2,
    pub radius: DVec2,
    pub radiance: DVec3,
}

#[derive(Clone, Copy)]
pub(super) enum Surface {
    Sky,
    Panel { index: usize, at: DVec2 },
    Lamp { index: usize },
}

#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub surface: Surface,
    pub distance: f64,
}

impl World {
    #[inline]
    pub fn cast(&self, uv: DVec2) -> Hit {
        let (eye, ray) = (self.camera.position(), self.camera.ray(uv));
        let mut hit = Hit {
            surface: Surface::Sky,
            distance: self.camera.far,
        };
        for (index, panel) in self.panels.iter().enumerate() {
            let normal = panel.across.cross(panel.down);
            let distance = (panel.centre - eye).dot(normal) / ray.dot(normal);
            if distance > self.camera.near && distance < hit.distance {
                let offset = eye + ray * distance - panel.centre;
                let at = DVec2::new(offset.dot(panel.across), offset.dot(panel.down));
                if panel.outline.contains(at) {
                    hit = Hit {
                        surface: Surface::Panel { index, at },
                        distance,
                    };
                }
            }
        }
        for (index, lamp) in self.lamps.iter().enumerate() {
            if lamp.covers(uv) && lamp.distance < hit.distance {
                hit = Hit {
                    surface: Surface::Lamp { index },
                    distance: lamp.distance,
                };
            }
        }
        hit
    }

    pub fn opaque_radiance(&self, hit: Hit, uv: DVec2) -> DVec3 {
        match hit.surface {
            Surface::Sky => self.sky * (1.0 + 0.6 * self.camera.ray(uv).normalize().y),
            Surface::Panel { index, at } => self.panels[index].paint.radiance(at),
            Surface::Lamp { index } => self.lamps[index].radiance,
        }
    }

    /// `behind` as seen through the smoke.
    pub fn through_smoke(&self, behind: DVec3, uv: DVec2) -> DVec3 {
        self.puffs.iter().fold(behind, |colour, puff| {
            colour.lerp(puff.radiance, puff.opacity(uv))
        })
    }

    /// How far the point that was hit has travelled since `earlier`.
    pub fn travel(&self, hit: Hit, earlier: &World) -> DVec3 {
        match hit.surface {
            Surface::Panel { index, at } => {
                self.panels[index].point(at) - earlier.panels[index].point(at)
            }
            Surface::Sky | Surface::Lamp { .. } => DVec3::ZERO,
        }
    }
}

impl Panel {
    /// Facing a camera that looks along z.
    pub fn new(centre: DVec3, outline: Outline, paint: Paint) -> Self {
        Self {
            centre,
            across: DVec3::X,
            down: DVec3::Y,
            outline,
            paint,
        }
    }

    pub fn turned(self, rotation: DQuat) -> Self {
        Self {
            across: rotation * self.across,
            down: rotation * self.down,
            ..self
        }
    }

    fn point(&self, at: DVec2) -> DVec3 {
        self.centre + self.across * at.x + self.down * at.y
    }
}

impl Outline {
    fn contains(self, at: DVec2) -> bool {
        match self {
            Self::Endless => true,
            Self::Rectangle { half_size } => at.abs().cmplt(half_size).all(),
            Self::Disc { radius } => at.length_squared() < radius * radius,
        }
    }
}

impl Paint {
    fn radiance(&self, at: DVec2) -> DVec3 {
        // No tile edge runs along a row or a column of pixels.
        let slanted = DVec2::new(0.94, 0.34).rotate(at) / self.tile;
        let tile = slanted.floor();
        let within = slanted - tile;
        let seed = hash(hash(self.seed, tile.x as i64 as u64), tile.y as i64 as u64);
        let base = 0.04 + 0.86 * random(seed, 0);
        let in_dot = (within - 0.5).length_squared() < 0.07;
        let colour = match seed % 8 {
            0 if (within.x * 2.0).fract() < 0.5 => base * 0.3,
            1 if ((within.x + within.y) * 1.5).fract() < 0.35 => 0.94 - base,
            2 if in_dot => (0.5 + 0.5 * base) * self.glow,
            3 => base * (0.25 + 0.75 * within.y),
            4 if within.y < 0.12 => DVec3::splat(0.02),
            _ => base,
        };
        let tint = 0.5 + self.ramp * DVec3::new(at.x, at.y, -at.x - at.y);
        if self.ramp == 0.0 {
            colour
        } else {
            colour * tint.clamp(DVec3::splat(0.02), DVec3::ONE)
        }
    }
}

impl Lamp {
    pub fn covers(&self, uv: DVec2) -> bool {
        let offset = uv - self.uv;
        offset.x.abs() < self.radius.x && (offset / self.radius).length_squared() < 1.0
    }
}

impl Puff {
    pub fn opacity(&self, uv: DVec2) -> f64 {
        let inside = (1.0 - ((uv - self.uv) / self.radius).length_squared()).max(0.0);
        0.7 * inside * inside
    }
}
