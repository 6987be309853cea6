//! Parses and applies the gains in a line's spec, as in `modem:/dev/ttyACM0,rx=6,tx=-3`.

use std::fmt;

/// More would only amplify noise, or clip.
pub const MAX_GAIN_DB: i8 = 12;

/// A line's receive and transmit gains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gains {
    pub rx_db: i8,
    pub tx_db: i8,
}

impl Gains {
    /// Takes the gains out of a spec, and gives them with the rest of it.
    pub(super) fn extract(spec: &str) -> Result<(Self, String), String> {
        let (mut gains, mut rest) = (Self::default(), Vec::new());
        for part in spec.split(',') {
            match part.split_once('=') {
                Some(("rx", db)) => gains.rx_db = parse(db)?,
                Some(("tx", db)) => gains.tx_db = parse(db)?,
                _ => rest.push(part),
            }
        }
        Ok((gains, rest.join(",")))
    }
}

fn parse(text: &str) -> Result<i8, String> {
    let db = text.parse().ok();
    db.filter(|db| (-MAX_GAIN_DB..=MAX_GAIN_DB).contains(db))
        .ok_or_else(|| {
            format!(
                "in place of `{text}` write whole decibels, from -{MAX_GAIN_DB} to {MAX_GAIN_DB}"
            )
        })
}

/// The options that end a spec.
impl fmt::Display for Gains {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, db) in [("rx", self.rx_db), ("tx", self.tx_db)] {
            if db != 0 {
                write!(f, ",{name}={db}")?;
            }
        }
        Ok(())
    }
}

/// Scales samples, clipping at full scale.
pub(super) fn apply(db: i8, samples: &mut [i16]) {
    let factor = 10f32.powf(f32::from(db) / 20.0);
    for sample in samples {
        *sample = (f32::from(*sample) * factor).round() as i16;
    }
}
