//! Damaged databases, full disks, missing models and dead workers: after each the phone is still answered, and there is an alarm.

use std::fs;
use std::os::unix::fs::FileExt;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use tipring_emulators::ModemControls;

use crate::{FLOW, PROGRAM, Site, shared_cores};

const KEYS_ONLY: &str = "name: keys\nnodes: { a: { press: '1', next: b }, b: { hangup: {} } }";

fn set_aside(site: &Site, file: &str) -> usize {
    let names = fs::read_dir(site.path("data"))
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap());
    names
        .filter(|name| {
            name.starts_with(&format!("{file}.damaged-"))
                && !name.ends_with("-wal")
                && !name.ends_with("-shm")
        })
        .count()
}

fn greets(site: &Site) {
    let from = site.ring();
    site.until("the greeting", || site.keys_since(from).starts_with('1'));
}

#[test]
fn a_damaged_call_database_is_set_aside_and_its_messages_are_saved() {
    let _cores = shared_cores();
    let mut site = Site::with_flow(FLOW);
    site.start();
    assert_eq!(site.leave_message(), "198");
    site.kill();
    let file = site.path("data/calls.db");
    let (page, size): (u32, u32) = {
        let sql = "SELECT rootpage, (SELECT * FROM pragma_page_size) FROM sqlite_schema WHERE name = 'calls'";
        let database = rusqlite::Connection::open(&file).unwrap();
        database.query_row(sql, [], |row| row.try_into()).unwrap()
    };
    let opened = fs::File::options().write(true).open(&file).unwrap();
    opened
        .write_all_at(&[0xa5; 512], ((page - 1) * size).into())
        .unwrap();
    site.start();
    assert_eq!(site.leave_message(), "198");
    assert_eq!(set_aside(&site, "calls.db"), 1);
    assert_eq!(site.ok(&["messages", "list", "--json"]).lines().count(), 2);
    assert!(
        site.ok(&["alarms", "list"])
            .contains("calls.db was damaged")
    );
}

#[test]
fn damaged_settings_give_way_to_their_snapshot_and_the_alarm_outlasts_a_restart() {
    let _cores = shared_cores();
    let mut site = Site::with_flow(KEYS_ONLY);
    for (count, damage) in [(1, &[0xa5; 9_000][..]), (2, &[])] {
        site.kill();
        let _none = fs::remove_file(site.path("data/settings.db-wal"));
        fs::write(site.path("data/settings.db"), damage).unwrap();
        assert!(site.run(&["flow", "list"]).unwrap_err().contains("damaged"));
        site.modem.restart();
        site.start();
        greets(&site);
        site.until("the end of the call", || !site.modem.off_hook());
        assert_eq!(set_aside(&site, "settings.db"), count);
        assert_eq!(
            site.ok(&["alarms", "list"])
                .matches("last good snapshot")
                .count(),
            count
        );
    }
}

#[test]
fn on_a_full_or_read_only_disk_a_message_is_never_confirmed() {
    let _cores = shared_cores();
    let full = "cp -a data kept && mount -t tmpfs -o size=2m tmpfs data && cp -a kept/. data && ! cat /dev/zero >data/fill";
    let read_only = "mount --bind data data && mount -o remount,bind,ro data";
    for (prepare, alarm) in [
        (full, "alarm: the disk has 0 MB"),
        (read_only, "alarm: the disk is read-only"),
    ] {
        let mut site = Site::with_flow(FLOW);
        site.start_inside(prepare, &[]);
        assert_eq!(site.leave_message(), "17", "{}", site.log());
        site.logs(alarm);
    }
}

#[test]
fn with_no_model_it_takes_keys_until_the_models_are_back() {
    let _cores = shared_cores();
    let mut site = Site::with_flow(FLOW);
    site.spawn(
        site.command(PROGRAM)
            .arg("run")
            .env("TIPRING_CACHE", site.path("cache")),
    );
    assert_eq!(site.leave_message(), "198");
    assert!(site.ok(&["alarms", "list"]).contains("models pull"));
    let models = tipring_models::ModelCache::locate()
        .unwrap()
        .root()
        .join("models");
    fs::create_dir_all(site.path("cache")).unwrap();
    std::os::unix::fs::symlink(models, site.path("cache/models")).unwrap();
    // The flow's mail has no connection, which is an alarm of its own.
    site.ok(&["outbox", "delete", "1"]);
    site.until("the all-clear", || site.ok(&["alarms", "list"]).is_empty());
}

fn speech_worker(site: &Site) -> Pid {
    let mut worker = None;
    site.until("a worker", || {
        let tasks =
            fs::read_dir(format!("/proc/{}/task", site.daemon.as_ref().unwrap().id())).unwrap();
        let children: String = tasks
            .filter_map(|task| fs::read_to_string(task.ok()?.path().join("children")).ok())
            .collect();
        let is_loaded = |id: &i32| {
            fs::read_to_string(format!("/proc/{id}/maps"))
                .is_ok_and(|maps| maps.contains("onnxruntime"))
        };
        worker = children
            .split_whitespace()
            .filter_map(|id| id.parse().ok())
            .find(is_loaded);
        worker.is_some()
    });
    Pid::from_raw(worker.unwrap())
}

#[test]
fn a_change_to_the_directory_waits_for_no_engine() {
    let _cores = shared_cores();
    let mut site = Site::with_flow(FLOW);
    site.start();
    let worker = speech_worker(&site);
    site.ok(&["settings", "set", "site.name", "Acme"]);
    kill(worker, Signal::SIGSTOP).unwrap();
    site.ok(&["directory", "add", "Ann Lee"]);
    kill(worker, Signal::SIGCONT).expect("a worker that is waited for in vain is killed");
}

#[test]
fn a_worker_that_aborts_or_hangs_costs_no_message() {
    let _cores = shared_cores();
    let mut site = Site::with_flow(FLOW);
    site.start();
    for signal in [Signal::SIGABRT, Signal::SIGSTOP] {
        let worker = speech_worker(&site);
        // Killed while it loads, a worker would put the blame on its model. A change of name waits for it.
        site.ok(&["settings", "set", "site.name", signal.as_str()]);
        kill(worker, signal).unwrap();
        assert_eq!(site.leave_message(), "198", "{signal}");
        site.until("the alarm", || {
            site.run(&["alarms", "clear", "worker"]).is_ok()
        });
    }
}

#[test]
fn a_modem_that_is_absent_at_the_start_is_answered_once_it_is_plugged_in() {
    let _cores = shared_cores();
    let mut site = Site::with_flow(KEYS_ONLY);
    site.modem.unplug().unwrap();
    site.start();
    site.logs("is not being answered");
    site.modem.replug().unwrap();
    greets(&site);
    assert_eq!(site.ok(&["alarms", "list"]), "");
}
