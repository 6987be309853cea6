//! Tests that what does not reach staff raises an alarm, goes by another way, and is retried once it is fixed.

use serde_json::json;
use tipring_runner::Services;
use tipring_store::{Notice, Store};

use super::http::{Answer, Server};
use super::mail::{LOGIN, Mailbox, leave_message, mail};
use super::*;

const FLOW: &str = "{ name: front, start: end, nodes: { end: { hangup: {} } } }";

impl Site {
    /// With a message for the desk, which is mailed to this address.
    fn with_message(address: &str) -> Site {
        let site = Site::new();
        site.tipring(&format!("settings set staff.email {address}"))
            .unwrap();
        leave_message(&site, "first", None);
        site
    }

    fn alarm(&self, key: &str) -> Option<String> {
        let status = self.status();
        let alarm = status["alarms"]
            .as_array()?
            .iter()
            .find(|it| it["key"] == key)?;
        Some(alarm["text"].as_str()?.to_owned())
    }

    #[track_caller]
    fn raises(&self, key: &str, words: &str) {
        eventually(|| self.alarm(key).filter(|text| text.contains(words)));
    }

    #[track_caller]
    fn clears(&self, key: &str) {
        eventually(|| self.alarm(key).is_none().then_some(()));
    }

    /// Its findings about staff, alarms and the country. It is given no models, which would only take time.
    fn doctor(&self) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tipring"));
        command
            .current_dir(&self.folder)
            .env("TIPRING_CACHE", self.folder.path().join("none"));
        let ran = command
            .args(["--data", ".", "doctor", "--quick"])
            .output()
            .unwrap();
        let findings = String::from_utf8(ran.stdout).unwrap();
        let is_wanted =
            |line: &&str| matches!(line.split(' ').nth(1), Some("staff" | "alarms" | "country"));
        Vec::from_iter(findings.lines().filter(is_wanted)).join("\n")
    }

    /// Makes the first failure of what is in the outbox an old one, and its next try far off.
    fn keep_failing(&self) {
        self.last_item("waiting");
        let sql = "UPDATE outbox SET posted_ms = posted_ms - 3600000, attempts = 9, due_ms = due_ms + 600000";
        self.calls_db().execute(sql, []).unwrap();
    }
}

#[test]
fn a_wrong_password_raises_an_alarm_rings_the_desk_and_recovers_by_itself() {
    let site = Site::with_message("desk@example.com");
    let (mut mailbox, modem) = (Mailbox::start(&site, "starttls"), site.add_modem(FLOW));
    let options = format!("--security starttls {LOGIN}");
    mailbox.connect(&site, &options, "wrong");
    site.tipring("settings set staff.extension 200").unwrap();
    assert_has(site.doctor(), "no mail reaches staff (SMTP 535");

    let daemon = site.start_daemon();
    site.raises("mail", "SMTP 535");
    assert_has(
        site.tipring("status"),
        "alarm: 1 mail to staff (desk@example.com)",
    );
    assert_has(
        site.tipring("notices list"),
        "mail to desk@example.com: refused",
    );
    assert_has(
        site.tipring("alarms clear mail").unwrap_err(),
        "still failing",
    );
    eventually(|| {
        tipring_signal::decode(&modem.heard())
            .keys
            .starts_with("200")
            .then_some(())
    });
    eventually(|| site.store.notice(2).ok());
    drop(daemon);
    assert_has(site.doctor(), "FAULT alarms");

    let _daemon = site.start_daemon();
    assert!(site.alarm("mail").is_some());
    assert!(!site.tipring("notices list").unwrap().contains("mailed"));
    mailbox.connect(&site, &options, "correct horse");
    let got = mailbox.next();
    assert_has(&got["headers"]["Subject"], "new message");
    assert_eq!(got["files"][0][0], "message.wav");
    site.clears("mail");
    assert_has(site.tipring("notices list"), "mailed to desk@example.com");
    assert!(!site.doctor().contains("FAULT"));
    // The alarm was told once, made no mail of its own, and neither is still rung about.
    assert_eq!(site.store.outbox().unwrap().len(), 1);
    assert_eq!(site.store.notices(9).unwrap().len(), 2);
    eventually(|| {
        site.store
            .notice(2)
            .unwrap()
            .ring
            .filter(|it| it == "dropped")
    });
    assert!(site.store.due_rings(true).unwrap().is_empty());
}

