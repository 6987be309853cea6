use proptest::prelude::*;

use super::*;
use tipring_site::{Directory, ListedCaller, Person};

const DESK: &str = include_str!("../../../../flows/front-desk.yaml");
const ASK: &str = "{ start: ask, nodes: { ask: { directory: { prompt: 'Who?', into: who }, next: go, not_found: end },
    go: { transfer: '{{ who }}' }, end: { hangup: {} } } }";

/// Name, department, role and extension.
const STAFF: &str = "Maria Lopez|Reception|operator|200; Robert Smith|Accounts||201; Robert Smith|Sales||202; \
    Stephen Moss|Sales||203; Steven Moss|IT||204; Dr Priya Raman|Human Resources|on call|205; Ann Marie O'Neill|||2060; \
    John Bill|||207; John Park|||208; John Quill|Accounts||209; John Will|||210; José García|||211; Nobody Home|||";

fn site() -> Site {
    let person = |(id, entry): (i64, &str)| {
        let fields: Vec<Option<String>> = entry
            .split('|')
            .map(|field| Some(field.to_owned()))
            .collect();
        let person = Person {
            id,
            name: fields[0].clone().unwrap(),
            department: fields[1].clone(),
            roles: fields[2].iter().cloned().collect(),
            extension: fields[3].clone(),
            ..Person::default()
        };
        person.validated().unwrap()
    };
    Site {
        directory: Arc::new(Directory::new(
            (1..).zip(STAFF.split(';')).map(person).collect(),
        )),
        country: tipring_signal::Country::Gb,
        ..Site::default()
    }
}

fn call_at(site: Site, source: &str, answers: &[&str]) -> WalkLog {
    let context = CallContext {
        site: Arc::new(site),
        ..context()
    };
    run_walk(
        Walk::new(Arc::new(Flow::parse(source, "test").unwrap()), context),
        answers,
    )
}

fn call(source: &str, answers: &str) -> WalkLog {
    call_at(site(), source, &answers.split('|').collect::<Vec<_>>())
}

fn one_question(collect: &str, edges: &str) -> String {
    format!(
        "{{ start: ask, nodes: {{ ask: {{ collect: {{ prompt: 'Well?', into: x, retries: 0, {collect} }}, next: route }},
           route: {{ branch: [{edges} {{ else: end }}] }}, own: {{ hangup: {{}} }}, end: {{ hangup: {{}} }} }} }}"
    )
}

impl WalkLog {
    fn to(&self) -> Option<&str> {
        match &self.last {
            Some(Step::Transfer(transfer)) => Some(&transfer.to),
            _ => None,
        }
    }

    fn has_said(&self, words: &str) -> bool {
        self.said.iter().any(|line| line.contains(words))
    }
}

#[test]
fn a_caller_reaches_whom_they_ask_for() {
    for (answers, extension) in [
        (
            "Hi, this is John Park. Can I speak to Bob Smith in accounts please",
            "201",
        ),
        ("Is Dr. Raman available?", "205"),
        (
            "could you put me through to Annmarie O'Neil about my order",
            "2060",
        ),
        ("I'd like to talk to Priya", "205"),
        ("I need the accounting department", "201"),
        ("Can I speak to someone in IT?", "204"),
        ("HR, please", "205"),
        ("Jose Garcia", "211"),
        ("Not John Park, John Will", "210"),
        ("Robert Smith|sales", "202"),
        ("Robert Smith|the first one", "201"),
        ("Steve Moss|>2", "204"),
        ("Can I speak to John|Quill", "209"),
        ("Can I speak to John|he's in accounts", "209"),
        ("Can I speak to Maria Lopes|yes please", "200"),
        ("Can I speak to Mario Lopet|No, John Park", "208"),
        ("extension two oh seven|yes", "207"),
        (">2060", "2060"),
        ("I want to speak to Xavier|R A M A N", "205"),
        ("I want to speak to Xavier|Xavier|>7275#|>1", "208"),
    ] {
        let trip = call(DESK, answers);
        assert_eq!(trip.to(), Some(extension), "{answers}: {:?}", trip.said);
    }
}

