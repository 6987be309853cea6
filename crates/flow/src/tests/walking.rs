//! Tests of walking a flow: conditions, branches, questions, read-backs, loops and fallbacks.

use super::*;

fn holds(condition: &str, answer: &str) -> bool {
    let flow = format!(
        "nodes:
          ask: {{ collect: x, next: test }}
          test: {{ branch: [{{ when: {condition}, next: 'yes' }}, {{ else: 'no' }}] }}
          'yes': {{ hangup: {{}} }}
          'no': {{ hangup: {{}} }}"
    );
    run_flow(&flow, &[answer]).end() == "yes"
}

fn collect(keys: &str, answers: &[&str]) -> WalkLog {
    let flow = format!(
        "nodes:
          ask: {{ collect: {{ prompt: 'Well?', into: x, {keys} }}, next: got, no_input: silent, no_match: wrong }}
          got: {{ hangup: {{}} }}
          silent: {{ hangup: {{}} }}
          wrong: {{ hangup: {{}} }}"
    );
    run_flow(&flow, answers)
}

#[test]
fn comparators_read_text_as_it_was_heard() {
    for (condition, yes, no) in [
        ("{ var: x, equals: cafe }", "Café!", "cafes"),
        ("{ var: vars.x, not_equals: cafe }", "tea", "Cafe."),
        ("{ var: x, contains: support }", "I need SUPPORT.", "sales"),
        ("{ var: x, matches: '^b\\w+g$' }", "Billing?", "my billing"),
        ("{ var: x, greater_than: 9 }", "10", "9"),
        ("{ var: x, greater_than: 1000 }", "$1,234.50", "999,50 €"),
        ("{ var: x, at_least: 1000 }", "1.234,50", "-1,234"),
        ("{ var: x, less_than: 9.5 }", "9", "many"),
        ("{ var: x, at_least: 2, at_most: 4 }", "4", "5"),
        ("{ var: x, at_least: '9:30' }", "10:00", "09:00"),
        (
            "{ var: x, equals: '{{ caller.number }}' }",
            "2025550123",
            "2025550124",
        ),
        (
            "{ any: [{ var: x, equals: a }, { all: [{ var: x, contains: b }, { not: { var: x, contains: c } }] }] }",
            "bb",
            "bc",
        ),
    ] {
        assert!(
            holds(condition, yes) && !holds(condition, no),
            "{condition}"
        );
    }
    assert!(holds("{ var: x, is_set: true }", "a") && holds("{ var: y, is_empty: true }", "a"));
    assert!(!holds("{ var: x, matches: '(' }", "("));
}

#[test]
fn a_match_beats_else_which_beats_a_bare_edge_and_then_the_fallback() {
    let end = |edges: &str| {
        let ends = ["bare", "other", "matched", "back"]
            .map(|id| format!("{id}: {{ hangup: {{}} }}"))
            .join(", ");
        run_flow(
            &format!("start: a\nfallback: back\nnodes: {{ a: {{ branch: [{edges}] }}, {ends} }}"),
            &[],
        )
        .end()
        .to_owned()
    };
    assert_eq!(
        end(
            "{ next: bare }, { else: other }, { when: { var: call.id, is_set: true }, next: matched }"
        ),
        "matched"
    );
    assert_eq!(end("{ next: bare }, { else: other }"), "other");
    assert_eq!(
        end("{ next: bare }, { when: { var: x, is_set: true }, next: matched }"),
        "bare"
    );
    assert_eq!(
        end("{ when: { var: x, is_set: true }, next: matched }"),
        "back"
    );
}

#[test]
fn a_question_is_asked_again_and_the_last_failure_picks_the_exit() {
    let silent = collect("as: yes_no", &["banana", "", ""]);
    assert_eq!(
        (
            silent.end(),
            silent.said.iter().filter(|line| *line == "Well?").count()
        ),
        ("silent", 3)
    );
    assert_eq!(
        collect("as: yes_no, retries: 1", &["", "banana"]).end(),
        "wrong"
    );
    assert_eq!(collect("as: yes_no", &["", ">2"]).var("x").unwrap(), "no");
}

#[test]
fn keypad_framing_is_required_and_not_stored() {
    let framed = "as: digits, starts_with: '*', ends_with: '#', max_length: 4, retries: 0";
    assert_eq!(collect(framed, &[">*012#"]).var("x").unwrap(), "012");
    for keys in [">012#", ">*012", ">*01234#", ">*#"] {
        assert_eq!(collect(framed, &[keys]).end(), "wrong", "{keys}");
    }
}

