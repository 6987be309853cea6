//! Outbound calls: those of `tipring dial`, and those that ring staff.

use std::sync::Arc;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::warm_up::FlowNeeds;
use super::{DaemonContext, flow_cache};
use tipring_call::CallRecord;
use tipring_flow::{Flow, Taint, Var};
use tipring_line::{Leg, Line};
use tipring_runner::{CallOrigin, CallSetup, run_call};
use tipring_signal::CallerId;
use tipring_site::{dialable, same_number};
use tipring_store::Store;

/// A call to place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DialRequest {
    pub flow: String,
    /// By default, the flow's own `dial`.
    pub number: Option<String>,
    /// By default, the first line.
    pub line: Option<String>,
    pub vars: Vec<(String, String)>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0} is out of service")]
pub(super) struct OutOfService(pub String);

/// Asks a line's task for a leg to a number.
pub(super) type LegRequest = (String, oneshot::Sender<anyhow::Result<(Leg, CallOrigin)>>);

/// An analog line only goes off hook, and the call dials. The others ring the number themselves.
pub(super) async fn open_leg(line: &mut Line, (number, reply): LegRequest) {
    if let Some(cellular) = line.cellular().cloned() {
        tokio::spawn(async move {
            let placed = cellular.dial(&number).await.map_err(Into::into);
            let _gone = reply.send(placed.map(|leg| (leg, CallOrigin::Placed)));
        });
    } else if let Some(sip) = line.sip().cloned() {
        tokio::spawn(async move {
            let placed = sip.place(&number).await;
            let placed = placed.context("the call was not answered");
            let _gone = reply.send(placed.map(|leg| (leg, CallOrigin::Placed)));
        });
    } else {
        let seized = line.seize().await.map_err(Into::into);
        let _gone = reply.send(seized.map(|leg| (leg, CallOrigin::Seized)));
    }
}

/// Runs the call to its end, and gives its record as JSON.
pub(super) async fn handle_request(
    dial: DialRequest,
    context: &DaemonContext,
) -> anyhow::Result<String> {
    let services = context.services();
    let latest = move |store: &Store| flow_cache::latest(store, &dial.flow);
    let (flow, version) = services.store.run(latest).await?;
    let number = dial
        .number
        .or(flow.dial.clone())
        .context("give a number, or write one under `dial` in the flow")?;
    let site = &services.settings.site;
    let is_given =
        |own: &&str| dialable(own) == dialable(&number) || same_number(own, &number, site.country);
    let written = flow.dial.as_deref().filter(is_given);
    let number = site.check_dialling(written.unwrap_or(&number), written.is_some())?;
    let vars = (dial.vars.into_iter()).map(|(name, value)| (name, Var::new(value, Taint::OUTSIDE)));
    let record = place_call((flow, version), number, dial.line, vars.collect(), context);
    Ok(serde_json::to_string(&record.await?)?)
}

/// Rings a number that may be dialled, by default on the first line.
pub(super) async fn place_call(
    (flow, flow_version): (Arc<Flow>, u32),
    number: String,
    line: Option<String>,
    vars: Vec<(String, Var)>,
    context: &DaemonContext,
) -> anyhow::Result<CallRecord> {
    let services = context.services();
    let _placing = context.outbound_calls.read().await;
    let found = (context.line_tasks.handles().iter())
        .find(|(name, _)| line.as_ref().is_none_or(|line| line == *name))
        .map(|(name, handle)| (name.clone(), handle.dial.clone()));
    let (line, requests) = found.context("the daemon does not answer that line")?;
    let needs = FlowNeeds::of(&services, vec![flow.clone()]);
    needs.warm(&services).await?;

    let (reply, leg) = oneshot::channel();
    let sent = requests.send((number.clone(), reply)).await;
    sent.ok().context("the line has closed")?;
    // The line closes only when nobody can ask it to dial.
    drop(requests);
    let (leg, origin) = leg.await.context("the line has closed")??;
    let setup = CallSetup {
        flow_version,
        vars,
        caller: CallerId {
            number: Some(number),
            name: None,
        },
        dialled: None,
        ..CallSetup::on_leg(&services, flow, &line, &leg, origin)
    };
    Ok(run_call(services, setup, leg, context.stop.clone(), |_| ()).await)
}
