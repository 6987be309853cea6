//! Tests of question detection, chunking, and the wording of answers.

use proptest::prelude::*;

use super::*;
use crate::is_question;

fn reply(question: &str, answer: &str, asked: &str) -> String {
    Passage::pair(&[question.to_owned()], answer).spoken(&KnowledgeQuery::new(asked))
}

fn spoken(blocks: &[Block]) -> Vec<String> {
    let all = passages(blocks).into_iter();
    all.map(|passage| passage.spoken(&KnowledgeQuery::new("")))
        .collect()
}

#[test]
fn a_question_needs_no_mark() {
    for asked in [
        "I was wondering when you open",
        "um, do you take cards",
        "Hi, this is Ann. Where do I park",
        "you're open Saturday, right",
        "I'd like to know the price of a filling",
        "I'm coming by car so is there parking",
        "parking?",
    ] {
        assert!(is_question(asked), "{asked}");
    }
    for told in [
        "",
        "Hello?",
        "Will Smith",
        "have a nice day",
        "When I called yesterday nobody answered",
        "I need to cancel my appointment",
        "Can I speak to the manager?",
        "yes, that's right",
    ] {
        assert!(!is_question(told), "{told}");
    }
}

#[test]
fn a_yes_is_spoken_only_to_its_own_question() {
    let saturday = |asked| reply("Are you open on Saturday?", "Yes, until noon.", asked);
    assert_eq!(saturday("Hi, are you open Saturdays"), "Yes, until noon.");
    for other in [
        "Are you closed on Saturday?",
        "Aren't you open on Saturday?",
        "You're not open on Saturday, are you?",
        "Are you open on Sunday?",
        "Are you open on Saturday afternoon?",
        "When are you open on Saturday?",
    ] {
        assert_eq!(
            saturday(other),
            "We are open on Saturday, until noon.",
            "{other}"
        );
    }
    let needed = reply("Can I book ahead?", "Yes.", "Do I need to book ahead?");
    assert_eq!(needed, "You can book ahead.");
    let offered = reply("Do you take insurance?", "Yes.", "Do you offer insurance?");
    assert_eq!(offered, "We take insurance.");
}

#[test]
fn every_part_of_a_long_answer_keeps_its_question() {
    let said = spoken(&[
        Block::Heading(2, "Do you treat adults?".to_owned()),
        Block::Paragraph("Yes.".to_owned()),
        Block::Paragraph("A filling is $140.".to_owned()),
    ]);
    assert_eq!(
        said,
        [
            "We treat adults.",
            "Do you treat adults? A filling is $140."
        ]
    );
}

#[test]
fn a_turn_is_cut_into_whole_questions() {
    for (before, said, whole) in [
        (
            "",
            "When are you open and where do I park?",
            "When are you open?|where do I park?",
        ),
        (
            "",
            "Do you sell nuts and bolts?",
            "Do you sell nuts and bolts?",
        ),
        (
            "",
            "How are you? Do you do repairs? Can you help?",
            "Do you do repairs?",
        ),
        (
            "",
            "Is there parking, and is it free?",
            "Is there parking?|is parking free?",
        ),
        (
            "Are you open on Friday?",
            "And on Saturday?",
            "Are you open on Saturday?",
        ),
        (
            "How much is a filling for an adult?",
            "What about for a child?",
            "How much is a filling for a child?",
        ),
        (
            "What does a filling cost?",
            "And a crown?",
            "How much is a crown?",
        ),
        (
            "Do you do whitening?",
            "How much?",
            "How much is whitening?",
        ),
        (
            "Do you do whitening?",
            "Is it possible to park?",
            "Is it possible to park?",
        ),
        (
            "Do you do whitening?",
            "My tap drips, can you fix it?",
            "My tap drips, can you fix it?",
        ),
    ] {
        let inquiry = KnowledgeSearch {
            before: before.to_owned(),
            ..KnowledgeSearch::new(said)
        };
        let texts: Vec<String> = inquiry
            .queries()
            .into_iter()
            .map(|query| query.text)
            .collect();
        assert_eq!(texts.join("|"), whole);
    }
}

