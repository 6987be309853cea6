//! A site that moves between boxes.

use std::fs;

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
