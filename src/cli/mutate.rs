//! `mutate`: breaks a port in many ways, and reports what the oracle misses.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use shaderport_oracle::Scrutiny;

use crate::cli::judging::ReferenceArg;
use crate::cli::output::{self, DOUBTFUL, HEADING, count, say};
use crate::cli::progress::{Progress, Step};
use crate::error::{Error, Result, Status};
use crate::generate::Generated;
use crate::judge::isolate;
use crate::judge::mutate::fate::{Fate, Survival};
use crate::judge::mutate::workers::{self, Share, Workers};
use crate::judge::mutate::{Kind, Mutant, mutants};
use crate::project::Project;
use crate::project::port::Port;

#[derive(clap::Args)]
pub struct Args {
    /// The ports to mutate [default: all]
    #[arg(value_name = "PORT")]
    ports: Vec<String>,
    #[command(flatten)]
    api: ReferenceArg,
    /// Print every mutant and its fate as JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 if less than this share of a port's mutants is caught
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(0..=100))]
    min_score: Option<u8>,
    /// Give up on a port whose reference and unbroken run take longer
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    timeout: u64,
    /// Exit with 0, not 3, where the oracle cannot run; the output still says so
    #[arg(long)]
    allow_skip: bool,
    /// Measure the prover: also run what it proves on the GPU, and aim its search at what the GPU catches
    #[arg(long, hide = true)]
    audit: bool,
}

#[derive(Serialize)]
struct Judged {
    #[serde(flatten)]
    mutant: Mutant,
    #[serde(flatten)]
    fate: Fate,
}

#[derive(Serialize)]
struct Score {
    port: String,
    caught: usize,
    /// Without those that are proved.
    total: usize,
    /// Survivors that are proved equal to upstream.
    proved: usize,
    /// Survivors on lines that no input reached.
    unreached: usize,
    lines: Lines,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit: Option<Audits>,
    mutants: Vec<Judged>,
}

/// Of the caught mutants that are on a line, how many verdicts give that line first.
#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
struct Lines {
    total: usize,
    right: usize,
    right_disguised: usize,
    /// Of `right`, those that also needed a replay of the port without the mutation.
    needed_generated: usize,
}

/// Of the caught mutants, what the CPU alone made of them.
#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
struct Audits {
    /// Proved, and yet caught. It must be 0.
    unsound: usize,
    /// Those on a line, for which the next two are counted.
    total: usize,
    with_input: usize,
    with_input_and_line: usize,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut scores = Vec::new();
    let status = super::each_variant(&Project::find()?, &args.ports, |port| {
        let score = Score::new(port, judge_all(port, args)?, args.audit);
        if !args.json {
            score.print();
        }
        let least = usize::from(args.min_score.unwrap_or(0));
        let holds = score.caught * 100 >= score.total * least;
        if !holds {
            output::report(format_args!(
                "{}: less than {least} % of the mutants were caught",
                port.name
            ));
        }
        let is_sound = score.audit.as_ref().is_none_or(|audit| audit.unsound == 0);
        scores.push(score);
        Ok(if holds && is_sound {
            Status::Holds
        } else {
            Status::Failed
        })
    })?;
    if args.json {
        let sum = |of: fn(&Score) -> usize| scores.iter().map(of).sum::<usize>();
        output::json(
            &serde_json::json!({ "format": 1, "caught": sum(|score| score.caught), "total": sum(|score| score.total), "proved": sum(|score| score.proved), "ports": scores }),
        );
    }
    Ok(status.forgiving(args.allow_skip))
}

fn judge_all(port: &Port, args: &Args) -> Result<Vec<Judged>> {
    if port.manifest.library().is_some() {
        return Err(Error::input(format_args!(
            "`{}` is a library, which `mutate` does not take",
            port.name
        )));
    }
    let all = mutants(port, &Generated::of(port)?)?;
    let (mut progress, total) = (Progress::new(&port.name), all.len() as u64);
    let (mut done, mut survivors) = (0, 0);
    let workers = Workers {
        port: &port.name,
        mutants: &all,
        timeout: Duration::from_secs(args.timeout),
        flags: Vec::from_iter(
            args.api
                .flag()
                .into_iter()
                .chain(args.audit.then(|| "--audit".into())),
        ),
    };
    let fates = workers.judge(|fate| {
        (done, survivors) = (done + 1, survivors + usize::from(fate.counts_as_survivor()));
        let survivors = count(survivors, "survivor");
        let text = format!("{done} of {total} mutants judged, {survivors}");
        progress.show(Step { done, total, text });
    })?;
    let judged = all.into_iter().zip(fates);
    Ok(judged
        .map(|(mutant, fate)| Judged { mutant, fate })
        .collect())
}

impl Judged {
    fn is_caught(&self) -> bool {
        matches!(self.fate, Fate::Caught { .. })
    }
}

/// How many survived for this reason.
fn survivors(mutants: &[Judged], reason: Survival) -> usize {
    let is_one = |one: &&Judged| matches!(one.fate, Fate::Survived { why, .. } if why == reason);
    mutants.iter().filter(is_one).count()
}

