//! The directory as CSV.

use super::Sheet;
use crate::site::Person;
use crate::store::StoreError;
use crate::store::tables::csv;

impl Sheet {
    /// CSV that reads as these people, and that holds no formula.
    pub fn write(people: &[Person]) -> Result<String, StoreError> {
        let headings = [
            "Name",
            "Nicknames",
            "Department",
            "Roles",
            "Extension",
            "Number",
            "Email",
        ];
        // As a number, a spreadsheet would drop a leading zero, or round a long one.
        let as_text = |number: &String| match number.starts_with('0')
            || (number.len() > 11 && !number.starts_with('+'))
        {
            true if number.len() > 5 => format!("{} {}", &number[..5], &number[5..]),
            _ => number.clone(),
        };
        let row = |person: &Person| {
            let cells = [
                Some(person.name.clone()),
                Some(person.nicknames.join(", ")),
                person.department.clone(),
                Some(person.roles.join(", ")),
                person.extension.as_ref().map(|digits| {
                    if digits.starts_with('0') {
                        format!("x{digits}")
                    } else {
                        digits.clone()
                    }
                }),
                person.number.as_ref().map(as_text),
                person.email.clone(),
            ];
            cells.map(Option::unwrap_or_default).to_vec()
        };
        let rows: Vec<Vec<String>> = people.iter().map(row).collect();
        csv::write(&headings.map(String::from), &rows)
            .map_err(|error| StoreError::Refused(error.to_string()))
    }
}
