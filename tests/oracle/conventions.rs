//! Each ready-made rewrite against its own convention: with it the port passes, without it the port fails.

use shaderport_oracle::Outcome;

use crate::project::{MANIFEST, Project, fails, judged, passes};

/// Shows what it loads from `In`, after `body` has had its way with `value`.
fn probe(input: &str, result: &str, body: &str, rewrite: &str) -> Project {
    let manifest = format!(
        "input.In = {{ {input} }}\ntexture.out = {{ {result} }}\nverify.frames = 3\n\
         [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'\n[[rewrite]]\n{rewrite}"
    );
    let shader = format!(
        "layout(binding = 0) uniform sampler2D In;\nlayout(location = 0) out vec4 Out;\n\
         void main() {{ ivec2 at = ivec2(gl_FragCoord.xy); vec4 value = texelFetch(In, at, 0); {body} Out = value; }}"
    );
    Project::new(&manifest, &[("p.frag", &shader)])
}

/// Gives the failure as it is printed.
#[track_caller]
fn is_needed(project: Project, name: &str) -> String {
    passes(&project.verdict());
    fails(&project.without_rewrite(name).verdict(), "upstream").to_string()
}

#[test]
fn reversed_depth() {
    let project = probe(
        "role = 'depth', host = 'reversed'",
        "",
        "",
        "use = \"reversed-depth\"\non = 'In'\nsites = 1",
    );
    assert!(is_needed(project, "reversed-depth").contains("`input.In.host`"));
}

#[test]
fn uv_and_pixel_motion() {
    for (name, units) in [("uv-motion", "uv"), ("pixel-motion", "pixels")] {
        let input = format!(
            "role = 'motion', upstream = {{ units = 'ndc', y = 'up', scale = 0.25, bias = 0.5 }}, host = '{units}'"
        );
        let rewrite = format!(
            "use = \"{name}\"\non = 'In'\nset = {{ scale = 0.25, bias = 0.5, flip-y = true }}\nsites = 1"
        );
        is_needed(
            probe(&input, "", "value.xy = (value.xy - 0.5) * 4.0;", &rewrite),
            name,
        );
    }
}

#[test]
fn clamped_loads() {
    let body = "value += texelFetch(In, at + ivec2(1, 0), 0);";
    let project = probe(
        "outside = 'clamp'",
        "",
        body,
        "use = \"clamped-loads\"\non = 'In'\nsites = 2",
    );
    assert!(is_needed(project, "clamped-loads").contains("`input.In.outside`"));
}

#[test]
fn exposure_keeps_history_compressed_and_expands_the_result() {
    let compressed = "upstream = { tone = 'compressed', exposure = 'frame' }";
    let rewrite = "use = \"exposure\"\non = 'In'\nset = { exposure = 'frame', output = 'Out', target = 'Shown' }\nsites = 2";
    let project = probe(&format!("role = 'color', {compressed}, host = 'linear'"), compressed, "value.rgb = sqrt(value.rgb);", rewrite)
        .edit(MANIFEST, "verify.frames", "uniforms.frameExposure = 'exposure'\ntexture.shown = { from = 'out', host = 'linear' }\nverify.frames")
        .edit(MANIFEST, "write.Out", "write.Shown = 'shown'\nwrite.Out");
    let verdict = project.verdict();
    assert!(
        verdict
            .checks
            .iter()
            .any(|check| check.scene.as_ref().unwrap().name == "bright")
    );
    is_needed(project, "exposure");
}

#[test]
fn nan_scrub() {
    let project = probe(
        "role = 'color', host = { nan = true }",
        "",
        "",
        "use = \"nan-scrub\"\non = 'In'\nsites = 1",
    );
    assert!(is_needed(project, "nan-scrub").contains("`input.In.host`"));
}

#[test]
fn premultiplied_alpha() {
    let rewrite = "use = \"premultiplied-alpha\"\non = 'Out'\nsites = 1";
    is_needed(
        probe(
            "range = [0, 1]",
            "format = 'rgba8unorm', host = 'premultiplied'",
            "",
            rewrite,
        ),
        "premultiplied-alpha",
    );
}

#[test]
fn rows_that_run_the_other_way() {
    let rewrite = "name = \"flip\"\nwhy = 'The host stores the bottom row first.'\nreplace = 'texelFetch(In, $at, 0)'\n\
                   with = 'texelFetch(In, ivec2($at.x, textureSize(In, 0).y - 1 - $at.y), 0)'\nsites = 1";
    assert!(
        is_needed(probe("host = 'bottom-up'", "", "", rewrite), "flip").contains("upside down")
    );
}

