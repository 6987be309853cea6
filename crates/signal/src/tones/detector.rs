//! The call-progress tone detector: matches bursts to the cadences of the site's country and the commonest others.

use super::bursts::{Burst, BurstFinder};
use super::plans::{COUNTRIES, STUTTERS, Sines, Step, plan};
use super::{Country, HeardTone, Tone};
use crate::Block;

/// Enough for the longest match, and to trace a tone back to its first burst.
const BURSTS_KEPT: usize = 8;
/// The bursts that show a busy, congestion or stuttered tone.
const CADENCE_BURSTS: usize = 3;
/// Added to another country's error, so that any match in the site's own country wins.
const FOREIGN_PENALTY: f32 = 1.0;
/// How long a burst takes to be noticed, allowing for a cadence that is a little slow.
const NOTICED_MS: u64 = 90;
/// Just longer than the longest ringback burst at a dial tone's pitch. The plans also allow for a slow one.
const PAST_EXACT_RING_MS: u64 = 1550;

/// A cadence that fits the latest bursts.
struct Match {
    tone: Tone,
    steps: &'static [Step],
    start_ms: u64,
    error: f32,
}

/// Recognises call-progress tones.
pub struct Detector {
    pub expects_ringing: bool,
    country: Option<Country>,
    bursts: BurstFinder,
    ended: Vec<Burst>,
    /// The tone last reported, and the time by which another burst would continue it.
    current: Option<(Tone, u64)>,
    /// A match that is reported only if another burst is under way at this time.
    pending: Option<(Match, u64)>,
}

impl Detector {
    /// Where two countries use one cadence for different things, `country` decides.
    pub fn new(country: Option<Country>) -> Self {
        Self {
            expects_ringing: true,
            country,
            bursts: BurstFinder::new(),
            ended: Vec::new(),
            current: None,
            pending: None,
        }
    }

    /// Forgets the bursts so far, so that a tone which goes on is counted and reported anew.
    pub fn reset(&mut self) {
        self.ended.clear();
        (self.current, self.pending) = (None, None);
    }

    /// Whether a long, steady tone is on the line.
    pub fn is_active(&self) -> bool {
        self.bursts.is_active()
    }

    pub fn hears_dial_tone(&self) -> bool {
        let now_ms = self.bursts.now_ms();
        self.is_active()
            && matches!(self.current, Some((Tone::Dial, until_ms)) if now_ms <= until_ms)
    }

    /// `above_echo` says that the frame is too loud to be our own echo.
    pub fn push(&mut self, block: &Block, above_echo: bool) -> Option<HeardTone> {
        let burst = self.bursts.push(block, above_echo);
        let now_ms = self.bursts.now_ms();
        let (found, end_ms) = match burst {
            Some(burst) if burst.ended => {
                let end_ms = burst.end_ms;
                if self.ended.len() == BURSTS_KEPT {
                    self.ended.remove(0);
                }
                self.ended.push(burst);
                let found = self.match_cadence()?;
                if is_ambiguous(&found) {
                    let due_ms = end_ms + found.steps[0].off_ms + NOTICED_MS;
                    self.pending = Some((found, due_ms));
                    return None;
                }
                (found, end_ms)
            }
            Some(burst) => (
                match_dial(&burst, self.countries(), self.expects_ringing)?,
                burst.end_ms,
            ),
            None => {
                let due = self.pending.take_if(|(_, due_ms)| *due_ms <= now_ms);
                due.filter(|_| self.bursts.has_begun())?
            }
        };
        let longest_gap_ms = found.steps.iter().map(|step| step.off_ms).max()?;
        let until_ms = end_ms + longest_gap_ms * 5 / 4 + 200;
        let before = self.current.replace((found.tone, until_ms));
        let goes_on = |(tone, until_ms)| tone == found.tone && found.start_ms <= until_ms;
        (!before.is_some_and(goes_on)).then(|| HeardTone {
            tone: found.tone,
            began_ms_ago: now_ms - found.start_ms,
        })
    }

    fn countries(&self) -> impl Iterator<Item = Country> + use<> {
        let own = self.country.filter(|own| !COUNTRIES.contains(own));
        COUNTRIES.into_iter().chain(own)
    }

    fn match_cadence(&self) -> Option<Match> {
        use Tone::{Busy, Congestion, Dial, Fax, Ringback, Special};
        let planned = |tone, country| (tone, plan(tone, country), Some(country));
        let national = [Busy, Congestion, Ringback, Fax, Special]
            .into_iter()
            .flat_map(|tone| self.countries().map(move |country| planned(tone, country)));
        let own_dial = self.country.map(|country| planned(Dial, country));
        national
            .chain(own_dial.filter(|(_, steps, _)| steps.len() > 1))
            .chain(STUTTERS.map(|steps| (Dial, steps, None)))
            .filter_map(|(tone, steps, country)| {
                let mut found = match_steps(tone, steps, &self.ended)?;
                if country != self.country {
                    found.error += FOREIGN_PENALTY;
                }
                Some(found)
            })
            .min_by(|a, b| a.error.total_cmp(&b.error))
    }
}

