//! The flow for each line, read from SQLite when a call begins and parsed once for each version.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Context;

use crate::flow::Flow;
use crate::store::{SavedFlow, Store};

#[derive(Default)]
pub(super) struct Library {
    by_line: Mutex<HashMap<String, (SavedFlow, Arc<Flow>)>>,
}

impl Library {
    /// The flow and its version. If the store fails, the line keeps the flow that it had.
    pub fn routed(&self, store: &Store, line: &str) -> anyhow::Result<(Arc<Flow>, u32)> {
        let known = self
            .by_line
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(line)
            .cloned();
        let (saved, flow) = match (read(store, line, known.as_ref()), known) {
            (Ok(latest), _) => latest,
            (Err(error), Some(known)) => {
                tracing::error!("{line} keeps its last flow: {error:#}");
                known
            }
            (Err(error), None) => return Err(error),
        };
        let version = saved.version;
        self.by_line
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(line.to_owned(), (saved, flow.clone()));
        Ok((flow, version))
    }
}

fn read(
    store: &Store,
    line: &str,
    known: Option<&(SavedFlow, Arc<Flow>)>,
) -> anyhow::Result<(SavedFlow, Arc<Flow>)> {
    let name = store
        .routed_flow(line)?
        .with_context(|| format!("no flow answers {line}; give one with `--flow FILE`"))?;
    let latest = store.versions(&name)?.swap_remove(0);
    if let Some(known) =
        known.filter(|(saved, _)| saved.id == latest.id && saved.name == latest.name)
    {
        return Ok(known.clone());
    }
    let mut flow = Flow::parse(&store.flow_source(&latest)?, &name)
        .with_context(|| format!("the saved flow `{name}` cannot run"))?;
    flow.name = name;
    Ok((latest, Arc::new(flow)))
}