#[test]
fn y_flip_and_gl_clip_depth() {
    let manifest = "texture.out = {}\n[[pass]]\nname = 'p'\nvertex = 'p.vert'\nfragment = 'p.frag'\nwrite.Out = 'out'\n\
                    clip = { upstream = 'gl', host = 'gl' }\nattribute = { position = 'clip_position', corner = 'uv' }\n\
                    [[rewrite]]\nuse = \"y-flip\"\nsites = 1\n[[rewrite]]\nuse = \"gl-clip-depth\"\nsites = 1";
    let shaders = [
        (
            "p.vert",
            "in vec4 position; in vec2 corner; out vec2 uv; void main() { gl_Position = position; uv = corner; }",
        ),
        (
            "p.frag",
            "in vec2 uv; out vec4 Out; void main() { Out = vec4(uv, gl_FragCoord.z, 1.0); }",
        ),
    ];
    assert!(is_needed(Project::new(manifest, &shaders), "y-flip").contains("upside down"));
    let clipped = is_needed(Project::new(manifest, &shaders), "gl-clip-depth");
    assert!(clipped.contains("the clip depth differs"), "{clipped}");
}

#[test]
fn dilated_motion_is_compared_with_upstream_while_off_and_with_truth_while_on() {
    let limit =
        "[verify]\nscenes = ['objects']\n[[limit]]\nmetric = 'psnr'\nscene = 'objects'\nmin = 0";
    let undilated = || {
        Project::temporal()
            .edit(
                "upstream/prepare.frag",
                "texel + ivec2(nearest.xy)",
                "texel",
            )
            .append(limit)
    };
    let project = undilated().append("[[rewrite]]\nuse = 'dilated-motion'\non = 'SceneVelocity'\nset = { depth = 'SceneDepth', near = 1 }\nsites = 1");
    let mut job = project.job();
    job.unchanged = None;
    fails(&judged(&job), "upstream");
    job.unchanged = Some(undilated().generate());
    let (on, off) = (judged(&job), undilated().verdict());
    passes(&on);
    let premise = "the lines marked `dilated-motion` may give anything".to_owned();
    assert!(on.proofs[0].premises.contains(&premise), "{on}");
    let psnr =
        |verdict: &shaderport_oracle::Verdict| verdict.checks.last().unwrap().figures["value"];
    assert!(
        psnr(&on) > psnr(&off),
        "{} dB with it, {} dB without",
        psnr(&on),
        psnr(&off)
    );
}

#[test]
fn exposure_in_place() {
    let conventions = "upstream = { tone = 'compressed', exposure = 2.0 }, host = 'linear'";
    let rewrite =
        "use = \"exposure\"\non = 'In'\nset = { exposure = 2, output = 'Out' }\nsites = 3";
    let body = "value = 0.5 * (value + texelFetch(In, at / 2, 0));";
    is_needed(
        probe(
            &format!("role = 'color', {conventions}"),
            conventions,
            body,
            rewrite,
        ),
        "exposure",
    );
}

#[test]
fn a_map_covers_gathers_of_each_channel() {
    let input =
        "role = 'motion', upstream = { units = 'uv', direction = 'backward' }, host = 'pixels'";
    let body = "value = textureGather(In, vec2(at) / vec2(textureSize(In, 0)), 1) + value.x;";
    let rewrite =
        "use = \"pixel-motion\"\non = 'In'\nset = { units = 'uv', negate = true }\nsites = 2";
    is_needed(probe(input, "", body, rewrite), "pixel-motion");
}

/// It changes the result on purpose, so its WGSL is judged against an upstream that dilates by itself.
#[test]
fn dilated_motion_takes_the_nearest_of_nine() {
    let project = |body: &str, rewrite: &str| {
        let manifest = format!(
            "input.In.role = 'motion'\ninput.Depth.role = 'depth'\ntexture.out = {{}}\nverify.scenes = ['objects']\n\
             [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'\n{rewrite}"
        );
        let shader = format!(
            "uniform sampler2D In; uniform sampler2D Depth; out vec4 Out;\n\
             void main() {{ ivec2 at = ivec2(gl_FragCoord.xy), best = at; {body} Out = texelFetch(In, best, 0); }}"
        );
        Project::new(&manifest, &[("p.frag", &shader)])
    };
    let dilating = project(
        "for (int i = 0; i < 9; i++) {
            ivec2 other = clamp(at + ivec2(i % 3, i / 3) - 1, ivec2(0), textureSize(Depth, 0) - 1);
            best = texelFetch(Depth, other, 0).r < texelFetch(Depth, best, 0).r ? other : best;
        }",
        "",
    );
    let with_near_plane_at = |near: u8| {
        let rewrite = format!(
            "[[rewrite]]\nuse = 'dilated-motion'\non = 'In'\nset = {{ depth = 'Depth', near = {near} }}\nsites = 1"
        );
        judged(&dilating.job_of(project("", &rewrite).generate()))
    };
    passes(&with_near_plane_at(0));
    fails(&with_near_plane_at(1), "upstream");
}

