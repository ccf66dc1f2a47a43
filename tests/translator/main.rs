//! The translator against things that share no code with it: expected values, a GL driver and Tint.

mod builtins;
mod cases;
mod files;
mod gpu;
mod hlsl;
mod interfaces;
mod layouts;
mod library;
mod lowerings;
mod programs;
mod shadertoy;
mod snapshots;
mod subgroups;
mod textures;
mod tint;
mod traps;

use std::path::{Path, PathBuf};

/// The default options, with the tree validated after each lowering.
fn options() -> shaderport_translate::Options {
    let mut options = shaderport_translate::Options::default();
    options.validate_tree = true;
    options
}

/// The files of a folder of this package, sorted.
fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let entries = std::fs::read_dir(folder).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// The heading and text of each part of a file that starts with a `//== HEADING` line.
fn sections(text: &str) -> Vec<(&str, &str)> {
    let parts = text.split("\n//== ").skip(1);
    let found: Vec<_> = parts.map(|part| part.split_once('\n').unwrap()).collect();
    assert!(!found.is_empty());
    found
}

/// Fails with every fault at once, so that one run shows them all.
#[track_caller]
fn assert_no_faults(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults.join("\n")
    );
}

/// Well-mixed bits that depend on `seed` alone.
fn noise(seed: u32) -> u32 {
    let bits = seed.wrapping_add(0x9E37_79B9);
    let bits = (bits ^ (bits >> 16)).wrapping_mul(0x21F0_AAAD);
    let bits = (bits ^ (bits >> 15)).wrapping_mul(0x735A_2D97);
    bits ^ (bits >> 15)
}
