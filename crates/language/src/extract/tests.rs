//! Tests of slot filling and of the summary.

use proptest::prelude::*;

use super::*;
use AnswerKind::*;

fn slot(name: &str, kind: AnswerKind) -> Slot {
    let today = "2027-01-04".parse().unwrap();
    Slot {
        name: name.to_owned(),
        description: String::new(),
        expect: Expect {
            kind,
            today,
            ..Expect::default()
        },
    }
}

fn call(turns: &[(&str, &str)]) -> Transcript {
    let turns = turns
        .iter()
        .map(|(asked, said)| ((*asked).to_owned(), (*said).to_owned()));
    Transcript {
        turns: turns.collect(),
    }
}

/// Each field's value, or "-".
fn values(slots: &[(&str, AnswerKind)], turns: &[(&str, &str)]) -> Vec<String> {
    let slots: Vec<Slot> = slots.iter().map(|(name, kind)| slot(name, *kind)).collect();
    let text = |finding| match finding {
        SlotFinding::Value(value) => value,
        _ => "-".to_owned(),
    };
    findings(&slots, &call(turns))
        .into_iter()
        .map(text)
        .collect()
}

const BOOKING: [(&str, AnswerKind); 4] = [
    ("date", Date),
    ("time", Time),
    ("party_size", Number),
    ("name", Name),
];

#[test]
fn each_figure_goes_to_its_own_field() {
    let said = "This is Ann Lee, a table for four on March 3rd at 7:30 pm please";
    assert_eq!(
        values(&BOOKING, &[("", said)]),
        ["2027-03-03", "19:30", "4", "Ann Lee"]
    );
    let stay = [
        ("check_out", Date),
        ("check_in", Date),
        ("children", Number),
        ("rooms", Number),
    ];
    let said = "two double rooms from May 1st to May 4th, and we have three kids";
    assert_eq!(
        values(&stay, &[("", said)]),
        ["2027-05-04", "2027-05-01", "3", "2"]
    );
}

#[test]
fn what_the_call_does_not_hold_is_empty() {
    for said in [
        "I'm calling about the first one, it may be 5 miles away",
        "Is there a terrace?",
        "not tomorrow",
    ] {
        assert_eq!(
            values(&BOOKING, &[("Ann Lee is free on Monday at 3 pm.", said)]),
            ["-"; 4],
            "{said}"
        );
    }
    let slots = [("date_of_birth", Date), ("phone", Text), ("company", Text)];
    assert_eq!(
        values(
            &slots,
            &[("", "My account number is 55501234, can I come Friday?")]
        ),
        ["-"; 3]
    );
}

#[test]
fn a_limit_a_range_or_a_choice_fills_only_a_field_that_asks_for_it() {
    for turn in [
        ("", "not before three"),
        ("", "Any time after 3 pm"),
        ("", "no later than 4:30"),
        ("", "3 pm at the earliest"),
        ("", "I need it by Friday"),
        ("What time?", "between two and four"),
        ("", "from 2 to 4 pm"),
        ("", "2pm-4pm"),
        ("", "at two or three"),
        ("", "Monday or Tuesday"),
        ("", "Monday through Wednesday"),
        ("", "any day but Friday"),
        ("", "neither Monday nor Tuesday"),
        ("", "some time after the 15th"),
        ("", "a table for four or five people"),
        ("", "at least six people"),
        ("How many people?", "me and my two sisters"),
        ("How many people?", "three people and myself"),
    ] {
        assert_eq!(values(&BOOKING, &[turn]), ["-"; 4], "{turn:?}");
    }
    assert_eq!(
        values(
            &BOOKING,
            &[("", "Move it from Monday to Friday, after 3 pm")]
        ),
        ["2027-01-08", "-", "-", "-"]
    );
    let slots = [("earliest_time", Time), ("deadline", Date)];
    assert_eq!(
        values(&slots, &[("", "Not before 3 pm, and I need it by Friday")]),
        ["15:00", "2027-01-08"]
    );
}

