//! How many threads to give the model.
//!
//! ggml's threads spin while they wait for each other, so when another program holds a core, two
//! threads are tens of times slower than one.

use std::time::{Duration, Instant};

/// Work is taken to have been crowded when it is this many times slower than its best, and this much later.
const SLOWDOWN: u32 = 4;
const DELAY: Duration = Duration::from_millis(80);
/// How long one thread is used after that.
const RETREAT: Duration = Duration::from_secs(30);

/// The kinds of work, each with its own pace.
#[derive(Clone, Copy)]
pub enum Work {
    Encode,
    Decode,
}

/// Falls back to one thread while the cores are crowded.
pub struct Threads {
    most: usize,
    /// The least time that a unit of each kind of work has taken.
    best: [Option<Duration>; 2],
    crowded_at: Option<Instant>,
}

impl Threads {
    pub fn new(most: usize) -> Threads {
        Threads {
            most,
            best: [None; 2],
            crowded_at: None,
        }
    }

    /// Runs `units` of work, telling it how many threads to use.
    pub fn run<T>(&mut self, work: Work, units: usize, job: impl FnOnce(usize) -> T) -> T {
        let start = Instant::now();
        let outcome = job(self.count(work, start));
        self.note(work, units.max(1) as u32, start, start.elapsed());
        outcome
    }

    fn count(&self, work: Work, now: Instant) -> usize {
        let is_crowded = self.crowded_at.is_some_and(|at| now < at + RETREAT);
        // The first run sets a pace that no crowding can have spoiled.
        if is_crowded || self.best[work as usize].is_none() {
            1
        } else {
            self.most
        }
    }

    fn note(&mut self, work: Work, units: u32, start: Instant, took: Duration) {
        let best = self.best[work as usize].get_or_insert(took / units);
        *best = (*best).min(took / units);
        if took > *best * units * SLOWDOWN + DELAY {
            self.crowded_at = Some(start + took);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crawl_means_one_thread_for_a_while() {
        let (mut threads, now) = (Threads::new(2), Instant::now());
        threads.note(Work::Encode, 100, now, Duration::from_millis(30));
        threads.note(Work::Encode, 1000, now, Duration::from_millis(400));
        assert_eq!(threads.count(Work::Encode, now), 2);
        threads.note(Work::Encode, 100, now, Duration::from_millis(600));
        assert_eq!(threads.count(Work::Encode, now + RETREAT / 2), 1);
        assert_eq!(threads.count(Work::Encode, now + RETREAT * 2), 2);
    }
}
