//! Whole-process CPU time of `shaderport translate` beside the other routes from GLSL to WGSL.
//!
//! `cargo bench --bench peers -- [FOLDER]..` takes every `.vert`, `.frag` and `.comp` file under the
//! folders (default: `tests` and `upstream`). A peer that is not installed is left out.

#[cfg(not(unix))]
fn main() {
    eprintln!("this benchmark reads CPU time with getrusage, so it needs Unix");
}

#[cfg(unix)]
fn main() -> std::io::Result<()> {
    unix::main()
}

#[cfg(unix)]
mod unix {
    use std::ffi::OsStr;
    use std::path::{Path, PathBuf};
    use std::process::{Command, Stdio};

    const RUNS: usize = 5;

    /// Commands run in a row. `IN` stands for the shader, and `STAGE` for its extension.
    type Route = &'static [&'static [&'static str]];

    const OURS: Route = &[&[
        env!("CARGO_BIN_EXE_shaderport"),
        "translate",
        "IN",
        "-o",
        "out.wgsl",
    ]];
    const PEERS: &[(&str, Route)] = &[
        (
            "naga's GLSL front end",
            &[&[
                "naga",
                "--input-kind",
                "glsl",
                "--shader-stage",
                "STAGE",
                "IN",
                "out.wgsl",
            ]],
        ),
        (
            "glslang, spirv-opt and naga",
            &[
                &[
                    "glslangValidator",
                    "-V",
                    "--auto-map-bindings",
                    "--auto-map-locations",
                    "IN",
                    "-o",
                    "first.spv",
                ],
                &[
                    "spirv-opt",
                    "--split-combined-image-sampler",
                    "--resolve-binding-conflicts",
                    "first.spv",
                    "-o",
                    "second.spv",
                ],
                &["naga", "second.spv", "out.wgsl"],
            ],
        ),
    ];

    pub fn main() -> std::io::Result<()> {
        let mut folders: Vec<PathBuf> = std::env::args_os()
            .skip(1)
            .filter(|arg| arg != "--bench")
            .map(PathBuf::from)
            .collect();
        if folders.is_empty() {
            folders = vec!["tests".into(), "upstream".into()];
        }
        let (shaders, scratch) = (shaders_under(folders)?, tempfile::tempdir()?);
        for (name, route) in PEERS {
            let pairs: Vec<(f64, f64)> = shaders
                .iter()
                .filter_map(|shader| compare(route, shader, scratch.path()))
                .collect();
            if pairs.is_empty() {
                println!(
                    "{name}: not installed, or it accepts none of the {} files",
                    shaders.len()
                );
                continue;
            }
            let over = |pick: fn(&(f64, f64)) -> f64| median(pairs.iter().map(pick).collect());
            let ratio = over(|(ours, theirs)| ours / theirs);
            println!(
                "{name}: on the {} of {} files that both accept, shaderport takes {ratio:.3} of its time (1/{:.1}); medians {:.2} ms and {:.2} ms",
                pairs.len(),
                shaders.len(),
                ratio.recip(),
                over(|pair| pair.0),
                over(|pair| pair.1),
            );
        }
        Ok(())
    }

    fn shaders_under(mut pending: Vec<PathBuf>) -> std::io::Result<Vec<PathBuf>> {
        let mut shaders = Vec::new();
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                for entry in path.read_dir()? {
                    pending.push(entry?.path());
                }
            } else if matches!(
                path.extension().and_then(OsStr::to_str),
                Some("vert" | "frag" | "comp")
            ) {
                shaders.push(path.canonicalize()?);
            }
        }
        Ok(shaders)
    }

    /// Our median and the peer's, taken alternately so that drift hits both alike.
    fn compare(peer: Route, shader: &Path, scratch: &Path) -> Option<(f64, f64)> {
        let pair = |_| {
            Some((
                milliseconds(OURS, shader, scratch)?,
                milliseconds(peer, shader, scratch)?,
            ))
        };
        let (ours, theirs): (Vec<f64>, Vec<f64>) = (0..RUNS).map(pair).collect::<Option<_>>()?;
        Some((median(ours), median(theirs)))
    }

    fn milliseconds(route: Route, shader: &Path, scratch: &Path) -> Option<f64> {
        let before = used_by_children();
        for words in route {
            let args = words[1..].iter().map(|&word| match word {
                "IN" => shader.as_os_str(),
                "STAGE" => shader.extension().unwrap_or_default(),
                _ => word.as_ref(),
            });
            let mut command = Command::new(words[0]);
            // Cargo's library path would make the loader search its folders for every process.
            command
                .args(args)
                .current_dir(scratch)
                .env_remove("LD_LIBRARY_PATH")
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            command.status().ok().filter(|status| status.success())?;
        }
        Some(used_by_children() - before)
    }

    fn used_by_children() -> f64 {
        // SAFETY: `rusage` is plain numbers, for which zero is valid, and the call only writes to it.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
            usage
        };
        [usage.ru_utime, usage.ru_stime]
            .iter()
            .map(|time| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3)
            .sum()
    }

    fn median(mut values: Vec<f64>) -> f64 {
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    }
}
