//! Tests of email, against aiosmtpd.

use serde_json::json;

use super::*;

pub const LOGIN: &str = "--user desk --ca-file cert.pem";

pub struct Mailbox {
    peer: Peer,
    pub port: String,
}

impl Mailbox {
    pub fn start(site: &Site, security: &str) -> Mailbox {
        let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem \
                         -out cert.pem -subj /CN=peer -addext subjectAltName=IP:127.0.0.1";
        let mut openssl = Command::new("openssl");
        let made = openssl
            .current_dir(&site.folder)
            .args(arguments.split(' '))
            .output();
        assert!(made.unwrap().status.success());
        let mut python = Command::new("/usr/bin/python3");
        python
            .current_dir(&site.folder)
            .arg(peer_script("smtp_server.py"));
        let mut peer = Peer::start(python.args([security, "cert.pem", "key.pem"]));
        let port = peer.line();
        Mailbox { peer, port }
    }

    pub fn connect(&self, site: &Site, options: &str, password: &str) {
        let server = format!(
            "--host 127.0.0.1 --port {} --from desk@example.com",
            self.port
        );
        site.add(format!("mail email {server} {options}").trim(), password);
    }

    pub fn next(&mut self) -> Value {
        serde_json::from_str(&self.peer.line()).unwrap()
    }
}

pub fn mail(to: Rendered) -> Outgoing {
    Outgoing::Email {
        to: vec![to],
        subject: text_with("Call from {{ words }}", "Zoë\r\nBcc: x@example.com"),
        text: text("{{ words }}\n.\n{{ pin }}"),
        via: None,
    }
}

/// A second of sound, and its words.
pub fn leave_message(site: &Site, call: &str, person: Option<i64>) {
    let head = tipring_store::CallHeader {
        id: call.into(),
        began: String::new(),
        line: String::new(),
        flow: String::new(),
        flow_version: 1,
        caller: Some("2025550123".into()),
        caller_name: None,
    };
    let part = tipring_store::NewMessagePart {
        number_in_call: 1,
        person,
        name: Some("Zoë"),
        transcript: WORDS,
        mulaw: &[0; 8_000],
        ..Default::default()
    };
    site.store.save_message_part(&head, &part).unwrap();
}

#[test]
fn mail_arrives_whole_over_starttls_tls_and_plain_loopback() {
    for security in ["starttls", "tls", "none"] {
        let site = Site::sending();
        let mut mailbox = Mailbox::start(&site, security);
        let secured = security != "none";
        let options = format!("--security {security} {LOGIN}");
        mailbox.connect(&site, if secured { &options } else { "" }, "correct horse");
        assert_has(site.tipring("connections test mail"), "took the connection");
        site.post(mail(text("\"Lee, Ann\" <ann@example.com>; bo@example.com")))
            .unwrap();
        let (item, got) = (site.last_item("sent"), mailbox.next());
        assert_eq!(
            (&got["tls"], &got["login"]),
            (&json!(secured), &json!(secured))
        );
        assert_eq!(got["to"], json!(["ann@example.com", "bo@example.com"]));
        assert_eq!(
            got["headers"]["Subject"],
            "Call from Zoë  Bcc: x@example.com"
        );
        assert_eq!(
            got["headers"]["Message-ID"],
            format!("<{}@example.com>", item.key)
        );
        let text = got["text"].as_str().unwrap().replace("\r\n", "\n");
        assert_eq!(text.trim_end(), format!("{WORDS}\n.\n{PIN}"));
        site.assert_nowhere(PIN);
        site.assert_nowhere("correct horse");
    }
}

#[test]
fn nothing_is_sent_without_the_tls_or_the_login_that_was_asked_for() {
    let site = Site::sending();
    let plain = Mailbox::start(&site, "none");
    plain.connect(&site, "--security starttls", "");
    assert_has(site.tipring("connections test mail"), "STARTTLS");

    let mut mailbox = Mailbox::start(&site, "starttls");
    mailbox.connect(&site, "--security starttls --user desk", "correct horse");
    site.post(mail(text("ann@example.com"))).unwrap();
    assert_has(site.last_item("waiting").note, "certificate");
    let options = format!("--security starttls {LOGIN}");
    mailbox.connect(&site, &options, "wrong");
    assert_has(site.last_item("refused").note, "SMTP 535");
    mailbox.connect(&site, &options, "correct horse");
    site.last_item("sent");
    assert_eq!(mailbox.next()["to"], json!(["ann@example.com"]));
}

