//! Tests the scheduler's priorities, preemption, timeouts and backoff on a simulated clock.

use proptest::prelude::*;

use super::Action::{Expire, Kill, Load, Run, Stop};
use super::*;
use crate::Engine::{Embedder, Hearing, Llm, Voice};
use crate::Priority::{Background, Live, Speculative};

const LIMIT_MS: u64 = 10_000;

/// A scheduler on a simulated clock. Each step returns the actions that it causes.
struct Simulator {
    scheduler: Scheduler,
    now: Instant,
}

impl Simulator {
    /// With every engine but the embedder loaded.
    fn new(cores: usize) -> Simulator {
        let mut scheduler = Scheduler::new(cores);
        scheduler.slots[0].loaded.extend([Hearing, Voice]);
        scheduler.slots[1].loaded.insert(Llm);
        Simulator {
            scheduler,
            now: Instant::now(),
        }
    }

    fn wait(&mut self, ms: u64) -> Vec<Action> {
        self.now += Duration::from_millis(ms);
        std::iter::from_fn(|| self.scheduler.poll(self.now)).collect()
    }

    fn submit(&mut self, id: JobId, engine: Engine, priority: Priority) -> Vec<Action> {
        self.submit_since(self.now, id, engine, priority)
    }

    fn submit_since(
        &mut self,
        since: Instant,
        id: JobId,
        engine: Engine,
        priority: Priority,
    ) -> Vec<Action> {
        let deadline = self.now + Duration::from_millis(LIMIT_MS);
        self.scheduler.submit(Job {
            id,
            engine,
            priority,
            since,
            deadline,
        });
        self.wait(0)
    }

    fn reply(&mut self, worker: WorkerKind, finished: bool) -> Vec<Action> {
        self.scheduler.replied(worker, finished);
        self.wait(0)
    }
}

#[test]
fn the_most_urgent_job_goes_first_and_then_the_oldest() {
    let mut sim = Simulator::new(2);
    assert_eq!(sim.submit(0, Voice, Live), [Run(0)]);
    let jobs = [
        (Voice, Background),
        (Llm, Speculative),
        (Llm, Live),
        (Hearing, Live),
    ];
    for (id, (engine, priority)) in (1..).zip(jobs) {
        assert_eq!(sim.submit(id, engine, priority), []);
    }
    assert_eq!(sim.reply(WorkerKind::Speech, true), [Run(3)]);
    assert_eq!(sim.reply(WorkerKind::Llm, true), [Run(4)]);
    assert_eq!(sim.reply(WorkerKind::Speech, true), [Run(2)]);
    assert_eq!(sim.reply(WorkerKind::Llm, true), [Run(1)]);
}

#[test]
fn the_turn_that_has_waited_longest_is_finished_first() {
    let mut sim = Simulator::new(2);
    let first = sim.now;
    assert_eq!(sim.submit(0, Hearing, Live), [Run(0)]);
    sim.wait(10);
    sim.submit(1, Hearing, Live);
    sim.submit_since(first, 2, Voice, Live);
    assert_eq!(sim.reply(WorkerKind::Speech, true), [Run(2)]);
}

#[test]
fn a_promoted_speculative_job_goes_ahead_of_prefill_and_of_later_turns() {
    let mut sim = Simulator::new(2);
    sim.submit(0, Llm, Speculative);
    assert_eq!(sim.submit(1, Hearing, Speculative), []);
    assert_eq!(sim.scheduler.deadline(), Some(sim.now + PROMOTE_AFTER));
    assert_eq!(sim.wait(150), [Stop(WorkerKind::Llm)]);
    sim.submit(2, Llm, Live);
    assert_eq!(sim.reply(WorkerKind::Llm, false), [Run(1)]);
    assert_eq!(sim.reply(WorkerKind::Speech, true), [Run(2)]);
}

#[test]
fn four_cores_run_both_workers_at_once() {
    let mut sim = Simulator::new(4);
    assert_eq!(sim.submit(0, Llm, Background), [Run(0)]);
    assert_eq!(sim.submit(1, Hearing, Live), [Run(1)]);
}

#[test]
fn a_job_that_gives_way_keeps_its_place_in_the_queue() {
    let mut sim = Simulator::new(2);
    sim.submit(0, Llm, Speculative);
    sim.submit(1, Llm, Speculative);
    assert_eq!(sim.submit(2, Hearing, Live), [Stop(WorkerKind::Llm)]);
    assert_eq!(sim.reply(WorkerKind::Llm, false), [Run(2)]);
    assert_eq!(sim.reply(WorkerKind::Speech, true), [Run(0)]);
}

#[test]
fn a_cancelled_job_holds_the_cores_until_it_has_stopped() {
    let mut sim = Simulator::new(2);
    sim.submit(0, Hearing, Live);
    sim.scheduler.cancel(0);
    assert_eq!(sim.submit(1, Llm, Live), [Stop(WorkerKind::Speech)]);
    assert_eq!(sim.wait(500), []);
    assert_eq!(sim.reply(WorkerKind::Speech, false), [Run(1)]);
    assert_eq!(sim.reply(WorkerKind::Llm, true), []);
}

