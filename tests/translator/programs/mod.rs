//! Random programs must compute the same on wgpu as on the GL driver.
//! `PROGRAMS=5000 PROGRAMS_SEED=7` makes a longer or another run.

mod draws;
mod expression;
mod rewrites;
mod statement;

use crate::gpu::{Job, Resource};
use crate::{assert_no_faults, noise, tint};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};
use std::cell::RefCell;

const INVOCATIONS: u32 = 8;
const WORDS_EACH: u32 = 32;

/// The choices that make one statement. Once it runs out, or as it shrinks, every choice is the simplest.
struct Tape<'a>(std::slice::Iter<'a, u8>);

impl Tape<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.0
            .next()
            .map_or(0, |&choice| usize::from(choice) * count / 256)
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }
}

/// The statements of two helpers and of `main`.
type Choices = [Vec<Vec<u8>>; 3];

fn choices() -> impl Strategy<Value = Choices> {
    let statements = |most| vec(vec(any::<u8>(), 0..90), 0..most);
    [statements(3), statements(3), statements(7)]
}

/// `run` and what it calls. It hands its variables to `keep`, which the shader around it declares.
fn functions([first, second, main]: &Choices, in_fragment: bool) -> String {
    let first = statement::body(first, 0, in_fragment);
    let second = statement::body(second, 1, in_fragment);
    let main = statement::body(main, 2, in_fragment);
    let parameters = "(int a, inout int b, out ivec2 w, bool p)";
    let locals = "uint u = uint(a) * 7u; float f = float(a & 7); ivec3 v = ivec3(a, b, 3); vec2 g = vec2(f, 2.0);\n    \
                  int list[4] = int[](b, 1, a, 5); Pair pair = Pair(b, v.zx);";
    let digest = "a + 3 * int(u) + 5 * int(f + g.x - g.y) + v.x + 7 * v.y - v.z + list[0] + 11 * list[1] - list[2] + list[3] + pair.n + pair.v.y";
    format!(
        "struct Pair {{ int n; ivec2 v; }};
int trace = 1;
int note(int x) {{ trace = trace * 31 + x; return x + 1; }}
void swap(inout int x, inout int y) {{ int t = x; x = y; y = t; }}
int helper0{parameters} {{
    w = ivec2(a, 2); {locals}
{first}    return {digest};
}}
int helper1{parameters} {{
    w = ivec2(3, b); {locals}
{second}    return {digest};
}}
int run(int a, int b) {{
    ivec2 w = ivec2(b, a); bool p = a < b; {locals}
{main}    int all[] = int[](a, b, w.x, w.y, int(p), int(u), int(f), v.x, v.y, v.z, int(g.x), int(g.y),
        list[0], list[1], list[2], list[3], pair.n, pair.v.x, pair.v.y);
    for (int i = 0; i < all.length(); i++) keep(i, all[i]);
    return 0;
}}
"
    )
}

fn compute(choices: &Choices) -> Job {
    let glsl = format!(
        "#version 450
layout(local_size_x = {INVOCATIONS}) in;
layout(std430, binding = 0) buffer Words {{ int words[]; }};
int at = int(gl_LocalInvocationIndex) * {WORDS_EACH};
void keep(int index, int value) {{ words[at + 2 + index] = value; }}
{}void main() {{
    int returned = run(words[at], words[at + 1]);
    words[at] = returned;
    words[at + 1] = trace;
}}
",
        functions(choices, false)
    );
    let inputs = (0..INVOCATIONS * WORDS_EACH).map(|seed| (noise(seed) % 19).wrapping_sub(6));
    Job::compute(&glsl).bind(0, Resource::Storage(inputs.collect()))
}

fn setting(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn agree_with_gl_and_pass_tint() {
    agree(40, choices(), compute);
}

/// Each job must give the same bits on both sides. One that does not is shrunk and printed.
fn agree<S: Strategy>(cases: u32, strategy: S, job: impl Fn(&S::Value) -> Job) {
    let mut runner = TestRunner::new(Config {
        cases: setting("PROGRAMS", cases),
        rng_seed: RngSeed::Fixed(setting("PROGRAMS_SEED", 1).into()),
        max_shrink_iters: 600,
        failure_persistence: None,
        ..Config::default()
    });
    let modules = RefCell::new(Vec::new());
    let outcome = runner.run(&strategy, |choices| {
        let pair = job(&choices).run_both().map_err(TestCaseError::fail)?;
        let difference = pair.gl[0]
            .iter()
            .zip(&pair.wgpu[0])
            .position(|(gl, wgpu)| gl != wgpu);
        if let Some(at) = difference {
            let (gl, wgpu) = (pair.gl[0][at] as i32, pair.wgpu[0][at] as i32);
            return Err(TestCaseError::fail(format!(
                "{}\nword {at}: GL {gl}, wgpu {wgpu}",
                pair.wgsl.concat()
            )));
        }
        modules.borrow_mut().extend(pair.modules("program"));
        Ok(())
    });
    match outcome {
        Err(TestError::Fail(fault, choices)) => panic!("{}\n{fault}", job(&choices).glsl()),
        other => other.unwrap(),
    }
    assert_no_faults(tint::rejections(&modules.into_inner()));
}
