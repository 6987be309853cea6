//! Tests of English text normalisation, as tables of written and spoken text.

use proptest::prelude::*;

use super::*;

fn cut(text: &str) -> Vec<String> {
    pieces(text, &Lexicon::default())
}

/// Each line is the written text, an arrow, and its words.
fn assert_spoken(table: &str) {
    let rows = table
        .lines()
        .filter_map(|line| line.trim().split_once(" => "));
    let wrong: Vec<_> = rows
        .map(|(written, wanted)| (written, wanted, cut(written).join(" ")))
        .filter(|(_, wanted, spoken)| wanted != spoken)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn office_shorthand_keeps_its_meaning() {
    assert_spoken(
        "<5 days, >10, ~20 => under five days, over ten, about twenty
        A fee of .5% or 50¢ => A fee of point five percent or fifty cents
        Closed 12/25, open 10-2 Sat. => Closed December twenty fifth, open ten to two Saturday.
        w/ or w/o, N/A => with or without, not applicable
        12 N. Main St, Springfield, IL 62704 => twelve North Main Street, Springfield, Illinois, six two seven zero four
        P.O. Box 12, 4 Elm Ave NW => P O Box twelve, four Elm Avenue Northwest
        Call 1-800-FLOWERS => Call one, eight zero zero, flowers
        8x10, 3x daily, 2:1 => eight by ten, three times daily, two to one
        72°F in 90 sq ft => seventy two degrees Fahrenheit in ninety square feet
        Phase II, v2.1, 1st-3rd => Phase two, version two point one, first to third
        2 p.m. EST => two P M E S T
        policy no. 88213 => policy number eight eight two one three",
    );
}

#[test]
fn phone_numbers_and_codes_go_digit_by_digit() {
    assert_spoken(
        "555-0123 => five five five, zero one two three
        (415) 555-0123. => four one five, five five five, zero one two three.
        415.555.0123 => four one five, five five five, zero one two three
        4155550123 => four one five, five five five, zero one two three
        1-800-555-0100 => one, eight zero zero, five five five, zero one zero zero
        +44 20 7946 0958 => plus four four, two zero, seven nine four six, zero nine five eight
        +14155550123 => plus one, four one five, five five five, zero one two three
        Dial ext. 200 or x7001 => Dial extension two zero zero or extension seven zero zero one
        Your code is 2019. => Your code is two zero one nine.
        Order #1200 => Order number one two zero zero
        Call 911. => Call nine one one.
        AB12C => A B one two C
        Suite 4B => Suite four B
        Press 1 or *, then #. => Press one or star, then pound.",
    );
}

#[test]
fn money_and_quantities() {
    assert_spoken(
        "$12.50 => twelve dollars and fifty cents
        $1, £0.01 or 3.5 € => one dollar, one penny or three euros and fifty cents
        $1,250.00 => one thousand two hundred fifty dollars
        $1.5 million => one point five million dollars
        $10-20/hr => ten to twenty dollars per hour
        $10-$20 => ten dollars to twenty dollars
        -$5 => minus five dollars
        3.14 or 12.5% => three point one four or twelve point five percent
        10-15 mins => ten to fifteen minutes
        1250 people => one thousand two hundred fifty people
        order 500 boxes => order five hundred boxes
        the 1st, 22nd and 40th => the first, twenty second and fortieth
        1 1/2 or 3/4, 24/7 => one and one half or three quarters, twenty four seven
        a 30-day wait, 5kg => a thirty day wait, five kilograms",
    );
}

#[test]
fn dates_and_times() {
    assert_spoken(
        "8:00 or 8:05 => eight o'clock or eight oh five
        09:00-17:30 => nine A M to five thirty P M
        9am - 5 p.m. on Friday => nine A M to five P M on Friday
        At 5 p.m. We close. => At five P M. We close.
        Mon-Fri, 9-5 => Monday to Friday, nine to five
        2027-01-04 => January fourth, twenty twenty seven
        2027-01-04T14:30:00 => January fourth, twenty twenty seven, at two thirty P M
        3/15/2005 or 15/3/1999 => March fifteenth, two thousand five or March fifteenth, nineteen ninety nine
        Jan. 4, 2027 => January fourth, twenty twenty seven
        on 21 March 1905 => on the twenty first of March nineteen oh five
        2020-2027, the 1990s => twenty twenty to twenty twenty seven, the nineteen nineties
        Jan may 2 => Jan may two",
    );
}

#[test]
fn lists_and_ranges_are_read_alike_throughout() {
    assert_spoken(
        "Closed 12/24-12/26 => Closed December twenty fourth to December twenty sixth
        Shut 12/24-12/26 => Shut December twenty fourth to December twenty sixth
        Closed 7/4 and 1/2 => Closed July fourth and January second
        1/4 or 1/2 => one quarter or one half
        Dial 999 or 112 or 988 => Dial nine nine nine or one one two or nine eight eight
        Room 101 or 102 => Room one zero one or one zero two
        9.30-17.00 => nine thirty A M to five P M
        9.30-5.30pm => nine thirty to five thirty P M
        9.30-17.00 euros => nine point three zero to seventeen point zero zero euros
        M-F 9-5 => Monday to Friday nine to five
        A-M-F => A M F
        1200 St. John St. => one thousand two hundred Saint John Street.
        On 5th St. We deliver. => On fifth Street. We deliver.",
    );
}

#[test]
fn addresses_and_abbreviations() {
    assert_spoken(
        "jo.lee7@example.com. => jo dot lee seven, at example dot com.
        https://www.example.org/help-me => W W W dot example dot org, slash help dash me
        See Dr. Lee at 12 Elm Dr. Thanks. => See Doctor Lee at twelve Elm Drive. Thanks.
        Mrs. Ng is on Main St. in St. Louis => Missus Ng is on Main Street in Saint Louis
        Ask for Mary J. Blake => Ask for Mary J Blake
        Acme Inc. is in the U.S. => Acme Incorporated is in the U S.
        Tea & cake, e.g. scones => Tea and cake, for example scones
        No. I said no. 5 is wrong => No. I said no. five is wrong",
    );
}

#[test]
fn markup_and_phoneme_codes_are_harmless() {
    assert_spoken(
        "[[h@loU]] => h at loU
        <speak>Hi <b>you</b></speak> => Hi you
        **Bold** and [a link](http://example.com/x) => Bold and a link
        Great 👍🏽!!! => Great!
        José’s “café” (upstairs) => José's café, upstairs,",
    );
    assert_eq!(cut("a\0b\u{1}5\n\nc"), ["a b five.", "c"]);
    assert_eq!(cut("# Hours\n- Open\n- Shut"), ["Hours.", "Open.", "Shut."]);
    assert!(cut(" ... 🙂 ").is_empty());
}

#[test]
fn the_lexicon_respells_whole_words() {
    let json = r#"{"Dr. Ng":"Doctor Ing","IT":"I T","Siobhán":"Shivawn"}"#;
    let lexicon: Lexicon = serde_json::from_str(json).unwrap();
    assert_eq!(
        pieces("SIOBHÁN's in IT, and it is Dr. Ng, not Siobhána.", &lexicon),
        [
            "Shivawn's in I T,",
            "and it is Doctor Ing,",
            "not Siobhána."
        ]
    );
    assert_eq!(serde_json::to_string(&lexicon).unwrap().len(), json.len());
}

#[test]
fn a_value_leaves_the_other_clauses_alone() {
    for value in [
        "zzvaluezz",
        "Maria",
        "555-0123",
        "5 p.m",
        "Acme Inc",
        "J",
        "a, b",
        "",
    ] {
        let pieces = cut(&format!("Hello. Thanks {value}. Sales, or support?"));
        assert_eq!(pieces[0], "Hello.");
        assert_eq!(
            pieces[pieces.len() - 2..],
            ["Sales,", "or support?"],
            "{value}"
        );
    }
}

proptest! {
    #![proptest_config(tipring_testing::seeded(2000))]

    #[test]
    fn any_text_gives_bounded_pieces_of_plain_words(
        text in r"(\PC|[ 0-9]{1,30}|[a-z ]{1,90}|[-.,:/$€+()#*@'\[\]<>\n]{1,3}|Jan|pm|Dr|th|www\.){0,24}"
    ) {
        for piece in cut(&text) {
            prop_assert!(piece.chars().count() <= MAX_PIECE_CHARS, "{piece}");
            let words = piece.strip_suffix(CLAUSE_MARKS).unwrap_or(&piece);
            let plain = |c: char| !c.is_ascii() || c.is_ascii_alphabetic() || " '".contains(c);
            prop_assert!(!words.is_empty() && words.chars().all(plain), "{piece}");
        }
    }
}

#[test]
fn what_offices_write_is_spoken_as_people_read_it() {
    let rows = include_str!("offices.txt")
        .lines()
        .map(|row| row.split_once(" => ").unwrap());
    let wrong: Vec<_> = rows
        .map(|(written, wanted)| {
            (
                written,
                wanted,
                cut(written)
                    .join(" ")
                    .replace(CLAUSE_MARKS, "")
                    .to_lowercase(),
            )
        })
        .filter(|(_, wanted, spoken)| wanted != spoken)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn dates_and_keys_are_read_as_in_the_sites_country() {
    let mut lexicon = Lexicon::default();
    (lexicon.day_first, lexicon.says_hash) = (true, true);
    assert_eq!(
        pieces("Closed 3/4 and 01/05/2027. Press #.", &lexicon).join(" "),
        "Closed April third and May first, twenty twenty seven. Press hash."
    );
}

#[test]
fn a_pronunciation_is_read_or_refused_with_its_reason() {
    let read = |text| {
        let entries = Lexicon::read_lines(text)?;
        Lexicon::check(entries.iter().copied()).map(|()| entries)
    };
    for line in [
        "Siobhan: Shi-vawn",
        "Siobhan = Shi-vawn",
        " Siobhan=Shi-vawn\r",
        "Siobhan -> Shi-vawn",
        "Siobhan\tShi-vawn",
        "Siobhan - Shi-vawn",
    ] {
        assert_eq!(read(line), Ok(vec![("Siobhan", "Shi-vawn")]));
    }
    for (text, reason) in [
        ("Siobhan Shivawn", "does not say how"),
        ("Siobhan =", "does not say how"),
        ("= Shivawn", "no written word"),
        ("Niamh: Neev, Siobhan: Shivawn", "a line of its own"),
        ("Xu - Shoo, Ng - Ing", "a line of its own"),
        ("Xu -> Shoo Ng -> Ing", "a line of its own"),
        ("Niamh: Neev\nniamh: Nee-uv", "two pronunciations"),
        ("Siobhan: ʃɪˈvɔːn", "phonetic"),
    ] {
        assert!(read(text).unwrap_err().contains(reason), "{text}");
    }
}

#[test]
fn a_slash_between_words_is_a_pause() {
    assert_eq!(
        cut("Cash/check and/or card"),
        ["Cash,", "check and or card"]
    );
}
