//! Reads vCard 2.1, 3 and 4 as a table with a row for each card.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use calcard::vcard::{VCard, VCardEntry, VCardParameterName, VCardProperty, VCardValue};
use calcard::{Entry, Parser};
use indexmap::IndexSet;

use crate::table::{ImportNote, SheetRow, Table, describe_positions};
use tipring_site::MAX_PEOPLE;

const MAX_COLUMNS: usize = 250;
/// Of one card's numbers, or of its addresses.
const MAX_REPEATS: usize = 30;
const UNIT: &str = "card";

fn starts_with(line: &str, mark: &str) -> bool {
    line.get(..mark.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(mark))
}

pub(super) fn is_vcard(text: &str) -> bool {
    starts_with(text.trim_start(), "BEGIN:VCARD")
}

pub(super) fn table(text: &str) -> Result<Table> {
    let count = |mark| {
        text.lines()
            .filter(|line| starts_with(line.trim_start_matches('\u{feff}'), mark))
            .count()
    };
    let cards = count("BEGIN:VCARD");
    ensure!(
        cards == count("END:VCARD"),
        "a card has no end, so the file is cut short; export it again"
    );
    ensure!(
        cards <= MAX_PEOPLE,
        "a directory holds at most {MAX_PEOPLE} people"
    );
    let text = format!("{}\n", text.trim());
    let mut parser = Parser::new(&text);
    let (mut headings, mut rows, mut groups) = (IndexSet::new(), Vec::new(), Vec::new());
    for number in 1.. {
        let card = match parser.entry() {
            Entry::VCard(card) => card,
            Entry::Eof => break,
            _ => bail!(
                "what follows card {} is not a card; export the file again",
                number - 1
            ),
        };
        if is_group(&card) {
            groups.push(number);
            continue;
        }
        let mut row = SheetRow {
            number,
            ..SheetRow::default()
        };
        for (heading, value) in cells(&card)
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
        {
            let (at, _) = headings.insert_full(heading);
            ensure!(
                at < MAX_COLUMNS,
                "its cards have over {MAX_COLUMNS} kinds of field"
            );
            row.cells.resize(row.cells.len().max(at + 1), String::new());
            if row.cells[at].is_empty() {
                row.cells[at] = value;
            }
        }
        rows.push(row);
    }
    let groups = (!groups.is_empty()).then(|| {
        format!(
            "{}: a group, and not a person",
            describe_positions(UNIT, &groups)
        )
    });
    Ok(Table {
        header: SheetRow {
            cells: headings.into_iter().collect(),
            ..SheetRow::default()
        },
        rows,
        unit: UNIT,
        notes: Vec::from_iter(groups.map(ImportNote::Skipped)),
    })
}

/// Whether the card is a group. Apple has a property of its own for this.
fn is_group(card: &VCard) -> bool {
    let mut kinds = card
        .entries
        .iter()
        .filter(|it| it.name.as_str().to_uppercase().ends_with("KIND"));
    kinds.any(|kind| part(kind, 0).eq_ignore_ascii_case("group"))
}

fn part(entry: &VCardEntry, at: usize) -> String {
    match entry.values.get(at) {
        Some(VCardValue::Component(words)) => words.join(" "),
        value => value
            .and_then(VCardValue::as_text)
            .unwrap_or_default()
            .trim()
            .to_owned(),
    }
}

/// Each value under the heading that a spreadsheet would give it.
fn cells(card: &VCard) -> Vec<(String, String)> {
    // Apple and Google give a number's own label as another property in its group.
    let is_label = |entry: &VCardEntry| entry.name.as_str().eq_ignore_ascii_case("X-ABLabel");
    let labels = card.entries.iter().filter(|entry| is_label(entry));
    let labels: HashMap<_, _> = labels
        .filter_map(|it| Some((it.group.as_ref()?, part(it, 0))))
        .collect();
    let (mut cells, mut phones, mut addresses) = (Vec::new(), 0, 0);
    for entry in &card.entries {
        let name = entry.name.as_str().to_uppercase();
        let mut add = |heading: &str, value| cells.push((heading.to_owned(), value));
        match entry.name {
            VCardProperty::Fn => add("Name", part(entry, 0)),
            VCardProperty::N => {
                add("Last name", part(entry, 0));
                add("First name", part(entry, 1));
            }
            VCardProperty::Org => {
                add("Company", part(entry, 0));
                add("Department", part(entry, 1));
            }
            VCardProperty::Nickname => {
                let all = Vec::from_iter((0..entry.values.len()).map(|at| part(entry, at)));
                add("Nicknames", all.join(", "));
            }
            VCardProperty::Tel | VCardProperty::Email => {
                let count = if name == "TEL" {
                    &mut phones
                } else {
                    &mut addresses
                };
                *count = MAX_REPEATS.min(*count + 1);
                let own = entry.group.as_ref().and_then(|group| labels.get(group));
                let kinds = Vec::from_iter(own.cloned().into_iter().chain(kinds(entry)));
                add(&format!("{name} {count}"), without_scheme(&part(entry, 0)));
                add(&format!("{name} {count} TYPE"), kinds.join(" "));
            }
            VCardProperty::Version
            | VCardProperty::Prodid
            | VCardProperty::Uid
            | VCardProperty::Rev => {}
            _ if is_label(entry) => {}
            // A picture or a date has no text, and is still named among what was not used.
            _ => add(
                &name,
                Some(part(entry, 0))
                    .filter(|it| !it.is_empty())
                    .unwrap_or_else(|| "-".to_owned()),
            ),
        }
    }
    cells
}

/// A number's or address's types. Version 2.1 writes them with no `TYPE=`.
fn kinds(entry: &VCardEntry) -> impl Iterator<Item = String> {
    let all = entry.params.iter().filter_map(|param| match &param.name {
        VCardParameterName::Type => param.value.as_text().map(str::to_owned),
        VCardParameterName::Other(name) => Some(name.clone()),
        _ => None,
    });
    // These say what a line can carry, or which is preferred, and not whose it is.
    let neutral = ["voice", "text", "msg", "video", "pref"];
    all.filter(move |kind| !neutral.iter().any(|it| kind.eq_ignore_ascii_case(it)))
}

/// Of a `tel:` address (RFC 3966), the number and the extension.
fn without_scheme(value: &str) -> String {
    if !starts_with(value, "tel:") {
        return value.to_owned();
    }
    let parts = value["tel:".len()..].split(';');
    let kept = parts.filter(|part| !part.contains('=') || starts_with(part, "ext="));
    Vec::from_iter(kept).join(" ")
}