#[test]
fn words_that_ask_for_nobody_pass_in_silence() {
    for said in [
        "This is John Park",
        "I need my bill",
        "Where do I park?",
        "I want to pay",
        "Can I speak to someone about my bill",
        "I don't want to speak to Maria",
        ">999",
    ] {
        let trip = call(DESK, said);
        assert_eq!(
            (trip.end(), trip.said.len()),
            ("ask_who", 2),
            "{said}: {:?}",
            trip.said
        );
    }
}

#[test]
fn nobody_is_reached_on_a_guess() {
    for answers in [
        "Mary Lopez",
        "Jane Park|no",
        "Robert Smith",
        "My name is John Park",
        "Jon Parker|yes but the other one",
    ] {
        assert_eq!(call(ASK, answers).to(), None, "{answers}");
    }
    assert!(call(ASK, "Steven Moss").has_said("Stephen Moss in Sales, or Steven Moss in IT?"));
    assert_eq!(call(ASK, "Xavier|Xavier|Xavier").end(), "end");
    assert_eq!(call(ASK, "||").end(), "end");
    assert_eq!(call_at(Site::default(), ASK, &[]).said, [""; 0]);
}

#[test]
fn a_flow_names_people_and_roles_and_is_told_when_they_are_nobody() {
    let flow = |to: &str| {
        format!("{{ vars: {{ boss: Maria Lopez }}, nodes: {{ a: {{ transfer: '{to}' }} }} }}")
    };
    let warnings = |to| check_people(&Flow::parse(&flow(to), "test").unwrap(), &site().directory);
    for (to, extension) in [
        ("{{ boss }}", "200"),
        ("On-Call", "205"),
        ("sales", "202"),
        ("Robert Smith in Sales", "202"),
    ] {
        assert_eq!(call(&flow(to), "").to(), Some(extension));
        assert_eq!(warnings(to), []);
    }
    for (to, warning) in [
        ("Maria Lopes", "did you mean `Maria Lopez`"),
        ("Robert Smith", "more than one"),
        ("Nobody Home", "no extension"),
    ] {
        assert_eq!(call(&flow(to), "").to(), None);
        assert!(warnings(to)[0].message.contains(warning), "{to}");
    }
    let dial = "{ start: a, nodes: { a: { collect: { into: x, as: digits }, next: b }, b: { transfer: '{{ x }}' } } }";
    assert_eq!(call(dial, ">208").to(), Some("208"));
    assert_eq!(call(dial, ">2089").to(), None);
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
            assert_eq!(
                call(&one_question(collect, ""), answer).to(),
                Some("200"),
                "{collect}: {answer}"
            );
        }
    }
    for answer in [">0", "operator"] {
        assert_eq!(
            call("freeform: { greeting: Hi. }", answer).to(),
            Some("200")
        );
    }
    let alone = call_at(
        Site::default(),
        &one_question("", ""),
        &["operator", "Ring me"],
    );
    assert!(alone.has_said("I have your message"));
    assert_eq!(
        call_at(Site::default(), RECEPTION, &[">0"]).end(),
        "take_message"
    );
}

#[test]
fn a_command_never_takes_an_answer() {
    let own = |when: &str| format!("{{ when: {when}, next: own }},");
    for (collect, edges, answer) in [
        ("as: digits", String::new(), ">0"),
        ("as: number", String::new(), ">0"),
        ("max_length: 1", String::new(), ">0"),
        ("", String::new(), ">0123"),
        ("", own("{ var: x, equals: 0 }"), ">0"),
        ("", own("{ var: x, matches: '^[0-9]$' }"), ">0"),
        ("", own("{ var: x, contains: operator }"), "operator"),
        ("", own("{ var: x, contains: repeat }"), "repeat"),
        ("", own("{ intent: 'is it an emergency?' }"), "it's urgent"),
        ("choices: [agent, customer]", String::new(), "agent"),
        ("choices: [chest pain, other]", String::new(), "chest pain"),
        ("as: yes_no", String::new(), "Yes, it's an emergency"),
        ("", String::new(), "I'm a crane operator"),
        ("", String::new(), "I need a repeat prescription"),
        ("", String::new(), "It's not an emergency"),
        (
            "",
            String::new(),
            "I don't think it's really a dental emergency",
        ),
        ("", String::new(), "It isn't urgent, and no chest pain"),
        ("", String::new(), "Do you take emergency cases?"),
        ("", String::new(), "I want to change my emergency contact"),
        ("", String::new(), "Ring me if it's urgent"),
        ("", String::new(), "I had a heart attack two years ago"),
    ] {
        let trip = call(&one_question(collect, &edges), answer);
        assert!(
            trip.var("x").is_some() && trip.alerts == 0,
            "{answer}: {:?}",
            trip.said
        );
    }
}

