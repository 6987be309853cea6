//! Carries out one call's actions. The daemon, `flow test` and chat all run calls through it.

mod alarms;
mod call_setup;
mod call_writer;
mod effects;
mod emergency;
mod engine_slots;
mod extract;
mod foreign_knowledge;
mod inbox;
mod jobs;
mod knowledge;
mod live_call;
mod live_state;
mod notices;
mod open_call;
mod services;
mod settings;
mod simulated_call;
mod sip_transfer;
mod staff_menu;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use tokio::task::{AbortHandle, JoinSet};

pub use alarms::{Alarm, Alarms, EMERGENCY};
pub use call_setup::{CallOrigin, CallSetup};
use call_writer::{CallWriter, WriteJob};
use effects::CallShared;
pub use effects::ScriptedResults;
pub use engine_slots::{EngineSlot, EngineSlots};
use jobs::JobRunner;
pub use live_call::run_call;
pub use live_state::{LiveCall, LiveSnapshot, LiveState};
pub use notices::{StaffSettings, Wakeups};
pub use services::Services;
pub use settings::{Settings, SettingsError, WebSettings};
pub use simulated_call::{SimulatedCall, SimulationOptions};
use tipring_call::{Call, CallAction, CallEvent, CallJob, CallRecord, JobId};
use tipring_flow::TransferRequest;

/// Where a call's sound and signalling go.
trait LineOutput {
    fn play(&mut self, samples: &[i16]);
    fn flush(&mut self);
    fn flash(&mut self);
    /// Gives the result if it is known at once.
    fn refer(&mut self, transfer: &TransferRequest) -> Option<CallEvent>;
}

struct Runner {
    call: Call,
    jobs: JobRunner,
    running: JoinSet<CallEvent>,
    aborts: HashMap<JobId, AbortHandle>,
    writer: CallWriter,
    /// When the caller last paused, until they hear something.
    waiting_since: Option<Instant>,
}

impl Runner {
    /// With a script, the call is a rehearsal.
    async fn new(
        services: Services,
        arrival: CallSetup,
        needs_audio: bool,
        script: Option<ScriptedResults>,
    ) -> Runner {
        let (head, engine_slot) = (Arc::new(arrival.call_head()), arrival.engine_slot.clone());
        let call = arrival.into_call(&services, head.id.clone()).await;
        let jobs = JobRunner {
            services,
            head,
            needs_audio,
            engine_slot,
            shared: Arc::new(CallShared::new(script)),
        };
        let writer = CallWriter::start(
            JobRunner {
                engine_slot: EngineSlot::default(),
                ..jobs.clone()
            },
            call.record().clone(),
        );
        Runner {
            call,
            jobs,
            running: JoinSet::new(),
            aborts: HashMap::new(),
            waiting_since: None,
            writer,
        }
    }

    fn handle(&mut self, event: CallEvent, outlet: &mut impl LineOutput) {
        self.call.handle(event);
        self.run_actions(outlet);
    }

    fn run_actions(&mut self, outlet: &mut impl LineOutput) {
        while let Some(action) = self.call.poll() {
            match action {
                CallAction::Play(samples) => {
                    self.waiting_since = None;
                    outlet.play(&samples);
                }
                CallAction::Flush => outlet.flush(),
                CallAction::Flash => outlet.flash(),
                CallAction::Refer(transfer) => outlet
                    .refer(&transfer)
                    .into_iter()
                    .for_each(|event| self.call.handle(event)),
                CallAction::Start {
                    id,
                    turn,
                    urgency,
                    job,
                } => {
                    let (mut jobs, started) = (self.jobs.clone(), Instant::now());
                    if matches!(job, CallJob::Hear { .. }) {
                        self.waiting_since = Some(started);
                    }
                    jobs.services.engines = jobs.services.engines.waiting_since(self.waiting_since);
                    let abort = self.running.spawn(async move {
                        let result = jobs.run(job, turn, urgency).await;
                        CallEvent::Done {
                            job: id,
                            took_ms: started.elapsed().as_millis() as u64,
                            result,
                        }
                    });
                    self.aborts.insert(id, abort);
                }
                CallAction::Cancel(id) => {
                    self.aborts.remove(&id).iter().for_each(AbortHandle::abort)
                }
                CallAction::Do(deed) => self.writer.enqueue(WriteJob::Effect(deed)),
                CallAction::SaveRecording(samples) => {
                    self.writer.enqueue(WriteJob::Recording(samples))
                }
                CallAction::Log => self.writer.log(self.call.record(), self.call.request()),
            }
        }
    }

    /// The next job to finish, or `None` if none is running. Safe to cancel.
    async fn next_finished_job(&mut self) -> Option<CallEvent> {
        loop {
            match self.running.join_next().await? {
                Ok(event) => {
                    self.aborts.retain(|_, abort| !abort.is_finished());
                    return Some(event);
                }
                Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
                Err(_) => {}
            }
        }
    }

    /// Waits for all that the call has set going to be done and stored.
    async fn finish(self) -> CallRecord {
        drop((self.running, self.jobs));
        self.writer
            .finish(self.call.record().clone(), self.call.after_call())
            .await
    }
}
