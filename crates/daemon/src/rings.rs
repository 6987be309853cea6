//! Rings an extension with what staff have to be told.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexSet;

use super::{Orders, dial};
use tipring_flow::{Flow, Taint, Var};
use tipring_line::LineError;
use tipring_line::sip::Unreached;
use tipring_runner::Office;
use tipring_store::{Ring, Store, Told};

const ANNOUNCEMENT: &str = include_str!("announcement.yaml");
const ROUND: Duration = Duration::from_secs(10);
/// The line is left free for callers between two rings.
const REST: Duration = Duration::from_secs(5);
const MAX_SENTENCES: usize = 4;
/// On a cellular network a shorter number is no extension, and may be an emergency service.
const SHORTEST_PUBLIC_NUMBER: usize = 7;

pub(super) async fn ring(orders: Orders) {
    let flow = Arc::new(Flow::parse(ANNOUNCEMENT, "").expect("the announcement is a tested flow"));
    while !*orders.closing.borrow() {
        let (office, mut offices) = (orders.office.borrow().clone(), orders.office.clone());
        offices.mark_unchanged();
        let open = office.is_open();
        let due = office
            .store
            .run(move |store| store.due_rings(open))
            .await
            .unwrap_or_default();
        if due.is_empty() {
            tokio::select! {
                () = office.bells.rings.notified() => {}
                _ = offices.changed() => {}
                () = tokio::time::sleep(ROUND) => {}
            }
            continue;
        }
        // A try counts before it is made, so that neither a crash nor a full disk can make a loop of it.
        let (rung, began) = (due.clone(), Instant::now());
        if office
            .store
            .run(move |store| store.settle_rings(&rung, Ring::Begun))
            .await
            .is_ok()
        {
            let ring = announce(&due, &flow, &office, &orders).await;
            let settle = move |store: &Store| {
                match ring {
                    Ring::Unconfirmed => {
                        store.note_echoes(&due, began.elapsed().as_millis() as i64)
                    }
                    _ => Ok(()),
                }
                .and(store.settle_rings(&due, ring))
            };
            if let Err(error) = office.store.run(settle).await {
                tracing::warn!("cannot record what came of ringing staff: {error}");
            }
        }
        tokio::time::sleep(REST).await;
    }
}

/// Only the summaries are spoken, which hold nothing of a caller's.
fn news(due: &[Told]) -> String {
    let (messages, others): (Vec<_>, Vec<_>) = due
        .iter()
        .map(|told| &told.notice)
        .partition(|it| it.message.is_some());
    let mut sentences: IndexSet<String> = others
        .iter()
        .map(|it| it.summary.trim_end_matches('.').to_owned() + ".")
        .collect();
    if sentences.len() > MAX_SENTENCES {
        sentences.truncate(MAX_SENTENCES);
        sentences.insert("There is more on the console.".to_owned());
    }
    match IndexSet::<_>::from_iter(messages.iter().map(|it| it.message)).len() {
        0 => {}
        1 => sentences.extend(messages.last().map(|it| it.summary.clone())),
        count => drop(sentences.insert(format!("There are {count} new messages."))),
    }
    Vec::from_iter(sentences).join(" ")
}

async fn announce(due: &[Told], flow: &Arc<Flow>, office: &Office, orders: &Orders) -> Ring {
    let Ok(number) = tipring_site::dialable(due[0].extension.as_deref().unwrap_or_default()) else {
        return Ring::Failed;
    };
    let mut ring = Ring::NoLine;
    for line in (orders.roster.names().into_iter()).filter(|line| can_ring(line, &number)) {
        let vars = vec![("news".to_owned(), Var::new(news(due), Taint::OUTSIDE))];
        match dial::call(
            office.clone(),
            (flow.clone(), 0),
            number.clone(),
            Some(line),
            vars,
            orders,
        )
        .await
        {
            Ok(record) if record.vars.contains_key("confirmed") => return Ring::Confirmed,
            Ok(_) => return Ring::Unconfirmed,
            Err(error) => match (error.downcast_ref(), error.downcast_ref()) {
                (Some(LineError::InUse), _) => ring = Ring::Busy,
                (Some(LineError::NotConnected(_)), _)
                | (_, Some(Unreached::Busy | Unreached::NoAnswer)) => return Ring::Unconfirmed,
                _ if error.is::<dial::OutOfService>() || ring == Ring::Busy => {}
                _ => {
                    tracing::warn!("staff cannot be rung: {error:#}");
                    ring = Ring::Failed;
                }
            },
        }
    }
    ring
}

/// Whether a line, by its spec, may dial these keys.
pub fn can_ring(line: &str, keys: &str) -> bool {
    keys.len() >= SHORTEST_PUBLIC_NUMBER || !line.starts_with("cellular:")
}
