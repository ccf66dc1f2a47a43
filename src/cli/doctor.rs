//! `doctor`: what this machine has for verifying ports, and what to install.

use std::time::Duration;

use crate::cli::output::{BAD, DOUBTFUL, GOOD, say};
use crate::error::{Result, Status};
use crate::judge::isolate;
use crate::judge::spirv;

const PROBE_LIMIT: Duration = Duration::from_secs(60);

/// What was found, or what to install.
type Finding = std::result::Result<String, String>;

pub fn run() -> Result<Status> {
    let broken =
        || Err("a driver hung or crashed while starting; reinstall or update it".to_owned());
    let [adapter, glslang, slangc]: [Finding; 3] =
        isolate::ask(["probe"], PROBE_LIMIT)?.unwrap_or_else(|_| [broken(), broken(), broken()]);
    let slangc = slangc.map_err(|advice| format!("{advice}. Only HLSL needs it"));
    let validator = spirv::validator_version()
        .ok_or_else(|| format!("{}. `check` runs without it", spirv::INSTALL));

    let lacks_only_adapter = adapter.is_err() && glslang.is_ok();
    let mut status = Status::Holds;
    for (what, finding, needed) in [
        ("wgpu adapter", adapter, true),
        ("glslang", glslang, true),
        ("slangc", slangc, false),
        ("spirv-val", validator, false),
    ] {
        match finding {
            Ok(found) => say!("{GOOD}found{GOOD:#}    {what}: {found}"),
            Err(advice) if needed => {
                say!("{BAD}missing{BAD:#}  {what}: {advice}");
                status = Status::CannotRun;
            }
            Err(advice) => say!("{DOUBTFUL}optional{DOUBTFUL:#} {advice}"),
        }
    }
    match status {
        Status::Holds => say!("Every check of `verify` can run here."),
        _ if lacks_only_adapter => {
            say!(
                "`verify` and `check` run here only with --no-gpu. `mutate` and `bench` need an adapter."
            );
        }
        _ => say!(
            "`verify` cannot run all its checks here. `translate`, `add`, `regen`, `diff`, `update` and `inspect` need no GPU."
        ),
    }
    Ok(status)
}

/// The child process: a broken driver can crash whatever loads it.
pub fn run_probe() -> Result<Status> {
    isolate::answer(|| {
        let probe = shaderport_oracle::probe();
        let findings: [Finding; 3] = [
            probe.adapter.map(|found| {
                format!(
                    "{found}, with `--reference {}`",
                    found.default_reference().name()
                )
            }),
            probe.glslang,
            probe.slangc,
        ];
        Ok(findings)
    })
}
