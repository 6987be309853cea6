//! Listens to a number that a line says has answered, until a person is ready to be spoken to.
//! A gateway may answer before the number does, and pass its tones on.

use crate::flow::Exit;
use crate::signal::{Country, Ear, FRAME_MS, Frame, Tone, level};

/// How long a number may ring.
pub(super) const RINGING_MS: u64 = 25_000;
/// The pause that ends the greeting of the person who answers.
pub(super) const GREETING_PAUSE_MS: u64 = 500;
pub(super) const LONGEST_GREETING_MS: u64 = 6_000;
/// Longer than any pause between two rings.
const NO_GREETING_MS: u64 = 5_000;
/// Fewer may be the edge of a tone, or a click of the exchange.
const GREETING_FRAMES: u32 = 5;
const AUDIBLE_DBM0: f32 = -40.0;

/// The far end of a second leg, from the moment that it is connected.
pub struct PickUp {
    ear: Ear,
    now_ms: u64,
    last_sound_ms: u64,
    has_rung: bool,
    voice: Option<Voice>,
}

#[derive(Clone, Copy)]
struct Voice {
    began_ms: u64,
    last_ms: u64,
    frames: u32,
}

impl PickUp {
    pub fn new(country: Country) -> PickUp {
        PickUp {
            ear: Ear::new(country),
            now_ms: 0,
            last_sound_ms: 0,
            has_rung: false,
            voice: None,
        }
    }

    /// Takes the next frame. True when it is time to speak, and an exit if nobody will listen.
    pub fn push(&mut self, heard: &Frame, played: &Frame) -> Result<bool, Exit> {
        self.now_ms += FRAME_MS;
        let (sound, now_ms) = (self.ear.push(heard, played), self.now_ms);
        match sound.tone.map(|heard| heard.tone) {
            Some(Tone::Ringback) => (self.has_rung, self.voice) = (true, None),
            Some(Tone::Busy) => return Err(Exit::Busy),
            // A gateway may let its line's dial tone through before it dials.
            Some(Tone::Dial) | None => {}
            Some(Tone::Congestion | Tone::Special | Tone::Fax) => return Err(Exit::Failed),
        }
        if level::dbm0(&sound.clean) > AUDIBLE_DBM0 {
            self.last_sound_ms = now_ms;
        }
        if sound.voiced {
            let voice = self.voice.get_or_insert(Voice {
                began_ms: now_ms,
                last_ms: now_ms,
                frames: 0,
            });
            (voice.last_ms, voice.frames) = (now_ms, voice.frames + 1);
        }
        let has_paused = |voice: &Voice| now_ms >= voice.last_ms + GREETING_PAUSE_MS;
        (self.voice).take_if(|voice| voice.frames < GREETING_FRAMES && has_paused(voice));
        match self.voice {
            Some(voice) => Ok(has_paused(&voice) || now_ms >= voice.began_ms + LONGEST_GREETING_MS),
            None if !self.has_rung && now_ms >= self.last_sound_ms + NO_GREETING_MS => Ok(true),
            None if now_ms >= RINGING_MS => Err(Exit::NoAnswer),
            None => Ok(false),
        }
    }
}
