//! What an import or a removal does to the directory, and to all that depends on it.

use std::collections::HashMap;

use anyhow::Context;
use serde::Serialize;

use crate::admin::Access;
use crate::language::fold;
use crate::site::{Directory, Person};
use crate::store::{Role, Store};

/// Something that two entries for one person share.
type Sign<'a> = &'a dyn Fn(&Person) -> Option<String>;

/// What becomes of one person.
#[derive(Serialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub(super) enum Change {
    Added {
        person: Person,
    },
    Changed {
        person: Person,
        before: Person,
        /// The saved flows that name them in a way that will no longer hold.
        flows: Vec<String>,
    },
    Removed {
        person: Person,
        /// How many of their messages have passed to somebody else.
        messages: usize,
        /// The saved flows that name them.
        flows: Vec<String>,
    },
}

/// The changes that make the directory `wanted`. `over` lays an entry over the one that it replaces.
pub(super) fn to_match(
    wanted: &[Person],
    known: &[Person],
    over: impl Fn(Person, &Person) -> Person,
) -> Vec<Change> {
    let mut known: Vec<Option<&Person>> = known.iter().map(Some).collect();
    let mut partners: Vec<Option<&Person>> = vec![None; wanted.len()];
    let first_name = |person: &Person| fold(person.name.split(' ').next().unwrap_or_default());
    // From the surest sign of being the same person. An address or an extension alone is none: it may have
    // passed to a successor, who must not get the account and the PIN as well.
    let signs: [Sign; 6] = [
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
    let change = |(row, partner): (&Person, Option<&Person>)| {
        let Some(before) = partner.cloned() else {
            return Some(Change::Added {
                person: row.clone(),
            });
        };
        let person = over(row.clone(), &before);
        (person != before).then_some(Change::Changed {
            person,
            before,
            flows: Vec::new(),
        })
    };
    let removals = known.into_iter().flatten().cloned().map(Change::removal);
    wanted
        .iter()
        .zip(partners)
        .filter_map(change)
        .chain(removals)
        .collect()
}

/// Fills in the flows that each change affects.
pub(super) fn find_flows(store: &Store, changes: &mut [Change]) -> anyhow::Result<()> {
    if changes
        .iter()
        .all(|change| matches!(change, Change::Added { .. }))
    {
        return Ok(());
    }
    let before = store.directory()?;
    let mut people: HashMap<i64, Person> = (before.people().iter())
        .map(|person| (person.id, person.clone()))
        .collect();
    for change in &*changes {
        if let Change::Changed { person, .. } = change {
            people.insert(person.id, person.clone());
        }
    }
    let after = Directory::new(people.into_values().collect());
    for saved in store.flows()? {
        // A flow that cannot be read names nobody, and must not keep anyone from being removed.
        let Ok(flow) = store.flow(&saved) else {
            continue;
        };
        let (named, still_named) = (flow.people_named(&before), flow.people_named(&after));
        for change in &mut *changes {
            match change {
                Change::Changed { person, flows, .. }
                    if named.contains(&person.id) && !still_named.contains(&person.id) =>
                {
                    flows.push(saved.name.clone())
                }
                Change::Removed { person, flows, .. } if named.contains(&person.id) => {
                    flows.push(saved.name.clone())
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// Makes all of the changes or none. The messages of those who are removed go to `heir`, or else to the desk.
pub(super) fn apply(
    store: &Store,
    changes: &mut [Change],
    heir: Option<&Person>,
    access: Access,
) -> anyhow::Result<()> {
    let (mut saved, mut removed) = (Vec::new(), Vec::new());
    for change in changes {
        match change {
            Change::Added { person } | Change::Changed { person, .. } => saved.push(person),
            Change::Removed {
                person, messages, ..
            } => removed.push((person.id, messages)),
        }
    }
    let ids: Vec<i64> = removed.iter().map(|(id, _)| *id).collect();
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
    let stored = store.change_people(
        saved.iter().map(|person| (**person).clone()).collect(),
        &ids,
    )?;
    saved
        .into_iter()
        .zip(stored)
        .for_each(|(person, stored)| *person = stored);
    // Last, so that a damaged inbox cannot leave anyone their access.
    const STRANDED: &str = "the directory is changed, but messages could not be passed on; use `tipring messages assign`";
    if !removed.is_empty() {
        let recipients = store.recipients().context(STRANDED)?;
        removed.retain(|(id, _)| recipients.contains(id));
    }
    for (id, messages) in removed {
        *messages = store.reassign_messages(id, heir).context(STRANDED)?;
    }
    Ok(())
}

impl Change {
    pub fn removal(person: Person) -> Change {
        Change::Removed {
            person,
            messages: 0,
            flows: Vec::new(),
        }
    }

    pub fn line(&self, is_made: bool) -> String {
        let verb = |made, planned| if is_made { made } else { planned };
        let list = |flows: &[String], what: &str| match flows {
            [] => String::new(),
            _ => format!("\n    {what}: {}", flows.join(", ")),
        };
        match self {
            Change::Added { person } => {
                format!("{}  {}", verb("added", "add"), super::describe(person))
            }
            Change::Changed {
                person,
                before,
                flows,
            } => format!(
                "{}  {}\n    from: {}{}",
                verb("changed", "change"),
                super::describe(person),
                super::describe(before),
                list(flows, "flows that no longer reach them")
            ),
            Change::Removed {
                person,
                messages,
                flows,
            } => format!(
                "{}  {}{}{}",
                verb("removed", "remove"),
                super::describe(person),
                list(
                    (*messages > 0).then(|| messages.to_string()).as_slice(),
                    "messages passed on"
                ),
                list(flows, "flows that name them")
            ),
        }
    }
}
