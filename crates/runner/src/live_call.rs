//! Runs a call on a real line, in real time.

use tokio::sync::watch;

use super::sip_transfer::{self, LegUsage, TransferResult};
use super::{CallSetup, LineOutput, Runner, Services};
use tipring_call::{CallEvent, CallRecord};
use tipring_flow::TransferRequest;
use tipring_line::{Leg, LegEnd, LegEvent};

/// A leg, with the state of any SIP transfer on it.
struct LiveLeg {
    leg: Leg,
    /// A transfer that the call has asked for, and that has not begun.
    pending_transfer: Option<TransferRequest>,
    usage: LegUsage,
}

impl LineOutput for LiveLeg {
    fn play(&mut self, samples: &[i16]) {
        self.leg.play(samples);
    }

    fn flush(&mut self) {
        self.leg.flush();
    }

    fn flash(&mut self) {
        self.leg.flash();
    }

    fn refer(&mut self, transfer: &TransferRequest) -> Option<CallEvent> {
        self.pending_transfer = Some(transfer.clone());
        None
    }
}

impl LiveLeg {
    async fn next(&mut self) -> CallEvent {
        match self.leg.next().await {
            LegEvent::Audio {
                at_sample,
                heard,
                played,
                taken_samples,
            } => CallEvent::Audio {
                at_sample,
                heard,
                played,
                taken_samples: taken_samples.saturating_sub(self.usage.played_samples),
            },
            LegEvent::Key(key) => CallEvent::Key(key),
            LegEvent::Flashed { ok } => CallEvent::Flashed { ok },
            LegEvent::Ended(end) => CallEvent::Ended {
                by_caller: end == LegEnd::CallerHungUp,
            },
        }
    }
}

/// Runs a call on a real line until it ends, or until `stop` turns true.
/// A call that was put through by a bridge is logged at once, and carried until someone hangs up.
/// `on_end` sees the record before the line is freed, and so before any after-call work.
pub async fn run_call(
    services: Services,
    setup: CallSetup,
    leg: Leg,
    mut stop: watch::Receiver<bool>,
    on_end: impl FnOnce(&CallRecord),
) -> CallRecord {
    let mut runner = Runner::new(services.clone(), setup, true, None).await;
    let mut live = LiveLeg {
        leg,
        pending_transfer: None,
        usage: LegUsage::default(),
    };
    runner.run_actions(&mut live);
    let (mut connected, mut bridged) = (true, None);
    let mut live_entry = services.live_state.add_call(&runner.jobs.head);
    while !runner.call.is_over() {
        live_entry.update_turns(&runner.call.record().turns);
        let event = if let Some(transfer) = live.pending_transfer.take() {
            let result = tokio::select! {
                result = sip_transfer::transfer(&services, &mut live.leg, &transfer, &mut live.usage) => result,
                _ = stop.wait_for(|stop| *stop) => TransferResult::Ended(LegEnd::DeviceLost),
            };
            let at_sample = live.usage.at_sample;
            runner.handle(CallEvent::TimePassed { at_sample }, &mut live);
            match result {
                TransferResult::Done(other) => {
                    bridged = other;
                    CallEvent::Referred(Ok(()))
                }
                TransferResult::Failed(exit) => CallEvent::Referred(Err(exit)),
                TransferResult::Ended(end) => CallEvent::Ended {
                    by_caller: end == LegEnd::CallerHungUp,
                },
            }
        } else {
            tokio::select! {
                biased;
                Some(event) = runner.next_finished_job() => event,
                event = live.next(), if connected => event,
                _ = stop.wait_for(|stop| *stop), if connected => CallEvent::Ended { by_caller: false },
                else => break,
            }
        };
        connected &= !matches!(event, CallEvent::Ended { .. });
        runner.handle(event, &mut live);
    }
    on_end(runner.call.record());
    let mut is_logged = runner.writer.is_logged.clone();
    let carried = async {
        let (leg, _on_the_line) = (live.leg, live_entry);
        match bridged {
            Some(other) => tokio::select! {
                () = sip_transfer::bridge([leg, *other]) => {}
                _ = stop.wait_for(|stop| *stop) => {}
            },
            None => drop(leg),
        }
        // Pages read the log when a call leaves the live state.
        let _unlogged = is_logged.wait_for(|is_logged| *is_logged).await.is_err();
    };
    tokio::join!(biased; carried, runner.finish()).1
}
