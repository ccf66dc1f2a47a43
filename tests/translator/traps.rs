//! The traps of `traps.glsl`, each against the GL driver.

use crate::gpu::{Job, Resource, same, show};
use crate::{assert_no_faults, sections, tint};

const INVOCATIONS: usize = 4;

fn run(trap: &str) -> Result<String, String> {
    let glsl = format!(
        "#version 450
layout(local_size_x = {INVOCATIONS}) in;
layout(std430, binding = 0) buffer Results {{ vec4 results[]; }};
{trap}
void main() {{
    int i = int(gl_LocalInvocationIndex);
    results[i] = run(i, float(i) * 0.75 - 1.25);
}}"
    );
    let job = Job::compute(&glsl).bind(0, Resource::Storage(vec![0; 4 * INVOCATIONS]));
    let mut pair = job.run_both()?;
    let (gl, wgpu, wgsl) = (&pair.gl[0], &pair.wgpu[0], pair.wgsl.remove(0));
    if gl.iter().all(|&word| word == gl[0]) {
        return Err("it gives nothing telling".into());
    }
    match (0..gl.len()).find(|&at| !same(gl[at], wgpu[at], 1e-4)) {
        Some(at) => Err(format!(
            "word {at}: GL {}, wgpu {}\n{wgsl}",
            show(gl[at]),
            show(wgpu[at])
        )),
        None => Ok(wgsl),
    }
}

#[test]
fn agree_with_gl_and_pass_tint() {
    let (mut modules, mut faults) = (Vec::new(), Vec::new());
    for (name, trap) in sections(include_str!("traps.glsl")) {
        match run(trap) {
            Ok(wgsl) => modules.push((name.trim().to_owned(), wgsl)),
            Err(fault) => faults.push(format!("{name}: {fault}")),
        }
    }
    assert_no_faults(faults.into_iter().chain(tint::rejections(&modules)));
}
