//! Housekeeping: transcribing messages and announcing them to staff, erasing what is past its retention, and setting the clock from a line.

use std::time::Duration;

use jiff::SignedDuration;

use super::DaemonContext;
use tipring_line::{NetworkTime, TimeReport};
use tipring_runner::{Services, Transcriber};
use tipring_store::{Store, StoreError, TimeSource};

/// How late a reminder, or a message that staff have passed on, may be announced.
const ANNOUNCE_INTERVAL: Duration = Duration::from_secs(30);
const RETENTION_INTERVAL: Duration = Duration::from_secs(900);
const BETWEEN_BATCHES: Duration = Duration::from_millis(50);

pub(super) async fn transcribe_messages(context: DaemonContext) {
    let (wakeups, mut transcriber) = (context.services().wakeups, Transcriber::default());
    loop {
        let wait = transcriber.run(&context.services()).await;
        let _either = tokio::time::timeout(wait, wakeups.transcripts.notified()).await;
    }
}

pub(super) async fn announce_messages(context: DaemonContext) {
    let wakeups = context.services().wakeups;
    loop {
        announce_once(context.clone()).await;
        let _either = tokio::time::timeout(ANNOUNCE_INTERVAL, wakeups.messages.notified()).await;
    }
}

/// Announces the messages that are due. That includes what the last daemon left.
pub(super) async fn announce_once(context: DaemonContext) {
    let _one_round = context.announcing.lock().await;
    let services = context.services();
    let announced = async {
        services.store.run(Store::follow_clock).await?;
        services.announce_messages().await
    };
    let text = |error| format!("staff are not being told of messages: {error:#}");
    services.alarm_on_error("announcing", announced.await.map_err(text));
}

pub(super) async fn apply_retention(context: DaemonContext) {
    loop {
        let services = context.services();
        if let Err(error) = services.store.run(Store::finish_erasing).await {
            tracing::warn!("traces of an erasure are still in the file: {error:#}");
        }
        let swept = async {
            let keep = services.settings.keep;
            let mut pass = services.store.run(move |store| store.sweep(&keep)).await?;
            while let Some(mut sweep) = pass {
                let step = move |_: &Store| sweep.step().map(|more| more.then_some(sweep));
                pass = services.store.run(step).await?;
                tokio::time::sleep(BETWEEN_BATCHES).await;
            }
            Ok::<_, StoreError>(())
        };
        let text = |error| format!("old calls are not being erased: {error}");
        services.alarm_on_error("retention", swept.await.map_err(text));
        tokio::time::sleep(RETENTION_INTERVAL).await;
    }
}

/// Takes the time from a line, if the box has no better.
pub(super) async fn learn_time(services: Services, report: Option<TimeReport>) {
    let Some(TimeReport { time, at }) =
        report.filter(|_| services.store.clock().source < Some(TimeSource::System))
    else {
        return;
    };
    let zone = services.settings.site.zone();
    let learnt = services.store.run(move |store| {
        let age = SignedDuration::try_from(at.elapsed()).unwrap_or_default();
        match time {
            NetworkTime::Cellular(time) => {
                store.learn_time(time.checked_add(age).unwrap_or(time), TimeSource::Cellular)
            }
            // Caller ID has no seconds, so the middle of its minute is least wrong.
            NetworkTime::CallerId(stamp) => {
                let Ok(time) = jiff::civil::Time::new(stamp.hour, stamp.minute, 30, 0) else {
                    return Ok(false);
                };
                store.learn_time_of_year((stamp.month, stamp.day), time.saturating_add(age), &zone)
            }
        }
    });
    match learnt.await {
        Ok(true) => tracing::info!(
            "the line has given the time: {}",
            services.now().strftime("%F %H:%M")
        ),
        Ok(false) => {}
        Err(error) => tracing::warn!("cannot keep the time that the line gave: {error}"),
    }
}
