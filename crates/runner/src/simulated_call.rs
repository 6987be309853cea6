//! Runs a call in simulated time, in which jobs take no time, for `flow test`, chat and the tests.

use std::collections::VecDeque;

use super::{CallSetup, LineOutput, Runner, ScriptedResults, Services};
use tipring_call::{CallEvent, CallRecord};
use tipring_flow::{Exit, TransferRequest};
use tipring_signal::{FRAME_MS, FRAME_SAMPLES, Frame};

/// A call whose caller is a script or a keyboard. Unless a method says otherwise, it returns
/// when it is the caller's turn again.
pub struct SimulatedCall {
    /// Boxed, as it is large, and callers keep whole calls in their futures.
    runner: Box<Runner>,
    line: SimulatedLine,
    background: Vec<i16>,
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

/// An unbroken stretch of the call's own sound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlayedSound {
    pub from_sample: u64,
    /// In the future, while it still plays.
    pub to_sample: u64,
    pub was_cut: bool,
}

/// No echo and no delay, with a PBX that gives the results that it was told to.
#[derive(Default)]
struct SimulatedLine {
    now_sample: u64,
    queue: VecDeque<i16>,
    sent_samples: u64,
    played: Vec<PlayedSound>,
    transfers: VecDeque<Result<(), Exit>>,
}

impl LineOutput for SimulatedLine {
    fn play(&mut self, samples: &[i16]) {
        self.sent_samples += samples.len() as u64;
        self.queue.extend(samples);
        let now = self.now_sample;
        let to_sample = now + self.queue.len() as u64;
        match self.played.last_mut() {
            // The last sound may have ended within the frame that has just gone.
            Some(last) if !last.was_cut && now < last.to_sample + FRAME_SAMPLES as u64 => {
                last.to_sample = to_sample
            }
            _ => self.played.push(PlayedSound {
                from_sample: now,
                to_sample,
                was_cut: false,
            }),
        }
    }

    fn flush(&mut self) {
        if let Some(last) = self.played.last_mut().filter(|_| !self.queue.is_empty()) {
            (last.to_sample, last.was_cut) = (self.now_sample, true);
        }
        self.queue.clear();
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
        let mut simulation = SimulatedCall::connect(services, setup, options, Vec::new()).await;
        simulation.await_turn(None).await;
        simulation
    }

    /// Returns as the greeting starts. `background` loops from then on, and is heard whenever the
    /// caller is not. An empty one is silence.
    pub async fn connect(
        services: Services,
        setup: CallSetup,
        options: SimulationOptions,
        background: Vec<i16>,
    ) -> SimulatedCall {
        let line = SimulatedLine {
            transfers: options.transfers,
            ..SimulatedLine::default()
        };
        let runner = Runner::new(services, setup, !options.mute, Some(options.script)).await;
        let mut simulation = SimulatedCall {
            runner: Box::new(runner),
            line,
            background,
        };
        simulation.runner.run_actions(&mut simulation.line);
        simulation.finish_jobs().await;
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

    /// The number of the present turn, if the call waits for the caller to begin.
    pub fn listening_turn(&self) -> Option<usize> {
        self.runner.call.listening_turn()
    }

    pub fn now_sample(&self) -> u64 {
        self.line.now_sample
    }

    /// What the caller has heard so far, in order.
    pub fn played(&self) -> &[PlayedSound] {
        &self.line.played
    }

    /// Text, as if it had been recognised. Empty text is silence until the call responds.
    pub async fn say(&mut self, text: &str) {
        let turn = self.listening_turn();
        if !text.trim().is_empty() {
            self.send(CallEvent::Typed(text.to_owned())).await;
        }
        self.await_turn(turn).await;
    }

    /// Sound, through every detector, with the background after it.
    pub async fn play(&mut self, samples: &[i16]) {
        let turn = self.listening_turn();
        self.speak(samples).await;
        self.await_turn(turn).await;
    }

    /// Sound, over any prompt that is playing. Returns at its end.
    pub async fn speak(&mut self, samples: &[i16]) {
        for chunk in samples.chunks(FRAME_SAMPLES) {
            self.frame(chunk).await;
        }
    }

    pub async fn stay_silent(&mut self, length_ms: u64) {
        self.pass_time(length_ms).await;
        self.await_turn(None).await;
    }

    /// Returns after this long, whatever the call is doing.
    pub async fn pass_time(&mut self, length_ms: u64) {
        for _ in 0..length_ms.div_ceil(FRAME_MS) {
            self.frame(&[]).await;
        }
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
        while !self.is_over() && self.listening_turn() <= past {
            self.frame(&[]).await;
        }
    }

    /// The background fills whatever part of the frame `spoken` does not.
    async fn frame(&mut self, spoken: &[i16]) {
        let (line, background) = (&mut self.line, &self.background);
        let at_sample = line.now_sample;
        let heard: Frame = std::array::from_fn(|index| match spoken.get(index) {
            Some(sample) => *sample,
            None if background.is_empty() => 0,
            None => background[(at_sample as usize + index) % background.len()],
        });
        let played = std::array::from_fn(|_| line.queue.pop_front().unwrap_or(0));
        line.now_sample += FRAME_SAMPLES as u64;
        let event = CallEvent::Audio {
            at_sample,
            heard,
            played,
            taken_samples: line.sent_samples - line.queue.len() as u64,
        };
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
