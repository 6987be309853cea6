//! Reply latency of the real daemon, in real time, alone or beside Pipecat:
//! `cargo bench --bench latency -- --help`. `docs/performance.md` gives the method.

#[allow(dead_code, reason = "the SIP tests use the rest")]
#[path = "../../tests/sip/audio.rs"]
mod audio;
#[allow(dead_code, reason = "the SIP tests use the rest")]
#[path = "../../tests/sip/peers.rs"]
mod peers;
#[allow(dead_code, reason = "the SIP tests use the rest")]
#[path = "../../tests/sip/phone.rs"]
mod phone;
#[allow(dead_code, reason = "other benchmarks use the rest")]
#[path = "../support/process_tree.rs"]
mod process_tree;

mod caller;
mod chart;
mod clips;
mod lines;
mod report;
mod scenario;
mod systems;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::{Parser, ValueEnum};
use tipring_evaluation::{Recordings, Speakers};

use clips::Script;
use lines::LineKind;
use report::{Report, System};
use scenario::Scenario;
use systems::{Pipecat, Tipring};

/// Times the caller's last sound to the reply's first. Run it on two idle cores.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench latency --")]
struct Options {
    /// Repeatable. By default, all
    #[arg(long, value_enum)]
    scenario: Vec<Scenario>,
    /// Turns in each scenario
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u16).range(1..=200))]
    turns: u16,
    /// Recordings, laid out as for `tipring evaluate`. By default the caller is tipring's own voice
    #[arg(long, value_name = "FOLDER")]
    clips: Option<PathBuf>,
    /// Whose recordings to use, as for `tipring evaluate`
    #[arg(long, value_enum, default_value = "all", requires = "clips")]
    speakers: Speakers,
    /// Measure Pipecat too, from the folder that benches/latency/peer/setup filled
    #[arg(long, value_name = "FOLDER")]
    peer: Option<PathBuf>,
    /// Another build of tipring to measure
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_tipring"), hide_default_value = true)]
    product: PathBuf,
    /// An emulated modem, or SIP on loopback
    #[arg(long, value_enum, default_value = "modem")]
    line: LineKind,
    /// How long to watch the idle daemon after each call
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    idle: u64,
    /// Save the figures and every turn
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw the medians
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
    /// Measure nothing, and show a run that --json saved
    #[arg(long, value_name = "FILE", conflicts_with_all = ["scenario", "turns", "clips", "speakers", "peer", "product", "line", "idle", "json"])]
    from: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn main() -> ExitCode {
    run(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("{error:#}");
        ExitCode::FAILURE
    })
}

fn run(options: &Options) -> anyhow::Result<ExitCode> {
    let report = match &options.from {
        Some(file) => load(file).with_context(|| format!("cannot read {}", file.display()))?,
        None => measure(options)?,
    };
    print!("{report}");
    save(&report, options)?;
    Ok(ExitCode::from(u8::from(!report.failures.is_empty())))
}

/// One call that fails does not stop the others.
fn measure(options: &Options) -> anyhow::Result<Report> {
    ensure!(
        options.peer.is_none() || options.line == LineKind::Modem,
        "the peer answers only the modem; leave out --peer or --line"
    );
    ensure!(
        options.product.is_file(),
        "there is no program at {}",
        options.product.display()
    );
    let tipring = Tipring {
        program: &options.product,
        line: options.line,
        idle: Duration::from_secs(options.idle),
    };
    let peer = options.peer.as_deref().map(Pipecat::find).transpose()?;
    let recordings = options.clips.clone().map(|folder| Recordings {
        folder,
        speakers: options.speakers,
    });
    let scripts = Scenario::value_variants()
        .iter()
        .filter(|it| options.scenario.is_empty() || options.scenario.contains(it))
        .map(|&scenario| Script::new(scenario, recordings.as_ref(), options.turns.into()));
    // A run is long, so bad clips and unwritable files must fail before it, and each call is saved.
    let scripts: Vec<_> = scripts.collect::<anyhow::Result<_>>()?;
    let mut report = Report::new(options.line, recordings.as_ref().map(|it| it.speakers))?;
    save(&report, options)?;
    for script in scripts {
        let scenario = script.scenario;
        let mut note = |system: System, call: &dyn Fn() -> anyhow::Result<_>| {
            eprintln!("{scenario}, {system}...");
            match call() {
                Ok(call) => report.add(&script, system, call),
                Err(error) => report
                    .failures
                    .push(format!("{scenario}, {system}: {error:#}")),
            }
            save(&report, options)
        };
        note(System::Tipring, &|| tipring.call(&script))?;
        // Pipecat has no detector for keys in the audio.
        if let Some(peer) = peer.as_ref().filter(|_| scenario != Scenario::Keys) {
            note(System::Pipecat, &|| peer.call(&script))?;
        }
    }
    Ok(report)
}

fn load(file: &Path) -> anyhow::Result<Report> {
    Ok(serde_json::from_slice(&fs::read(file)?)?)
}

fn save(report: &Report, options: &Options) -> anyhow::Result<()> {
    let write = |file: &Path, text: String| {
        fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
    };
    if let Some(file) = &options.json {
        write(file, serde_json::to_string_pretty(report)?)?;
    }
    if let Some(file) = &options.chart {
        write(file, chart::draw(report)?)?;
    }
    Ok(())
}
