//! Levels in dBm0, the telephone network's scale: a full-scale sine is +3.14 dBm0 (G.711).

const RMS_AT_0_DBM0: f32 = 16141.0;

/// The level of these samples. Digital silence, or no samples, reads about -84.
pub fn dbm0(samples: &[i16]) -> f32 {
    let energy: f64 = samples.iter().map(|&s| f64::from(s).powi(2)).sum();
    of_power((energy / samples.len().max(1) as f64) as f32)
}

/// The RMS value, on the 16-bit scale, of a signal at this level.
pub fn rms(dbm0: f32) -> f32 {
    RMS_AT_0_DBM0 * 10f32.powf(dbm0 / 20.0)
}

/// The level of a signal with this mean square.
pub fn of_power(power: f32) -> f32 {
    10.0 * (power.max(1.0) / RMS_AT_0_DBM0.powi(2)).log10()
}

/// The mean square of a signal at this level.
pub(super) fn power_of(dbm0: f32) -> f32 {
    rms(dbm0).powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digital_milliwatt_is_0_dbm0() {
        let codes = [0x1E, 0x0B, 0x0B, 0x1E, 0x9E, 0x8B, 0x8B, 0x9E];
        assert!(dbm0(&codes.map(crate::g711::mulaw_decode)).abs() < 0.1);
        assert!((dbm0(&[rms(-20.0) as i16]) + 20.0).abs() < 0.01);
    }

    #[test]
    fn silence_has_a_finite_level() {
        assert!((dbm0(&[]) + 84.2).abs() < 0.1);
        assert_eq!(dbm0(&[0; 80]), dbm0(&[]));
    }
}
