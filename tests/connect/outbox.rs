//! Tests of the outbox: retries, crashes, long outages and rate limits.

use serde_json::json;

use super::http::{Answer, Server};
use super::*;

fn post_to(url: &str) -> Outgoing {
    Outgoing::Request(request(Method::Post, url))
}

fn states(site: &Site) -> Vec<String> {
    let items = site.store.outbox().unwrap().into_iter();
    items.map(|item| item.state).collect()
}

#[test]
fn a_failing_service_is_tried_again_under_one_key() {
    let site = Site::sending();
    let server = Server::scripted([Answer::text(503, "down"), Answer::text(200, "")]);
    site.post(post_to(&server.url("/log"))).unwrap();
    let item = site.last_item("sent");
    let [first, second] = server.seen().try_into().unwrap();
    assert_eq!(item.attempts, 2);
    assert!(second.at - first.at >= Duration::from_millis(1400));
    assert_eq!(first.header("idempotency-key"), Some(&*item.key));
    assert_eq!(second.header("idempotency-key"), Some(&*item.key));
    assert_has(
        site.tipring(&format!("outbox retry {}", item.id)),
        "is sent",
    );
}

#[test]
fn retry_after_holds_its_own_lane_and_no_other() {
    let site = Site::sending();
    let limited = Answer::text(429, "").header("Retry-After", "3600");
    let busy = Server::scripted([limited, Answer::text(200, "")]);
    let (stuck, free) = (
        Server::scripted([Answer::hang()]),
        Server::scripted([Answer::text(200, "")]),
    );
    site.post(post_to(&busy.url("/1"))).unwrap();
    site.last_item("waiting");
    site.connect.wake();
    for url in [busy.url("/2"), stuck.url("/"), free.url("/")] {
        site.post(post_to(&url)).unwrap();
    }
    site.last_item("sent");
    assert_eq!(busy.seen().len(), 1);
    site.pass_hours(1);
    site.connect.wake();
    eventually(|| (states(&site)[..2] == ["sent", "sent"]).then_some(()));
    let order: Vec<_> = busy.seen().into_iter().map(|seen| seen.target).collect();
    assert_eq!(order, ["/1", "/1", "/2"]);
}

