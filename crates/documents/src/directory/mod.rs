//! Imports the staff directory from a file that a spreadsheet, an address book or a PBX has saved.

mod columns;
mod export;
mod headings;
mod phones;
mod row;
mod vcard;

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;
use indexmap::map::Entry::{Occupied, Vacant};

use columns::{Columns, MAX_COLUMNS};
use headings::{Field, Kind};
use row::PersonRow;

use crate::table::{self, Grid, ImportNote, SheetRow, Table, describe_positions};
use tipring_language::fold;
use tipring_signal::Country;
use tipring_site::{MAX_PEOPLE, Person};

const MAX_FAULTS: usize = 10;

/// The people in a file.
pub struct DirectorySheet {
    pub people: Vec<Person>,
    /// What each column was read as, and every column and row that was not used.
    pub notes: Vec<ImportNote>,
    columns: Columns,
}

impl DirectorySheet {
    /// From CSV, a workbook or vCards. Refuses a file with any entry that is wrong, and names the first few.
    /// `country` is the site's.
    pub fn read(bytes: &[u8], sheet: Option<&str>, country: Country) -> Result<DirectorySheet> {
        let choose = |grids| Table::choose(grids, sheet, columns::find_header);
        let table = match table::is_workbook(bytes) {
            true => choose(table::workbook(bytes)?)?,
            false => match crate::decode_text(bytes)? {
                text if vcard::is_vcard(&text) => vcard::table(&text)?,
                text => choose(vec![Grid::from_csv(&text)?])?,
            },
        };
        ensure!(
            table.rows.len() <= MAX_PEOPLE && table.header.cells.len() <= MAX_COLUMNS,
            "a directory holds at most {MAX_PEOPLE} people, from at most {MAX_COLUMNS} columns"
        );
        let columns = Columns::new(&table);
        let has_any = |fields: [Field; 3]| fields.iter().any(|field| columns.has(*field));
        // A file with no headings may begin with a password, so its first row is not shown.
        ensure!(
            has_any([Field::Name, Field::FirstName, Field::LastName]),
            "no column is headed as names are; the first row needs headings, such as `Name`, or `First name` and `Last name`"
        );
        ensure!(
            has_any([Field::Extension, Field::Number, Field::Email])
                || table.header.filled().count() == 1,
            "no column says how to reach people; head one `Extension`, `Phone` or `Email`"
        );
        let mut reader = SheetReader::new(&table, &columns, country);
        table.rows.iter().for_each(|row| reader.add(row));
        let (people, notes) = reader.finish()?;
        Ok(DirectorySheet {
            people,
            notes,
            columns,
        })
    }

    /// Merges a row into a known person, who keeps each field that the file has no column for.
    pub fn merge_into(&self, row: Person, known: &Person) -> Person {
        let pick = |field, new: Option<String>, old: &Option<String>| match self.columns.has(field)
        {
            true => new,
            false => new.or(old.clone()),
        };
        let list = |field, new, old: &Vec<String>| match self.columns.has(field) {
            true => new,
            false => old.clone(),
        };
        Person {
            id: known.id,
            name: row.name,
            nicknames: list(Field::Nicknames, row.nicknames, &known.nicknames),
            department: pick(Field::Department, row.department, &known.department),
            roles: list(Field::Roles, row.roles, &known.roles),
            extension: pick(Field::Extension, row.extension, &known.extension),
            number: pick(Field::Number, row.number, &known.number),
            email: pick(Field::Email, row.email, &known.email),
        }
    }
}

/// What the rows so far have given.
struct SheetReader<'a> {
    table: &'a Table,
    columns: &'a Columns,
    country: Country,
    /// How many rows have each.
    companies: HashMap<&'a str, usize>,
    /// By identity, each with their row's number.
    people: IndexMap<[String; 3], (usize, Person)>,
    /// For each column, whether any row has used it.
    taken: Vec<bool>,
    /// Rows' numbers, by why they were not used.
    skipped: IndexMap<&'static str, Vec<usize>>,
    /// Names, by what should be checked.
    warnings: IndexMap<&'static str, Vec<String>>,
    faults: Vec<String>,
}

