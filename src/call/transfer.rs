//! Dialling on an analog line: a transfer by hook flash, or a call of our own.

use std::sync::Arc;

use super::io::{Action, Job, JobId, Outbound, Output, Pending, Urgency};
use super::pick_up::{GREETING_PAUSE_MS, LONGEST_GREETING_MS, RINGING_MS};
use super::speaker::Speaker;
use super::utterance::Utterance;
use crate::flow::verbs::Mode;
use crate::flow::{Exit, Transfer};
use crate::language::{Lexicon, speakable};
use crate::signal::{Country, Tone, dtmf};

const DIAL_TONE_MS: u64 = 4_000;
/// Long enough to know a busy tone. Ringing or a voice ends the wait sooner.
const SETTLE_MS: u64 = 4_000;
/// By now an exchange that has heard the number has stopped its dial tone, and we have noticed.
const DIAL_TONE_ENDS_MS: u64 = 1_000;

pub(super) struct Flash {
    keys: String,
    /// `None` for a call of our own, which has no caller to take back.
    mode: Option<Mode>,
    stage: Stage,
    dialled_ms: u64,
    job: Option<Pending>,
    announcement: Option<Arc<[i16]>>,
}

#[derive(Clone, Copy)]
enum Stage {
    Flashing,
    AwaitingDialTone { until_ms: u64 },
    Dialling,
    Settling { until_ms: u64 },
    Ringing { until_ms: u64 },
    Announcing,
    TakingBack(Exit),
    Over(Result<(), Exit>),
}

/// A number as it is keyed in a country, where no key gives `+`.
fn keys_for(number: &str, country: Country) -> String {
    let prefix = match country {
        Country::Us if number.starts_with("+1") => "",
        Country::Us => "011",
        Country::Au => "0011",
        Country::Jp => "010",
        _ => "00",
    };
    number.replace('+', prefix)
}

impl Flash {
    pub fn begin(
        transfer: &Transfer,
        country: Country,
        lexicon: &Lexicon,
        out: &mut Outbound,
    ) -> Flash {
        out.push(Action::Flash);
        let Transfer {
            announcement,
            voice,
            ..
        } = transfer;
        let announce = || {
            Job::Speak(
                speakable::pieces_in(voice.language, announcement, lexicon).join(" "),
                voice.clone(),
            )
        };
        let job = (transfer.mode == Mode::Warm).then(|| out.start(announce(), Urgency::Now));
        Flash {
            keys: keys_for(&transfer.to, country),
            mode: Some(transfer.mode),
            stage: Stage::Flashing,
            dialled_ms: 0,
            job,
            announcement: None,
        }
    }

    /// For a line that has just gone off hook.
    pub fn dial(number: &str, country: Country) -> Flash {
        let stage = Stage::AwaitingDialTone {
            until_ms: DIAL_TONE_MS,
        };
        Flash {
            keys: keys_for(number, country),
            mode: None,
            stage,
            dialled_ms: 0,
            job: None,
            announcement: None,
        }
    }

    pub fn is_answered(&self, utterance: &Utterance) -> bool {
        matches!(self.stage, Stage::Ringing { .. }) && utterance.has_words()
    }

    pub fn flashed(&mut self, ok: bool, now_ms: u64) {
        self.stage = match self.stage {
            Stage::Flashing if ok => Stage::AwaitingDialTone {
                until_ms: now_ms + DIAL_TONE_MS,
            },
            Stage::Flashing => Stage::Over(Err(Exit::Failed)),
            Stage::TakingBack(exit) => Stage::Over(Err(exit)),
            other => other,
        };
    }

    pub fn tone(&mut self, tone: Tone, now_ms: u64, speaker: &mut Speaker, out: &mut Outbound) {
        match (self.stage, tone) {
            (Stage::AwaitingDialTone { .. }, Tone::Dial) => {
                speaker.play(&dtmf::dial(&self.keys), out);
                self.stage = Stage::Dialling;
            }
            // The number was not heard, or not taken. Hanging up now could drop the caller.
            (Stage::Settling { .. } | Stage::Ringing { .. } | Stage::Announcing, Tone::Dial)
                if now_ms >= self.dialled_ms + DIAL_TONE_ENDS_MS =>
            {
                self.take_back(Exit::Failed, out)
            }
            (Stage::Settling { .. }, Tone::Ringback) => self.stage = Stage::Over(Ok(())),
            (Stage::Settling { .. } | Stage::Ringing { .. } | Stage::Announcing, Tone::Busy) => {
                self.take_back(Exit::Busy, out)
            }
            (
                Stage::Settling { .. } | Stage::Ringing { .. },
                Tone::Congestion | Tone::Special | Tone::Fax,
            ) => {
                self.take_back(Exit::Failed, out);
            }
            _ => {}
        }
    }

    pub fn awaits(&self, job: JobId) -> bool {
        Pending::is(&self.job, job)
    }

    pub fn done(&mut self, result: Result<Output, String>) {
        self.job = None;
        if let Ok(Output::Speech(audio)) = result {
            self.announcement = Some(audio);
        }
    }

    /// Gives the result once there is one.
    pub fn work(
        &mut self,
        now_ms: u64,
        utterance: &mut Utterance,
        speaker: &mut Speaker,
        out: &mut Outbound,
    ) -> Option<Result<(), Exit>> {
        let greeted =
            utterance.pause_ms >= GREETING_PAUSE_MS || utterance.length_ms() >= LONGEST_GREETING_MS;
        match self.stage {
            // Hanging up now would drop the caller, as a plain line cannot transfer.
            Stage::AwaitingDialTone { until_ms } if now_ms >= until_ms => {
                self.take_back(Exit::Failed, out)
            }
            Stage::Dialling if speaker.is_idle() => {
                self.dialled_ms = now_ms;
                self.stage = match self.mode {
                    Some(Mode::Blind) => Stage::Settling {
                        until_ms: now_ms + SETTLE_MS,
                    },
                    _ => Stage::Ringing {
                        until_ms: now_ms + RINGING_MS,
                    },
                };
            }
            Stage::Settling { until_ms } => {
                return (now_ms >= until_ms || utterance.has_words()).then_some(Ok(()));
            }
            Stage::Ringing { .. } if utterance.has_words() => {
                if greeted && self.job.is_none() {
                    speaker.play(self.announcement.as_deref().unwrap_or_default(), out);
                    self.stage = Stage::Announcing;
                }
                return None;
            }
            Stage::Ringing { until_ms } if now_ms >= until_ms => {
                self.take_back(Exit::NoAnswer, out)
            }
            Stage::Ringing { .. } => return None,
            Stage::Announcing if speaker.is_idle() => return Some(Ok(())),
            Stage::Over(result) => return Some(result),
            _ => {}
        }
        utterance.forget();
        None
    }

    fn take_back(&mut self, exit: Exit, out: &mut Outbound) {
        self.stage = Stage::Over(Err(exit));
        if self.mode.is_some() {
            out.push(Action::Flash);
            self.stage = Stage::TakingBack(exit);
        }
    }
}
