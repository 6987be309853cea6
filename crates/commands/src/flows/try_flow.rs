//! `tipring flow try`: puts typed turns through a flow file. The editor's Test panel holds the call between turns.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::civil::DateTime;
use tipring_call::CallRecord;
use tipring_flow::Exit;
use tipring_runner::{ScriptedResults, SimulatedCall, SimulationOptions};
use tipring_signal::CallerId;

use super::flow_file::FlowFile;
use super::simulation::{self, call_setup, play_typed_turn};
use crate::calls;
use crate::prelude::*;

/// Each holds a copy of the site's settings in memory.
const MAX_HELD_CALLS: usize = 4;
const HOLD_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// More transfers or approvals than any call makes.
const SCRIPTED_RESULTS: usize = 100;
/// The Test panel has a checkbox where a command line has `--live`.
const PAGE_LIVE_ADVICE: &str = "you can allow that under About the call";

/// The calls that wait for their next turn, the oldest first.
/// Replaying a call instead would send its requests twice, and change its generated lines.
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

#[derive(Serialize, JsonSchema)]
pub(super) struct TestCall {
    #[serde(flatten)]
    record: CallRecord,
    /// The links taken, as node and label.
    links: Vec<(String, String)>,
    /// The id to resume the call by, unless it is over.
    held: Option<String>,
}

impl TryFlow {
    async fn begin(&self, data: &SiteData, file: PathBuf, is_page: bool) -> Result<SimulatedCall> {
        let name = self.name.clone();
        let (services, flow) = simulation::prepare(data, &FlowFile { file, name }, false).await?;
        let caller = CallerId::new(&self.caller_id, "");
        let setup = call_setup(&services, flow, caller, self.now)?;
        let many = |wanted| 0..if wanted { SCRIPTED_RESULTS } else { 0 };
        let options = SimulationOptions {
            transfers: many(self.unanswered).map(|_| Err(Exit::NoAnswer)).collect(),
            script: ScriptedResults {
                approvals: many(self.approved).map(|_| Some(true)).collect(),
                ..ScriptedResults::default()
            },
            mute: true,
        };
        let mut services = services.for_rehearsal(self.live)?;
        if is_page && !self.live {
            services.connect = services.connect.loopback_only(PAGE_LIVE_ADVICE);
        }
        Ok(SimulatedCall::begin(services, setup, options).await)
    }

    pub(super) async fn execute(self, data: &SiteData, out: &mut Output<TestCall>) -> Result<()> {
        ensure!(
            !self.hold || data.remote.is_some(),
            "only a console can hold a call; use `tipring chat`"
        );
        let mut call = match &self.file {
            Some(file) => self.begin(data, file.clone(), out.notes.is_some()).await?,
            None => (self.resume.as_deref().and_then(take_held_call))
                .context("that test call has lapsed; start another")?,
        };
        for line in &self.say {
            if !call.is_over() {
                play_typed_turn(&mut call, line).await;
            }
        }
        let (record, held) = match self.hold && !call.is_over() {
            true => (call.record().clone(), Some(hold_call(call))),
            false => (call.hang_up().await, None),
        };
        if out.is_json {
            let links = record.links.clone();
            return Ok(out.json(&TestCall {
                record,
                links,
                held,
            })?);
        }
        calls::print_transcript(&record, "", out)?;
        Ok(held.map_or(Ok(()), |id| out.line(format_args!("   held: {id}")))?)
    }
}
