//! Voice activity detection (VAD): tells the caller's sound from the noise floor, frame by frame, with no hangover.

mod noise_floor;
mod voicing;

use super::math::power;
use super::{Block, level};
use noise_floor::NoiseFloor;
use voicing::{SoundClass, Voicing};

/// Speech is this far above the noise.
const ABOVE_NOISE_DB: f32 = 10.0;
/// Sound that is further than this below its utterance's peak is only breath and reverberation.
const BELOW_PEAK_DB: f32 = 30.0;
/// In heavy noise, sound within this of the peak still counts, if it clears the noise at all.
const NOISY_BELOW_PEAK_DB: f32 = 25.0;
const MIN_ABOVE_NOISE_DB: f32 = 4.0;
/// Anything shorter is a click, or the start of a key.
const MIN_FRAMES: u32 = 3;
/// A word may end in this many frames of steady hiss, as "yes" does.
const FRICATIVE_FRAMES: u32 = 35;
/// After this long without a voice, the next utterance is measured against its own peak.
const UTTERANCE_GAP_FRAMES: u32 = 70;
/// Within an utterance the peak decays, so that one loud word does not hide the rest.
const PEAK_FADE_DB: f32 = 0.01;

/// The VAD's decision for one frame.
pub struct Activity {
    pub speech: bool,
    pub voiced: bool,
}

/// The VAD of one call.
pub struct Vad {
    floor: NoiseFloor,
    voicing: Voicing,
    quality: SoundClass,
    /// The loudest frame of the utterance under way, once it has shown a voice.
    peak_dbm0: Option<f32>,
    loud_frames: u32,
    frames_since_voice: u32,
}

impl Vad {
    pub fn new() -> Self {
        Self {
            floor: NoiseFloor::new(),
            voicing: Voicing::new(),
            quality: SoundClass::Other,
            peak_dbm0: None,
            loud_frames: 0,
            frames_since_voice: UTTERANCE_GAP_FRAMES,
        }
    }

    /// `masked` says that the frame is known to be something else: a key, a tone or our echo.
    pub fn push(&mut self, block: &Block, masked: bool) -> Activity {
        let power = power(block);
        let dbm0 = level::of_power(power);
        let loud = !masked && dbm0 > self.threshold_dbm0();
        let run = self.loud_frames.saturating_add(1);
        self.loud_frames = if loud { run } else { 0 };
        let speech = self.loud_frames >= MIN_FRAMES;
        let quality = self.voicing.push(block, self.loud_frames);
        // A tone's edge can look like a voice, but not for two frames in a row.
        let previous = std::mem::replace(&mut self.quality, quality);
        let voiced = speech && [previous, quality] == [SoundClass::Voice; 2];

        let since = self.frames_since_voice.saturating_add(1);
        self.frames_since_voice = if voiced { 0 } else { since };
        self.peak_dbm0 = match self.peak_dbm0 {
            _ if self.frames_since_voice >= UTTERANCE_GAP_FRAMES => None,
            Some(peak) if speech => Some(dbm0.max(peak - PEAK_FADE_DB)),
            None => Some(dbm0),
            unchanged => unchanged,
        };
        let in_word = self.frames_since_voice < FRICATIVE_FRAMES || quality == SoundClass::Pure;
        self.floor.push(power, in_word);
        Activity { speech, voiced }
    }

    fn threshold_dbm0(&self) -> f32 {
        let noise = self.floor.dbm0();
        let Some(peak) = self.peak_dbm0 else {
            return noise + ABOVE_NOISE_DB;
        };
        (noise + ABOVE_NOISE_DB)
            .clamp(peak - BELOW_PEAK_DB, peak - NOISY_BELOW_PEAK_DB)
            .max(noise + MIN_ABOVE_NOISE_DB)
    }
}

#[cfg(test)]
mod tests;
