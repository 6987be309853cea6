//! Tests of the HTTP requests that a call waits for: escaping, credentials, redirects and timeouts.

use serde_json::json;

use super::http::{Answer, Server};
use super::*;

fn ok() -> Server {
    Server::scripted([Answer::json(200, json!({ "total": 1 }))])
}

fn via(name: &str, request: HttpRequest) -> HttpRequest {
    HttpRequest {
        via: Some(name.into()),
        ..request
    }
}

#[test]
fn a_callers_words_arrive_as_text_in_every_place() {
    let (site, server) = (Site::new(), ok());
    let mut sent = request(
        Method::Post,
        &server.url("/people/{{ words }}/notes?a={{ words }}"),
    );
    sent.query = vec![("b c".into(), text("{{ words }}"))];
    sent.headers = vec![(
        "X-Name".into(),
        text_with("{{ words }}", "Zoë\r\nX-Admin: 1"),
    )];
    sent.body = HttpBody::Form(vec![("name".into(), text("{{ words }}"))]);
    let reply = site.request(&sent);
    assert_eq!(
        (reply.status, reply.body, reply.error),
        (Some(200), json!({ "total": 1 }), None)
    );
    sent.body = HttpBody::Raw(text(r#"{"name": "Dr {{ words }}", "bare": {{ words }}}"#));
    site.request(&sent);
    sent.body = HttpBody::Json(Var::new(json!({ "name": WORDS, "n": 2 }), Taint::CALLER));
    site.request(&sent);

    let [form, raw, typed] = server.seen().try_into().unwrap();
    let path: Vec<_> = form.target.split('?').next().unwrap().split('/').collect();
    let name = percent_encoding::percent_decode_str(path[2])
        .decode_utf8()
        .unwrap();
    assert_eq!((path.len(), &*name), (4, WORDS));
    assert_eq!(form.query(), json!({ "a": WORDS, "b c": WORDS }));
    assert_eq!(
        (form.header("x-name"), form.header("x-admin")),
        (Some("Zoë  X-Admin: 1"), None)
    );
    assert_eq!(form.form(), json!({ "name": WORDS }));
    assert_eq!(
        raw.json(),
        json!({ "name": format!("Dr {WORDS}"), "bare": WORDS })
    );
    assert_eq!(raw.header("content-type"), Some("application/json"));
    assert_eq!(typed.json(), json!({ "name": WORDS, "n": 2 }));
    assert_ne!(
        form.header("idempotency-key"),
        raw.header("idempotency-key")
    );
    eventually(|| site.store.outbox().unwrap().is_empty().then_some(()));
}

#[test]
fn credentials_go_only_to_their_connections_origin() {
    let (site, api, other) = (Site::new(), ok(), ok());
    for (auth, header, value) in [
        ("--bearer", "authorization", "Bearer api-token"),
        ("--user ann", "authorization", "Basic YW5uOmFwaS10b2tlbg=="),
        ("--header X-Key", "x-key", "api-token"),
    ] {
        site.add(
            &format!("crm http --url {} {auth}", api.url("/v3/")),
            "api-token",
        );
        assert_eq!(
            site.request(&via("crm", request(Method::Get, "/contacts")))
                .error,
            None
        );
        let seen = api.seen().pop().unwrap();
        assert_eq!(
            (&*seen.target, seen.header(header)),
            ("/v3/contacts", Some(value))
        );
    }
    site.add(
        &format!("crm http --url {} --query key", api.url("")),
        "api-token",
    );
    site.request(&via("crm", request(Method::Get, &api.url("/a?b=1"))));
    assert_eq!(api.seen().pop().unwrap().target, "/a?b=1&key=api-token");
    site.request(&request(Method::Get, &api.url("/a")));
    assert_eq!(api.seen().pop().unwrap().target, "/a");

    let elsewhere = site.request(&via("crm", request(Method::Get, &other.url("/"))));
    assert_has(elsewhere.error, "credentials are only for");
    assert!(other.seen().is_empty());
    assert_has(
        site.request(&via("erp", request(Method::Get, "/"))).error,
        "named `erp`",
    );
    site.assert_nowhere("api-token");
}

#[test]
fn a_redirect_to_another_origin_carries_no_header_and_no_body() {
    let (site, other) = (Site::new(), ok());
    let to = |status, url: &str| Answer::text(status, "").header("Location", url);
    let api = Server::scripted([
        to(308, "/moved"),
        to(303, &other.url("/result")),
        to(307, &other.url("/again")),
        to(302, &other.url("/?key=api-token")),
        to(301, "/loop"),
    ]);
    site.add(
        &format!("crm http --url {} --header X-Key", api.url("")),
        "api-token",
    );
    let mut sent = via("crm", request(Method::Post, "/book"));
    sent.headers = vec![("X-Own".into(), text("{{ pin }}"))];
    sent.body = HttpBody::Raw(text("{{ pin }}"));
    assert_eq!(site.request(&sent).body, json!({ "total": 1 }));
    let moved = &api.seen()[1];
    assert_eq!((&*moved.method, &*moved.body), ("POST", PIN));
    assert_eq!(
        (moved.header("x-key"), moved.header("x-own")),
        (Some("api-token"), Some(PIN))
    );

    assert_has(site.request(&sent).error, "is not given");
    let read = via("crm", request(Method::Get, "/"));
    assert_has(site.request(&read).error, "is not given");
    assert_has(site.request(&read).error, "more than 5 times");
    let [result] = other.seen().try_into().unwrap();
    assert_eq!(result.method, "GET");
    let everything = format!("{result:?}");
    assert!(!everything.contains(PIN) && !everything.contains("api-token"));
}

#[test]
fn a_write_that_gets_no_reply_is_left_for_staff_and_its_host_then_fails_at_once() {
    for (answer, timeout_ms) in [(Answer::hang(), 2000), (Answer::cut(), TIMEOUT_MS)] {
        let site = Site::sending();
        let server = Server::scripted([answer, Answer::text(201, "")]);
        let mut booking = request(Method::Post, &server.url("/book/{{ pin }}"));
        booking.timeout_ms = timeout_ms;
        let reply = site.request(&booking);
        assert!(reply.status.is_none() && !reply.error.unwrap().contains(PIN));
        let item = site.last_item("unknown");
        assert_eq!(
            item.shown["to"],
            format!("POST {}", server.url("/book/****"))
        );
        assert_has(site.request(&booking).error, "failed a moment ago");
        assert_eq!(server.seen().len(), 1);
        site.assert_nowhere(PIN);

        site.tipring(&format!("outbox retry {}", item.id)).unwrap();
        site.last_item("sent");
        let [first, second] = server.seen().try_into().unwrap();
        assert_eq!(first.header("idempotency-key"), Some(&*item.key));
        assert_eq!(second.header("idempotency-key"), Some(&*item.key));
    }
}

#[test]
fn a_write_is_seen_through_when_the_caller_hangs_up() {
    let site = Site::new();
    let server = Server::scripted([Answer::cut().after(Duration::from_millis(300))]);
    let (connect, booking) = (
        site.connect.clone(),
        request(Method::Post, &server.url("/")),
    );
    let call = site
        .runtime
        .spawn(async move { connect.request("call-1", &booking).await });
    eventually(|| server.seen().pop());
    call.abort();
    assert_eq!(site.last_item("unknown").call, "call-1");
}

#[test]
fn what_never_went_out_or_only_reads_is_not_unknown() {
    let (site, closed, slow) = (
        Site::new(),
        ClosedPort::new(),
        Server::scripted([Answer::hang()]),
    );
    let refused = site.request(&request(Method::Post, &closed.url("/{{ pin }}?k=own-key")));
    let error = refused.error.unwrap();
    assert!(
        error.starts_with("cannot reach") && !error.contains(PIN) && !error.contains("own-key")
    );
    let mut search = request(Method::Post, &slow.url("/search"));
    (search.read_only, search.timeout_ms) = (true, 1000);
    assert_has(site.request(&search).error, "timed out after 1000 ms");
    eventually(|| site.store.outbox().unwrap().is_empty().then_some(()));
}

#[test]
fn a_failing_reply_keeps_its_status_and_body_and_a_huge_one_is_refused() {
    let site = Site::new();
    let server = Server::scripted([
        Answer::json(409, json!({ "status": "error" })),
        Answer::text(500, "no such key: api-token"),
        Answer::text(200, &"x".repeat(tipring_connect::MAX_REPLY_BYTES + 1)),
        Answer::text(204, ""),
    ]);
    site.add(
        &format!("api http --url {} --bearer", server.url("")),
        "api-token",
    );
    let [taken, broken, huge, empty] =
        [(); 4].map(|()| site.request(&via("api", request(Method::Get, ""))));
    assert_eq!(
        (taken.status, taken.body),
        (Some(409), json!({ "status": "error" }))
    );
    assert_eq!(taken.error.unwrap(), "HTTP 409 Conflict");
    assert_eq!(broken.body, "no such key: ****");
    assert_has(huge.error, "limit of 1 MB");
    assert_eq!(
        (empty.status, empty.body, empty.error),
        (Some(204), Value::Null, None)
    );
}

#[test]
fn loopback_is_reached_in_a_rehearsal_and_without_a_proxy() {
    let (mut site, server, proxy) = (Site::new(), ok(), ok());
    site.connect = site.connect.clone().loopback_only("script it");
    assert_eq!(
        site.request(&request(Method::Get, &server.url("/"))).error,
        None
    );
    site.add(&format!("api http --url {}", server.url("")), "");
    let mut command = Command::new(env!("CARGO_BIN_EXE_tipring"));
    command
        .current_dir(&site.folder)
        .env_clear()
        .env("http_proxy", proxy.url(""));
    let tested = command
        .args(["--data", ".", "connections", "test", "api"])
        .output();
    assert!(tested.unwrap().status.success());
    assert_eq!((server.seen().len(), proxy.seen().len()), (2, 0));
}
