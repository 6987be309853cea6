//! Carries out one call's actions. The daemon, `flow test` and chat all run calls through it.

mod extract;
mod handover;
mod jobs;
mod knowledge;
mod live;
mod office;
mod seats;
mod settings;
mod simulated;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use jiff::ZonedDateTime;
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinHandle, JoinSet};

use crate::call::{Action, Call, Event, JobId, Record, Wire};
use crate::flow::{Flow, Occasion, Transfer, Walk};
use crate::line::Abilities;
use crate::signal::CallerId;
use crate::store::{CallHead, Store};
use jobs::Jobs;
pub use live::converse;
pub use office::Office;
pub use seats::{Seat, Seats};
pub use settings::{Settings, SettingsError};
pub use simulated::Simulation;

/// A call that is about to begin.
pub struct Arrival {
    pub flow: Arc<Flow>,
    pub flow_version: u32,
    pub line: String,
    pub caller: CallerId,
    pub began: ZonedDateTime,
    pub abilities: Abilities,
    pub dialled: Option<String>,
    pub seat: Seat,
}

/// Where a call's sound and signalling go.
trait Outlet {
    fn play(&mut self, samples: &[i16]);
    fn flush(&mut self);
    fn flash(&mut self);
    /// Gives the result if it is known at once.
    fn refer(&mut self, transfer: &Transfer) -> Option<Event>;
}

struct Runner {
    call: Call,
    jobs: Jobs,
    running: JoinSet<Event>,
    aborts: HashMap<JobId, AbortHandle>,
    log: watch::Sender<Record>,
    logger: JoinHandle<()>,
}

impl Runner {
    fn new(office: Office, arrival: Arrival, voiced: bool) -> Runner {
        let Arrival {
            flow,
            flow_version,
            line,
            caller,
            began,
            abilities,
            dialled,
            seat,
        } = arrival;
        let head = Arc::new(CallHead {
            id: format!(
                "{}-{:06x}",
                began.strftime("%Y%m%d-%H%M%S"),
                rand::random::<u32>() >> 8
            ),
            began: began.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
            line,
            flow: flow.name.clone(),
            flow_version,
            caller: caller.number.clone(),
            caller_name: caller.name.clone(),
        });
        let occasion = Occasion {
            site: office.settings.site.clone(),
            call_id: head.id.clone(),
            caller_number: caller.number,
            caller_name: caller.name,
            began,
            can_transfer: abilities.flash || abilities.refer,
            dialled,
            keypad_only: seat.is_keypad_only(),
        };
        let call = Call::new(
            Walk::new(flow, occasion),
            Wire {
                country: office.settings.line.country,
                refer: abilities.refer,
            },
        );
        let (log, records) = watch::channel(call.record().clone());
        let logger = tokio::spawn(keep_log(office.store.clone(), head.clone(), records));
        Runner {
            call,
            jobs: Jobs {
                office,
                head,
                voiced,
                seat,
            },
            running: JoinSet::new(),
            aborts: HashMap::new(),
            log,
            logger,
        }
    }

    fn handle(&mut self, event: Event, outlet: &mut impl Outlet) {
        self.call.handle(event);
        self.act(outlet);
    }

    fn act(&mut self, outlet: &mut impl Outlet) {
        while let Some(action) = self.call.poll() {
            match action {
                Action::Play(samples) => outlet.play(&samples),
                Action::Flush => outlet.flush(),
                Action::Flash => outlet.flash(),
                Action::Refer(transfer) => outlet
                    .refer(&transfer)
                    .into_iter()
                    .for_each(|event| self.call.handle(event)),
                Action::Start {
                    id,
                    turn,
                    urgency,
                    job,
                } => {
                    let (jobs, started) = (self.jobs.clone(), Instant::now());
                    let abort = self.running.spawn(async move {
                        let result = jobs.run(job, turn, urgency).await;
                        Event::Done {
                            job: id,
                            took_ms: started.elapsed().as_millis() as u64,
                            result,
                        }
                    });
                    self.aborts.insert(id, abort);
                }
                Action::Cancel(id) => self.aborts.remove(&id).iter().for_each(AbortHandle::abort),
                Action::Log => drop(self.log.send_replace(self.call.record().clone())),
            }
        }
    }

    /// The next job to finish, or `None` if none is running. Safe to cancel.
    async fn finished_job(&mut self) -> Option<Event> {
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

    /// Waits for the log to be written.
    async fn finish(self) -> Record {
        drop((self.log, self.running));
        if let Err(error) = self.logger.await {
            tracing::error!("a call's log was lost: {error}");
        }
        self.call.record().clone()
    }
}

/// Writes each new state of the record, away from the call's own task.
async fn keep_log(store: Store, head: Arc<CallHead>, mut records: watch::Receiver<Record>) {
    loop {
        let record =
            serde_json::to_string(&*records.borrow_and_update()).expect("a record is plain data");
        let head = head.clone();
        if let Err(error) = store.run(move |store| store.log_call(&head, &record)).await {
            tracing::error!("cannot log the call: {error}");
        }
        if records.changed().await.is_err() {
            return;
        }
    }
}
