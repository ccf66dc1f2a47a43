//! The command line. Commands, flags and exit codes are a contract with users' scripts.

use clap::{CommandFactory, Parser, Subcommand};

use super::{
    add, bench, check, diff, golden, inspect, mutate, prove, regen, translate, update, verify,
};

const EXIT_CODES: &str = "\
Example:
  shaderport add --example temporal && shaderport check

Exit codes:
  0  all holds
  1  a check failed
  2  bad input or usage
  3  cannot run here: no adapter or no glslang (see `shaderport doctor`)";

#[derive(Parser)]
#[command(name = "shaderport", version, about, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

// Deferred, so that a short run builds the arguments of its own command alone.
// A doc comment on a struct of arguments would then replace the command's summary.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Translate a GLSL or HLSL file, or a vertex and a fragment shader, to WGSL, with no manifest and no GPU
    #[command(
        after_help = "Examples:\n  shaderport translate blur.frag -DRADIUS=4 -I include -o blur.wgsl\n  shaderport translate sky.vert sky.frag -o wgsl\n  shaderport translate effects.hlsl -E Denoise"
    )]
    Translate(translate::Args),
    /// Prove that a WGSL file computes what a GLSL file does, or find an input on which it does not
    #[command(
        after_help = "Examples:\n  shaderport prove blur.frag blur.wgsl\n  shaderport prove sky.vert sky.wgsl -DSTARS --json\n\nExit codes: 0 proved, 1 they differ, 3 neither"
    )]
    Prove(prove::Args),
    /// Copy an upstream in, pin it, draft its manifest and generate the port
    #[command(
        after_help = "Examples:\n  shaderport add --example temporal\n  shaderport add ../upscaler --path glsl --name upscale --host depth=reversed,motion=uv,loads=clamped"
    )]
    Add(add::Args),
    /// Regenerate each port's WGSL, rewrites.diff and port.lock
    #[command(after_help = "Examples:\n  shaderport regen temporal\n  shaderport regen --check")]
    Regen(regen::Args),
    /// Show what each rewrite does to the WGSL
    #[command(after_help = "Example:\n  shaderport diff temporal")]
    Diff(diff::Args),
    /// Check on a GPU that each port computes what its upstream does
    #[command(
        after_help = "Examples:\n  shaderport verify temporal --report report\n  shaderport verify temporal --wgsl my-port --json"
    )]
    Verify(verify::Args),
    /// `regen --check`, the target's limits, spirv-val, then `verify`: the one line for CI
    #[command(after_help = "Example:\n  shaderport check")]
    Check(check::Args),
    /// Break each port in many ways, and list what the oracle misses
    #[command(
        after_help = "Examples:\n  shaderport mutate temporal\n  shaderport mutate --min-score 90 --json"
    )]
    Mutate(mutate::Args),
    /// Move a port to a newer upstream, and show what that does to it
    #[command(after_help = "Example:\n  shaderport update upscale --rev v2.1")]
    Update(update::Args),
    /// Show passes, bind-group layouts, byte offsets, and what is really read
    #[command(
        after_help = "Examples:\n  shaderport inspect temporal\n  shaderport inspect blur.frag --json"
    )]
    Inspect(inspect::Args),
    /// Time each pass on the GPU, the port against its upstream or another port
    #[command(
        after_help = "Examples:\n  shaderport bench temporal --size 1920x1080\n  shaderport bench temporal --against locks"
    )]
    Bench(bench::Args),
    /// Write the frames that a port's runner.ts must repeat, for the npm package to check in a browser or in Dawn
    #[command(after_help = "Example:\n  shaderport golden temporal -o temporal.golden")]
    Golden(golden::Args),
    /// List the adapters, drivers and validators found, and what to install
    #[command(after_help = "Example:\n  shaderport doctor")]
    Doctor,
    /// Print the JSON Schema of port.toml, for editors
    #[command(after_help = "Example:\n  shaderport schema > port.schema.json")]
    Schema,
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  shaderport completions bash > ~/.local/share/bash-completion/completions/shaderport"
    )]
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Judge(crate::cli::judging::ChildArgs),
    #[command(hide = true)]
    JudgeMutants(mutate::JudgeArgs),
    #[command(hide = true)]
    Time(bench::Args),
    #[command(hide = true)]
    WriteGolden(golden::Args),
    #[command(hide = true)]
    Probe,
    #[command(hide = true)]
    ProbeAdapter,
    #[command(hide = true)]
    Rank { port: String },
}

pub fn completions(shell: clap_complete::Shell) -> String {
    let whole = Cli::command();
    // clap_complete would offer the hidden commands too.
    let shown = whole
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .cloned();
    let mut command = clap::Command::new("shaderport")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "shaderport", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        for command in Cli::command()
            .get_subcommands()
            .filter(|command| !command.is_hide_set())
        {
            let help = command
                .get_after_help()
                .map(ToString::to_string)
                .unwrap_or_default();
            let examples: Vec<&str> = help
                .lines()
                .map(str::trim)
                .filter(|line| line.starts_with("shaderport "))
                .collect();
            assert!(
                !examples.is_empty(),
                "`{}` has no example",
                command.get_name()
            );
            for example in examples {
                let words = example.split(' ').take_while(|word| *word != ">");
                assert!(Cli::try_parse_from(words).is_ok(), "{example}");
            }
        }
    }
}
