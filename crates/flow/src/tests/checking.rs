//! Tests of the warnings about a flow, and of its published schema.

use super::*;

fn warnings(source: &str) -> Vec<String> {
    check_warnings(&Flow::parse(source, "test").unwrap(), true)
        .iter()
        .map(|fault| format!("{}: {}", fault.node.as_deref().unwrap(), fault.message))
        .collect()
}

#[test]
fn each_kind_of_warning_names_its_node() {
    for (nodes, expected) in [
        (
            "a: { hangup: {} }, b: { hangup: {} }",
            "b: it is unreachable",
        ),
        (
            "a: { branch: [{ when: { open: true }, next: b }] }, b: { hangup: {} }",
            "a: the branch has no `else`",
        ),
        (
            "a: { say: '{{ vars.x }}', next: b }, b: { collect: x }",
            "a: `x` is read before any path sets it",
        ),
        (
            "a: { say: '{{ caller.nmber }}' }",
            "a: `caller.nmber` is read before",
        ),
        (
            "a: { language: es, next: b }, b: { say: Hello }",
            "b: a translation is missing: the text has no `es`",
        ),
        (
            "a: { say: { en: Hi, es: Hola }, next: b }, b: { say: { en: Bye } }",
            "b: a translation is missing",
        ),
        (
            "a: { collect: { into: p, secret: true }, next: b }, b: { set: { q: '{{ p }}' }, next: c }, c: { say: { generate: '{{ q }}' } }",
            "c: the secret `q`",
        ),
        (
            "a: { lookup: { table: t, where: { n: '{{ caller.number }}' }, into: r }, next: b }, b: { say: '{{ r.owed }}' }",
            "b: `r` is a stored detail unlocked by caller ID",
        ),
        (
            "a: { say: '{{ contact.address }}' }",
            "a: `contact.address` is a stored detail",
        ),
        (
            "a: { branch: [{ when: { var: call.id, matches: '(' }, next: b }, { else: b }] }, b: { hangup: {} }",
            "a: `matches` is not a valid",
        ),
    ] {
        let found = warnings(&format!("start: a\nnodes: {{ {nodes} }}"));
        assert!(
            found.len() == 1 && found[0].starts_with(expected),
            "{nodes}: {found:?}"
        );
    }
}

#[test]
fn what_is_set_round_a_loop_or_guarded_by_a_secret_is_not_warned_of() {
    for nodes in [
        "a: { say: '{{ x }}', next: b }, b: { collect: x, next: a }",
        "a: { collect: { into: p, secret: true }, next: b }, b: { say: '{{ contact.address }}' }",
        "a: { converse: { gather: { name: their name } }, next: b }, b: { say: '{{ name }}' }",
    ] {
        assert_eq!(
            warnings(&format!("start: a\nnodes: {{ {nodes} }}")),
            [""; 0],
            "{nodes}"
        );
    }
}

#[test]
fn the_published_schema_is_the_one_that_the_types_give() {
    let published: serde_json::Value =
        serde_json::from_str(include_str!("../../../../docs/flow.schema.json")).unwrap();
    assert!(
        published == serde_json::json!(Flow::schema()),
        "run `tipring flow schema > docs/flow.schema.json`"
    );
}