#[test]
fn an_answer_stands_alone_for_any_other_question() {
    for (question, answer, alone) in [
        ("Do you board pets?", "No.", "We do not board pets."),
        (
            "Can I bring my dog?",
            "No, you can't. Sorry!",
            "You cannot bring your dog. Sorry!",
        ),
        (
            "Is there parking?",
            "Yes, there is parking behind us.",
            "There is parking behind us.",
        ),
        (
            "Do you fix bikes?",
            "Yes we do, on Mondays.",
            "We fix bikes, on Mondays.",
        ),
        (
            "Do I need a referral?",
            "No referral is needed.",
            "No referral is needed.",
        ),
        ("Is parking free?", "Yes.", "Parking is free."),
        ("Do you see children?", "We do.", "We see children."),
        (
            "Is there a lift?",
            "Sorry, there isn't.",
            "There is not a lift.",
        ),
        ("Must I book?", "No.", "You need not book."),
        ("Can children come?", "They can't.", "Children cannot come."),
        (
            "Is the first visit free?",
            "It is free.",
            "The first visit is free.",
        ),
        (
            "How much is an adult's filling?",
            "A filling is $140.",
            "How much is an adult's filling? A filling is $140.",
        ),
        (
            "Does the bus stop there?",
            "No.",
            "To the question \"Does the bus stop there\", the answer is no.",
        ),
        ("When do you open?", "At 9.", "When do you open? At 9."),
    ] {
        assert_eq!(reply(question, answer, "something else"), alone);
    }
}

#[test]
fn a_long_paragraph_is_never_cut_before_a_qualification() {
    let filler =
        "Our friendly staff have served the town and the villages around for many happy years. ";
    for lead in 0..4 {
        let text = format!(
            "{}Delivery is free on every order from Dr. Lee's shop in the town centre, all year round. Sofas are excluded. {filler}{filler}",
            filler.repeat(lead)
        );
        let said = spoken(&[Block::Paragraph(text)]);
        assert!(said.len() > 1);
        assert!(
            said.iter()
                .any(|words| words.contains("Delivery is free") && words.contains("excluded"))
        );
    }
    let parted = ["Returns are free.", "However, sale goods are final."];
    let said = spoken(&parted.map(|text| Block::Paragraph(text.to_owned())));
    assert_eq!(said, [parted.join(" ")]);
}

#[test]
fn a_passage_keeps_the_headings_that_it_needs() {
    let heading = |level, text: &str| Block::Heading(level, text.to_owned());
    let text = |text: &str| Block::Paragraph(text.to_owned());
    let said = spoken(&[
        heading(1, "Acme"),
        heading(2, "North branch"),
        heading(3, "Hours"),
        text("Open 9 to 5."),
        heading(2, "Parking"),
        text("Parking is free."),
        text("We do not take:"),
        Block::Item("vans".to_owned()),
    ]);
    let expected = [
        "North branch, Hours: Open 9 to 5.",
        "Parking is free.",
        "Parking: We do not take: vans.",
    ];
    assert_eq!(said, expected);
}

#[test]
fn a_price_is_never_a_rows_subject() {
    let table = [["Price", "Job"], ["from $90", "New tap"]];
    let table = table.map(|row| row.map(str::to_owned).to_vec());
    assert_eq!(
        spoken(&[Block::Table(table.to_vec())]),
        ["New tap: price from $90."]
    );
}

#[test]
fn days_are_read_from_ranges() {
    assert_eq!(fact_kinds::days("Mon-Wed and on weekends"), 0b110_0111);
    assert_eq!(fact_kinds::days("Saturday through Monday"), 0b110_0001);
    assert_eq!(fact_kinds::days("money for sunglasses"), 0);
}

proptest! {
    #![proptest_config(tipring_testing::seeded(256))]

    #[test]
    fn no_text_panics_and_no_bare_yes_gets_through(
        question in "(Are|Do|Can|Is|é) (you|I|there|it)( [a-zé’,.?]{1,6}){0,4}\\??",
        rest in "( we do)?[ ,.!—](\\PC{0,12})",
        asked in "\\PC{0,30}",
    ) {
        let said = reply(&question, &format!("Yes{rest}"), &format!("not zzz {asked}"));
        prop_assert!(!said.starts_with("Yes"), "{said}");
        is_question(&asked);
        crate::DialogAct::of(&asked);
        for query in (KnowledgeSearch { before: question.clone(), ..KnowledgeSearch::new(&format!("and {asked}")) }).queries() {
            term_overlap::Overlap::new(&query, &Passage::pair(std::slice::from_ref(&question), &rest));
        }
        for passage in passages(&[Block::Heading(1, asked.clone()), Block::Paragraph(format!("{question} {rest}")), Block::Item(asked)]) {
            prop_assert!(!passage.keys().is_empty());
        }
    }
}
