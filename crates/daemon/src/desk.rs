//! The desk's own chores: announcing messages, following the clock, and erasing what is old.

use std::time::Duration;

use jiff::SignedDuration;
use tokio::sync::watch;

use super::{Control, Request};
use tipring_line::{NetworkTime, Told};
use tipring_runner::Office;
use tipring_store::{Store, StoreError, TimeSource};

/// How late a reminder, or a message that staff have passed on, may be announced.
const ROUND: Duration = Duration::from_secs(30);
const SWEEPS: Duration = Duration::from_secs(900);
const BETWEEN_BATCHES: Duration = Duration::from_millis(50);

pub(super) async fn announce(offices: watch::Receiver<Office>) {
    let office = offices.borrow().clone();
    let _damaged = office.store.run(Store::follow_clock).await;
    if let Err(error) = office.recover_messages().await {
        tracing::warn!("a message is announced without its transcript: {error:#}");
    }
    loop {
        let office = offices.borrow().clone();
        let announced = async {
            office.store.run(Store::follow_clock).await?;
            office.announce_messages().await
        };
        let announced = announced
            .await
            .map_err(|error| format!("staff are not being told of messages: {error:#}"));
        office.alarm_unless("announcing", announced);
        let _either = tokio::time::timeout(ROUND, office.bells.messages.notified()).await;
    }
}

pub(super) async fn follow_phone_changes(control: Control) {
    let bells = control.office().borrow().bells.clone();
    loop {
        bells.site.notified().await;
        if let Err(error) = control.carry_out(&Request::Reload).await {
            tracing::error!("a change made by phone is not in use: {error:#}");
        }
    }
}

pub(super) async fn sweep(offices: watch::Receiver<Office>) {
    loop {
        let office = offices.borrow().clone();
        if let Err(error) = office.store.run(Store::finish_erasing).await {
            tracing::warn!("traces of an erasure are still in the file: {error:#}");
        }
        let swept = async {
            let keep = office.settings.keep;
            let mut pass = office.store.run(move |store| store.sweep(&keep)).await?;
            while let Some(mut sweep) = pass {
                pass = office
                    .store
                    .run(move |_| sweep.step().map(|more| more.then_some(sweep)))
                    .await?;
                tokio::time::sleep(BETWEEN_BATCHES).await;
            }
            Ok::<_, StoreError>(())
        };
        office.alarm_unless(
            "retention",
            swept
                .await
                .map_err(|error| format!("old calls are not being erased: {error}")),
        );
        tokio::time::sleep(SWEEPS).await;
    }
}

/// Takes the time from a line, if the box has no better.
pub(super) async fn learn_time(office: Office, told: Option<Told>) {
    let Some(Told { time, at }) =
        told.filter(|_| office.store.clock().source < Some(TimeSource::System))
    else {
        return;
    };
    let zone = office.settings.site.zone();
    let learnt = office.store.run(move |store| {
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
            office.now().strftime("%F %H:%M")
        ),
        Ok(false) => {}
        Err(error) => tracing::warn!("cannot keep the time that the line gave: {error}"),
    }
}
