//! Answers the calls on one open line, each in a task of its own, and keeps the line's settings current.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::task::{JoinError, JoinSet};

use super::ring_back::BlindTransfer;
use super::{DaemonContext, dial, housekeeping, sip};
use tipring_call::CallRecord;
use tipring_line::{Leg, Line, LineSettings};
use tipring_runner::{CallOrigin, CallSetup, Services, run_call};
use tipring_store::Store;

/// How late a change of ring count at opening or closing time may be.
const HOURS_CHECK_INTERVAL: Duration = Duration::from_secs(20);

/// Carries each blind transfer by hook flash, with the time at which the call let go.
type BlindTransferSender = mpsc::Sender<(BlindTransfer, Instant)>;

/// How a line's task takes requests to dial, and shows the watchdog that it is alive.
pub(super) struct LineChannels {
    pub dials: tokio::sync::mpsc::Receiver<dial::LegRequest>,
    pub heartbeat: watch::Sender<Instant>,
}

/// True if the line ended by itself, as a test line does after its one call.
pub(super) async fn answer(
    name: String,
    mut line: Line,
    channels: &mut LineChannels,
    mut context: DaemonContext,
) -> bool {
    let mut calls = JoinSet::new();
    let report = |ended: Result<anyhow::Result<()>, JoinError>| {
        if let Err(error) = ended.unwrap_or_else(|_| Err(anyhow::anyhow!("it panicked"))) {
            tracing::error!("{name}: a call was dropped: {error:#}");
        }
    };
    (context.services.borrow().live_state).watch_line(&name, line.state());
    let mut hours = tokio::time::interval(HOURS_CHECK_INTERVAL);
    let (transfers, transferred): (BlindTransferSender, _) = mpsc::channel();
    let mut time = line.time();
    time.mark_changed();
    let mut is_routed = configure(&name, &line, &context).await;
    let has_ended = loop {
        channels.heartbeat.send_replace(Instant::now());
        tokio::select! {
            leg = line.accept() => {
                let Some(leg) = leg else { break true };
                let rang_back = transferred.try_iter().last().filter(|(transfer, at)| transfer.is_ringing_back(leg.caller.number.as_deref(), at.elapsed()));
                let origin = rang_back.map_or(CallOrigin::Inbound, |(transfer, _)| CallOrigin::RangBack(transfer.to));
                calls.spawn(take_call(name.clone(), leg, origin, transfers.clone(), context.clone()));
            }
            request = channels.dials.recv() => match request {
                Some(request) => dial::open_leg(&mut line, request).await,
                None => break false,
            },
            Ok(()) = time.changed() => {
                tokio::spawn(housekeeping::learn_time(context.services(), *time.borrow()));
            }
            Some(ended) = calls.join_next() => report(ended),
            Ok(()) = context.services.changed() => is_routed = configure(&name, &line, &context).await,
            _ = hours.tick() => line.configure(settings_now(&context.services.borrow(), is_routed)),
        }
    };
    line.configure(settings_now(&context.services.borrow(), false));
    line.sip().inspect(|sip| sip.drain());
    while let Some(ended) = calls.join_next().await {
        report(ended);
    }
    let _placed_calls_over = context.outbound_calls.write().await;
    let closed = tokio::task::spawn_blocking(move || line.close()).await;
    has_ended && closed.unwrap_or(false)
}

/// False if no flow answers the line, which is then left to ring.
async fn configure(name: &str, line: &Line, context: &DaemonContext) -> bool {
    let services = context.services();
    let (flows, route) = (context.flow_cache.clone(), name.to_owned());
    let find_flow = move |store: &Store| flows.flow_for(store, &route);
    let routed = services.store.run(find_flow).await;
    match &routed {
        Ok((flow, _)) => tracing::info!("answering {name} with flow `{}`", flow.name),
        Err(error) => tracing::warn!("{error:#}"),
    }
    line.configure(settings_now(&services, routed.is_ok()));
    if let Some(sip) = line.sip() {
        sip::configure(sip, &services).await;
    }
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
    context: DaemonContext,
) -> anyhow::Result<()> {
    let services = context.services();
    let (flows, name, dialled) = (context.flow_cache, line.clone(), leg.dialled.clone());
    let routed = services.store.run(move |store| {
        let route = sip::route_for(store, dialled.as_deref()).unwrap_or(name);
        flows.flow_for(store, &route)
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
    let (caller, can_refer) = (leg.caller.number.clone(), leg.capabilities.refer);
    let setup = CallSetup {
        flow_version,
        engine_slot,
        ..CallSetup::on_leg(&services, flow, &line, &leg, origin)
    };
    let on_end = |record: &CallRecord| {
        if let Some(to) = record.to.clone().filter(|_| record.blind && !can_refer) {
            let _closed = transfers.send((BlindTransfer { caller, to }, Instant::now()));
        }
    };
    let record = run_call(services, setup, leg, context.stop, on_end).await;
    context
        .metrics
        .send_modify(|metrics| metrics.count(&record));
    tracing::info!(
        "{line}: ended in {} after {} s, with {} faults",
        record.outcome,
        record.duration_ms / 1000,
        record.faults.len()
    );
    Ok(())
}
