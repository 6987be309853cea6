//! Answers one line.

use tokio::task::JoinSet;

use super::Orders;
use crate::line::{Leg, Line};
use crate::runner::{Arrival, converse};

pub(super) async fn answer(name: String, mut line: Line, mut orders: Orders) {
    let mut calls = JoinSet::new();
    let report = |ended: Result<anyhow::Result<()>, tokio::task::JoinError>| {
        if let Err(error) = ended.map_err(anyhow::Error::from).flatten() {
            tracing::error!("{name}: a call was dropped: {error:#}");
        }
    };
    let mut closing = orders.closing.clone();
    loop {
        tokio::select! {
            leg = line.accept() => match leg {
                Some(leg) => drop(calls.spawn(take_call(name.clone(), leg, orders.clone()))),
                None => break,
            },
            Some(ended) = calls.join_next() => report(ended),
            Ok(()) = orders.office.changed() => line.configure(orders.office.borrow().settings.line),
            _ = closing.changed() => break,
        }
    }
    while let Some(ended) = calls.join_next().await {
        report(ended);
    }
    // Dropping a line waits for it to go on hook.
    let _closed = tokio::task::spawn_blocking(move || drop(line)).await;
}

/// Runs as a task of its own, so that a panic costs only this call.
async fn take_call(line: String, leg: Leg, orders: Orders) -> anyhow::Result<()> {
    let office = orders.office.borrow().clone();
    let (library, name) = (orders.library, line.clone());
    let (flow, flow_version) = office
        .store
        .run(move |store| library.routed(store, &name))
        .await?;
    tracing::info!(
        "{line}: answered with flow `{}`, version {flow_version}",
        flow.name
    );
    let arrival = Arrival {
        flow,
        flow_version,
        line: line.clone(),
        caller: leg.caller.clone(),
        began: office.now(),
        abilities: leg.abilities,
    };
    let record = converse(office, arrival, leg, orders.stop).await;
    tracing::info!(
        "{line}: ended in {} after {} s, with {} faults",
        record.outcome,
        record.duration_ms / 1000,
        record.faults.len()
    );
    Ok(())
}
