//! The tone plans: each country's frequencies and cadences for call-progress tones.

use super::Country::{self, *};
use super::Tone;

/// The countries whose tones are listened for everywhere, besides the site's own.
pub const COUNTRIES: [Country; 9] = [Us, Gb, De, Fr, Es, In, Au, Br, Jp];

/// The sines that sound together, lowest first, as (Hz, dB).
pub type Sines = &'static [(f32, f32)];

/// One burst of a cadence and the silence after it.
#[derive(Clone, Copy)]
pub struct Step {
    pub sines: Sines,
    pub on_ms: u64,
    pub off_ms: u64,
}

const HZ_400: Sines = &[(400.0, 0.0)];
const HZ_425: Sines = &[(425.0, 0.0)];
const HZ_440: Sines = &[(440.0, 0.0)];
const HZ_450: Sines = &[(450.0, 0.0)];
const US_DIAL: Sines = &[(350.0, 0.0), (440.0, 0.0)];
const US_BUSY: Sines = &[(480.0, 0.0), (620.0, 0.0)];
const US_RING: Sines = &[(440.0, 0.0), (480.0, 0.0)];
const GB_RING: Sines = &[(400.0, 0.0), (450.0, 0.0)];
const AU_PAIR: Sines = &[(413.0, 0.0), (438.0, 0.0)];
const AU_SOFT: Sines = &[(425.0, -10.0)];
/// 400 Hz modulated at 25 Hz, and at 15 Hz.
const IN_MODULATED: Sines = &[(375.0, -7.0), (400.0, 0.0), (425.0, -7.0)];
const JP_MODULATED: Sines = &[(385.0, -7.0), (400.0, 0.0), (415.0, -7.0)];

macro_rules! cadence {
    ($($sines:expr, $on_ms:literal / $off_ms:literal);+) => {
        &[$(Step { sines: $sines, on_ms: $on_ms, off_ms: $off_ms }),+]
    };
}

/// Dial tone that starts in short bursts, as after a flash or when a message waits.
pub const STUTTERS: [&[Step]; 2] = [cadence![US_DIAL, 100 / 100], cadence![HZ_425, 100 / 100]];

/// A tone that differs from those of all the [`COUNTRIES`], from ITU-T E.180 Supplement 2.
fn national_exception(tone: Tone, country: Country) -> Option<&'static [Step]> {
    use Tone::{Busy, Congestion, Dial, Ringback};
    Some(match (tone, country) {
        (Dial, It) => cadence![HZ_425, 200 / 200; HZ_425, 600 / 1000],
        (Dial, Cz) => cadence![HZ_425, 330 / 330; HZ_425, 660 / 660],
        (Dial, Gr) => cadence![HZ_425, 200 / 300; HZ_425, 700 / 800],
        (Dial, Cn) => cadence![HZ_450, 1300 / 0],

        (Busy, Ee | Fi | Gr) | (Busy | Congestion, Hu) => cadence![HZ_425, 300 / 300],
        (Busy, Cz | Lt | Ru) => cadence![HZ_425, 340 / 340],
        (Busy, Sg) => cadence![HZ_425, 750 / 750],
        (Busy, Cn) => cadence![HZ_450, 350 / 350],

        (Congestion, Be | Cz | Ru) => cadence![HZ_425, 170 / 170],
        (Congestion, Ch | Dk | Ee | Fi | Gr | It | Lt | No | Pt) => cadence![HZ_425, 200 / 200],
        (Congestion, Se) => cadence![HZ_425, 250 / 750],
        (Congestion, Cl) => cadence![HZ_400, 200 / 200],
        (Congestion, Th) => cadence![HZ_400, 300 / 300],
        (Congestion, Cn) => cadence![HZ_450, 700 / 700],

        (Ringback, Hu) => cadence![HZ_425, 1250 / 3750],
        (Ringback, My) => cadence![HZ_425, 400 / 200; HZ_425, 400 / 2000],
        (Ringback, Cl | Il) => cadence![HZ_400, 1000 / 3000],
        (Ringback, Cn) => cadence![HZ_450, 1000 / 4000],
        (Ringback, Tw) => cadence![US_RING, 1000 / 2000],
        _ => return None,
    })
}

