//! Tests the line drivers against real peers: emulated modems on a pty, and PulseAudio's null sinks.

mod audio;
mod cellular;
mod commands;
mod daemon;
mod modem;
#[path = "../support/pulse.rs"]
mod pulse;

use std::time::Duration;

use tipring_line::{Leg, LegEnd, LegEvent, Line, LineSettings};
use tipring_signal::dtmf;

/// Generous, because it only ever runs out in a test that fails.
const TIMEOUT: Duration = Duration::from_secs(40);

fn on_ring(rings: u32) -> LineSettings {
    LineSettings {
        rings,
        flash_ms: 200,
        ..LineSettings::default()
    }
}

async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(TIMEOUT, future)
        .await
        .expect("nothing happened")
}

fn keys_in(samples: &[i16]) -> String {
    tipring_signal::decode(samples).keys
}

/// A leg, and all that it has reported.
struct Call {
    leg: Leg,
    heard: Vec<i16>,
    played: Vec<i16>,
    keys: String,
    flashes: Vec<bool>,
    end: Option<LegEnd>,
    accepted: u64,
    taken: u64,
    next_sample: u64,
}

impl Call {
    fn new(leg: Leg) -> Call {
        Call {
            leg,
            heard: Vec::new(),
            played: Vec::new(),
            keys: String::new(),
            flashes: Vec::new(),
            end: None,
            accepted: 0,
            taken: 0,
            next_sample: 0,
        }
    }

    async fn accept(line: &mut Line) -> Call {
        Call::new(soon(line.accept()).await.expect("the line ended"))
    }

    async fn step(&mut self) {
        assert_eq!(self.end, None, "the call ended early");
        match self.leg.next().await {
            LegEvent::Audio {
                at_sample,
                heard,
                played,
                taken_samples,
            } => {
                assert!(at_sample >= self.next_sample && taken_samples >= self.taken);
                (self.next_sample, self.taken) = (at_sample + heard.len() as u64, taken_samples);
                self.heard.extend(heard);
                self.played.extend(played);
            }
            LegEvent::Key(key) => self.keys.push(key),
            LegEvent::Flashed { ok } => self.flashes.push(ok),
            LegEvent::Ended(end) => self.end = Some(end),
        }
    }

    async fn until(&mut self, condition: impl Fn(&Call) -> bool) {
        soon(async {
            while !condition(self) {
                self.step().await;
            }
        })
        .await;
    }

    async fn listen(&mut self, ms: usize) {
        let wanted = self.heard.len() + ms * 8;
        self.until(|call| call.heard.len() >= wanted).await;
    }

    async fn until_heard(&mut self, keys: &str) {
        soon(async {
            while !carries(&self.heard, keys) {
                self.listen(200).await;
            }
        })
        .await;
    }

    /// Queues keys as audio, and returns with the last of it still waiting.
    async fn dial(&mut self, keys: &str) {
        let audio = dtmf::dial(keys);
        let mut rest = &audio[..];
        self.accepted += audio.len() as u64;
        loop {
            rest = &rest[self.leg.play(rest)..];
            if rest.is_empty() {
                return;
            }
            self.listen(10).await;
        }
    }

    async fn flash(&mut self) -> bool {
        let before = self.flashes.len();
        self.leg.flash();
        self.until(|call| call.flashes.len() > before).await;
        self.flashes[before]
    }

    async fn ended(&mut self) -> LegEnd {
        self.until(|call| call.end.is_some()).await;
        self.end.unwrap()
    }
}

/// Whether these keys are in the audio, in order. A busy machine may put a gap in a tone, which
/// then reads as two presses.
fn carries(samples: &[i16], keys: &str) -> bool {
    let mut found: Vec<char> = keys_in(samples).chars().collect();
    found.dedup();
    String::from_iter(found) == keys
}

fn onset(samples: &[i16]) -> usize {
    samples
        .iter()
        .position(|sample| sample.unsigned_abs() > 500)
        .expect("there is only silence")
}
