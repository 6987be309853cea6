//! Rings a staff extension, and speaks the notices that are due for it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexSet;

use super::{DaemonContext, dial};
use tipring_flow::{Flow, Taint, Var};
use tipring_line::LineError;
use tipring_line::sip::DialFailure;
use tipring_store::{NoticeStatus, RingOutcome, Store};

const ANNOUNCEMENT: &str = include_str!("announcement.yaml");
const POLL_INTERVAL: Duration = Duration::from_secs(10);
/// The line is left free for callers between two rings.
const PAUSE_BETWEEN_RINGS: Duration = Duration::from_secs(5);
const MAX_SENTENCES: usize = 4;
/// On a cellular network a shorter number is no extension, and may be an emergency service.
const SHORTEST_PUBLIC_NUMBER: usize = 7;

pub(super) async fn run(mut context: DaemonContext) {
    let flow = Arc::new(Flow::parse(ANNOUNCEMENT, "").expect("the announcement is a tested flow"));
    while !*context.closing.borrow() {
        let services = context.services.borrow_and_update().clone();
        let open = services.is_open();
        let due = services.store.run(move |store| store.due_rings(open));
        let due = due.await.unwrap_or_default();
        if due.is_empty() {
            tokio::select! {
                () = services.wakeups.rings.notified() => {}
                _ = context.services.changed() => {}
                () = tokio::time::sleep(POLL_INTERVAL) => {}
            }
            continue;
        }
        // A try counts before it is made, so that neither a crash nor a full disk can make a loop of it.
        let (rung, began) = (due.clone(), Instant::now());
        let begin = move |store: &Store| store.record_ring_outcome(&rung, RingOutcome::Begun);
        if services.store.run(begin).await.is_ok() {
            let outcome = announce(&due, &flow, &context).await;
            let record = move |store: &Store| {
                match outcome {
                    RingOutcome::Unconfirmed => {
                        store.mark_looped_announcements(&due, began.elapsed().as_millis() as i64)
                    }
                    _ => Ok(()),
                }
                .and(store.record_ring_outcome(&due, outcome))
            };
            if let Err(error) = services.store.run(record).await {
                tracing::warn!("cannot record what came of ringing staff: {error}");
            }
        }
        tokio::time::sleep(PAUSE_BETWEEN_RINGS).await;
    }
}

/// Only the summaries are spoken, since they hold none of a caller's words.
fn announcement_text(due: &[NoticeStatus]) -> String {
    let (messages, others): (Vec<_>, Vec<_>) = due
        .iter()
        .map(|status| &status.notice)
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

async fn announce(due: &[NoticeStatus], flow: &Arc<Flow>, context: &DaemonContext) -> RingOutcome {
    let Ok(number) = tipring_site::dialable(due[0].extension.as_deref().unwrap_or_default()) else {
        return RingOutcome::Failed;
    };
    let mut outcome = RingOutcome::NoLine;
    for line in (context.line_tasks.names().into_iter()).filter(|line| can_ring(line, &number)) {
        let text = Var::new(announcement_text(due), Taint::OUTSIDE);
        let vars = vec![("news".to_owned(), text)];
        match dial::place_call((flow.clone(), 0), number.clone(), Some(line), vars, context).await {
            Ok(record) if record.vars.contains_key("confirmed") => return RingOutcome::Confirmed,
            Ok(_) => return RingOutcome::Unconfirmed,
            Err(error) => match (error.downcast_ref(), error.downcast_ref()) {
                (Some(LineError::InUse), _) => outcome = RingOutcome::Busy,
                (Some(LineError::NotConnected(_)), _)
                | (_, Some(DialFailure::Busy | DialFailure::NoAnswer)) => {
                    return RingOutcome::Unconfirmed;
                }
                _ if error.is::<dial::OutOfService>() || outcome == RingOutcome::Busy => {}
                _ => {
                    tracing::warn!("staff cannot be rung: {error:#}");
                    outcome = RingOutcome::Failed;
                }
            },
        }
    }
    outcome
}

/// Whether a line, by its spec, may dial these keys.
pub fn can_ring(line: &str, keys: &str) -> bool {
    keys.len() >= SHORTEST_PUBLIC_NUMBER || !line.starts_with("cellular:")
}