#[test]
fn a_refused_item_stays_until_it_is_sent_again_and_its_secret_stays_sealed() {
    let site = Site::sending();
    let server = Server::scripted([
        Answer::text(400, &format!("bad {PIN}")),
        Answer::text(200, ""),
    ]);
    let mut sent = request(Method::Put, &server.url("/cards?pin={{ pin }}"));
    sent.headers = vec![("Authorization".into(), text("own-key"))];
    sent.body = HttpBody::Raw(text(r#"{"pin": "{{ pin }}"}"#));
    site.post(Outgoing::Request(sent)).unwrap();
    let item = site.last_item("refused");
    assert_eq!(item.shown["content"], r#"{"pin": "****"}"#);
    assert_has(site.tipring("outbox list --state refused"), "HTTP 400");
    assert_has(
        site.tipring(&format!("outbox show {}", item.id)),
        "pin=****",
    );
    site.assert_nowhere(PIN);
    site.assert_nowhere("own-key");
    site.tipring("outbox retry --refused").unwrap();
    site.last_item("sent");
    assert_eq!(server.seen()[1].json(), json!({ "pin": PIN }));
    site.tipring(&format!("outbox delete {}", item.id)).unwrap();
    assert_eq!(site.tipring("outbox list").unwrap(), "");
}

#[test]
fn a_write_that_may_have_arrived_is_not_repeated_but_a_read_is() {
    let site = Site::sending();
    let script = [
        Answer::cut(),
        Answer::text(504, ""),
        Answer::cut(),
        Answer::text(200, ""),
    ];
    let server = Server::scripted(script);
    for method in [Method::Post, Method::Delete, Method::Get] {
        site.post(Outgoing::Request(request(method, &server.url("/"))))
            .unwrap();
    }
    site.last_item("sent");
    assert_eq!(states(&site), ["unknown", "unknown", "sent"]);
    assert_eq!(server.seen().len(), 4);
}

#[test]
fn an_item_waits_visibly_for_one_connection_of_its_kind() {
    let (site, server) = (Site::new(), Server::scripted([Answer::text(200, "")]));
    site.post(notice("Hello", json!({}))).unwrap();
    site.run_outbox();
    assert_has(
        site.last_item("waiting").note,
        "no slack, teams or webhook connection",
    );
    for name in ["a", "b"] {
        let secret = tipring_store::Secret(server.url("/hook"));
        let service = tipring_store::Service::Webhook;
        site.store.save_connection(name, &service, &secret).unwrap();
    }
    site.connect.wake();
    eventually(|| {
        site.last_item("waiting")
            .note
            .filter(|note| note.contains("(a, b)"))
    });
    site.tipring("connections remove a").unwrap();
    assert_eq!(site.last_item("sent").attempts, 1);
}

#[test]
fn after_a_week_offline_all_is_sent_in_order_except_the_callers_text() {
    let (site, port) = (Site::sending(), ClosedPort::new());
    site.add(
        &format!(
            "texts twilio --account AC1 --from +15550100 --url {}",
            port.url("")
        ),
        "token",
    );
    for number in 0..20 {
        site.post(post_to(&port.url(&format!("/{number}"))))
            .unwrap();
    }
    site.post(sms("+15550123", "See you at ten.")).unwrap();
    assert_has(site.last_item("waiting").note, "cannot reach");
    site.pass_hours(7 * 24);
    site.connect.wake();
    assert_has(site.last_item("expired").note, "not sent in time");
    let server = Server::scripted_on(port.open(&site), [Answer::text(200, "")]);
    eventually(|| (states(&site)[..20] == ["sent"; 20]).then_some(()));
    let order = server.seen().into_iter().map(|seen| seen.target);
    assert!(order.eq((0..20).map(|number| format!("/{number}"))));
}

#[test]
fn a_kill_loses_nothing_and_repeats_nothing() {
    const FOLDER: &str = "TIPRING_TEST_OUTBOX";
    if let Some(folder) = std::env::var_os(FOLDER) {
        let connect = Connect::new(Store::create(folder.as_ref()).unwrap());
        return Runtime::new().unwrap().block_on(connect.run_outbox());
    }
    let site = Site::new();
    let server = Server::scripted([Answer::hang(), Answer::text(200, "")]);
    site.post(post_to(&server.url("/in-flight"))).unwrap();
    site.post(post_to(&server.url("/queued"))).unwrap();
    let mut this_test = Command::new(std::env::current_exe().unwrap());
    this_test.args([
        "--exact",
        "outbox::a_kill_loses_nothing_and_repeats_nothing",
    ]);
    let sender = Peer::start(this_test.env(FOLDER, site.folder.path()));
    eventually(|| server.seen().pop());
    drop(sender);

    site.run_outbox();
    site.last_item("sent");
    assert_eq!(states(&site), ["unknown", "sent"]);
    let order: Vec<_> = server.seen().into_iter().map(|seen| seen.target).collect();
    assert_eq!(order, ["/in-flight", "/queued"]);
}

#[test]
fn an_idle_outbox_neither_polls_nor_writes() {
    let (site, server) = (Site::sending(), Server::scripted([Answer::text(400, "")]));
    site.post(post_to(&server.url("/"))).unwrap();
    site.last_item("refused");
    let db = site.calls_db();
    let version = || db.pragma_query_value(None, "data_version", |row| row.get::<_, i64>(0));
    let before = version().unwrap();
    site.connect.wake();
    std::thread::sleep(Duration::from_secs(2));
    assert_eq!(version().unwrap(), before);
    site.store.retry_item(1).unwrap();
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(
        server.seen().len(),
        1,
        "it found the item without being told"
    );
}

#[test]
fn texts_to_callers_are_limited_by_number_and_by_site() {
    let site = Site::new();
    for number in ["2025550100", "+12025550100", "12025550100"] {
        site.post(sms(number, "Hello")).unwrap();
    }
    assert_has(
        site.post(sms("2025550100", "Hello")),
        "3 texts an hour to one caller",
    );
    for number in 1..=57 {
        site.post(sms(&format!("20255501{number:02}"), "Hello"))
            .unwrap();
    }
    assert_has(
        site.post(sms("2025550199", "Hello")),
        "60 texts an hour to all callers",
    );
    let mut to_staff = sms("2025550100", "Hello");
    if let Outgoing::Sms { to_caller, .. } = &mut to_staff {
        *to_caller = false;
    }
    site.post(to_staff).unwrap();
    site.pass_hours(2);
    site.post(sms("2025550100", "Hello")).unwrap();
}
