//! An ordinary Bevy app with no window, whose scene has the thin and fine things that a small render loses.

use std::f32::consts::TAU;
use std::sync::mpsc;
use std::time::Duration;

use bevy::camera::{Hdr, RenderTarget};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::Tonemapping;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;

#[derive(Component)]
struct Crate;

/// `camera` is added to the camera. The clock advances by `step` in each frame.
pub fn app(size: UVec2, step: Duration, camera: impl Bundle) -> App {
    let window = WindowPlugin {
        primary_window: None,
        exit_condition: ExitCondition::DontExit,
        ..default()
    };
    let render = RenderPlugin {
        synchronous_pipeline_compilation: true,
        ..default()
    };
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(window).set(render))
        .insert_resource(TimeUpdateStrategy::ManualDuration(step))
        .insert_resource(ClearColor(Color::srgb_u8(0x8f, 0xb4, 0xdd)))
        .add_systems(Startup, furnish)
        .add_systems(Update, pose);
    let image = Image::new_target_texture(size.x, size.y, TextureFormat::Rgba8UnormSrgb, None);
    let target = RenderTarget::from(app.world_mut().add_asset(image));
    let plain = (Camera3d::default(), Hdr, Tonemapping::AcesFitted, target);
    app.world_mut().spawn((plain, camera));
    app
}

/// Runs so many frames, and gives the next one.
pub fn picture(mut app: App, frames: u32) -> image::RgbImage {
    app.finish();
    app.cleanup();
    (0..frames).for_each(|_| app.update());
    let world = app.world_mut();
    let mut cameras = world.query_filtered::<&RenderTarget, With<Camera3d>>();
    let target = cameras.single(world).expect("there is one camera").clone();
    let (sender, receiver) = mpsc::channel();
    let keep = move |shot: On<ScreenshotCaptured>| drop(sender.send(shot.image.clone()));
    world.spawn(Screenshot(target)).observe(keep);
    loop {
        app.update();
        if let Ok(image) = receiver.try_recv() {
            return image.try_into_dynamic().expect("it has 8 bits").to_rgb8();
        }
    }
}

fn furnish(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let mut thing = |mesh: Mesh, [red, green, blue]: [u8; 3]| {
        let material = materials.add(Color::srgb_u8(red, green, blue));
        (Mesh3d(meshes.add(mesh)), MeshMaterial3d(material))
    };
    let tiles = [[0x39, 0x46, 0x5e], [0xb9, 0xc2, 0xd0]]
        .map(|color| thing(Plane3d::new(Vec3::Y, Vec2::splat(0.5)).into(), color));
    for (x, z) in (-7..=7).flat_map(|x| (-7..=7).map(move |z: i32| (x, z))) {
        let tile = tiles[((x + z) & 1) as usize].clone();
        commands.spawn((tile, Transform::from_xyz(x as f32, 0.0, z as f32)));
    }
    let post = thing(Cylinder::new(0.04, 1.6).into(), [0x2f, 0xbf, 0x9b]);
    for index in 0..24 {
        let at = 2.6 * Vec2::from_angle(index as f32 * TAU / 24.0);
        commands.spawn((post.clone(), Transform::from_xyz(at.x, 0.8, at.y)));
    }
    commands.spawn((
        thing(Cuboid::from_length(1.4).into(), [0xd9, 0x62, 0x2b]),
        Crate,
    ));
    let sun = DirectionalLight {
        illuminance: 4000.0,
        shadow_maps_enabled: true,
        ..default()
    };
    commands.spawn((
        sun,
        Transform::from_xyz(3.0, 6.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
}

fn pose(
    time: Res<Time>,
    mut camera: Single<&mut Transform, With<Camera3d>>,
    mut the_crate: Single<&mut Transform, (With<Crate>, Without<Camera3d>)>,
) {
    let seconds = time.elapsed_secs();
    let around = 6.5 * Vec2::from_angle(0.2 * seconds);
    **camera = Transform::from_xyz(around.y, 3.5 + 1.2 * seconds.sin(), around.x)
        .looking_at(0.6 * Vec3::Y, Vec3::Y);
    **the_crate = Transform::from_xyz(0.0, 1.3 + 0.4 * (2.0 * seconds).sin(), 0.0)
        .with_rotation(Quat::from_rotation_y(0.7 * seconds));
}
