//! A call in simulated time, in which the engines take none.

use std::collections::VecDeque;

use super::{Arrival, Office, Outlet, Runner, Script};
use tipring_call::{Event, Record};
use tipring_flow::{Exit, Transfer};
use tipring_signal::{FRAME_MS, FRAME_SAMPLES, Frame};

const SILENCE: Frame = [0; FRAME_SAMPLES];

/// A call whose caller is a script or a keyboard. Each method returns when it is the caller's turn again.
pub struct Simulation {
    runner: Runner,
    line: PerfectLine,
    at_sample: u64,
}

/// How the world behaves in a simulated call.
#[derive(Default)]
pub struct Rehearsal {
    /// The result of each transfer in turn. After these, they succeed.
    pub transfers: VecDeque<Result<(), Exit>>,
    pub script: Script,
    /// Makes no speech, for a call that is only read.
    pub mute: bool,
}

/// No echo and no delay, with a PBX that gives the results that it was told to.
struct PerfectLine {
    sent_samples: u64,
    taken_samples: u64,
    transfers: VecDeque<Result<(), Exit>>,
}

impl Outlet for PerfectLine {
    fn play(&mut self, samples: &[i16]) {
        self.sent_samples += samples.len() as u64;
    }

    fn flush(&mut self) {
        self.taken_samples = self.sent_samples;
    }

    fn flash(&mut self) {}

    fn refer(&mut self, _: &Transfer) -> Option<Event> {
        Some(Event::Referred(
            self.transfers.pop_front().unwrap_or(Ok(())),
        ))
    }
}

impl Simulation {
    pub async fn begin(office: Office, arrival: Arrival, rehearsal: Rehearsal) -> Simulation {
        let line = PerfectLine {
            sent_samples: 0,
            taken_samples: 0,
            transfers: rehearsal.transfers,
        };
        let runner = Runner::new(office, arrival, !rehearsal.mute, Some(rehearsal.script)).await;
        let mut simulation = Simulation {
            runner,
            line,
            at_sample: 0,
        };
        simulation.runner.act(&mut simulation.line);
        simulation.settle().await;
        simulation.await_turn(None).await;
        simulation
    }

    pub fn record(&self) -> &Record {
        self.runner.call.record()
    }

    pub fn id(&self) -> &str {
        &self.runner.jobs.head.id
    }

    pub fn is_over(&self) -> bool {
        self.runner.call.is_over()
    }

    pub fn takes_keys(&self) -> bool {
        self.runner.call.takes_keys()
    }

    /// Text, as if it had been recognised. Empty text is silence until the call responds.
    pub async fn say(&mut self, text: &str) {
        let turn = self.runner.call.listening();
        if !text.trim().is_empty() {
            self.send(Event::Typed(text.to_owned())).await;
        }
        self.await_turn(turn).await;
    }

    /// Sound, through every detector, with silence after it.
    pub async fn play(&mut self, samples: &[i16]) {
        let turn = self.runner.call.listening();
        for chunk in samples.chunks(FRAME_SAMPLES) {
            let mut frame = SILENCE;
            frame[..chunk.len()].copy_from_slice(chunk);
            self.frame(frame).await;
        }
        self.await_turn(turn).await;
    }

    pub async fn stay_silent(&mut self, length_ms: u64) {
        for _ in 0..length_ms.div_ceil(FRAME_MS) {
            self.frame(SILENCE).await;
        }
        self.await_turn(None).await;
    }

    /// A script that runs out has not rung in vain, so the outcome says only who ended the call.
    pub async fn hang_up(mut self) -> Record {
        self.send(Event::Ended { by_caller: true }).await;
        let record = self.runner.finish().await;
        Record {
            outcome: record.ending,
            ..record
        }
    }

    /// Lets time pass until the call listens in a later turn than `past`.
    async fn await_turn(&mut self, past: Option<usize>) {
        while !self.is_over() && self.runner.call.listening() <= past {
            self.frame(SILENCE).await;
        }
    }

    async fn frame(&mut self, heard: Frame) {
        self.line.taken_samples = self
            .line
            .sent_samples
            .min(self.line.taken_samples + FRAME_SAMPLES as u64);
        let event = Event::Audio {
            at_sample: self.at_sample,
            heard,
            played: SILENCE,
            taken_samples: self.line.taken_samples,
        };
        self.at_sample += FRAME_SAMPLES as u64;
        self.send(event).await;
    }

    async fn send(&mut self, event: Event) {
        self.runner.handle(event, &mut self.line);
        self.settle().await;
    }

    async fn settle(&mut self) {
        while let Some(event) = self.runner.finished_job().await {
            self.runner.handle(event, &mut self.line);
        }
    }
}
