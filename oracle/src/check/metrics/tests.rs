use shaderport_manifest::Manifest;

use super::*;
use crate::scene::Kind;

const WIDTH: u32 = 40;
const HEIGHT: u32 = 30;

fn grey(light: impl Fn(u32, u32) -> f64 + Sync) -> Image {
    Grid::from_fn(WIDTH, HEIGHT, |x, y| DVec3::splat(light(x, y)))
}

fn shot(result: Image, image: Image) -> Shot {
    let nowhere = image.map(|_| false);
    let lamps = image.map(|colour| colour.x == 1.0);
    Shot {
        result,
        truth: Truth {
            image,
            disoccluded: nowhere.clone(),
            smoke: nowhere,
            lamps,
        },
        exposure: 1.0,
    }
}

#[track_caller]
fn assert_figure(metric: Metric, shots: &[Shot], expected: f64, tolerance: f64) {
    let value = metric.measure(shots, &Region::Whole).unwrap();
    assert!(
        (value - expected).abs() <= tolerance,
        "{metric} is {value}, not {expected}"
    );
}

fn step(x: u32, _: u32) -> f64 {
    if x < 20 { 0.2 } else { 0.7 }
}

#[test]
fn differences_of_a_flat_offset() {
    let shots = [shot(grey(|_, _| 0.5), grey(|_, _| 0.4))];
    assert_figure(Metric::Brightness, &shots, 1.25, 1e-9);
    assert_figure(Metric::MeanDifference, &shots, 0.1, 1e-9);
    assert_figure(Metric::Psnr, &shots, 20.0, 1e-9);
    assert!((psnr(&shots[0].result, &shots[0].truth.image) - 20.0).abs() < 1e-9);
    assert!((brightness(&shots[0].result) - 0.5).abs() < 1e-9);
}

#[test]
fn differences_are_taken_after_exposure_and_clamping() {
    let shots = [Shot {
        exposure: 0.1,
        ..shot(grey(|_, _| 300.0), grey(|_, _| 8.0))
    }];
    assert_figure(Metric::MeanDifference, &shots, 0.2, 1e-9);
    assert_figure(Metric::Brightness, &shots, 37.5, 1e-9);
}

#[test]
fn the_percentile_is_by_nearest_rank() {
    let ramp = grey(|x, y| f64::from(y * WIDTH + x + 1) / 1200.0);
    assert_figure(
        Metric::P99Difference,
        &[shot(ramp, grey(|_, _| 0.0))],
        0.99,
        1e-9,
    );
}

/// The expected values are from scikit-image 0.26 and NVIDIA's flip-evaluator 1.7.
#[test]
fn perceptual_metrics_match_other_implementations() {
    let pattern = |x: u32, y: u32| {
        DVec3::new(
            f64::from((x * 7 + y * 3) % 16) / 16.0,
            f64::from((x / 4 + y / 5) % 2) * 0.6 + 0.1,
            f64::from(x) / 40.0,
        )
    };
    let smeared = Grid::from_fn(WIDTH, HEIGHT, |x, y| {
        0.8 * pattern(x, y) + 0.15 * pattern((x + 1) % WIDTH, y)
    });
    let shots = [shot(smeared, Grid::from_fn(WIDTH, HEIGHT, pattern))];
    assert_figure(Metric::Ssim, &shots, 0.976_710_782, 1e-8);
    assert_figure(Metric::DeltaE, &shots, 4.7036, 2e-3);
    assert_figure(Metric::Flip, &shots, 0.157_172, 1e-5);
}

#[test]
fn flicker_counts_changes_on_edges_that_the_truth_lacks() {
    let with = |edge: f64, flat: f64| {
        let error = move |x| if (19..21).contains(&x) { edge } else { flat };
        shot(grey(|x, y| step(x, y) + error(x)), grey(step))
    };
    assert_figure(
        Metric::Flicker,
        &[with(0.02, 0.0), with(-0.02, 0.1), with(0.02, 0.0)],
        0.04,
        1e-9,
    );
    assert_figure(
        Metric::Flicker,
        &[with(0.1, 0.0), with(0.1, 0.0)],
        0.0,
        1e-9,
    );
    let moved = grey(|x, y| step(x + 3, y));
    assert_figure(
        Metric::Flicker,
        &[with(0.0, 0.0), shot(moved.clone(), moved)],
        0.0,
        1e-9,
    );
}

