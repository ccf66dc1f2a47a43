//! Renders a camera's main pass at half size, and upscales it before post-processing.

use bevy::camera::MainPassResolutionOverride;
use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, ViewPrepassTextures};
use bevy::core_pipeline::schedule::{Core3d, Core3dSystems};
use bevy::render::camera::{MipBias, TemporalJitter};
use bevy::render::renderer::{RenderContext, RenderDevice, RenderQueue, ViewQuery};
use bevy::render::view::{ExtractedView, ViewTarget};
use bevy::render::{Render, RenderApp, RenderSystems};
use bevy::{diagnostic::FrameCount, math::DVec2, prelude::*};

use crate::temporal::{Frame, Runner, View, Views, jitter_at};

/// Bevy's depth, motion and jitter are already in the port's conventions.
pub fn camera() -> impl Bundle {
    let prepass = (DepthPrepass, MotionVectorPrepass);
    (Msaa::Off, prepass, TemporalJitter::default(), MipBias(-1.0))
}

#[derive(Component)]
struct Upscaler(Runner);

pub fn plugin(app: &mut App) {
    app.sub_app_mut(RenderApp)
        .add_systems(Render, prepare.in_set(RenderSystems::PrepareViews))
        .add_systems(Core3d, upscale.in_set(Core3dSystems::EarlyPostProcess));
}

fn prepare(
    mut commands: Commands,
    cameras: Query<(Entity, &ExtractedView, &mut TemporalJitter)>,
    mut upscalers: Query<&mut Upscaler>,
    (device, queue, frame): (Res<RenderDevice>, Res<RenderQueue>, Res<FrameCount>),
) -> Result {
    for (camera, view, mut jitter) in cameras {
        let output = view.viewport.zw().to_array();
        let render = output.map(|side| side.div_ceil(2));
        jitter.offset = DVec2::from(jitter_at(2.0, frame.0)).as_vec2();
        let corner = MainPassResolutionOverride(render.into());
        commands.entity(camera).insert(corner);
        if let Ok(mut upscaler) = upscalers.get_mut(camera) {
            upscaler.0.resize(render, output)?;
        } else {
            let runner = Runner::new(device.wgpu_device(), &queue, render, output)?;
            commands.entity(camera).insert(Upscaler(runner));
        }
    }
    Ok(())
}

fn upscale(
    camera: ViewQuery<(&mut Upscaler, &ExtractedView, &TemporalJitter)>,
    textures: ViewQuery<(&ViewTarget, &ViewPrepassTextures)>,
    mut context: RenderContext,
) -> Result {
    let (mut upscaler, view, jitter) = camera.into_inner();
    let (target, prepass) = textures.into_inner();
    let color = target.post_process_write();
    let depth = prepass.depth.as_ref().ok_or("no depth")?;
    let motion = prepass.motion_vectors.as_ref().ok_or("no motion")?;
    // Bevy has drawn into a corner of textures of the full size.
    let views = Views {
        scene_color: View::from(&**color.source_texture).origin([0, 0]),
        scene_depth: View::from(&*depth.texture.texture).origin([0, 0]),
        scene_velocity: View::from(&*motion.texture.texture).origin([0, 0]),
    };
    let frame = Frame {
        jitter: jitter.offset.as_dvec2().into(),
        reset: false,
        near: view.clip_from_view.w_axis.z.into(),
        far: 10_000.0, // Bevy's is infinite, and the port stores distances in 16 bits.
    };
    let (encoder, target) = (context.command_encoder(), View::from(&**color.destination));
    (upscaler.0).encode_views(encoder, &views, &frame, Some(target))?;
    Ok(())
}
