//! Tests of the time sources and of deadlines across a jump, on a simulated clock.

use super::*;
use crate::{CallHeader, NewOutboxItem, SimulatedClock};
use crate::{DAY_MS, HOUR_MS};

pub(crate) fn head(store: &Store, id: &str, caller: &str) -> CallHeader {
    CallHeader {
        id: id.into(),
        began: store.clock().now.strftime("%FT%T+00:00").to_string(),
        line: "line".into(),
        flow: "flow".into(),
        flow_version: 1,
        caller: Some(caller.into()),
        caller_name: None,
    }
}

pub(crate) fn item(call: &str, shown: &str) -> NewOutboxItem {
    let shown = serde_json::json!({ "content": shown });
    NewOutboxItem {
        key: "key".into(),
        call: call.into(),
        lane: "lane".into(),
        shown,
        payload: b"{}".into(),
        texts_caller: None,
    }
}

fn shown(store: &Store) -> (String, Option<TimeSource>) {
    (store.now(), store.clock().source)
}

#[test]
fn only_a_board_with_no_running_clock_chip_is_suspected() {
    let sys = tempfile::tempdir().unwrap();
    let put = |path: &str, text: &str| {
        let path = sys.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        system::has_clock(sys.path())
    };
    assert!(put("class/other", ""));
    assert!(!put("firmware/devicetree/base/model", "Raspberry Pi 5"));
    assert!(!put("class/rtc/rtc0/since_epoch", "75\n"));
    assert!(put("class/rtc/rtc1/since_epoch", "1798891200\n"));
}

#[test]
fn each_source_outranks_the_ones_before_it_until_the_next_boot() {
    let (folder, board) = (
        tempfile::tempdir().unwrap(),
        SimulatedClock::at("2026-12-20T08:00Z", false),
    );
    let store = board.store(folder.path());
    let caller_id = |date, hour| {
        store
            .learn_time_of_year(date, jiff::civil::time(hour, 0, 0, 0), &TimeZone::UTC)
            .unwrap()
    };
    let learn = |time: &str, source| store.learn_time(time.parse().unwrap(), source).unwrap();
    assert_eq!(store.clock().source, None);
    assert!(
        !caller_id((11, 1), 9)
            && !caller_id((2, 29), 9)
            && !learn("1980-01-06T00:00Z", TimeSource::Cellular)
    );
    assert!(caller_id((1, 4), 9) && !caller_id((1, 4), 9));
    board.pass(HOUR_MS);
    board.step(-DAY_MS, false);
    assert_eq!(
        shown(&board.store(folder.path())),
        ("2027-01-04T10:00:00Z".into(), Some(TimeSource::CallerId))
    );
    assert!(
        learn("2027-01-04T10:03Z", TimeSource::Desk)
            && !learn("2027-01-04T11:00Z", TimeSource::Cellular)
            && !caller_id((1, 5), 9)
    );

    board.step(16 * DAY_MS, true);
    store.follow_clock().unwrap();
    assert_eq!(
        shown(&store),
        ("2027-01-04T09:00:00Z".into(), Some(TimeSource::Ntp))
    );
    board.step(0, false);
    assert_eq!(store.clock().source, Some(TimeSource::System));
    board.reboot();
    assert_eq!(store.clock().source, None);
}

#[test]
fn a_jump_leaves_each_timer_as_long_to_run_as_it_had() {
    for jump_ms in [90 * DAY_MS, -90 * DAY_MS] {
        let (folder, board) = (
            tempfile::tempdir().unwrap(),
            SimulatedClock::at("2027-01-04T10:00Z", true),
        );
        let store = board.store(folder.path());
        let id = store.post(&item("call", "")).unwrap();
        store
            .settle_item(id, crate::SendOutcome::RetryLater { wait_ms: 50_000 }, None)
            .unwrap();
        store.ask_approval("call", "May I?", 120_000).unwrap();
        board.pass(20_000);
        board.step(jump_ms, true);
        assert_eq!(store.approvals().unwrap()[0].seconds_left, 100);
        let (due, wait_ms) = store.due_items().unwrap();
        assert_eq!((due.len(), wait_ms), (0, Some(30_000)));
    }
}

#[test]
fn what_was_stamped_by_guesswork_is_put_right_and_nothing_else_is() {
    let (folder, board) = (
        tempfile::tempdir().unwrap(),
        SimulatedClock::at("2027-01-04T10:00Z", false),
    );
    let store = board.store(folder.path());
    let call = |id| {
        store
            .save_message_part(&head(&store, id, "1"), &Default::default())
            .unwrap();
        store.log_call(&head(&store, id, "1"), "{}").unwrap();
    };
    call("before");
    board.reboot();
    call("guessed");
    board.pass(HOUR_MS);
    board.step(100 * DAY_MS, true);
    store.log_call(&head(&store, "right", "1"), "{}").unwrap();
    store.follow_clock().unwrap();
    let began = ["before", "guessed", "right"]
        .map(|id| store.call(id).unwrap().head.began[..16].to_owned());
    assert_eq!(
        began,
        ["2027-01-04T10:00", "2027-04-14T10:00", "2027-04-14T11:00"]
    );
    let left = [1, 2].map(|id| store.message(id).unwrap().left_at.to_string());
    assert_eq!(left, ["2027-01-04T10:00:00Z", "2027-04-14T10:00:00Z"]);
}
