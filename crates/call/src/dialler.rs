//! Dials a number on the call's own leg and follows its progress: for a transfer by hook flash, or an outbound call.

use std::sync::Arc;

use super::answer_detection::{FarEnd, failure_exit};
use super::io::{ActionQueue, CallAction, CallJob, JobHandle, JobId, JobOutput, Urgency};
use super::playback::Playback;
use super::utterance::Utterance;
use tipring_flow::verbs::Mode;
use tipring_flow::{Exit, TransferRequest};
use tipring_language::{Lexicon, speakable};
use tipring_signal::{Country, FrameAnalysis, Tone, dtmf};
use tipring_site::keys_to_dial;

const DIAL_TONE_MS: u64 = 4_000;
/// By now an exchange that has heard the number has stopped its dial tone, and we have noticed.
const DIAL_TONE_ENDS_MS: u64 = 1_000;

pub(super) struct Dialler {
    keys: String,
    /// `None` for an outbound call, which has no caller to retrieve.
    mode: Option<Mode>,
    country: Country,
    stage: DialStage,
    far_end: FarEnd,
    dialled_ms: u64,
    job: Option<JobHandle>,
    announcement: Option<Arc<[i16]>>,
}

#[derive(Clone, Copy)]
enum DialStage {
    Flashing,
    AwaitingDialTone { until_ms: u64 },
    Dialling,
    AwaitingRingback,
    Ringing,
    Announcing,
    RetrievingCaller(Exit),
    Over(Result<(), Exit>),
}

impl Dialler {
    /// Begins a transfer, by flashing the hook.
    pub fn flash(
        transfer: &TransferRequest,
        country: Country,
        lexicon: &Lexicon,
        out: &mut ActionQueue,
    ) -> Dialler {
        out.push(CallAction::Flash);
        let announce = || {
            let pieces =
                speakable::pieces_in(transfer.voice.language, &transfer.announcement, lexicon);
            CallJob::Speak(pieces.join(" "), transfer.voice.clone())
        };
        let job = (transfer.mode == Mode::Warm).then(|| out.start(announce(), Urgency::Now));
        Dialler {
            mode: Some(transfer.mode),
            stage: DialStage::Flashing,
            job,
            ..Dialler::dial(&transfer.to, country)
        }
    }

    /// For a line that has just gone off hook.
    pub fn dial(number: &str, country: Country) -> Dialler {
        let stage = DialStage::AwaitingDialTone {
            until_ms: DIAL_TONE_MS,
        };
        Dialler {
            keys: keys_to_dial(number, country),
            mode: None,
            country,
            stage,
            far_end: FarEnd::default(),
            dialled_ms: 0,
            job: None,
            announcement: None,
        }
    }

    /// For a line that has dialled by itself, and says that the number has answered.
    pub fn connected(country: Country) -> Dialler {
        Dialler {
            stage: DialStage::Ringing,
            far_end: FarEnd::connected(),
            ..Dialler::dial("", country)
        }
    }

    pub fn is_answered(&self) -> bool {
        matches!(self.stage, DialStage::Ringing) && self.far_end.has_spoken()
    }

    pub fn flashed(&mut self, ok: bool, now_ms: u64) {
        self.stage = match self.stage {
            DialStage::Flashing if ok => DialStage::AwaitingDialTone {
                until_ms: now_ms + DIAL_TONE_MS,
            },
            DialStage::Flashing => DialStage::Over(Err(Exit::Failed)),
            DialStage::RetrievingCaller(exit) => DialStage::Over(Err(exit)),
            other => other,
        };
    }

    pub fn hear(&mut self, sound: &FrameAnalysis) {
        if matches!(self.stage, DialStage::AwaitingRingback | DialStage::Ringing) {
            self.far_end.push(sound);
        }
    }

    pub fn tone(
        &mut self,
        tone: Tone,
        now_ms: u64,
        playback: &mut Playback,
        out: &mut ActionQueue,
    ) {
        match (self.stage, tone) {
            (DialStage::AwaitingDialTone { .. }, Tone::Dial) => {
                playback.play(&dtmf::dial(&self.keys), out);
                self.stage = DialStage::Dialling;
            }
            // The number was not heard, or not taken. Hanging up now could drop the caller.
            (
                DialStage::AwaitingRingback | DialStage::Ringing | DialStage::Announcing,
                Tone::Dial,
            ) if !self.far_end.is_connected && now_ms >= self.dialled_ms + DIAL_TONE_ENDS_MS => {
                self.fail(Exit::Failed, playback, out)
            }
            // A tone is reported once, so one that comes before the last digit cannot be left for later.
            (
                DialStage::Dialling
                | DialStage::AwaitingRingback
                | DialStage::Ringing
                | DialStage::Announcing,
                _,
            ) if let Some(exit) = failure_exit(tone) => self.fail(exit, playback, out),
            _ => {}
        }
    }

    pub fn awaits(&self, job: JobId) -> bool {
        JobHandle::is(&self.job, job)
    }

    pub fn done(&mut self, result: Result<JobOutput, String>) {
        self.job = None;
        if let Ok(JobOutput::Speech(audio)) = result {
            self.announcement = Some(audio);
        }
    }

    /// Gives the result once there is one.
    pub fn poll(
        &mut self,
        now_ms: u64,
        utterance: &mut Utterance,
        playback: &mut Playback,
        out: &mut ActionQueue,
    ) -> Option<Result<(), Exit>> {
        match self.stage {
            // Hanging up now would drop the caller, as a plain line cannot transfer.
            DialStage::AwaitingDialTone { until_ms } if now_ms >= until_ms => {
                self.fail(Exit::Failed, playback, out)
            }
            DialStage::Dialling if playback.is_idle() => {
                self.dialled_ms = now_ms;
                self.stage = match self.mode {
                    Some(Mode::Blind) => DialStage::AwaitingRingback,
                    _ => DialStage::Ringing,
                };
            }
            DialStage::AwaitingRingback if self.far_end.is_reached(self.country) => {
                return Some(Ok(()));
            }
            DialStage::Ringing => match self.far_end.is_ready_for_speech() {
                Ok(true) if self.job.is_none() => {
                    playback.play(self.announcement.as_deref().unwrap_or_default(), out);
                    self.stage = DialStage::Announcing;
                }
                // The flow may want the first words, but not a click that passed for one.
                Ok(_) if self.far_end.may_be_speaking() || !utterance.has_words() => return None,
                Ok(_) => {}
                Err(exit) => self.fail(exit, playback, out),
            },
            DialStage::Announcing if playback.is_idle() => return Some(Ok(())),
            DialStage::Over(result) => return Some(result),
            _ => {}
        }
        utterance.clear();
        None
    }

    fn fail(&mut self, exit: Exit, playback: &mut Playback, out: &mut ActionQueue) {
        playback.stop(out);
        self.stage = DialStage::Over(Err(exit));
        if self.mode.is_some() {
            out.push(CallAction::Flash);
            self.stage = DialStage::RetrievingCaller(exit);
        }
    }
}
