//! A feature of formats promises what Dawn gives with it: no more, and no less.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;
use shaderport_webgpu::{Feature, Format, Usage};

use crate::generated::{node, project};
use crate::recording::gpu;
use crate::sandbox::Sandbox;

#[test]
fn dawn_takes_exactly_what_each_tier_allows_and_runs_its_runners() {
    use Usage::*;
    let usages = [Sample, Filter, Draw, Blend, Multisample, Store, ReadWrite];
    let formats = || Format::ALL.iter().filter(|format| !format.is_depth());
    let targets: [&[Feature]; 4] = [
        &[],
        &[Feature::TextureFormatsTier1],
        &[Feature::TextureFormatsTier2],
        &[Feature::StorageFormats],
    ];
    let request = json!({
        "features": targets.map(|own| Vec::from_iter(own.iter().map(|one| one.browser_name()))),
        "formats": Vec::from_iter(formats().map(|format| format.name())),
        "runners": (["tier1-draw", "tier2-read-write"].map(|port| project().join(format!("shaders/{port}/runner.ts")))),
    });
    let file = project().join("formats.json");
    fs::write(&file, request.to_string()).unwrap();
    let reply = node("formats.ts", &[file.as_os_str()]);
    assert_eq!(reply["errors"], json!([null, null]));
    for (index, features) in targets.map(Feature::with_implied).iter().enumerate() {
        let allowed = formats()
            .flat_map(|format| usages.map(|usage| (format, usage)))
            .filter(|(format, usage)| format.support(*usage).is_in(features));
        let allowed = BTreeSet::from_iter(allowed.map(|(one, usage)| format!("{one} {usage:?}")));
        let taken = serde_json::from_value(reply["taken"][index].clone()).unwrap();
        let differing = Vec::from_iter(allowed.symmetric_difference(&taken));
        assert!(differing.is_empty(), "{features:?}: {differing:?}");
    }
}

fn cases() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_in("tests/runners/project", ".");
    sandbox
}

#[test]
fn check_passes_a_draw_of_the_first_tier_and_refuses_a_filter_that_it_lacks() {
    let (sandbox, manifest, _gpu) = (cases(), "shaders/tier1-draw/port.toml", gpu());
    sandbox.run("regen tier1-draw tier2-read-write").exits(0);
    sandbox.run("check tier1-draw tier2-read-write").exits(0);
    let filtered = "Image = { format = 'rgba16unorm', filter = 'linear' }";
    let cause =
        "`Image` is rgba16unorm with a linear filter, which needs the feature `adapter-formats`";
    sandbox.edit(manifest, "Image = {}", filtered);
    sandbox.run("regen tier1-draw").exits(2).says(cause);
    sandbox.edit(manifest, "runner = \"typescript\",", "");
    sandbox.run("regen tier1-draw").exits(0);
    sandbox.run("check tier1-draw").exits(1).says(cause);
}

#[test]
fn an_image_is_lowered_only_as_far_as_the_target_needs() {
    let (sandbox, manifest) = (cases(), "shaders/tier2-read-write/port.toml");
    sandbox.edit(manifest, "[\"rust\", \"typescript\"]", "\"rust\"");
    let mut named = "storage-formats";
    for (feature, binding) in [
        ("texture-formats-tier1", "var<storage, read_write>"),
        ("texture-formats-tier2", "<rgba16float, read_write>"),
        ("adapter-formats", "<rg16float, read_write>"),
    ] {
        sandbox.edit(manifest, std::mem::replace(&mut named, feature), feature);
        sandbox.run("regen tier2-read-write").exits(0);
        let wgsl = sandbox.read("shaders/tier2-read-write/p.wgsl");
        assert!(wgsl.contains(binding), "{feature}: {wgsl}");
    }
}

#[test]
fn a_texture_that_one_pass_widens_and_another_does_not_is_refused() {
    let (sandbox, manifest) = (cases(), "shaders/tier2-read-write/port.toml");
    let only_stores = sandbox.read("upstream/cases/sum-rg16f.comp");
    let only_stores = only_stores.replace("imageLoad(Sum,p)", "vec4(1)");
    sandbox.write("upstream/cases/store.comp", only_stores);
    let pass = "[[pass]]\nname = 'first'\ncompute = 'store.comp'\nwrite.Sum = 'sum'\n[[pass]]";
    sandbox.edit(manifest, "[[pass]]", pass);
    let refused = sandbox.run("regen tier2-read-write").exits(2);
    refused.says("give it `format = \"rgba16float\"`");
    sandbox.edit(manifest, "\"rg16float\"", "\"rgba16float\"");
    sandbox.run("regen tier2-read-write").exits(0);
}
