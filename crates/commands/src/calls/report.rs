//! The call log as a spreadsheet, and as counts.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::CALLS_PER_PAGE;
use crate::spreadsheet;
use tipring_call::{CallOutcome, CallRecord};
use tipring_store::{CallCount, LoggedCall, Store};

const HEADINGS: &str = "id date time caller name line flow seconds outcome to transcript";
/// A spreadsheet's cell holds 32,767.
const MAX_CELL_CHARS: usize = 16_000;

pub(super) fn export(store: &Store, serials: &[i64], file: &Path) -> anyhow::Result<()> {
    let page = |serials| {
        store
            .calls_at(serials)?
            .into_iter()
            .map(|call| row(store, call))
            .collect()
    };
    let headings = Vec::from_iter(HEADINGS.split(' ').map(String::from));
    spreadsheet::write(file, &headings, serials.chunks(CALLS_PER_PAGE).map(page))
}

/// The pages' words for an outcome or a remark.
fn in_words(key: &str) -> &str {
    let mut pairs = include_str!("../../../../web/pages/outcomes.js").lines();
    let words = pairs.find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(": "));
    words.map_or(key, |quoted| quoted.trim_matches(['"', ',']))
}

/// As the Calls page has it.
fn outcome(store: &Store, id: &str, outcome: CallOutcome) -> anyhow::Result<String> {
    let (key, voicemail) = (outcome.to_string(), in_words("voicemail"));
    let is_unserved = matches!(outcome, CallOutcome::Missed | CallOutcome::Abandoned);
    Ok(match outcome {
        _ if is_unserved || store.left_by_call(id)?.0.is_empty() => in_words(&key).to_owned(),
        CallOutcome::Transfer => format!("{voicemail}, {}", in_words(&key)),
        _ => voicemail.to_owned(),
    })
}

fn row(store: &Store, LoggedCall { head, record, .. }: LoggedCall) -> anyhow::Result<Vec<String>> {
    let record: CallRecord = serde_json::from_str(&record)?;
    let [date, time] = [0..10, 11..19].map(|part| head.began.get(part).unwrap_or_default());
    let outcome = outcome(store, &head.id, record.outcome)?;
    Ok(vec![
        head.id,
        date.to_owned(),
        time.to_owned(),
        head.caller.unwrap_or_default(),
        head.caller_name.unwrap_or_default(),
        head.line,
        head.flow,
        (record.duration_ms / 1000).to_string(),
        outcome,
        record.to.clone().unwrap_or_default(),
        record.transcript().chars().take(MAX_CELL_CHARS).collect(),
    ])
}

/// Calls by outcome.
type OutcomeCounts = BTreeMap<String, u32>;

#[derive(Default, Serialize)]
pub(super) struct CallStats {
    calls: u32,
    outcomes: OutcomeCounts,
    hours: [OutcomeCounts; 24],
    days: BTreeMap<String, OutcomeCounts>,
}

impl CallStats {
    pub fn of(counts: Vec<CallCount>) -> CallStats {
        let mut stats = CallStats::default();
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
