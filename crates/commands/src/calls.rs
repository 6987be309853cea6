//! `tipring calls`.

mod report;

use std::io;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::{Args, Subcommand};
use jiff::civil::Date;
use serde::Serialize;

use super::{CommandIo, SiteData, erase, sound};
use report::CallStats;
use tipring_call::{CallOutcome, CallRecord, StageTimes};
use tipring_store::{CallFilter, CallHeader, LoggedCall, Store};

/// Calls read at a time, so that a live call never waits long for the store.
const CALLS_PER_PAGE: usize = 256;
/// A console's files are held in memory.
const MAX_EXPORTED_CALLS: usize = 100_000;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List calls, oldest first
    List {
        /// Only the latest N
        #[arg(long, value_name = "N")]
        last: Option<usize>,
        #[command(flatten)]
        which: CallSelection,
    },
    /// Write calls to a file for a spreadsheet
    Export {
        /// CSV, or a workbook if it ends in .xlsx
        #[arg(value_name = "FILE.csv")]
        file: PathBuf,
        #[command(flatten)]
        which: CallSelection,
    },
    /// Count calls by outcome, hour and day
    Stats(DateRange),
    /// Show a call's transcript, path, variables and timings
    Show { id: String },
    /// Write a call's recording to a file
    Recording {
        id: String,
        #[arg(value_name = "FILE.wav")]
        file: PathBuf,
    },
    /// Erase a caller's calls, or single calls, with all that they left, for good
    Erase(erase::Erase),
}

#[derive(Args)]
pub(super) struct DateRange {
    /// The first day, such as 2027-01-04
    #[arg(long, value_name = "DATE")]
    from: Option<Date>,
    /// The last day
    #[arg(long, value_name = "DATE")]
    to: Option<Date>,
}

#[derive(Args)]
pub(super) struct CallSelection {
    /// A caller's name or words, or the end of their number
    #[arg(long)]
    search: Option<String>,
    /// Such as transfer, hangup or caller_hung_up
    #[arg(long, value_parser = |name: &str| serde_json::from_value::<CallOutcome>(name.into()))]
    outcome: Option<CallOutcome>,
    #[command(flatten)]
    days: DateRange,
    /// Only calls before this one
    #[arg(long, value_name = "ID")]
    before: Option<String>,
}

impl CallSelection {
    /// The places in the log of the latest `most`, oldest first.
    fn find(self, store: &Store, most: usize) -> anyhow::Result<Vec<i64>> {
        let before = self.before.map(|id| store.call(&id)).transpose()?;
        let filter = CallFilter {
            search: self.search.unwrap_or_default(),
            outcome: self.outcome.map(|outcome| outcome.to_string()),
            from: self.days.from,
            to: self.days.to,
            before: before.map(|call| call.serial),
        };
        Ok(store.find_calls(&filter, most)?)
    }
}

#[derive(Serialize)]
struct CallDetails {
    #[serde(flatten)]
    head: CallHeader,
    #[serde(flatten)]
    record: CallRecord,
    /// The ids of those that it left.
    messages: Vec<i64>,
    recorded: bool,
}

impl CallDetails {
    fn read(store: &Store, call: LoggedCall) -> anyhow::Result<CallDetails> {
        let (messages, recorded) = store.left_by_call(&call.head.id)?;
        Ok(CallDetails {
            messages,
            recorded,
            record: serde_json::from_str(&call.record)?,
            head: call.head,
        })
    }

    fn summary(&self) -> String {
        let (
            CallHeader {
                id, flow, caller, ..
            },
            record,
        ) = (&self.head, &self.record);
        let caller = caller.as_deref().unwrap_or("withheld");
        format!(
            "{id}  {caller:<12}  {flow}  {} s  {}",
            record.duration_ms / 1000,
            outcome(record)
        )
    }
}

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let store = data.store()?;
        match self {
            Command::List { last, which } => {
                for page in which
                    .find(&store, last.unwrap_or(usize::MAX))?
                    .chunks(CALLS_PER_PAGE)
                {
                    for call in store.calls_at(page)? {
                        console.item(&CallDetails::read(&store, call)?, CallDetails::summary)?;
                    }
                }
            }
            Command::Export { file, which } => {
                let most = data
                    .remote
                    .as_ref()
                    .map_or(usize::MAX, |_| MAX_EXPORTED_CALLS);
                let serials = which.find(&store, most.saturating_add(1))?;
                ensure!(
                    serials.len() <= most,
                    "a console exports up to {most} calls at a time; choose fewer days"
                );
                report::export(&store, &serials, &data.path(&file)?)
                    .with_context(|| format!("cannot write {}", file.display()))?;
                console.line(format_args!("calls exported: {}", serials.len()))?;
            }
            Command::Stats(DateRange { from, to }) => console.item(
                &CallStats::of(store.call_counts(from, to)?),
                CallStats::table,
            )?,
            Command::Recording { id, file } => {
                sound::write_mulaw(&data.path(&file)?, store.recording(&id)?)?
            }
            Command::Erase(erase) => erase.execute(data, console).await?,
            Command::Show { id } => {
                let call = CallDetails::read(&store, store.call(&id)?)?;
                console.item(&call, CallDetails::summary)?;
                if !console.is_json {
                    print_transcript(&call.record, "", console)?;
                }
            }
        }
        Ok(())
    }
}

fn outcome(record: &CallRecord) -> String {
    format!(
        "{}{}",
        record.outcome,
        record
            .to
            .as_ref()
            .map(|to| format!(" to {to}"))
            .unwrap_or_default()
    )
}

pub fn print_transcript(
    record: &CallRecord,
    indent: &str,
    console: &mut CommandIo,
) -> io::Result<()> {
    for (index, turn) in record.turns.iter().enumerate() {
        if index > 0 {
            console.line(format_args!(
                "{indent} caller: {}",
                turn.heard.as_deref().unwrap_or("(silence)")
            ))?;
        }
        if let Some(latency_ms) = turn.latency_ms.filter(|latency_ms| *latency_ms > 0) {
            let StageTimes {
                pause_ms,
                hear_ms,
                decide_ms,
                generate_ms,
                speak_ms,
            } = turn.stages;
            let stages = format!(
                "pause {pause_ms}, hear {hear_ms}, decide {decide_ms}, generate {generate_ms}, speak {speak_ms}"
            );
            console.line(format_args!("{indent}         ({latency_ms} ms: {stages})"))?;
        }
        turn.said
            .lines()
            .try_for_each(|line| console.line(format_args!("{indent}tipring: {line}")))?;
    }
    print_result(record, indent, console)
}

pub(super) fn print_result(
    record: &CallRecord,
    indent: &str,
    console: &mut CommandIo,
) -> io::Result<()> {
    console.line(format_args!("{indent}outcome: {}", outcome(record)))?;
    console.line(format_args!("{indent}   path: {}", record.path.join(" ")))?;
    console.line(format_args!(
        "{indent}   vars: {}",
        serde_json::to_string(&record.vars)?
    ))?;
    record
        .actions
        .iter()
        .try_for_each(|action| console.line(format_args!("{indent} action: {action}")))?;
    record
        .faults
        .iter()
        .try_for_each(|fault| console.line(format_args!("{indent}  fault: {fault}")))
}
