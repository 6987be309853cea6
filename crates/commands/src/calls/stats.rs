//! `tipring calls stats`: calls counted by outcome, hour and day.

use std::collections::BTreeMap;

use tipring_store::CallCount;

use crate::prelude::*;

/// Calls by outcome.
type OutcomeCounts = BTreeMap<String, u32>;

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct CallStats {
    calls: u32,
    outcomes: OutcomeCounts,
    hours: [OutcomeCounts; 24],
    days: BTreeMap<String, OutcomeCounts>,
}

impl CallStats {
    pub fn of(counts: Vec<CallCount>) -> CallStats {
        let mut stats = CallStats::default();
        for count in counts {
            stats.calls += count.calls;
            let day = stats.days.entry(count.day).or_default();
            let hour = &mut stats.hours[usize::from(count.hour) % 24];
            for counts in [&mut stats.outcomes, day, hour] {
                *counts.entry(count.outcome.clone()).or_default() += count.calls;
            }
        }
        stats
    }

    pub fn table(&self) -> String {
        let outcomes = (self.outcomes.iter()).map(|(name, calls)| format!("\n{calls:>8}  {name}"));
        let hours = (self.hours.iter().enumerate())
            .filter(|(_, counts)| !counts.is_empty())
            .map(|(hour, it)| format!("\n{:>8}  from {hour:02}:00", it.values().sum::<u32>()));
        format!("{:>8}  calls", self.calls) + &outcomes.chain(hours).collect::<String>()
    }
}