#[test]
fn a_value_is_unset_until_its_read_back_is_accepted() {
    for (replies, value) in [
        (&["The right number is one two four"][..], None),
        (&["Yes, but it ends in 4"], None),
        (&["Almost right"], None),
        (&[], None),
        (&["yes"], Some("123")),
        (&["no", ">124", ">1"], Some("124")),
        (&["no, it's one two five", "yes"], Some("125")),
    ] {
        let answers = [&["one two three"], replies].concat();
        let log = collect("as: digits, length: 3, confirm: true", &answers);
        assert_eq!(log.var("x").as_deref(), value, "{replies:?}");
    }
}

#[test]
fn a_secret_is_masked_in_what_is_set_and_said() {
    let flow = "nodes:
      a: { collect: { into: pin, as: digits, secret: true }, next: b }
      b: { set: { token: 'pin-{{ pin }}' }, next: c }
      c: { hangup: 'It is {{ token }}.' }";
    let log = run_flow(flow, &[">4821"]);
    assert_eq!(log.said, ["It is ****."]);
    assert_eq!(
        serde_json::to_string(&log.vars).unwrap(),
        r#"{"pin":"****","token":"****"}"#
    );
}

#[test]
fn a_loop_that_never_listens_is_stopped_and_one_that_ends_is_not() {
    for nodes in [
        "a: { say: Hi, next: a }",
        "a: { set: { x: 1 }, next: b }, b: { next: a }",
    ] {
        let log = run_flow(&format!("start: a\nnodes: {{ {nodes} }}"), &[]);
        assert!(
            matches!(log.last, Some(Step::HangUp)) && log.faults[0].contains("loops"),
            "{nodes}"
        );
    }
    let counting = "start: a\nvars: { n: 0 }\nnodes:
      a: { set: { n: '{{ n + 1 }}' }, next: b }
      b: { branch: [{ when: { var: n, less_than: 500 }, next: a }, { else: c }] }
      c: { hangup: {} }";
    assert_eq!(run_flow(counting, &[]).var("n").unwrap(), "500");
}

#[test]
fn a_missing_exit_ends_politely_and_a_fallback_is_not_repeated_for_a_silent_caller() {
    assert_eq!(
        run_flow("nodes: { a: { say: Hi } }", &[]).said,
        ["Hi", "Thank you for calling. Goodbye."]
    );
    let silent = run_flow(RECEPTION, &[""; 20]);
    assert_eq!(silent.path, ["greet", "ask_name", "take_message"]);
    assert!(matches!(silent.last, Some(Step::HangUp)));
}

#[test]
fn a_caller_cannot_choose_the_number_dialled() {
    let flow =
        "nodes: { a: { collect: { into: x, as: digits }, next: b }, b: { transfer: '{{ x }}' } }";
    let log = run_flow(flow, &[">19005550100"]);
    assert!(
        matches!(log.last, Some(Step::Record { .. })) && log.faults[0].contains("allow_dialling")
    );
}

#[test]
fn a_message_that_was_not_stored_is_not_confirmed() {
    let flow = "nodes: { a: { message: Go on., next: b }, b: { hangup: Got it. } }";
    let mut walk = walk(flow, context());
    run_walk(&mut walk, &[]);
    walk.handle_recording(Err("the disk is full".into()));
    let log = run_walk(&mut walk, &[]);
    assert!(log.said[0].contains("could not save") && !log.has_said("Got it"));
}

#[test]
fn two_close_intents_are_told_apart_by_asking() {
    let flow = "nodes:
      a: { collect: x, next: b }
      b: { branch: [{ when: { intent: 'does the caller want sales?' }, next: s }, { when: { intent: 'is it about their bill?' }, next: t }, { else: e }] }
      s: { hangup: {} }
      t: { hangup: {} }
      e: { hangup: {} }";
    assert_eq!(
        run_flow(flow, &["both"]).said,
        ["Did you mean sales, or your bill?"]
    );
    for (choice, end) in [
        ("Sales.", "s"),
        ("the second one", "t"),
        (">2", "t"),
        ("neither", "e"),
        ("", "e"),
    ] {
        assert_eq!(run_flow(flow, &["both", choice]).end(), end, "{choice}");
    }
}

#[test]
fn a_caller_who_has_been_silent_is_not_transferred_without_a_sign_of_life() {
    let flow =
        "nodes: { a: { collect: { into: x, retries: 0 }, no_input: b }, b: { transfer: '7001' } }";
    assert!(matches!(run_flow(flow, &["", ""]).last, Some(Step::HangUp)));
    assert_eq!(run_flow(flow, &["", ">5"]).transferred_to(), Some("7001"));
}

#[test]
fn freeform_mode_keeps_the_graph() {
    let flow =
        |mode| format!("mode: {mode}\nfreeform: Hello there.\nnodes: {{ a: {{ say: Graph. }} }}");
    assert_eq!(run_flow(&flow("freeform"), &[]).said, ["Hello there."]);
    assert_eq!(run_flow(&flow("flow"), &[]).said[0], "Graph.");
}
