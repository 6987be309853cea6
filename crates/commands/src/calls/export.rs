//! `tipring calls export`: the call log as a spreadsheet, with the labels for outcomes that the pages use too.

use std::path::Path;

use anyhow::Result;
use tipring_call::{CallOutcome, CallRecord};
use tipring_store::{LoggedCall, Store};

use crate::spreadsheet;

const HEADINGS: &str = "id date time caller name line flow seconds outcome to transcript";
/// A spreadsheet's cell holds 32,767.
const MAX_CELL_CHARS: usize = 16_000;
/// In the order in which pages list them. `tsc` fails if an outcome is missing.
const OUTCOME_LABELS: [(CallOutcome, &str); 7] = [
    (CallOutcome::Transfer, "Put through"),
    (CallOutcome::Hangup, "Said goodbye"),
    (CallOutcome::CallerHungUp, "Caller hung up"),
    (CallOutcome::Missed, "Missed"),
    (CallOutcome::Abandoned, "Gave up waiting"),
    (CallOutcome::NotAnswered, "Not answered"),
    (CallOutcome::Unfinished, "Unfinished"),
];
/// Shown beside a call's outcome, or in its place.
const VOICEMAIL_LABEL: &str = "Left a message";

/// Each page is the serial numbers of calls that are read together.
pub(super) fn write<'a>(
    store: &Store,
    pages: impl Iterator<Item = &'a [i64]>,
    file: &Path,
) -> Result<()> {
    let rows = |serials| {
        let calls = store.calls_at(serials)?.into_iter();
        calls.map(|call| row(store, call)).collect()
    };
    let headings = Vec::from_iter(HEADINGS.split(' ').map(String::from));
    spreadsheet::write(file, &headings, pages.map(rows))
}

/// The same words as the Calls page's badges.
fn outcome_cell(store: &Store, id: &str, outcome: CallOutcome) -> Result<String> {
    let found = OUTCOME_LABELS.iter().find(|it| it.0 == outcome);
    let label = found.map_or_else(|| outcome.to_string(), |it| it.1.to_owned());
    let is_unserved = matches!(outcome, CallOutcome::Missed | CallOutcome::Abandoned);
    Ok(match outcome {
        _ if is_unserved || store.left_by_call(id)?.0.is_empty() => label,
        CallOutcome::Transfer => format!("{VOICEMAIL_LABEL}, {label}"),
        _ => VOICEMAIL_LABEL.to_owned(),
    })
}

fn row(store: &Store, LoggedCall { head, record, .. }: LoggedCall) -> Result<Vec<String>> {
    let record: CallRecord = serde_json::from_str(&record)?;
    let [date, time] = [0..10, 11..19].map(|part| head.began.get(part).unwrap_or_default());
    let outcome = outcome_cell(store, &head.id, record.outcome)?;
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

#[test]
fn page_types_have_the_outcome_labels() {
    let labels =
        String::from_iter(OUTCOME_LABELS.map(|(it, label)| format!("  {it}: {label:?},\n")));
    let text = format!(
        r#"// The labels for how a call ended. Generated from crates/commands/src/calls/export.rs: do not edit.

/** @type {{Record<import("../lib/command-types.js").CallOutcome, string> & Record<string, string>}} */
export const OUTCOMES = {{
{labels}}};

export const VOICEMAIL = {VOICEMAIL_LABEL:?};
"#
    );
    crate::framework::page_types::check_generated("web/pages/outcomes.js", &text);
}
