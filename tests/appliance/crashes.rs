//! Kills and power cuts at random moments of calls and saves.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::{self, sleep};
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use tipring_emulators::ModemControls;

use crate::{FLOW, PROGRAM, Site, shared_cores, speech};

/// All that someone has been told is kept.
#[derive(Debug, Default)]
struct Promised {
    messages: usize,
    mails: usize,
    saves: Vec<String>,
}

/// Crashes `rounds` times. After each, `cut` may do worse to the disk.
fn crash(site: &mut Site, seed: u64, rounds: usize, mut cut: impl FnMut()) -> Promised {
    let (mut random, mut promised) = (StdRng::seed_from_u64(seed), Promised::default());
    site.provision(FLOW);
    for round in 0..rounds {
        site.modem.restart();
        site.start();
        let (speech, from) = (speech(), site.ring_for_beep());
        let end = site.modem.say(speech) + speech.len() as u64;
        // Every other crash comes just after the caller is told, when a late write would be lost.
        if round % 2 == 0 {
            site.until("the confirmation", || {
                site.keys_since(from).len() > 1 + round / 2 % 2
            });
        } else {
            let moment = end - 8_000 + random.random_range(0..12_000);
            site.until("the moment", || site.modem.now_sample() > moment);
        }
        let source = format!("name: other\nnodes: {{ a: {{ set: {{ round: {round} }} }} }}\n");
        fs::write(site.path("other.yaml"), &source).unwrap();
        let mut save = site
            .command(PROGRAM)
            .args(["flow", "save", "other.yaml"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        if round % 4 == 1 {
            save.wait().unwrap();
        }
        sleep(Duration::from_micros(random.random_range(0..150_000)));
        save.kill().unwrap();
        site.kill();
        promised
            .saves
            .extend(save.wait().unwrap().success().then_some(source));
        let keys = site.keys_since(from);
        promised.messages += usize::from(keys.contains('9'));
        promised.mails += usize::from(keys.contains('8'));
        site.modem.hang_up();
        cut();
        check(site, &promised, &keys);
    }
    promised
}

fn check(site: &Site, promised: &Promised, keys: &str) {
    let store = site.store();
    store.verify().unwrap();
    let versions = store.versions("other").unwrap_or_default();
    let sources: Vec<String> = versions
        .iter()
        .map(|saved| store.flow_source(saved).unwrap())
        .collect();
    assert!(
        promised.saves.iter().all(|source| sources.contains(source)),
        "{promised:?}"
    );
    let messages = site.ok(&["messages", "list", "--json"]);
    assert!(
        messages.lines().count() >= promised.messages
            && store.outbox().unwrap().len() >= promised.mails,
        "{promised:?}"
    );
    // What was kept from an earlier call that was told nothing must not stand in for this one's.
    if keys.contains('9') {
        let call = store
            .calls_after(store.serial_before_last(1).unwrap())
            .unwrap()
            .remove(0)
            .head
            .id;
        assert!(messages.contains(&call), "{messages}");
        assert!(!keys.contains('8') || site.ok(&["outbox", "list", "--json"]).contains(&call));
    }
}

fn in_parallel(boxes: u64, each: impl Fn(u64) -> Promised + Sync) {
    let each = &each;
    let all: Vec<Promised> = thread::scope(|scope| {
        let running = Vec::from_iter((0..boxes).map(|seed| scope.spawn(move || each(seed))));
        running.into_iter().map(|it| it.join().unwrap()).collect()
    });
    let sum = |count: fn(&Promised) -> usize| all.iter().map(count).sum::<usize>();
    let (messages, mails, saves) = (
        sum(|it| it.messages),
        sum(|it| it.mails),
        sum(|it| it.saves.len()),
    );
    println!("kept: {messages} confirmed messages, {mails} mails and {saves} saves");
    assert!(messages > 0 && mails > 0 && saves > 0);
}

#[test]
fn a_kill_loses_nothing_that_was_confirmed() {
    let _cores = shared_cores();
    in_parallel(3, |seed| crash(&mut Site::empty(), seed, 3, || {}));
}

#[test]
#[ignore = "takes four minutes"]
fn two_hundred_kills_lose_nothing_that_was_confirmed() {
    in_parallel(8, |seed| crash(&mut Site::empty(), seed, 25, || {}));
}

/// The image under a mounted file system holds only what has been sent to its disk, so a copy of it is a power cut.
#[test]
#[ignore = "needs root, to mount a disk image"]
fn a_power_cut_loses_nothing_that_was_confirmed() {
    let shell = |folder: &Path, script: &str| {
        assert!(
            Command::new("sh")
                .args(["-ec", script])
                .current_dir(folder)
                .status()
                .unwrap()
                .success(),
            "{script}"
        );
    };
    in_parallel(4, |seed| {
        let mut site = Site::empty();
        let folder = site.path("");
        let mount = "mount -o loop,commit=600 disk data";
        shell(
            &folder,
            &format!("truncate -s 200M disk; mkfs.ext4 -q disk; mkdir data; {mount}"),
        );
        let promised = crash(&mut site, seed, 10, || {
            let cut =
                "echo lost >data/unsynced; cp --sparse=always disk cut; umount data; mv cut disk";
            shell(&folder, &format!("{cut}; {mount}; test ! -s data/unsynced"));
        });
        shell(&folder, "umount data");
        promised
    });
}