/// Which of the [`COUNTRIES`] sends this tone as the country does. Most follow ITU-T E.180, as Germany does.
fn base_country(tone: Tone, country: Country) -> Country {
    use Tone::{Busy, Congestion, Dial, Ringback};
    match (tone, country) {
        (Ringback, Ie | Nz) => Gb,
        (Ringback, Za) => In,
        (Dial | Busy, Cl | Il | Nz | Th) | (Busy, Za) => Jp,
        (Dial, Za) | (Congestion, Il | Nz | Za) => In,
        (Busy, Mx | Se) => Br,
        (Busy | Congestion, Ph) | (_, Tw | Unset) => Us,
        _ => (COUNTRIES.into_iter())
            .find(|known| known.calling_code() == country.calling_code())
            .unwrap_or(De),
    }
}

/// One cycle of a tone. For a steady dial tone, `on_ms` is how long it must last to be told from the longest
/// ringback or busy burst at the same frequencies.
pub fn plan(tone: Tone, country: Country) -> &'static [Step] {
    use Tone::{Busy, Congestion, Dial, Fax, Ringback, Special};
    if let Some(steps) = national_exception(tone, country) {
        return steps;
    }
    match (tone, base_country(tone, country)) {
        (Dial, Us | Gb) => cadence![US_DIAL, 500 / 0],
        (Dial, Fr) => cadence![HZ_440, 1800 / 0],
        (Dial, In) => cadence![IN_MODULATED, 600 / 0],
        (Dial, Au) => cadence![AU_PAIR, 600 / 0],
        (Dial, Jp) => cadence![HZ_400, 1300 / 0],
        (Dial, _) => cadence![HZ_425, 1800 / 0],

        (Busy, Us) => cadence![US_BUSY, 500 / 500],
        (Busy, Gb) => cadence![HZ_400, 375 / 375],
        (Busy, Fr) => cadence![HZ_440, 500 / 500],
        (Busy, Es) => cadence![HZ_425, 200 / 200],
        (Busy, In) => cadence![HZ_400, 750 / 750],
        (Busy, Au) => cadence![HZ_425, 375 / 375],
        (Busy, Br) => cadence![HZ_425, 250 / 250],
        (Busy | Congestion, Jp) => cadence![HZ_400, 500 / 500],
        (Busy, _) => cadence![HZ_425, 480 / 480],

        (Congestion, Us) => cadence![US_BUSY, 250 / 250],
        (Congestion, Gb) => cadence![HZ_400, 400 / 350; HZ_400, 225 / 525],
        (Congestion, Fr) => cadence![HZ_440, 250 / 250],
        (Congestion, Es) => cadence![HZ_425, 200 / 200; HZ_425, 200 / 200; HZ_425, 200 / 600],
        (Congestion, In) => cadence![HZ_400, 250 / 250],
        (Congestion, Au) => cadence![HZ_425, 375 / 375; AU_SOFT, 375 / 375],
        (Congestion, Br) => cadence![HZ_425, 250 / 250; HZ_425, 750 / 250],
        (Congestion, _) => cadence![HZ_425, 240 / 240],

        (Ringback, Us) => cadence![US_RING, 2000 / 4000],
        (Ringback, Gb) => cadence![GB_RING, 400 / 200; GB_RING, 400 / 2000],
        (Ringback, Fr) => cadence![HZ_440, 1500 / 3500],
        (Ringback, Es) => cadence![HZ_425, 1500 / 3000],
        (Ringback, In) => cadence![IN_MODULATED, 400 / 200; IN_MODULATED, 400 / 2000],
        (Ringback, Au) => cadence![AU_PAIR, 400 / 200; AU_PAIR, 400 / 2000],
        (Ringback, Jp) => cadence![JP_MODULATED, 1000 / 2000],
        (Ringback, _) => cadence![HZ_425, 1000 / 4000],

        (Fax, _) => cadence![&[(1100.0, 0.0)], 500 / 3000],
        (Special, _) => cadence![
            &[(950.0, 0.0)], 330 / 0;
            &[(1400.0, 0.0)], 330 / 0;
            &[(1800.0, 0.0)], 330 / 1000
        ],
    }
}
