//! Answers one line.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use tokio::task::{JoinError, JoinSet};

use super::ring_back::Transferred;
use super::roster::Duty;
use super::{Orders, desk, dial, sip};
use tipring_call::Record;
use tipring_line::{Leg, Line, LineSettings};
use tipring_runner::{Arrival, Office, Origin, converse};

/// How late a change of ring count at opening or closing time may be.
const HOURS_CHECK: Duration = Duration::from_secs(20);

/// Where a call that ends in a blind transfer by flash says so, and when it let go.
type Transfers = mpsc::Sender<(Transferred, Instant)>;

/// True if the line came to its own end, as a desk test does after its one call.
pub(super) async fn answer(
    name: String,
    mut line: Line,
    duty: &mut Duty,
    mut orders: Orders,
) -> bool {
    let mut calls = JoinSet::new();
    let report = |ended: Result<anyhow::Result<()>, JoinError>| {
        if let Err(error) = ended.unwrap_or_else(|_| Err(anyhow::anyhow!("it panicked"))) {
            tracing::error!("{name}: a call was dropped: {error:#}");
        }
    };
    (orders.office.borrow().board).follow_line(&name, line.state());
    let mut hours = tokio::time::interval(HOURS_CHECK);
    let (transfers, transferred): (Transfers, _) = mpsc::channel();
    let mut time = line.time();
    time.mark_changed();
    let mut is_routed = configure(&name, &line, &orders).await;
    let has_ended = loop {
        duty.beat.send_replace(Instant::now());
        tokio::select! {
            leg = line.accept() => {
                let Some(leg) = leg else { break true };
                let rang_back = transferred.try_iter().last().filter(|(transfer, at)| transfer.is_ringing_back(leg.caller.number.as_deref(), at.elapsed()));
                let origin = rang_back.map_or(Origin::Rang, |(transfer, _)| Origin::RangBack(transfer.to));
                calls.spawn(take_call(name.clone(), leg, origin, transfers.clone(), orders.clone()));
            }
            wanted = duty.dials.recv() => match wanted {
                Some(wanted) => dial::reach(&mut line, wanted).await,
                None => break false,
            },
            Ok(()) = time.changed() => {
                let (office, told) = (orders.office.borrow().clone(), *time.borrow());
                tokio::spawn(desk::learn_time(office, told));
            }
            Some(ended) = calls.join_next() => report(ended),
            Ok(()) = orders.office.changed() => is_routed = configure(&name, &line, &orders).await,
            _ = hours.tick() => line.configure(settings_now(&orders.office.borrow(), is_routed)),
        }
    };
    line.configure(settings_now(&orders.office.borrow(), false));
    line.sip().inspect(|sip| sip.drain());
    while let Some(ended) = calls.join_next().await {
        report(ended);
    }
    let _placed_calls_over = orders.placing.write().await;
    let closed = tokio::task::spawn_blocking(move || line.close()).await;
    has_ended && closed.unwrap_or(false)
}

/// False if no flow answers the line, which is then left to ring.
async fn configure(name: &str, line: &Line, orders: &Orders) -> bool {
    let (office, library, route) = (
        orders.office.borrow().clone(),
        orders.library.clone(),
        name.to_owned(),
    );
    let routed = office
        .store
        .run(move |store| library.routed(store, &route))
        .await;
    match &routed {
        Ok((flow, _)) => tracing::info!("answering {name} with flow `{}`", flow.name),
        Err(error) => tracing::warn!("{error:#}"),
    }
    line.configure(settings_now(&office, routed.is_ok()));
    sip::configure(line.sip(), orders).await;
    routed.is_ok()
}

fn settings_now(office: &Office, answering: bool) -> LineSettings {
    let (site, line) = (&office.settings.site, office.settings.line);
    let rings = site
        .rings_when_closed
        .filter(|_| !office.is_open())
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
    origin: Origin,
    transfers: Transfers,
    orders: Orders,
) -> anyhow::Result<()> {
    let office = orders.office.borrow().clone();
    let (library, name, dialled) = (orders.library, line.clone(), leg.dialled.clone());
    let routed = office.store.run(move |store| {
        library.routed(
            store,
            &sip::route_for(store, dialled.as_deref()).unwrap_or(name),
        )
    });
    let (flow, flow_version) = routed.await?;
    let Some(seat) = sip::seat(&office, &leg, &flow) else {
        tracing::warn!("{line}: refused a call past `sip.spoken_calls`");
        return Ok(());
    };
    tracing::info!(
        "{line}: answered with flow `{}`, version {flow_version}",
        flow.name
    );
    let (caller, abilities) = (leg.caller.clone(), leg.abilities);
    let arrival = Arrival {
        flow,
        flow_version,
        line: line.clone(),
        caller: caller.clone(),
        began: office.now(),
        time_known: office.trusted_now().is_some(),
        abilities,
        dialled: leg.dialled.clone(),
        seat,
        origin,
        vars: Vec::new(),
    };
    let leaving = |record: &Record| {
        if record.blind
            && !abilities.refer
            && let Some(to) = record.to.clone()
        {
            let caller = caller.number;
            let _closed = transfers.send((Transferred { caller, to }, Instant::now()));
        }
    };
    let record = converse(office, arrival, leg, orders.stop, leaving).await;
    orders.tally.send_modify(|tally| tally.count(&record));
    tracing::info!(
        "{line}: ended in {} after {} s, with {} faults",
        record.outcome,
        record.duration_ms / 1000,
        record.faults.len()
    );
    Ok(())
}
