use shaderport_oracle::testing::scene::{FADE_FRAMES, Grid, Kind, Scene, sprites};
use shaderport_oracle::testing::{Rendered, free_run};
use shaderport_oracle::{Job, Outcome, verify};

use crate::port::{Variant, bundled, gpu};

fn scene() -> Scene {
    Scene::new(Kind::Still, 1.0, 0).with_frames(FADE_FRAMES)
}

/// The furthest that a channel is from straight source-over, in 8-bit steps.
fn distance_from_source_over(index: u32, frame: &Rendered) -> f64 {
    let [atlas, backdrop, screen] =
        ["Atlas", "Backdrop", "screen"].map(|name| &frame.textures[name]);
    let quads = sprites(scene().seed, index, screen.size());
    let distances = Grid::from_fn(screen.width, screen.height, |x, y| {
        let mut under = backdrop[(x, y)];
        for quad in &quads {
            let [top_left, _, bottom_right, _] = quad.corners;
            let along =
                (-top_left + 0.5 + glam::dvec2(x.into(), y.into())) / (bottom_right - top_left);
            if along.min_element() > 0.0 && along.max_element() < 1.0 {
                let uv = quad.uvs[0] + along * (quad.uvs[2] - quad.uvs[0]);
                let tint = glam::DVec4::from(quad.color.map(f64::from)) / 255.0;
                let at = uv * atlas.size().as_dvec2();
                // A sampler may take either texel here.
                if (at - at.round()).abs().min_element() < 0.01 {
                    return 0.0;
                }
                let source = atlas[at.as_uvec2().into()] * tint;
                under = under.lerp(source.with_w(1.0), source.w);
            }
        }
        ((screen[(x, y)] - under) * 255.0).abs().max_element()
    });
    distances.cells.into_iter().fold(0.0, f64::max)
}

fn distances(job: &Job) -> Vec<f64> {
    let frames = free_run(job, &scene(), false).unwrap();
    (0..)
        .zip(&frames)
        .map(|(index, frame)| distance_from_source_over(index, frame))
        .collect()
}

#[test]
fn every_frame_of_the_fade_is_source_over_within_one_step() {
    let _gpu = gpu();
    let steps = distances(&bundled("sprite"));
    println!("8-bit steps from source-over in each frame: {steps:.2?}");
    assert!(steps.len() == FADE_FRAMES as usize && steps.iter().all(|&steps| steps <= 1.0));
}

#[test]
fn measured_alpha_rises_by_34_until_the_clamp() {
    let _gpu = gpu();
    let opaque_on_nothing = Variant::of("sprite")
        .manifest("[input.Atlas]", "[input.Atlas]\nrange = [1.0, 1.0]")
        .manifest("[input.Backdrop]", "[input.Backdrop]\nrange = [0.0, 0.0]");
    let frames = free_run(&opaque_on_nothing.job(), &scene(), false).unwrap();
    let alone = *sprites(0, 0, scene().render_size).last().unwrap();
    let middle = alone.corners[0].midpoint(alone.corners[2]).as_uvec2();
    let alphas = frames
        .iter()
        .map(|frame| (frame.textures["screen"][middle.into()].w * 255.0).round() as u8);
    assert_eq!(
        alphas.collect::<Vec<_>>(),
        [0, 34, 68, 102, 136, 170, 204, 238, 255, 255]
    );
}

#[test]
fn premultiplying_twice_fails() {
    let _gpu = gpu();
    let twice = Variant::of("sprite")
        .append("[[rewrite]]\nuse = \"premultiplied-alpha\"\non = \"Color\"\nsites = 1")
        .job();
    assert!(distances(&twice).iter().any(|&steps| steps > 20.0));
    let verdict = verify(&twice).unwrap();
    assert_eq!(verdict.outcome(), Outcome::Failed, "{verdict}");
    assert!(
        verdict
            .failures()
            .all(|check| check.kind.name() == "upstream"),
        "{verdict}"
    );
}
