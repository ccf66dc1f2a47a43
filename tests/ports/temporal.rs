use shaderport_oracle::testing::metrics::psnr;
use shaderport_oracle::testing::scene::{Kind, Scene};
use shaderport_oracle::{Outcome, verify};

use crate::port::{bundled, gpu, results};

#[test]
fn the_upscalers_beat_bilinear_at_2x() {
    let _gpu = gpu();
    for port in ["temporal", "locks"] {
        for (kind, least) in [
            (Kind::Still, 3.0),
            (Kind::PanSlow, 3.0),
            (Kind::Objects, 2.0),
            (Kind::Dolly, 2.0),
        ] {
            let scene = Scene::new(kind, 2.0, 0);
            let last = scene.frames - 1;
            let truth = scene.truth(last).image;
            let ours = psnr(
                &results(&bundled(port), &scene, false)[last as usize],
                &truth,
            );
            let stretched = psnr(
                &scene.frame(last).color().stretched(scene.output_size),
                &truth,
            );
            println!("{port}, {kind}: {ours:.1} dB, bilinear {stretched:.1} dB");
            assert!(ours - stretched >= least);
        }
    }
}

#[test]
fn five_seeds_raise_no_false_alarm() {
    let _gpu = gpu();
    let mut job = bundled("temporal");
    for seed in 1..=5 {
        job.seed = Some(seed);
        let verdict = verify(&job).unwrap();
        assert_eq!(verdict.outcome(), Outcome::Passed, "seed {seed}\n{verdict}");
        let total = |figure| {
            verdict
                .checks
                .iter()
                .filter_map(|check| check.figures.get(figure))
                .sum::<f64>()
        };
        println!(
            "seed {seed}: {} outliers of {}",
            total("outliers"),
            total("compared")
        );
    }
}
