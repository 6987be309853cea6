//! Tests of approvals: a decision counts only if a call is there to take it.

use tipring_signal::CallerId;

use super::*;

const FLOW: &str = "name: front
nodes:
  hold: { approve: { question: Refund?, timeout: LIMIT }, next: yes, refused: no, no_answer: late }
  yes: { press: '1', next: end }
  no: { press: '2', next: end }
  late: { request: { url: 'URL', timeout: 30s }, next: end, failed: end }
  end: { hangup: {} }";

/// The call goes on to a request that gets no reply, so it outlasts its approval.
fn site_with(limit: &str) -> (Site, EmulatedModem, TcpListener) {
    let (site, silent) = (Site::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/", silent.local_addr().unwrap());
    let modem = site.add_modem(&FLOW.replace("LIMIT", limit).replace("URL", &url));
    (site, modem, silent)
}

/// Rings, and gives the approval on which the call holds.
fn hold(site: &Site, modem: &EmulatedModem) -> i64 {
    eventually(|| (modem.ready() && site.status()["lines"][0]["state"] == "ready").then_some(()));
    modem.ring(CallerId::new("2025550123", ""));
    eventually(|| site.status()["approvals"][0]["id"].as_i64())
}

#[track_caller]
fn assert_closed(site: &Site, id: i64) {
    assert_eq!(site.status()["approvals"], serde_json::json!([]));
    assert_eq!(site.tipring("approvals list").unwrap(), "");
    for verb in ["approve", "refuse"] {
        assert_has(
            site.tipring(&format!("approvals {verb} {id}")).unwrap_err(),
            "no call is waiting",
        );
    }
}

#[test]
fn an_approval_goes_with_a_daemon_that_is_killed_and_is_decided_only_once() {
    let (site, modem, _silent) = site_with("10m");
    let daemon = site.start_daemon();
    let first = hold(&site, &modem);
    drop(daemon);
    assert_closed(&site, first);
    let _daemon = site.start_daemon();
    assert_closed(&site, first);

    let second = hold(&site, &modem);
    assert!(site.tipring(&format!("approvals approve {first}")).is_err());
    site.tipring(&format!("approvals refuse {second}")).unwrap();
    assert_closed(&site, second);
    eventually(|| {
        tipring_signal::decode(&modem.heard())
            .keys
            .ends_with('2')
            .then_some(())
    });
}

#[test]
fn an_approval_cannot_be_given_once_the_caller_has_hung_up_or_its_time_has_run_out() {
    for (limit, hangs_up) in [("10m", true), ("5s", false)] {
        let (site, modem, silent) = site_with(limit);
        let _daemon = site.start_daemon();
        let id = hold(&site, &modem);
        if hangs_up {
            modem.hang_up();
        }
        silent.set_nonblocking(true).unwrap();
        let _request = eventually(|| match silent.accept() {
            Ok(request) => Some(Some(request)),
            Err(_) => (!modem.off_hook()).then_some(None),
        });
        assert_closed(&site, id);
    }
}
