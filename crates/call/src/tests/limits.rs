//! Tests of ending a call whose caller never stops to listen.

use super::*;

const INIT: &str = include_str!("../../../commands/src/init/reception.yaml");
const MESSAGE: &str = "nodes: { a: { message: Go on., next: b }, b: { hangup: Got it. } }";
const ASKS_THEN_RECORDS: &str = "nodes: { a: { collect: x, next: b }, b: { message: Go on. } }";
const LOOPS: &str = "start: a\nnodes: { a: { collect: { prompt: 'Yes?', into: x }, next: a } }";

/// The call, after sentences with these pauses between them for up to two minutes.
fn talked_at(flow: &str, pause_ms: usize) -> TestCall {
    let mut test = TestCall::new(flow);
    test.words = Some("Your warranty is about to expire.".into());
    let sentence = [vowel(3_000), vec![0; pause_ms * 8]].concat();
    while !test.call.is_over() && test.call.now_ms < 120_000 {
        test.sound(&sentence);
    }
    test
}

#[test]
fn a_recording_that_never_pauses_is_let_go_after_90_s() {
    for flow in [
        INIT,
        LOOPS,
        ASKS_THEN_RECORDS,
        "nodes: { a: { converse: {} } }",
    ] {
        let test = talked_at(flow, 0);
        assert!(test.call.is_over(), "{flow}");
        assert!(test.call.record.duration_ms < 100_000, "{flow}");
    }
    assert!(talked_at(LOOPS, 400).call.is_over());
}

#[test]
fn a_caller_who_listens_or_leaves_a_long_message_is_not() {
    assert!(!talked_at(LOOPS, 2_500).call.is_over());
    assert!(!talked_at(MESSAGE, 400).call.is_over());
}