#[test]
fn one_persons_refused_address_is_told_to_the_desk_and_their_mail_follows_the_correction() {
    let site = Site::with_message("desk@example.com");
    let mut mailbox = Mailbox::start(&site, "none");
    mailbox.connect(&site, "", "");
    site.tipring("directory add Ann --email nobody@example.com --extension 201")
        .unwrap();
    leave_message(&site, "second", Some(1));
    let _daemon = site.start_daemon();
    assert_has(&mailbox.next()["text"], "new message");
    let alarm = mailbox.next();
    assert_eq!(alarm["to"], json!(["desk@example.com"]));
    assert_has(
        &alarm["text"],
        "(nobody@example.com) did not get through (SMTP 550)",
    );
    eventually(|| {
        site.store
            .notice(2)
            .unwrap()
            .extension
            .filter(|it| it == "201")
    });

    site.tipring("settings set staff.bare true").unwrap();
    site.tipring("directory edit 1 --email ann@example.com")
        .unwrap();
    let got = mailbox.next();
    assert_eq!(
        (&got["to"], &got["files"]),
        (&json!(["ann@example.com"]), &json!([]))
    );
    assert!(!got.to_string().contains("2025550123"));
    site.clears("mail");
    assert_has(site.tipring("outbox retry 2").unwrap(), "already");
    assert_eq!(
        site.store.outbox_item(2).unwrap().shown["to"],
        "ann@example.com"
    );
    assert_has(site.tipring("notices list"), "mailed to ann@example.com");
}

#[test]
fn a_server_that_is_down_untrusted_or_always_busy_raises_the_alarm_and_rings_the_operator() {
    for (address, options, cause) in [
        ("desk@example.com", None, "refused"),
        (
            "desk@example.com",
            Some("--security starttls --user desk"),
            "certificate",
        ),
        (
            "full@example.com",
            Some("--security starttls --user desk --ca-file cert.pem"),
            "SMTP 452",
        ),
    ] {
        let (site, closed) = (Site::with_message(address), ClosedPort::new());
        site.tipring("directory add Bo --extension 202 --role operator")
            .unwrap();
        let (mut mailbox, port) = (
            Mailbox::start(&site, "starttls"),
            closed.0.local_addr().unwrap().port(),
        );
        match options {
            Some(options) => mailbox.connect(&site, options, "correct horse"),
            None => site.add(
                &format!("mail email --host 127.0.0.1 --port {port} --from a@example.com"),
                "",
            ),
        }
        let _daemon = site.start_daemon();
        site.keep_failing();
        site.raises("mail", cause);
        eventually(|| {
            site.store
                .notice(1)
                .unwrap()
                .extension
                .filter(|it| it == "202")
        });
        site.tipring("settings set staff.email desk@example.com")
            .unwrap();
        mailbox.connect(
            &site,
            &format!("--security starttls {LOGIN}"),
            "correct horse",
        );
        assert_eq!(mailbox.next()["to"], json!(["desk@example.com"]), "{cause}");
        site.clears("mail");
    }
}

#[test]
fn mail_waits_for_a_connection_that_has_gone_and_takes_the_one_that_is_then_chosen() {
    let site = Site::with_message("desk@example.com");
    let mut mailbox = Mailbox::start(&site, "none");
    mailbox.connect(&site, "", "");
    site.add("chat webhook", "http://127.0.0.1:9/");
    for unfit in ["typo", "chat"] {
        assert_has(
            site.tipring(&format!("settings set staff.via {unfit}"))
                .unwrap_err(),
            "one of: mail",
        );
    }
    site.tipring("settings set staff.via mail").unwrap();
    assert_has(
        site.tipring("connections remove mail"),
        "no mail reaches staff",
    );
    assert_has(site.doctor(), "FAULT staff");

    let _daemon = site.start_daemon();
    site.raises("mail", "no email connection named `mail`");
    let port = &mailbox.port;
    site.add(
        &format!("renamed email --host 127.0.0.1 --port {port} --from a@example.com"),
        "",
    );
    site.tipring("settings set staff.via renamed").unwrap();
    // The mail about the alarm may be tried late enough to get through first.
    eventually(|| mailbox.next()["files"][0].as_array().map(drop));
    site.clears("mail");
    assert_eq!(site.store.outbox_item(1).unwrap().shown["via"], "renamed");
}

