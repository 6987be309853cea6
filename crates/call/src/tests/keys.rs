//! Tests of DTMF: typing ahead, duplicate reports, and where an entry ends.

use super::*;

const MENUS: &str = "nodes:
  greet: { say: Welcome., next: first }
  first: { collect: { prompt: Choose., into: a }, next: route }
  route: { branch: [{ when: { var: a, equals: 1 }, next: second }, { when: { var: a, equals: '*' }, next: end }] }
  second: { collect: { prompt: 'Your code?', into: b, as: digits, length: 3 }, next: third }
  third: { collect: { prompt: 'Your PIN?', into: c, as: digits, secret: true }, next: end }
  end: { hangup: {} }";

#[test]
fn keys_typed_ahead_carry_through_menus() {
    let mut test = TestCall::new(MENUS);
    test.press("1007#4821#");
    assert_eq!(
        [test.var("a"), test.var("b"), test.var("c")],
        [Some("1"), Some("007"), Some("****")]
    );
    assert!(test.call.is_over());
    assert!(
        !serde_json::to_string(&test.call.record)
            .unwrap()
            .contains("4821")
    );
}

#[test]
fn a_star_can_be_on_a_menu() {
    let mut test = TestCall::listening(MENUS);
    test.press("*");
    assert_eq!(test.call.record.path.last().unwrap(), "end");
}

#[test]
fn a_key_that_is_both_heard_and_reported_counts_once() {
    let mut test = TestCall::listening(MENUS);
    test.press("1");
    for (key, reported_first) in [('5', true), ('5', false), ('6', false)] {
        reported_first.then(|| test.handle(CallEvent::Key(key)));
        test.press(&key.to_string());
        (!reported_first).then(|| test.handle(CallEvent::Key(key)));
    }
    assert_eq!(test.var("b"), Some("556"));
    assert!(test.call.keys.entry.is_empty() && test.call.keys.waiting.is_empty());
}

#[test]
fn an_entry_of_open_length_ends_when_the_keys_stop() {
    let mut test = TestCall::listening(
        "nodes: { a: { collect: { into: x, as: digits }, next: b }, b: { hangup: {} } }",
    );
    test.press("12,,3");
    assert_eq!(test.var("x"), None);
    test.wait(5_000);
    assert_eq!(test.var("x"), Some("123"));
}

#[test]
fn one_bad_entry_is_one_try_and_a_spare_pound_key_is_not_the_next_answer() {
    let mut test = TestCall::listening(
        "nodes:
      a: { collect: { into: x, as: digits, starts_with: '*', length: 2, retries: 1 }, next: b }
      b: { collect: { into: y, as: digits, ends_with: '#', retries: 0 }, next: c }
      c: { hangup: {} }",
    );
    test.press("123#,*12#34#");
    assert_eq!([test.var("x"), test.var("y")], [Some("12"), Some("34")]);
}

#[test]
fn a_key_pressed_twice_gives_no_consent() {
    let mut test = TestCall::listening(
        "nodes: { a: { collect: { into: x, max_length: 1 }, next: b }, b: { record: { consent: 'May we?' } } }",
    );
    test.press("11");
    test.until_listening();
    assert!(test.call.record.actions.is_empty());
    test.press("1");
    assert_eq!(test.call.record.actions, ["recording started"]);
}

/// How long a key that no edge names waits for its reply, and the entry that was taken.
fn off_menu(collect: &str, named: [&str; 2], otherwise: &str, keys: &str) -> (u64, String) {
    let [first, second] = named;
    let mut test = TestCall::listening(&format!(
        "nodes:
      a: {{ collect: {{ prompt: Choose., into: x, {collect} }}, next: b }}
      b: {{ branch: [{{ when: {{ var: x, equals: {first} }}, next: c }}, {{ when: {{ var: x, equals: {second} }}, next: c }}, {{ else: d }}] }}
      c: {{ set: {{ chosen: '{{{{ x }}}}' }} }}
      d: {{ {otherwise} }}"
    ));
    test.press(keys);
    test.wait(6_000);
    let turn = &test.call.record.turns[1];
    (turn.stages.pause_ms, turn.heard.clone().unwrap())
}

#[test]
fn a_key_that_falls_to_else_is_answered_without_the_wait_for_an_entry() {
    let sorry = "say: 'There is no {{ x }}.'";
    for collect in ["", "input: keys", "as: digits"] {
        assert_eq!(off_menu(collect, ["1", "2"], sorry, "7"), (0, "7".into()));
    }
    for named in [["10", "20"], ["sales", "support"]] {
        let (pause_ms, keys) = off_menu("", named, sorry, "77");
        assert!(pause_ms < 2_000 && keys == "77");
    }
}

#[test]
fn an_entry_beside_a_menu_is_waited_for() {
    let uses_it = "set: { order: '{{ x }}' }";
    assert_eq!(off_menu("", ["1", "2"], uses_it, "7,,45").1, "745");
    assert_eq!(
        off_menu("as: number", ["1", "2"], "say: Many.", "1,,2").1,
        "12"
    );
    assert_eq!(off_menu("", ["10", "20"], "say: Sorry.", "1,,0").1, "10");
}
