//! Watches the disk, the databases and the workers, and raises an alarm when one fails.
//! It also takes a snapshot of the settings after each change, to recover from.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::ensure;
use nix::sys::statvfs::{FsFlags, statvfs};
use tokio::sync::mpsc::UnboundedReceiver;

use super::{ControlRequest, DaemonHandle, warm_up};
use tipring_runner::Services;
use tipring_store::StorageEvent;

const CHECK_INTERVAL: Duration = Duration::from_secs(20);
/// Changes come in runs, and one snapshot serves for all.
const SNAPSHOT_DELAY: Duration = Duration::from_secs(1);
/// Room for a few days of messages, in which to do something about it.
const LOW_DISK_BYTES: u64 = 100 << 20;

/// The free space in bytes, if the disk can be used.
pub fn check_disk(data: &Path) -> anyhow::Result<u64> {
    let free_bytes = tipring_store::free_bytes(data)?;
    ensure!(
        !statvfs(data)?.flags().contains(FsFlags::ST_RDONLY),
        "the disk is read-only, so no message can be taken; restart the box, and replace the disk if this comes back"
    );
    ensure!(
        free_bytes >= LOW_DISK_BYTES,
        "the disk has {} MB free, and no message can be taken once it is full; erase old messages and recordings",
        free_bytes >> 20
    );
    Ok(free_bytes)
}

pub(super) async fn watch(
    data: PathBuf,
    mut events: UnboundedReceiver<StorageEvent>,
    control: DaemonHandle,
) {
    let mut services_watch = control.services();
    let mut ticks = tokio::time::interval(CHECK_INTERVAL);
    let mut worker_exits = services_watch.borrow().engines.worker_exits();
    // On a busy box one may take long, and the other checks must go on.
    let mut warm_ups = tokio::task::JoinSet::new();
    let mut snapshot_revision = None;
    let store = services_watch.borrow().store.clone();
    let _reported = store.run(|store| store.open_calls()).await;
    loop {
        let services = services_watch.borrow().clone();
        tokio::select! {
            Some(event) = events.recv() => if alarm_for(&services, event) {
                drop(control.handle(&ControlRequest::Reload).await);
            },
            Ok(()) = worker_exits.changed() => {
                let cause = worker_exits.borrow_and_update().clone();
                services.raise_alarm("worker", format_args!("{cause}; it was started again. If this comes back, run `tipring doctor`"));
                let control = control.clone();
                warm_ups.spawn(async move { warm_up::warm_after_exit(&control.context).await });
            }
            Some(_) = warm_ups.join_next() => {}
            Ok(()) = services_watch.changed() => ticks.reset_after(SNAPSHOT_DELAY),
            _ = ticks.tick() => {
                services.alarm_on_error("disk", check_disk(&data).map(drop));
                let revision = store.run(|store| store.settings_revision()).await.ok();
                if revision != snapshot_revision && store.run(|store| store.snapshot()).await.is_ok() {
                    snapshot_revision = revision;
                }
                // A model that was missing may have been put back.
                if warm_ups.is_empty() && warm_up::should_retry(&services) {
                    drop(warm_up::warm_routed_flows(&control.context).await);
                }
            }
        }
    }
}

/// Raises or clears the alarm for a database's event. True if the settings were restored, and must be reloaded.
fn alarm_for(services: &Services, event: StorageEvent) -> bool {
    let name = |file: &Path| file.file_name().unwrap_or_default().display().to_string();
    match event {
        StorageEvent::SetAside {
            file,
            kept,
            restored,
        } => {
            let (file, kept) = (name(&file), name(&kept));
            let then = match restored {
                true => "Its last good snapshot is in use; check the latest changes",
                false => "A new one is in use, with any messages that could be read",
            };
            let text = format!("{file} was damaged, and is set aside as {kept}. {then}");
            services.raise_alarm(&kept, text);
            return restored;
        }
        StorageEvent::Unwritable { file, cause } => {
            let file = name(&file);
            let text = format!("{file} cannot be written ({cause}); run `tipring doctor`");
            services.raise_alarm(&file, text);
        }
        StorageEvent::WritableAgain { file } => drop(services.clear_alarm(&name(&file))),
    }
    false
}
