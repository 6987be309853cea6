//! One person's addition, edit or removal, with its effects on flows and messages, and its text for the shell.

use tipring_site::Person;

use super::matching::MatchedRow;
use crate::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum ChangeKind {
    #[default]
    Added,
    Changed,
    Removed,
    /// They are not in the file, but the site needs their role.
    Kept,
}

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct PersonChange {
    pub(super) change: ChangeKind,
    pub(super) person: Person,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Person>,
    /// How many of their messages have passed to somebody else.
    pub(super) messages: usize,
    /// The saved flows that no longer reach them.
    pub(super) flows: Vec<String>,
    /// The saved flows that get a new version, with their new name.
    pub(super) followed: Vec<String>,
    /// Those of `followed` that have the old name in other text too.
    pub(super) mentions: Vec<String>,
    /// The tables in which a flow looks them up by words that no longer reach them.
    pub(super) tables: Vec<String>,
}

impl PersonChange {
    /// An addition, if there is nobody `before`.
    pub(super) fn new(person: Person, before: Option<Person>) -> PersonChange {
        PersonChange {
            change: before
                .as_ref()
                .map_or(ChangeKind::Added, |_| ChangeKind::Changed),
            person,
            before,
            ..PersonChange::default()
        }
    }

    pub(super) fn removal(person: Person) -> PersonChange {
        PersonChange {
            change: ChangeKind::Removed,
            ..PersonChange::new(person, None)
        }
    }

    /// A change for each row that differs from its entry, and a removal for each of `absent`.
    pub(super) fn all(rows: Vec<MatchedRow>, absent: &[&Person]) -> Vec<PersonChange> {
        let differing = rows
            .into_iter()
            .filter(|(person, before)| Some(person) != *before);
        let saved = differing.map(|(person, before)| PersonChange::new(person, before.cloned()));
        let removed = absent.iter().map(|it| PersonChange::removal((*it).clone()));
        saved.chain(removed).collect()
    }

    pub fn affects_flows(&self) -> bool {
        !self.flows.is_empty() || !self.followed.is_empty() || !self.tables.is_empty()
    }

    /// What it does to flows and messages, on lines that go under the person's.
    pub(super) fn effects(&self) -> String {
        let passed = Vec::from_iter((self.messages > 0).then(|| self.messages.to_string()));
        let broken = match self.change {
            ChangeKind::Removed => "flows that need an edit, as they name them",
            ChangeKind::Added => "flows that need an edit, as they name a namesake",
            _ => "flows that need an edit, as they no longer reach them",
        };
        let lists = [
            ("messages passed on", &passed),
            ("flows that follow, as a new version", &self.followed),
            (
                "flows with the old name still in their other text",
                &self.mentions,
            ),
            (broken, &self.flows),
            (
                "tables that need an edit, as a flow takes their old name from them",
                &self.tables,
            ),
        ];
        let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
        String::from_iter(lists.map(|(what, items)| format!("\n    {what}: {}", items.join(", "))))
    }

    pub fn line(&self, is_made: bool) -> String {
        let [made, planned] = match self.change {
            ChangeKind::Added => ["added", "add"],
            ChangeKind::Changed => ["changed", "change"],
            ChangeKind::Removed => ["removed", "remove"],
            ChangeKind::Kept => ["kept", "keep"],
        };
        let detail = match &self.before {
            Some(before) => format!("\n    from: {}", describe(before)),
            None if self.change == ChangeKind::Kept => {
                "\n    not in the file, which gives their role to nobody else".to_owned()
            }
            None => String::new(),
        };
        let verb = if is_made { made } else { planned };
        format!("{verb}  {}{detail}", describe(&self.person)) + &self.effects()
    }
}

pub(super) fn describe(person: &Person) -> String {
    let list = |items: &[String]| (!items.is_empty()).then(|| items.join(", "));
    let parts = [
        Some(person.name.clone()),
        list(&person.nicknames).map(|names| format!("({names})")),
        person.department.clone(),
        person.extension.as_ref().map(|digits| format!("x{digits}")),
        person.number.clone(),
        person.email.clone(),
        list(&person.roles).map(|roles| format!("[{roles}]")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}
