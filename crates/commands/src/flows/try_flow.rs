//! `tipring flow try`: typed turns through a flow that need not be saved.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use jiff::civil::DateTime;
use serde_json::json;

use super::files::FlowFile;
use crate::{CommandIo, SiteData, calls, chat, rehearsal};
use tipring_call::CallRecord;
use tipring_flow::Exit;
use tipring_runner::{CallSetup, ScriptedResults, SimulatedCall, SimulationOptions};
use tipring_signal::CallerId;

/// Each holds a copy of the site's settings in memory.
const MAX_HELD_CALLS: usize = 4;
const HOLD_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// More transfers or approvals than any call makes.
const SCRIPTED_RESULTS: usize = 100;

/// The consoles' calls that wait for their next turn, the oldest first. Going on with one, where replaying
/// would do, keeps its requests from being sent twice and its generated lines from changing.
static HELD_CALLS: Mutex<Vec<(String, SimulatedCall)>> = Mutex::new(Vec::new());

fn held_calls() -> MutexGuard<'static, Vec<(String, SimulatedCall)>> {
    HELD_CALLS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn take_held_call(id: &str) -> Option<SimulatedCall> {
    held_calls()
        .extract_if(.., |(kept, _)| kept == id)
        .next()
        .map(|(_, call)| call)
}

fn hold_call(call: SimulatedCall) -> String {
    let id = format!("{:032x}", rand::random::<u128>());
    let mut all = held_calls();
    if all.len() == MAX_HELD_CALLS {
        all.remove(0);
    }
    all.push((id.clone(), call));
    let overdue = id.clone();
    tokio::spawn(async move {
        tokio::time::sleep(HOLD_TIMEOUT).await;
        take_held_call(&overdue);
    });
    id
}

#[derive(Args)]
pub(crate) struct TryFlow {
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

impl TryFlow {
    async fn begin(&self, data: &SiteData, file: PathBuf) -> anyhow::Result<SimulatedCall> {
        let file = FlowFile {
            file,
            name: self.name.clone(),
        };
        let (services, flow) =
            rehearsal::prepare_draft(data, &file.file, file.draft(data)?, false).await?;
        let mut arrival = CallSetup::rehearsed(&services, flow, CallerId::new(&self.caller_id, ""));
        if let Some(now) = self.now {
            arrival.began = now.to_zoned_datetime(arrival.began.time_zone().clone())?;
        }
        let many = |wanted| 0..if wanted { SCRIPTED_RESULTS } else { 0 };
        let rehearsal = SimulationOptions {
            transfers: many(self.unanswered).map(|_| Err(Exit::NoAnswer)).collect(),
            script: ScriptedResults {
                approvals: many(self.approved).map(|_| Some(true)).collect(),
                ..ScriptedResults::default()
            },
            mute: true,
        };
        Ok(SimulatedCall::begin(services.for_rehearsal(self.live)?, arrival, rehearsal).await)
    }

    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        anyhow::ensure!(
            !self.hold || data.remote.is_some(),
            "only a console can hold a call; use `tipring chat`"
        );
        let mut call = match &self.file {
            Some(file) => self.begin(data, file.clone()).await?,
            None => (self.resume.as_deref().and_then(take_held_call))
                .context("that test call has lapsed; start another")?,
        };
        for line in &self.say {
            if !call.is_over() {
                chat::play_typed_turn(&mut call, line).await;
            }
        }
        let (record, id) = match self.hold && !call.is_over() {
            true => (call.record().clone(), Some(hold_call(call))),
            false => (call.hang_up().await, None),
        };
        if !console.is_json {
            calls::print_transcript(&record, "", console)?;
            return Ok(id
                .iter()
                .try_for_each(|id| console.line(format_args!("   held: {id}")))?);
        }
        let CallRecord { links, .. } = &record;
        let mut item = json!(record);
        (item["links"], item["held"]) = (json!(links), json!(id));
        Ok(console.json(&item)?)
    }
}
