use std::time::Duration;

use bevy::prelude::*;
use image::RgbImage;
use image::imageops::{FilterType, resize};

use crate::{scene, upscale};

const SIZE: UVec2 = UVec2::new(480, 270);
const FRAMES: u32 = 32;

fn psnr(a: &RgbImage, b: &RgbImage) -> f64 {
    let errors = a
        .iter()
        .zip(b.iter())
        .map(|(a, b)| f64::from(a.abs_diff(*b)) / 255.0);
    10.0 * (a.len() as f64 / errors.map(|error| error * error).sum::<f64>()).log10()
}

/// A wrong sign of the jitter loses the first margin, and one of the motion the second.
#[test]
fn it_is_nearer_to_a_full_size_render_than_bilinear_scaling() {
    for (step, margin) in [(Duration::ZERO, 4.0), (Duration::from_secs(1) / 60, 1.5)] {
        let full = scene::picture(scene::app(SIZE, step, Msaa::Sample4), FRAMES);
        let half = scene::picture(scene::app(SIZE / 2, step, Msaa::Off), FRAMES);
        let bilinear = psnr(&resize(&half, SIZE.x, SIZE.y, FilterType::Triangle), &full);
        let mut app = scene::app(SIZE, step, upscale::camera());
        app.add_plugins(upscale::plugin);
        let upscaled = psnr(&scene::picture(app, FRAMES), &full);
        println!("{step:?} a frame: {upscaled:.1} dB, and bilinear {bilinear:.1} dB");
        assert!(upscaled > bilinear + margin);
    }
}
