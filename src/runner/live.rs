//! A call on a real line, in real time.

use tokio::sync::watch;

use super::{Arrival, Office, Outlet, Runner};
use crate::call::{Event, Record};
use crate::flow::Transfer;
use crate::line::{End, Leg, LegEvent};

impl Outlet for Leg {
    fn play(&mut self, samples: &[i16]) {
        Leg::play(self, samples);
    }

    fn flush(&mut self) {
        Leg::flush(self);
    }

    fn flash(&mut self) {
        Leg::flash(self);
    }

    /// No line has this ability yet, so no call asks.
    fn refer(&mut self, _: &Transfer) -> Option<Event> {
        Some(Event::Referred(Err(crate::flow::Exit::Failed)))
    }
}

/// Runs a call on a real line until it ends, or until `stop` turns true.
pub async fn converse(
    office: Office,
    arrival: Arrival,
    mut leg: Leg,
    mut stop: watch::Receiver<bool>,
) -> Record {
    let mut runner = Runner::new(office, arrival, true);
    runner.act(&mut leg);
    let mut connected = true;
    while !runner.call.is_over() {
        let event = tokio::select! {
            biased;
            Some(event) = runner.finished_job() => event,
            event = leg.next(), if connected => match event {
                LegEvent::Audio { at_sample, heard, played, taken_samples } => Event::Audio { at_sample, heard, played, taken_samples },
                LegEvent::Key(key) => Event::Key(key),
                LegEvent::Flashed { ok } => Event::Flashed { ok },
                LegEvent::Ended(end) => Event::Ended { by_caller: end == End::CallerHungUp },
            },
            _ = stop.wait_for(|stop| *stop), if connected => Event::Ended { by_caller: false },
            else => break,
        };
        connected &= !matches!(event, Event::Ended { .. });
        runner.handle(event, &mut leg);
    }
    drop(leg);
    runner.finish().await
}
