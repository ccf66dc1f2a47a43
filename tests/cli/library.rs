//! The library, as a build script or a user's test calls it.

use shaderport::host::{BindingType, SampleType, Scalar, Type};
use shaderport::{Outcome, Port, Project};

use crate::sandbox::Sandbox;

fn dim(sandbox: &Sandbox) -> Port {
    Port::load(&Project::at(sandbox.path("")), "dim").unwrap()
}

#[test]
fn it_generates_and_inspects_what_the_command_does() {
    let sandbox = Sandbox::with_example("temporal");
    let port = Port::load(&Project::at(sandbox.path("")), "temporal").unwrap();
    let generated = port.generate().unwrap();
    generated.write_to(sandbox.path("out")).unwrap();
    assert_eq!(
        generated.files().count(),
        sandbox.path("out").read_dir().unwrap().count()
    );
    for (name, _) in generated.files() {
        assert_eq!(
            sandbox.read(&format!("out/{name}")),
            sandbox.read(&format!("shaders/temporal/{name}"))
        );
    }
    let inputs: Vec<_> = generated
        .inputs()
        .map(|path| path.file_name().unwrap())
        .collect();
    assert_eq!(inputs, ["port.toml", "prepare.frag", "resolve.frag"]);

    let description = port.inspect().unwrap();
    assert_eq!(
        serde_json::json!(description),
        sandbox.run("inspect temporal --json").json()
    );
    let resolve = &description.passes[1];
    let history = resolve
        .bindings
        .iter()
        .find(|binding| binding.wgsl_name == "History");
    assert!(matches!(
        history.unwrap().layout,
        BindingType::Texture {
            sample_type: SampleType::Float,
            ..
        }
    ));
    let jitter = resolve.structs[0]
        .members
        .iter()
        .find(|member| member.name == "jitter");
    assert_eq!(
        jitter.unwrap().data_type,
        Type::Vector {
            scalar: Scalar::F32,
            size: 2
        }
    );
}

#[test]
fn it_verifies_the_wgsl_that_ships_or_else_what_it_would_generate() {
    let sandbox = Sandbox::with_dim();
    sandbox.edit("shaders/dim/dim.wgsl", "0.5", "0.6");
    let verdict = dim(&sandbox).verify().unwrap();
    assert_eq!(verdict.outcome(), Outcome::Failed, "{verdict}");
    assert!(
        verdict
            .warnings
            .iter()
            .any(|warning| warning.contains("judged as it stands"))
    );

    for file in ["dim.wgsl", "dim.vert.wgsl"] {
        std::fs::remove_file(sandbox.path(&format!("shaders/dim/{file}"))).unwrap();
    }
    let verdict = dim(&sandbox).verify().unwrap();
    assert_eq!(verdict.outcome(), Outcome::Passed, "{verdict}");
}

#[test]
fn it_regenerates_without_losing_an_edit_and_gives_warnings_as_values() {
    let sandbox = Sandbox::with_dim();
    let project = Project::at(sandbox.path(""));
    sandbox.edit("upstream/dim/dim.frag", "0.5", "0.25");
    sandbox.write("shaders/dim/mine.wgsl", "");
    let done = project.regenerate(&dim(&sandbox)).unwrap();
    assert!(sandbox.read("shaders/dim/dim.wgsl").contains("0.25") && !done.changes.is_empty());
    let [edited, foreign] = [0, 1].map(|index| done.warnings[index].message());
    assert!(edited.contains("dim.frag was edited") && foreign.contains("mine.wgsl is orphaned"));

    sandbox.edit("shaders/dim/dim.wgsl", "0.25", "0.75");
    let before = sandbox.files();
    let error = project.regenerate(&dim(&sandbox)).unwrap_err();
    assert!(error.to_string().contains("edited by hand") && sandbox.files() == before);
    let missing = Port::load(&project, "dam").unwrap_err();
    assert!(missing.to_string().contains("the ports are: dim"));
}

#[test]
fn the_port_runs_with_the_layout_that_its_host_is_given() {
    let sandbox = Sandbox::with_dim();
    let mut job = dim(&sandbox).job().unwrap();
    let (shipped, layout) = (
        &dim(&sandbox).inspect().unwrap().passes[0],
        &mut job.wgsl.layouts["dim"],
    );
    assert!(
        layout
            .iter()
            .map(|entry| entry.ty)
            .eq(shipped.bindings.iter().map(|binding| binding.layout))
    );
    layout[0].visibility = shaderport::host::Visibility::VERTEX;
    let verdict = shaderport_oracle::verify(&job).unwrap();
    assert!(
        verdict
            .failures()
            .any(|check| check.kind.name() == "target"),
        "{verdict}"
    );
}
