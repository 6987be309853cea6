//! Figures for a monitor, in Prometheus's text format. They are counted in memory, from the daemon's start.

use std::collections::BTreeMap;
use std::path::Path;

use tipring_call::CallRecord;
use tipring_runner::Services;

const REPLY_BOUNDS_MS: [u64; 7] = [100, 200, 400, 800, 1_600, 3_200, 6_400];

#[derive(Clone, Default)]
pub(super) struct CallMetrics {
    by_outcome: BTreeMap<String, u64>,
    faults: usize,
    cut_offs: u64,
    replies: u64,
    /// For each bound, the replies that took no longer.
    replies_within: [u64; REPLY_BOUNDS_MS.len()],
    reply_ms: u64,
}

impl CallMetrics {
    pub fn count(&mut self, call: &CallRecord) {
        *self.by_outcome.entry(call.outcome.to_string()).or_default() += 1;
        self.faults += call.faults.len();
        self.cut_offs += call
            .turns
            .iter()
            .map(|turn| u64::from(turn.cut_offs))
            .sum::<u64>();
        for latency_ms in call.turns.iter().filter_map(|turn| turn.latency_ms) {
            (self.replies, self.reply_ms) = (self.replies + 1, self.reply_ms + latency_ms);
            for (count, bound_ms) in self.replies_within.iter_mut().zip(REPLY_BOUNDS_MS) {
                *count += u64::from(latency_ms <= bound_ms);
            }
        }
    }

    /// `lines` says of each whether it can take a call. What cannot be read is left out.
    pub fn prometheus_text(
        &self,
        services: &Services,
        lines: &[(String, bool)],
        data: &Path,
    ) -> String {
        let mut text = String::new();
        let mut add = |name: &str, kind: &str, help: &str, samples: Vec<(String, f64)>| {
            text += &format!("# HELP tipring_{name} {help}\n# TYPE tipring_{name} {kind}\n");
            text.extend(
                samples
                    .iter()
                    .map(|(suffix, value)| format!("tipring_{name}{suffix} {value}\n")),
            );
        };
        let one = |value: f64| vec![(String::new(), value)];
        let label =
            |name: &str, value: &str| format!("{{{name}={}}}", serde_json::Value::from(value));
        let seconds = |ms: u64| ms as f64 / 1_000.0;

        let calls = self
            .by_outcome
            .iter()
            .map(|(outcome, count)| (label("outcome", outcome), *count as f64));
        add(
            "calls_total",
            "counter",
            "Calls that were answered and have ended.",
            calls.collect(),
        );
        add(
            "call_faults_total",
            "counter",
            "Things that went wrong in those calls.",
            one(self.faults as f64),
        );
        add(
            "cut_offs_total",
            "counter",
            "Replies that began before the caller had finished.",
            one(self.cut_offs as f64),
        );
        let bounds = REPLY_BOUNDS_MS
            .map(|ms| seconds(ms).to_string())
            .into_iter()
            .chain(["+Inf".to_owned()]);
        let counts = self.replies_within.into_iter().chain([self.replies]);
        let buckets = bounds
            .zip(counts)
            .map(|(bound, count)| (format!("_bucket{}", label("le", &bound)), count as f64));
        let totals = [
            ("_sum".to_owned(), seconds(self.reply_ms)),
            ("_count".to_owned(), self.replies as f64),
        ];
        add(
            "reply_seconds",
            "histogram",
            "From the caller's last sound to the reply.",
            buckets.chain(totals).collect(),
        );

        let lines = lines
            .iter()
            .map(|(line, is_up)| (label("line", line), f64::from(*is_up)));
        add(
            "line_up",
            "gauge",
            "Whether the line can take a call.",
            lines.collect(),
        );
        add(
            "calls_in_progress",
            "gauge",
            "Calls at this moment.",
            one(services.live_state.snapshot().calls.len() as f64),
        );
        add(
            "alarms",
            "gauge",
            "Alarms that stand.",
            one(services.alarms.borrow().len() as f64),
        );
        let states = services
            .store
            .outbox_counts()
            .unwrap_or_default()
            .into_iter();
        add(
            "outbox_items",
            "gauge",
            "Items in the outbox.",
            states
                .map(|(state, count)| (label("state", &state), count.into()))
                .collect(),
        );
        let free = tipring_store::free_bytes(data).map(|bytes| one(bytes as f64));
        add(
            "disk_free_bytes",
            "gauge",
            "Room for the data folder.",
            free.unwrap_or_default(),
        );
        text
    }
}
