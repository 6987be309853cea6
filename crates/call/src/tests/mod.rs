//! The harness for tests of a call in simulated time. It plays the engines, so a test decides what is heard and when.

mod full_box;
mod keys;
mod limits;
mod random;
mod requests;
mod room;
mod transfers;
mod turns;
mod voicemail;

use std::collections::VecDeque;

use super::*;
use tipring_flow::{CallContext, Flow, QueryResult};
use tipring_language::{Clause, IntentMatch, Recognition, RecognitionOptions};
use tipring_signal::{FRAME_MS, FRAME_SAMPLES, RATE_HZ, Tone, dtmf};

const RECEPTION: &str = include_str!("../../../../flows/reception.yaml");
/// How long each piece of speech lasts.
const PIECE_MS: u64 = 1_000;

/// A call, with a fake line and fake engines.
struct TestCall {
    call: Call,
    at_sample: u64,
    sent_samples: u64,
    taken_samples: u64,
    /// What the recogniser will make of any sound. `None` makes it fail.
    words: Option<String>,
    /// How finished it will think them, and how it has been asked to listen.
    finished: Option<f32>,
    recognitions: Vec<RecognitionOptions>,
    clauses: VecDeque<&'static str>,
    disk_full: bool,
    saved: Vec<MessagePart>,
    heard_samples: usize,
    referred: Vec<String>,
    flushes: u32,
    /// A transfer rings until the test ends it.
    is_ringing_out: bool,
    recording: Vec<i16>,
    alerts: u32,
}

impl TestCall {
    fn new(flow: &str) -> TestCall {
        let (country, can_refer) = (Country::default(), true);
        TestCall::on(flow, LineCapabilities { country, can_refer }, None)
    }

    fn on(flow: &str, line: LineCapabilities, outbound: Option<OutboundStart>) -> TestCall {
        let began = "2027-01-04T10:00[UTC]".parse().unwrap();
        let mut context = CallContext::new(Default::default(), "call-1".into(), began);
        context.caller_number = Some("2025550123".into());
        let walk = Walk::new(Flow::parse(flow, "test").unwrap().into(), context);
        let mut test = TestCall {
            call: Call::new(walk, line, outbound),
            at_sample: 0,
            sent_samples: 0,
            taken_samples: 0,
            words: Some(String::new()),
            finished: None,
            recognitions: Vec::new(),
            clauses: VecDeque::new(),
            disk_full: false,
            saved: Vec::new(),
            heard_samples: 0,
            referred: Vec::new(),
            flushes: 0,
            is_ringing_out: false,
            recording: Vec::new(),
            alerts: 0,
        };
        test.run_actions();
        test
    }

    /// A call that has finished its greeting.
    fn listening(flow: &str) -> TestCall {
        let mut test = TestCall::new(flow);
        test.until_listening();
        test
    }

    fn handle(&mut self, event: CallEvent) {
        self.call.handle(event);
        self.run_actions();
    }

    fn run_actions(&mut self) {
        while let Some(action) = self.call.poll() {
            match action {
                CallAction::Play(samples) => self.sent_samples += samples.len() as u64,
                CallAction::Flush => {
                    (self.taken_samples, self.flushes) = (self.sent_samples, self.flushes + 1)
                }
                CallAction::SaveRecording(samples) => self.recording.extend(samples),
                CallAction::Background(BackgroundEffect::Alert(_)) => self.alerts += 1,
                CallAction::Refer(_) if self.is_ringing_out => {}
                CallAction::Refer(transfer) => {
                    self.referred.push(transfer.to);
                    self.call.handle(CallEvent::Referred(Ok(())));
                }
                CallAction::Start { id, job, .. } => {
                    let result = self.run_job(job);
                    self.call.handle(CallEvent::Done {
                        job: id,
                        took_ms: 0,
                        result,
                    });
                }
                _ => {}
            }
        }
    }

    fn run_job(&mut self, job: CallJob) -> Result<JobOutput, String> {
        Ok(match job {
            CallJob::Hear { samples, options } => {
                self.heard_samples = samples.len();
                self.recognitions.push(options);
                let mut heard = Recognition::typed(self.words.as_deref().ok_or("the worker died")?);
                if let Some(finished) = self.finished {
                    (heard.finished, heard.confidence) = (finished, 0.9);
                }
                JobOutput::Heard(heard)
            }
            CallJob::Query(_) => JobOutput::Query(QueryResult::Verdict(IntentMatch::None)),
            CallJob::Speak(..) | CallJob::FetchClip(..) => {
                JobOutput::Speech(vec![0; PIECE_MS as usize * 8].into())
            }
            CallJob::Generate { .. } => {
                let text = self.clauses.pop_front().ok_or("the worker died")?.into();
                JobOutput::Clause(Clause {
                    text,
                    last: self.clauses.is_empty(),
                })
            }
            CallJob::SaveMessage(_) if self.disk_full => return Err("the disk is full".into()),
            CallJob::SaveMessage(part) => {
                self.saved.push(part);
                JobOutput::Done
            }
            _ => JobOutput::Done,
        })
    }

    fn sound(&mut self, samples: &[i16]) {
        for &heard in samples.as_chunks().0 {
            self.taken_samples = (self.taken_samples + FRAME_SAMPLES as u64).min(self.sent_samples);
            self.handle(CallEvent::Audio {
                at_sample: self.at_sample,
                heard,
                played: [0; FRAME_SAMPLES],
                taken_samples: self.taken_samples,
            });
            self.at_sample += FRAME_SAMPLES as u64;
        }
    }

    fn wait(&mut self, ms: u64) {
        self.sound(&vec![0; ms as usize * 8]);
    }

    fn until_listening(&mut self) {
        while self.call.listening_turn().is_none() && !self.call.is_over() {
            self.wait(10);
        }
    }

    /// A sound that the recogniser will take for `words`.
    fn say(&mut self, words: &str, ms: u64) {
        self.words = self.words.as_ref().map(|_| words.to_owned());
        self.sound(&vowel(ms));
    }

    fn press(&mut self, keys: &str) {
        self.sound(&dtmf::dial(keys));
    }

    fn is_speaking(&self) -> bool {
        self.sent_samples > self.taken_samples
    }

    fn said(&self) -> Vec<&str> {
        self.call.record().said().collect()
    }

    fn var(&self, name: &str) -> Option<&str> {
        self.call.record().vars.get(name)?.as_str()
    }
}

/// A vowel with a gliding pitch.
fn vowel(ms: u64) -> Vec<i16> {
    let vowel = (0..ms * 8).map(|n| {
        let seconds = n as f32 / RATE_HZ as f32;
        let phase = std::f32::consts::TAU * 130.0 * seconds + 6.0 * (seconds * 19.0).sin();
        let loudness = 1_500.0 + 900.0 * (seconds * 25.0).sin();
        (2..20)
            .map(|k| loudness * (k as f32 * phase).sin() / (1.0 + (k as f32 - 4.0).abs()))
            .sum::<f32>() as i16
    });
    vowel.collect()
}
