//! Carries out one call's actions. The daemon, `flow test` and chat all run calls through it.

mod alarms;
mod alert;
mod arrival;
mod board;
mod effects;
mod extract;
mod foreign_knowledge;
mod handover;
mod inbox;
mod jobs;
mod keeper;
mod knowledge;
mod live;
mod notices;
mod office;
mod request;
mod seats;
mod settings;
mod simulated;
mod staff;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use tokio::task::{AbortHandle, JoinSet};

pub use alarms::{Alarm, Alarms, EMERGENCY};
pub use arrival::{Arrival, Origin};
pub use board::{Board, Glance, LiveCall};
pub use effects::Script;
use effects::Shared;
use jobs::Jobs;
use keeper::{Chore, Keeper};
pub use live::converse;
pub use notices::{Bells, Staff};
pub use office::Office;
pub use seats::{Seat, Seats};
pub use settings::{Settings, SettingsError, WebSettings};
pub use simulated::{Rehearsal, Simulation};
use tipring_call::{Action, Call, Event, Job, JobId, Record};
use tipring_flow::Transfer;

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
    keeper: Keeper,
    /// When the caller last paused, until they hear something.
    waiting_since: Option<Instant>,
}

impl Runner {
    /// With a script, the call is a rehearsal.
    async fn new(office: Office, arrival: Arrival, voiced: bool, script: Option<Script>) -> Runner {
        let (head, seat) = (Arc::new(arrival.head()), arrival.seat.clone());
        let call = arrival.begin(&office, head.id.clone()).await;
        let jobs = Jobs {
            office,
            head,
            voiced,
            seat,
            shared: Arc::new(Shared::new(script)),
        };
        let keeper = Keeper::start(
            Jobs {
                seat: Seat::default(),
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
            keeper,
        }
    }

    fn handle(&mut self, event: Event, outlet: &mut impl Outlet) {
        self.call.handle(event);
        self.act(outlet);
    }

    fn act(&mut self, outlet: &mut impl Outlet) {
        while let Some(action) = self.call.poll() {
            match action {
                Action::Play(samples) => {
                    self.waiting_since = None;
                    outlet.play(&samples);
                }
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
                    let (mut jobs, started) = (self.jobs.clone(), Instant::now());
                    if matches!(job, Job::Hear { .. }) {
                        self.waiting_since = Some(started);
                    }
                    jobs.office.engines = jobs.office.engines.waiting_since(self.waiting_since);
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
                Action::Do(deed) => self.keeper.take(Chore::Deed(deed)),
                Action::Keep(samples) => self.keeper.take(Chore::Recording(samples)),
                Action::Log => self.keeper.log(self.call.record(), self.call.request()),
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

    /// Waits for all that the call has set going to be done and stored.
    async fn finish(self) -> Record {
        drop((self.running, self.jobs));
        self.keeper
            .finish(self.call.record().clone(), self.call.after_call())
            .await
    }
}
