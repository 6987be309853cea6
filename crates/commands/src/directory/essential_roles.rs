//! Keeps the operator and on-call roles filled through an import, so that callers who press 0, or are urgent, reach somebody.

use tipring_site::{ON_CALL, OPERATOR, Person};

use super::matching::MatchedRow;

/// Staff lists seldom know of these roles, so each stays where it is unless the file gives it to somebody.
/// `absent` are the entries that no row matches. Returns those of them who must stay.
pub(super) fn keep<'a>(
    rows: &mut [MatchedRow],
    given: &[Person],
    absent: &[&'a Person],
) -> Vec<&'a Person> {
    let mut kept: Vec<&Person> = Vec::new();
    for role in [OPERATOR, ON_CALL] {
        let mut pairs = given.iter().zip(&*rows);
        if pairs.any(|(row, (person, _))| row.has_role(role) && person.phone().is_some()) {
            continue;
        }
        let give = |person: &mut Person| {
            person
                .roles
                .extend((!person.has_role(role)).then(|| role.to_owned()))
        };
        for (person, before) in &mut *rows {
            if let Some(before) = before.filter(|before| before.has_role(role)) {
                give(person);
                if person.phone().is_none() {
                    (person.extension, person.number) =
                        (before.extension.clone(), before.number.clone());
                }
            }
        }
        for holder in absent.iter().filter(|it| it.has_role(role)) {
            // The same phone still rings, and the file says who answers it now.
            let has_phone =
                |person: &Person| holder.phone().is_some() && person.phone() == holder.phone();
            match rows.iter_mut().find(|(person, _)| has_phone(person)) {
                Some((person, _)) => give(person),
                None if kept.contains(holder) => {}
                None => kept.push(holder),
            }
        }
    }
    // The same roles in another order are no change.
    for (person, before) in rows {
        if let Some(before) = before.filter(|it| it.roles.len() == person.roles.len())
            && before.roles.iter().all(|role| person.has_role(role))
        {
            person.roles.clone_from(&before.roles);
        }
    }
    kept
}
