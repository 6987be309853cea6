//! `tipring directory`.

use clap::{Args, Subcommand};

use super::{Console, Data};
use crate::language::fold;
use crate::site::Person;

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
    Remove { id: i64 },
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
                let saved = data.change(|store| {
                    let mut person = fields.over(store.person(id)?);
                    person.name = name.unwrap_or(person.name);
                    Ok(store.save_person(person)?)
                });
                console.item(&saved.await?, line)?;
            }
            Command::Remove { id } => {
                let removed = data.change(|store| {
                    let person = store.person(id)?;
                    store.change_people(Vec::new(), &[id])?;
                    Ok(person)
                });
                console.item(&removed.await?, |person| format!("removed {}", person.name))?;
            }
        }
        Ok(())
    }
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
