//! What an import or a removal does to the directory, and to all that depends on it.

use std::collections::HashMap;

use anyhow::Context;
use serde::Serialize;

use super::affected_flows::AffectedFlows;
use super::essential_roles::MatchedRow;
use crate::Access;
use tipring_language::fold;
use tipring_site::Person;
use tipring_store::{Role, Store};

/// Something that two entries for one person share.
type MatchKey<'a> = &'a dyn Fn(&Person) -> Option<String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum PersonChangeKind {
    Added,
    Changed,
    Removed,
    /// They are not in the file, but the site needs their role.
    Kept,
}

/// What becomes of one person.
#[derive(Serialize)]
pub(crate) struct PersonChange {
    pub(super) change: PersonChangeKind,
    pub(super) person: Person,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Person>,
    /// How many of their messages have passed to somebody else.
    messages: usize,
    /// The saved flows that no longer reach them.
    pub(super) flows: Vec<String>,
    /// Those that get a new version, with their new name.
    pub(super) followed: Vec<String>,
    /// Those of them that have the old name in other text too.
    pub(super) mentions: Vec<String>,
    /// The tables in which a flow looks them up by words that no longer reach them.
    pub(super) tables: Vec<String>,
}

/// Each of `wanted` with the entry that is the same person, and the entries that are left.
/// `over` lays a person over their entry.
pub(super) fn match_people<'a>(
    wanted: &[Person],
    known: &'a [Person],
    over: impl Fn(Person, &Person) -> Person,
) -> (Vec<MatchedRow<'a>>, Vec<&'a Person>) {
    let mut known: Vec<Option<&Person>> = known.iter().map(Some).collect();
    let mut partners: Vec<Option<&Person>> = vec![None; wanted.len()];
    let first_name = |person: &Person| fold(person.name.split(' ').next().unwrap_or_default());
    // From the surest sign of being the same person. An address or an extension alone is none: it may have
    // passed to a successor, who must not get the account and the PIN as well.
    let signs: [MatchKey; 6] = [
        &|person| {
            Some(format!(
                "{}\n{}",
                person.identity()[0],
                person.email.as_ref()?.to_lowercase()
            ))
        },
        &|person| Some(person.identity().join("\n")),
        &|person| {
            Some(format!(
                "{}\n{}",
                person.identity()[0],
                person.extension.as_ref()?
            ))
        },
        &|person| Some(person.identity()[..2].join("\n")),
        &|person| Some(person.identity()[0].clone()),
        &|person| {
            Some(format!(
                "{}\n{}",
                first_name(person),
                person.email.as_ref()?.to_lowercase()
            ))
        },
    ];
    for sign in signs {
        let mut holders: HashMap<String, [Vec<usize>; 2]> = HashMap::new();
        let rows = wanted
            .iter()
            .zip(&partners)
            .map(|(row, partner)| partner.is_none().then_some(row));
        for (side, people) in [rows.collect(), known.clone()].into_iter().enumerate() {
            for (at, person) in people.into_iter().enumerate() {
                person
                    .and_then(sign)
                    .into_iter()
                    .for_each(|sign| holders.entry(sign).or_default()[side].push(at));
            }
        }
        for [rows, entries] in holders.into_values() {
            if let ([row], [entry]) = (&rows[..], &entries[..]) {
                partners[*row] = known[*entry].take();
            }
        }
    }
    let matched = wanted
        .iter()
        .cloned()
        .zip(partners)
        .map(|(row, partner)| match partner {
            Some(before) => (over(row, before), partner),
            None => (row, None),
        });
    (matched.collect(), known.into_iter().flatten().collect())
}

/// Fills in the flows that each change would affect.
pub(super) fn preview(store: &Store, changes: &mut [PersonChange]) -> anyhow::Result<()> {
    let before = store.directory()?;
    AffectedFlows::find(store, changes)?.annotate(&before, changes);
    Ok(())
}

