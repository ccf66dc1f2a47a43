//! A program against the documented items of the three libraries. The type annotations are the test.

use std::path::{Path, PathBuf};

use shaderport_manifest as manifest;
use shaderport_oracle as oracle;
use shaderport_translate as translate;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/promises/stored");

fn read(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(STORED).join(path)).unwrap()
}

fn glow() -> manifest::Manifest {
    manifest::Manifest::parse("port.toml", read("shaders/glow/port.toml")).unwrap()
}

fn is_an_error<E: std::error::Error + Clone + Send + Sync + 'static>(error: E) -> String {
    error.to_string()
}

#[test]
fn the_translator() {
    use translate::*;

    let path = Path::new("a-bright.frag");
    let stage: Stage = Stage::from_path(path).unwrap();
    match stage {
        Stage::Vertex | Stage::Compute => panic!("{stage}"),
        Stage::Fragment => assert_eq!("fragment".parse::<Stage>(), Ok(stage)),
    }
    let mut source = Source::new(path, read("upstream/glow/a-bright.frag"), stage);
    source.defines = vec![("A".to_owned(), "1".to_owned())];
    let _: (&PathBuf, &Vec<u8>, Stage) = (&source.path, &source.bytes, source.stage);

    let mut rewrite = Rewrite::new(
        "positive",
        vec![Step::new(Action::assume("threshold < 0.0", false), Some(1))],
    );
    (rewrite.prelude, rewrite.skip) = (String::new(), None::<Location>);
    let _: [Action; 4] = [
        Action::map_read("Scene", "r", "value", false),
        Action::map_write("Bright", "r", "value", Some("Other")),
        Action::clamp_loads(["Scene"]),
        Action::replace("a", "b"),
    ];
    let mut options = Options::default();
    options.defines = vec![("B".to_owned(), "1".to_owned())];
    options.include_dirs = vec![PathBuf::from(STORED)];
    options.include_root = Some(PathBuf::from(STORED));
    options.features = vec!["f16".parse::<Feature>().unwrap(), Feature::StorageFormats];
    options.image_formats = vec![("Glow".to_owned(), "rgba16f".to_owned())];
    options.shadertoy = false;
    options.rewrites = vec![rewrite];
    assert_eq!(Feature::ALL[0].to_string(), "f16");

    let port: Translation = translate(&source, &options).unwrap();
    check_sites(&options.rewrites, &port.matches).unwrap();
    assert_eq!(
        translate_pass(&[source], &options).unwrap()[0].wgsl,
        port.wgsl
    );
    assert!(port.warnings.is_empty() && fullscreen_vertex(&port.reflection).contains("@vertex"));
    let _: (&Vec<PathBuf>, &Vec<Option<Location>>) = (&port.files, &port.source_map);
    let (found, pruned): (&Matches, &Pruned) = (&port.matches[0], &port.pruned[0]);
    let site: &Site = &found.sites[0];
    let Location {
        path: _,
        line,
        column: _,
    } = site.location.clone();
    assert_eq!((line, site.text.as_str()), (11u32, "threshold < 0.0"));
    assert!(pruned.text.contains("weigh") && pruned.rewrite == found.rewrite);

    let reflection: &Reflection = &port.reflection;
    let _: (Option<[u32; 3]>, &Vec<(String, u32)>) =
        (reflection.workgroup_size, &reflection.overrides);
    let _: (&Vec<Feature>, &Vec<(String, String)>) = (&reflection.features, &reflection.renames);
    let Attribute {
        glsl_name,
        location,
        ty,
        interpolation,
        ..
    } = &reflection.inputs[0];
    assert_eq!(
        (&**glsl_name, *location, &**ty, &**interpolation),
        ("uv", 0u32, "vec2f", "")
    );
    let mut seen = Vec::new();
    for Resource {
        glsl_name,
        group,
        binding,
        declared_binding,
        ty,
        kind,
        ..
    } in &reflection.resources
    {
        let _: (&u32, &Option<u32>, &String) = (group, declared_binding, ty);
        let detail = match kind {
            ResourceKind::Buffer {
                storage: false,
                written: false,
                size,
                members,
                ..
            } => {
                let Member {
                    name,
                    glsl_type,
                    ty,
                    offset,
                    ..
                } = &members[1];
                format!("{size} bytes, {glsl_type} {name}: {ty} at {offset}")
            }
            ResourceKind::Texture { filterable, .. } => format!("texture {filterable}"),
            ResourceKind::Sampler {
                comparison: false,
                filtering,
                ..
            } => format!("sampler {filtering}"),
            ResourceKind::Image {
                format,
                read: true,
                written: true,
                ..
            } => String::clone(format),
            other => panic!("{other:?}"),
        };
        seen.push(format!("{binding} {glsl_name}: {detail}"));
    }
    assert_eq!(
        seen,
        [
            "0 Settings: 32 bytes, vec3 tint: vec3f at 16",
            "1 Scene: texture true",
            "2 Scene: sampler true"
        ]
    );

    let bad = Source::new("bad.frag", "void main() {\n gl_FragColor = tint;\n}", stage);
    let errors: Diagnostics = translate(&bad, &Options::default()).unwrap_err();
    let first: &Diagnostic = errors.iter().next().unwrap();
    assert!(first.is_error() && first.message().contains("tint"));
    assert_eq!(first.location().unwrap().line, 2);
    assert!(is_an_error(errors).contains("bad.frag:2"));
}

