//! What `verify` and `check` share: the oracle's flags, its child process, and the views of its verdicts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use indexmap::IndexMap;
use shaderport_oracle::{Coverage, Outcome, ReferenceApi, Verdict};
use shaderport_plan::wgsl::tokens::has_loop;

use crate::cli::output::{self, say};
use crate::cli::progress::{Progress, Step};
use crate::error::{Result, Status};
use crate::judge::baseline::{Baseline, Change};
use crate::judge::cores;
use crate::judge::isolate::{self, NoAnswer};
use crate::judge::report::Report;
use crate::judge::report::pictures::{Comparison, TEXELS_OF_LARGE_PICTURES, comparisons};
use crate::project::Project;
use crate::project::port::Port;

const DEFAULT_SECONDS: u64 = 120;
/// Captured frames are far larger than the built-in scenes.
const DEFAULT_SECONDS_WITH_FRAMES: u64 = 1200;

// The flag of every command that runs upstream.
#[derive(Clone, Copy, clap::Args)]
pub struct ReferenceArg {
    /// What runs upstream [default: vulkan where the adapter has it, and else cpu]
    #[arg(long, value_name = "API", value_parser = reference_api())]
    pub reference: Option<ReferenceApi>,
}

fn reference_api() -> impl TypedValueParser<Value = ReferenceApi> {
    // The oracle refuses `gl`, and says what to do instead.
    let gl = PossibleValue::new("gl").hide(true);
    PossibleValuesParser::new(["vulkan".into(), "cpu".into(), gl]).map(|name| match name.as_str() {
        "gl" => ReferenceApi::Gl,
        "cpu" => ReferenceApi::Cpu,
        _ => ReferenceApi::Vulkan,
    })
}

impl ReferenceArg {
    /// The flag that hands the choice on to a child process.
    pub fn flag(self) -> Option<String> {
        self.reference
            .map(|api| format!("--reference={}", api.name()))
    }
}

#[derive(clap::Args)]
pub struct OracleArgs {
    #[command(flatten)]
    api: ReferenceArg,
    /// Run only what needs no adapter: the proofs, the aimed search and the checks of the frame
    #[arg(long, conflicts_with = "reference")]
    no_gpu: bool,
    /// Use the EXR or PNG frames captured in DIR (or in DIR/PORT) instead of the built-in scenes
    #[arg(long, value_name = "DIR")]
    pub frames: Option<PathBuf>,
    /// Write index.html and junit.xml into DIR
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// List what has moved since this output of `verify --json`
    #[arg(long, value_name = "JSON")]
    baseline: Option<PathBuf>,
    /// Seed the scenes, the patterns and the uniforms that have a range
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Fail a port that goes this long with no progress, as a hung shader does [default: 120, or 1200 with --frames]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Exit with 0, not 3, where a check cannot run here; the output still lists it
    #[arg(long)]
    allow_skip: bool,
}

/// One command's run of the oracle over its ports.
pub struct Judging<'a> {
    args: &'a OracleArgs,
    json: bool,
    baseline: Option<Baseline>,
    report: Option<Report>,
    /// What is to be judged, each port with the folder of other WGSL to judge in its place.
    queue: Vec<(Port, Option<PathBuf>)>,
    verdicts: Vec<Verdict>,
    /// The ports and variants that should have a verdict.
    expected: Vec<String>,
    /// By port; `None` for one that the baseline lacks.
    changes: IndexMap<String, Option<Vec<Change>>>,
}

impl<'a> Judging<'a> {
    pub fn start(args: &'a OracleArgs, json: bool) -> Result<Self> {
        Ok(Self {
            args,
            json,
            baseline: args.baseline.as_deref().map(Baseline::read).transpose()?,
            report: args.report.as_deref().map(Report::start).transpose()?,
            queue: Vec::new(),
            verdicts: Vec::new(),
            expected: Vec::new(),
            changes: IndexMap::new(),
        })
    }

    /// The report fails a port that is expected and gets no verdict.
    pub fn expect(&mut self, port: &Port) {
        self.expected.push(port.name.clone());
    }

