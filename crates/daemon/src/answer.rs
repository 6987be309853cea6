//! Answers one line.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use tokio::task::{JoinError, JoinSet};

use super::line_tasks::LineChannels;
use super::ring_back::BlindTransfer;
use super::{DaemonContext, dial, housekeeping, sip};
use tipring_call::CallRecord;
use tipring_line::{Leg, Line, LineSettings};
use tipring_runner::{CallOrigin, CallSetup, Services, run_call};

/// How late a change of ring count at opening or closing time may be.
const HOURS_CHECK: Duration = Duration::from_secs(20);

/// Where a call that ends in a blind transfer by flash says so, and when it let go.
type BlindTransferSender = mpsc::Sender<(BlindTransfer, Instant)>;

/// True if the line came to its own end, as a desk test does after its one call.
pub(super) async fn answer(
    name: String,
    mut line: Line,
    duty: &mut LineChannels,
    mut orders: DaemonContext,
) -> bool {
    let mut calls = JoinSet::new();
    let report = |ended: Result<anyhow::Result<()>, JoinError>| {
        if let Err(error) = ended.unwrap_or_else(|_| Err(anyhow::anyhow!("it panicked"))) {
            tracing::error!("{name}: a call was dropped: {error:#}");
        }
    };
    (orders.services.borrow().live_state).watch_line(&name, line.state());
    let mut hours = tokio::time::interval(HOURS_CHECK);
    let (transfers, transferred): (BlindTransferSender, _) = mpsc::channel();
    let mut time = line.time();
    time.mark_changed();
    let mut is_routed = configure(&name, &line, &orders).await;
    let has_ended = loop {
        duty.heartbeat.send_replace(Instant::now());
        tokio::select! {
            leg = line.accept() => {
                let Some(leg) = leg else { break true };
                let rang_back = transferred.try_iter().last().filter(|(transfer, at)| transfer.is_ringing_back(leg.caller.number.as_deref(), at.elapsed()));
                let origin = rang_back.map_or(CallOrigin::Inbound, |(transfer, _)| CallOrigin::RangBack(transfer.to));
                calls.spawn(take_call(name.clone(), leg, origin, transfers.clone(), orders.clone()));
            }
            wanted = duty.dials.recv() => match wanted {
                Some(wanted) => dial::open_leg(&mut line, wanted).await,
                None => break false,
            },
            Ok(()) = time.changed() => {
                let (services, told) = (orders.services.borrow().clone(), *time.borrow());
                tokio::spawn(housekeeping::learn_time(services, told));
            }
            Some(ended) = calls.join_next() => report(ended),
            Ok(()) = orders.services.changed() => is_routed = configure(&name, &line, &orders).await,
            _ = hours.tick() => line.configure(settings_now(&orders.services.borrow(), is_routed)),
        }
    };
    line.configure(settings_now(&orders.services.borrow(), false));
    line.sip().inspect(|sip| sip.drain());
    while let Some(ended) = calls.join_next().await {
        report(ended);
    }
    let _placed_calls_over = orders.outbound_calls.write().await;
    let closed = tokio::task::spawn_blocking(move || line.close()).await;
    has_ended && closed.unwrap_or(false)
}

/// False if no flow answers the line, which is then left to ring.
async fn configure(name: &str, line: &Line, orders: &DaemonContext) -> bool {
    let (services, library, route) = (
        orders.services.borrow().clone(),
        orders.flow_cache.clone(),
        name.to_owned(),
    );
    let routed = services
        .store
        .run(move |store| library.flow_for(store, &route))
        .await;
    match &routed {
        Ok((flow, _)) => tracing::info!("answering {name} with flow `{}`", flow.name),
        Err(error) => tracing::warn!("{error:#}"),
    }
    line.configure(settings_now(&services, routed.is_ok()));
    sip::configure(line.sip(), orders).await;
    routed.is_ok()
}

fn settings_now(services: &Services, answering: bool) -> LineSettings {
    let (site, line) = (&services.settings.site, services.settings.line);
    let rings = site
        .rings_when_closed
        .filter(|_| !services.is_open())
        .unwrap_or(line.rings);
    LineSettings {
        rings: if answering { rings } else { u32::MAX },
        ..line
    }
}

/// Runs as a task of its own, so that a panic costs only this call.
async fn take_call(
    line: String,
    leg: Leg,
    origin: CallOrigin,
    transfers: BlindTransferSender,
    orders: DaemonContext,
) -> anyhow::Result<()> {
    let services = orders.services.borrow().clone();
    let (library, name, dialled) = (orders.flow_cache, line.clone(), leg.dialled.clone());
    let routed = services.store.run(move |store| {
        library.flow_for(
            store,
            &sip::route_for(store, dialled.as_deref()).unwrap_or(name),
        )
    });
    let (flow, flow_version) = routed.await?;
    let Some(engine_slot) = sip::engine_slot(&services, &leg, &flow) else {
        tracing::warn!("{line}: refused a call past `sip.spoken_calls`");
        return Ok(());
    };
    tracing::info!(
        "{line}: answered with flow `{}`, version {flow_version}",
        flow.name
    );
    let (caller, abilities) = (leg.caller.clone(), leg.capabilities);
    let arrival = CallSetup {
        flow,
        flow_version,
        line: line.clone(),
        caller: caller.clone(),
        began: services.now(),
        time_known: services.trusted_now().is_some(),
        abilities,
        dialled: leg.dialled.clone(),
        engine_slot,
        origin,
        vars: Vec::new(),
    };
    let leaving = |record: &CallRecord| {
        if record.blind
            && !abilities.refer
            && let Some(to) = record.to.clone()
        {
            let caller = caller.number;
            let _closed = transfers.send((BlindTransfer { caller, to }, Instant::now()));
        }
    };
    let record = run_call(services, arrival, leg, orders.stop, leaving).await;
    orders.metrics.send_modify(|tally| tally.count(&record));
    tracing::info!(
        "{line}: ended in {} after {} s, with {} faults",
        record.outcome,
        record.duration_ms / 1000,
        record.faults.len()
    );
    Ok(())
}
