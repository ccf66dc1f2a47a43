//! A runner is printed from a port's description. That must say what the oracle runs, for every resource.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use shaderport::host::Description;
use shaderport::{Job, Port, Project};
use shaderport_plan::interface::Slot;
use shaderport_plan::resources::ResourceKind;
use shaderport_plan::wiring::{Link, Wirer};
use shaderport_plan::{layout, vertices};

use crate::{CASES, generate};

pub fn bundled_ports_agree() {
    for folder in ["", "/tests/runners/project"] {
        let project = Project::at(env!("CARGO_MANIFEST_DIR").to_owned() + folder);
        for name in project.all_ports().unwrap() {
            assert!(agrees(&name, &Port::load(&project, &name).unwrap()));
        }
    }
}

/// Leaves out the cases that `check` must refuse.
pub fn cases_agree(cases: &[PathBuf]) {
    let compared = cases.iter().filter(|case| {
        let (project, rules, _) = generate(case);
        let port = || Port::load(&Project::at(project.path("")), "p").unwrap();
        rules.check.contains(&0) && agrees(case.to_str().unwrap(), &port())
    });
    assert!(compared.count() > 0);
}

/// The manifest of this case leaves each of these to upstream or to a file.
pub fn defaults_reach_the_runner() {
    let (project, ..) = generate(&Path::new(CASES).join("reach/shapes-by-default"));
    let runner = project.read("shaders/p/runner.rs");
    let runner = runner.split_whitespace().collect::<String>();
    for (name, shape) in [
        ("In", "size:render_size,levels:f64::INFINITY"),
        ("Other", "size:render_size,levels:f64::INFINITY"),
        ("Plain", "size:render_size,other_formats:"),
        ("Table", "size:[4.0,2.0]"),
    ] {
        let (_, made) = runner.split_once(&format!("(gpu,\"{name}\",")).unwrap();
        let made = made.split(';').next().unwrap();
        assert!(made.contains(shape), "{name} is {made}");
    }
    // One invocation for each of the volume's 12 slices.
    assert!(runner.contains("/4.0,12.0]"), "{runner}");

    let port = Port::load(&Project::at(project.path("")), "p").unwrap();
    let mut job = port.job().unwrap();
    job.manifest.inputs["In"].levels = None;
    let found = disagreements(&port.inspect().unwrap(), &job);
    assert!(
        found.len() == 1 && found[0].starts_with("In:"),
        "{found:#?}"
    );
}

/// False for a library, which has no runner.
fn agrees(title: &str, port: &Port) -> bool {
    if port.manifest().library().is_some() {
        return false;
    }
    for port in port.variants().unwrap().iter().chain([port]) {
        let found = disagreements(&port.inspect().unwrap(), &port.job().unwrap());
        assert!(found.is_empty(), "{title}: {found:#?}");
    }
    true
}

