//! What a line publishes besides its calls: whether it is up, and the network's time.

use std::time::Instant;

use tokio::sync::watch;

use tipring_signal::CallerId;
use tipring_signal::caller_id::{CallerIdMessage, CallerIdTime};

/// Whether a line can take a call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum LineState {
    /// The line can take a call, or is on one.
    #[default]
    Ready,
    /// The driver keeps retrying. This holds the cause, and the remedy if one is known.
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

/// A time that a network gave, and when it was received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeReport {
    pub time: NetworkTime,
    pub at: Instant,
}

/// Where a driver publishes the line's state and time. A clone is cheap.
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

    /// Publishes the time in a caller ID message, and gives the caller.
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
