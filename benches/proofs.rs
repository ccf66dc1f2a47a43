//! How many shaders are proved, and whether any wrong port of them is.
//!
//! `cargo bench --bench proofs -- MUTANTS FILE..` translates each file, and tries up to that many
//! mutants of it. Each mutant that is proved is searched for a difference all the same.

#[path = "../tests/oracle/proofs/mutants.rs"]
mod mutants;

use std::collections::BTreeMap;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1).filter(|it| it != "--bench");
    let Some(most) = arguments.next().and_then(|count| count.parse().ok()) else {
        eprintln!("usage: cargo bench --bench proofs -- MUTANTS FILE..");
        return ExitCode::SUCCESS;
    };
    let (mut tally, mut levels) = (mutants::Tally::default(), BTreeMap::new());
    for level in arguments.filter_map(|file| tally.add(file.as_ref(), most, 0)) {
        *levels.entry(level.name()).or_insert(0) += 1;
    }
    let lists = [
        ("UNSOUND", &tally.unsound),
        ("another line", &tally.misplaced),
        ("undecided", &tally.undecided),
    ];
    for (title, list) in lists {
        list.iter().for_each(|told| println!("{title}: {told}\n"));
    }
    println!("shaders by level: {levels:?}");
    println!(
        "mutants: {} proved, {} proved wrongly, {} refuted, {} undecided",
        tally.proved,
        tally.unsound.len(),
        tally.refuted,
        tally.undecided.len(),
    );
    println!(
        "lines: {} named, {} missed",
        tally.placed,
        tally.misplaced.len()
    );
    ExitCode::from(u8::from(!tally.unsound.is_empty()))
}
