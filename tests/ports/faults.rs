//! Mistakes that ports of temporal upscalers are known to have, each seeded in `temporal`.

use shaderport_oracle::{HostFault, Recording, Wgsl};

use crate::port::{Variant, bundled, gpu};

fn temporal() -> Variant {
    Variant::of("temporal")
}

/// Upstream stays as it is committed. Only the port is made from the variant.
fn in_shader(variant: Variant) -> (Wgsl, HostFault) {
    (variant.job().wgsl, HostFault::default())
}

fn in_uniform(field: &str, value: &str) -> (Wgsl, HostFault) {
    let mut fault = HostFault::default();
    fault.uniforms.push((field.into(), value.into()));
    (bundled("temporal").wgsl, fault)
}

#[test]
fn the_upstream_check_catches_each_known_fault() {
    let _gpu = gpu();
    let prepare = |old, new| in_shader(temporal().glsl("prepare.frag", old, new));
    let resolve = |old, new| in_shader(temporal().glsl("resolve.frag", old, new));
    let motion = |to| in_shader(temporal().manifest("\"2.0 * $v\"", to));
    let faults = [
        ("jitter sign flipped", in_uniform("jitter", "-jitter")),
        ("history never blended", in_uniform("keepHistory", "0.0")),
        (
            "depth not reversed",
            in_shader(temporal().without("reversed-depth")),
        ),
        ("motion's 0.5 factor kept", motion("\"$v\"")),
        ("motion Y flipped", motion("\"vec2(2.0, -2.0) * $v\"")),
        (
            "motion length not doubled",
            resolve("length(travel)", "length(0.5 * travel)"),
        ),
        (
            "no clamp on loads",
            in_shader(temporal().without("clamped-loads")),
        ),
        (
            "linear ratio cubed for the area ratio",
            in_uniform("areaRatio", "ratio.x * ratio.x * ratio.x"),
        ),
        (
            "one min for max in depth",
            prepare(
                "max(distances.x, distances.y)",
                "min(distances.x, distances.y)",
            ),
        ),
        (
            "one max for min in colour",
            resolve("min(darkest, tap)", "max(darkest, tap)"),
        ),
        (
            "one gather component",
            prepare("1.0, 1.0, after.y", "1.0, 1.0, after.x"),
        ),
        (
            "a speed constant off by 1 %",
            resolve("KEEP_MOVING = 0.62", "KEEP_MOVING = 0.6262"),
        ),
        (
            "a depth constant off by 1 %",
            prepare("SAME = 0.96", "SAME = 0.9696"),
        ),
        (
            "uv-motion left out",
            in_shader(temporal().without("uv-motion")),
        ),
    ];
    let job = bundled("temporal");
    let reference = Recording::record(&job).unwrap().unwrap();
    let (unchanged, no_fault) = in_shader(temporal());
    assert!(
        reference
            .judge(&unchanged, None, &no_fault)
            .unwrap()
            .is_none()
    );
    for (name, (wgsl, fault)) in faults {
        let failure = reference.judge(&wgsl, None, &fault).unwrap();
        let failure = failure.unwrap_or_else(|| panic!("missed: {name}"));
        println!("{name}: {failure}");
        assert_eq!(failure.kind.name(), "upstream");
    }
}
