//! Questions about one side's shaders, answered from the terms of a symbolic run.

pub mod clues;
pub mod coverage;
pub mod ending;
pub mod last_workgroup;
pub mod order;

/// The most that the run and the analysis of one pass may take.
const STEPS: u64 = 20_000_000;

#[cfg(test)]
fn compiled(text: &str) -> Vec<crate::code::Shader> {
    let module = &naga::front::wgsl::parse_str(text).unwrap();
    let source = |entry| crate::front::wgsl::Source {
        text,
        module,
        entry,
        overrides: &|_| None,
    };
    let shaders = module.entry_points.iter().map(source);
    (shaders.map(|source| crate::front::wgsl::compile(&source).unwrap())).collect()
}
