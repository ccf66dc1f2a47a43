use shaderport_oracle::testing::free_run;
use shaderport_oracle::testing::metrics::{Metric, Region, Shot, psnr};
use shaderport_oracle::testing::scene::{Kind, Scene};
use shaderport_oracle::{HostFault, Job, Recording};

use crate::port::{Variant, bundled, gpu, results};

fn locks() -> Variant {
    Variant::of("locks")
}

/// The check that the port of `variant` fails on one scene, against upstream as it is committed.
fn failure_on(scene: Kind, variant: Variant) -> Option<String> {
    let job = locks()
        .append(&format!("[verify]\nscenes = [\"{scene}\"]"))
        .job();
    let reference = Recording::record(&job).unwrap().unwrap();
    assert!(
        reference
            .judge(&job.wgsl, None, &HostFault::default())
            .unwrap()
            .is_none()
    );
    reference
        .judge(&variant.job().wgsl, None, &HostFault::default())
        .unwrap()
        .map(|check| check.title())
}

#[test]
fn carrying_locks_removes_the_trail() {
    let _gpu = gpu();
    let scene = Scene::new(Kind::Lamps, 2.0, 0);
    let measure = |label: &str, job: Job| {
        let shots = Shot::last(
            Metric::Trail.frames(),
            &scene,
            &results(&job, &scene, false),
        );
        let [trail, kept] = [Metric::Trail, Metric::LightKept]
            .map(|metric| metric.measure(&shots, &Region::Whole).unwrap());
        println!("{label}: trail {trail:.3}, light kept {kept:.2}");
        (trail, kept)
    };
    let uncarried = locks()
        .without("carry")
        .manifest(
            "[buffer.claims]\nbytes = \"4 * render_size.x * render_size.y\"\nclear = true",
            "",
        )
        .manifest("read.Claims = \"claims\"", "defines.CARRY = 0")
        .job();
    let (trail, kept) = measure("with carry", bundled("locks"));
    let (trail_uncarried, _) = measure("without carry", uncarried);
    let (_, kept_unlocked) = measure("temporal, which has no locks", bundled("temporal"));
    assert!(trail <= 0.1 && trail_uncarried >= (2.0 * trail).max(0.2));
    assert!(
        kept > 2.0 * kept_unlocked,
        "erasing the lamps would leave no trail either"
    );
}

#[test]
fn a_carried_lock_that_keeps_its_old_distance_fails_under_orbit_and_dolly() {
    let _gpu = gpu();
    for scene in [Kind::Orbit, Kind::Dolly] {
        let stale = locks().glsl("lock.comp", "point.z, lock.w)", "lock.z, lock.w)");
        assert!(
            failure_on(scene, stale).is_some_and(|title| title.contains("pass `lock`")),
            "{scene}"
        );
    }
}

#[test]
fn the_reactive_mask_halves_the_error_in_smoke() {
    let _gpu = gpu();
    let scene = Scene::new(Kind::Smoke, 2.0, 0);
    let [with, without] = [false, true].map(|absent| {
        let shots = Shot::last(1, &scene, &results(&bundled("locks"), &scene, absent));
        Metric::MeanDifference
            .measure(&shots, &Region::Smoke)
            .unwrap()
    });
    println!("mean difference in the smoke: {with:.4} with the mask, {without:.4} without");
    assert!(with <= without / 2.0);
}

#[test]
fn an_absent_mask_means_zero() {
    let _gpu = gpu();
    let clear_air = Scene::new(Kind::PanSlow, 1.5, 0);
    let [with, without] =
        [false, true].map(|absent| results(&bundled("locks"), &clear_air, absent));
    assert!(with == without);
}

#[test]
fn a_nan_texel_is_gone_from_the_next_frame() {
    let _gpu = gpu();
    let scene = Scene::new(Kind::Nan, 1.5, 0);
    let (spoiled, texel) = scene.nan_texel().unwrap();
    let frames = free_run(&bundled("locks"), &scene, false).unwrap();
    assert!(frames[spoiled as usize].textures["SceneColor"][texel.into()].is_nan());
    for frame in &frames {
        assert!(frame.result.cells.iter().all(|colour| colour.is_finite()));
        assert!(
            frame.textures["resolved"]
                .cells
                .iter()
                .all(|texel| texel.is_finite())
        );
    }
    let next = spoiled as usize + 1;
    let clean = results(
        &bundled("locks"),
        &Scene::new(Kind::Still, 1.5, 0).with_frames(scene.frames),
        false,
    );
    assert!(psnr(&frames[next].result, &clean[next]) > 50.0);
}

#[test]
fn a_nan_texel_fails_the_oracle_without_the_scrub() {
    let _gpu = gpu();
    assert!(failure_on(Kind::Nan, locks().without("nan-scrub")).is_some());
}

#[test]
fn colour_that_is_not_exposed_fails_on_the_bright_scene() {
    let _gpu = gpu();
    assert!(
        failure_on(
            Kind::Bright,
            locks().manifest("value * frameExposure", "value * 1.0")
        )
        .is_some()
    );
}
