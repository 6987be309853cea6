//! Tests of the verbs that set variables or reach outside the call, and of what they may and may not send.

use serde_json::{Value, json};

use super::*;
use crate::effect::{HttpBody, Outgoing};

/// The JSON body and the connection of the first request.
fn first_request(log: &WalkLog) -> (Value, Option<String>) {
    match &log.effects[0] {
        Effect::Request(request) if let HttpBody::Json(body) = &request.body => {
            (body.value.clone(), request.via.clone())
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn variables_are_appended_to_counted_and_deleted_and_contact_memory_is_kept() {
    let flow = "nodes: { a: { also: [append: { list: x }, append: { list: 2 }, increment: { n: 1, contact.calls: 1.5 }, increment: { n: -3 }, set: { gone: 1 }, delete: gone], hangup: {} } }\nstart: a";
    assert_eq!(
        json!(run_flow(flow, &[]).vars),
        json!({ "contact.calls": 1.5, "list": ["x", 2], "n": -2 })
    );
    let remembered = |number: Option<&str>| {
        let mut context = context();
        context.caller_number = number.map(str::to_owned);
        run_walk(&mut walk(flow, context), &[]).remembered
    };
    assert_eq!((remembered(Some("5550123")), remembered(None)), (1, 0));
}

#[test]
fn side_actions_run_at_the_start_on_an_edge_and_on_a_node_in_that_order() {
    let flow = "also: [say: start]\nnodes:
      a: { branch: [{ next: b, also: [say: edge] }] }
      b: { also: [say: node], hangup: own }";
    let log = run_flow(flow, &[]);
    assert_eq!(
        (log.said.join(" "), log.path.join(" ")),
        ("start edge node own".into(), "a b".into())
    );
}

#[test]
fn a_secret_goes_into_its_request_and_nowhere_else() {
    let flow = "nodes:
      a: { collect: { into: pin, as: digits, secret: true }, next: b }
      b: { request: { url: 'http://localhost/{{ pin }}', json: { pin: '{{ pin }}', n: 1.50, none: '{{ nobody }}' }, into: r }, next: c }
      c: { also: [sms: '{{ pin }}', notify: { text: '{{ pin }}', fields: { p: '{{ pin }}' } }, write: { table: t, values: { p: '{{ pin }}' } }], hangup: '{{ r.echo }}' }";
    let log = run_flow(flow, &[">4821"]);
    let (sent, _) = first_request(&log);
    assert_eq!(sent, json!({ "pin": "4821", "n": 1.5, "none": "" }));
    let elsewhere = format!(
        "{:?} {:?} {:?} {}",
        &log.effects[1..],
        log.said,
        log.vars,
        log.effects[0].describe(&Default::default())
    );
    assert!(
        log.effects.len() == 4 && !elsewhere.contains("4821"),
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
    assert_eq!(chosen.transferred_to(), Some("7002"));
}

#[test]
fn a_text_goes_to_the_caller_but_not_to_a_number_that_the_caller_gives() {
    let is_to_caller = |to: &str| {
        let flow = format!(
            "nodes: {{ a: {{ collect: {{ into: x, as: phone }}, next: b }}, b: {{ sms: {{ text: Hi, to: '{to}' }} }} }}"
        );
        match &run_flow(&flow, &[">2025550199"]).effects[..] {
            [Effect::Post(Outgoing::Sms { to_caller, .. })] => Some(*to_caller),
            [] => None,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(is_to_caller("{{ caller.number }}"), Some(true));
    assert_eq!(is_to_caller("900 555 0100"), Some(false));
    assert_eq!(is_to_caller("{{ x }}"), None);
}

#[test]
fn a_connector_sends_only_what_is_mapped() {
    let flow = "vars: { email: private@example.com }\nnodes: { a: { tool: { name: cal.com/book, with: { start: '2027-01-05T09:30:00-05:00', name: Maria, event_type_id: '7' } } } }";
    let (sent, via) = first_request(&run_flow(flow, &[]));
    assert_eq!(
        sent,
        json!({ "start": "2027-01-05T14:30:00Z", "eventTypeId": 7, "attendee": { "name": "Maria", "timeZone": "UTC" } })
    );
    assert_eq!(via.as_deref(), Some("cal.com"));
    let flow = "nodes: { a: { tool: { name: hubspot/log_call, with: { contact_id: 5 } } } }";
    let (sent, _) = first_request(&run_flow(flow, &[]));
    assert_eq!(sent["associations"][0]["to"]["id"], "5");
    assert_eq!(sent["properties"]["hs_timestamp"], "2027-01-04T10:00:00Z");
}

#[test]
fn a_condition_sees_the_secret_in_a_reply_and_may_choose_among_the_authors_numbers() {
    let flow = "nodes:
      a: { collect: { into: pin, as: digits, secret: true }, next: b }
      b: { request: { url: 'http://localhost', into: r }, next: c }
      c: { branch: [{ when: { var: r.echo, equals: 'pin={{ pin }}' }, next: d }] }
      d: { also: [set: { ext: '{{ if caller.number }}7001{{ else }}7002{{ end }}' }], transfer: '{{ ext }}' }";
    assert_eq!(run_flow(flow, &[">4821"]).transferred_to(), Some("7001"));
}