#[test]
fn the_servers_answer_decides_between_later_refused_and_unknown() {
    let site = Site::sending();
    let mailbox = Mailbox::start(&site, "none");
    mailbox.connect(&site, "", "");
    for (to, state, attempts) in [
        ("grey", "sent", 2),
        ("nobody", "refused", 1),
        ("cut", "unknown", 1),
    ] {
        site.post(mail(text(&format!("{to}@example.com")))).unwrap();
        assert_eq!(site.last_item(state).attempts, attempts, "{to}");
    }
}

#[test]
fn a_refused_recipient_holds_up_no_other_and_gets_it_once_the_connection_changes() {
    let site = Site::sending();
    let mut mailbox = Mailbox::start(&site, "none");
    mailbox.connect(&site, "", "");
    site.post(mail(text("ann@example.com, nobody@example.com")))
        .unwrap();
    let got = mailbox.next();
    assert_eq!(got["to"], json!(["ann@example.com"]));
    assert_eq!(got["headers"]["To"], "ann@example.com, nobody@example.com");
    assert_eq!(site.last_item("refused").shown["to"], "nobody@example.com");

    std::fs::write(site.folder.path().join("nobody@example.com"), "").unwrap();
    let mut other = Mailbox::start(&site, "none");
    other.connect(&site, "", "");
    assert_eq!(other.next()["to"], json!(["nobody@example.com"]));
    site.last_item("sent");
    assert_eq!(site.store.outbox().unwrap().len(), 2);
}

#[test]
fn a_callers_value_is_one_address_or_none() {
    let site = Site::new();
    site.post(mail(text_with("{{ words }}", "o'neil+1@example.com")))
        .unwrap();
    for words in [
        "a@example.com, b@example.com",
        "a@example.com;b@example.com",
        "a@example.com\r\nBcc: b@example.com",
        "Boss <a@example.com>",
        "not an address",
    ] {
        assert_has(
            site.post(mail(text_with("{{ words }}", words))),
            "not one email address",
        );
    }
    assert_has(site.post(mail(text("{{ unset }}"))), "no address");
}

#[test]
fn a_message_is_mailed_with_its_sound_or_as_a_bare_notice() {
    let site = Site::sending();
    let mut mailbox = Mailbox::start(&site, "none");
    site.tipring("settings set staff.email desk@example.com")
        .unwrap();
    assert_has(site.tipring("notices test"), "no email connection");
    mailbox.connect(&site, "", "");
    assert_has(site.tipring("notices test"), "took a test mail");
    assert_eq!(mailbox.next()["to"], json!(["desk@example.com"]));
    site.tipring("directory add Ann --email ann@example.com")
        .unwrap();

    let mut leave = |call: &str, person| {
        leave_message(&site, call, person);
        let _inside = site.runtime.enter();
        let services = tipring_runner::Services::new(site.store.clone()).unwrap();
        let services = tipring_runner::Services {
            connect: site.connect.clone(),
            ..services
        };
        site.runtime.block_on(services.announce_messages()).unwrap();
        mailbox.next()
    };
    let whole = leave("first", Some(1));
    assert_eq!(
        (&whole["to"], &whole["files"]),
        (
            &json!(["ann@example.com"]),
            &json!([["message.wav", "audio/wav", 16_044]])
        )
    );
    assert!(
        [WORDS, "2025550123"]
            .iter()
            .all(|it| whole["text"].as_str().unwrap().contains(it))
    );
    site.tipring("settings set staff.bare true").unwrap();
    let bare = leave("second", None);
    assert_eq!(
        (&bare["to"], &bare["files"]),
        (&json!(["desk@example.com"]), &json!([]))
    );
    assert!(
        !["Zo", "2025550123"]
            .iter()
            .any(|it| bare.to_string().contains(it)),
        "{bare}"
    );
}
