//! How many threads to give the model.
//!
//! ggml's threads spin while they wait for each other, so when another program holds a core, two
//! threads are tens of times slower than one.

use std::time::{Duration, Instant};

/// Work is late by what it takes beyond this many times its best.
const SLOWDOWN: u32 = 4;
/// The cores are crowded when several jobs in a row are late by this much in all. One stall says nothing.
const DELAY: Duration = Duration::from_millis(60);
const LATE_JOBS: u32 = 2;
/// How long one thread is used after that. It doubles for as long as the crowd is still there.
const SHORTEST_RETREAT: Duration = Duration::from_secs(2);
const LONGEST_RETREAT: Duration = Duration::from_secs(64);

/// The kinds of work, each with its own pace.
#[derive(Clone, Copy)]
pub enum Work {
    Encode,
    /// Several tokens at once, which is far cheaper for each.
    Prompt,
    Step,
}

/// Falls back to one thread while the cores are crowded.
pub struct Threads {
    most: usize,
    /// The least time that a unit of each kind of work has taken.
    best: [Option<Duration>; 3],
    /// The late jobs in a row, and their delay.
    late: (u32, Duration),
    /// The end and the length of the last retreat.
    retreat: Option<(Instant, Duration)>,
}

impl Threads {
    pub fn new(most: usize) -> Threads {
        Threads {
            most,
            best: [None; 3],
            late: Default::default(),
            retreat: None,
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
        let is_crowded = self.retreat.is_some_and(|(end, _)| now < end);
        // The first run sets a pace that no crowding can have spoiled.
        if is_crowded || self.best[work as usize].is_none() {
            1
        } else {
            self.most
        }
    }

    fn note(&mut self, work: Work, units: u32, start: Instant, took: Duration) {
        let was_alone = self.count(work, start) == 1;
        let best = self.best[work as usize].get_or_insert(took / units);
        *best = (*best).min(took / units);
        self.late = match took.checked_sub(*best * units * SLOWDOWN) {
            Some(delay) if !was_alone => (self.late.0 + 1, self.late.1 + delay),
            _ => Default::default(),
        };
        if self.late.0 >= LATE_JOBS && self.late.1 >= DELAY {
            let length = match self.retreat {
                Some((end, length)) if start < end + LONGEST_RETREAT => {
                    LONGEST_RETREAT.min(2 * length)
                }
                _ => SHORTEST_RETREAT,
            };
            self.retreat = Some((start + took + length, length));
            self.late = Default::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Notes steps that took so many milliseconds.
    fn steps(threads: &mut Threads, at: Instant, lengths_ms: &[u64]) {
        for ms in lengths_ms {
            threads.note(Work::Step, 1, at, Duration::from_millis(*ms));
        }
    }

    #[test]
    fn a_lone_stall_keeps_every_thread() {
        let (mut threads, now) = (Threads::new(2), Instant::now());
        steps(&mut threads, now, &[3, 500, 3, 500, 3]);
        assert_eq!(threads.count(Work::Step, now), 2);
    }

    #[test]
    fn a_crawl_means_one_thread_for_longer_each_time() {
        let (mut threads, now) = (Threads::new(2), Instant::now());
        let after = |seconds| now + Duration::from_secs(seconds);
        steps(&mut threads, now, &[3, 40, 40, 40]);
        assert_eq!(threads.count(Work::Step, after(1)), 1);
        assert_eq!(threads.count(Work::Step, after(3)), 2);
        steps(&mut threads, after(3), &[40, 40, 40]);
        assert_eq!(threads.count(Work::Step, after(6)), 1);
        assert_eq!(threads.count(Work::Step, after(8)), 2);
    }
}
