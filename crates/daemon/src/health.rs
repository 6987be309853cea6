//! Watches the disk, the databases and the workers, and raises an alarm when one fails.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::ensure;
use nix::sys::statvfs::{FsFlags, statvfs};
use tokio::sync::mpsc::UnboundedReceiver;

use super::{Control, Request, prepare};
use tipring_runner::Office;
use tipring_store::Mishap;

const CHECK_EVERY: Duration = Duration::from_secs(20);
/// Changes come in runs, and one snapshot serves for all.
const SETTLE: Duration = Duration::from_secs(1);
/// Room for a few days of messages, in which to do something about it.
const LOW_BYTES: u64 = 100 << 20;

/// The free space in bytes, if the disk can be used.
pub fn check_disk(data: &Path) -> anyhow::Result<u64> {
    let free_bytes = tipring_store::free_bytes(data)?;
    ensure!(
        !statvfs(data)?.flags().contains(FsFlags::ST_RDONLY),
        "the disk is read-only, so no message can be taken; restart the box, and replace the disk if this comes back"
    );
    ensure!(
        free_bytes >= LOW_BYTES,
        "the disk has {} MB free, and no message can be taken once it is full; erase old messages and recordings",
        free_bytes >> 20
    );
    Ok(free_bytes)
}

pub(super) async fn watch(data: PathBuf, mut mishaps: UnboundedReceiver<Mishap>, control: Control) {
    let (mut offices, mut ticks) = (control.office(), tokio::time::interval(CHECK_EVERY));
    let (mut copied, mut ends) = (None, offices.borrow().engines.worker_ends());
    let store = offices.borrow().store.clone();
    let _reported = store.run(|store| store.open_calls()).await;
    loop {
        let office = offices.borrow().clone();
        tokio::select! {
            Some(mishap) = mishaps.recv() => if tell(&office, mishap) {
                drop(control.carry_out(&Request::Reload).await);
            },
            Ok(()) = ends.changed() => {
                let cause = ends.borrow_and_update().clone();
                office.alarm("worker", format_args!("{cause}; it was started again. If this comes back, run `tipring doctor`"));
            }
            Ok(()) = offices.changed() => ticks.reset_after(SETTLE),
            _ = ticks.tick() => {
                office.alarm_unless("disk", check_disk(&data).map(drop));
                let edition = store.run(|store| store.settings_edition()).await.ok();
                if edition != copied && store.run(|store| store.snapshot()).await.is_ok() {
                    copied = edition;
                }
                // A model that was missing may have been put back.
                if prepare::is_wanting(&office) {
                    drop(prepare::routed(&control.orders).await);
                }
            }
        }
    }
}

/// True if the settings have changed.
fn tell(office: &Office, mishap: Mishap) -> bool {
    let name = |file: &Path| file.file_name().unwrap_or_default().display().to_string();
    match mishap {
        Mishap::SetAside {
            file,
            kept,
            restored,
        } => {
            let (file, kept) = (name(&file), name(&kept));
            let then = match restored {
                true => "Its last good snapshot is in use; check the latest changes",
                false => "A new one is in use, with any messages that could be read",
            };
            office.alarm(
                &kept,
                format_args!("{file} was damaged, and is set aside as {kept}. {then}"),
            );
            return restored;
        }
        Mishap::Unwritable { file, cause } => {
            let file = name(&file);
            office.alarm(
                &file,
                format_args!("{file} cannot be written ({cause}); run `tipring doctor`"),
            );
        }
        Mishap::WritableAgain { file } => drop(office.all_clear(&name(&file))),
    }
    false
}