#[test]
fn ringing_is_a_halo_and_blur_is_not() {
    let ringing = grey(|x, y| {
        if (20..22).contains(&x) {
            0.8
        } else {
            step(x, y)
        }
    });
    let blurred = grey(|x, y| (step(x, y) + step(x + 1, y)) / 2.0);
    assert_figure(
        Metric::Halos,
        &[shot(ringing.clone(), grey(step))],
        2e6 / 40.0,
        1e-6,
    );
    assert_figure(Metric::Halos, &[shot(blurred, grey(step))], 0.0, 0.0);
    assert_figure(Metric::Outlines, &[shot(ringing, grey(step))], 0.0, 0.0);
}

#[test]
fn a_thin_line_is_an_outline_unless_the_truth_has_it() {
    let lined = grey(|x, y| if x == 19 { 0.0 } else { step(x, y) });
    assert_figure(
        Metric::Outlines,
        &[shot(lined.clone(), grey(step))],
        1e6 / 40.0,
        1e-6,
    );
    assert_figure(Metric::Outlines, &[shot(lined.clone(), lined)], 0.0, 0.0);
}

#[test]
fn trail_and_kept_light_of_a_smeared_lamp() {
    let frame = |at: u32| {
        let smeared = |x, y| {
            if y != 9 || x > at {
                0.0
            } else if x == at {
                0.5
            } else if x + 1 == at {
                0.25
            } else {
                0.1
            }
        };
        shot(grey(smeared), grey(|x, y| f64::from((x, y) == (at, 9))))
    };
    let shots: Vec<_> = (10..18).map(frame).collect();
    assert_figure(Metric::Trail, &shots, 0.1 / 0.5, 1e-9);
    assert_figure(Metric::LightKept, &shots, 0.75, 1e-9);
}

#[test]
fn regions_select_their_pixels() {
    let shot = shot(grey(step), grey(step));
    let count = |region: Region| {
        region
            .mask(&shot)
            .cells
            .iter()
            .filter(|&&inside| inside)
            .count()
    };
    let corner = Region::Rectangle {
        name: "corner".into(),
        bounds: [0.5, 0.0, 0.25, 0.1],
    };
    assert_eq!(count(Region::Border), 40 * 30 - 36 * 26);
    assert_eq!(count(Region::Edges), 2 * 30);
    assert!(corner.mask(&shot)[(20, 2)]);
    assert_eq!(count(corner), 10 * 3);
    assert_eq!(Metric::Psnr.measure(&[shot], &Region::Smoke), None);
}

#[test]
fn one_nan_spoils_every_figure() {
    let frame = |at: u32| {
        let truth = grey(|x, y| f64::from((x, y) == (at, 9)));
        let mut result = truth.clone();
        result[(at, 9)].y = f64::NAN;
        shot(result, truth)
    };
    let shots: Vec<_> = (10..18).map(frame).collect();
    for metric in Metric::ALL {
        assert!(
            metric.measure(&shots, &Region::Whole).unwrap().is_nan(),
            "{metric}"
        );
    }
}

fn bounds(limit: &str) -> Result<Vec<Bound>, String> {
    let text = format!(
        r#"format = 1
        upstream.dir = "upstream"
        input.Color = {{ role = "color" }}
        texture.shown = {{ role = "result" }}
        regions.left = [0.0, 0.0, 0.5, 1.0]
        pass = [{{ name = "copy", fragment = "copy.frag", write.Out = "shown" }}]
        limit = [{{ {limit} }}]"#
    );
    let manifest = Manifest::parse("port.toml", &text).map_err(|error| error.to_string())?;
    Bound::all(&manifest).map_err(|error| error.to_string())
}

#[test]
fn a_limit_judges_its_own_region() {
    let scene = Scene::new(Kind::Still, 1.0, 0).with_frames(1);
    let mut result = scene.truth(0).image;
    result[(100, 30)] = DVec3::ONE;
    let shots = Shot::last(1, &scene, &[result]);
    let passes = |region: &str| {
        let limit = format!(
            r#"metric = "psnr", scene = "still", ratio = 1.0, frames = 1, min = 90.0, region = "{region}""#
        );
        bounds(&limit).unwrap()[0].judge(&shots).passed
    };
    assert!(passes("left"));
    assert!(!passes("whole"));
    assert!(!passes("smoke"), "an empty region proves nothing");
}

#[test]
fn an_unknown_name_in_a_limit_is_refused_with_the_known_ones() {
    for (limit, known) in [
        (r#"metric = "pnsr", scene = "still", min = 1.0"#, "delta-e"),
        (r#"metric = "psnr", scene = "stil", min = 1.0"#, "pan-fast"),
        (
            r#"metric = "psnr", scene = "still", region = "lft", min = 1.0"#,
            "left",
        ),
    ] {
        let error = bounds(limit).unwrap_err();
        assert!(
            error.contains("port.toml:7:") && error.contains(known),
            "{error}"
        );
    }
}
