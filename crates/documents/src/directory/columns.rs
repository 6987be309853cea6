//! Decides which of a file's columns hold which of a person's fields, from their headings and cells.

use indexmap::IndexMap;

use super::headings::{Certainty, Field, Heading, Kind, Meaning};
use super::phones::{self, OUTSIDE_DIGITS, digit_count};
use crate::table::{Grid, ImportNote, SAMPLE_ROWS, SheetRow, Table};

/// In a file with no column of extensions, a phone number this short is one.
pub(super) const EXTENSION_DIGITS: usize = 5;
/// Well above the widest export of any PBX.
pub(super) const MAX_COLUMNS: usize = 1000;

pub(super) struct Column {
    pub at: usize,
    pub field: Field,
    pub kind: Kind,
    /// The column that gives each row's kind.
    pub labels: Option<usize>,
    certainty: Certainty,
}

pub(super) struct Columns {
    /// The best for a field first.
    used: Vec<Column>,
    /// For each of the file's columns, why it is not read, if it is not.
    reasons: Vec<Option<&'static str>>,
}

/// Whether a cell stands for nothing, as `-` and `n/a` do.
pub(super) fn is_blank(field: Field, cell: &str) -> bool {
    let is = |words: &[&str]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
    !cell.contains(char::is_alphanumeric)
        || is(&["n/a", "#n/a"])
        // Na and Nan are names.
        || (field >= Field::Department && is(&["na", "none", "null", "nan", "tbc", "tbd"]))
        // A PBX puts everyone in this group until it is given others.
        || (field == Field::Department && cell.trim_matches('_').eq_ignore_ascii_case("default"))
}

/// The first row that names a column of names, and more fields than any other.
pub(super) fn find_header(grid: &Grid) -> Option<usize> {
    let score = |row: &SheetRow| {
        let words = row.filled().take(MAX_COLUMNS);
        let words = words.filter(|cell| !cell.contains('@') && cell.contains(char::is_alphabetic));
        let mut fields = Vec::from_iter(words.filter_map(
            |cell| match Heading::read(cell).meaning() {
                Meaning::Holds(field, ..) => Some(field),
                _ => None,
            },
        ));
        fields.sort();
        fields.dedup();
        (*fields.first()? <= Field::LastName).then_some(fields.len())
    };
    let scores = grid
        .rows
        .iter()
        .take(SAMPLE_ROWS / 10)
        .map(score)
        .enumerate();
    let best = scores.rev().max_by_key(|(_, score)| *score)?;
    // One word is as likely to be a title.
    match best {
        (at, Some(2..)) => Some(at),
        _ => Some(grid.header_index()).filter(|at| score(&grid.rows[*at]).is_some()),
    }
}

impl Columns {
    pub fn new(table: &Table) -> Columns {
        let headings = Vec::from_iter(table.header.cells.iter().map(|it| Heading::read(it)));
        let in_pbx_export = headings.iter().any(Heading::is_from_pbx);
        let is_extension = |it: &Heading| {
            matches!(
                it.meaning(),
                Meaning::Holds(Field::Extension, _, Certainty::Sure)
            )
        };
        let names_extensions = headings.iter().any(is_extension);
        let (mut used, mut reasons) = (Vec::new(), Vec::new());
        for (at, heading) in headings.iter().enumerate() {
            let cells = table.rows.iter().map(|row| row.cell(at));
            let cells = Vec::from_iter(cells.filter(|cell| !is_blank(Field::Number, cell)));
            let are_extensions = heading.may_be_extension(in_pbx_export)
                && !names_extensions
                && mostly(&cells, |cell| is_short(first_word(cell), OUTSIDE_DIGITS));
            let found = match heading.meaning() {
                _ if are_extensions => Ok((Field::Extension, Kind::Plain, Certainty::IfItFits)),
                Meaning::Holds(field, kind, certainty) => {
                    checked(heading, field, certainty, &cells).map(|field| (field, kind, certainty))
                }
                Meaning::Secret => Err("a password or PIN is never read"),
                _ if cells.is_empty() => Err(EMPTY),
                Meaning::NoVoice => Err("a caller cannot be put through to a fax or a pager"),
                Meaning::SomeoneElses => Err("not the person's own"),
                _ if table.header.cell(at).is_empty() => Err("no heading"),
                Meaning::Labels(_) | Meaning::Unknown => {
                    Err("not something that the directory holds")
                }
            };
            reasons.push(found.err());
            used.extend(found.map(|(field, kind, certainty)| Column {
                at,
                field,
                kind,
                labels: labels_of(at, field, &headings),
                certainty,
            }));
        }
        used.sort_by_key(|it| (it.certainty, it.kind, it.at));
        let mut filled = Vec::new();
        used.retain(|it| {
            let is_name = |field: &Field| *field <= Field::LastName;
            let is_held =
                |field: &Field| *field == it.field || (is_name(field) && is_name(&it.field));
            let is_spare = it.certainty == Certainty::LastResort && filled.iter().any(is_held);
            let has_cells = table
                .rows
                .iter()
                .any(|row| !is_blank(it.field, row.cell(it.at)));
            if has_cells && (it.field != Field::Number || it.kind < Kind::Home) {
                filled.push(it.field);
            }
            reasons[it.at] = is_spare.then_some(if has_cells { SPARE } else { EMPTY });
            !is_spare
        });
        Columns { used, reasons }
    }

