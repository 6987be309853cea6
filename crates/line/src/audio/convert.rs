//! Converts between a sound card's rate, format and channels, and the line's 8 kHz mono.

use cpal::{FromSample, Sample};

use tipring_signal::{FRAME_SAMPLES, Frame, RATE_HZ, resample};

/// Turns a device's input into line samples.
pub struct Capture {
    channels: usize,
    resampler: resample::Resampler,
    mono: Vec<f32>,
    resampled: Vec<f32>,
}

impl Capture {
    pub fn new(rate_hz: u32, channels: u16) -> Self {
        let resampler = resample::Resampler::new(rate_hz, RATE_HZ);
        Self {
            channels: channels.into(),
            resampler,
            mono: Vec::new(),
            resampled: Vec::new(),
        }
    }

    pub fn convert<T: Sample>(&mut self, input: &[T]) -> impl Iterator<Item = i16>
    where
        f32: FromSample<T>,
    {
        let mean = |instant: &[T]| {
            instant.iter().map(|&s| f32::from_sample(s)).sum::<f32>() / instant.len() as f32
        };
        self.mono.clear();
        self.mono
            .extend(input.chunks_exact(self.channels).map(mean));
        self.resampler.push(&self.mono, &mut self.resampled);
        self.resampled
            .drain(..)
            .map(|sample| (sample * 32768.0).round() as i16)
    }
}

/// Turns line samples into a device's output.
pub struct Render {
    channels: usize,
    rate_hz: usize,
    resampler: resample::Resampler,
    resampled: Vec<f32>,
}

impl Render {
    pub fn new(rate_hz: u32, channels: u16) -> Self {
        let resampler = resample::Resampler::new(RATE_HZ, rate_hz);
        Self {
            channels: channels.into(),
            rate_hz: rate_hz as usize,
            resampler,
            resampled: Vec::new(),
        }
    }

    /// Fills `output` on every channel. `source` writes over silence, and is asked for no more
    /// than is needed now.
    pub fn fill<T: Sample + FromSample<f32>>(
        &mut self,
        output: &mut [T],
        mut source: impl FnMut(&mut [i16]),
    ) {
        let wanted = output.len() / self.channels;
        while self.resampled.len() < wanted {
            let missing =
                ((wanted - self.resampled.len()) * RATE_HZ as usize).div_ceil(self.rate_hz);
            let count = missing.min(FRAME_SAMPLES);
            let mut frame: Frame = [0; FRAME_SAMPLES];
            source(&mut frame[..count]);
            self.resampler.push(
                &frame.map(|s| f32::from(s) / 32768.0)[..count],
                &mut self.resampled,
            );
        }
        for (instant, sample) in output
            .chunks_exact_mut(self.channels)
            .zip(self.resampled.drain(..wanted))
        {
            // Resampling can overshoot full scale, which a 24-bit format would wrap round.
            instant.fill(T::from_sample(sample.clamp(-1.0, 32767.0 / 32768.0)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tipring_signal::{decode, dtmf, level};

    fn loop_back<T: Sample + FromSample<f32>>(rate_hz: u32, channels: u16)
    where
        f32: FromSample<T>,
    {
        let sent = dtmf::dial("159#");
        let mut source = sent.iter().copied();
        let (mut render, mut capture) = (
            Render::new(rate_hz, channels),
            Capture::new(rate_hz, channels),
        );
        let mut period = vec![T::EQUILIBRIUM; rate_hz as usize / 50 * usize::from(channels)];
        let mut back = Vec::new();
        while back.len() < sent.len() {
            render.fill(&mut period, |out| {
                out.fill_with(|| source.next().unwrap_or(0))
            });
            back.extend(capture.convert(&period));
        }
        assert_eq!(decode(&back).keys, "159#", "{rate_hz} Hz");
        assert!(
            (level::dbm0(&back[..sent.len()]) - level::dbm0(&sent)).abs() < 0.5,
            "{rate_hz} Hz"
        );
    }

    #[test]
    fn keys_keep_their_pitch_and_level_in_any_format() {
        loop_back::<i16>(8000, 1);
        loop_back::<u8>(11_025, 1);
        loop_back::<cpal::I24>(44_100, 2);
        loop_back::<f32>(48_000, 2);
        loop_back::<i32>(96_000, 6);
    }
}
