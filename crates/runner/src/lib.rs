//! Does the I/O for a call: runs the actions of the pure `Call` state machine, and feeds the results back.
//! The daemon, `flow test` and chat all run calls through it.

mod call_setup;
mod call_writer;
mod engine_slots;
mod jobs;
mod live_call;
mod live_state;
mod open_call;
mod services;
mod settings;
mod simulated_call;
mod sip_transfer;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::task::{AbortHandle, JoinSet};

pub use call_setup::{CallOrigin, CallSetup};
use call_writer::{CallWriter, WriteJob};
pub use engine_slots::{EngineSlot, EngineSlots};
pub use jobs::ScriptedResults;
use jobs::{CallShared, JobRunner};
pub use live_call::run_call;
pub use live_state::{LiveCall, LiveSnapshot, LiveState};
pub use services::{Alarm, EMERGENCY, HEARING_ALARM, Services, Transcriber};
pub use settings::{Settings, SettingsError, StaffSettings, WebSettings};
pub use simulated_call::{PlayedSound, SimulatedCall, SimulationOptions};
use tipring_call::{Call, CallAction, CallEvent, CallJob, CallRecord, JobId};
use tipring_flow::TransferRequest;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where a call's sound and signalling go.
trait LineOutput {
    fn play(&mut self, samples: &[i16]);
    fn flush(&mut self);
    fn flash(&mut self);
    /// Gives the result if it is known at once.
    fn refer(&mut self, transfer: &TransferRequest) -> Option<CallEvent>;
}

/// A call, with the jobs that it has started.
struct Runner {
    call: Call,
    jobs: JobRunner,
    running: JoinSet<CallEvent>,
    aborts: HashMap<JobId, AbortHandle>,
    writer: CallWriter,
    /// When the caller last paused, until they hear something. The engines serve the longest wait first.
    waiting_since: Option<Instant>,
}

impl Runner {
    /// With scripted results, the call is a simulation.
    async fn new(
        services: Services,
        setup: CallSetup,
        needs_audio: bool,
        script: Option<ScriptedResults>,
    ) -> Runner {
        let (head, engine_slot) = (Arc::new(setup.call_head()), setup.engine_slot.clone());
        services.live_state.add_unfinished(&head);
        let call = setup.into_call(&services, head.id.clone()).await;
        let jobs = JobRunner {
            services,
            head,
            needs_audio,
            engine_slot,
            shared: Arc::new(CallShared::new(script)),
        };
        let mut writer_jobs = jobs.clone();
        writer_jobs.engine_slot = EngineSlot::default();
        let writer = CallWriter::start(writer_jobs, call.record().clone());
        Runner {
            call,
            jobs,
            running: JoinSet::new(),
            aborts: HashMap::new(),
            waiting_since: None,
            writer,
        }
    }

    fn handle(&mut self, event: CallEvent, line: &mut impl LineOutput) {
        self.call.handle(event);
        if self.call.awaits_speech() && self.jobs.engine_slot.claim() {
            self.call.handle(CallEvent::SpeechRestored);
        }
        self.run_actions(line);
    }

    fn run_actions(&mut self, line: &mut impl LineOutput) {
        while let Some(action) = self.call.poll() {
            match action {
                CallAction::Play(samples) => {
                    self.waiting_since = None;
                    line.play(&samples);
                }
                CallAction::Flush => line.flush(),
                CallAction::Flash => line.flash(),
                CallAction::Refer(transfer) => {
                    if let Some(event) = line.refer(&transfer) {
                        self.call.handle(event);
                    }
                }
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
                CallAction::Background(effect) => self.writer.enqueue(WriteJob::Effect(effect)),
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

    /// Waits until all the work that the call has started is done and stored.
    async fn finish(self) -> CallRecord {
        drop((self.running, self.jobs));
        let (record, after_call) = (self.call.record().clone(), self.call.after_call());
        self.writer.finish(record, after_call).await
    }
}
