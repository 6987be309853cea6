//! Tests of each kind of answer: parsing, keys, completeness and read-back.

mod dates_and_times;

use jiff::civil::{date, time};
use proptest::prelude::*;

use crate::AnswerKind::*;
use crate::{AnswerKind, Completeness, Expect, Prefer, Recognition};

/// A question asked on Monday the 4th of January 2027.
fn expect(kind: AnswerKind) -> Expect {
    Expect {
        kind,
        today: date(2027, 1, 4),
        now: time(10, 5, 0, 0),
        ..Expect::default()
    }
}

fn choosing(kind: AnswerKind, choices: &[&str]) -> Expect {
    Expect {
        choices: choices.iter().map(|choice| (*choice).to_owned()).collect(),
        ..expect(kind)
    }
}

/// Checks lines of `what is said => value`, where `-` is no value.
#[track_caller]
fn reads(expect: &Expect, table: &str) {
    let wrong = table.lines().filter_map(|line| {
        let (said, value) = line.trim().split_once(" => ").unwrap();
        let reading = expect.read(&Recognition::typed(said));
        let read = reading.value.as_deref().unwrap_or("-");
        (read != value || reading.sure != (value != "-")).then(|| format!("{said}: {reading:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), Vec::<String>::new());
}

fn ending(expect: &Expect, said: &str) -> Completeness {
    expect.read(&Recognition::typed(said)).completeness
}

#[test]
fn yes_no_follows_the_last_word_and_leaves_doubt_alone() {
    reads(
        &expect(YesNo),
        "Yes. => yes
        Um, yeah, go on then. => yes
        No, wait, yes. => yes
        Yes, no problem. => yes
        Sure, why not? => yes
        Uh-huh. => yes
        It is. => yes
        Yes, I have no allergies. => yes
        Okay, no. => no
        Absolutely not. => no
        That isn't quite right. => no
        I don't think so. => no
        No, that's fine. => no
        No idea. => -
        I'm really not too sure. => -
        Yes, well, maybe. => -
        Good morning. => -
        Bananas. => -",
    );
}

#[test]
fn digits_are_read_as_people_say_them() {
    reads(
        &expect(Digits),
        "Um, it's double five oh nine. => 5509
        twenty-one forty => 2140
        4, 0, 7. => 407
        one two three, sorry, one two four => 124
        Oh, I don't have it. => -",
    );
    reads(
        &Expect {
            length: Some(4),
            ..expect(Digits)
        },
        "0123 => 0123\n123 => -\n12345 => -",
    );
}

#[test]
fn phone_numbers_survive_corrections_and_other_figures() {
    reads(
        &expect(Phone),
        "It's (202) 555-0143. => 2025550143
        one eight hundred five five five oh one double two => 18005550122
        555-0143, sorry, 0148 => 5550148
        555 01, no, 202 555 0143 => 2025550143
        Call 555-0143 after 5. => 5550143
        555 => -",
    );
    reads(
        &Expect {
            country: tipring_signal::Country::Us,
            ..expect(Phone)
        },
        "202 555 01 => -",
    );
}

#[test]
fn this_number_is_the_one_that_the_line_gave() {
    reads(
        &Expect {
            caller_number: Some("+12025550143".into()),
            ..expect(Phone)
        },
        "The one I'm calling from. => 12025550143
        Just use this number, please. => 12025550143
        Not this number, 555 0199. => 5550199
        Don't use this number. => -
        You can't reach me on this one. => -
        This number is 555 => -
        I'm calling from Acme. => -",
    );
    reads(&expect(Phone), "This number. => -");
}

#[test]
fn numbers_take_scales_fractions_and_signs() {
    reads(
        &expect(Number),
        "two thousand three hundred and five => 2305
        About $1,250.50. => 1250.5
        minus three point one four => -3.14
        two and a half => 2.5
        1.5 million => 1500000
        four, no, five of us => 5
        a dozen => 12
        one point two five million => 1250000
        half a million => 500000
        On May 17 for 3 people => 3
        one fifth => -
        lots => -",
    );
}

#[test]
fn people_who_are_listed_are_added_up() {
    reads(
        &expect(Number),
        "me and my two sisters => 3
        just me and my wife => 2
        myself plus three => 4
        My seven kids and I need a table => 8
        me, my husband and two of our friends => 4
        two adults and a child => 3
        four people, me and my three kids => 4
        me and my parents, so three of us => 3
        two, and I need a high chair => 2
        four people and two are children => 4
        just me => 1
        me and my sisters => -
        me and two dogs => -",
    );
}

#[test]
fn the_pronoun_one_is_no_figure() {
    for kind in [Number, Digits, Time, Date] {
        reads(
            &expect(kind),
            "one moment please => -
            Hang on a second. => -
            I don't have one => -
            no one => -
            which one? => -",
        );
    }
    reads(
        &expect(Number),
        "just the one => 1
        No, one. => 1
        two, make that one => 1
        I have one => 1
        one minute => 1",
    );
    reads(
        &expect(Digits),
        "one second, it's 4 5 6 7 => 4567\nno one two three => 123",
    );
    reads(&expect(Time), "the one o'clock => 13:00");
    reads(
        &expect(Phone),
        "my old number was 415 555 0111, the new one is 415 555 0122 => 4155550122
        the new one is one eight hundred 555 0122 => 18005550122",
    );
}

#[test]
fn corrections_and_asides_leave_what_was_meant() {
    reads(
        &expect(Email),
        "jo dot lee at example dot com, no, at example dot org => jo.lee@example.org
        jo at example dot com, sorry, dot org => -
        jo at example dot com, sorry about that => jo@example.com
        ann lee all one word at example dot com => annlee@example.com
        ann lee, no spaces, at example dot com => annlee@example.com
        lowercase@example.com => lowercase@example.com",
    );
    reads(
        &expect(Spelling),
        "S M I, no, Y, T H => SMYTH
        B E L, no, D E L L => DELL
        A B C, no, X Y Z => XYZ",
    );
    reads(
        &expect(Number),
        "a couple hundred => 200
        a couple of thousand => 2000
        a few hundred => -",
    );
}

#[test]
fn names_lose_their_wrapping() {
    reads(
        &expect(Name),
        "Maria. => Maria
        Hi, um, my name is José García and I need help. => José García
        this is anne-marie o'Neill speaking => Anne-Marie O'Neill
        Will May => Will May
        It's Jon Smith, that's S-M-Y-T-H. => Jon Smyth
        Tom, sorry, Tim. => Tim
        My first name is Ann and my last name is Lee. => Ann Lee
        Ann, last name Lee. => Ann Lee
        A-N-N ST-O-N-E => Ann Stone
        Ana Sales => Ana Sales
        Table for 4. => -
        Next Thursday, please. => -
        I'd rather not say. => -
        Do you need it? => -
        My name is => -",
    );
    reads(
        &Expect {
            hints: vec!["Sara Philips".into()],
            ..expect(Name)
        },
        "Sarah Phillips => Sara Philips\nSam Phillips => Sam Phillips",
    );
}

#[test]
fn spellings_and_addresses_are_put_together() {
    reads(
        &expect(Spelling),
        "It's D as in boy, E, double L. => BELL
        alpha tango seven O => AT7O
        K-A-T, sorry, Y => KAY
        I don't know how you spell it => -",
    );
    reads(
        &expect(Email),
        "It's jo dot lee at example dot com, thanks. => jo.lee@example.com
        ok_1@example.co.uk => ok_1@example.co.uk
        J-O seven at example.org. => jo7@example.org
        jo at example => -",
    );
}

#[test]
fn choices_come_back_in_the_authors_spelling() {
    reads(
        &choosing(Text, &["Sales", "Technical support", "Not sure"]),
        "sales, please => Sales
        Support. => Technical support
        Not sales, support. => Technical support
        I'm not sure => Not sure
        I don't want sales => -
        the weather => -",
    );
    reads(
        &choosing(Text, &["red", "blue", "2"]),
        "red or blue => -\nTwo. => 2",
    );
    reads(&choosing(Digits, &["1", "20"]), "twenty => 20\nthree => -");
}

#[test]
fn scores_rescue_a_short_answer_and_doubt_asks_for_a_read_back() {
    let heard = |text: &str, score| Recognition {
        text: text.into(),
        confidence: 0.2,
        finished: 0.9,
        scores: vec![("no".into(), score)],
    };
    assert_eq!(
        expect(YesNo).read(&heard("Know.", 0.3)).value.as_deref(),
        Some("no")
    );
    assert_eq!(expect(YesNo).read(&heard("Go.", 0.001)).value, None);
    let faint = |text| Recognition {
        confidence: 0.1,
        ..heard(text, 0.0)
    };
    assert!(!expect(YesNo).read(&faint("That's fine.")).sure);
    assert!(expect(YesNo).read(&faint("Yes, that's fine.")).sure);
    assert!(!expect(Phone).read(&heard("555-0143", 0.0)).sure);
    assert!(expect(Text).read(&heard("Anything.", 0.0)).sure);
}

#[test]
fn a_name_is_read_back_if_it_was_doubtful_spelled_or_taken_for_other_words() {
    let is_sure = |text: &str, confidence| {
        let heard = Recognition {
            confidence,
            ..Recognition::typed(text)
        };
        expect(Name).read(&heard).sure
    };
    assert!(is_sure("Ann Lee.", 0.6));
    assert!(is_sure("Ann Lee, L-E-E.", 0.6));
    assert!(!is_sure("Ann Lee.", 0.2));
    assert!(!is_sure("Ann L-E-A.", 0.9));
    assert!(!is_sure("Build broccoli.", 0.9));
}

#[test]
fn endings_wait_for_what_is_unfinished() {
    let text = expect(Text);
    for said in [
        "I'd like to",
        "I lost my card and.",
        "It's about, um",
        "Let me see.",
    ] {
        assert_eq!(ending(&text, said), Completeness::Open, "{said}");
    }
    assert_eq!(ending(&text, "Hi, good morning."), Completeness::Trailing);
    assert_eq!(
        ending(&text, "Hello, this is Ann Lee."),
        Completeness::Trailing
    );
    assert_eq!(ending(&text, "Who should I talk to?"), Completeness::Likely);
    assert_eq!(ending(&expect(YesNo), "Yes."), Completeness::Whole);
    assert_eq!(ending(&expect(YesNo), "Yes, but"), Completeness::Open);
    let phone = Expect {
        country: tipring_signal::Country::Us,
        ..expect(Phone)
    };
    assert_eq!(ending(&phone, "202 555"), Completeness::Open);
    assert_eq!(ending(&phone, "555 0143"), Completeness::Likely);
    assert_eq!(ending(&phone, "202 555 0143"), Completeness::Whole);
}

#[test]
fn keys_end_when_no_more_can_belong() {
    let keyed = |expect: &Expect, keys| {
        let reading = expect.read_keys(keys);
        (
            reading.value.unwrap_or_default(),
            reading.completeness == Completeness::Whole,
        )
    };
    assert_eq!(keyed(&expect(YesNo), "2"), ("no".into(), true));
    assert_eq!(keyed(&expect(YesNo), "7"), (String::new(), true));
    assert_eq!(
        keyed(
            &Expect {
                max_length: Some(2),
                ..expect(Digits)
            },
            "0"
        ),
        ("0".into(), false)
    );
    assert_eq!(
        keyed(&choosing(Digits, &["1", "12"]), "1"),
        ("1".into(), false)
    );
    assert_eq!(
        keyed(&choosing(Text, &["1", "12"]), "3"),
        (String::new(), true)
    );
    assert_eq!(
        keyed(&expect(Date), "03041985"),
        ("1985-03-04".into(), true)
    );
    assert_eq!(keyed(&expect(Time), "930"), ("09:30".into(), true));
}

#[test]
fn values_are_read_back_in_a_form_that_can_be_checked() {
    assert_eq!(
        expect(Phone).read_back("2025550143"),
        "2 0 2, 5 5 5, 0 1 4 3"
    );
    assert_eq!(expect(Date).read_back("2027-01-22"), "Friday, January 22nd");
    assert_eq!(
        expect(Name).read_back_as_given("Jon Smyth", Some("Jon S-M-Y-T-H")),
        "Jon Smyth, S, M, Y, T, H"
    );
    assert_eq!(expect(Time).read_back("14:05"), "2:05 PM");
    assert_eq!(
        expect(Email).read_back("jo@ab.com"),
        "J, O, at A, B, dot com"
    );
}

const KINDS: [AnswerKind; 10] = [
    Text, YesNo, Digits, Phone, Number, Date, Time, Name, Spelling, Email,
];
const BABBLE: &str = "((double|oh|no|not|sorry|a|hundred|billion|twenty|first|may|at|dot|to|past|half|as in|in|days|\
    name is|one|or|except|doesnt work|last friday in|the day before|couple|last name|hours|ago|this number|christmas|point|[0-9]{1,22}|[a-zA-Z]|\\PC{1,3})[ ,.:'@-]{0,2}){0,12}";

proptest! {
    #![proptest_config(tipring_testing::seeded(600))]

    #[test]
    fn any_words_or_keys_give_a_well_formed_value_or_none(said in BABBLE, keys in "[0-9*#A-D]{0,17}") {
        for kind in KINDS {
            let expect = expect(kind);
            for value in [expect.read(&Recognition::typed(&said)), expect.read_keys(&keys)].into_iter().filter_map(|r| r.value) {
                let well_formed = match kind {
                    Digits | Phone => value.bytes().all(|b| b.is_ascii_digit()),
                    Number => value.parse::<f64>().is_ok(),
                    Date => value.parse::<jiff::civil::Date>().is_ok(),
                    Time => value.parse::<jiff::civil::Time>().is_ok(),
                    _ => true,
                };
                prop_assert!(well_formed && !expect.read_back(&value).is_empty(), "{kind:?} {value:?}");
            }
        }
        choosing(Text, &["a", "", "twenty one"]).read(&Recognition::typed(&said));
    }

    #[test]
    fn a_number_that_is_read_back_reads_as_itself(number in "[0-9]{7,15}") {
        let phone = expect(Phone);
        prop_assert_eq!(phone.read(&Recognition::typed(&phone.read_back(&number))).value, Some(number));
    }
}