/// Makes all of the changes or none, and has the flows follow.
/// The messages of those who are removed go to `heir`, or else to the desk.
pub(super) fn apply(
    store: &Store,
    changes: &mut [PersonChange],
    heir: Option<&Person>,
    access: Access,
) -> anyhow::Result<()> {
    let before = store.directory()?;
    let mut flows = AffectedFlows::find(store, changes)?;
    let is_saved = |it: &PersonChange| {
        matches!(
            it.change,
            PersonChangeKind::Added | PersonChangeKind::Changed
        )
    };
    let is_removed = |it: &PersonChange| it.change == PersonChangeKind::Removed;
    let ids: Vec<i64> = changes
        .iter()
        .filter(|it| is_removed(it))
        .map(|it| it.person.id)
        .collect();
    if access < Access::Admin {
        let admins = store
            .accounts()?
            .into_iter()
            .filter(|it| it.role == Role::Admin);
        if let Some(id) = admins
            .filter_map(|it| it.person)
            .find(|id| ids.contains(id))
        {
            anyhow::bail!(
                "{} is an administrator, whom only an administrator may remove; nothing was changed",
                store.person(id)?.name
            );
        }
    }
    let saved = changes.iter().filter(|it| is_saved(it));
    let stored = store.change_people(saved.map(|it| it.person.clone()).collect(), &ids)?;
    for (change, stored) in changes.iter_mut().filter(|it| is_saved(it)).zip(stored) {
        change.person = stored;
    }
    flows.save(store);
    flows.annotate(&before, changes);
    // Last, so that a damaged inbox cannot leave anyone their access.
    const MESSAGES_NOT_PASSED_ON: &str = "the directory is changed, but messages could not be passed on; use `tipring messages assign`";
    if !ids.is_empty() {
        let recipients = store.recipients().context(MESSAGES_NOT_PASSED_ON)?;
        let has_messages = |it: &PersonChange| is_removed(it) && recipients.contains(&it.person.id);
        for change in changes.iter_mut().filter(|it| has_messages(it)) {
            change.messages = store
                .reassign_messages(change.person.id, heir)
                .context(MESSAGES_NOT_PASSED_ON)?;
        }
    }
    Ok(())
}

impl PersonChange {
    /// An addition, if there is nobody `before`.
    pub(super) fn to(person: Person, before: Option<Person>) -> PersonChange {
        PersonChange {
            change: before
                .as_ref()
                .map_or(PersonChangeKind::Added, |_| PersonChangeKind::Changed),
            person,
            before,
            messages: 0,
            flows: Vec::new(),
            followed: Vec::new(),
            mentions: Vec::new(),
            tables: Vec::new(),
        }
    }

    pub(super) fn removal(person: Person) -> PersonChange {
        PersonChange {
            change: PersonChangeKind::Removed,
            ..PersonChange::to(person, None)
        }
    }

    /// For those who differ from their entry, and those who are `absent`.
    pub(super) fn all(rows: Vec<MatchedRow>, absent: &[&Person]) -> Vec<PersonChange> {
        let differing = rows
            .into_iter()
            .filter(|(person, before)| Some(person) != *before);
        let saved = differing.map(|(person, before)| PersonChange::to(person, before.cloned()));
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
            PersonChangeKind::Removed => "flows that need an edit, as they name them",
            PersonChangeKind::Added => "flows that need an edit, as they name a namesake",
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
            PersonChangeKind::Added => ["added", "add"],
            PersonChangeKind::Changed => ["changed", "change"],
            PersonChangeKind::Removed => ["removed", "remove"],
            PersonChangeKind::Kept => ["kept", "keep"],
        };
        let detail = match &self.before {
            Some(before) => format!("\n    from: {}", super::describe(before)),
            None if self.change == PersonChangeKind::Kept => {
                "\n    not in the file, which gives their role to nobody else".to_owned()
            }
            None => String::new(),
        };
        let verb = if is_made { made } else { planned };
        format!(
            "{verb}  {}{detail}{}",
            super::describe(&self.person),
            self.effects()
        )
    }
}
