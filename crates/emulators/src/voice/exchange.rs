//! The emulated PBX behind the test modem: its tones, and transfer by hook flash.

use super::options::{HangUpSignal, ModemOptions, Pbx};
use tipring_line::emulator::samples;
use tipring_signal::{Country, Detectors, FRAME_SAMPLES, Frame, Tone, tones};

/// A number is complete after this long without a key.
const NUMBER_ENDS_MS: u64 = 700;
/// How long an extension that answers rings first.
const ANSWERS_AFTER_MS: u64 = 3000;
/// A tone starts again after this long, which is a whole number of most cadences.
const TONE_LOOP_MS: u64 = 30_000;

/// A number that the host is dialling or has dialled.
struct Dialling {
    detectors: Detectors,
    number: String,
    quiet_samples: u64,
}

#[derive(Default)]
pub struct Exchange {
    pbx: Pbx,
    country: Country,
    has_caller: bool,
    dialling: Option<Dialling>,
    tone: Option<Tone>,
    tone_samples: Vec<i16>,
    tone_position: usize,
    pub transferred_to: Option<String>,
    pub dialled: Vec<String>,
}

impl Exchange {
    pub fn new(options: &ModemOptions) -> Self {
        Self {
            pbx: options.pbx,
            country: options.country,
            ..Self::default()
        }
    }

    pub fn off_hook(&mut self, answering: bool) {
        self.has_caller = answering;
        if answering {
            self.transferred_to = None;
        } else {
            self.give_dial_tone();
        }
    }

    pub fn on_hook(&mut self) {
        let number = self.end_dialling();
        if self.has_caller && self.pbx != Pbx::Busy {
            self.transferred_to = number;
        }
        self.has_caller = false;
    }

    /// Puts the caller on hold, or takes them back.
    pub fn flash(&mut self) {
        if self.dialling.is_some() {
            self.end_dialling();
        } else if self.pbx != Pbx::Absent {
            self.give_dial_tone();
        }
    }

    pub fn caller_left(&mut self, signal: HangUpSignal) {
        self.has_caller = false;
        match signal {
            HangUpSignal::BusyTone => self.play(Some(Tone::Busy)),
            HangUpSignal::DialTone => self.play(Some(Tone::Dial)),
            HangUpSignal::LoopBreak | HangUpSignal::Silence => {}
        }
    }

    pub fn key(&mut self, key: char) {
        if let Some(dialling) = &mut self.dialling {
            dialling.number.push(key);
            dialling.quiet_samples = 0;
        }
    }

    /// Takes a frame from the host, and gives the exchange's own sound.
    pub fn step(&mut self, from_host: &Frame) -> Frame {
        let silence = [0; FRAME_SAMPLES];
        if let Some(key) = self
            .dialling
            .as_mut()
            .and_then(|d| d.detectors.push(from_host, &silence).key)
        {
            self.key(key);
        }
        if let Some(dialling) = self.dialling.as_mut().filter(|d| !d.number.is_empty()) {
            dialling.quiet_samples += FRAME_SAMPLES as u64;
            let tone = match (
                dialling.quiet_samples.checked_sub(samples(NUMBER_ENDS_MS)),
                self.pbx,
            ) {
                (None, _) => None,
                (Some(_), Pbx::Busy) => Some(Tone::Busy),
                (Some(rung), Pbx::Answers) if rung >= samples(ANSWERS_AFTER_MS) => None,
                (Some(_), _) => Some(Tone::Ringback),
            };
            self.play(tone);
        }
        if self.tone_samples.is_empty() {
            return silence;
        }
        std::array::from_fn(|_| {
            self.tone_position = (self.tone_position + 1) % self.tone_samples.len();
            self.tone_samples[self.tone_position]
        })
    }

    fn give_dial_tone(&mut self) {
        let detectors = Detectors::new(self.country);
        self.dialling = Some(Dialling {
            detectors,
            number: String::new(),
            quiet_samples: 0,
        });
        self.play(Some(Tone::Dial));
    }

    fn end_dialling(&mut self) -> Option<String> {
        self.play(None);
        let number = self
            .dialling
            .take()
            .map(|d| d.number)
            .filter(|number| !number.is_empty());
        self.dialled.extend(number.clone());
        number
    }

    fn play(&mut self, tone: Option<Tone>) {
        if tone != self.tone {
            let synthesise = |tone| tones::synthesise(tone, self.country, TONE_LOOP_MS);
            self.tone_samples = tone.map(synthesise).unwrap_or_default();
            (self.tone, self.tone_position) = (tone, 0);
        }
    }
}
