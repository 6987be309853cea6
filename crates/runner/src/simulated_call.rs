//! Runs a call in simulated time, in which jobs take no time, for `flow test`, chat and the tests.

use std::collections::VecDeque;

use super::{CallSetup, LineOutput, Runner, ScriptedResults, Services};
use tipring_call::{CallEvent, CallRecord};
use tipring_flow::{Exit, TransferRequest};
use tipring_signal::{FRAME_MS, FRAME_SAMPLES, Frame};

const SILENCE: Frame = [0; FRAME_SAMPLES];

/// A call whose caller is a script or a keyboard. Each method returns when it is the caller's turn again.
pub struct SimulatedCall {
    /// Boxed, as it is large, and callers keep whole calls in their futures.
    runner: Box<Runner>,
    line: SimulatedLine,
    at_sample: u64,
}

/// How the world behaves in a simulated call.
#[derive(Default)]
pub struct SimulationOptions {
    /// The result of each transfer in turn. After these, they succeed.
    pub transfers: VecDeque<Result<(), Exit>>,
    pub script: ScriptedResults,
    /// Makes no speech, for a call that is only read.
    pub mute: bool,
}

/// No echo and no delay, with a PBX that gives the results that it was told to.
struct SimulatedLine {
    sent_samples: u64,
    taken_samples: u64,
    transfers: VecDeque<Result<(), Exit>>,
}

impl LineOutput for SimulatedLine {
    fn play(&mut self, samples: &[i16]) {
        self.sent_samples += samples.len() as u64;
    }

    fn flush(&mut self) {
        self.taken_samples = self.sent_samples;
    }

    fn flash(&mut self) {}

    fn refer(&mut self, _: &TransferRequest) -> Option<CallEvent> {
        let result = self.transfers.pop_front().unwrap_or(Ok(()));
        Some(CallEvent::Referred(result))
    }
}

impl SimulatedCall {
    pub async fn begin(
        services: Services,
        setup: CallSetup,
        options: SimulationOptions,
    ) -> SimulatedCall {
        let line = SimulatedLine {
            sent_samples: 0,
            taken_samples: 0,
            transfers: options.transfers,
        };
        let runner = Runner::new(services, setup, !options.mute, Some(options.script)).await;
        let mut simulation = SimulatedCall {
            runner: Box::new(runner),
            line,
            at_sample: 0,
        };
        simulation.runner.run_actions(&mut simulation.line);
        simulation.finish_jobs().await;
        simulation.await_turn(None).await;
        simulation
    }

    pub fn record(&self) -> &CallRecord {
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
        let turn = self.runner.call.listening_turn();
        if !text.trim().is_empty() {
            self.send(CallEvent::Typed(text.to_owned())).await;
        }
        self.await_turn(turn).await;
    }

    /// Sound, through every detector, with silence after it.
    pub async fn play(&mut self, samples: &[i16]) {
        let turn = self.runner.call.listening_turn();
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

    /// A script that runs out is no missed call, so the outcome says only who ended the call.
    pub async fn hang_up(mut self) -> CallRecord {
        self.send(CallEvent::Ended { by_caller: true }).await;
        let record = self.runner.finish().await;
        CallRecord {
            outcome: record.ending,
            ..record
        }
    }

    /// Lets time pass until the call listens in a later turn than `past`.
    async fn await_turn(&mut self, past: Option<usize>) {
        while !self.is_over() && self.runner.call.listening_turn() <= past {
            self.frame(SILENCE).await;
        }
    }

    async fn frame(&mut self, heard: Frame) {
        let line = &mut self.line;
        line.taken_samples = (line.taken_samples + FRAME_SAMPLES as u64).min(line.sent_samples);
        let event = CallEvent::Audio {
            at_sample: self.at_sample,
            heard,
            played: SILENCE,
            taken_samples: self.line.taken_samples,
        };
        self.at_sample += FRAME_SAMPLES as u64;
        self.send(event).await;
    }

    async fn send(&mut self, event: CallEvent) {
        self.runner.handle(event, &mut self.line);
        self.finish_jobs().await;
    }

    async fn finish_jobs(&mut self) {
        while let Some(event) = self.runner.next_finished_job().await {
            self.runner.handle(event, &mut self.line);
        }
    }
}
