//! Reaching a number on the call's own leg: a transfer by hook flash, or a call of our own.

use std::sync::Arc;

use super::io::{Action, Job, JobId, Outbound, Output, Pending, Urgency};
use super::pick_up::{FarEnd, refusal};
use super::speaker::Speaker;
use super::utterance::Utterance;
use tipring_flow::verbs::Mode;
use tipring_flow::{Exit, Transfer};
use tipring_language::{Lexicon, speakable};
use tipring_signal::{Country, Sound, Tone, dtmf};
use tipring_site::keys_to_dial;

const DIAL_TONE_MS: u64 = 4_000;
/// By now an exchange that has heard the number has stopped its dial tone, and we have noticed.
const DIAL_TONE_ENDS_MS: u64 = 1_000;

pub(super) struct Flash {
    keys: String,
    /// `None` for a call of our own, which has no caller to take back.
    mode: Option<Mode>,
    country: Country,
    stage: Stage,
    far_end: FarEnd,
    dialled_ms: u64,
    job: Option<Pending>,
    announcement: Option<Arc<[i16]>>,
}

#[derive(Clone, Copy)]
enum Stage {
    Flashing,
    AwaitingDialTone { until_ms: u64 },
    Dialling,
    Settling,
    Ringing,
    Announcing,
    TakingBack(Exit),
    Over(Result<(), Exit>),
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
            mode: Some(transfer.mode),
            stage: Stage::Flashing,
            job,
            ..Flash::dial(&transfer.to, country)
        }
    }

    /// For a line that has just gone off hook.
    pub fn dial(number: &str, country: Country) -> Flash {
        let stage = Stage::AwaitingDialTone {
            until_ms: DIAL_TONE_MS,
        };
        Flash {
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
    pub fn connected(country: Country) -> Flash {
        Flash {
            stage: Stage::Ringing,
            far_end: FarEnd::connected(),
            ..Flash::dial("", country)
        }
    }

    pub fn is_answered(&self) -> bool {
        matches!(self.stage, Stage::Ringing) && self.far_end.has_spoken()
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

    pub fn hear(&mut self, sound: &Sound) {
        if matches!(self.stage, Stage::Settling | Stage::Ringing) {
            self.far_end.push(sound);
        }
    }

    pub fn tone(&mut self, tone: Tone, now_ms: u64, speaker: &mut Speaker, out: &mut Outbound) {
        match (self.stage, tone) {
            (Stage::AwaitingDialTone { .. }, Tone::Dial) => {
                speaker.play(&dtmf::dial(&self.keys), out);
                self.stage = Stage::Dialling;
            }
            // The number was not heard, or not taken. Hanging up now could drop the caller.
            (Stage::Settling | Stage::Ringing | Stage::Announcing, Tone::Dial)
                if !self.far_end.is_connected && now_ms >= self.dialled_ms + DIAL_TONE_ENDS_MS =>
            {
                self.take_back(Exit::Failed, speaker, out)
            }
            // A tone is reported once, so one that comes before the last digit cannot be left for later.
            (Stage::Dialling | Stage::Settling | Stage::Ringing | Stage::Announcing, _)
                if let Some(exit) = refusal(tone) =>
            {
                self.take_back(exit, speaker, out)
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
        match self.stage {
            // Hanging up now would drop the caller, as a plain line cannot transfer.
            Stage::AwaitingDialTone { until_ms } if now_ms >= until_ms => {
                self.take_back(Exit::Failed, speaker, out)
            }
            Stage::Dialling if speaker.is_idle() => {
                self.dialled_ms = now_ms;
                self.stage = match self.mode {
                    Some(Mode::Blind) => Stage::Settling,
                    _ => Stage::Ringing,
                };
            }
            Stage::Settling if self.far_end.is_reached(self.country) => return Some(Ok(())),
            Stage::Ringing => match self.far_end.is_listening() {
                Ok(true) if self.job.is_none() => {
                    speaker.play(self.announcement.as_deref().unwrap_or_default(), out);
                    self.stage = Stage::Announcing;
                }
                // The flow may want the first words, but not a click that passed for one.
                Ok(_) if self.far_end.may_be_speaking() || !utterance.has_words() => return None,
                Ok(_) => {}
                Err(exit) => self.take_back(exit, speaker, out),
            },
            Stage::Announcing if speaker.is_idle() => return Some(Ok(())),
            Stage::Over(result) => return Some(result),
            _ => {}
        }
        utterance.forget();
        None
    }

    fn take_back(&mut self, exit: Exit, speaker: &mut Speaker, out: &mut Outbound) {
        speaker.stop(out);
        self.stage = Stage::Over(Err(exit));
        if self.mode.is_some() {
            out.push(Action::Flash);
            self.stage = Stage::TakingBack(exit);
        }
    }
}
