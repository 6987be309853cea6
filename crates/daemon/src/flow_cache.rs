//! The flow for each line, read from SQLite when a call begins and parsed once for each version.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Context;

use tipring_flow::Flow;
use tipring_store::Store;

#[derive(Default)]
pub(super) struct FlowCache {
    by_line: Mutex<HashMap<String, (Arc<Flow>, u32)>>,
}

impl FlowCache {
    /// The flow and its version. If the store fails, the line keeps the flow that it had.
    pub fn flow_for(&self, store: &Store, line: &str) -> anyhow::Result<(Arc<Flow>, u32)> {
        let by_line = || self.by_line.lock().unwrap_or_else(PoisonError::into_inner);
        let known = by_line().get(line).cloned();
        let (flow, version) = match (read(store, line), known) {
            (Ok(latest), _) => latest,
            (Err(error), Some(known)) => {
                tracing::error!("{line} keeps its last flow: {error:#}");
                known
            }
            (Err(error), None) => return Err(error),
        };
        by_line().insert(line.to_owned(), (flow.clone(), version));
        Ok((flow, version))
    }
}

pub(super) fn no_flow_message(line: &str) -> String {
    format!("no flow answers {line}; run `tipring init`, or give one with `--flow FILE`")
}

fn read(store: &Store, line: &str) -> anyhow::Result<(Arc<Flow>, u32)> {
    let name = store.routed_flow(line)?;
    latest(store, &name.with_context(|| no_flow_message(line))?)
}

/// A saved flow's latest version, with its number.
pub(super) fn latest(store: &Store, name: &str) -> anyhow::Result<(Arc<Flow>, u32)> {
    let saved = store.latest_flow(name)?;
    Ok((store.flow(&saved)?, saved.version))
}

/// These flows, and each saved one that they can lead to.
pub(super) fn with_related(store: &Store, mut flows: Vec<Arc<Flow>>) -> Vec<Arc<Flow>> {
    let mut seen = HashSet::new();
    flows.retain(|flow| seen.insert(flow.name.clone()));
    let mut next = 0;
    while let Some(flow) = flows.get(next).cloned() {
        let referenced = flow.referenced_flows();
        for name in referenced.filter(|name| seen.insert((*name).to_owned())) {
            match latest(store, name) {
                Ok((related, _)) => flows.push(related),
                Err(error) => tracing::warn!("flow `{}`: {error:#}", flow.name),
            }
        }
        next += 1;
    }
    flows
}
