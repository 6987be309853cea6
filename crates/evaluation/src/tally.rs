//! Counts a measure's rows by their result, and prints the shares.

use std::fmt::Display;

use anyhow::Result;
use indexmap::IndexMap;
use tipring_commands::CommandIo;

pub(crate) struct Tally {
    /// The first kind is the right result.
    counts: IndexMap<&'static str, usize>,
    out: CommandIo,
    show_misses: bool,
}

impl Tally {
    pub fn new(kinds: &[&'static str], out: CommandIo, show_misses: bool) -> Tally {
        let counts = kinds.iter().map(|kind| (*kind, 0)).collect();
        Tally {
            counts,
            out,
            show_misses,
        }
    }

    pub fn count(&mut self, kind: &'static str, detail: impl Display) -> Result<()> {
        *self.counts.entry(kind).or_default() += 1;
        if self.show_misses && self.counts.get_index_of(kind) != Some(0) {
            self.out.line(format_args!("    {kind}: {detail}"))?;
        }
        Ok(())
    }

    pub fn percent(&self, kinds: &[&str]) -> f64 {
        let count: usize = kinds.iter().map(|kind| self.counts[*kind]).sum();
        100.0 * count as f64 / self.counts.values().sum::<usize>().max(1) as f64
    }

    pub fn report(&mut self, title: &str) -> Result<()> {
        let share = |kind: &&str| format!("{:.1} % {kind}", self.percent(&[kind]));
        let shares = Vec::from_iter(self.counts.keys().map(share)).join(", ");
        let all: usize = self.counts.values().sum();
        self.out.line(format_args!("{title} ({all}): {shares}"))?;
        Ok(self.out.flush()?)
    }
}

/// The median and the 95th percentile, unless there are no figures.
pub fn median_and_p95(mut figures: Vec<f64>) -> Option<[f64; 2]> {
    figures.sort_by(f64::total_cmp);
    let last = figures.len().checked_sub(1)?;
    let median = figures[last / 2].midpoint(figures[last.div_ceil(2)]);
    Some([median, figures[(figures.len() * 95).div_ceil(100) - 1]])
}
