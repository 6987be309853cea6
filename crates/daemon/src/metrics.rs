//! The daemon's metrics, in Prometheus's text format. They are counted in memory, from the daemon's start.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use tipring_call::CallRecord;
use tipring_runner::Services;

const REPLY_BOUNDS_MS: [u64; 7] = [100, 200, 400, 800, 1_600, 3_200, 6_400];

#[derive(Clone, Default)]
pub(super) struct CallMetrics {
    by_outcome: BTreeMap<String, u64>,
    faults: usize,
    cut_offs: u32,
    replies: u64,
    /// For each bound, the replies that took no longer.
    replies_within: [u64; REPLY_BOUNDS_MS.len()],
    reply_ms: u64,
}

impl CallMetrics {
    pub fn count(&mut self, call: &CallRecord) {
        *self.by_outcome.entry(call.outcome.to_string()).or_default() += 1;
        self.faults += call.faults.len();
        self.cut_offs += call.turns.iter().map(|turn| turn.cut_offs).sum::<u32>();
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
        let seconds = |ms: u64| ms as f64 / 1_000.0;
        let calls = samples("calls_total", "outcome", &self.by_outcome);
        let (faults, cut_offs, replies) = (self.faults, self.cut_offs, self.replies);
        let bounds = REPLY_BOUNDS_MS.map(seconds).into_iter();
        let buckets = samples(
            "reply_seconds_bucket",
            "le",
            bounds.zip(self.replies_within),
        );
        let reply_seconds = seconds(self.reply_ms);
        let lines = lines.iter().map(|(line, is_up)| (line, u8::from(*is_up)));
        let lines = samples("line_up", "line", lines);
        let in_progress = services.live_state.snapshot().calls.len();
        let alarms = services.alarms.borrow().len();
        let outbox = services.store.outbox_counts().unwrap_or_default();
        let outbox = samples("outbox_items", "state", outbox);
        let disk = tipring_store::free_bytes(data).map_or(String::new(), |bytes| {
            format!("tipring_disk_free_bytes {bytes}\n")
        });
        format!(
            r#"# HELP tipring_calls_total Calls that were answered and have ended.
# TYPE tipring_calls_total counter
{calls}# HELP tipring_call_faults_total Things that went wrong in those calls.
# TYPE tipring_call_faults_total counter
tipring_call_faults_total {faults}
# HELP tipring_cut_offs_total Replies that began before the caller had finished.
# TYPE tipring_cut_offs_total counter
tipring_cut_offs_total {cut_offs}
# HELP tipring_reply_seconds From the caller's last sound to the reply.
# TYPE tipring_reply_seconds histogram
{buckets}tipring_reply_seconds_bucket{{le="+Inf"}} {replies}
tipring_reply_seconds_sum {reply_seconds}
tipring_reply_seconds_count {replies}
# HELP tipring_line_up Whether the line can take a call.
# TYPE tipring_line_up gauge
{lines}# HELP tipring_calls_in_progress Calls at this moment.
# TYPE tipring_calls_in_progress gauge
tipring_calls_in_progress {in_progress}
# HELP tipring_alarms Alarms that stand.
# TYPE tipring_alarms gauge
tipring_alarms {alarms}
# HELP tipring_outbox_items Items in the outbox.
# TYPE tipring_outbox_items gauge
{outbox}# HELP tipring_disk_free_bytes Room for the data folder.
# TYPE tipring_disk_free_bytes gauge
{disk}"#
        )
    }
}

/// A row of `metric` for each value of `label`. JSON's quoting escapes the value.
fn samples(
    metric: &str,
    label: &str,
    rows: impl IntoIterator<Item = (impl Display, impl Display)>,
) -> String {
    let rows = rows.into_iter().map(|(value, count)| {
        let value = serde_json::Value::from(value.to_string());
        format!("tipring_{metric}{{{label}={value}}} {count}\n")
    });
    rows.collect()
}
