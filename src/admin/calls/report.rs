//! The call log as a spreadsheet, and as counts.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use serde::Serialize;

use super::PAGE;
use crate::call::Record;
use crate::store::{CallCount, LoggedCall, Store, write_csv};

/// Excel reads a file as UTF-8 only if it starts with a byte order mark.
const HEADINGS: &str = "\u{feff}id,date,time,caller,name,line,flow,seconds,outcome,to,transcript\n";
/// A spreadsheet's cell holds 32,767.
const MAX_CELL_CHARS: usize = 16_000;

pub(super) fn export(store: &Store, serials: &[i64], file: &Path) -> anyhow::Result<()> {
    let mut options = OpenOptions::new();
    let options = options.write(true).create(true).truncate(true).mode(0o600);
    let mut file = options.open(file)?;
    file.write_all(HEADINGS.as_bytes())?;
    for page in serials.chunks(PAGE) {
        let rows = store.calls_at(page)?.into_iter().map(row);
        if let [first, rest @ ..] = &rows.collect::<Result<Vec<_>, _>>()?[..] {
            file.write_all(write_csv(first, rest)?.as_bytes())?;
        }
    }
    Ok(())
}

fn row(LoggedCall { head, record, .. }: LoggedCall) -> serde_json::Result<Vec<String>> {
    let record: Record = serde_json::from_str(&record)?;
    let [date, time] = [0..10, 11..19].map(|part| head.began.get(part).unwrap_or_default());
    Ok(vec![
        head.id,
        date.to_owned(),
        time.to_owned(),
        head.caller.unwrap_or_default(),
        head.caller_name.unwrap_or_default(),
        head.line,
        head.flow,
        (record.duration_ms / 1000).to_string(),
        record.outcome.to_string(),
        record.to.clone().unwrap_or_default(),
        record.transcript().chars().take(MAX_CELL_CHARS).collect(),
    ])
}

/// Calls by outcome.
type Tally = BTreeMap<String, u32>;

#[derive(Default, Serialize)]
pub(super) struct Stats {
    calls: u32,
    outcomes: Tally,
    hours: [Tally; 24],
    days: BTreeMap<String, Tally>,
}

impl Stats {
    pub fn of(counts: Vec<CallCount>) -> Stats {
        let mut stats = Stats::default();
        for count in counts {
            stats.calls += count.calls;
            let day = stats.days.entry(count.day).or_default();
            let hour = &mut stats.hours[usize::from(count.hour) % 24];
            for tally in [&mut stats.outcomes, day, hour] {
                *tally.entry(count.outcome.clone()).or_default() += count.calls;
            }
        }
        stats
    }

    pub fn table(&self) -> String {
        let outcomes = (self.outcomes.iter()).map(|(name, calls)| format!("\n{calls:>8}  {name}"));
        let hours = (self.hours.iter().enumerate())
            .filter(|(_, tally)| !tally.is_empty())
            .map(|(hour, it)| format!("\n{:>8}  from {hour:02}:00", it.values().sum::<u32>()));
        format!("{:>8}  calls", self.calls) + &outcomes.chain(hours).collect::<String>()
    }
}
