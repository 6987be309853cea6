//! Exports the directory as rows that import as the same people.

use super::DirectorySheet;
use tipring_site::Person;

impl DirectorySheet {
    /// The headings and rows that read as these people.
    pub fn rows(people: &[Person]) -> (Vec<String>, Vec<Vec<String>>) {
        let headings = [
            "Name",
            "Nicknames",
            "Department",
            "Roles",
            "Extension",
            "Number",
            "Email",
        ];
        let row = |person: &Person| {
            let cells = [
                Some(person.name.clone()),
                Some(person.nicknames.join(", ")),
                person.department.clone(),
                Some(person.roles.join(", ")),
                person.extension.clone(),
                person.number.clone(),
                person.email.clone(),
            ];
            cells.map(Option::unwrap_or_default).to_vec()
        };
        (
            headings.map(String::from).to_vec(),
            people.iter().map(row).collect(),
        )
    }
}
