//! Rings an extension with what staff have to be told.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexSet;

use super::{DaemonContext, dial};
use tipring_flow::{Flow, Taint, Var};
use tipring_line::LineError;
use tipring_line::sip::DialFailure;
use tipring_runner::Services;
use tipring_store::{NoticeStatus, RingOutcome, Store};

const ANNOUNCEMENT: &str = include_str!("announcement.yaml");
const POLL_INTERVAL: Duration = Duration::from_secs(10);
/// The line is left free for callers between two rings.
const PAUSE_BETWEEN_RINGS: Duration = Duration::from_secs(5);
const MAX_SENTENCES: usize = 4;
/// On a cellular network a shorter number is no extension, and may be an emergency service.
const SHORTEST_PUBLIC_NUMBER: usize = 7;

pub(super) async fn run(orders: DaemonContext) {
    let flow = Arc::new(Flow::parse(ANNOUNCEMENT, "").expect("the announcement is a tested flow"));
    while !*orders.closing.borrow() {
        let (services, mut services_watch) =
            (orders.services.borrow().clone(), orders.services.clone());
        services_watch.mark_unchanged();
        let open = services.is_open();
        let due = services
            .store
            .run(move |store| store.due_rings(open))
            .await
            .unwrap_or_default();
        if due.is_empty() {
            tokio::select! {
                () = services.wakeups.rings.notified() => {}
                _ = services_watch.changed() => {}
                () = tokio::time::sleep(POLL_INTERVAL) => {}
            }
            continue;
        }
        // A try counts before it is made, so that neither a crash nor a full disk can make a loop of it.
        let (rung, began) = (due.clone(), Instant::now());
        if services
            .store
            .run(move |store| store.record_ring_outcome(&rung, RingOutcome::Begun))
            .await
            .is_ok()
        {
            let ring = announce(&due, &flow, &services, &orders).await;
            let settle = move |store: &Store| {
                match ring {
                    RingOutcome::Unconfirmed => {
                        store.mark_looped_announcements(&due, began.elapsed().as_millis() as i64)
                    }
                    _ => Ok(()),
                }
                .and(store.record_ring_outcome(&due, ring))
            };
            if let Err(error) = services.store.run(settle).await {
                tracing::warn!("cannot record what came of ringing staff: {error}");
            }
        }
        tokio::time::sleep(PAUSE_BETWEEN_RINGS).await;
    }
}

/// Only the summaries are spoken, which hold nothing of a caller's.
fn announcement_text(due: &[NoticeStatus]) -> String {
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

async fn announce(
    due: &[NoticeStatus],
    flow: &Arc<Flow>,
    services: &Services,
    orders: &DaemonContext,
) -> RingOutcome {
    let Ok(number) = tipring_site::dialable(due[0].extension.as_deref().unwrap_or_default()) else {
        return RingOutcome::Failed;
    };
    let mut ring = RingOutcome::NoLine;
    for line in (orders.line_tasks.names().into_iter()).filter(|line| can_ring(line, &number)) {
        let vars = vec![(
            "news".to_owned(),
            Var::new(announcement_text(due), Taint::OUTSIDE),
        )];
        match dial::place_call(
            services.clone(),
            (flow.clone(), 0),
            number.clone(),
            Some(line),
            vars,
            orders,
        )
        .await
        {
            Ok(record) if record.vars.contains_key("confirmed") => return RingOutcome::Confirmed,
            Ok(_) => return RingOutcome::Unconfirmed,
            Err(error) => match (error.downcast_ref(), error.downcast_ref()) {
                (Some(LineError::InUse), _) => ring = RingOutcome::Busy,
                (Some(LineError::NotConnected(_)), _)
                | (_, Some(DialFailure::Busy | DialFailure::NoAnswer)) => {
                    return RingOutcome::Unconfirmed;
                }
                _ if error.is::<dial::OutOfService>() || ring == RingOutcome::Busy => {}
                _ => {
                    tracing::warn!("staff cannot be rung: {error:#}");
                    ring = RingOutcome::Failed;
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
