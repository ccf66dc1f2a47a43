//! The clears, copies and memory that a port's plan does without, and those that it must keep.

use shaderport_plan::Plan;

use crate::project::{Project, fails, judged, passes};

/// Pass `a` runs `body` on the image `Out`, which is the texture `t`. Pass `b` reads that.
fn two_passes(texture: &str, pass: &str, body: &str) -> Project {
    let manifest = format!(
        "verify = {{ frames = 1, trials = 0 }}\ninput.Scene = {{}}\nuniforms.size = 'render_size'\n\
         texture.t = {{ format = 'r32float', {texture} }}\ntexture.out = {{ format = 'r32float', role = 'result' }}\n\
         [[pass]]\nname = 'a'\ncompute = 'a.comp'\nwrite.Out = 't'\n{pass}\n\
         [[pass]]\nname = 'b'\ncompute = 'b.comp'\nread.Scene = 't'\nwrite.Out = 'out'"
    );
    let shader = |body: &str| {
        format!(
            "layout(local_size_x = 8, local_size_y = 8) in; uniform sampler2D Scene; uniform ivec2 size;\n\
             layout(r32f) uniform image2D Out;\n\
             void main() {{ ivec2 at = ivec2(gl_GlobalInvocationID.xy);\n\
             vec4 value = texelFetch(Scene, min(at, size - 1), 0); {body} }}"
        )
    };
    Project::new(
        &manifest,
        &[("a.comp", &shader(body)), ("b.comp", &shader(STORE))],
    )
}

const STORE: &str = "imageStore(Out, at, value + 2.0);";
const SOMETIMES: &str = "if (at.x != 5) imageStore(Out, at, value + 2.0);";

fn plan(project: &Project) -> Plan {
    project.job().wgsl.plan.unwrap()
}

/// How the plan clears `t`.
fn clears(project: &Project) -> String {
    let steps = plan(project).steps.nested();
    let texts = steps.iter().map(ToString::to_string);
    texts.filter(|text| text.starts_with("clear `t`")).collect()
}

#[test]
fn a_clear_goes_only_where_every_texel_is_stored_before_any_is_read() {
    assert_eq!(clears(&two_passes("", "", STORE)), "");
    for (pass, body) in [
        ("", SOMETIMES),
        ("", "imageStore(Out, at, imageLoad(Out, at) + value);"),
        ("when = '!reset'", STORE),
    ] {
        assert_eq!(
            clears(&two_passes("", pass, body)),
            "clear `t`",
            "{pass} {body}"
        );
    }
    for (pass, body, condition) in [
        (
            "dispatch = 'render_size / 2'",
            STORE,
            "size(t).x <= 8 * ceil(",
        ),
        (
            "",
            &format!("if (at.y < size.y) {STORE}"),
            "size(t).y <= vec2(render_size)[1]",
        ),
    ] {
        let found = clears(&two_passes("", pass, body));
        assert!(
            found.starts_with(&format!("clear `t`, unless {condition}")),
            "{found}"
        );
    }
}

#[test]
fn a_level_that_no_pass_writes_follows_a_clear_value_that_changes() {
    let with = |value| {
        clears(&two_passes(
            &format!("levels = 2, clear-value = {value}"),
            "",
            STORE,
        ))
    };
    assert_eq!(with("0.5"), "");
    assert_eq!(with("'far'"), "clear `t`");
}

#[test]
fn a_clear_stays_where_an_otherwise_may_copy_nothing() {
    let with = |source: &str| {
        let manifest = format!(
            "input.Source = {{ format = 'r32float', {source} }}\ntexture.t = {{ format = 'r32float' }}\n\
             [[pass]]\nname = 'a'\ncompute = 'a.comp'\nwhen = '!reset'\n\
             write.Out = {{ texture = 't', otherwise = 'Source' }}"
        );
        let shader = "layout(local_size_x = 8) in; layout(r32f) uniform image2D Out;\n\
                      void main() { imageStore(Out, ivec2(gl_GlobalInvocationID.xy), vec4(1)); }";
        clears(&Project::new(&manifest, &[("a.comp", shader)]))
    };
    assert_eq!(with(""), "");
    assert_eq!(with("optional = true"), "clear `t`");
    assert_eq!(with("size = 'output'"), "clear `t`");
}

#[test]
fn the_oracle_fails_a_plan_that_leaves_a_stale_texel() {
    let mut job = two_passes("clear-value = 0", "", SOMETIMES).job();
    passes(&judged(&job));
    job.wgsl.plan = Some(plan(&two_passes("clear-value = 0", "", STORE)));
    let verdict = judged(&job);
    let summary = &fails(&verdict, "frame").summary;
    assert!(summary.contains("texel (5, 0)"), "{summary}");
}

fn frugal(edit: [&str; 2]) -> Plan {
    let manifest = include_str!("../runners/project/shaders/frugal/port.toml");
    let body = manifest.split_once("upstream/cases\"\n").unwrap().1;
    let shader = include_str!("../runners/project/upstream/cases/frugal.comp");
    let shader = shader.split_once('\n').unwrap().1;
    assert!(body.contains(edit[0]));
    plan(&Project::new(
        &body.replace(edit[0], edit[1]),
        &[("frugal.comp", shader)],
    ))
}

#[test]
fn memory_is_shared_only_between_lives_that_do_not_overlap() {
    let shared = |edit| {
        let all = frugal(edit).storage.shared.into_iter();
        Vec::from_iter(all.map(|own| format!("{} {} {}", own.texture, own.owner, own.frames_ago)))
    };
    let both = ["late early 0", "shown history 1"];
    assert_eq!(shared(["", ""]), both);
    assert_eq!(shared([", reuse-history = true", ""]), both[..1]);
    assert_eq!(
        shared(["runner-textures = []", "runner-textures = ['early']"]),
        both[1..]
    );
    assert_eq!(
        shared(["read.History = \"history\"", "read.History = 'early'"]),
        both[1..]
    );
    let last = "Late = \"late\", History = \"history\"";
    let of_history = "Late = 'late', History = { texture = 'history', frame = 'previous' }";
    assert_eq!(shared([last, of_history]), both[..1]);
}

#[test]
fn an_image_stays_in_its_buffer_and_is_copied_back_only_for_a_reader() {
    let storage = frugal(["", ""]).storage;
    assert_eq!(storage.only_in_buffers, ["marks"]);
    let copies = (storage.bindings.iter()).map(|own| (own.pass, own.is_loaded, own.is_stored));
    let (least, marks) = ((0, false, true), [(0, false, false), (1, false, false)]);
    assert_eq!(Vec::from_iter(copies), [least, marks[0], marks[1]]);

    let storage = frugal(["runner-textures = []", "runner-textures = ['marks']"]).storage;
    let last = storage.bindings.last().unwrap();
    assert!(storage.only_in_buffers.is_empty() && last.is_loaded && last.is_stored);
}
