//! Which line a failed verdict names, on the bundled ports and on one written by hand.

use shaderport_oracle::{Divergence, HostFault, Job, Recording, Wgsl};

use crate::port::{Variant, bundled, gpu};

fn first_line(reference: &Recording<'_>, wgsl: &Wgsl) -> Divergence {
    let check = reference
        .judge(wgsl, None, &HostFault::default())
        .unwrap()
        .expect("it should fail");
    check
        .divergences
        .first()
        .cloned()
        .unwrap_or_else(|| panic!("no line is named:\n{check}"))
}

fn by_hand() -> Job {
    let variant = Variant::of("temporal").append(include_str!("by-hand/wgsl.toml"));
    variant.sandbox.copy_in("tests/ports/by-hand", "mine");
    let mut job = variant.job();
    job.wgsl = Wgsl::load_hand_written(&variant.sandbox.path("mine"), &job.manifest).unwrap();
    job.guide = None;
    job
}

#[test]
fn faults_of_every_kind_in_a_port_written_by_hand_are_named_by_their_line() {
    let _gpu = gpu();
    let job = by_hand();
    let reference = Recording::record(&job).unwrap().unwrap();
    let right = &job.wgsl.files["upscaler.wgsl"];
    let mut missed = Vec::new();
    for (kind, from, to) in [
        ("a constant", "speed + 0.8", "speed + 0.9"),
        ("a factor", "length(motion * ", "length(0.5 * motion * "),
        ("a sign", "pixel.xy - motion", "pixel.xy + motion"),
        ("min for max", "high = max(high", "high = min(high"),
        ("a swizzle", "motion = found.xy", "motion = found.yx"),
        (
            "a comparison",
            "offsets[i]) < depth_at",
            "offsets[i]) > depth_at",
        ),
        (
            "another uniform",
            "vec2f(x, y) / view.target_size",
            "vec2f(x, y) / view.input_size",
        ),
        (
            "one texel off",
            "vec2i(i % 3, i / 3) - 1",
            "vec2i(i % 3, i / 3)",
        ),
        (
            "another function",
            "vec2i(floor(position))",
            "vec2i(round(position))",
        ),
        ("arguments swapped", "mix(0.97, 0.62,", "mix(0.62, 0.97,"),
        ("a term left out", "past.a * found.z * ", "past.a * "),
        ("another channel", "textureGather(3,", "textureGather(2,"),
    ] {
        let line = right[..right.find(from).expect(from)].matches('\n').count() as u32 + 1;
        let mut wgsl = job.wgsl.clone();
        wgsl.files["upscaler.wgsl"] = right.replacen(from, to, 1);
        let named = first_line(&reference, &wgsl).port;
        if (named.file.as_str(), named.line) != ("upscaler.wgsl", line) {
            missed.push(format!(
                "{kind}: line {line}, not {}: {}",
                named.line, named.source
            ));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

/// `distance_at` is not upstream's formula, so nothing inside it has a counterpart.
#[test]
fn a_wrong_argument_of_a_formula_of_the_ports_own_is_named_at_the_formula() {
    let _gpu = gpu();
    let job = by_hand();
    let reference = Recording::record(&job).unwrap().unwrap();
    for (from, to) in [
        ("1.0 - textureLoad(depth_buffer", "textureLoad(depth_buffer"),
        ("/ distance_at(front)", "/ distance_at(texel)"),
    ] {
        let mut wgsl = job.wgsl.clone();
        wgsl.files["upscaler.wgsl"] = wgsl.files["upscaler.wgsl"].replacen(from, to, 1);
        let named = first_line(&reference, &wgsl).port;
        assert!(named.source.contains("depth_at(texel))"), "{named:#?}");
    }
}

#[test]
fn a_rewrite_that_is_taken_out_is_named_by_its_read_and_its_key() {
    let _gpu = gpu();
    let job = bundled("temporal");
    let reference = Recording::record(&job).unwrap().unwrap();
    for (rewrite, read, key) in [
        (
            "reversed-depth",
            "textureGather(0, SceneDepth",
            "input.SceneDepth.host",
        ),
        (
            "uv-motion",
            "textureLoad(SceneVelocity",
            "input.SceneVelocity.host",
        ),
        (
            "clamped-loads",
            "textureLoad(SceneColor",
            "input.SceneColor.outside",
        ),
    ] {
        let divergence = first_line(
            &reference,
            &Variant::of("temporal").without(rewrite).job().wgsl,
        );
        assert!(divergence.port.source.contains(read), "{divergence:#?}");
        assert_eq!(divergence.key.as_deref(), Some(key));
    }
}

#[test]
fn the_replay_gives_the_gpus_values_on_the_bundled_ports() {
    let _gpu = gpu();
    for name in ["locks", "sprite", "mesh"] {
        let mut job = bundled(name);
        job.manifest.verify.frames = None;
        let fidelity = Recording::record(&job)
            .unwrap()
            .unwrap()
            .fidelity()
            .unwrap();
        assert!(
            fidelity.places >= 100 && fidelity.reproduced == fidelity.places,
            "{name}: {fidelity:?}"
        );
    }
}
