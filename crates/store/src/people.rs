//! Stores the staff directory.

use std::collections::HashSet;
use std::sync::Arc;

use rusqlite::{Row, Transaction};
use serde_json::Value;

use super::{Store, StoreError, advised, lock};

use tipring_site::{Directory, MAX_PEOPLE, Person};

fn person(row: &Row) -> rusqlite::Result<Person> {
    let list = |at| {
        let json = row.get(at)?;
        Ok::<_, rusqlite::Error>(serde_json::from_value(json).unwrap_or_default())
    };
    Ok(Person {
        id: row.get(0)?,
        name: row.get(1)?,
        nicknames: list(2)?,
        department: row.get(3)?,
        roles: list(4)?,
        extension: row.get(5)?,
        number: row.get(6)?,
        email: row.get(7)?,
    })
}

/// An update, since a `REPLACE` would delete the row and all that cascades from it.
fn upsert(transaction: &Transaction, person: &Person) -> rusqlite::Result<i64> {
    let sql = "INSERT INTO people VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8)
               ON CONFLICT DO UPDATE SET name = ?2, nicknames = ?3, department = ?4, roles = ?5, extension = ?6, number = ?7, email = ?8
               RETURNING id";
    let values = (
        person.id,
        &person.name,
        Value::from(person.nicknames.clone()),
        &person.department,
        Value::from(person.roles.clone()),
        &person.extension,
        &person.number,
        &person.email,
    );
    let mut statement = transaction.prepare_cached(sql)?;
    statement.query_row(values, |row| row.get(0))
}

const EVERYONE: &str = "SELECT * FROM people ORDER BY id";

impl Store {
    /// In the order in which they were added.
    pub fn people(&self) -> Result<Vec<Person>, StoreError> {
        self.settings.rows(EVERYONE, [], person)
    }

    /// The indexed directory. It is cached until somebody in it changes.
    pub fn directory(&self) -> Result<Arc<Directory>, StoreError> {
        let people = self.people()?;
        let mut in_use = lock(&self.settings_cache.directory);
        let same = in_use.upgrade().filter(|it| it.people() == people);
        let directory = same.unwrap_or_else(|| Arc::new(Directory::new(people)));
        *in_use = Arc::downgrade(&directory);
        Ok(directory)
    }

    pub fn person(&self, id: i64) -> Result<Person, StoreError> {
        let sql = "SELECT * FROM people WHERE id = ?";
        let found = self.settings.rows(sql, [id], person)?.pop();
        found.ok_or_else(|| no_person(id))
    }

    /// Adds a person whose id is 0, and otherwise changes them. Gives them as stored.
    pub fn save_person(&self, person: Person) -> Result<Person, StoreError> {
        Ok(self.change_people(vec![person], &[])?.remove(0))
    }

    /// Saves some and removes others, all or none. What cascades from a removed person goes with them,
    /// but never the last administrator.
    pub fn change_people(
        &self,
        saved: Vec<Person>,
        removed: &[i64],
    ) -> Result<Vec<Person>, StoreError> {
        let checked: Result<Vec<Person>, String> =
            saved.into_iter().map(Person::validated).collect();
        let mut saved = checked.map_err(StoreError::Refused)?;
        self.settings.write(|transaction| {
            let mut everyone = transaction.prepare_cached(EVERYONE)?;
            let known: Vec<Person> = everyone.query_map([], person)?.collect::<Result<_, _>>()?;
            if let Err(refusal) = check(&known, &saved, removed) {
                return Ok(Err(refusal));
            }
            if let Some(name) = last_admin_among(transaction, removed)? {
                return Ok(Err(advised(
                    format!("removing {name} would leave no administrator"),
                    "add another with `tipring users add` first",
                )));
            }
            for id in removed {
                transaction.execute("DELETE FROM people WHERE id = ?", [id])?;
            }
            for person in &mut saved {
                person.id = upsert(transaction, person)?;
            }
            Ok(Ok(()))
        })??;
        Ok(saved)
    }
}

/// One of these people, if every administrator's account would go with them.
fn last_admin_among(transaction: &Transaction, ids: &[i64]) -> rusqlite::Result<Option<String>> {
    let sql = "SELECT iif(min(ifnull(person, 0) IN (SELECT value FROM json_each(?))), min(people.name), NULL)
               FROM accounts LEFT JOIN people ON people.id = person WHERE role = 'admin'";
    transaction.query_row(sql, [Value::from(ids)], |row| row.get(0))
}

fn check(known: &[Person], saved: &[Person], removed: &[i64]) -> Result<(), StoreError> {
    let changed = saved.iter().map(|person| person.id).filter(|id| *id != 0);
    let touched: HashSet<i64> = changed.chain(removed.iter().copied()).collect();
    let is_known = |id: &i64| known.binary_search_by_key(id, |person| person.id).is_ok();
    if let Some(id) = touched.iter().find(|id| !is_known(id)) {
        return Err(no_person(*id));
    }
    let mut identities = HashSet::new();
    let kept = known.iter().filter(|person| !touched.contains(&person.id));
    for person in kept.chain(saved) {
        if !identities.insert(person.identity()) {
            return Err(StoreError::Refused(format!(
                "{} is in the directory already; give a namesake another department or extension",
                person.name
            )));
        }
    }
    match identities.len() {
        0..=MAX_PEOPLE => Ok(()),
        _ => Err(StoreError::Refused(format!(
            "a directory holds at most {MAX_PEOPLE} people"
        ))),
    }
}

fn no_person(id: i64) -> StoreError {
    advised(
        format!("nobody has the id {id}"),
        "`tipring directory list` shows everyone's",
    )
}