#[test]
fn refused_mail_goes_once_the_server_is_fixed_and_a_wrong_password_is_not_tried_for_each_mail() {
    let site = Site::new();
    site.tipring("settings set staff.email nobody@example.com")
        .unwrap();
    let mut mailbox = Mailbox::start(&site, "starttls");
    let options = format!("--security starttls {LOGIN}");
    mailbox.connect(&site, &options, "wrong");
    let _inside = site.runtime.enter();
    let services = Services {
        connect: site.connect.clone(),
        ..Services::new(site.store.clone()).unwrap()
    };
    let tell = || {
        site.runtime
            .block_on(services.notify_staff(Notice::default()))
            .unwrap()
    };
    let _three = [tell(), tell(), tell()];
    site.run_outbox();
    site.last_item("refused");
    let attempts = site
        .store
        .outbox()
        .unwrap()
        .into_iter()
        .map(|it| it.attempts);
    assert_eq!(Vec::from_iter(attempts), [1, 0, 0]);

    mailbox.connect(&site, &options, "correct horse");
    eventually(|| {
        site.last_item("refused")
            .note
            .filter(|it| it.contains("550"))
    });
    std::fs::write(site.folder.path().join("nobody@example.com"), "").unwrap();
    site.pass_hours(24);
    tell();
    for _ in 0..4 {
        assert_eq!(mailbox.next()["to"], json!(["nobody@example.com"]));
    }
}

#[test]
fn refused_mail_is_tried_early_only_when_something_may_have_fixed_it() {
    let site = Site::with_message("nobody@example.com");
    let mut mailbox = Mailbox::start(&site, "none");
    mailbox.connect(&site, "", "");
    site.post(mail(text("nobody@example.net"))).unwrap();
    let daemon = site.start_daemon();
    site.raises("outbox email", "SMTP 550");
    // Once the alarm about the flow's mail has been refused too, nothing is due for hours.
    eventually(|| site.store.outbox_item(3).ok()?.note);
    site.run(&["alarms", "clear", "outbox email"], "").unwrap();
    let is_at_rest = || {
        let items = site.store.outbox().unwrap();
        (items.iter().all(|it| it.state == "refused")).then_some(())
    };
    let put_off = || {
        eventually(is_at_rest);
        let sql = "UPDATE outbox SET attempts = 9, due_ms = due_ms + 36000000";
        site.calls_db().execute(sql, []).unwrap();
    };
    let tries = |id| site.store.outbox_item(id).unwrap().attempts - 9;
    let is_tried = || eventually(|| (tries(2) > 0).then_some(()));

    put_off();
    site.tipring("settings set site.name Acme").unwrap();
    site.tipring("directory add Bo --extension 202").unwrap();
    site.store.release_outbox().unwrap();
    assert_eq!((is_at_rest(), tries(2)), (Some(()), 0));

    mailbox.connect(&site, "", "");
    is_tried();
    put_off();
    drop(daemon);
    let _daemon = site.start_daemon();
    is_tried();
    put_off();
    mailbox.connect(&site, "--security none", "");
    is_tried();
    eventually(is_at_rest);
    assert_eq!(tries(1), 0, "staff had dealt with the flow's mail");

    put_off();
    std::fs::write(site.folder.path().join("nobody@example.com"), "").unwrap();
    site.tipring("outbox retry 3").unwrap();
    for _ in 0..2 {
        assert_eq!(mailbox.next()["to"], json!(["nobody@example.com"]));
    }
    site.clears("mail");
}

