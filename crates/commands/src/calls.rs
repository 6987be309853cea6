//! `tipring calls`: the call log, and the transcript that other commands print too.

mod export;
mod stats;

use std::io;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use tipring_call::{CallOutcome, CallRecord};
use tipring_store::{CallFilter, CallHeader, LoggedCall, Store};

use crate::erase::{Erase, ErasureReport};
use crate::prelude::*;
use crate::sound;
use stats::CallStats;

/// Calls read at a time, so that a live call never waits long for the store.
const CALLS_PER_PAGE: usize = 256;
/// For the web and serial consoles, whose files are held in memory.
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
    Erase(Erase),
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
    /// The serial numbers of the latest `limit` calls that match, oldest first.
    fn find(self, store: &Store, limit: usize) -> Result<Vec<i64>> {
        let before = self.before.map(|id| store.call(&id)).transpose()?;
        let filter = CallFilter {
            search: self.search.unwrap_or_default(),
            outcome: self.outcome.map(|outcome| outcome.to_string()),
            from: self.days.from,
            to: self.days.to,
            before: before.map(|call| call.serial),
        };
        Ok(store.find_calls(&filter, limit)?)
    }
}

#[derive(Serialize, JsonSchema)]
struct CallDetails {
    #[serde(flatten)]
    head: CallHeader,
    #[serde(flatten)]
    record: CallRecord,
    /// The ids of the messages that the caller left.
    messages: Vec<i64>,
    recorded: bool,
}

impl CallDetails {
    fn read(store: &Store, call: LoggedCall) -> Result<CallDetails> {
        let (messages, recorded) = store.left_by_call(&call.head.id)?;
        Ok(CallDetails {
            messages,
            recorded,
            record: serde_json::from_str(&call.record)?,
            head: call.head,
        })
    }

    fn summary(&self) -> String {
        let (head, record) = (&self.head, &self.record);
        let caller = head.caller.as_deref().unwrap_or("withheld");
        let (seconds, outcome) = (record.duration_ms / 1000, outcome(record));
        format!(
            "{}  {caller:<12}  {}  {seconds} s  {outcome}",
            head.id, head.flow
        )
    }
}

handlers!(Command, |data, out| {
    Desk: List { last, which } -> CallDetails => {
        let store = data.store()?;
        for page in which.find(&store, last.unwrap_or(usize::MAX))?.chunks(CALLS_PER_PAGE) {
            for call in store.calls_at(page)? {
                out.item(&CallDetails::read(&store, call)?, CallDetails::summary)?;
            }
        }
    },
    Desk: Export { file, which } => export(&file, which, data, out)?,
    Desk: Stats(DateRange { from, to }) -> CallStats => {
        out.item(&CallStats::of(data.store()?.call_counts(from, to)?), CallStats::table)?
    },
    Desk: Show { id } -> CallDetails => {
        let store = data.store()?;
        let call = CallDetails::read(&store, store.call(&id)?)?;
        out.item(&call, CallDetails::summary)?;
        if !out.is_json { print_transcript(&call.record, "", out)? }
    },
    Desk: Recording { id, file } => {
        sound::write_mulaw(&data.path(&file)?, data.store()?.recording(&id)?)?
    },
    Admin: Erase(erase) -> ErasureReport => out.item(&erase.execute(data).await?, ErasureReport::text)?,
});

fn export(file: &Path, which: CallSelection, data: &SiteData, out: &mut CommandIo) -> Result<()> {
    let store = data.store()?;
    let limit = (data.remote.as_ref()).map_or(usize::MAX, |_| MAX_EXPORTED_CALLS);
    let serials = which.find(&store, limit.saturating_add(1))?;
    ensure!(
        serials.len() <= limit,
        "a console exports up to {limit} calls at a time; choose fewer days"
    );
    export::write(&store, serials.chunks(CALLS_PER_PAGE), &data.path(file)?)
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(out.line(format_args!("calls exported: {}", serials.len()))?)
}

fn outcome(record: &CallRecord) -> String {
    match &record.to {
        Some(to) => format!("{} to {to}", record.outcome),
        None => record.outcome.to_string(),
    }
}

pub fn print_transcript(record: &CallRecord, indent: &str, out: &mut CommandIo) -> io::Result<()> {
    for (index, turn) in record.turns.iter().enumerate() {
        if index > 0 {
            let heard = turn.heard.as_deref().unwrap_or("(silence)");
            out.line(format_args!("{indent} caller: {heard}"))?;
        }
        if let Some(latency_ms @ 1..) = turn.latency_ms {
            let it = turn.stages;
            out.line(format_args!(
                "{indent}         ({latency_ms} ms: pause {}, hear {}, decide {}, generate {}, speak {})",
                it.pause_ms, it.hear_ms, it.decide_ms, it.generate_ms, it.speak_ms
            ))?;
        }
        for line in turn.said.lines() {
            out.line(format_args!("{indent}tipring: {line}"))?;
        }
    }
    print_result(record, indent, out)
}

/// Prints how the call ended: its outcome, path, variables, actions and faults.
pub fn print_result(record: &CallRecord, indent: &str, out: &mut CommandIo) -> io::Result<()> {
    let mut print = |label, text: &str| out.line(format_args!("{indent}{label:>7}: {text}"));
    print("outcome", &outcome(record))?;
    print("path", &record.path.join(" "))?;
    print("vars", &serde_json::to_string(&record.vars)?)?;
    (record.actions.iter()).try_for_each(|action| print("action", action))?;
    (record.faults.iter()).try_for_each(|fault| print("fault", fault))
}