#[test]
fn loading_holds_up_only_its_own_worker() {
    let mut sim = Simulator::new(2);
    assert_eq!(sim.submit(0, Embedder, Live), [Load(Embedder)]);
    assert_eq!(sim.submit(1, Llm, Background), [Run(1)]);
    assert_eq!(sim.reply(WorkerKind::Speech, true), [Stop(WorkerKind::Llm)]);
    assert_eq!(sim.reply(WorkerKind::Llm, false), [Run(0)]);
}

#[test]
fn a_load_outlasts_the_job_that_began_it_but_not_its_own_limit() {
    let mut sim = Simulator::new(2);
    sim.submit(0, Embedder, Live);
    assert_eq!(sim.wait(LIMIT_MS), [Expire(0)]);
    assert_eq!(
        sim.wait(LOAD_LIMIT.as_millis() as u64),
        [Kill(WorkerKind::Speech)]
    );
}

#[test]
fn a_hang_costs_its_job_and_then_its_worker() {
    let mut sim = Simulator::new(2);
    sim.submit(0, Hearing, Live);
    assert_eq!(sim.wait(LIMIT_MS), [Expire(0), Stop(WorkerKind::Speech)]);
    assert_eq!(sim.submit(1, Hearing, Live), []);
    assert_eq!(sim.wait(1000), [Kill(WorkerKind::Speech)]);
    assert_eq!(
        sim.scheduler.died(WorkerKind::Speech, sim.now),
        Some(Task::Run(0))
    );
    assert_eq!(sim.wait(0), [Load(Hearing)]);
    assert_eq!(sim.reply(WorkerKind::Speech, true), [Run(1)]);
}

#[test]
fn restarts_back_off_until_the_worker_is_steady() {
    let mut sim = Simulator::new(2);
    let pauses_ms = [0, 1, 1, 1, 1, 1, 1, 1, 1, 100].map(|lived_s| {
        sim.wait(lived_s * 1000);
        sim.scheduler.died(WorkerKind::Llm, sim.now);
        (sim.scheduler.deadline().unwrap() - sim.now).as_millis()
    });
    assert_eq!(
        pauses_ms,
        [0, 250, 500, 1000, 2000, 4000, 8000, 10_000, 10_000, 0]
    );
}

proptest! {
    #![proptest_config(tipring_testing::seeded(256))]

    #[test]
    fn jobs_never_overlap_and_none_is_forgotten(
        steps in prop::collection::vec((0..8u8, 0..12usize), 0..150),
    ) {
        let mut sim = Simulator::new(2);
        let mut open = std::collections::BTreeMap::new();
        let mut running = [None; 2];
        for (id, (step, pick)) in (0..).zip(steps) {
            let worker = WorkerKind::BOTH[pick % 2];
            let mut ended = None;
            let actions = match step {
                0..=2 => {
                    let engine = [Hearing, Voice, Embedder, Llm][pick % 4];
                    open.insert(id, engine);
                    sim.submit(id, engine, [Live, Speculative, Background][pick % 3])
                }
                3 | 4 => {
                    let task = sim.scheduler.replied(worker, step == 3);
                    ended = task.filter(|_| step == 3);
                    running[worker as usize] = None;
                    sim.wait(0)
                }
                5 => {
                    ended = sim.scheduler.died(worker, sim.now);
                    running[worker as usize] = None;
                    sim.wait(0)
                }
                6 => {
                    if let Some(&id) = open.keys().nth(pick / 4) {
                        open.remove(&id);
                        sim.scheduler.cancel(id);
                    }
                    sim.wait(0)
                }
                _ => sim.wait(pick as u64 * 400),
            };
            if let Some(Task::Run(id)) = ended {
                open.remove(&id);
            }
            for action in actions {
                match action {
                    Run(id) => {
                        prop_assert_eq!(running, [None; 2]);
                        running[open[&id].worker() as usize] = Some(id);
                    }
                    Expire(id) => prop_assert!(open.remove(&id).is_some()),
                    Kill(worker) => running[worker as usize] = None,
                    Load(_) | Stop(_) => {}
                }
            }
            prop_assert!(sim.scheduler.deadline().is_none_or(|at| at > sim.now));
        }
        for action in sim.wait(LIMIT_MS) {
            if let Expire(id) = action {
                open.remove(&id);
            }
        }
        // What is left was in a killed worker, and fails when that is reported dead.
        for worker in WorkerKind::BOTH {
            if let Some(Task::Run(id)) = sim.scheduler.died(worker, sim.now) {
                open.remove(&id);
            }
        }
        prop_assert!(open.is_empty(), "{open:?}");
    }
}
