//! Captured frames in place of the built-in scenes.

use image::{Rgba, Rgba32FImage, RgbaImage};
use shaderport_oracle::{Job, verify};

use crate::project::{Project, fails, judged, passes, replaced};

/// Only a value above 50, which the search finds and no built-in scene of this port has, takes the branch.
fn captured() -> (Project, Job) {
    let manifest = "input.Color = { role = 'color' }\ninput.Mask = { format = 'rgba8unorm' }\ntexture.out = { size = 'output' }\n\
                    uniforms.lift = 'jitter.x'\n[[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'";
    let shader = "uniform sampler2D Color; uniform sampler2D Mask; uniform float lift; in vec2 uv; out vec4 Out;\n\
                  void main() { vec4 c = texture(Color, uv); Out = c.r > 50.0 ? c * 0.125 + texture(Mask, uv) + lift : c; }";
    let project = Project::new(manifest, &[("p.frag", shader)]);
    project.write(
        "shots/frames.json",
        r#"{ "output_size": [63, 33], "frames": [{ "jitter": [0.5, 0] }, {}] }"#,
    );
    for frame in [9, 10] {
        let colour = Rgba32FImage::from_pixel(21, 11, Rgba([frame as f32 * 8.0, 0.0, 0.0, 1.0]));
        colour
            .save(project.path(&format!("shots/Color.{frame}.exr")))
            .unwrap();
        RgbaImage::from_pixel(21, 11, Rgba([255, 0, 0, 0]))
            .save(project.path(&format!("shots/Mask_{frame}.png")))
            .unwrap();
    }
    let mut job = project.job();
    job.frames = Some(project.path("shots"));
    (project, job)
}

#[test]
fn captured_frames_find_a_fault_that_the_scenes_do_not_reach() {
    let (_project, mut job) = captured();
    passes(&judged(&job));
    job.wgsl.files["p.wgsl"] = replaced(&job.wgsl.files["p.wgsl"], "0.125", "0.25");
    let verdict = judged(&job);
    let failure = fails(&verdict, "upstream");
    assert_eq!(failure.figures["compared"], 2.0 * 63.0 * 33.0);
    // Frame 9 comes first: 72 / 8 from the EXR, 1 from the PNG and 0.5 from the notes.
    assert!(
        failure.first.as_ref().unwrap().upstream.starts_with("10.5"),
        "{failure}"
    );
    // No frame is kept, so the line is found as they pass, in the one that has history.
    let divergence = failure.divergences.first().unwrap();
    assert_eq!(divergence.frame, 1);
    assert!(divergence.port.source.contains("0.25"), "{failure}");
    job.frames = None;
    fails(&judged(&job), "upstream");
    job.manifest.verify.trials = Some(0);
    let unsearched = judged(&job);
    assert_eq!(
        unsearched.outcome(),
        shaderport_oracle::Outcome::Skipped,
        "{unsearched}"
    );
    assert!(
        unsearched
            .to_string()
            .contains("no proof, and code at p.wgsl"),
        "{unsearched}"
    );
}

#[test]
fn a_damaged_capture_is_refused_by_name() {
    let refusal = |damage: &dyn Fn(&Project)| {
        let (project, job) = captured();
        damage(&project);
        verify(&job).unwrap_err().to_string()
    };
    let remove = |project: &Project, name: &str| std::fs::remove_file(project.path(name)).unwrap();
    assert!(refusal(&|project| remove(project, "shots/Mask_9.png")).contains("same frame numbers"));
    assert!(refusal(&|project| project.write("shots/Color.10.exr", "")).contains("Color.10.exr"));
    assert!(
        refusal(&|project| project.write("shots/frames.json", "{ \"jitter\": 1 }"))
            .contains("frames.json:1:")
    );
    let smaller = |project: &Project| {
        RgbaImage::new(4, 4)
            .save(project.path("shots/Mask_10.png"))
            .unwrap()
    };
    assert!(refusal(&smaller).contains("it is 4x4, but input `Mask` is 21x11"));
}
