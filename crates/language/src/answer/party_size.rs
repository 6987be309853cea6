//! Adds up a party that is listed and not counted: "me and my two sisters" is 3.

use crate::words::{self, Word, Words};

const SPEAKER: &str = "me myself";
const LINKS: &str = "and plus with";
const ONE_PERSON: &str = "wife husband partner spouse girlfriend boyfriend son daughter child kid baby toddler infant boy \
    girl mother mom mum father dad parent sister brother sibling cousin aunt uncle niece nephew grandchild grandson \
    granddaughter friend mate colleague coworker boss client adult senior student guest person other";
const MANY_PEOPLE: &str = "children grandchildren babies family";

/// What one item of the list adds to the total.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Speaker,
    People(u32),
    /// A figure that does not say who: an addend after "me and", and otherwise the total.
    Figure(u32),
    Uncounted,
    Other,
}

/// The size of the party in words whose numbers are figures. `None` if they list no party, and
/// `Some(None)` if it cannot be added up.
pub fn size(words: &[Word]) -> Option<Option<u32>> {
    let stretches: Vec<&[Word]> = words
        .chunk_by(|_, next| !(next.is(LINKS) || next.starts_clause() && next.gap.contains(' ')))
        .collect();
    let is_joined = |at: usize| stretches.get(at).is_some_and(|it| it[0].is(LINKS));
    let mut parts = Vec::new();
    let mut total = None;
    for (at, stretch) in stretches.iter().enumerate() {
        // "My sister and I would like a table", but not "two, and I would like a table".
        let is_subject = is_joined(at)
            && stretch.is_at(1, "i")
            && matches!(parts.last(), Some(Part::People(_) | Part::Uncounted))
            && (stretch.len() == 2 || words::contains(stretches[at - 1], "my"));
        let is_linked = is_joined(at) || is_joined(at + 1);
        match part(stretch) {
            _ if is_subject => parts.push(Part::Speaker),
            Part::Figure(count) if !is_linked || words::contains(stretch, "of us, total") => {
                total = Some(count)
            }
            // "Me and two bags".
            Part::Other if is_joined(at) && parts.last() == Some(&Part::Speaker) => {
                parts.push(Part::Uncounted)
            }
            Part::Other => {}
            part => parts.push(part),
        }
    }
    if !parts.contains(&Part::Speaker) {
        parts.retain(|part| !matches!(part, Part::Figure(_)));
    }
    let count = |part: &Part| match part {
        Part::Speaker => Some(1),
        Part::People(count) | Part::Figure(count) => Some(*count),
        Part::Uncounted | Part::Other => None,
    };
    (parts.len() > 1).then(|| total.or_else(|| parts.iter().map(count).sum()))
}

fn part(words: &[Word]) -> Part {
    let is_many = |word: &Word| {
        let single = word.text.strip_suffix('s');
        word.is(MANY_PEOPLE) || ONE_PERSON.split(' ').any(|one| Some(one) == single)
    };
    let who = |words: &[Word]| {
        let found = words
            .iter()
            .find(|word| word.is(ONE_PERSON) || is_many(word));
        found.map(is_many)
    };
    let Some(at) = words.iter().position(Word::is_figure) else {
        return match who(words) {
            Some(true) => Part::Uncounted,
            Some(false) => Part::People(1),
            None if words.has(SPEAKER) => Part::Speaker,
            None => Part::Other,
        };
    };
    let Ok(count) = words[at].text.parse::<u16>().map(u32::from) else {
        return Part::Other;
    };
    let rest = words::after_leading(
        &words[at + 1..],
        "more, of my, of our, little, young, small",
    );
    match rest.first() {
        None => Part::Figure(count),
        Some(next) if next.is("people of in total altogether please") => Part::Figure(count),
        Some(_) if who(&rest[..1]).is_some() => Part::People(count),
        Some(_) => Part::Other,
    }
}