impl<'a> SheetReader<'a> {
    fn new(table: &'a Table, columns: &'a Columns, country: Country) -> SheetReader<'a> {
        let mut companies = HashMap::new();
        for row in &table.rows {
            let company = PersonRow::new(columns, row).take(Field::Company);
            *companies.entry(company.unwrap_or_default()).or_default() += 1;
        }
        SheetReader {
            table,
            columns,
            country,
            companies,
            people: IndexMap::new(),
            taken: vec![false; table.header.cells.len()],
            skipped: IndexMap::new(),
            warnings: IndexMap::new(),
            faults: Vec::new(),
        }
    }

    fn skip(&mut self, row: &SheetRow, why: &'static str) {
        self.skipped.entry(why).or_default().push(row.number);
    }

    fn is_footer(&self, name: &str, row: &SheetRow) -> bool {
        let is_alone = row.filled().count() == 1 && self.table.header.filled().count() > 1;
        ["total", "totals", "grand total"].contains(&&*fold(name))
            || (is_alone && name.contains(|c: char| c.is_ascii_digit() || ":#".contains(c)))
    }

    fn add(&mut self, row: &'a SheetRow) {
        let mut entry = PersonRow::new(self.columns, row);
        // An address book lists a firm by its name alone. The firm that several work for names none of them.
        let name = entry.name().or_else(|| {
            let company = entry.take(Field::Company)?;
            (self.companies[company] == 1).then(|| company.to_owned())
        });
        let name = match name {
            None => return self.skip(row, "no name"),
            Some(name) if self.is_footer(&name, row) => return self.skip(row, "a total or a note"),
            Some(name) => name,
        };
        let shown = String::from_iter(name.chars().take(60));
        let place = format!("{} {}, {shown}", self.table.unit, row.number);
        let mut person = match entry.person(name) {
            Ok(person) => person,
            Err(fault) => return self.faults.push(format!("{place}: {fault}")),
        };
        let number = person.number.as_deref();
        let lost = number.and_then(|number| phones::with_lost_prefix(number, self.country));
        let warning = match (person.phone(), entry.number_kind) {
            (None, _) => Some("the file has no extension or number to put callers through to for"),
            (_, Some(Kind::Home)) => Some(
                "callers will be put through to a home number, the only one that the file has, for",
            ),
            (_, Some(Kind::Unsure)) => Some(
                "callers will be put through to a number whose label does not say that it is their own, for",
            ),
            _ => None,
        };
        let restored = lost
            .as_ref()
            .map(|_| "the 0 or + that a spreadsheet drops from a number is put back for");
        person.number = lost.or(person.number);
        match self.people.entry(person.identity()) {
            Occupied(first) if first.get().1 == person => self.skip(row, "the same as an earlier one"),
            Occupied(first) => self.faults.push(format!(
                "{place}: {} {} has them too, and differs; remove one, or give a namesake another department or extension",
                self.table.unit,
                first.get().0
            )),
            Vacant(place) => {
                for warning in warning.into_iter().chain(restored) {
                    self.warnings.entry(warning).or_default().push(person.name.clone());
                }
                place.insert((row.number, person));
                entry.taken.iter().for_each(|at| self.taken[*at] = true);
            }
        }
    }

    fn finish(mut self) -> Result<(Vec<Person>, Vec<ImportNote>)> {
        if self.faults.len() > MAX_FAULTS {
            self.faults[MAX_FAULTS] = format!("and {} more", self.faults.len() - MAX_FAULTS);
            self.faults.truncate(MAX_FAULTS + 1);
        }
        if !self.faults.is_empty() {
            bail!(self.faults.join("\n"));
        }
        ensure!(
            !self.people.is_empty(),
            "it has headings, but no names below them"
        );
        let mut notes = self.columns.notes(self.table, &self.taken);
        notes.extend(self.table.notes.iter().cloned());
        for (why, numbers) in &self.skipped {
            notes.push(ImportNote::Skipped(format!(
                "{}: {why}",
                describe_positions(self.table.unit, numbers)
            )));
        }
        for (what, names) in &self.warnings {
            notes.push(ImportNote::Warning(format!("{what} {}", names.join(", "))));
        }
        let people = self.people.into_values().map(|(_, person)| person);
        Ok((people.collect(), notes))
    }
}
