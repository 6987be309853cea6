//! `tipring calls`.

use std::io;
use std::path::PathBuf;

use clap::Subcommand;
use serde::Serialize;

use super::{Console, Data, sound};
use crate::call::{Record, Stages};
use crate::store::{CallHead, LoggedCall};

#[derive(Subcommand)]
pub(super) enum Command {
    /// List calls, oldest first
    List {
        /// Only the latest N
        #[arg(long, value_name = "N")]
        last: Option<u32>,
    },
    /// Show a call's transcript, path, variables and timings
    Show { id: String },
    /// Write a call's recording to a file
    Recording {
        id: String,
        #[arg(value_name = "FILE.wav")]
        file: PathBuf,
    },
}

#[derive(Serialize)]
struct Whole {
    #[serde(flatten)]
    head: CallHead,
    #[serde(flatten)]
    record: Record,
}

impl Whole {
    fn read(call: LoggedCall) -> serde_json::Result<Whole> {
        Ok(Whole {
            record: serde_json::from_str(&call.record)?,
            head: call.head,
        })
    }

    fn summary(&self) -> String {
        let (
            CallHead {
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
    pub fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        let store = data.read()?;
        match self {
            Command::List { last } => {
                let mut serial = last.map_or(Ok(0), |count| store.serial_before_last(count))?;
                while let page @ [.., final_call] = &store.calls_after(serial)?[..] {
                    serial = final_call.serial;
                    for call in page {
                        let call = Whole::read(call.clone())?;
                        console.item(&call, Whole::summary)?;
                    }
                }
            }
            Command::Recording { id, file } => {
                sound::write_mulaw(&data.path(&file)?, store.recording(&id)?)?
            }
            Command::Show { id } => {
                let call = Whole::read(store.call(&id)?)?;
                console.item(&call, Whole::summary)?;
                if !console.is_json {
                    transcript(&call.record, "", console)?;
                }
            }
        }
        Ok(())
    }
}

fn outcome(record: &Record) -> String {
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

pub(super) fn transcript(record: &Record, indent: &str, console: &mut Console) -> io::Result<()> {
    for (index, turn) in record.turns.iter().enumerate() {
        if index > 0 {
            console.line(format_args!(
                "{indent} caller: {}",
                turn.heard.as_deref().unwrap_or("(silence)")
            ))?;
        }
        if let Some(latency_ms) = turn.latency_ms.filter(|latency_ms| *latency_ms > 0) {
            let Stages {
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
    ending(record, indent, console)
}

pub(super) fn ending(record: &Record, indent: &str, console: &mut Console) -> io::Result<()> {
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
