//! A call on a real line, in real time.

use tokio::sync::watch;

use super::handover::{self, Borrowed, Handover};
use super::{Arrival, Office, Outlet, Runner};
use tipring_call::{Event, Record};
use tipring_flow::Transfer;
use tipring_line::{End, Leg, LegEvent};

/// A leg as its call sees it.
struct Live {
    leg: Leg,
    /// A transfer that the call has asked for, and that has not begun.
    wanted: Option<Transfer>,
    borrowed: Borrowed,
}

impl Outlet for Live {
    fn play(&mut self, samples: &[i16]) {
        self.leg.play(samples);
    }

    fn flush(&mut self) {
        self.leg.flush();
    }

    fn flash(&mut self) {
        self.leg.flash();
    }

    fn refer(&mut self, transfer: &Transfer) -> Option<Event> {
        self.wanted = Some(transfer.clone());
        None
    }
}

impl Live {
    async fn next(&mut self) -> Event {
        match self.leg.next().await {
            LegEvent::Audio {
                at_sample,
                heard,
                played,
                taken_samples,
            } => Event::Audio {
                at_sample,
                heard,
                played,
                taken_samples: taken_samples.saturating_sub(self.borrowed.played_samples),
            },
            LegEvent::Key(key) => Event::Key(key),
            LegEvent::Flashed { ok } => Event::Flashed { ok },
            LegEvent::Ended(end) => Event::Ended {
                by_caller: end == End::CallerHungUp,
            },
        }
    }
}

/// Runs a call on a real line until it ends, or until `stop` turns true.
/// A call that was put through by a bridge is logged at once, and carried until someone hangs up.
/// `leaving` sees the record before the line is freed, and so before any after-call work.
pub async fn converse(
    office: Office,
    arrival: Arrival,
    leg: Leg,
    mut stop: watch::Receiver<bool>,
    leaving: impl FnOnce(&Record),
) -> Record {
    let mut runner = Runner::new(office.clone(), arrival, true, None).await;
    let mut live = Live {
        leg,
        wanted: None,
        borrowed: Borrowed::default(),
    };
    runner.act(&mut live);
    let (mut connected, mut bridged) = (true, None);
    let mut posting = office.board.post(&runner.jobs.head);
    while !runner.call.is_over() {
        posting.show(&runner.call.record().turns);
        let event = if let Some(transfer) = live.wanted.take() {
            let handover = tokio::select! {
                handover = handover::attempt(&office, &mut live.leg, &transfer, &mut live.borrowed) => handover,
                _ = stop.wait_for(|stop| *stop) => Handover::Ended(End::DeviceLost),
            };
            let at_sample = live.borrowed.at_sample;
            runner.handle(Event::Waited { at_sample }, &mut live);
            match handover {
                Handover::Done(other) => {
                    bridged = other;
                    Event::Referred(Ok(()))
                }
                Handover::Failed(exit) => Event::Referred(Err(exit)),
                Handover::Ended(end) => Event::Ended {
                    by_caller: end == End::CallerHungUp,
                },
            }
        } else {
            tokio::select! {
                biased;
                Some(event) = runner.finished_job() => event,
                event = live.next(), if connected => event,
                _ = stop.wait_for(|stop| *stop), if connected => Event::Ended { by_caller: false },
                else => break,
            }
        };
        connected &= !matches!(event, Event::Ended { .. });
        runner.handle(event, &mut live);
    }
    leaving(runner.call.record());
    let mut is_logged = runner.keeper.is_logged.clone();
    let carried = async {
        let (leg, _on_the_line) = (live.leg, posting);
        match bridged {
            Some(other) => tokio::select! {
                () = handover::bridge([leg, *other]) => {}
                _ = stop.wait_for(|stop| *stop) => {}
            },
            None => drop(leg),
        }
        // Pages read the log when a call leaves the board.
        let _unlogged = is_logged.wait_for(|is_logged| *is_logged).await.is_err();
    };
    tokio::join!(biased; carried, runner.finish()).1
}
