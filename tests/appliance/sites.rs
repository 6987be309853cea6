//! Setting a site up and moving it between boxes: `init`, backups, restores and bundles.

use std::fs;

use tipring_emulators::ModemControls;

use crate::{FLOW, Site, shared_cores};

const PASSPHRASE: [&str; 2] = ["--passphrase-file", "passphrase"];

fn with_secret(site: &Site) {
    fs::write(site.path("passphrase"), "a long enough phrase\n").unwrap();
    fs::write(site.path("secret"), "hunter2-hunter2").unwrap();
    site.ok(&[
        "connections",
        "add",
        "pbx",
        "--secret-file",
        "secret",
        "login",
        "--user",
        "7",
    ]);
}

#[test]
fn a_backup_made_during_a_call_restores_onto_a_replacement_box() {
    let _cores = shared_cores();
    let mut old = Site::with_flow(FLOW);
    with_secret(&old);
    old.start();
    assert_eq!(old.leave_message(), "198");
    old.ring();
    old.ok(&[&["backup", "site.backup"][..], &PASSPHRASE].concat());
    assert!(old.modem.off_hook());
    old.kill();

    let mut new = Site::empty();
    let (file, bytes) = (
        new.path("site.backup"),
        fs::read(old.path("site.backup")).unwrap(),
    );
    let restore = [&["restore", "site.backup"][..], &PASSPHRASE].concat();
    fs::write(&file, &bytes).unwrap();
    fs::write(new.path("passphrase"), "not the right phrase").unwrap();
    assert!(
        new.run(&restore)
            .unwrap_err()
            .contains("passphrase is wrong")
    );
    fs::copy(old.path("passphrase"), new.path("passphrase")).unwrap();
    fs::write(&file, [&bytes[..900], &[0; 9], &bytes[909..]].concat()).unwrap();
    assert!(new.run(&restore).is_err() && new.store().flows().unwrap().is_empty());

    // The modem moves to the new box, whose daemon is running already.
    std::mem::swap(&mut old.modem, &mut new.modem);
    new.modem.hang_up();
    new.modem.restart();
    new.spawn(new.command(crate::PROGRAM).args(["run", "--wait"]));
    new.until("the daemon", || new.path("data/control.sock").exists());
    fs::write(&file, &bytes).unwrap();
    new.ok(&restore);
    assert_eq!(new.leave_message(), "198");
    assert_eq!(new.ok(&["messages", "list", "--json"]).lines().count(), 2);
    assert_eq!(
        new.store().connection("pbx").unwrap().1.0,
        "hunter2-hunter2"
    );
    assert_eq!(new.store().outbox().unwrap()[0].state, "unknown");
    assert!(new.run(&restore).unwrap_err().contains("--replace"));
}

#[test]
fn a_message_left_during_a_restore_is_carried_over_and_its_call_is_not_erased_under_it() {
    let _cores = shared_cores();
    let mut site = Site::with_flow(FLOW);
    with_secret(&site);
    site.ok(&[&["backup", "site.backup"][..], &PASSPHRASE].concat());
    site.ok(&["directory", "add", "Not In The Backup"]);
    site.start();
    assert_eq!(site.leave_message(), "198");

    let (speech, from) = (crate::speech(), site.ring_for_beep());
    let live = site.store().calls_after(1).unwrap().remove(0).head.id;
    // The caller goes on speaking for as long as the commands take.
    let words = &speech[4_000..speech.len() - 3_000];
    std::thread::scope(|scope| {
        let commands = scope.spawn(|| {
            site.ok(&[&["restore", "site.backup", "--replace"][..], &PASSPHRASE].concat());
            site.run(&["calls", "erase", &live]).unwrap_err()
        });
        while !commands.is_finished() {
            let start = site.modem.say(words);
            site.until("the words", || site.modem.now_sample() >= start);
        }
        assert!(commands.join().unwrap().contains("still in progress"));
    });
    site.modem.say(speech);
    site.logs("Calls carried over from it: 2");
    assert_eq!(site.keys_since(from), "198");
    let store = site.store();
    assert!(store.people().unwrap().is_empty());
    assert!(store.message(2).unwrap().transcript.contains("call me"));
    assert_eq!(site.ok(&["calls", "list"]).matches("hangup").count(), 2);
    let outbox = store.outbox().unwrap();
    assert_eq!(outbox.iter().filter(|it| it.state == "waiting").count(), 2);
}

