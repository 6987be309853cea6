//! Tests of parsing a flow: its errors, its limits, and the speech that is rendered ahead.

use proptest::prelude::*;

use super::*;

fn errors(source: &str) -> String {
    Flow::parse(source, "test")
        .expect_err("the flow is faulty")
        .to_string()
}

#[test]
fn an_unknown_key_gets_its_place_and_the_nearest_valid_one() {
    let found =
        errors("start: a\nnodes:\n  a:\n    collect: { into: x, promt: Hi }\n  b:\n    sya: Hi\n");
    assert_eq!(
        found,
        "line 4, column 25: node `a`: unknown key `promt`; did you mean `prompt`?\n\
         line 6, column 5: node `b`: unknown key `sya`; did you mean `say`?"
    );
}

#[test]
fn each_kind_of_error_names_its_cause() {
    for (nodes, cause) in [
        (
            "a: { say: Hi, next: gret }, greet: { hangup: {} }",
            "`gret`, which is not a node; did you mean `greet`?",
        ),
        ("a: { say: Hi, hangup: {} }", "has `say` and `hangup`"),
        ("a: { say: Hi, busy: a }", "`say` has no `busy` exit"),
        ("a: { say: '{{ 1 + }}' }", "not a valid template"),
        ("a: { say: '{{ if x }}Hi' }", "no `{{ end }}`"),
        ("a: { say: {{ x }} }", "put quotes round"),
        ("a: { collect: { into: x, timeout: 5 } }", "with its unit"),
        (
            "a: { collect: { into: x, as: colour } }",
            "not one of: text, yes_no",
        ),
        (
            "a: { collect: { into: my name } }",
            "cannot name a variable",
        ),
        ("a: { collect: { prompt: Hi } }", "`into` is missing"),
        ("a: { transfer: 70o1 }", "not a number to dial"),
        (
            "a: { branch: [{ when: { equals: 1 }, next: a }] }",
            "needs `var`",
        ),
        (
            "a: { branch: [{ else: a }, { else: a }] }",
            "edge 2 is a second `else`",
        ),
        ("a: { hangup: {} }, a: { hangup: {} }", "`a` is given twice"),
    ] {
        let found = errors(&format!("start: a\nnodes: {{ {nodes} }}"));
        assert!(
            found.contains(cause) && found.starts_with("line 2"),
            "{nodes}: {found}"
        );
    }
}

#[test]
fn strict_routing_names_each_generated_line_and_intent() {
    let found = errors(&format!("routing: strict\n{RECEPTION}"));
    assert!(
        found.contains("node `route`: edge 1, to `sales`, uses an `intent`"),
        "{found}"
    );
    assert!(
        found.contains("node `goodbye`: `routing: strict` forbids `generate`"),
        "{found}"
    );
}

#[test]
fn scalars_keep_their_spelling() {
    let flow = "vars: { code: 0123, answer: no, price: 1.50 }\nnodes:\n  a: { say: 0123, next: b }\n  b: { say: '{{ code }} {{ answer }} {{ price }}', next: c }\n  c: { hangup: no }";
    assert_eq!(run_flow(flow, &[]).said, ["0123", "0123 no 1.50", "no"]);
}

#[test]
fn a_bare_line_is_read_as_written_even_where_strict_yaml_would_refuse_it() {
    for line in ["+442079460018", "1.50", "09:00", "We\u{92}re open", ">100"] {
        let flow = format!("nodes: {{ a: {{ say: {line} }} }}\n---\n");
        assert_eq!(run_flow(&flow, &[]).said[0], line);
    }
}

#[test]
fn json_a_byte_order_mark_and_windows_line_ends_all_read() {
    let json = r#"{"start": "a", "nodes": {"a": {"say": {"en": "Hi", "es": "Hola"}, "next": "b"}, "b": {"hangup": {}}}}"#;
    assert_eq!(run_flow(json, &[]).said, ["Hi"]);
    let windows = format!("\u{feff}{}", RECEPTION.replace('\n', "\r\n"));
    assert_eq!(run_flow(&windows, &[]).said, run_flow(RECEPTION, &[]).said);
}

#[test]
fn the_entry_is_the_node_that_no_link_reaches() {
    assert_eq!(
        run_flow(
            "nodes: { z: { hangup: {} }, b: { hangup: {} }, a: { say: Hi, next: b } }",
            &[]
        )
        .path,
        ["a", "b"]
    );
    assert!(
        errors("nodes: { a: { say: Hi }, b: { say: Ho } }").contains("could begin at `a` or `b`")
    );
}

#[test]
fn aliases_and_nesting_are_limited() {
    let levels = (1..12).map(|n| {
        format!(
            "  a{n}: &a{n} [{}]\n",
            vec![format!("*a{}", n - 1); 9].join(", ")
        )
    });
    assert!(
        errors(&format!(
            "vars:\n  a0: &a0 x\n{}",
            levels.collect::<String>()
        ))
        .contains("larger than the limit")
    );
    assert!(
        errors(&format!("vars: {}{}", "[".repeat(100), "]".repeat(100))).contains("nested deeper")
    );
}

#[test]
fn fixed_speech_is_known_ahead_and_a_callers_is_not() {
    let needs = Flow::parse(RECEPTION, "")
        .unwrap()
        .requirements(&Site::default());
    assert_eq!(
        needs.fixed_speech[0].1,
        "Thank you for calling Acme Dental."
    );
    assert!(
        !needs
            .fixed_speech
            .iter()
            .any(|piece| piece.1.starts_with("Thanks"))
    );
    assert!(needs.speech_recognition && needs.llm && needs.menus.len() == 1);
}

#[test]
fn a_huge_flow_has_its_first_lines_and_the_usual_phrases_rendered_ahead() {
    let words = "and so on ".repeat(20);
    let node = |at| format!("  n{at}: {{ say: Line {at} {words}, next: n{} }}\n", at + 1);
    let nodes = String::from_iter((0..600).map(node));
    let pieces = |nodes: &str| {
        let flow = Flow::parse(&format!("nodes:\n{nodes}  n600: {{ next: n600 }}"), "");
        flow.unwrap().requirements(&Site::default()).fixed_speech
    };
    let (many, phrases) = (pieces(&nodes), pieces(""));
    let has = |start: &str| many.iter().any(|piece| piece.1.starts_with(start));
    assert!(has("Line zero") && has("Line four hundred") && !has("Line five hundred"));
    assert!(many.ends_with(&phrases));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_damaged_flow_is_refused_or_runs(at in 0..RECEPTION.len(), cut in 0..12usize, put in "[ -~\n]{0,6}") {
        let source = format!("{}{put}{}", &RECEPTION[..at], RECEPTION.get(at + cut..).unwrap_or(""));
        match Flow::parse(&source, "test") {
            Ok(_) => prop_assert!(run_flow(&source, &["Maria", "hello", "a message"]).last.is_some()),
            Err(faults) => prop_assert!(faults.0.iter().all(|fault| fault.position.line > 0)),
        }
    }
}