#[test]
fn a_mistake_in_a_ready_made_rewrite_points_into_the_manifest() {
    for (rewrite, cause) in [
        ("use = 'reverse-depth'\non = 'In'", "reversed-depth"),
        ("use = 'reversed-depth'", "needs `on`"),
        ("use = 'uv-motion'\non = 'In'\nset = { scael = 2 }", "scale"),
        (
            "use = 'uv-motion'\non = 'In'\nset = { units = 'metres' }",
            "ndc, uv, pixels",
        ),
        (
            "use = 'dilated-motion'\non = 'In'\nset = { depth = 'In' }",
            "set.near",
        ),
    ] {
        let message = probe("", "", "", &format!("{rewrite}\nsites = 1")).refusal();
        assert!(
            message.contains("port.toml:") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_changes_rewrite_that_reaches_past_its_lines_is_not_proved() {
    let manifest = "verify.require-proof = true\ntexture.out = { format = 'rgba32float' }
        [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'
        [[rewrite]]\nname = 'dim'\nwhy = 'Too bright.'\neffect = 'changes'\nreplace = 'across * 3.0'\nwith = 'across * 2.0'\nsites = 1";
    let shader = "in float across; out vec4 Out;\nvoid main() {\nfloat level = across * 3.0;\nOut = vec4(level + 0.25);\n}";
    let mut job = Project::new(manifest, &[("p.frag", shader)]).job();
    let premises = |job: &shaderport_oracle::Job| judged(job).proofs[0].premises.clone();
    assert_eq!(premises(&job), ["the lines marked `dim` may give anything"]);
    job.wgsl.files["p.wgsl"] = job.wgsl.files["p.wgsl"].replace("0.25", "0.5");
    assert_eq!(premises(&job), ["the port is without `dim`"]);
    fails(&judged(&job), "proof");
}

#[test]
fn stated_values_past_32_bits_prove_nothing() {
    let manifest = "verify = { frames = 1, trials = 0 }\ntexture.out = {}\nuniforms.seed.range = [0, 4294967296]
        [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'";
    let shader = "uniform uint seed; in float across; out vec4 Out;
        void main() { Out = vec4(seed == 77u ? 0.25 : across); }";
    let mut job = Project::new(manifest, &[("p.frag", shader)]).job();
    job.wgsl.files["p.wgsl"] = crate::project::replaced(&job.wgsl.files["p.wgsl"], "0.25", "0.5");
    let verdict = judged(&job);
    let level = verdict.proofs[0].level;
    assert_eq!(level, shaderport_oracle::ProofLevel::None, "{verdict}");
}

#[test]
fn a_proof_names_the_stated_values_that_it_needs_and_no_others() {
    let manifest = "texture.out = { format = 'rgba32float' }\nuniforms = { gain = { range = [0.5, 2] }, taps = 3, lift = 0.25 }
        [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'";
    let shader = "uniform float gain, lift; uniform int taps; in float across; out vec4 Out;
        void main() { Out = vec4(across, gain > 5.0 ? 0.0 : gain, taps, lift); }";
    let with = |from: &str, to: &str| {
        let mut job = Project::new(manifest, &[("p.frag", shader)]).job();
        job.wgsl.files["p.wgsl"] = crate::project::replaced(&job.wgsl.files["p.wgsl"], from, to);
        judged(&job)
    };
    assert_eq!(
        with("5.0", "4.0").proofs[0].premises,
        ["`gain` is from 0.5 to 2"]
    );
    assert_eq!(
        with("f32(uniforms.taps)", "3.0").proofs[0].premises,
        ["`taps` is 3"]
    );
    assert_eq!(
        with("5.0", "1.9").outcome(),
        shaderport_oracle::Outcome::Failed
    );
}

#[test]
fn a_port_that_leaves_out_its_own_target_is_not_proved() {
    let manifest = r#"input.In = {}
        texture.out = {}
        texture.copy = { from = "out" }
        [[rewrite]]
        name = "copy"
        why = "The host wants the picture twice."
        steps = [{ map-write = { resource = "Out", to = "value", target = "Copy" }, sites = 1 }]
        [[pass]]
        name = "p"
        compute = "p.comp"
        write = { Out = "out", Copy = "copy" }"#;
    let glsl = "layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) uniform sampler2D In;
        layout(binding = 1, rgba16f) writeonly uniform image2D Out;
        void main() { ivec2 at = ivec2(gl_GlobalInvocationID); imageStore(Out, at, texelFetch(In, at, 0)); }";
    let project = Project::new(manifest, &[("p.comp", glsl)]);
    let outcome = |wgsl| {
        let mut job = project.job_of(wgsl);
        job.no_gpu = true;
        judged(&job).outcome()
    };
    let mut wgsl = project.generate();
    assert_eq!(outcome(wgsl.clone()), Outcome::Passed);
    let rest = wgsl.files["p.wgsl"]
        .lines()
        .filter(|line| !line.contains("Copy"));
    wgsl.files["p.wgsl"] = Vec::from_iter(rest).join("\n");
    assert_ne!(outcome(wgsl), Outcome::Passed);
}