#[test]
fn a_repeat_costs_no_retry() {
    let trip = call(
        &one_question("as: yes_no", ""),
        "Sorry, could you say that again?|pardon|What?|yes",
    );
    assert_eq!(
        (trip.var("x").as_deref(), &trip.said[..]),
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
        let trip = call(&one_question("as: date", ""), &format!("{said}|tomorrow"));
        assert!(
            trip.said[1].ends_with("call 999.") && trip.alerts == 1 && trip.var("x").is_some(),
            "{said}"
        );
    }
    let flow = one_question("", "");
    assert_eq!(
        call(&flow, "she is unconscious|she is unconscious").to(),
        Some("205")
    );
    assert_eq!(call(&flow, "I have a dental emergency").to(), Some("205"));
    assert!(
        call_at(Site::default(), &flow, &["It's an emergency"])
            .var("x")
            .is_some()
    );
    let own: Site =
        yaml::from_str("{ emergency_phrases: [flood], emergency_instruction: Get out. }").unwrap();
    assert!(call_at(own.clone(), &flow, &["There's a flood"]).has_said("Get out."));
    assert_eq!(call_at(own, &flow, &["chest pain"]).alerts, 0);
}

#[test]
fn in_a_message_a_command_counts_only_alone() {
    let flow = "{ start: a, nodes: { a: { message: { prompt: Speak., into: x }, next: b }, b: { hangup: {} } } }";
    assert_eq!(call(flow, "Operator.").to(), Some("200"));
    assert_eq!(call(flow, "Repeat that|Ring me").said, ["Speak.", "Speak."]);
    for message in [
        "Ask the operator to ring me",
        "It's urgent, please call back",
        "He is not breathing",
    ] {
        let trip = call(flow, message);
        assert_eq!(trip.var("x").as_deref(), Some(message));
        assert_eq!(trip.alerts == 1, message.contains("breathing"));
    }
}

#[test]
fn the_closest_entry_blocks_or_allows_in_any_spelling() {
    use tipring_site::Admission::*;
    let listed = |(number, blocked): (&str, bool)| ListedCaller {
        number: tipring_site::caller_pattern(number).unwrap(),
        blocked,
        note: None,
    };
    let lists = [
        ("0900*", true),
        ("+44 (0)900 111 2222", false),
        ("Withheld", true),
        ("0033 1 99 00 12 34", true),
    ];
    let site = Site {
        callers: lists.map(listed).into(),
        screen_unknown_callers: true,
        ..site()
    };
    for (caller, admission) in [
        ("+449005550000", Blocked),
        ("449005550000", Blocked),
        ("09001112222", Admitted),
        ("+33199001234", Blocked),
        ("02079460123", Screened),
        ("201", Admitted),
    ] {
        assert_eq!(site.admission(Some(caller)), admission, "{caller}");
    }
    assert_eq!(site.admission(None), Blocked);
    let flow = "{ start: a, also: [notify: Rang], nodes: { a: { hangup: Hello. } } }";
    for (answers, passes) in [
        (&["press one", ">1"][..], true),
        (&["one", "", ">2"], false),
    ] {
        let trip = call_at(site.clone(), flow, answers);
        assert_eq!(
            (trip.has_said("Hello."), trip.effects.len() == 1),
            (passes, passes)
        );
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_caller_is_put_through_to_staff_or_to_nobody(answers in prop::collection::vec(
        "(John|Smith|sales|yes|no|speak to|is|there|operator|repeat|urgent|not|choking|a|B|[ ,.?]|\\PC| ){0,8}|>[0-9*#]{0,4}", 0..8,
    )) {
        let trip = call_at(site(), DESK, &answers.iter().map(String::as_str).collect::<Vec<_>>());
        prop_assert!(trip.to().is_none_or(|to| site().directory.has_phone(to)));
    }
}
