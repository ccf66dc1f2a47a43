use super::*;

fn speeds(frame: &Frame) -> Vec<f64> {
    let size = frame.samples.size().as_dvec2();
    frame
        .samples
        .cells
        .iter()
        .map(|sample| ((sample.uv - sample.previous_uv) * size).length())
        .collect()
}

#[test]
fn a_seed_fixes_the_frames() {
    let colour = |seed| Scene::new(Kind::Objects, 1.5, seed).frame(3).color();
    assert!(colour(1) == colour(1));
    assert!(colour(1) != colour(2));
}

#[test]
fn the_suite_has_awkward_sizes_at_every_ratio() {
    let scenes = suite(0);
    for ratio in RATIOS {
        assert!(scenes.iter().any(|scene| scene.ratio == ratio));
    }
    for size in scenes
        .iter()
        .flat_map(|scene| [scene.render_size, scene.output_size])
    {
        assert!(
            size.x != size.y && size.x % 8 != 0 && size.y % 8 != 0,
            "{size}"
        );
    }
}

#[test]
fn jitter_is_halton_off_the_ties_and_repeats_with_the_area() {
    assert_eq!(
        RATIOS.map(|ratio| Scene::new(Kind::Still, ratio, 0).phases()),
        [8, 18, 24, 32]
    );
    let scene = Scene::new(Kind::Still, 1.0, 0);
    let second = scene.frame(1);
    assert!(
        second
            .jitter
            .abs_diff_eq(dvec2(-0.25 + 0.0037, 1.0 / 6.0 + 0.0023), 1e-12)
    );
    assert_eq!(scene.frame(9).jitter, second.jitter);
    assert_eq!(scene.frame(2).previous_jitter, second.jitter);
    let sampled_at = second.samples[(3, 5)].uv * scene.render_size.as_dvec2();
    assert!(sampled_at.abs_diff_eq(dvec2(3.5, 5.5) + second.jitter, 1e-12));
}

#[test]
fn motion_leads_to_the_same_point_in_the_previous_frame() {
    for kind in [
        Kind::PanFast,
        Kind::Objects,
        Kind::Disocclusion,
        Kind::Edges,
        Kind::Orbit,
        Kind::Horizon,
    ] {
        let scene = Scene::new(kind, 1.0, 5);
        let (frame, (_, before)) = (scene.frame(4), scene.worlds(4));
        let seen_before = |sample: &&Sample| {
            !super::was_hidden(&before, sample) && sample.distance < frame.camera.far
        };
        let kept: Vec<_> = frame.samples.cells.iter().filter(seen_before).collect();
        let same = kept.iter().filter(|sample| {
            let hit = before.cast(sample.previous_uv);
            before
                .opaque_radiance(hit, sample.previous_uv)
                .abs_diff_eq(sample.opaque, 1e-6)
                && (hit.distance - sample.previous_distance).abs() < 1e-6
        });
        assert!(
            kept.len() > 2000 && same.count() * 1000 > kept.len() * 995,
            "{kind}"
        );
    }
}

#[test]
fn the_clip_matrix_agrees_with_the_projection() {
    let camera = Scene::new(Kind::Orbit, 1.0, 0).frame(5).camera;
    let clip = camera.clip_from_world() * camera.unproject(dvec2(0.25, 0.9), 7.0).extend(1.0);
    assert!(
        (clip / clip.w)
            .truncate()
            .abs_diff_eq(DVec3::new(-0.5, 0.8, camera.depth(7.0)), 1e-12)
    );
    assert_eq!(
        (camera.depth(camera.near), camera.depth(camera.far)),
        (0.0, 1.0)
    );
}

#[test]
fn each_scene_holds_what_it_asks_a_port_to_handle() {
    for &kind in Kind::ALL {
        let scene = Scene::new(kind, 1.0, 3);
        let frames: Vec<_> = (1..scene.frames).map(|index| scene.frame(index)).collect();
        let any = |test: fn(&Sample) -> bool| {
            frames
                .iter()
                .any(|frame| frame.samples.cells.iter().any(test))
        };
        let found = Needs {
            motion: any(|sample| sample.uv != sample.previous_uv),
            cut: frames.iter().any(|frame| frame.cut),
            hdr: any(|sample| sample.radiance.max_element() > 1.0),
            nan: any(|sample| sample.radiance.is_nan()),
            opaque: any(|sample| (sample.radiance - sample.opaque).length() > 0.0),
        };
        assert_eq!(found, kind.needs(), "{kind}");
        assert_eq!(
            any(|sample| sample.radiance.max_element() > 300.0),
            kind == Kind::Bright
        );
        assert_eq!(kind.name().parse(), Ok(kind));
    }
}

#[test]
fn pans_are_slow_and_fast() {
    assert!(
        speeds(&Scene::new(Kind::PanSlow, 1.0, 0).frame(7))
            .iter()
            .all(|speed| (0.1..0.6).contains(speed))
    );
    assert!(
        speeds(&Scene::new(Kind::PanFast, 1.0, 0).frame(7))
            .iter()
            .all(|&speed| speed > 5.0)
    );
}

#[test]
fn only_moving_objects_uncover_a_wall_before_a_still_camera() {
    let uncovered = |kind| {
        let truth = Scene::new(kind, 1.0, 0).truth(3);
        truth
            .disoccluded
            .cells
            .iter()
            .filter(|&&hidden| hidden)
            .count()
    };
    assert_eq!(uncovered(Kind::Still), 0);
    assert!((400..1200).contains(&uncovered(Kind::Disocclusion)));
}

#[test]
fn jittered_samples_average_to_the_truth() {
    let scene = Scene::new(Kind::Lamps, 2.0, 0);
    let light =
        |image: &Image| image.cells.iter().sum::<DVec3>().element_sum() / image.cells.len() as f64;
    let sampled = (0..32)
        .map(|index| light(&scene.frame(index).color()))
        .sum::<f64>()
        / 32.0;
    let truth = scene.truth(12);
    assert!((sampled / light(&truth.image) - 1.0).abs() < 0.1);
    assert_eq!(
        truth.lamps,
        truth.image.map(|&radiance| radiance != DVec3::ZERO)
    );
}
