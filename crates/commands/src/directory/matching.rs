//! Matches the people in an imported file to the directory's entries, so that each keeps their id.

use std::collections::HashMap;

use tipring_language::fold;
use tipring_site::Person;

/// A row's person as they would be stored, and the entry that they replace.
pub(super) type MatchedRow<'a> = (Person, Option<&'a Person>);

/// Gives a text that two entries for one person share.
type MatchKey<'a> = &'a dyn Fn(&Person) -> Option<String>;

/// Pairs each of `wanted` with the entry that is the same person, and gives the unmatched entries too.
/// `merge` combines a person with their entry.
pub(super) fn match_people<'a>(
    wanted: &[Person],
    known: &'a [Person],
    merge: impl Fn(Person, &Person) -> Person,
) -> (Vec<MatchedRow<'a>>, Vec<&'a Person>) {
    let mut known: Vec<Option<&Person>> = known.iter().map(Some).collect();
    let mut matches: Vec<Option<&Person>> = vec![None; wanted.len()];
    let first_name = |person: &Person| fold(person.name.split(' ').next().unwrap_or_default());
    let name = |person: &Person| person.identity()[0].clone();
    let email = |person: &Person| person.email.as_deref().map(str::to_lowercase);
    // The most certain key is first. An address or an extension alone is no key: it may have passed to a
    // successor, who must not get the account and the PIN as well.
    let keys: [MatchKey; 6] = [
        &|it| Some(format!("{}\n{}", name(it), email(it)?)),
        &|it| Some(it.identity().join("\n")),
        &|it| Some(format!("{}\n{}", name(it), it.extension.as_ref()?)),
        &|it| Some(it.identity()[..2].join("\n")),
        &|it| Some(name(it)),
        &|it| Some(format!("{}\n{}", first_name(it), email(it)?)),
    ];
    for key in keys {
        let mut holders: HashMap<String, [Vec<usize>; 2]> = HashMap::new();
        let rows = wanted
            .iter()
            .zip(&matches)
            .map(|(row, entry)| entry.is_none().then_some(row));
        for (side, people) in [rows.collect(), known.clone()].into_iter().enumerate() {
            for (at, person) in people.into_iter().enumerate() {
                if let Some(key) = person.and_then(key) {
                    holders.entry(key).or_default()[side].push(at);
                }
            }
        }
        for [rows, entries] in holders.into_values() {
            if let ([row], [entry]) = (&rows[..], &entries[..]) {
                matches[*row] = known[*entry].take();
            }
        }
    }
    let matched = wanted
        .iter()
        .cloned()
        .zip(matches)
        .map(|(row, entry)| match entry {
            Some(before) => (merge(row, before), entry),
            None => (row, None),
        });
    (matched.collect(), known.into_iter().flatten().collect())
}
