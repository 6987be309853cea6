//! `tipring flow try`: typed turns through a flow that need not be saved.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use jiff::civil::DateTime;
use serde_json::json;

use super::files::FlowFile;
use crate::{Console, Data, calls, chat, rehearsal};
use tipring_call::Record;
use tipring_flow::Exit;
use tipring_runner::{Arrival, Rehearsal, Script, Simulation};
use tipring_signal::CallerId;

/// Each holds a copy of the site's settings in memory.
const MAX_WAITING: usize = 4;
const PATIENCE: Duration = Duration::from_secs(15 * 60);
/// More transfers or approvals than any call makes.
const MANY: usize = 100;

/// The consoles' calls that wait for their next turn, the oldest first. Going on with one, where replaying
/// would do, keeps its requests from being sent twice and its generated lines from changing.
static WAITING: Mutex<Vec<(String, Simulation)>> = Mutex::new(Vec::new());

fn waiting() -> MutexGuard<'static, Vec<(String, Simulation)>> {
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn take(id: &str) -> Option<Simulation> {
    waiting()
        .extract_if(.., |(kept, _)| kept == id)
        .next()
        .map(|(_, call)| call)
}

fn keep(call: Simulation) -> String {
    let id = format!("{:032x}", rand::random::<u128>());
    let mut all = waiting();
    if all.len() == MAX_WAITING {
        all.remove(0);
    }
    all.push((id.clone(), call));
    let overdue = id.clone();
    tokio::spawn(async move {
        tokio::time::sleep(PATIENCE).await;
        take(&overdue);
    });
    id
}

#[derive(Args)]
pub(crate) struct Trial {
    #[arg(required_unless_present = "resume")]
    file: Option<PathBuf>,
    /// Take it as the flow of this name, whatever the file says
    #[arg(long)]
    name: Option<String>,
    /// A turn of the caller's. Digits are keys, and empty text is silence
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    say: Vec<String>,
    /// The caller's number
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        value_name = "NUMBER"
    )]
    caller_id: String,
    /// The time at the site, such as 2027-01-04T10:00
    #[arg(long)]
    now: Option<DateTime>,
    /// Nobody answers a transfer
    #[arg(long)]
    unanswered: bool,
    /// Staff approve what they are asked. By default nobody decides
    #[arg(long)]
    approved: bool,
    /// Let requests go to any host, not only to this machine
    #[arg(long)]
    live: bool,
    /// From a console, keep the call open, and give an id to resume it by
    #[arg(long)]
    hold: bool,
    /// Go on with a call that is held
    #[arg(long, value_name = "ID", conflicts_with = "file")]
    resume: Option<String>,
}

impl Trial {
    async fn begin(&self, data: &Data, file: PathBuf) -> anyhow::Result<Simulation> {
        let file = FlowFile {
            file,
            name: self.name.clone(),
        };
        let (office, flow) =
            rehearsal::prepare_draft(data, &file.file, file.draft(data)?, false).await?;
        let mut arrival = Arrival::rehearsed(&office, flow, CallerId::new(&self.caller_id, ""));
        if let Some(now) = self.now {
            arrival.began = now.to_zoned_datetime(arrival.began.time_zone().clone())?;
        }
        let many = |wanted| 0..if wanted { MANY } else { 0 };
        let rehearsal = Rehearsal {
            transfers: many(self.unanswered).map(|_| Err(Exit::NoAnswer)).collect(),
            script: Script {
                approvals: many(self.approved).map(|_| Some(true)).collect(),
                ..Script::default()
            },
            mute: true,
        };
        Ok(Simulation::begin(office.for_rehearsal(self.live)?, arrival, rehearsal).await)
    }

    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        anyhow::ensure!(
            !self.hold || data.remote.is_some(),
            "only a console can hold a call; use `tipring chat`"
        );
        let mut call = match &self.file {
            Some(file) => self.begin(data, file.clone()).await?,
            None => (self.resume.as_deref().and_then(take))
                .context("that test call has lapsed; start another")?,
        };
        for line in &self.say {
            if !call.is_over() {
                chat::type_in(&mut call, line).await;
            }
        }
        let (record, id) = match self.hold && !call.is_over() {
            true => (call.record().clone(), Some(keep(call))),
            false => (call.hang_up().await, None),
        };
        if !console.is_json {
            calls::transcript(&record, "", console)?;
            return Ok(id
                .iter()
                .try_for_each(|id| console.line(format_args!("   held: {id}")))?);
        }
        let Record { links, .. } = &record;
        let mut item = json!(record);
        (item["links"], item["held"]) = (json!(links), json!(id));
        Ok(console.json(&item)?)
    }
}
