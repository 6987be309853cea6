//! Finds the names that go stale when the directory changes, and what each has been renamed to.

use super::person::comparison_key;
use super::{Directory, ON_CALL, OPERATOR, Person, ways_to_name};

/// A name, role or number that no longer reaches the person whom it reached.
#[derive(Clone, Debug)]
pub struct StaleName {
    pub person: i64,
    /// The name that reaches them now, if there is one.
    pub renamed: Option<String>,
}

impl Directory {
    /// Of a name, role, department, extension, number or email address, if this directory becomes `after`.
    /// `None` if it still reaches that person, or another in the same role or department, or stood for nobody.
    pub fn stale_name(
        &self,
        written: &str,
        is_dialled: bool,
        after: &Directory,
    ) -> Option<StaleName> {
        let person = self.find(written).or_else(|| self.with_email(written))?;
        let is_written = |text: &String| comparison_key(text) == comparison_key(written);
        let is_name = ways_to_name(person).iter().any(is_written);
        let mut groups = person.roles.iter().chain(&person.department);
        let is_group = !is_name && groups.any(is_written);
        let is_as_good = |other: &Person| {
            let has_lost_phone = is_dialled && person.phone().is_some() && other.phone().is_none();
            !has_lost_phone && (is_group || other.id == person.id)
        };
        let reached = after.find(written).or_else(|| after.with_email(written));
        if reached.is_some_and(is_as_good) {
            return None;
        }
        // A number or an address is used as it is written, whoever has it.
        let renamed = match is_group {
            true => self.new_group_name(written, after),
            false => after.label(person.id).filter(|_| is_name),
        };
        let renamed = renamed.filter(|name| after.find(name).is_some_and(is_as_good));
        Some(StaleName {
            person: person.id,
            renamed: renamed.map(str::to_owned),
        })
    }

    fn with_email(&self, written: &str) -> Option<&Person> {
        let is_theirs = |email: &String| email.eq_ignore_ascii_case(written);
        let people = written.contains('@').then_some(&self.people)?;
        people
            .iter()
            .find(|person| person.email.as_ref().is_some_and(is_theirs))
    }

    /// The one new name that all who stay of a role or department have in its place, if it stands for one of them.
    fn new_group_name<'a>(&self, written: &str, after: &'a Directory) -> Option<&'a str> {
        // tipring itself uses these two, so another word is another role.
        let is_fixed = |name| {
            [OPERATOR, ON_CALL]
                .map(comparison_key)
                .contains(&comparison_key(name))
        };
        let successor = |(old, new): (&Person, &'a Person)| match old.has_role(written) {
            true => match Vec::from_iter(new.roles.iter().filter(|role| !old.has_role(role)))[..] {
                [only] => Some(only.as_str()),
                _ => None,
            },
            false => new.department.as_deref(),
        };
        let staying = self
            .find_all(written)
            .filter_map(|old| Some((old, after.person(old.id)?)));
        let names: Vec<&str> = staying.map(successor).collect::<Option<_>>()?;
        let name = *names.first()?;
        let reached = after.find(name)?.id;
        let is_rename = names.iter().all(|other| comparison_key(other) == comparison_key(name))
            && self.find_all(written).any(|old| old.id == reached)
            // To join others who have that name already is a move, and their callers want something else.
            && self.find_all(name).next().is_none()
            && !is_fixed(written)
            && !is_fixed(name);
        is_rename.then_some(name)
    }
}
