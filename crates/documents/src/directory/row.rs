//! Reads one row of a file as a person.

use std::sync::LazyLock;

use regex::Regex;

use super::columns::{Column, Columns, EXTENSION_DIGITS, first_word, is_blank, is_short};
use super::headings::{Field, Heading, Kind};
use super::phones::{self, OUTSIDE_DIGITS, Phone, digit_count};
use crate::table::{SheetRow, is_error};
use tipring_site::Person;

/// A row, and the columns that have been taken from it so far.
pub(super) struct PersonRow<'a> {
    columns: &'a Columns,
    row: &'a SheetRow,
    pub taken: Vec<usize>,
    /// Of the number that was taken.
    pub number_kind: Option<Kind>,
}

impl<'a> PersonRow<'a> {
    pub fn new(columns: &'a Columns, row: &'a SheetRow) -> PersonRow<'a> {
        PersonRow {
            columns,
            row,
            taken: Vec::new(),
            number_kind: None,
        }
    }

    fn cells(&self, field: Field) -> impl Iterator<Item = (&'a Column, &'a str)> + use<'a> {
        let row = self.row;
        let cells = self.columns.of(field).map(move |it| (it, row.cell(it.at)));
        cells.filter(move |(_, cell)| !is_blank(field, cell))
    }

    /// The best cell for a field. Google separates the values in one cell with `:::`, and the first is taken.
    pub fn take(&mut self, field: Field) -> Option<&'a str> {
        let (column, cell) = self.cells(field).next()?;
        self.taken.push(column.at);
        cell.split(":::").next().map(str::trim)
    }

    /// What the row's label says of a cell's `nth` number or address, or else what its heading does.
    fn kind(&self, column: &Column, nth: usize) -> Kind {
        let labels = column.labels.map(|at| self.row.cell(at));
        match labels.map(|all| all.split(":::").nth(nth).unwrap_or(all)) {
            Some(label) => Heading::read(label).label_kind(),
            None => column.kind,
        }
    }

    /// The person's name. A PBX puts an unnamed extension's number there, which does not count.
    pub fn name(&mut self) -> Option<String> {
        let is_name = |cell: &&str| cell.contains(char::is_alphabetic);
        let first = self.take(Field::FirstName).filter(is_name);
        let last = self.take(Field::LastName);
        if let (Some(first), Some(last)) = (first, last) {
            return Some(format!("{first} {last}"));
        }
        // Beside a first name or a last name, "Name" is the other, unless it holds both.
        match (
            self.take(Field::Name).filter(is_name),
            first,
            last.filter(is_name),
        ) {
            (Some(name), Some(first), _) if !name.contains(first) => {
                Some(format!("{first} {name}"))
            }
            (Some(name), _, Some(last)) if !name.contains(last) => Some(format!("{name} {last}")),
            (name, first, last) => name.or(first).or(last).map(str::to_owned),
        }
    }

    pub fn person(&mut self, name: String) -> Result<Person, String> {
        let (extension, number) = self.phones()?;
        let person = Person {
            id: 0,
            name,
            nicknames: Vec::from_iter(self.take(Field::Nicknames).map(str::to_owned)),
            department: self.take(Field::Department).map(str::to_owned),
            roles: Vec::from_iter(self.take(Field::Roles).map(str::to_owned)),
            extension,
            number,
            email: self.email(),
        };
        let mut cells = self.taken.iter().map(|at| self.row.cell(*at));
        match cells.find(|cell| is_error(cell)) {
            Some(cell) => Err(format!(
                "`{cell}` is a formula's error; mend it in the spreadsheet"
            )),
            None => person.validated(),
        }
    }

    /// The extension, and the best number to put a caller through to.
    fn phones(&mut self) -> Result<(Option<String>, Option<String>), String> {
        // Some PBXs list an extension's outside numbers after it.
        let extension = self.take(Field::Extension).map(|cell| {
            let has_more = digit_count(cell) > OUTSIDE_DIGITS + 1
                && is_short(first_word(cell), EXTENSION_DIGITS);
            phones::one_extension(if has_more { first_word(cell) } else { cell })
        });
        let mut extension = extension.transpose()?;
        let mut all: Vec<(Kind, usize, Phone)> = Vec::new();
        for (column, cell) in self.cells(Field::Number) {
            // Microsoft Graph gives them as a JSON list.
            let cell = serde_json::from_str::<Vec<String>>(cell)
                .map_or(cell.to_owned(), |all| all.join(";"));
            for (nth, part) in cell.split(":::").enumerate() {
                let (kind, each) = (self.kind(column, nth), phones::in_cell(part).into_iter());
                all.extend(each.map(|phone| (phone.kind.unwrap_or(kind), column.at, phone)));
            }
        }
        all.retain(|(kind, ..)| *kind != Kind::Never);
        all.sort_by_key(|(kind, ..)| *kind);
        let names_extensions = self.columns.has(Field::Extension);
        let mut numbers = Vec::new();
        for (kind, at, phone) in all {
            let is_own = phone.number.is_empty()
                || (!names_extensions && is_short(&phone.number, EXTENSION_DIGITS));
            // The extension of somebody's home or other workplace is not one of this office's.
            let own = phone.extension.or(is_own.then(|| phone.number.clone()));
            if let Some(own) = own.filter(|_| extension.is_none() && kind < Kind::Inbound) {
                extension = Some(phones::unformatted(&own)?);
                self.taken.push(at);
            }
            if !is_own {
                numbers.push((kind, at, phone.number));
            }
        }
        // Nobody is rung at home who can be rung at their desk.
        numbers.retain(|(kind, ..)| *kind < Kind::Home || extension.is_none());
        let is_outside = |number: &str| digit_count(number) >= OUTSIDE_DIGITS;
        let best = numbers
            .iter()
            .min_by_key(|(kind, _, number)| (*kind == Kind::Home, !is_outside(number)));
        let Some((kind, at, number)) = best else {
            return Ok((extension, None));
        };
        self.taken.push(*at);
        self.number_kind = Some(*kind);
        Ok((extension, Some(phones::unformatted(number)?)))
    }

    /// The first address of the best cell. One that holds none is given as it is, to be refused.
    fn email(&mut self) -> Option<String> {
        static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?i)(?:^|[<(]|mailto:|smtp:)\s*([^\s<>(),;:|"]+@[^\s<>(),;:|"]+)"#)
                .expect("a valid pattern")
        });
        // Outlook gives a colleague's address in Exchange's own form, which takes no mail.
        let cells = self
            .cells(Field::Email)
            .filter(|(_, cell)| !cell.to_lowercase().starts_with("/o="));
        let found = cells.map(|(column, cell)| {
            let address = ADDRESS
                .captures(cell)
                .map(|parts| parts.extract::<1>().1[0]);
            (
                address.is_none(),
                self.kind(column, 0),
                column.at,
                address.unwrap_or(cell),
            )
        });
        let (.., at, address) = found.filter(|(_, kind, ..)| *kind != Kind::Never).min()?;
        self.taken.push(at);
        Some(address.to_owned())
    }
}
