//! Calls that tipring places.

use std::sync::Arc;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::prepare::Wants;
use super::{Orders, library};
use tipring_call::Record;
use tipring_flow::{Flow, Taint, Var};
use tipring_line::{Leg, Line};
use tipring_runner::{Arrival, Office, Origin, converse};
use tipring_signal::CallerId;
use tipring_site::{dialable, same_number};

/// A call to place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dial {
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
pub(super) type Wanted = (String, oneshot::Sender<anyhow::Result<(Leg, Origin)>>);

/// An analog line only goes off hook, and the call dials. The others ring the number themselves.
pub(super) async fn reach(line: &mut Line, (number, reply): Wanted) {
    if let Some(cellular) = line.cellular().cloned() {
        tokio::spawn(async move {
            let placed = cellular.dial(&number).await.map_err(Into::into);
            let _gone = reply.send(placed.map(|leg| (leg, Origin::Placed)));
        });
        return;
    }
    match line.sip().cloned() {
        Some(sip) => drop(tokio::spawn(async move {
            let placed = sip
                .place(&number)
                .await
                .context("the call was not answered");
            let _gone = reply.send(placed.map(|leg| (leg, Origin::Placed)));
        })),
        None => drop(
            reply.send(
                line.seize()
                    .await
                    .map(|leg| (leg, Origin::Seized))
                    .map_err(Into::into),
            ),
        ),
    }
}

/// Runs the call to its end, and gives its record as JSON.
pub(super) async fn place(dial: Dial, orders: &Orders) -> anyhow::Result<String> {
    let office = orders.office.borrow().clone();
    let (flow, version) = office
        .store
        .run(move |store| library::latest(store, &dial.flow))
        .await?;
    let number = dial
        .number
        .or(flow.dial.clone())
        .context("give a number, or write one under `dial` in the flow")?;
    let site = &office.settings.site;
    let is_given =
        |own: &&str| dialable(own) == dialable(&number) || same_number(own, &number, site.country);
    let written = flow.dial.as_deref().filter(is_given);
    let number = site.permit(written.unwrap_or(&number), written.is_some())?;
    let vars = (dial.vars.into_iter()).map(|(name, value)| (name, Var::new(value, Taint::OUTSIDE)));
    let record = call(
        office,
        (flow, version),
        number,
        dial.line,
        vars.collect(),
        orders,
    );
    Ok(serde_json::to_string(&record.await?)?)
}

/// Rings a number that may be dialled, by default on the first line.
pub(super) async fn call(
    office: Office,
    (flow, flow_version): (Arc<Flow>, u32),
    number: String,
    line: Option<String>,
    vars: Vec<(String, Var)>,
    orders: &Orders,
) -> anyhow::Result<Record> {
    let _placing = orders.placing.read().await;
    let found = (orders.roster.posts().iter())
        .find(|(name, _)| line.as_ref().is_none_or(|line| line == *name))
        .map(|(name, post)| (name.clone(), post.dial.clone()));
    let (line, dialler) = found.context("the daemon does not answer that line")?;
    Wants::of(&office, vec![flow.clone()]).warm(&office).await?;

    let (reply, leg) = oneshot::channel();
    dialler
        .send((number.clone(), reply))
        .await
        .ok()
        .context("the line has closed")?;
    // The line closes only when nobody can ask it to dial.
    drop(dialler);
    let (leg, origin) = leg.await.context("the line has closed")??;
    let arrival = Arrival {
        flow_version,
        line,
        abilities: leg.abilities,
        origin,
        vars,
        ..Arrival::rehearsed(
            &office,
            flow,
            CallerId {
                number: Some(number),
                name: None,
            },
        )
    };
    Ok(converse(office, arrival, leg, orders.stop.clone(), |_| ()).await)
}
