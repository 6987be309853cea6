//! Tests of what callers can say at any prompt: "operator" or 0, "repeat", urgent matters and emergencies.

use super::directory::{call, call_at, context_at, site};
use super::*;

/// A question, and then a branch with an edge for `when`, unless that is empty.
fn one_question(collect: &str, when: &str) -> String {
    let edges = match when {
        "" => String::new(),
        _ => format!("{{ when: {when}, next: own }},"),
    };
    format!(
        "{{ start: ask, nodes: {{ ask: {{ collect: {{ prompt: 'Well?', into: x, retries: 0, {collect} }}, next: route }},
           route: {{ branch: [{edges} {{ else: end }}] }}, own: {{ hangup: {{}} }}, end: {{ hangup: {{}} }} }} }}"
    )
}

#[test]
fn zero_or_a_word_reaches_the_operator_or_a_message() {
    for collect in [
        "",
        "as: name",
        "as: yes_no",
        "as: date",
        "as: phone",
        "choices: [red, blue]",
        "input: speech",
    ] {
        for answer in [
            ">0",
            "Operator!",
            "Um, can I just speak to a real person please?",
        ] {
            let log = call(&one_question(collect, ""), answer);
            assert_eq!(log.transferred_to(), Some("200"), "{collect}: {answer}");
        }
    }
    for answer in [">0", "operator"] {
        let log = call("freeform: { greeting: Hi. }", answer);
        assert_eq!(log.transferred_to(), Some("200"));
    }
    let alone = run_flow(&one_question("", ""), &["operator", "Ring me"]);
    assert!(alone.has_said("I have your message"));
    assert_eq!(run_flow(RECEPTION, &[">0"]).end(), "take_message");
}

#[test]
fn a_command_never_takes_an_answer() {
    for (collect, when, answer) in [
        ("as: digits", "", ">0"),
        ("as: number", "", ">0"),
        ("max_length: 1", "", ">0"),
        ("", "", ">0123"),
        ("", "{ var: x, equals: 0 }", ">0"),
        ("", "{ var: x, matches: '^[0-9]$' }", ">0"),
        ("", "{ var: x, contains: operator }", "operator"),
        ("", "{ var: x, contains: repeat }", "repeat"),
        ("", "{ intent: 'is it an emergency?' }", "it's urgent"),
        ("choices: [agent, customer]", "", "agent"),
        ("choices: [chest pain, other]", "", "chest pain"),
        ("as: yes_no", "", "Yes, it's an emergency"),
        ("", "", "I'm a crane operator"),
        ("", "", "I need a repeat prescription"),
        ("", "", "It's not an emergency"),
        ("", "", "I don't think it's really a dental emergency"),
        ("", "", "It isn't urgent, and no chest pain"),
        ("", "", "Do you take emergency cases?"),
        ("", "", "I want to change my emergency contact"),
        ("", "", "Ring me if it's urgent"),
        ("", "", "I had a heart attack two years ago"),
    ] {
        let log = call(&one_question(collect, when), answer);
        assert!(
            log.var("x").is_some() && log.alerts == 0,
            "{answer}: {:?}",
            log.said
        );
    }
}

#[test]
fn a_repeat_costs_no_retry() {
    let log = call(
        &one_question("as: yes_no", ""),
        "Sorry, could you say that again?|pardon|What?|yes",
    );
    assert_eq!(
        (log.var("x").as_deref(), &log.said[..]),
        (Some("yes"), &["Well?"; 4].map(String::from)[..])
    );
}

#[test]
fn danger_gets_the_instruction_and_urgency_whoever_is_on_call() {
    for said in [
        "Help, my husband isn't breathing",
        "no he's choking",
        "What do I do if she won't wake up",
        "I'm not sure if it's a heart attack",
        "I've had chest pains since last week",
        "No puedo respirar",
    ] {
        let log = call(&one_question("as: date", ""), &format!("{said}|tomorrow"));
        assert!(
            log.said[1].ends_with("call 999.") && log.alerts == 1 && log.var("x").is_some(),
            "{said}"
        );
    }
    let flow = one_question("", "");
    for said in [
        "she is unconscious|she is unconscious",
        "I have a dental emergency",
    ] {
        assert_eq!(call(&flow, said).transferred_to(), Some("205"));
    }
    assert!(run_flow(&flow, &["It's an emergency"]).var("x").is_some());
    let own: Site =
        yaml::from_str("{ emergency_phrases: [flood], emergency_instruction: Get out. }").unwrap();
    assert!(call_at(own.clone(), &flow, &["There's a flood"]).has_said("Get out."));
    assert_eq!(call_at(own, &flow, &["chest pain"]).alerts, 0);
}

#[test]
fn in_a_message_a_command_counts_only_alone() {
    let flow = "{ start: a, nodes: { a: { message: { prompt: Speak., into: x }, next: b }, b: { hangup: {} } } }";
    assert_eq!(call(flow, "Operator.").transferred_to(), Some("200"));
    assert_eq!(call(flow, "Repeat that|Ring me").said, ["Speak.", "Speak."]);
    for message in [
        "Ask the operator to ring me",
        "It's urgent, please call back",
        "He is not breathing",
    ] {
        let log = call(flow, message);
        assert_eq!(log.var("x").as_deref(), Some(message));
        assert_eq!(log.alerts == 1, message.contains("breathing"));
    }
}

#[test]
fn staff_are_alerted_to_a_failed_transfer_only_if_it_was_urgent() {
    for (said, alerts) in [("I have a dental emergency", 1), ("operator", 0)] {
        let mut walk = walk(&one_question("", ""), context_at(site()));
        assert!(run_walk(&mut walk, &[said]).transferred_to().is_some());
        walk.handle_failed_transfer(Exit::NoAnswer);
        assert_eq!(run_walk(&mut walk, &[]).alerts, alerts, "{said}");
    }
}
