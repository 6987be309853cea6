//! The desk's own chores: announcing messages, following the clock, and erasing what is old.

use std::time::Duration;

use jiff::SignedDuration;
use tokio::sync::watch;

use super::{ControlRequest, DaemonHandle};
use tipring_line::{NetworkTime, TimeReport};
use tipring_runner::Services;
use tipring_store::{Store, StoreError, TimeSource};

/// How late a reminder, or a message that staff have passed on, may be announced.
const ANNOUNCE_INTERVAL: Duration = Duration::from_secs(30);
const RETENTION_INTERVAL: Duration = Duration::from_secs(900);
const BETWEEN_BATCHES: Duration = Duration::from_millis(50);

pub(super) async fn announce_messages(services_watch: watch::Receiver<Services>) {
    let services = services_watch.borrow().clone();
    let _damaged = services.store.run(Store::follow_clock).await;
    if let Err(error) = services.recover_messages().await {
        tracing::warn!("a message is announced without its transcript: {error:#}");
    }
    loop {
        let services = services_watch.borrow().clone();
        let announced = async {
            services.store.run(Store::follow_clock).await?;
            services.announce_messages().await
        };
        let announced = announced
            .await
            .map_err(|error| format!("staff are not being told of messages: {error:#}"));
        services.alarm_on_error("announcing", announced);
        let _either =
            tokio::time::timeout(ANNOUNCE_INTERVAL, services.wakeups.messages.notified()).await;
    }
}

pub(super) async fn reload_on_staff_changes(control: DaemonHandle) {
    let wakeups = control.services().borrow().wakeups.clone();
    loop {
        wakeups.site.notified().await;
        if let Err(error) = control.handle(&ControlRequest::Reload).await {
            tracing::error!("a change made by phone is not in use: {error:#}");
        }
    }
}

pub(super) async fn apply_retention(services_watch: watch::Receiver<Services>) {
    loop {
        let services = services_watch.borrow().clone();
        if let Err(error) = services.store.run(Store::finish_erasing).await {
            tracing::warn!("traces of an erasure are still in the file: {error:#}");
        }
        let swept = async {
            let keep = services.settings.keep;
            let mut pass = services.store.run(move |store| store.sweep(&keep)).await?;
            while let Some(mut sweep) = pass {
                pass = services
                    .store
                    .run(move |_| sweep.step().map(|more| more.then_some(sweep)))
                    .await?;
                tokio::time::sleep(BETWEEN_BATCHES).await;
            }
            Ok::<_, StoreError>(())
        };
        services.alarm_on_error(
            "retention",
            swept
                .await
                .map_err(|error| format!("old calls are not being erased: {error}")),
        );
        tokio::time::sleep(RETENTION_INTERVAL).await;
    }
}

/// Takes the time from a line, if the box has no better.
pub(super) async fn learn_time(services: Services, told: Option<TimeReport>) {
    let Some(TimeReport { time, at }) =
        told.filter(|_| services.store.clock().source < Some(TimeSource::System))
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
            // It has no seconds, so the middle of its minute is least wrong.
            NetworkTime::CallerId(stamp) => {
                match jiff::civil::Time::new(stamp.hour, stamp.minute, 30, 0) {
                    Ok(time) => store.learn_time_of_year(
                        (stamp.month, stamp.day),
                        time.saturating_add(age),
                        &zone,
                    ),
                    Err(_) => Ok(false),
                }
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
