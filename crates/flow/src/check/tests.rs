//! Tests of the checks that stop a flow being saved.

use super::check_steps;
use crate::Flow;

fn errors(step: &str) -> Vec<String> {
    let source = format!("start: a\nnodes: {{ a: {{ {step} }}, b: {{ collect: x }} }}");
    // That it can still be read is what lets a stored flow go on answering calls.
    let flow = Flow::parse(&source, "test").unwrap_or_else(|faults| panic!("{step}: {faults}"));
    let faults = check_steps(&flow).into_iter();
    faults
        .inspect(|fault| assert_eq!(fault.node.as_deref(), Some("a")))
        .map(|fault| fault.message)
        .collect()
}

#[test]
fn a_blank_field_is_an_error_on_its_step() {
    let steps = "say: _
        say: { en: Hi, es: _ }
        say: { generate: _ }
        say: { generate: Hi, otherwise: _ }
        say: { generate: Hi, examples: [_] }
        say: Hi, also: [notify: _]
        collect: { into: x, prompt: _ }
        collect: { into: x, choices: [red, _] }
        branch: [{ when: { var: x, equals: _ }, next: b }]
        branch: [{ when: { not: { any: [{ var: x, contains: _ }] } }, next: b }]
        branch: [{ when: { var: x, matches: _ }, next: b }]
        branch: [{ when: { intent: Sales?, examples: [_] }, next: b }]
        branch: [{ else: b, also: [steer: _] }]
        message: _
        message: { for: _ }
        directory: { into: x, prompt: _ }
        hangup: _
        record: { consent: _ }
        append: { x: _ }
        increment: { x: _ }
        answer: _
        converse: _
        converse: { persona: _ }
        converse: { refuse: [_] }
        converse: { gather: { x: { prompt: _ } } }
        converse: { exits: [{ when: { var: x, not_equals: _ }, next: b }] }
        extract: { x: _ }
        request: _
        request: { url: /a, via: _ }
        request: { url: 'http://a/', query: { _: b } }
        tool: { name: hubspot/get_contact, with: { id: _ } }
        mcp: _
        sms: _
        sms: { text: Hi, from: _ }
        email: { to: _, subject: Hi, text: Hi }
        email: { to: a@example.com, subject: _, text: Hi }
        email: { to: a@example.com, subject: Hi, text: _ }
        lookup: { table: _, into: x }
        lookup: { table: t, where: { n: _ }, into: x }
        lookup: { table: t, where: { _: 1 }, into: x }
        write: { table: _, values: { n: 1 } }
        write: { table: t, values: { n: _ } }
        approve: _
        run: _
        handover: _
        include: _
        staff: _";
    for step in steps.lines().map(str::trim) {
        let with = |text: &str| {
            step.replace(" _", &format!(" {text}"))
                .replace("[_", &format!("[{text}"))
        };
        assert_eq!(errors(&with("'1'")), [""; 0], "{step}");
        for blank in ["''", "' '", r#""\n\u00a0\u200b""#] {
            assert_eq!(errors(&with(blank)).len(), 1, "{step} with {blank}");
        }
    }
}

#[test]
fn a_step_that_can_never_work_says_why() {
    for (step, cause) in [
        ("branch: []", "no edges"),
        ("branch: [{ when: { all: [] }, next: b }]", "empty list"),
        (
            "branch: [{ when: { var: x, at_least: 5pm }, next: b }]",
            "not a number",
        ),
        ("set: {}", "names no variable"),
        ("delete: []", "names no variable"),
        ("extract: {}", "names no field"),
        ("increment: { x: one }", "needs a number"),
        ("press: ''", "blank"),
        ("press: hello", "up to 100 keys"),
        (
            "collect: { into: x, as: number, choices: [two, red] }",
            "never be `red`",
        ),
        ("write: { table: t, values: {} }", "nothing to write"),
        ("lookup: { table: '?', into: x }", "cannot name a table"),
        ("request: { url: 'http://a/', timeout: 0s }", "always fails"),
        ("say: Hi, parallel: b", "`collect` needs a caller"),
    ] {
        let found = errors(step);
        assert!(
            found.len() == 1 && found[0].contains(cause),
            "{step}: {found:?}"
        );
    }
}

#[test]
fn a_blank_that_has_a_meaning_is_allowed() {
    for step in [
        "set: { x: '' }",
        "say: { text: '', greeting: notice }",
        "request: { url: 'http://a/', filler: '', query: { q: '' } }",
        "write: { table: t, where: { n: 1 }, values: { note: '' } }",
    ] {
        assert_eq!(errors(step), [""; 0], "{step}");
    }
}

#[test]
fn one_steps_error_does_not_hide_anothers_blank() {
    let source = "nodes:\n  a: { say: '', next: b }\n  b: { sya: Hi }\n";
    let faults = Flow::parse(source, "test").unwrap_err().0;
    let nodes = Vec::from_iter(faults.iter().filter_map(|fault| fault.node.as_deref()));
    assert_eq!(nodes, ["a", "b"]);
}
