//! The levels that `line test` measured, and the gain settings and repairs that they call for.

use std::fmt;

use tipring_line::{Gains, LineSpec, MAX_GAIN_DB};
use tipring_signal::measure::{Echo, TEST_SIGNAL_DBM0};

/// The level at which the detectors were tuned.
const TARGET_VOICE_DBM0: f32 = -20.0;
/// Callers differ by more than this, so a smaller change is not worth making.
const MIN_GAIN_CHANGE_DB: f32 = 4.0;
/// The echo canceller's limits.
const MIN_ECHO_LOSS_DB: f32 = 6.0;
const MAX_CANCELLED_DELAY_MS: u64 = 300;
/// More would make us hard to hear.
const MAX_TX_CUT_DB: f32 = 6.0;
const MIN_SNR_DB: f32 = 20.0;

/// The figures of a line, with its present gains.
pub struct LineMeasurements {
    pub noise_dbm0: f32,
    pub echo: Option<Echo>,
    pub voice_dbm0: Option<f32>,
    pub is_duplex: bool,
}

impl LineMeasurements {
    pub fn advice(&self, spec: &LineSpec) -> Vec<String> {
        let mut advice = Vec::new();
        let gains = self.gains(spec.gains());
        if gains != spec.gains() {
            advice.push(format!("use `--line {}`", spec.with_gains(gains)));
        } else if self.voice_dbm0.is_some() {
            advice.push("leave the gains as they are".into());
        }
        match self.voice_dbm0 {
            None => advice.push("run the test again and speak after the beep; if you did, check the wiring and the mixer".into()),
            Some(voice) if voice - self.noise_dbm0 < MIN_SNR_DB => {
                advice.push("the line is noisy: check its cable, its earthing and any DSL filter".into());
            }
            Some(_) => {}
        }
        if self
            .echo
            .is_some_and(|it| it.delay_ms > MAX_CANCELLED_DELAY_MS)
        {
            advice.push(format!(
                "echo later than {MAX_CANCELLED_DELAY_MS} ms cannot be cancelled: use the sound card directly, as `hw:`"
            ));
        }
        if !self.is_duplex {
            advice.push(
                "callers cannot interrupt a prompt by voice on this modem, only by key".into(),
            );
        }
        advice
    }

    fn gains(&self, present: Gains) -> Gains {
        let worthwhile = |db: f32| {
            if db.abs() < MIN_GAIN_CHANGE_DB {
                0.0
            } else {
                db
            }
        };
        let wanted_db = self.voice_dbm0.map_or(0.0, |it| TARGET_VOICE_DBM0 - it);
        // Gain raises the echo with the voice.
        let room_db =
            (self.echo).map_or(f32::MAX, |it| (it.loss_db - MIN_ECHO_LOSS_DB + 0.5).floor());
        let rx_change_db = worthwhile(wanted_db).min(room_db);
        // Playing more softly keeps a caller from being buried under our echo.
        let lead = |(voice, echo): (f32, Echo)| voice - (TEST_SIGNAL_DBM0 - echo.loss_db);
        let tx_db = match self.voice_dbm0.zip(self.echo).map(lead) {
            Some(lead_db) if lead_db <= -MIN_GAIN_CHANGE_DB => {
                present.tx_db.min(lead_db.max(-MAX_TX_CUT_DB).round() as i8)
            }
            _ => present.tx_db,
        };
        let rx_db = (f32::from(present.rx_db) + rx_change_db).round() as i8;
        Gains {
            rx_db: rx_db.clamp(-MAX_GAIN_DB, MAX_GAIN_DB),
            tx_db,
        }
    }
}

impl fmt::Display for LineMeasurements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.voice_dbm0 {
            Some(dbm0) => writeln!(f, "voice: {dbm0:.0} dBm0")?,
            None => writeln!(f, "voice: none heard")?,
        }
        writeln!(f, "noise: {:.0} dBm0", self.noise_dbm0)?;
        match self.echo {
            _ if !self.is_duplex => write!(f, "echo: unknown, as the modem is half duplex"),
            Some(Echo { loss_db, delay_ms }) => {
                write!(f, "echo: {loss_db:.0} dB down, after {delay_ms} ms")
            }
            None => write!(f, "echo: none"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gain_brings_the_voice_to_level_as_far_as_the_echo_allows() {
        for (voice_dbm0, loss_db, advised) in [
            (-22.0, Some(15.0), ""),
            (-29.0, None, ",rx=9"),
            (-45.0, None, ",rx=12"),
            (-10.0, Some(20.0), ",rx=-10"),
            (-20.0, Some(2.0), ",rx=-4"),
            (-35.0, Some(9.0), ",rx=3,tx=-6"),
        ] {
            let measured = LineMeasurements {
                noise_dbm0: -60.0,
                echo: loss_db.map(|loss_db| Echo {
                    loss_db,
                    delay_ms: 20,
                }),
                voice_dbm0: Some(voice_dbm0),
                is_duplex: true,
            };
            assert_eq!(measured.gains(Gains::default()).to_string(), advised);
        }
    }
}