    /// Has [`Self::finish`] judge the port's own WGSL, or that in `wgsl`.
    pub fn add(&mut self, port: &Port, wgsl: Option<&Path>) {
        self.expect(port);
        (self.queue).push((port.clone(), wgsl.map(|dir| folder_for(port, dir))));
    }

    /// Ports are judged side by side, and their verdicts are printed in order.
    fn judge_all(&mut self) -> Status {
        let (args, queue) = (self.args, std::mem::take(&mut self.queue));
        let at_once = match args.frames {
            // Each of them may take gigabytes.
            Some(_) => 1,
            None => cores::children_at_once(queue.len(), !args.no_gpu),
        };
        let mut worst = Status::Holds;
        cores::in_order(
            &queue,
            at_once,
            |(port, wgsl), tell| args.ask_child(port, wgsl.as_deref(), tell),
            |(port, wgsl), steps, answer| {
                let mut progress = Progress::new(&port.name);
                steps.for_each(|step| progress.show(step));
                drop(progress);
                let status = answer().and_then(|found| self.record(port, wgsl.as_deref(), found));
                worst = worst.max(status.unwrap_or_else(super::reported));
            },
        );
        worst
    }

    fn record(
        &mut self,
        port: &Port,
        wgsl: Option<&Path>,
        (verdict, pictures): Found,
    ) -> Result<Status> {
        if !self.json {
            say!("{verdict}");
        }
        if let Some(baseline) = &self.baseline {
            let changes = baseline.changes(&verdict);
            if !self.json {
                print_changes(&port.name, changes.as_deref());
            }
            self.changes.insert(port.name.clone(), changes);
        }
        if let Some(report) = &mut self.report {
            report.add(port, wgsl, &verdict, pictures)?;
        }
        let outcome = verdict.outcome();
        self.verdicts.push(verdict);
        Ok(match outcome {
            Outcome::Passed => Status::Holds,
            Outcome::Skipped => Status::CannotRun,
            Outcome::Failed => Status::Failed,
        })
    }

    /// Judges what was added, prints the JSON and writes the report. `status` is the worst so far, and the result is the command's.
    pub fn finish(mut self, ports: &[String], status: Status) -> Result<Status> {
        let status = status.max(self.judge_all());
        if self.json {
            let outcome = match status {
                Status::Holds => "passed",
                Status::CannotRun => "skipped",
                Status::Failed => "failed",
                Status::BadInput => "error",
            };
            let mut json =
                serde_json::json!({ "format": 1, "outcome": outcome, "ports": self.verdicts });
            if self.baseline.is_some() {
                json["baseline"] = serde_json::json!(self.changes);
            }
            output::json(&json);
        }
        if let Some(report) = self.report {
            output::report(format_args!(
                "the report is {}",
                report.write(&[ports, &self.expected].concat())?.display()
            ));
        }
        Ok(status.forgiving(self.args.allow_skip))
    }
}

type Found = (Verdict, Vec<Comparison>);

impl OracleArgs {
    fn ask_child(&self, port: &Port, wgsl: Option<&Path>, tell: &dyn Fn(Step)) -> Result<Found> {
        let Self {
            frames,
            seed,
            timeout,
            ..
        } = self;
        let given: [(&str, Option<OsString>); 5] = [
            ("--port=", Some(port.name.clone().into())),
            ("--wgsl=", wgsl.map(Into::into)),
            (
                "--frames=",
                frames.as_deref().map(|dir| folder_for(port, dir).into()),
            ),
            ("--seed=", seed.map(|seed| seed.to_string().into())),
            ("--pictures", self.report.is_some().then(OsString::new)),
        ];
        let flags = given
            .into_iter()
            .filter_map(|(flag, value)| Some(OsString::from_iter([flag.into(), value?])))
            .chain(self.no_gpu.then(|| "--no-gpu".into()))
            .chain(self.api.flag().map(Into::into));
        let default = if frames.is_some() {
            DEFAULT_SECONDS_WITH_FRAMES
        } else {
            DEFAULT_SECONDS
        };
        let seconds = timeout.unwrap_or(default);
        let arguments = ["judge".into()].into_iter().chain(flags);
        let mut child = isolate::Child::spawn_for(arguments, frames.is_some())?;
        let lost = loop {
            match child.next(Duration::from_secs(seconds)) {
                Ok(Ok(Message::Searching(step))) => tell(step),
                Ok(Ok(Message::Done(verdict, pictures))) => return Ok((*verdict, pictures)),
                Ok(Err(lost)) => break lost,
                Err(error) if error.status == Status::BadInput => return Err(error),
                Err(error) => {
                    let outcome = match error.status {
                        Status::CannotRun => Outcome::Skipped,
                        _ => Outcome::Failed,
                    };
                    let verdict = Verdict::unfinished(&port.name, outcome, error.cause());
                    return Ok((verdict, Vec::new()));
                }
            }
        };
        let cause = match lost {
            NoAnswer::TimedOut => {
                let (job, _) = crate::judge::job::of(port, wgsl)?;
                let cause = match job.wgsl.files.values().any(|text| has_loop(text)) {
                    true => "a shader may loop for ever, or the driver's compiler be slow on it",
                    false => {
                        "the port has no loop, so the driver's compiler is slow on it or the machine is busy"
                    }
                };
                format!(
                    "no verdict after {seconds} s: {cause}. If the port is only slow, raise --timeout"
                )
            }
            NoAnswer::Crashed(crash) => crash.to_string(),
        };
        Ok((
            Verdict::unfinished(&port.name, Outcome::Failed, cause),
            Vec::new(),
        ))
    }
}