fn disagreements(host: &Description, job: &Job) -> Vec<String> {
    let (plan, passes) = shaderport_oracle::testing::plan(job).unwrap();
    let (manifest, resources, mut found) = (&job.manifest, &plan.resources, Vec::new());
    let mut same = |what: &str, oracle: Value, runner: Value| {
        if oracle != runner {
            found.push(format!(
                "{what}: the oracle has {oracle}, the runner {runner}"
            ));
        }
    };
    same("steps", json!(plan.steps.nested()), json!(host.steps));
    let count = host.textures.len() + host.buffers.len();
    same("resources", json!(resources.len()), json!(count));
    for own in resources.iter() {
        let name = own.name.as_str();
        if own.kind == ResourceKind::Buffer {
            let theirs = host.buffers.iter().find(|it| it.name == name);
            let theirs = theirs.map(|it| (&it.bytes, &it.contents));
            same(name, json!((&own.bytes, &own.contents)), json!(theirs));
        } else {
            let theirs = host.textures.iter().find(|it| it.name == name);
            let theirs = theirs.map(|it| (it.format, &it.shape, &it.contents, it.optional));
            let ours = (own.stored, &own.shape, &own.contents, own.optional);
            same(name, json!(ours), json!(theirs));
        }
    }
    let name = |link: &Link| resources[link.resource].name.as_str();
    let bound = |link: &Link| json!((name(link), link.age, &link.part));
    let attached = |link: &Link| json!((name(link), link.format, &link.part));
    for ((pass, theirs), (wiring, bindings, _)) in
        manifest.passes.iter().zip(&host.passes).zip(&passes)
    {
        let (wirer, interface) = (Wirer::new(manifest, pass, resources), &wiring.interface);
        for binding in bindings {
            let mut all = theirs.bindings.iter().chain(&theirs.immediates);
            let it = all.find(|it| (it.group, it.binding) == (binding.group, binding.binding));
            let it = it.unwrap();
            let wired = json!((&it.resource, it.frames_ago, &it.part));
            let (ours, theirs) = match binding.slot {
                Slot::Texture(at) | Slot::Image(at, _) => {
                    let link = &wiring.textures[at];
                    (json!((bound(link), link.stored)), json!((wired, it.format)))
                }
                Slot::Buffer { index, .. } => (bound(&wiring.buffers[index]), wired),
                Slot::Sampler(at) => {
                    let state = layout::sampling_within(it.layout, wiring.samplers[at]);
                    (json!(state), json!(it.sampler))
                }
                Slot::Images(ref images) => (
                    (images.indexes.iter().map(|&at| bound(&wiring.textures[at]))).collect(),
                    (it.images
                        .iter()
                        .map(|it| json!((&it.resource, it.frames_ago, &it.part))))
                    .collect(),
                ),
                Slot::Block { index, .. } => {
                    let block = &interface.blocks[index];
                    let is_hlsl = (pass.files()).any(|file| {
                        job.glsl.language(file) == shaderport_translate::Language::Hlsl
                    });
                    let fields = block.fields.iter().filter(|field| field.read);
                    let values = fields.filter_map(|field| {
                        let offset = field.offsets[0] as u32;
                        let member = it.fields.iter().rfind(|it| it.offset <= offset).unwrap();
                        let inner = field
                            .names
                            .iter()
                            .find_map(|name| member.inner_values.get(name));
                        let ours = wirer.uniform(&block.name, &field.names);
                        // The oracle names a scalar of a split HLSL vector by upstream's reflection, which needs slangc.
                        let is_split = is_hlsl
                            && ours.is_none()
                            && 4 * field.offsets.len() < member.size as usize;
                        (!is_split).then(|| (json!(ours), json!(inner.or(member.value.as_ref()))))
                    });
                    let (ours, theirs): (Vec<_>, Vec<_>) = values.unzip();
                    (json!(ours), json!(theirs))
                }
                // A runner refuses arrays of bindings.
                Slot::Array(_) => continue,
            };
            same(&format!("{}.{}", pass.name, it.name), ours, theirs);
        }
        for (output, link) in interface.outputs.iter().zip(&wiring.outputs) {
            let it = theirs
                .targets
                .iter()
                .find(|it| it.slot.location == output.location);
            let it = it.map(|it| (&it.texture, it.format, &it.part));
            same(&output.names[0], attached(link), json!(it));
        }
        let ours = (wiring.depth.as_ref()).map(|link| (attached(link), link.depth_test));
        let depth =
            (theirs.depth.as_ref()).map(|it| ((&it.texture, it.format, &it.part), it.compare));
        same("depth", json!(ours), json!(depth));
        let ours = vertices::buffers(&wiring.attributes);
        same("vertices", json!(ours), json!(theirs.vertex_buffers));
        for (slot, value) in interface.constants.iter().zip(&wiring.constants) {
            let it = theirs
                .overrides
                .iter()
                .find(|it| it.id.to_string() == slot.key);
            same(&slot.key, json!(value), json!(it.and_then(|it| it.value)));
        }
        let ours = pass.compute.as_ref().map(|_| interface.workgroup);
        same("workgroup", json!(ours), json!(theirs.workgroup_size));
    }
    found
}