    pub fn of(&self, field: Field) -> impl Iterator<Item = &Column> {
        self.used.iter().filter(move |it| it.field == field)
    }

    pub fn has(&self, field: Field) -> bool {
        self.of(field).next().is_some()
    }

    /// Names every column: what each of those in `taken` gave, and why no other was used. It quotes no cell.
    pub fn notes(&self, table: &Table, taken: &[bool]) -> Vec<ImportNote> {
        let name = |at: usize| match table.header.cell(at) {
            "" => format!("number {}", at + 1),
            heading => format!("`{}`", String::from_iter(heading.chars().take(60))),
        };
        let mut used = Vec::from_iter(self.used.iter().filter(|it| taken[it.at]));
        used.sort_by_key(|it| it.at);
        let read = used.iter().map(|it| {
            let labels = it.labels.map(|at| format!(" (by {})", name(at)));
            format!(
                "{} as {}{}",
                name(it.at),
                wording(it.field),
                labels.unwrap_or_default()
            )
        });
        let mut unused: IndexMap<&str, Vec<String>> = IndexMap::new();
        for at in (0..taken.len()).filter(|at| !taken[*at]) {
            let is_empty = table.rows.iter().all(|row| row.cell(at).is_empty());
            let column = self.used.iter().find(|it| it.at == at);
            let reason = match self.reasons[at] {
                _ if is_empty && table.header.cell(at).is_empty() => continue,
                _ if used.iter().any(|it| it.labels == Some(at)) => continue,
                _ if self.used.iter().any(|it| it.labels == Some(at)) && !is_empty => BETTER,
                Some(reason) => reason,
                None if is_empty => EMPTY,
                None if column.is_some_and(|it| it.field == Field::Company) => {
                    "only used for a row with no person's name"
                }
                None => BETTER,
            };
            unused.entry(reason).or_default().push(name(at));
        }
        unused.sort_by_key(|_, names| names.len());
        let skipped = unused.into_iter().map(|(reason, names)| {
            let plural = if names.len() > 1 { "s" } else { "" };
            ImportNote::Skipped(format!("the column{plural} {}: {reason}", names.join(", ")))
        });
        let read = ImportNote::Read(Vec::from_iter(read).join(", "));
        let is_guess = |it: &&&Column| {
            it.certainty == Certainty::LastResort
                && [Field::Extension, Field::Number].contains(&it.field)
        };
        let guesses = used.iter().filter(is_guess).map(|it| {
            ImportNote::Warning(format!(
                "callers will be put through to the column {}, though not all of its heading is understood",
                name(it.at)
            ))
        });
        std::iter::once(read)
            .chain(skipped)
            .chain(guesses)
            .collect()
    }
}