/// The folder in `dir` that is named after the port or its variant, or else `dir`.
fn folder_for(port: &Port, dir: &Path) -> PathBuf {
    let own = [&port.name, port.name_parts().0].map(|name| dir.join(name));
    own.into_iter()
        .find(|own| own.is_dir())
        .unwrap_or(dir.to_owned())
}

fn print_changes(port: &str, changes: Option<&[Change]>) {
    match changes {
        None => say!("{port}: the baseline has no verdict on this port"),
        Some([]) => say!("{port}: nothing has moved since the baseline"),
        Some(changes) => {
            say!("{port}: since the baseline:");
            changes.iter().for_each(|change| say!("  {change}"));
        }
    }
}

#[derive(clap::Args)]
pub struct ChildArgs {
    #[command(flatten)]
    api: ReferenceArg,
    #[arg(long)]
    no_gpu: bool,
    #[arg(long)]
    port: String,
    #[arg(long)]
    wgsl: Option<PathBuf>,
    #[arg(long)]
    frames: Option<PathBuf>,
    #[arg(long)]
    seed: Option<u64>,
    #[arg(long)]
    pictures: bool,
}

/// From the child.
#[derive(serde::Serialize, serde::Deserialize)]
enum Message {
    Searching(Step),
    Done(Box<Verdict>, Vec<Comparison>),
}

fn search_step(coverage: &Coverage) -> Step {
    let (done, total) = (coverage.search.trials.into(), coverage.search.budget.into());
    let text = format!(
        "searching: trial {done} of at most {total}, {} of {} reached",
        coverage.reached, coverage.statements
    );
    Step { done, total, text }
}

pub fn run_child(args: &ChildArgs) -> Result<Status> {
    isolate::answer(|| {
        let port = Port::load(&Project::find()?, &args.port)?;
        if let Some(dir) = &args.wgsl
            && let Some(verdict) = crate::judge::library::by_hand::verdict(&port, dir)?
        {
            return Ok(Message::Done(Box::new(verdict), Vec::new()));
        }
        let (mut job, warning) = crate::judge::job::of(&port, args.wgsl.as_deref())?;
        job.reference = args.api.reference;
        job.no_gpu = args.no_gpu;
        job.seed = args.seed;
        job.frames = args.frames.clone();
        job.keep_pictures = args.pictures;
        job.texels_of_large_pictures = Some(TEXELS_OF_LARGE_PICTURES);
        // If a step is lost, so is the verdict, which reports that.
        job.progress =
            Some(|coverage| drop(isolate::tell(&Message::Searching(search_step(coverage)))));
        let mut verdict = shaderport_oracle::verify(&job)?;
        verdict
            .warnings
            .extend(warning.map(|warning| warning.message().to_owned()));
        let pictures = comparisons(&verdict, &port.manifest);
        Ok(Message::Done(Box::new(verdict), pictures))
    })
}
