//! Where everything stands in each scene at each time.
//!
//! At the wall's distance of 10, one unit is about 8 render pixels of the default size.

use glam::{DAffine3, DQuat, DVec2, DVec3, dvec2, dvec3};

use super::noise::{hash, random};
use super::world::{Lamp, Outline, Paint, Panel, Puff, World};
use super::{Camera, Kind, Scene};

const TAN_HALF_FOV_X: f64 = 0.7;
const NEAR: f64 = 0.5;
const FAR: f64 = 400.0;
const WALL: f64 = 10.0;
const DAYLIGHT: DVec3 = dvec3(0.25, 0.4, 0.6);
const DUSK: DVec3 = dvec3(0.03, 0.05, 0.11);
/// In render pixels: about one jittered sample in three hits a lamp.
const LAMP_RADIUS: f64 = 0.33;

/// The scene as it stands in frame `time`, which is -1 for the frame before the first.
pub(super) fn world(scene: &Scene, time: f64) -> World {
    let camera = camera(scene, time);
    World {
        camera,
        panels: panels(scene, time),
        lamps: lamps(scene, &camera),
        puffs: if scene.kind == Kind::Smoke {
            puffs(scene, time)
        } else {
            Vec::new()
        },
        sky: match scene.kind {
            Kind::Lamps => DVec3::ZERO,
            Kind::Orbit | Kind::Dolly => DUSK,
            _ => DAYLIGHT,
        },
    }
}

fn camera(scene: &Scene, time: f64) -> Camera {
    let level = DQuat::IDENTITY;
    let (position, rotation) = match scene.kind {
        Kind::Still | Kind::Disocclusion | Kind::Nan | Kind::Smoke => (DVec3::ZERO, level),
        Kind::PanSlow => (dvec3(0.023, -0.014, 0.0) * time, level),
        Kind::PanFast => (dvec3(-0.13, 0.083, 0.0) * time * (1.4 + 0.37 * time), level),
        Kind::Objects | Kind::Resize => (dvec3(0.11, 0.047, 0.0) * time, level),
        Kind::Bright => (dvec3(-0.052, -0.037, 0.0) * time, level),
        Kind::Lamps => (dvec3(0.043, 0.017, 0.0) * (time - 12.0), level),
        Kind::Dolly => (dvec3(0.013, -0.009, 0.11) * time, level),
        Kind::Edges => (dvec3(0.007, 0.011, -0.17) * time, level),
        Kind::Orbit => {
            let rotation =
                DQuat::from_rotation_y(0.021 * time) * DQuat::from_rotation_x(-0.008 * time);
            (DVec3::Z * 8.0 - rotation * DVec3::Z * 8.0, rotation)
        }
        Kind::Horizon => (
            dvec3(0.031, 0.0, 0.09) * time,
            DQuat::from_rotation_z(0.06 + 0.007 * time) * DQuat::from_rotation_y(-0.004 * time),
        ),
        Kind::Cut => {
            let jump = if time >= f64::from(scene.cut_frame()) {
                1.0
            } else {
                0.0
            };
            (
                dvec3(0.037, 0.029, 0.0) * time + dvec3(1.7, -0.6, 0.8) * jump,
                DQuat::from_rotation_y(-0.13 * jump),
            )
        }
    };
    let size = scene.output_size.as_dvec2();
    Camera {
        view_to_world: DAffine3::from_rotation_translation(rotation, position),
        tan_half_fov: TAN_HALF_FOV_X * size / size.x,
        near: NEAR,
        far: FAR,
    }
}

