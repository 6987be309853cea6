//! What a line says of itself besides its calls: whether it works, and the time.

use std::time::Instant;

use tokio::sync::watch;

use tipring_signal::CallerId;
use tipring_signal::caller_id::{CallerIdMessage, CallerIdTime};

/// Whether a line can take a call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum LineState {
    /// It can, or is on one.
    #[default]
    Ready,
    /// It cannot, and keeps trying. With the cause, and the remedy if one is known.
    Down(String),
}

/// The time as a network gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetworkTime {
    /// From caller ID: the exchange's own wall clock, with no year, seconds or zone.
    CallerId(CallerIdTime),
    /// From a cellular network.
    Cellular(jiff::Timestamp),
}

/// A time that a line was told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeReport {
    /// What it was told.
    pub time: NetworkTime,
    /// When.
    pub at: Instant,
}

/// Where a driver posts both. A clone is cheap.
#[derive(Clone, Debug, Default)]
pub(super) struct LineStatus {
    pub state: watch::Sender<LineState>,
    pub time: watch::Sender<Option<TimeReport>>,
}

impl LineStatus {
    /// Wakes the watchers only if the state is new, and says whether it is.
    pub fn set(&self, state: LineState) -> bool {
        (self.state).send_if_modified(|old| std::mem::replace(old, state.clone()) != state)
    }

    /// Posts the time in a caller ID message, and gives the caller.
    pub fn take_time(&self, message: CallerIdMessage) -> CallerId {
        if let Some(stamp) = message.time {
            self.set_time(NetworkTime::CallerId(stamp));
        }
        message.caller
    }

    pub fn set_time(&self, time: NetworkTime) {
        let at = Instant::now();
        self.time.send_replace(Some(TimeReport { time, at }));
    }
}
