//! A system clock that moves only when told to, for tests of anything that depends on the time.

use std::path::Path;
use std::sync::{Arc, Mutex};

use jiff::Timestamp;

use super::{Clock, SystemClock};
use crate::Store;

/// A machine whose clocks a test moves.
#[derive(Clone)]
pub struct SimulatedClock(Arc<Mutex<SystemClock>>);

impl SimulatedClock {
    /// With a clock of its own, or else with only a guess.
    pub fn at(time: &str, kept_time: bool) -> SimulatedClock {
        let system_ms = time.parse::<Timestamp>().unwrap().as_millisecond();
        SimulatedClock(Arc::new(Mutex::new(SystemClock {
            boot: "1".into(),
            uptime_ms: 60_000,
            system_ms,
            synchronised: false,
            kept_time,
        })))
    }

    /// As a new process on it would open the folder.
    pub fn store(&self, folder: &Path) -> Store {
        let shared = self.clone();
        let clock = Clock {
            system: Arc::new(move || shared.0.lock().unwrap().clone()),
            ..Clock::new(Some(folder))
        };
        Store {
            clock: Arc::new(clock),
            ..Store::create(folder).unwrap()
        }
    }

    pub fn pass(&self, ms: i64) {
        let mut machine = self.0.lock().unwrap();
        (machine.uptime_ms, machine.system_ms) = (machine.uptime_ms + ms, machine.system_ms + ms);
    }

    pub fn step(&self, ms: i64, synchronised: bool) {
        let mut machine = self.0.lock().unwrap();
        (machine.system_ms, machine.synchronised) = (machine.system_ms + ms, synchronised);
    }

    pub fn reboot(&self) {
        let mut machine = self.0.lock().unwrap();
        (machine.boot, machine.uptime_ms, machine.synchronised) =
            (machine.boot.clone() + "1", 60_000, false);
    }
}
