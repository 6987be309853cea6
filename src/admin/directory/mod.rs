//! `tipring directory`.

mod changes;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{Args, Subcommand};
use serde_json::json;

use super::{Access, Console, Data};
use crate::language::fold;
use crate::site::Person;
use crate::store::Sheet;
use changes::Change;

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
        fields: Fields,
    },
    /// Change the fields that are given. An empty value clears one
    Edit {
        id: i64,
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Remove a person, with their account and PIN
    Remove {
        id: i64,
        /// Who gets their messages [default: the desk]
        #[arg(long, value_name = "ID")]
        to: Option<i64>,
    },
    /// Make the directory what a CSV file says. Unless it is empty, the changes are only shown
    Import {
        #[arg(value_name = "FILE.csv")]
        file: PathBuf,
        /// Make the changes, and remove those who are not in the file
        #[arg(long)]
        apply: bool,
    },
    /// Write the directory as CSV, to a file or else to standard output
    Export {
        #[arg(value_name = "FILE.csv")]
        file: Option<PathBuf>,
    },
}

#[derive(Args)]
pub(super) struct Fields {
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

impl Fields {
    fn over(self, person: Person) -> Person {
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
    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        match self {
            Command::List {
                search,
                limit,
                offset,
            } => {
                let search = fold(&search.unwrap_or_default());
                let mut people = data.read()?.people()?;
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
                let person = fields.over(Person {
                    name,
                    ..Person::default()
                });
                let saved = data.change(|store| Ok(store.save_person(person)?));
                console.item(&saved.await?, line)?;
            }
            Command::Edit { id, name, fields } => {
                let edited = data.change(|store| {
                    let before = store.person(id)?;
                    let mut person = fields.over(before.clone());
                    person.name = name.unwrap_or(person.name);
                    let person = person.checked().map_err(anyhow::Error::msg)?;
                    let mut change = [Change::Changed {
                        person,
                        before,
                        flows: Vec::new(),
                    }];
                    changes::find_flows(store, &mut change)?;
                    changes::apply(store, &mut change, None, data.access()).map(|()| change)
                });
                console.list(&edited.await?, |change| change.line(true))?;
            }
            Command::Remove { id, to } => {
                anyhow::ensure!(to != Some(id), "--to must be somebody who stays");
                let removed = data.change(|store| {
                    let heir = to.map(|to| store.person(to)).transpose()?;
                    let mut change = [Change::removal(store.person(id)?)];
                    changes::find_flows(store, &mut change)?;
                    changes::apply(store, &mut change, heir.as_ref(), data.access())
                        .map(|()| change)
                });
                console.list(&removed.await?, |change| change.line(true))?;
            }
            Command::Import { file, apply } => import(&file, apply, data, console).await?,
            Command::Export { file } => {
                let csv = Sheet::write(&data.read()?.people()?)?;
                match file {
                    Some(file) => super::tables::write(&data.path(&file)?, &csv)
                        .with_context(|| format!("cannot write {}", file.display()))?,
                    None => console.verbatim(&csv)?,
                }
            }
        }
        Ok(())
    }
}

/// Whoever is still there keeps their id, and so their account, PIN and messages.
pub(super) fn replace_all(store: &crate::store::Store, wanted: &[Person]) -> anyhow::Result<()> {
    let over = |person, known: &Person| Person {
        id: known.id,
        ..person
    };
    changes::apply(
        store,
        &mut changes::to_match(wanted, &store.people()?, over),
        None,
        Access::Shell,
    )
}

/// The people in a CSV file.
pub(super) fn read_sheet(file: &Path) -> anyhow::Result<Sheet> {
    let sheet = crate::documents::read_text(file).and_then(|text| Ok(Sheet::read(&text)?));
    sheet.with_context(|| format!("cannot import {}", file.display()))
}

async fn import(
    file: &Path,
    apply: bool,
    data: &Data,
    console: &mut Console,
) -> anyhow::Result<()> {
    let sheet = read_sheet(&data.path(file)?)?;
    let applied = apply || data.directory()?.people().is_empty();
    let plan = |store: &crate::store::Store| {
        let mut all = changes::to_match(&sheet.people, &store.people()?, |row, known| {
            sheet.over(row, known)
        });
        changes::find_flows(store, &mut all)?;
        if applied {
            changes::apply(store, &mut all, None, data.access())?;
        }
        Ok(all)
    };
    let all = match applied {
        true => data.change(plan).await?,
        false => plan(&data.read()?)?,
    };
    console.list(&all, |change| change.line(applied))?;
    for skipped in &sheet.skipped {
        console.line(format_args!("skipped: {skipped}"))?;
    }
    let count = |is: fn(&Change) -> bool| all.iter().filter(|change| is(change)).count();
    let (added, removed) = (
        count(|it| matches!(it, Change::Added { .. })),
        count(|it| matches!(it, Change::Removed { .. })),
    );
    let changed = all.len() - added - removed;
    let summary =
        json!({ "applied": applied, "added": added, "changed": changed, "removed": removed });
    Ok(console.item(&summary, |_| match (applied, all.is_empty()) {
        (_, true) => "the directory is already as the file says".to_owned(),
        (true, _) => format!("{added} added, {changed} changed, {removed} removed"),
        (false, _) => format!("{added} to add, {changed} to change, {removed} to remove. Nothing is changed yet; to go ahead, import it again with --apply"),
    })?)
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
