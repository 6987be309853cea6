//! Answer detection: listens to a number that has been dialled, until a person is ready to be spoken to.
//! A gateway may answer before the number does, and pass its tones on.

use tipring_flow::Exit;
use tipring_signal::{Country, Detectors, FRAME_MS, Frame, FrameAnalysis, Tone, level, tones};

/// How long a number may ring.
const RINGING_MS: u64 = 25_000;
/// How long an exchange may take over a number before it gives a tone.
const ROUTING_MS: u64 = 3_000;
/// The pause that ends the greeting of the person who answers.
const GREETING_PAUSE_MS: u64 = 500;
const LONGEST_GREETING_MS: u64 = 6_000;
/// Longer than any pause between two rings.
const NO_GREETING_MS: u64 = 5_000;
/// Fewer may be the edge of a tone, or a click of the exchange.
const GREETING_FRAMES: u32 = 5;
const AUDIBLE_DBM0: f32 = -40.0;

/// The exit for a tone which says that nobody will answer.
pub(super) fn failure_exit(tone: Tone) -> Option<Exit> {
    match tone {
        Tone::Busy => Some(Exit::Busy),
        Tone::Congestion | Tone::Special | Tone::Fax => Some(Exit::Failed),
        // A gateway may let its line's dial tone through before it dials.
        Tone::Dial | Tone::Ringback => None,
    }
}

/// What has been heard of a number since it was dialled.
#[derive(Default)]
pub(super) struct FarEnd {
    /// The line says that the number has answered, so silence may be a person.
    pub is_connected: bool,
    now_ms: u64,
    last_sound_ms: u64,
    has_rung: bool,
    voice: Option<VoiceSpan>,
}

#[derive(Clone, Copy)]
struct VoiceSpan {
    began_ms: u64,
    last_ms: u64,
    frames: u32,
}

impl VoiceSpan {
    fn has_paused(&self, now_ms: u64) -> bool {
        now_ms >= self.last_ms + GREETING_PAUSE_MS
    }
}

impl FarEnd {
    pub fn connected() -> FarEnd {
        FarEnd {
            is_connected: true,
            ..FarEnd::default()
        }
    }

    pub fn push(&mut self, sound: &FrameAnalysis) {
        self.now_ms += FRAME_MS;
        let now_ms = self.now_ms;
        if sound.tone.is_some_and(|heard| heard.tone == Tone::Ringback) {
            (self.has_rung, self.voice) = (true, None);
        }
        if level::dbm0(&sound.clean) > AUDIBLE_DBM0 {
            self.last_sound_ms = now_ms;
        }
        if sound.voiced {
            let voice = self.voice.get_or_insert(VoiceSpan {
                began_ms: now_ms,
                last_ms: now_ms,
                frames: 0,
            });
            (voice.last_ms, voice.frames) = (now_ms, voice.frames + 1);
        }
        (self.voice).take_if(|voice| voice.frames < GREETING_FRAMES && voice.has_paused(now_ms));
    }

    pub fn may_be_speaking(&self) -> bool {
        self.voice.is_some()
    }

    pub fn has_spoken(&self) -> bool {
        (self.voice).is_some_and(|voice| voice.frames >= GREETING_FRAMES)
    }

    /// Whether a blind transfer may let go: the number rings or speaks, or a refusal would be known by now.
    pub fn is_reached(&self, country: Country) -> bool {
        self.has_rung
            || self.has_spoken()
            || self.now_ms >= ROUTING_MS + tones::busy_detection_ms(country)
    }

    /// True when it is time to speak, and an exit if nobody will listen.
    pub fn is_ready_for_speech(&self) -> Result<bool, Exit> {
        let now_ms = self.now_ms;
        let is_silent = !self.has_rung && now_ms >= self.last_sound_ms + NO_GREETING_MS;
        match self.voice {
            Some(voice) => {
                Ok(voice.has_paused(now_ms) || now_ms >= voice.began_ms + LONGEST_GREETING_MS)
            }
            None if self.is_connected && is_silent => Ok(true),
            None if now_ms >= RINGING_MS => Err(Exit::NoAnswer),
            None => Ok(false),
        }
    }
}

/// The far end of a second leg, from the moment that it is connected.
pub struct AnswerDetector {
    detectors: Detectors,
    country: Country,
    far_end: FarEnd,
}

impl AnswerDetector {
    pub fn new(country: Country) -> AnswerDetector {
        AnswerDetector {
            detectors: Detectors::new(country),
            country,
            far_end: FarEnd::connected(),
        }
    }

    /// Takes the next frame. True when it is time to speak, and an exit if nobody will listen.
    pub fn push(&mut self, heard: &Frame, played: &Frame) -> Result<bool, Exit> {
        let sound = self.detectors.push(heard, played);
        self.far_end.push(&sound);
        match sound.tone.and_then(|heard| failure_exit(heard.tone)) {
            Some(exit) => Err(exit),
            None => self.far_end.is_ready_for_speech(),
        }
    }

    /// Whether a caller may be joined to the leg unannounced.
    pub fn is_reached(&self) -> bool {
        self.far_end.is_reached(self.country)
    }
}
