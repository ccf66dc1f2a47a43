//! Puts one slip at a time into a shader's WGSL, and counts what the prover makes of each.
//! A test and `benches/proofs.rs` share it.

use std::path::Path;

use shaderport_oracle::testing::Prover;
use shaderport_oracle::{Pair, ProofLevel};
use shaderport_translate::{Options, Source, Stage, translate};

/// Each goes both ways, unless it removes something.
#[rustfmt::skip]
const SWAPS: &[[&str; 2]] = &[
    [" + ", " - "], [" * ", " / "], [" += ", " -= "], [" && ", " || "], [" & ", " | "], [" << ", " >> "], [" % ", " / "],
    [" < ", " <= "], [" > ", " >= "], [" < ", " > "], [" == ", " != "], ["min(", "max("], ["floor(", "ceil("], ["floor(", "trunc("],
    ["true", "false"], [".x", ".y"], [".xy", ".yx"], [".r", ".g"], [".z", ".w"], ["0.5", "0.25"], ["1.0", "0.99"], ["2.0", "2.1"],
    ["0.0", "0.001"], ["1u", "2u"], ["[0]", "[1]"], [" 1)", " 2)"], ["abs(", "("], ["normalize(", "("], ["(-", "("], ["!", ""],
    ["atomicAdd(", "atomicMax("], ["break;", "continue;"], ["return;", ""], ["discard;", ""],
    ["workgroupBarrier();", ""], ["storageBarrier();", ""], ["workgroupBarrier();", "storageBarrier();"],
    ["(global_invocation_id)", "(local_invocation_id)"], ["(workgroup_id)", "(num_workgroups)"], ["(vertex_index)", "(instance_index)"],
    ["@binding(0)", "@binding(1)"], ["@binding(1)", "@binding(2)"], ["@location(0)", "@location(1)"], ["@id(0)", "@id(1)"],
];

struct Mutant {
    text: String,
    line: u32,
    change: String,
    /// Those that a verdict may name.
    right_lines: Vec<u32>,
}

/// Each line that was changed. A line that was dropped cannot be named, so the two around it count.
fn right_lines(original: &str, mutant: &str) -> Vec<u32> {
    let lines = (1..).zip(original.lines().zip(mutant.lines()));
    let changed = lines.filter(|(_, (old, new))| old != new);
    let named = changed.flat_map(|(line, (_, new))| match new.trim().is_empty() {
        true => vec![line - 1, line + 1],
        false => vec![line],
    });
    named.collect()
}

fn mutants(wgsl: &str) -> Vec<Mutant> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut all = Vec::new();
    for &[one, other] in SWAPS {
        let ways = [[one, other], [other, one]];
        for [old, new] in ways.into_iter().take(if other.len() > 1 { 2 } else { 1 }) {
            for (at, _) in wgsl.match_indices(old) {
                let (before, after) = (&wgsl[..at], &wgsl[at + old.len()..]);
                let is_part = (old.starts_with(is_word) && before.ends_with(is_word))
                    || (old.ends_with(is_word) && after.starts_with(is_word));
                if is_part || before.rsplit('\n').next().unwrap().contains("//") {
                    continue;
                }
                // Two things with one number are invalid, so they change places.
                let [before, after] = [before, after].map(|text| match old.starts_with('@') {
                    true => text.replace(new, old),
                    false => text.to_owned(),
                });
                let text = [&before, new, &after].concat();
                all.push(Mutant {
                    line: before.split('\n').count() as u32,
                    right_lines: right_lines(wgsl, &text),
                    text,
                    change: format!("`{new}` for `{old}`"),
                });
            }
        }
    }
    all
}

/// What came of the mutants that are valid WGSL.
#[derive(Debug, Default)]
pub struct Tally {
    pub proved: usize,
    /// Those that were proved, and that a replay then showed to differ.
    pub unsound: Vec<String>,
    /// Those that fail with an input.
    pub refuted: usize,
    /// Those of them that name the right line.
    pub placed: usize,
    /// And those that name another.
    pub misplaced: Vec<String>,
    pub undecided: Vec<String>,
}

impl Tally {
    /// Tries up to `most` mutants, which `seed` picks. Gives the unbroken port's level, or `None` if there is no port.
    pub fn add(&mut self, path: &Path, most: usize, seed: u64) -> Option<ProofLevel> {
        let stage = Stage::from_path(path)?;
        let source = Source::new(path, std::fs::read(path).ok()?, stage);
        let wgsl = translate(&source, &Options::default()).ok()?.wgsl;
        let stage = match stage {
            Stage::Vertex => naga::ShaderStage::Vertex,
            Stage::Fragment => naga::ShaderStage::Fragment,
            _ => naga::ShaderStage::Compute,
        };
        let prover = Prover::new(Pair::new(path, "port.wgsl", stage)).ok()?;
        let (mut all, mut state) = (mutants(&wgsl), seed + wgsl.len() as u64);
        let shuffled = std::iter::from_fn(|| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            let at = (state >> 33).checked_rem(all.len() as u64)?;
            Some(all.swap_remove(at as usize))
        });
        let judged = shuffled.filter_map(|it| Some((prover.doubt(&it.text, it.line).ok()?, it)));
        for (proof, mutant) in judged.take(most) {
            let (file, line, change) = (path.display(), mutant.line, mutant.change);
            let told = format!("{file}: line {line} of the port, {change}\n{proof}");
            match (proof.level, proof.divergence) {
                (ProofLevel::None, None) => self.undecided.push(told),
                (ProofLevel::None, Some(lines)) => {
                    self.refuted += 1;
                    match mutant.right_lines.contains(&lines.port.line) {
                        true => self.placed += 1,
                        false => self.misplaced.push(told),
                    }
                }
                (_, None) => self.proved += 1,
                (_, Some(lines)) => self.unsound.push(format!("{told}\n{lines:?}")),
            }
        }
        let unbroken = prover.doubt(&wgsl, 0).ok()?;
        if unbroken.level != ProofLevel::None && unbroken.difference.is_some() {
            self.unsound.push(format!("{}: {unbroken}", path.display()));
        }
        Some(unbroken.level)
    }
}