#[test]
fn the_manifest() {
    use manifest::lock::{Lock, Origin, fingerprint, plain_text};
    use manifest::*;

    let port = glow();
    let _: (u32, &Upstream, &Target, &Verify, &HandWritten) = (
        port.format,
        &port.upstream,
        &port.target,
        &port.verify,
        &port.hand_written,
    );
    let _: (&Vec<Question>, &Vec<Limit>, &Names, bool) = (
        &port.questions,
        &port.limits,
        &port.target.features,
        port.target.rust,
    );
    assert_eq!(
        port.target.limits["max-storage-buffers-per-shader-stage"],
        10u32
    );

    let scene: &Input = &port.inputs["Scene"];
    let _: (
        Option<Role>,
        &Option<Text>,
        &Convention,
        &Option<Convention>,
        bool,
    ) = (
        scene.role,
        &scene.size,
        &scene.upstream,
        &scene.host,
        scene.optional,
    );
    assert_eq!(
        (scene.filter, scene.range),
        (Some(Filter::Linear), Some([0.0f64, 2.0]))
    );
    let format: Format = scene.format();
    assert_eq!(
        (format.name(), format.glsl_name()),
        ("rgba16float", "rgba16f")
    );
    assert_eq!(
        (format.channels(), format.bits(), format.scalar()),
        (4usize, 16u32, Scalar::Float)
    );
    assert!(Format::ALL.contains(&Format::Rgba16Float));
    let (bright, count): (&Texture, &Buffer) = (&port.textures["bright"], &port.buffers["count"]);
    assert_eq!(
        (bright.outside, bright.role),
        (Some(Outside::Clamp), None::<TextureRole>)
    );
    assert_eq!(
        (count.bytes.as_deref(), count.clear, count.element),
        (Some("4"), true, None::<Element>)
    );
    let _: (
        Option<Depth>,
        Option<Units>,
        Option<YAxis>,
        Option<Direction>,
    ) = (
        scene.upstream.depth,
        scene.upstream.units,
        scene.upstream.y,
        scene.upstream.direction,
    );
    let _: (Option<Tone>, Option<Alpha>, Option<Rows>) = (
        scene.upstream.tone,
        scene.upstream.alpha,
        scene.upstream.rows,
    );

    let pass: &Pass = &port.passes[1];
    let (from, to): (&Read, &Write) = (&pass.read["Bright"], &pass.write["Glow"]);
    let _: (Option<Frame>, Option<Wrap>, Option<Blend>, &Option<Text>) =
        (from.frame, from.wrap, to.blend, &to.onto);
    let _: (Option<Clip>, Option<Draw>, Option<u32>) = (pass.clip, pass.draw, pass.vertex_count);
    let _ = |attribute: &Attribute| -> (Text, Option<VertexFormat>) {
        (attribute.value.clone(), attribute.format)
    };
    assert_eq!(
        pass.files().map(Text::as_str).collect::<Vec<_>>(),
        ["b-spread.comp"]
    );
    assert_eq!(port.binding_formats(pass)[0], ("Bright".to_owned(), format));
    assert_eq!(port.defines(pass, false), Vec::<(String, String)>::new());
    let rewrite: &Rewrite = &port.rewrites[1];
    let step: &Step = &rewrite.steps[0];
    let _: (&Option<MapRead>, &Option<MapWrite>) = (&step.map_read, &step.map_write);
    assert!(rewrite.applies_to("spread") && rewrite.effect == Some(Effect::Defines));
    assert_eq!(*step.sites.get_ref(), 2usize);
    let tint: &Uniform = &port.uniforms["tint"];
    assert_eq!(tint.value.as_deref(), Some("vec3(1.0, 0.5, 0.25)"));

    assert_eq!(&port.source()[pass.name.span()], "\"spread\"");
    let error: Error = port.error(pass.name.span(), "no").help("yes");
    assert!(is_an_error(error.suggest("a", ["b"])).starts_with(port.path()));
    assert!(port.check_runnable().is_ok() && Manifest::json_schema().contains("upstream"));
    let _: (u32, u32) = (MAX_FRAMES, MAX_TEXTURE_SIDE);

    let lock = Lock::parse(&read("shaders/glow/port.lock")).unwrap();
    let source = read("upstream/glow/a-bright.frag");
    assert_eq!(
        lock.upstream["a-bright.frag"],
        fingerprint(plain_text(&source).as_bytes())
    );
    assert_eq!(lock.origin, Some(Origin::new("../glow")));
}