fn panels(scene: &Scene, time: f64) -> Vec<Panel> {
    let glow = if scene.kind == Kind::Bright {
        600.0
    } else {
        1.0
    };
    let paint = |key, tile| Paint {
        seed: hash(scene.seed, key),
        tile,
        glow,
        ramp: 0.0,
    };
    // The seed moves every outline against the pixel grid.
    let near = |key, centre: DVec3| centre + 0.4 * (random(scene.seed, key) - 0.5);
    let card = |key, centre: DVec3, width, height| {
        let outline = Outline::Rectangle {
            half_size: dvec2(width, height) / 2.0,
        };
        Panel::new(near(key, centre), outline, paint(key, 0.08 * centre.z))
    };
    let disc = |key, centre: DVec3, radius| {
        Panel::new(
            near(key, centre),
            Outline::Disc { radius },
            paint(key, 0.07 * centre.z),
        )
    };
    let moved = |panel: Panel, velocity: DVec3| Panel {
        centre: panel.centre + velocity * time,
        ..panel
    };
    let wall = Panel::new(near(0, DVec3::Z * WALL), Outline::Endless, paint(0, 1.0));
    let ground = Panel::new(
        near(1, dvec3(0.0, 2.4, 0.0)),
        Outline::Disc { radius: 45.0 },
        paint(1, 1.6),
    )
    .turned(DQuat::from_rotation_x(1.53));
    let slab = card(2, dvec3(-1.9, 0.3, 6.0), 2.2, 2.6)
        .turned(DQuat::from_rotation_z(0.3) * DQuat::from_rotation_y(0.5));
    let coin = disc(3, dvec3(1.5, -0.5, 4.5), 0.8);
    match scene.kind {
        Kind::Still
        | Kind::PanSlow
        | Kind::PanFast
        | Kind::Cut
        | Kind::Bright
        | Kind::Nan
        | Kind::Resize => {
            vec![wall, slab, coin]
        }
        // A calm backdrop, so that what is measured is the smoke.
        Kind::Smoke => vec![Panel {
            paint: paint(0, 2.2),
            ..wall
        }],
        Kind::Orbit | Kind::Dolly | Kind::Horizon => {
            vec![ground, slab, disc(4, dvec3(3.4, 0.6, 9.0), 1.5)]
        }
        Kind::Objects => vec![
            wall,
            moved(slab, dvec3(0.21, -0.06, 0.0)),
            moved(coin, dvec3(-0.09, 0.11, -0.08)).turned(DQuat::from_rotation_z(0.07 * time)),
            // Keeps pace with the camera, and so nearly stands still on the screen.
            moved(
                card(4, dvec3(3.0, 2.0, 7.0), 1.9, 1.2),
                dvec3(0.108, 0.046, 0.0),
            ),
        ],
        Kind::Disocclusion => {
            // From far in front of the wall to almost touching it, to cross any depth threshold.
            // The coin darts to and fro, so that an error in a fast reprojection crosses its outline.
            let dart = dvec3(-1.31, 0.43, 0.0) * (2.0 - (time.rem_euclid(4.0) - 2.0).abs());
            let mut panels = vec![
                wall,
                Panel {
                    centre: coin.centre + dart,
                    ..coin
                },
            ];
            for (key, gap) in (5..).zip([2.5, 1.2, 0.5]) {
                let row = key as f64 - 6.0;
                let leaning = card(
                    key,
                    dvec3(-3.0 * row - 1.0, 2.6 * row, WALL - gap),
                    2.6,
                    2.0,
                )
                .turned(DQuat::from_rotation_x(0.45) * DQuat::from_rotation_z(0.2));
                panels.push(moved(leaning, dvec3(0.33, -0.19 * row, 0.0)));
            }
            panels
        }
        Kind::Edges => vec![
            Panel {
                paint: Paint {
                    ramp: 0.075,
                    ..wall.paint
                },
                ..wall
            }
            .turned(DQuat::from_rotation_y(0.35) * DQuat::from_rotation_x(0.3)),
            disc(4, dvec3(-3.3, -1.9, 5.0), 1.0),
            card(5, dvec3(4.0, 1.0, 6.0), 1.6, 1.4),
        ],
        Kind::Lamps => Vec::new(),
    }
}

fn lamps(scene: &Scene, camera: &Camera) -> Vec<Lamp> {
    let rows = match scene.kind {
        Kind::Lamps => 4,
        Kind::Orbit | Kind::Dolly => 2,
        _ => 0,
    };
    let lamp = |index: u32| {
        let chance = random(scene.seed, 100 + u64::from(index));
        let place = dvec2(f64::from(index % 6) - 2.5, f64::from(index / 6) - 1.5)
            + 0.3 * (chance.truncate() - 0.5);
        let position = (place * dvec2(0.19, 0.2)).extend(1.0) * (6.5 + 4.0 * chance.z);
        let (uv, distance) = camera.project(position);
        Lamp {
            uv,
            distance,
            radius: LAMP_RADIUS / scene.render_size.as_dvec2(),
            radiance: 1.0 - 0.3 * random(scene.seed, 200 + u64::from(index)),
        }
    };
    (0..rows * 6)
        .map(lamp)
        .filter(|lamp| lamp.distance > NEAR)
        .collect()
}

fn puffs(scene: &Scene, time: f64) -> Vec<Puff> {
    let aspect = scene.output_size.as_dvec2() / f64::from(scene.output_size.x);
    let puff = |index: u32| {
        let chance = random(scene.seed, 300 + u64::from(index));
        let angle = f64::from(index) * 1.26 + chance.x + (0.16 + 0.1 * chance.y) * time;
        Puff {
            uv: 0.5 + DVec2::from_angle(angle) * dvec2(0.27, 0.22),
            radius: (0.1 + 0.05 * chance.z) / aspect,
            radiance: DVec3::splat(if index.is_multiple_of(2) { 0.95 } else { 0.03 }),
        }
    };
    (0..5).map(puff).collect()
}
