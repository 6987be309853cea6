//! `tipring directory`.

mod affected_flows;
mod changes;
mod essential_roles;
mod import;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, Subcommand};

use super::{Access, CommandIo, SiteData};
pub(super) use changes::PersonChange;
pub(super) use import::{merge_sheet, read_sheet};
use tipring_language::fold;
use tipring_site::Person;
use tipring_store::{DirectorySheet, Store};

#[derive(Subcommand)]
pub(super) enum Command {
    /// List people by name
    List {
        /// Words that the entry must hold, in any field
        search: Option<String>,
        /// The most to show [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        /// How many to skip
        #[arg(long, value_name = "N", default_value_t = 0)]
        offset: usize,
    },
    /// Add a person
    Add {
        name: String,
        #[command(flatten)]
        fields: PersonFields,
    },
    /// Change the fields that are given. An empty value clears one
    Edit {
        id: i64,
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        fields: PersonFields,
    },
    /// Remove a person, with their account and PIN
    Remove {
        id: i64,
        /// Who gets their messages [default: the desk]
        #[arg(long, value_name = "ID")]
        to: Option<i64>,
    },
    /// Make the directory what a file says. Unless it is empty, the changes are only shown
    Import(import::Import),
    /// Write the directory as CSV, to a file or else to standard output
    Export {
        /// CSV, or a workbook if it ends in .xlsx
        #[arg(value_name = "FILE.csv")]
        file: Option<PathBuf>,
    },
}

#[derive(Args)]
pub(super) struct PersonFields {
    /// Other names that they go by, with commas between
    #[arg(long, alias = "nickname", value_name = "NAMES")]
    nicknames: Option<Vec<String>>,
    #[arg(long)]
    department: Option<String>,
    /// Such as operator or on-call, with commas between
    #[arg(long, alias = "role")]
    roles: Option<Vec<String>>,
    #[arg(long)]
    extension: Option<String>,
    /// Dialled if they have no extension
    #[arg(long)]
    number: Option<String>,
    /// Where their messages are sent
    #[arg(long)]
    email: Option<String>,
}

impl PersonFields {
    fn apply_to(self, person: Person) -> Person {
        Person {
            nicknames: self.nicknames.unwrap_or(person.nicknames),
            department: self.department.or(person.department),
            roles: self.roles.unwrap_or(person.roles),
            extension: self.extension.or(person.extension),
            number: self.number.or(person.number),
            email: self.email.or(person.email),
            ..person
        }
    }
}

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        match self {
            Command::List {
                search,
                limit,
                offset,
            } => {
                let search = fold(&search.unwrap_or_default());
                let mut people = data.store()?.people()?;
                if !search.is_empty() {
                    people.retain(|person| {
                        let entry = fold(&describe(person));
                        search.split(' ').all(|word| entry.contains(word))
                    });
                }
                people.sort_by_cached_key(|person| fold(&person.name));
                for person in people.iter().skip(offset).take(limit.unwrap_or(usize::MAX)) {
                    console.item(person, line)?;
                }
            }
            Command::Add { name, fields } => {
                let person = fields.apply_to(Person {
                    name,
                    ..Person::default()
                });
                let person = person.validated().map_err(anyhow::Error::msg)?;
                let added = data.change(|store| {
                    let mut change = [PersonChange::to(person, None)];
                    changes::apply(store, &mut change, None, data.access()).map(|()| change)
                });
                let [added] = added.await?;
                let mut item = serde_json::json!(added.person);
                if added.affects_flows() {
                    item["flows"] = added.flows.clone().into();
                    item["followed"] = added.followed.clone().into();
                }
                console.item(&item, |_| line(&added.person) + &added.effects())?;
            }
            Command::Edit { id, name, fields } => {
                let edited = data.change(|store| {
                    let before = store.person(id)?;
                    let mut person = fields.apply_to(before.clone());
                    person.name = name.unwrap_or(person.name);
                    let person = person.validated().map_err(anyhow::Error::msg)?;
                    let mut change = [PersonChange::to(person, Some(before))];
                    changes::apply(store, &mut change, None, data.access()).map(|()| change)
                });
                console.list(&edited.await?, |change| change.line(true))?;
            }
            Command::Remove { id, to } => {
                anyhow::ensure!(to != Some(id), "--to must be somebody who stays");
                let removed = data.change(|store| {
                    let heir = to.map(|to| store.person(to)).transpose()?;
                    let mut change = [PersonChange::removal(store.person(id)?)];
                    changes::apply(store, &mut change, heir.as_ref(), data.access())
                        .map(|()| change)
                });
                console.list(&removed.await?, |change| change.line(true))?;
            }
            Command::Import(import) => import.execute(data, console).await?,
            Command::Export { file } => {
                let (headings, rows) = DirectorySheet::rows(&data.store()?.people()?);
                match file {
                    Some(file) => {
                        super::spreadsheet::write(&data.path(&file)?, &headings, [Ok(rows)])
                            .with_context(|| format!("cannot write {}", file.display()))?
                    }
                    None => console.verbatim(&tipring_store::write_csv(&headings, &rows)?)?,
                }
            }
        }
        Ok(())
    }
}

/// Whoever is still there keeps their id, and so their account, PIN and messages.
pub(super) fn replace_all(store: &Store, wanted: &[Person]) -> anyhow::Result<Vec<PersonChange>> {
    let over = |person, known: &Person| Person {
        id: known.id,
        ..person
    };
    let known = store.people()?;
    let (rows, absent) = changes::match_people(wanted, &known, over);
    let mut all = PersonChange::all(rows, &absent);
    changes::apply(store, &mut all, None, Access::Shell).map(|()| all)
}

/// Adds those whose id is 0, and changes the others.
pub(super) fn save_all(store: &Store, people: Vec<Person>) -> anyhow::Result<Vec<PersonChange>> {
    let known = store.people()?;
    let known = HashMap::<i64, &Person>::from_iter(known.iter().map(|it| (it.id, it)));
    let rows = people
        .into_iter()
        .map(|it| (known.get(&it.id).copied(), it));
    let mut all = PersonChange::all(rows.map(|(before, it)| (it, before)).collect(), &[]);
    changes::apply(store, &mut all, None, Access::Shell).map(|()| all)
}

/// For a command whose own report is about something else.
pub(super) fn show_affected_flows(
    changes: &[PersonChange],
    console: &mut CommandIo,
) -> std::io::Result<()> {
    let mut affecting = changes.iter().filter(|change| change.affects_flows());
    affecting.try_for_each(|change| console.line(change.line(true)))
}

fn line(person: &Person) -> String {
    format!("{}  {}", person.id, describe(person))
}

fn describe(person: &Person) -> String {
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
