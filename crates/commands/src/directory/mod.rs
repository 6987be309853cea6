//! `tipring directory`: the people whom callers can ask for.

mod affected_flows;
mod apply;
mod change;
mod essential_roles;
mod import;
mod matching;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::PathBuf;

use tipring_documents::directory::DirectorySheet;
use tipring_documents::table::write_csv;
use tipring_language::fold;
use tipring_site::Person;
use tipring_store::Store;

use crate::prelude::*;
use crate::spreadsheet;
use apply::apply;
pub(crate) use change::PersonChange;
use change::describe;
use import::DirectoryImportItem;
pub(crate) use import::{merge_sheet, read_sheet};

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
    fn apply_to(self, person: Person) -> Result<Person> {
        let person = Person {
            nicknames: self.nicknames.unwrap_or(person.nicknames),
            department: self.department.or(person.department),
            roles: self.roles.unwrap_or(person.roles),
            extension: self.extension.or(person.extension),
            number: self.number.or(person.number),
            email: self.email.or(person.email),
            ..person
        };
        person.validated().map_err(anyhow::Error::msg)
    }
}

/// `flows` and `followed` are as in a `PersonChange`, and are given only if a flow is affected.
#[derive(Serialize, JsonSchema)]
struct AddedPerson {
    #[serde(flatten)]
    person: Person,
    #[serde(skip_serializing_if = "Option::is_none")]
    flows: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    followed: Option<Vec<String>>,
}

handlers!(Command, |data, out| {
    Desk: List { search, limit, offset } -> Person => {
        let people = search_people(&data.store()?, &search.unwrap_or_default())?;
        out.list(people.iter().skip(offset).take(limit.unwrap_or(usize::MAX)), summary)?
    },
    Desk: Add { name, fields } -> AddedPerson => {
        add(fields.apply_to(Person { name, ..Person::default() })?, data, out).await?
    },
    Desk: Edit { id, name, fields } -> PersonChange => {
        let edited = data.change(|store| {
            let before = store.person(id)?;
            let name = name.unwrap_or_else(|| before.name.clone());
            let person = fields.apply_to(Person { name, ..before.clone() })?;
            apply(store, vec![PersonChange::new(person, Some(before))], None, data.access())
        });
        out.list(edited.await?, |change| change.line(true))?
    },
    Desk: Remove { id, to } -> PersonChange => {
        out.list(remove(id, to, data).await?, |change| change.line(true))?
    },
    Desk: Import(import) -> DirectoryImportItem => import.execute(data, out).await?,
    Desk: Export { file } -> Text => {
        let (headings, rows) = DirectorySheet::rows(&data.store()?.people()?);
        match file {
            Some(file) => spreadsheet::write(&data.path(&file)?, &headings, [Ok(rows)])
                .with_context(|| format!("cannot write {}", file.display()))?,
            None => out.verbatim(&write_csv(&headings, &rows)?)?,
        }
    },
});

/// Those whose entry holds every word of `search`, by name.
fn search_people(store: &Store, search: &str) -> Result<Vec<Person>> {
    let (mut people, search) = (store.people()?, fold(search));
    if !search.is_empty() {
        people.retain(|person| {
            let entry = fold(&describe(person));
            search.split(' ').all(|word| entry.contains(word))
        });
    }
    people.sort_by_cached_key(|person| fold(&person.name));
    Ok(people)
}

async fn add(person: Person, data: &SiteData, out: &mut Output<AddedPerson>) -> Result<()> {
    let changes = vec![PersonChange::new(person, None)];
    let added = data.change(|store| apply(store, changes, None, data.access()));
    let added = added.await?.remove(0);
    let text = summary(&added.person) + &added.effects();
    let affects_flows = added.affects_flows();
    let reply = AddedPerson {
        person: added.person,
        flows: affects_flows.then_some(added.flows),
        followed: affects_flows.then_some(added.followed),
    };
    Ok(out.item(&reply, |_| text)?)
}

async fn remove(id: i64, to: Option<i64>, data: &SiteData) -> Result<Vec<PersonChange>> {
    ensure!(
        to != Some(id),
        CommandError::at("to", "their messages must go to somebody who stays")
            .on_command_line("--to must be somebody who stays")
    );
    let removed = data.change(|store| {
        let successor = to.map(|to| store.person(to)).transpose()?;
        let changes = vec![PersonChange::removal(store.person(id)?)];
        apply(store, changes, successor.as_ref(), data.access())
    });
    removed.await
}

/// The person whom a command's argument names: by name, role or extension, or else by id.
pub(crate) fn find_person(store: &Store, written: &str) -> Result<Person> {
    let directory = store.directory()?;
    let by_id = |id: &str| directory.person(id.parse().ok()?);
    let found = match written.strip_prefix("id:") {
        Some(id) => by_id(id),
        None => directory.find(written).or_else(|| by_id(written)),
    };
    found.cloned().with_context(|| format!("`{written}` is not one person of the directory; give a name, an extension, or an id as in id:12"))
}

/// Replaces the directory. Whoever is still there keeps their id, and so their account, PIN and messages.
pub(super) fn replace_all(store: &Store, wanted: &[Person]) -> Result<Vec<PersonChange>> {
    let keep_id = |person, known: &Person| Person {
        id: known.id,
        ..person
    };
    let known = store.people()?;
    let (rows, absent) = matching::match_people(wanted, &known, keep_id);
    apply(store, PersonChange::all(rows, &absent), None, Access::Shell)
}

/// Adds those whose id is 0, and changes the others.
pub(super) fn save_all(store: &Store, people: Vec<Person>) -> Result<Vec<PersonChange>> {
    let known = store.people()?;
    let known = HashMap::<i64, &Person>::from_iter(known.iter().map(|it| (it.id, it)));
    let with_entry = |person: Person| {
        let entry = known.get(&person.id).copied();
        (person, entry)
    };
    let changes = PersonChange::all(people.into_iter().map(with_entry).collect(), &[]);
    apply(store, changes, None, Access::Shell)
}

/// Prints the changes that affect flows, as notes of a command whose reply is about something else.
pub(super) fn show_affected_flows(
    changes: &[PersonChange],
    out: &mut CommandIo,
) -> std::io::Result<()> {
    let mut affecting = changes.iter().filter(|change| change.affects_flows());
    affecting.try_for_each(|change| out.line(change.line(true)))
}

fn summary(person: &Person) -> String {
    format!("{}  {}", person.id, describe(person))
}