const EMPTY: &str = "empty";
const BETTER: &str = "no row needs it";
const SPARE: &str =
    "another column is read in its place; if this one is meant, give it a plainer heading";

fn wording(field: Field) -> &'static str {
    match field {
        Field::Name | Field::Company => "the name",
        Field::FirstName => "the first name",
        Field::LastName => "the last name",
        Field::Nicknames => "nicknames",
        Field::Department => "the department",
        Field::Roles => "roles",
        Field::Extension => "the extension",
        Field::Number => "a phone",
        Field::Email => "the email address",
    }
}

fn mostly(cells: &[&str], fits: impl Fn(&str) -> bool) -> bool {
    2 * cells.iter().filter(|cell| fits(cell)).count() > cells.len()
}

pub(super) fn first_word(cell: &str) -> &str {
    cell.split_whitespace().next().unwrap_or_default()
}

pub(super) fn is_short(cell: &str, most_digits: usize) -> bool {
    phones::unformatted(cell)
        .is_ok_and(|it| (1..=most_digits).contains(&it.len()) && digit_count(&it) == it.len())
}

/// The field that a column holds, given its cells, or why it holds none.
fn checked(
    heading: &Heading,
    field: Field,
    certainty: Certainty,
    cells: &[&str],
) -> Result<Field, &'static str> {
    let is_phone = |cell: &str, least: usize| {
        let letters = |phone: &phones::Phone| phone.number.matches(char::is_alphabetic).count();
        // One letter may be the `E` of a shortened number, which must be refused.
        digit_count(cell) >= least && phones::in_cell(cell).iter().all(|it| letters(it) <= 1)
    };
    let count_rows = cells.len() > 1 && (1..).zip(cells).all(|(n, cell)| cell.parse() == Ok(n));
    let may_be_short = certainty == Certainty::IfItFits
        && heading.kind() == Some(Kind::Work)
        && !heading.may_hold_rooms();
    let fits = |cell: &str| match field {
        Field::Number => is_phone(cell, if may_be_short { 2 } else { OUTSIDE_DIGITS }),
        Field::Extension => is_short(cell, OUTSIDE_DIGITS),
        Field::Email => cell.contains('@'),
        _ => !cell.contains(|c: char| c == '@' || c.is_ascii_digit()),
    };
    match field {
        _ if heading.is_bare_contact() && mostly(cells, |cell| is_phone(cell, OUTSIDE_DIGITS)) => {
            Ok(Field::Number)
        }
        _ if certainty > Certainty::Sure && cells.is_empty() => Err(EMPTY),
        _ if certainty > Certainty::Sure && !mostly(cells, fits) => {
            Err("not something that the directory holds")
        }
        Field::Number if heading.is_bare_number() && count_rows => Err("only a count of the rows"),
        Field::Roles if mostly(cells, |cell| cell.starts_with('<')) => {
            Err("rights on the PBX, and not roles in the office")
        }
        // In French, `Poste` is also a job.
        Field::Extension
            if cells.len() > 1 && !cells.iter().any(|it| it.contains(char::is_numeric)) =>
        {
            Err("no digits")
        }
        Field::Extension if mostly(cells, |cell| is_phone(cell, OUTSIDE_DIGITS + 2)) => {
            Ok(Field::Number)
        }
        _ => Ok(field),
    }
}

/// `Phone 2 - Label` belongs to `Phone 2 - Value`, and a bare `Type` to any column of numbers.
fn labels_of(at: usize, field: Field, headings: &[Heading]) -> Option<usize> {
    let is_plain = [Field::Number, Field::Email].contains(&field) && headings[at].kind().is_none();
    let labels = |of: Option<Field>| {
        let is_its = |it: &Heading| {
            it.ordinal == headings[at].ordinal && it.meaning() == Meaning::Labels(of)
        };
        let all = (0..headings.len()).filter(|other| is_its(&headings[*other]));
        all.min_by_key(|other| other.abs_diff(at))
    };
    let bare = || labels(None).filter(|other| field == Field::Number && other.abs_diff(at) == 1);
    is_plain.then(|| labels(Some(field)).or_else(bare))?
}