#[test]
fn a_backup_can_be_made_from_a_full_or_read_only_disk() {
    let _cores = shared_cores();
    let site = Site::with_flow(FLOW);
    with_secret(&site);
    // While the store is open, this is only in the journal.
    let (store, sound) = (site.store(), vec![7; 300_000]);
    store.extend_recording("call", &sound).unwrap();
    store.verify().unwrap();
    for (name, fail) in [
        ("full", "! cp /dev/zero disk/fill"),
        ("read-only", "mount -o remount,bind,ro disk"),
    ] {
        let script = format!(
            "mkdir -p disk && mount -t tmpfs -o size=4m none disk && cp -r data disk && {fail} &&
             exec \"$0\" --data disk/data backup site.backup --passphrase-file passphrase"
        );
        let inside = [
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            &script,
            crate::PROGRAM,
        ];
        let ran = site.command("unshare").args(inside).output().unwrap();
        assert!(ran.status.success(), "{name}: {ran:?}");
        site.ok(&[&["--data", name, "restore", "site.backup"][..], &PASSPHRASE].concat());
        let restored = tipring_store::Store::open(&site.path(name)).unwrap();
        assert!(restored.recording("call").unwrap() == sound, "{name}");
    }
}

fn bundle(site: &Site, words: &str) -> Result<String, String> {
    site.run(&Vec::from_iter(
        ["bundle"].into_iter().chain(words.split(' ')),
    ))
}