#[test]
fn what_a_flow_cannot_send_raises_an_alarm_that_holds_nothing_of_the_callers() {
    let site = Site::new();
    let server = Server::scripted([
        Answer::text(400, "bad number 2025550123"),
        Answer::text(200, ""),
    ]);
    let closed = ClosedPort::new();
    site.add(
        &format!(
            "texts sms --url {}",
            server.url("/?to={{to}}&text={{text}}")
        ),
        "",
    );
    site.post(sms("2025550123", "Hello.")).unwrap();
    site.post(Outgoing::Request(request(Method::Post, &closed.url("/"))))
        .unwrap();
    site.post(mail(text("ann@example.com"))).unwrap();
    let _daemon = site.start_daemon();
    site.raises(
        "outbox sms",
        "1 text from a flow did not get through (HTTP 400",
    );
    assert!(!site.status()["alarms"].to_string().contains("5550123"));
    site.keep_failing();
    let requests = format!("outbox request {}", closed.url(""));
    site.raises(&requests, "cannot reach");
    site.raises("outbox email", "no email connection");

    site.tipring("outbox retry 1").unwrap();
    site.clears("outbox sms");
    site.pass_hours(31 * 24);
    // Any change wakes the outbox.
    site.tipring("settings set site.name Acme").unwrap();
    site.raises(&requests, "given up");
    site.run(&["alarms", "clear", &requests], "").unwrap();
    site.tipring("outbox delete 3").unwrap();
    site.clears("outbox email");
    assert_eq!(site.alarm(&requests), None);
}

#[test]
fn a_ring_that_no_line_can_make_raises_an_alarm_which_is_not_rung_about() {
    let site = Site::new();
    site.tipring("settings set staff.extension 200").unwrap();
    leave_message(&site, "first", None);
    let _daemon = site.start_daemon();
    site.raises("ring 200", "no line can ring 200");
    let told = eventually(|| site.store.notice(2).ok());
    assert_eq!(told.outcome, "only on the console");
    site.tipring("messages heard 1").unwrap();
    site.clears("ring 200");
}

#[test]
fn a_site_says_whom_it_has_no_way_to_reach() {
    let site = Site::new();
    let says = |wanted: &[&str]| {
        let (status, doctor) = (site.status(), site.doctor());
        let warnings = status["warnings"].as_array().unwrap();
        assert_eq!(warnings.len(), wanted.len(), "{warnings:?}");
        for (warning, words) in warnings.iter().zip(wanted) {
            assert_has(&warning["text"], words);
            assert_has(&doctor, words);
        }
    };
    says(&[
        "only on the console",
        "there is no operator",
        "nobody is on call",
        "no country, so a caller in danger is told no emergency number",
    ]);
    site.tipring("settings set line.country ie").unwrap();
    site.tipring("directory add Ann --role operator --role on-call")
        .unwrap();
    assert_has(
        site.tipring("settings set staff.email desk@example.com"),
        "saved, but",
    );
    says(&[
        "there is no email connection",
        "Ann, the operator",
        "Ann, who is on call",
    ]);
    site.tipring("directory edit 1 --extension 201").unwrap();
    site.tipring("settings unset staff.email").unwrap();
    site.tipring("settings set staff.extension 200").unwrap();
    says(&[]);

    site.add("pbx login --user 200", "secret");
    for setting in ["server 127.0.0.1:9", "login pbx", "gateways [pbx]"] {
        site.tipring(&format!("settings set sip.{setting}"))
            .unwrap();
    }
    says(&[]);
    assert_has(site.tipring("connections remove pbx"), "cannot log in");
    says(&["correct sip.login", "correct sip.gateways"]);
}

#[test]
fn mail_that_version_1_left_refused_is_known_as_its_notices() {
    let folder = tempfile::tempdir().unwrap();
    let old = rusqlite::Connection::open(folder.path().join("calls.db")).unwrap();
    old.execute_batch(include_str!(
        "../../crates/store/src/migrations/calls-1.sql"
    ))
    .unwrap();
    old.execute_batch(
        r#"PRAGMA user_version = 1;
        INSERT INTO outbox (state, lane, expires_ms, posted_ms, key, call, shown, payload) VALUES
            ('sent', 'email mail', 9, 1, 'a', 'c', '{"to":"a@example.com","content":{"text":"A flow wrote this."}}', x''),
            ('refused', 'email mail', 9, 2, 'b', 'c', '{"to":"a@example.com","content":{"text":"News.\n\nMore."}}', x'');
        INSERT INTO notices VALUES (NULL, 3, 'News.', 'More.', NULL, 0, 'c', NULL, 'a@example.com', NULL, NULL, 0, 5, 3);"#,
    )
    .unwrap();
    let store = Store::create(folder.path()).unwrap();
    assert_eq!(
        store.notice(1).unwrap().outcome,
        "mail to a@example.com: refused"
    );
    assert_has(store.undelivered().unwrap(), "1 mail to staff");
}