/// The longest that a country's busy or congestion tone takes to detect, wherever its cadence is entered.
pub fn busy_detection_ms(country: Country) -> u64 {
    let steps = [Tone::Busy, Tone::Congestion].map(|tone| plan(tone, country));
    let longest_ms = (steps.into_iter().flatten()).fold(0, |ms, it| ms.max(it.on_ms + it.off_ms));
    CADENCE_BURSTS as u64 * longest_ms + NOTICED_MS
}

/// Spain's congestion tone opens with three bursts of its busy tone, and then pauses for longer.
fn is_ambiguous(found: &Match) -> bool {
    found.tone == Tone::Busy && found.steps[0].on_ms == plan(Tone::Congestion, Country::Es)[0].on_ms
}

/// Matches a burst that is still going as dial tone, once it has outlasted the other tones.
fn match_dial(
    burst: &Burst,
    countries: impl Iterator<Item = Country>,
    expects_ringing: bool,
) -> Option<Match> {
    let (error, steps) = countries
        .map(|country| plan(Tone::Dial, country))
        .filter(|steps| steps.len() == 1)
        .map(|steps| (pitch_error(steps[0].sines, &burst.hz), steps))
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    let min_ms = match expects_ringing {
        true => steps[0].on_ms,
        false => steps[0].on_ms.min(PAST_EXACT_RING_MS),
    };
    (error <= 1.0 && burst.end_ms - burst.start_ms >= min_ms).then_some(Match {
        tone: Tone::Dial,
        steps,
        start_ms: burst.start_ms,
        error,
    })
}

/// Matches the latest bursts to one cadence, entered at whichever step fits best.
fn match_steps(tone: Tone, steps: &'static [Step], bursts: &[Burst]) -> Option<Match> {
    let (needed, entries) = match tone {
        Tone::Busy | Tone::Congestion | Tone::Dial => (CADENCE_BURSTS, steps.len()),
        Tone::Ringback | Tone::Fax | Tone::Special => (steps.len(), 1),
    };
    // A fourth burst that fits as well only moves the start back.
    let fit = |count: usize| {
        let latest = &bursts[bursts.len().checked_sub(count)?..];
        let errors = (0..entries).filter_map(|entry| cadence_error(tone, steps, entry, latest));
        Some((errors.min_by(f32::total_cmp)?, latest[0].start_ms))
    };
    let (error, start_ms) = fit(needed)?;
    Some(Match {
        tone,
        steps,
        start_ms: fit(needed + 1).map_or(start_ms, |(_, start_ms)| start_ms),
        error,
    })
}

/// The mean error of `bursts` against the cadence from step `entry`, in tolerances.
/// None if any one measure is out of tolerance.
fn cadence_error(tone: Tone, steps: &[Step], entry: usize, bursts: &[Burst]) -> Option<f32> {
    let step = |index: usize| steps[(entry + index) % steps.len()];
    let mut errors = Vec::new();
    for (index, burst) in bursts.iter().enumerate() {
        let Step { sines, on_ms, .. } = step(index);
        errors.push(pitch_error(sines, &burst.hz));
        let length_ms = burst.end_ms - burst.start_ms;
        // An exchange connects the line to a tone that is already running.
        let may_be_cut = index == 0 && matches!(tone, Tone::Busy | Tone::Congestion);
        errors.push(match time_error(on_ms, length_ms) {
            error if may_be_cut && length_ms < on_ms => error.min(1.0),
            error => error,
        });
        if let Some(next) = bursts.get(index + 1) {
            let gap_ms = next.start_ms.saturating_sub(burst.end_ms);
            errors.push(time_error(step(index).off_ms, gap_ms));
            let rise_db = step(index + 1).sines[0].1 - sines[0].1;
            errors.push((next.dbm0 - burst.dbm0 - rise_db).abs() / 5.0);
        }
    }
    let fits = errors.iter().all(|&error| error <= 1.0);
    fits.then(|| errors.iter().sum::<f32>() / errors.len() as f32)
}

/// The worst frequency error, in tolerances of 4.2 %: North America's SIT is that far from ITU's.
fn pitch_error(sines: Sines, heard_hz: &[f32]) -> f32 {
    if sines.len() != heard_hz.len() {
        return f32::INFINITY;
    }
    let errors = sines.iter().zip(heard_hz).map(|(&(hz, _), heard)| {
        let tolerance = if sines.len() == 1 { 0.042 } else { 0.02 };
        (heard - hz).abs() / (tolerance * hz)
    });
    errors.fold(0.0, f32::max)
}

/// A length's error, in tolerances of 10 % plus the uncertainty of two edges.
fn time_error(wanted_ms: u64, heard_ms: u64) -> f32 {
    wanted_ms.abs_diff(heard_ms) as f32 / (0.1 * wanted_ms as f32 + 45.0)
}
