//! How a caller sounds at our end of a line: their level, the noise and the room behind them, and the codec.

use anyhow::Result;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use tipring_signal::{RATE_HZ, g711, level};

use crate::clip::{Clip, SPEECH_DBM0, amplified};
use crate::gsm;

/// The noise of a good line.
pub const NOISE_DBM0: f32 = -60.0;
const TALKERS_UNDER_DB: f32 = 10.0;
const LOOP_SAMPLES: usize = 60 * RATE_HZ as usize;
/// The codec is started this long before a clip, so that it has settled by then.
const SETTLING_SAMPLES: usize = 10 * gsm::BLOCK_SAMPLES;

/// Positions count samples in a loop of background sound.
#[derive(Clone)]
pub struct Line {
    caller_dbm0: f32,
    has_gsm: bool,
    /// The loop before the codecs.
    behind: Vec<i16>,
    /// The loop after them.
    background: Vec<i16>,
}

impl Line {
    /// A G.711 line with white noise.
    pub fn new(caller_dbm0: f32, noise_dbm0: f32) -> Line {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let peak = level::rms(noise_dbm0) * 3f32.sqrt();
        let noise = (0..LOOP_SAMPLES).map(|_| random.random_range(-peak..peak).round() as i16);
        let behind: Vec<i16> = noise.collect();
        Line {
            caller_dbm0,
            has_gsm: false,
            background: in_mulaw(&behind),
            behind,
        }
    }

    /// A bad mobile call: all of these talk at once, 10 dB under the caller in sum, and the codec is GSM.
    pub fn noisy(mut self, talkers: &[Clip]) -> Result<Line> {
        let mut sum = vec![0; LOOP_SAMPLES];
        for talker in talkers {
            // Lowered, so that the sum does not clip.
            add_looped(&mut sum, &amplified(&talker.samples, -12.0), 0);
        }
        let sum = amplified(&sum, SPEECH_DBM0 - level::dbm0(&sum));
        self.has_gsm = true;
        self.with_room(&sum, TALKERS_UNDER_DB)
    }

    /// Adds a sound that never stops. It is given at [`SPEECH_DBM0`].
    pub fn with_room(mut self, sound: &[i16], under_caller_db: f32) -> Result<Line> {
        let sound = amplified(sound, self.caller_dbm0 - under_caller_db - SPEECH_DBM0);
        add_looped(&mut self.behind, &sound, 0);
        self.background = self.encoded(&self.behind)?;
        Ok(self)
    }

    /// What is heard from this position while the caller is silent.
    pub fn background(&self, position: usize, length: usize) -> Vec<i16> {
        let mut sound = vec![0; length];
        add_looped(&mut sound, &self.background, position);
        sound
    }

    /// The whole loop, from this position.
    pub(crate) fn background_loop(&self, position: usize) -> Vec<i16> {
        let (before, after) = self.background.split_at(position % LOOP_SAMPLES);
        [after, before].concat()
    }

    /// What is heard from this position while the caller says the clip.
    pub fn deliver(&self, clip: &Clip, position: usize) -> Result<Vec<i16>> {
        // The codec's blocks fall where they do in the background.
        let lead = SETTLING_SAMPLES + position % gsm::BLOCK_SAMPLES;
        let mut sound = vec![0; lead];
        sound.extend(amplified(&clip.samples, self.caller_dbm0 - SPEECH_DBM0));
        add_looped(&mut sound, &self.behind, position + LOOP_SAMPLES - lead);
        Ok(self.encoded(&sound)?.split_off(lead))
    }

    fn encoded(&self, sound: &[i16]) -> Result<Vec<i16>> {
        Ok(match self.has_gsm {
            true => in_mulaw(&gsm::round_trip(sound)?),
            false => in_mulaw(sound),
        })
    }
}

fn in_mulaw(sound: &[i16]) -> Vec<i16> {
    g711::from_mulaw(&g711::to_mulaw(sound))
}

fn add_looped(sound: &mut [i16], looped: &[i16], position: usize) {
    for (index, sample) in sound.iter_mut().enumerate() {
        *sample = sample.saturating_add(looped[(position + index) % looped.len()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clip::tests::buzz;

    fn assert_level(sound: &[i16], dbm0: f32) {
        let measured = level::dbm0(sound);
        assert!((measured - dbm0).abs() < 0.5, "{measured} is not {dbm0}");
    }

    #[test]
    fn the_caller_the_room_and_the_noise_have_their_levels() {
        let (clip, line) = (buzz(), Line::new(-30.0, NOISE_DBM0));
        assert_level(&line.background(0, 8_000), NOISE_DBM0);
        assert_level(&line.deliver(&clip, 0).unwrap()[clip.speech.clone()], -30.0);
        let line = line.with_room(&clip.samples[clip.speech], 15.0).unwrap();
        assert_level(&line.background(0, 8_000), -45.0);
    }

    #[test]
    fn the_background_runs_on_under_a_clip_and_past_the_end_of_its_loop() {
        let (line, position) = (Line::new(SPEECH_DBM0, NOISE_DBM0), 2 * LOOP_SAMPLES - 90);
        let before_speech = &line.deliver(&buzz(), position).unwrap()[..8_000];
        assert_eq!(before_speech, line.background(position, 8_000));
        assert_eq!(before_speech, &line.background_loop(position)[..8_000]);
    }
}