#[test]
fn a_bundle_carries_a_site_to_a_branch_and_never_erases_the_desk_s_edits() {
    let _cores = shared_cores();
    let (head, north) = (Site::empty(), Site::empty());
    fs::write(
        head.path("people.csv"),
        "Name;Extension;Department\nAnn Lee;0200;Sales\nAnn Lee;201;Stores\n",
    )
    .unwrap();
    head.ok(&[
        "init",
        "--name",
        "Acme: #1",
        "--country",
        "gb",
        "--hours",
        "Mon-Fri 9-5",
        "--people",
        "people.csv",
        "--operator",
        "0200",
    ]);
    fs::write(
        head.path("faq.txt"),
        "Parking is free. \r\n\r\n\tWe close at 5 pm.",
    )
    .unwrap();
    fs::write(
        head.path("faq.yaml"),
        "freeform: { greeting: Hello. }\nknowledge: [{ file: faq.txt }]",
    )
    .unwrap();
    for command in [
        "flow save faq.yaml",
        "callers block 0900*",
        "hours holidays add Christmas 2030-12-25 --yearly",
        "greetings set closed no",
    ] {
        head.ok(&Vec::from_iter(command.split(' ')));
    }
    with_secret(&head);
    bundle(&head, "export site.yaml").unwrap();
    assert!(
        bundle(&head, "diff site.yaml")
            .unwrap()
            .contains("as the bundle says")
    );
    let file = north.path("site.yaml");
    let text = fs::read_to_string(head.path("site.yaml")).unwrap();
    assert!(
        !text.contains("hunter2") && text.contains("\n      name: reception\n"),
        "{text}"
    );

    for (faulty, cause) in [
        (&text[..text.len() / 2], "site.yaml"),
        (&text.replace("next: sort", "next: nowhere"), "nowhere"),
    ] {
        fs::write(&file, faulty).unwrap();
        assert!(
            bundle(&north, "apply site.yaml")
                .unwrap_err()
                .contains(cause)
        );
        assert!(north.store().settings().unwrap().is_empty());
    }
    fs::write(&file, &text).unwrap();
    assert!(
        bundle(&north, "apply site.yaml")
            .unwrap()
            .contains("`pbx` has no password")
    );
    bundle(&north, "export again.yaml").unwrap();
    assert_eq!(fs::read_to_string(north.path("again.yaml")).unwrap(), text);

    north.ok(&["settings", "set", "site.name", "Acme North"]);
    bundle(&north, "export site.yaml --branch north").unwrap();
    assert!(
        bundle(&head, &format!("diff {}", file.display()))
            .unwrap_err()
            .contains("--branch")
    );
    bundle(&north, "apply site.yaml --branch north").unwrap();
    north.ok(&["directory", "add", "Raj Patel", "--extension", "300"]);
    north.ok(&["greetings", "set", "closed", "Closed for snow."]);
    let newer = fs::read_to_string(&file)
        .unwrap()
        .replace("Europe/London", "Europe/Dublin");
    fs::write(&file, newer.replace("text: \"no\"", "text: Shut.")).unwrap();
    assert!(
        bundle(&north, "diff site.yaml")
            .unwrap_err()
            .contains("+text: Shut.")
    );
    assert!(
        bundle(&north, "apply site.yaml")
            .unwrap_err()
            .contains("greetings: closed")
    );
    assert!(north.ok(&["settings", "list"]).contains("London"));
    assert!(
        bundle(&north, "apply site.yaml --prefer site")
            .unwrap()
            .contains("kept: people: Raj Patel")
    );
    let settings = north.ok(&["settings", "list"]);
    assert!(
        settings.contains("Dublin")
            && settings.contains("Acme North")
            && north.ok(&["greetings", "list"]).contains("snow")
    );
    assert_eq!(
        (
            north.store().people().unwrap().len(),
            north.store().latest_flow("faq").unwrap().version
        ),
        (3, 1)
    );

    let (locked, passphrase) = (
        head.path("locked.yaml").display().to_string(),
        head.path("passphrase").display().to_string(),
    );
    bundle(
        &head,
        &format!("export {locked} --secrets --passphrase-file {passphrase}"),
    )
    .unwrap();
    assert!(!fs::read_to_string(&locked).unwrap().contains("hunter2"));
    bundle(
        &north,
        &format!("apply {locked} --prefer site --passphrase-file {passphrase}"),
    )
    .unwrap();
    assert_eq!(
        north.store().connection("pbx").unwrap().1.0,
        "hunter2-hunter2"
    );
}

#[test]
fn the_receptionist_that_init_makes_serves_each_kind_of_caller() {
    let _cores = shared_cores();
    let site = Site::empty();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/commands/src/init");
    fs::write(
        site.path("people.csv"),
        "Name,Extension,Department\nMaria Lopez,200,\nRobert Smith,201,Accounts\n",
    )
    .unwrap();
    let init = [
        "init",
        "--name",
        "Acme Dental",
        "--country",
        "us",
        "--time-zone",
        "chicago",
        "--people",
        "people.csv",
        "--operator",
        "Maria Lopez",
        "--hours",
    ];
    assert!(
        site.run(&[&init[..], &["8-10"]].concat())
            .unwrap_err()
            .contains("--hours")
            && !site.path("data").exists()
    );
    let init = [&init[..], &["Mon-Fri 9-5"]].concat();
    site.ok(&init);
    assert!(site.run(&init).unwrap_err().contains("--replace"));
    site.ok(&[
        "hours",
        "holidays",
        "add",
        "Christmas",
        "2030-12-25",
        "--greeting",
        "We are closed for Christmas.",
    ]);
    site.ok(&[
        "flow",
        "test",
        &format!("{folder}/reception.yaml"),
        &format!("{folder}/reception.cases.yaml"),
    ]);
}