#[test]
fn the_oracle() {
    use oracle::*;

    let (root, port) = (Path::new(STORED), glow());
    let glsl = Glsl::load(&root.join("upstream/glow"), &port).unwrap();
    let wgsl = Wgsl::load(&root.join("shaders/glow"), &port).unwrap();
    let missing: Error = Wgsl::load_hand_written(root, &port).unwrap_err();
    assert!(is_an_error(missing).contains("bright.wgsl") && !wgsl.hand_written);
    let mut job = Job::new("glow", port, glsl, wgsl);
    (job.seed, job.unchanged, job.frames) = (Some(7u64), None::<Wgsl>, None::<PathBuf>);

    let verdict: Verdict = verify(&job).unwrap();
    match verdict.outcome() {
        Outcome::Passed => {}
        Outcome::Skipped | Outcome::Failed => panic!("{verdict}"),
    }
    assert_eq!(
        (verdict.format, verdict.port.as_str(), verdict.seed),
        (1u32, "glow", 7)
    );
    assert!(verdict.hashes.contains_key("port.toml"));
    let _: (&Vec<Measurement>, &Vec<String>, &Vec<Edit>) =
        (&verdict.metrics, &verdict.warnings, &verdict.shim);
    let found: Probe = probe();
    let adapter: Result<Adapter, String> = found.adapter;
    assert_eq!(verdict.adapter, adapter.ok());
    assert!(matches!(verdict.gl, Some(GlDriver { .. })));

    job.wgsl.files["spread.wgsl"] = job.wgsl.files["spread.wgsl"].replace("0.5", "0.6");
    let verdict = verify(&job).unwrap();
    let failure: &Check = verdict.failures().next().unwrap();
    assert_eq!(
        (failure.name.as_str(), failure.pass.as_deref()),
        ("upstream", Some("spread"))
    );
    let _: (
        &Option<String>,
        &Option<String>,
        &String,
        &String,
        &Option<String>,
    ) = (
        &failure.subject,
        &failure.scene,
        &failure.definition,
        &failure.summary,
        &failure.hint,
    );
    assert!(failure.figures["outliers"] > 0.0f64 && failure.title().contains("spread"));
    let first: &Outlier = failure.first.as_ref().unwrap();
    let _: (u32, [u32; 2], &String, &String, &String) = (
        first.frame,
        first.texel,
        &first.region,
        &first.upstream,
        &first.port,
    );
    assert_eq!(
        Verdict::failed("a", "b").outcome(),
        Check::new("c", Outcome::Failed, "d").outcome
    );
}
