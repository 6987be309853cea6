//! Answers one line.

use tokio::task::JoinSet;

use super::{Orders, sip};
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
    sip::configure(line.sip(), &orders).await;
    loop {
        tokio::select! {
            leg = line.accept() => match leg {
                Some(leg) => drop(calls.spawn(take_call(name.clone(), leg, orders.clone()))),
                None => break,
            },
            Some(ended) = calls.join_next() => report(ended),
            Ok(()) = orders.office.changed() => {
                line.configure(orders.office.borrow().settings.line);
                sip::configure(line.sip(), &orders).await;
            }
            _ = closing.changed() => break,
        }
    }
    line.sip().inspect(|sip| sip.drain());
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
    let (dialled, site) = (leg.dialled.clone(), office.settings.site.clone());
    let routed = office.store.run(move |store| {
        let route = sip::route_for(store, dialled.as_deref()).unwrap_or(name);
        let (flow, version) = library.routed(store, &route)?;
        anyhow::Ok((flow.needs(&site), flow, version))
    });
    let (needs, flow, flow_version) = routed.await?;
    let Some(seat) = sip::seat(&office, &leg, &needs) else {
        tracing::warn!("{line}: refused a call past `sip.spoken_calls`");
        return Ok(());
    };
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
        dialled: leg.dialled.clone(),
        seat,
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
