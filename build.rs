//! Lists the bundled ports' manifests and GLSL for `add --example`, which unpacks them from the binary.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    let mut bundled = Vec::new();
    for name in entries(&root.join("shaders"))? {
        bundled.extend(
            Some(format!("shaders/{name}/port.toml"))
                .filter(|manifest| root.join(manifest).is_file()),
        );
    }
    collect(&root, "upstream", &mut bundled)?;
    let mut list = String::new();
    for path in bundled {
        let _ = writeln!(
            list,
            "({path:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),"
        );
    }
    // Relocating a binary of this size at start-up takes longer than translating a shader.
    let is = |name: &str, value: &str| env::var(name).is_ok_and(|found| found == value);
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|all| all.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=upstream");
    println!("cargo::rerun-if-changed=shaders");
    fs::write(
        PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("bundled.rs"),
        format!("&[\n{list}]\n"),
    )
}

fn collect(root: &Path, path: &str, files: &mut Vec<String>) -> io::Result<()> {
    if root.join(path).is_file() {
        files.push(path.to_owned());
        return Ok(());
    }
    entries(&root.join(path))?
        .iter()
        .try_for_each(|name| collect(root, &format!("{path}/{name}"), files))
}

fn entries(folder: &Path) -> io::Result<Vec<String>> {
    let names =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}
