//! `bench`: the GPU time and the memory of a frame, the port against its upstream or against another port.

use std::time::Duration;

use shaderport_manifest::MAX_TEXTURE_SIDE;
use shaderport_oracle::{Job, Timing, Timings, Trial};

use crate::cli::judging::ReferenceArg;
use crate::cli::output::{self, HEADING, say};
use crate::error::{Error, Result, Status};
use crate::host::needs_no_loop_counter;
use crate::judge::isolate::{self, NoAnswer};
use crate::judge::job;
use crate::project::Project;
use crate::project::port::Port;

#[derive(clap::Args)]
pub struct Args {
    /// The port to time
    port: String,
    /// Time it against this port, not against its upstream
    #[arg(long, value_name = "PORT")]
    against: Option<String>,
    #[command(flatten)]
    api: ReferenceArg,
    /// The output size [default: 3840x2160, or 480x270 on a software driver]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<[u32; 2]>,
    /// Output size over render size, for a port that scales
    #[arg(long, default_value_t = Trial::default().ratio, value_parser = ratio)]
    ratio: f64,
    /// How often each side is timed
    #[arg(long, value_name = "N", default_value_t = Trial::default().rounds, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    rounds: u32,
    /// Leave out these of wgpu's checks, to see what they cost. Only for shaders that you trust
    #[arg(long, value_name = "CHECKS", value_delimiter = ',', value_parser = ["bounds", "division", "loops"])]
    unchecked: Vec<String>,
    /// Print the timings as JSON
    #[arg(long)]
    json: bool,
    /// Give up after this long, as on a hung shader
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
    /// Exit with 0, not 3, where it cannot run; the output still says so
    #[arg(long)]
    allow_skip: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let project = Project::find()?;
    let port = project.port_or_variant(&args.port)?;
    let against = args
        .against
        .as_deref()
        .map(|other| project.port_or_variant(other))
        .transpose()?;
    // The child takes the same arguments, under its own command.
    let arguments = ["time".into()]
        .into_iter()
        .chain(std::env::args_os().skip(2));
    let failed = |cause: String| {
        Error::rendered(format_args!("{port}: not timed: {cause}")).with_status(Status::Failed)
    };
    let timings = match isolate::ask::<std::result::Result<Timings, String>>(
        arguments,
        Duration::from_secs(args.timeout),
    )? {
        Ok(Ok(timings)) => timings,
        Ok(Err(cause)) => {
            output::report(failed(cause));
            return Ok(Status::CannotRun.forgiving(args.allow_skip));
        }
        Err(NoAnswer::TimedOut) => {
            return Err(failed(format!(
                "no result after {} s; lower --size or raise --timeout",
                args.timeout
            )));
        }
        Err(NoAnswer::Crashed(crash)) => return Err(failed(crash.to_string())),
    };
    if args.json {
        let (rounds, unchecked) = (args.rounds, &args.unchecked);
        output::json(
            &serde_json::json!({ "format": 1, "port": port, "against": against, "rounds": rounds, "unchecked": unchecked, "timings": timings }),
        );
    } else {
        print(
            &port,
            against.as_deref().unwrap_or("upstream"),
            args,
            &timings,
        );
    }
    Ok(Status::Holds)
}

fn print(port: &str, other: &str, args: &Args, timings: &Timings) {
    let ([from_width, from_height], [width, height]) = (timings.render_size, timings.output_size);
    say!(
        "{port}: port on {}{}",
        timings.adapter,
        match args.unchecked.is_empty() {
            true => String::new(),
            false => format!(", without wgpu's checks of {}", args.unchecked.join(", ")),
        }
    );
    if !timings.finite_loops.is_empty() {
        say!(
            "{port}: no loop counter in {}, whose loops all end",
            timings.finite_loops.join(", ")
        );
    }
    timings
        .gl
        .iter()
        .for_each(|gl| say!("{port}: upstream on {gl}"));
    say!(
        "{port}: {from_width}x{from_height} to {width}x{height}, median of {}",
        output::count(args.rounds as usize, "round")
    );
    let rows = || (timings.passes.iter().chain(&timings.between_passes)).chain([&timings.total]);
    let names = rows()
        .map(|row| row.name.chars().count())
        .max()
        .unwrap_or(0)
        .max("memory".len());
    let times = port.chars().count().max(other.chars().count()).max(10) + 2;
    say!(
        "{HEADING}{:names$}{port:>times$}{other:>times$}   ratio  10th to 90th percentile{HEADING:#}",
        "pass"
    );
    for Timing {
        name,
        port_ms,
        other_ms,
        ratio,
        spread,
        ..
    } in rows()
    {
        let [ours, theirs] = [port_ms, other_ms]
            .map(|time| time.map_or("-".to_owned(), |time| format!("{time:.3} ms")));
        let ratio = ratio
            .zip(*spread)
            .map_or(String::new(), |(ratio, [low, high])| {
                format!("{ratio:8.3}  {low:.3} to {high:.3}")
            });
        say!("{name:names$}{ours:>times$}{theirs:>times$}{ratio}");
    }
    let bytes = [timings.port_bytes, timings.other_bytes].map(|bytes| bytes as f64);
    let [ours, theirs] = bytes.map(|bytes| format!("{:.1} MB", bytes / 1e6));
    let ratio = bytes[0] / bytes[1].max(1.0);
    say!(
        "{:names$}{ours:>times$}{theirs:>times$}{ratio:8.3}",
        "memory"
    );
}

/// The child process.
pub fn run_time(args: &Args) -> Result<Status> {
    isolate::answer(|| {
        let project = Project::find()?;
        let job_of = |name: &String| -> Result<_> {
            let port = Port::load(&project, name)?;
            let (mut job, warning) = job::of(&port, None)?;
            job.reference = args.api.reference;
            warning.iter().for_each(output::report);
            Ok(job)
        };
        let mut trial = Trial::default();
        (trial.size, trial.ratio, trial.rounds) = (args.size, args.ratio, args.rounds);
        [
            trial.checks_bounds,
            trial.checks_division,
            trial.checks_loops,
        ] = ["bounds", "division", "loops"]
            .map(|check| !args.unchecked.iter().any(|left_out| left_out == check));
        let job = job_of(&args.port)?;
        let other = args.against.as_ref().map(job_of).transpose()?;
        trial.finite_loops =
            [Some(&job), other.as_ref()].map(|job| job.map_or(Vec::new(), finite_loops));
        Ok(shaderport_oracle::time(&job, other.as_ref(), &trial)?)
    })
}

/// The files that `runner.rs` compiles without wgpu's loop counter.
fn finite_loops(job: &Job) -> Vec<String> {
    let files = job.wgsl.files.iter();
    let finite = files.filter(|(_, wgsl)| needs_no_loop_counter(&job.manifest, wgsl));
    finite.map(|(name, _)| name.clone()).collect()
}

fn size(text: &str) -> std::result::Result<[u32; 2], String> {
    let side = |side: &str| {
        side.parse()
            .ok()
            .filter(|side| (1..=MAX_TEXTURE_SIDE).contains(side))
    };
    let sides = text
        .split_once(['x', 'X'])
        .and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or(format!(
        "expected a size such as 1920x1080, with sides from 1 to {MAX_TEXTURE_SIDE}"
    ))
}

fn ratio(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|ratio| (1.0..=4.0).contains(ratio))
        .ok_or("expected a number from 1 to 4")
}
