//! Plays to and listens on the one call of `line test`, to measure noise, echo and voice, and to detect tones.

use tipring_line::{Leg, LegEnd, LegEvent};
use tipring_signal::measure::{self, Echo, MAX_DELAY_MS};
use tipring_signal::{Country, Detectors, FRAME_MS, Tone, dtmf, tones};

use crate::prelude::*;

/// A line clicks for a moment after it is answered.
const SETTLE_MS: u64 = 700;
const NOISE_MS: u64 = 1_500;
const BEEP_MS: u64 = 300;
const VOICE_MS: u64 = 6_000;
const DIAL_TONE_MS: u64 = 3_000;
/// Long enough for a whole cycle of any ringback.
const PROGRESS_MS: u64 = 8_000;

pub struct LineTestCall {
    leg: Leg,
    country: Country,
    detectors: Detectors,
    heard: Vec<i16>,
    played: Vec<i16>,
    accepted_samples: u64,
    taken_samples: u64,
    flashed: Option<bool>,
    /// False if the line gave nothing at all while we played.
    pub is_duplex: bool,
}

impl LineTestCall {
    pub fn new(leg: Leg, country: Country) -> Self {
        Self {
            leg,
            country,
            detectors: Detectors::new(country),
            heard: Vec::new(),
            played: Vec::new(),
            accepted_samples: 0,
            taken_samples: 0,
            flashed: None,
            is_duplex: true,
        }
    }

    pub async fn noise_and_echo(&mut self) -> Result<(f32, Option<Echo>)> {
        self.listen(SETTLE_MS).await?;
        self.clear_audio();
        self.listen(NOISE_MS).await?;
        let (noise_dbm0, was_silent) = (measure::noise_dbm0(&self.heard), is_all_zero(&self.heard));
        self.clear_audio();
        self.play(&measure::test_signal()).await?;
        self.is_duplex = was_silent || !is_all_zero(&self.heard[self.heard.len() / 2..]);
        self.listen(MAX_DELAY_MS + 200).await?;
        let echo = measure::echo(&self.heard, &self.played, noise_dbm0);
        Ok((noise_dbm0, echo))
    }

    /// Beeps, and measures what the installer then says.
    pub async fn voice(&mut self, noise_dbm0: f32) -> Result<Option<f32>> {
        let beep = tones::synthesise(Tone::Dial, Country::Fr, BEEP_MS);
        self.play(&beep).await?;
        self.listen(MAX_DELAY_MS).await?;
        self.clear_audio();
        self.listen(VOICE_MS).await?;
        Ok(measure::voice_dbm0(&self.heard, noise_dbm0))
    }

    /// Whether a flash brings dial tone. If not, it flashes again, in case the installer is on hold.
    pub async fn flash_for_dial_tone(&mut self) -> Result<bool> {
        self.flash().await?;
        let works = self.await_tone(DIAL_TONE_MS).await? == Some(Tone::Dial);
        if !works {
            self.flash().await?;
        }
        Ok(works)
    }

    pub async fn flash(&mut self) -> Result<()> {
        self.leg.flash();
        loop {
            match self.flashed.take() {
                Some(true) => return Ok(()),
                Some(false) => bail!("the device would not flash the hook, so it cannot transfer"),
                None => self.step().await?,
            };
        }
    }

    /// Keys a number, and gives the tone that follows.
    pub async fn dial(&mut self, number: &str) -> Result<Option<Tone>> {
        self.play(&dtmf::dial(number)).await?;
        self.await_tone(PROGRESS_MS).await
    }

    async fn await_tone(&mut self, limit_ms: u64) -> Result<Option<Tone>> {
        // New detectors also report a tone that was already sounding.
        self.detectors = Detectors::new(self.country);
        for _ in 0..limit_ms / FRAME_MS {
            if let Some(tone) = self.step().await? {
                return Ok(Some(tone));
            }
        }
        Ok(None)
    }

    async fn play(&mut self, mut samples: &[i16]) -> Result<()> {
        self.accepted_samples += samples.len() as u64;
        while self.taken_samples < self.accepted_samples {
            samples = &samples[self.leg.play(samples)..];
            self.step().await?;
        }
        Ok(())
    }

    async fn listen(&mut self, length_ms: u64) -> Result<()> {
        for _ in 0..length_ms / FRAME_MS {
            self.step().await?;
        }
        Ok(())
    }

    fn clear_audio(&mut self) {
        self.heard.clear();
        self.played.clear();
    }

    /// Takes one event, and gives any tone that it completes.
    async fn step(&mut self) -> Result<Option<Tone>> {
        match self.leg.next().await {
            LegEvent::Audio {
                heard,
                played,
                taken_samples,
                ..
            } => {
                self.heard.extend(heard);
                self.played.extend(played);
                self.taken_samples = taken_samples;
                return Ok(self.detectors.push(&heard, &played).tone.map(|it| it.tone));
            }
            LegEvent::Flashed { ok } => self.flashed = Some(ok),
            LegEvent::Key(_) => {}
            LegEvent::Ended(LegEnd::DeviceLost) => {
                bail!("the line's device failed; check its cable")
            }
            LegEvent::Ended(_) => bail!("the call ended before the test did; run it again"),
        }
        Ok(None)
    }
}

fn is_all_zero(samples: &[i16]) -> bool {
    samples.iter().all(|&sample| sample == 0)
}