#[test]
fn what_is_another_persons_or_another_occasions_fills_nothing() {
    let slots = [
        ("name", Name),
        ("date", Date),
        ("phone", Phone),
        ("date_of_birth", Date),
    ];
    for turn in [
        ("", "My wife Anna asked me to call"),
        ("", "This is Anna Lee's husband"),
        ("", "Is Anna here?"),
        ("", "I saw my dentist, it's Dr. Lee"),
        ("Who would you like to speak to?", "Anna Lee"),
        ("May I have your name?", "Her name is Anna"),
        ("", "I called on Monday and my sister was in on Tuesday"),
        ("", "I'm away on Friday"),
        ("", "My son was born on May 3rd 2015"),
        ("", "My landlord's number is 555 0123"),
        ("", "I had a call from 555 0123"),
    ] {
        assert_eq!(values(&slots, &[turn]), ["-"; 4], "{turn:?}");
    }
    let said = "This is Ann Lee, about the appointment for Tom Reed. Can my son Tom come on Friday? I rang on Tuesday.";
    let slots = [slots[0], slots[1], ("son", Name), ("doctor", Name)];
    assert_eq!(
        values(&slots, &[("", said)]),
        ["Ann Lee", "2027-01-08", "Tom", "-"]
    );
}

#[test]
fn a_bare_answer_belongs_to_its_question_and_a_correction_wins() {
    let turns = [
        ("How many people?", "six"),
        ("What time?", "two"),
        ("And your name?", "maria"),
        ("Which day?", "Tuesday"),
        ("Anything else?", "Actually, make it Friday, not Tuesday"),
    ];
    assert_eq!(
        values(&BOOKING, &turns),
        ["2027-01-08", "14:00", "6", "Maria"]
    );
}

#[test]
fn a_field_with_no_type_is_read_by_its_name() {
    let slots = [
        "caller_name",
        "callbackNumber",
        "email",
        "reason",
        "order_number",
    ]
    .map(|name| (name, Text));
    let turns = [
        (
            "How can I help?",
            "Hello. My name is Sam Ito. My boiler is leaking.",
        ),
        (
            "Anything else?",
            "Call me on five five five, oh one two three, or sam at example dot com. The order number is AB12.",
        ),
    ];
    assert_eq!(
        values(&slots, &turns),
        [
            "Sam Ito",
            "5550123",
            "sam@example.com",
            "My boiler is leaking",
            "AB12"
        ]
    );
}

#[test]
fn a_summary_quotes_the_caller_and_keeps_what_takes_something_back() {
    assert_eq!(
        summary(&call(&[
            ("Hello.", "Hi there"),
            ("Anything else?", "No, thanks")
        ])),
        None
    );
    let short = summary(&call(&[
        ("Hello. Your name?", "Ann"),
        ("Go ahead.", "My tap is dripping again"),
    ]));
    let expected = r#"Asked "Your name?", the caller said: "Ann." The caller said: "My tap is dripping again.""#;
    assert_eq!(short.as_deref(), Some(expected));
    let mut turns = vec![("", "Please cancel my order")];
    turns.extend(
        [(
            "",
            "it has been a long and tiring week for everybody in the house",
        ); 12],
    );
    turns.push(("", "Actually, don't"));
    let long = summary(&call(&turns)).unwrap();
    assert!(long.contains("cancel my order") && long.contains("Actually, don't"));
    assert!(long.split(' ').count() <= 80);
}

proptest! {
    #![proptest_config(tipring_testing::seeded(256))]

    #[test]
    fn no_words_panic_and_text_is_the_callers_own(
        said in "((my name is|under|at|May|the|3rd|7|twenty|tomorrow|tonight|morning|pm|for|not|to|item is|Émile|a@b.co|\\PC{1,3})[ ,.]{1,2}){0,12}",
    ) {
        let mut slots = BOOKING.to_vec();
        slots.extend([("phone", Phone), ("email", Email), ("day", Text), ("item", Text)]);
        for value in &values(&slots, &[("When, and what name?", &said)])[6..] {
            prop_assert!(value == "-" || said.contains(value.as_str()), "{value}");
        }
        summary(&call(&[("", &said)]));
    }
}
