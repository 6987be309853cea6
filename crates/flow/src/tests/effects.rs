use serde_json::json;

use super::*;
use crate::effect::{HttpBody, Outgoing};

#[test]
fn variables_are_appended_to_counted_and_deleted_and_contact_memory_is_kept() {
    let flow = "nodes: { a: { also: [append: { list: x }, append: { list: 2 }, increment: { n: 1, contact.calls: 1.5 }, increment: { n: -3 }, set: { gone: 1 }, delete: gone], hangup: {} } }\nstart: a";
    assert_eq!(
        json!(run_flow(flow, &[]).vars),
        json!({ "contact.calls": 1.5, "list": ["x", 2], "n": -2 })
    );
    let remembered = |number: Option<&str>| {
        let mut walk = Walk::new(
            Arc::new(Flow::parse(flow, "").unwrap()),
            CallContext {
                caller_number: number.map(str::to_owned),
                ..context()
            },
        );
        std::iter::from_fn(|| walk.step())
            .filter(|stride| {
                matches!(
                    stride.step,
                    Step::Background(BackgroundEffect::Remember { .. })
                )
            })
            .count()
    };
    assert_eq!((remembered(Some("5550123")), remembered(None)), (1, 0));
}

#[test]
fn side_actions_run_at_the_start_on_an_edge_and_on_a_node_in_that_order() {
    let flow = "also: [say: start]\nnodes:
      a: { branch: [{ next: b, also: [say: edge] }] }
      b: { also: [say: node], hangup: own }";
    let trip = run_flow(flow, &[]);
    assert_eq!(
        (trip.said.join(" "), trip.path.join(" ")),
        ("start edge node own".into(), "a b".into())
    );
}

#[test]
fn a_secret_goes_into_its_request_and_nowhere_else() {
    let flow = "nodes:
      a: { collect: { into: pin, as: digits, secret: true }, next: b }
      b: { request: { url: 'http://localhost/{{ pin }}', json: { pin: '{{ pin }}', n: 1.50, none: '{{ nobody }}' }, into: r }, next: c }
      c: { also: [sms: '{{ pin }}', notify: { text: '{{ pin }}', fields: { p: '{{ pin }}' } }, write: { table: t, values: { p: '{{ pin }}' } }], hangup: '{{ r.echo }}' }";
    let trip = run_flow(flow, &[">4821"]);
    let Effect::Request(effect::HttpRequest {
        body: HttpBody::Json(sent),
        ..
    }) = &trip.effects[0]
    else {
        panic!("{:?}", trip.effects)
    };
    assert_eq!(sent.value, json!({ "pin": "4821", "n": 1.5, "none": "" }));
    let elsewhere = format!(
        "{:?} {:?} {:?} {}",
        &trip.effects[1..],
        trip.said,
        trip.vars,
        trip.effects[0].describe(&Default::default())
    );
    assert!(
        trip.effects.len() == 4 && !elsewhere.contains("4821"),
        "{elsewhere}"
    );
}

#[test]
fn a_number_from_a_reply_is_not_dialled_and_one_of_the_authors_choices_is() {
    let replied = run_flow(
        "nodes: { a: { request: { url: 'http://localhost', into: r }, next: b }, b: { transfer: '{{ r.to }}' } }",
        &[],
    );
    assert!(matches!(replied.last, Some(Step::Record { .. })));
    let chosen = run_flow(
        "nodes: { a: { collect: { into: x, choices: [7001, 7002] }, next: b }, b: { transfer: '{{ x }}' } }",
        &[">7002"],
    );
    assert!(
        matches!(chosen.last, Some(Step::Transfer(TransferRequest { to, .. })) if to == "7002")
    );
}

#[test]
fn a_text_goes_to_the_caller_but_not_to_a_number_that_the_caller_gives() {
    let texted = |to: &str| {
        run_flow(&format!("nodes: {{ a: {{ collect: {{ into: x, as: phone }}, next: b }}, b: {{ sms: {{ text: Hi, to: '{to}' }} }} }}"), &[">2025550199"]).effects
    };
    assert!(matches!(
        &texted("{{ caller.number }}")[..],
        [Effect::Post(Outgoing::Sms {
            to_caller: true,
            ..
        })]
    ));
    assert!(matches!(
        &texted("900 555 0100")[..],
        [Effect::Post(Outgoing::Sms {
            to_caller: false,
            ..
        })]
    ));
    assert!(texted("{{ x }}").is_empty());
}

#[test]
fn a_connector_sends_only_what_is_mapped() {
    let flow = "vars: { email: private@example.com }\nnodes: { a: { tool: { name: cal.com/book, with: { start: '2027-01-05T09:30:00-05:00', name: Maria, event_type_id: '7' } } } }";
    let Effect::Request(effect::HttpRequest {
        body: HttpBody::Json(sent),
        via,
        ..
    }) = &run_flow(flow, &[]).effects[0]
    else {
        panic!()
    };
    assert_eq!(
        sent.value,
        json!({ "start": "2027-01-05T14:30:00Z", "eventTypeId": 7, "attendee": { "name": "Maria", "timeZone": "UTC" } })
    );
    assert_eq!(via.as_deref(), Some("cal.com"));
    let Effect::Request(effect::HttpRequest {
        body: HttpBody::Json(sent),
        ..
    }) = &run_flow(
        "nodes: { a: { tool: { name: hubspot/log_call, with: { contact_id: 5 } } } }",
        &[],
    )
    .effects[0]
    else {
        panic!()
    };
    assert_eq!(
        (
            &sent.value["associations"][0]["to"]["id"],
            &sent.value["properties"]["hs_timestamp"]
        ),
        (&json!("5"), &json!("2027-01-04T10:00:00Z"))
    );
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
    assert!(matches!(
        run_flow(flow, &["", ">5"]).last,
        Some(Step::Transfer(_))
    ));
}

#[test]
fn freeform_mode_keeps_the_graph() {
    let flow =
        |mode| format!("mode: {mode}\nfreeform: Hello there.\nnodes: {{ a: {{ say: Graph. }} }}");
    assert_eq!(run_flow(&flow("freeform"), &[]).said, ["Hello there."]);
    assert_eq!(run_flow(&flow("flow"), &[]).said[0], "Graph.");
}

#[test]
fn a_condition_sees_the_secret_in_a_reply_and_may_choose_among_the_authors_numbers() {
    let flow = "nodes:
      a: { collect: { into: pin, as: digits, secret: true }, next: b }
      b: { request: { url: 'http://localhost', into: r }, next: c }
      c: { branch: [{ when: { var: r.echo, equals: 'pin={{ pin }}' }, next: d }] }
      d: { also: [set: { ext: '{{ if caller.number }}7001{{ else }}7002{{ end }}' }], transfer: '{{ ext }}' }";
    assert!(matches!(
        run_flow(flow, &[">4821"]).last,
        Some(Step::Transfer(_))
    ));
}