impl Score {
    fn new(port: &Port, mutants: Vec<Judged>, is_audited: bool) -> Self {
        let caught = mutants.iter().filter(|one| one.is_caught()).count();
        let total = caught
            + mutants
                .iter()
                .filter(|one| one.fate.counts_as_survivor())
                .count();
        let (mut lines, mut audits) = (Lines::default(), Audits::default());
        for one in &mutants {
            let Fate::Caught { audit, located, .. } = &one.fate else {
                continue;
            };
            if let Some(audit) = audit {
                audits.unsound += usize::from(audit.proved);
                audits.total += usize::from(located.is_some());
                audits.with_input += usize::from(audit.has_input);
                audits.with_input_and_line += usize::from(audit.right_line);
            }
            if let Some(located) = located {
                lines.total += 1;
                lines.right += usize::from(located.right);
                lines.needed_generated += usize::from(located.right && located.needed_generated);
                lines.right_disguised += usize::from(located.right_disguised);
            }
        }
        Self {
            port: port.name.clone(),
            caught,
            total,
            proved: survivors(&mutants, Survival::Proved),
            unreached: survivors(&mutants, Survival::Unreached),
            lines,
            audit: is_audited.then_some(audits),
            mutants,
        }
    }

    fn print(&self) {
        let mut by_kind = BTreeMap::<Kind, (usize, usize)>::new();
        for one in &self.mutants {
            let (caught, total) = by_kind.entry(one.mutant.kind).or_default();
            *caught += usize::from(one.is_caught());
            *total += usize::from(one.is_caught() || one.fate.counts_as_survivor());
            if let Fate::Survived { why, reason } = &one.fate {
                let word = match why {
                    Survival::Proved => "proved equal",
                    Survival::Unreached => "not reached",
                    _ => "survived",
                };
                let Mutant {
                    at, change, code, ..
                } = &one.mutant;
                say!(
                    "{}: {DOUBTFUL}{word}{DOUBTFUL:#}: {change}",
                    at.as_ref().unwrap_or(&self.port)
                );
                code.iter().for_each(|code| say!("    {code}"));
                say!("    {reason}");
            }
        }
        let share = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
        let percent = share(self.caught, self.total);
        say!(
            "{HEADING}{}: {} of {} caught ({percent:.1} %){HEADING:#}",
            self.port,
            self.caught,
            count(self.total, "mutant")
        );
        for (kind, (caught, total)) in by_kind {
            say!("  {:<16}{caught:>4} of {total}", kind.label());
        }
        for (survival, words) in [
            (Survival::Unreached, "on lines that no input reached"),
            (
                Survival::SameResult,
                "with the same result wherever it was replayed",
            ),
            (Survival::ChangesResult, "with another result"),
            (Survival::Unknown, "for no known reason"),
        ] {
            if let survivors @ 1.. = survivors(&self.mutants, survival) {
                say!("  {} {words}", count(survivors, "survivor"));
            }
        }
        let Lines {
            total,
            right,
            right_disguised,
            needed_generated,
        } = self.lines;
        if total > 0 {
            say!(
                "  the first line given is the mutated one for {right} of {total} ({:.1} %)",
                share(right, total)
            );
            if needed_generated > 0 {
                say!(
                    "  of which {needed_generated} took the unbroken port's replay too, as `--wgsl` takes the generated one's"
                );
            }
            say!(
                "  and with locals renamed and comments removed, for {right_disguised} ({:.1} %)",
                share(right_disguised, total)
            );
        }
        if self.proved > 0 {
            say!(
                "  proved equal to upstream, and so in neither number: {}",
                self.proved
            );
        }
        if let invalid @ 1.. = self.mutants.len() - self.total - self.proved {
            say!("  {invalid} more did not compile, or not in time, and count in neither number");
        }
        if let Some(audit) = &self.audit {
            say!(
                "  audit: {} of {} that are proved differ on the GPU",
                audit.unsound,
                audit.unsound + self.proved
            );
            say!(
                "  audit: of {} that differ, the aimed search has an input for {}, and the line too for {}",
                audit.total,
                audit.with_input,
                audit.with_input_and_line
            );
        }
    }
}

// The arguments of the child process.
#[derive(clap::Args)]
pub struct JudgeArgs {
    #[command(flatten)]
    api: ReferenceArg,
    #[arg(long)]
    port: String,
    #[command(flatten)]
    share: Share,
    #[arg(long)]
    waited: Option<u64>,
    #[arg(long)]
    audit: bool,
}

pub fn run_judge(args: &JudgeArgs) -> Result<Status> {
    isolate::serve(|| {
        let port = Port::load(&Project::find()?, &args.port)?;
        let mut job = crate::judge::job::fresh(&port)?;
        job.reference = args.api.reference;
        let scrutiny = match args.audit {
            true => Scrutiny::Everything,
            false => Scrutiny::UnlessProved,
        };
        workers::serve(&port, &job, scrutiny, args.share, args.waited)
    })
}
