//! Tests of finding a person in the directory, and of blocking and screening callers.

use proptest::prelude::*;
use tipring_site::{Directory, ListedCaller, Person};

use super::*;

const FRONT_DESK: &str = include_str!("../../../../flows/front-desk.yaml");
const ASK: &str = "{ start: ask, nodes: { ask: { directory: { prompt: 'Who?', into: who }, next: go, not_found: end },
    go: { transfer: '{{ who }}' }, end: { hangup: {} } } }";

/// Name, department, role and extension.
const STAFF: &str = "Maria Lopez|Reception|operator|200; Robert Smith|Accounts||201; Robert Smith|Sales||202; \
    Stephen Moss|Sales||203; Steven Moss|IT||204; Dr Priya Raman|Human Resources|on call|205; Ann Marie O'Neill|||2060; \
    John Bill|||207; John Park|||208; John Quill|Accounts||209; John Will|||210; José García|||211; Nobody Home|||";

pub(super) fn site() -> Site {
    let person = |(id, entry): (i64, &str)| {
        let fields = Vec::from_iter(entry.split('|').map(str::to_owned));
        let person = Person {
            id,
            name: fields[0].clone(),
            department: Some(fields[1].clone()),
            roles: vec![fields[2].clone()],
            extension: Some(fields[3].clone()),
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

pub(super) fn context_at(site: Site) -> CallContext {
    let site = Arc::new(site);
    CallContext { site, ..context() }
}

pub(super) fn call_at(site: Site, source: &str, answers: &[&str]) -> WalkLog {
    run_walk(&mut walk(source, context_at(site)), answers)
}

pub(super) fn call(source: &str, answers: &str) -> WalkLog {
    call_at(site(), source, &answers.split('|').collect::<Vec<_>>())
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
        let log = call(FRONT_DESK, answers);
        assert_eq!(
            log.transferred_to(),
            Some(extension),
            "{answers}: {:?}",
            log.said
        );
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
        let log = call(FRONT_DESK, said);
        assert_eq!(
            (log.end(), log.said.len()),
            ("ask_who", 2),
            "{said}: {:?}",
            log.said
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
        assert_eq!(call(ASK, answers).transferred_to(), None, "{answers}");
    }
    assert!(call(ASK, "Steven Moss").has_said("Stephen Moss in Sales, or Steven Moss in IT?"));
    assert_eq!(call(ASK, "Xavier|Xavier|Xavier").end(), "end");
    assert_eq!(call(ASK, "||").end(), "end");
    assert_eq!(run_flow(ASK, &[]).said, [""; 0]);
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
        assert_eq!(call(&flow(to), "").transferred_to(), Some(extension));
        assert_eq!(warnings(to), []);
    }
    for (to, warning) in [
        ("Maria Lopes", "did you mean `Maria Lopez`"),
        ("Robert Smith", "more than one"),
        ("Nobody Home", "no extension"),
    ] {
        assert_eq!(call(&flow(to), "").transferred_to(), None);
        assert!(warnings(to)[0].message.contains(warning), "{to}");
    }
    let dial = "{ start: a, nodes: { a: { collect: { into: x, as: digits }, next: b }, b: { transfer: '{{ x }}' } } }";
    assert_eq!(call(dial, ">208").transferred_to(), Some("208"));
    assert_eq!(call(dial, ">2089").transferred_to(), None);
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
        let log = call_at(site.clone(), flow, answers);
        assert_eq!(
            (log.has_said("Hello."), log.effects.len() == 1),
            (passes, passes)
        );
    }
}

#[test]
fn after_call_runs_only_once_a_screened_call_has_reached_the_flow() {
    let flow = "{ start: a, after_call: { also: [notify: Rang] }, nodes: { a: { hangup: Hi. } } }";
    let mut site = site();
    site.screen_unknown_callers = true;
    let mut walk = walk(flow, context_at(site));
    let screening = run_walk(&mut walk, &[]).vars;
    walk.handle_answer(&CallerAnswer::Keys("1".into()));
    let in_flow = run_walk(&mut walk, &[]).vars;
    let runs = |reached| walk.after_call(reached, "hangup", String::new()).is_some();
    assert_eq!((runs(&screening), runs(&in_flow)), (false, true));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_caller_is_put_through_to_staff_or_to_nobody(answers in prop::collection::vec(
        "(John|Smith|sales|yes|no|speak to|is|there|operator|repeat|urgent|not|choking|a|B|[ ,.?]|\\PC| ){0,8}|>[0-9*#]{0,4}", 0..8,
    )) {
        let log = call_at(site(), FRONT_DESK, &answers.iter().map(String::as_str).collect::<Vec<_>>());
        prop_assert!(log.transferred_to().is_none_or(|to| site().directory.has_phone(to)));
    }
}
