//! What someone who helps from afar needs to see. Each field is chosen, so that no caller's data comes along.

use std::io::Write;
use std::path::Path;

use anyhow::Context;
use serde_json::{Map, Value, json};

use super::Finding;
use crate::call::Record;
use crate::store::{Store, write_whole};

const RECENT_CALLS: u32 = 200;

pub(super) fn write(file: &Path, store: &Store, findings: &[Finding]) -> anyhow::Result<()> {
    let (mut flows, mut calls) = (Map::new(), Vec::new());
    for flow in store.flows()? {
        flows.insert(flow.name.clone(), store.flow_source(&flow)?.into());
    }
    for call in store.calls_after(store.serial_before_last(RECENT_CALLS)?)? {
        let record: Record = serde_json::from_str(&call.record)?;
        let turn = |turn: &crate::call::Turn| json!({ "latency_ms": turn.latency_ms, "stages": turn.stages, "source": turn.source, "cut_offs": turn.cut_offs });
        calls.push(json!({
            "line": call.head.line, "flow": call.head.flow, "outcome": record.outcome, "duration_ms": record.duration_ms,
            "faults": record.faults.len(), "turns": Vec::from_iter(record.turns.iter().map(turn)),
        }));
    }
    let routes = store
        .routes()?
        .into_iter()
        .map(|route| (route.line, Value::from(route.flow)));
    let bundle = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "architecture": std::env::consts::ARCH,
        "cores": std::thread::available_parallelism().map_or(1, usize::from),
        "findings": findings,
        "settings": Map::from_iter(store.settings()?),
        "lines": store.lines()?,
        "routes": Map::from_iter(routes),
        "flows": flows,
        "calls": calls,
    });
    write_whole(file, |draft| writeln!(draft, "{bundle:#}"))
        .with_context(|| format!("cannot write {}", file.display()))
}
