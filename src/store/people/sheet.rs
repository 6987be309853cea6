//! The directory as CSV: as a spreadsheet, Outlook or Google Contacts saves it, and as it is exported.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::MAX_PEOPLE;
use crate::language::fold;
use crate::site::Person;
use crate::store::StoreError;
use crate::store::tables::csv;

const MAX_FAULTS: usize = 10;
/// In a file with no column of extensions, a phone number this short is one.
const EXTENSION_DIGITS: usize = 5;

/// For each field, its headings with only their letters and digits. The earlier are preferred.
const NAME: &str = "name fullname displayname contactname employeename staffname employee person contact staffmember nombre nom";
const FIRST: &str = "firstname givenname forename first vorname prenom";
const LAST: &str = "lastname familyname surname last nachname apellidos apellido nomdefamille";
const COMPANY: &str = "company organizationname organization1name";
const NICKNAMES: &str = "nicknames nickname knownas preferredname aka alias spitzname apodo surnom";
const DEPARTMENT: &str = "department dept organizationdepartment organization1department team division abteilung departamento service";
const ROLES: &str = "roles role";
const EXTENSION: &str = "extension ext extn extno extensionno extensionnumber phoneextension phoneext internal ipphone durchwahl nebenstelle poste";
const NUMBER: &str = "number businessphone workphone officephone directdial directline ddi phone phonenumber phoneno telephone \
    telephonenumber tel primaryphone businessphone2 telefongeschaftlich telefon telefono telefonodeltrabajo telephonebureau \
    phone1value mobilephone mobile mobilenumber cell cellphone mobiltelefon";
const EMAIL: &str = "email emailaddress mail workemail email1value emailadresse adressedemessagerie correo correoelectronico \
    direcciondecorreoelectronico userprincipalname";

/// The people in a file.
pub struct Sheet {
    pub people: Vec<Person>,
    /// Each row that was passed over, and why.
    pub skipped: Vec<String>,
    columns: Columns,
}

/// For each field, the columns that may hold it.
struct Columns(HashMap<&'static str, Vec<usize>>);

impl Columns {
    fn new(headings: &[String]) -> Columns {
        let plain = |heading: &String| fold(heading).replace(|c: char| !c.is_alphanumeric(), "");
        let headings: Vec<String> = headings.iter().map(plain).collect();
        let find = |field: &'static str| {
            let names = field.split_ascii_whitespace();
            (
                field,
                names
                    .filter_map(|name| headings.iter().position(|heading| heading == name))
                    .collect(),
            )
        };
        Columns(
            [
                NAME, FIRST, LAST, COMPANY, NICKNAMES, DEPARTMENT, ROLES, EXTENSION, NUMBER, EMAIL,
            ]
            .map(find)
            .into(),
        )
    }

    fn has(&self, field: &str) -> bool {
        !self.0[field].is_empty()
    }

    /// Google parts the values of one cell with `:::`.
    fn cell<'a>(&self, field: &str, row: &'a [String]) -> Option<&'a str> {
        let is_blank = |cell: &str| {
            let is_code = [EXTENSION, NUMBER, EMAIL].contains(&field);
            let word = cell.to_lowercase();
            !cell.contains(char::is_alphanumeric)
                || ["n/a", "#n/a"].contains(&&*word)
                || (is_code && ["na", "none", "null", "nan", "tbc", "tbd"].contains(&&*word))
        };
        let mut cells = self.0[field]
            .iter()
            .filter_map(|at| Some(row[*at].split(":::").next()?.trim()));
        cells.find(|cell| !is_blank(cell))
    }

    fn name(&self, row: &[String]) -> Option<String> {
        // Beside a first name or a last name, "Name" is the other, unless it holds both.
        Some(
            match [NAME, FIRST, LAST].map(|field| self.cell(field, row)) {
                [_, Some(first), Some(last)] => format!("{first} {last}"),
                [Some(name), Some(first), None] if !name.contains(first) => {
                    format!("{first} {name}")
                }
                [Some(name), None, Some(last)] if !name.contains(last) => format!("{name} {last}"),
                [name, first, last] => name
                    .or(first)
                    .or(last)
                    .or(self.cell(COMPANY, row))?
                    .to_owned(),
            },
        )
    }

    fn person(&self, name: String, row: &[String]) -> Result<Person, String> {
        static WITH_EXTENSION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)^(.*?)[ ,;]*(?:x|ext|extn|extension)[.:= ]*([0-9]+)$")
                .expect("a valid pattern")
        });
        static SHORTENED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)^[0-9][.,]?[0-9]*e\+?[0-9]+$").expect("a valid pattern")
        });
        let text = |field| self.cell(field, row).map(str::to_owned);
        let [extension, number] = [EXTENSION, NUMBER].map(|field| {
            // A column of numbers may have been given decimals.
            let cell = self.cell(field, row)?.trim_start_matches('\'');
            let whole = [".0", ".00", ",0", ",00"]
                .iter()
                .find_map(|decimals| cell.strip_suffix(decimals));
            Some(
                whole
                    .filter(|whole| whole.bytes().all(|digit| digit.is_ascii_digit()))
                    .unwrap_or(cell),
            )
        });
        if let Some(cell) = [extension, number]
            .into_iter()
            .flatten()
            .find(|cell| SHORTENED.is_match(cell))
        {
            return Err(format!(
                "the spreadsheet has shortened a number to `{cell}`; format its column as text, and type it again"
            ));
        }
        let is_short = |number: &str| {
            number.len() <= EXTENSION_DIGITS && number.bytes().all(|digit| digit.is_ascii_digit())
        };
        let (extension, number) = match number.and_then(|number| WITH_EXTENSION.captures(number)) {
            Some(parts) => {
                let (_, [number, own]) = parts.extract();
                (extension.or(Some(own)), Some(number))
            }
            None if !self.has(EXTENSION) && number.is_some_and(is_short) => (number, None),
            None => (extension, number),
        };
        let person = Person {
            id: 0,
            name,
            nicknames: text(NICKNAMES).into_iter().collect(),
            department: text(DEPARTMENT),
            roles: text(ROLES).into_iter().collect(),
            extension: extension.map(str::to_owned),
            number: number.map(str::to_owned),
            // Outlook gives a colleague's address in Exchange's own form, which takes no mail.
            email: text(EMAIL).filter(|email| !email.to_lowercase().starts_with("/o=")),
        };
        person.checked()
    }
}

impl Sheet {
    /// Refuses a file with any entry that is wrong, and names the first few.
    pub fn read(text: &str) -> Result<Sheet, StoreError> {
        let (headings, rows) = csv::read(text).map_err(StoreError::Refused)?;
        let columns = Columns::new(&headings);
        let refused = |why: String| Err(StoreError::Refused(why));
        if ![NAME, FIRST, LAST].iter().any(|field| columns.has(field)) {
            return refused(
                "no column holds names; head one `Name`, or two `First name` and `Last name`"
                    .to_owned(),
            );
        } else if ![EXTENSION, NUMBER, EMAIL]
            .iter()
            .any(|field| columns.has(field))
            && headings.len() > 1
        {
            return refused(
                "no column says how to reach people; head one `Extension`, `Phone` or `Email`"
                    .to_owned(),
            );
        } else if rows.len() > MAX_PEOPLE {
            return refused(format!("a directory holds at most {MAX_PEOPLE} people"));
        }
        let (mut people, mut skipped, mut faults) =
            (indexmap::IndexMap::new(), Vec::new(), Vec::new());
        for row in &rows {
            let filled: Vec<&str> = row
                .iter()
                .map(String::as_str)
                .filter(|cell| !cell.is_empty())
                .collect();
            let is_footer = |name: &String| {
                ["total", "totals", "grand total"].contains(&&*fold(name))
                    || (filled.len() == 1
                        && headings.len() > 1
                        && (name.contains(|c: char| c.is_ascii_digit() || c == ':')
                            || name.starts_with('#')))
            };
            let Some(name) = columns.name(row).filter(|name| !is_footer(name)) else {
                let start: String = filled.join(", ").chars().take(60).collect();
                skipped.push(format!("the row `{start}` names nobody"));
                continue;
            };
            let shown: String = name.chars().take(60).collect();
            match columns.person(name, row) {
                Ok(person) if *people.entry(person.identity()).or_insert_with(|| person.clone()) == person => {}
                Ok(_) => faults.push(format!("{shown}: two rows differ; remove one, or give a namesake another department or extension")),
                Err(fault) => faults.push(format!("{shown}: {fault}")),
            }
        }
        if faults.len() > MAX_FAULTS {
            faults[MAX_FAULTS] = format!("and {} more", faults.len() - MAX_FAULTS);
            faults.truncate(MAX_FAULTS + 1);
        }
        match (faults.is_empty(), people.is_empty()) {
            (false, _) => refused(faults.join("\n")),
            (_, true) => refused("it has headings, but no people below them".to_owned()),
            _ => Ok(Sheet {
                people: people.into_values().collect(),
                skipped,
                columns,
            }),
        }
    }

    /// A row's person, with what the file has no column for kept from their entry.
    pub fn over(&self, row: Person, known: &Person) -> Person {
        let pick = |field, new: Option<String>, old: &Option<String>| match self.columns.has(field)
        {
            true => new,
            false => new.or(old.clone()),
        };
        let list = |field, new, old: &Vec<String>| {
            if self.columns.has(field) {
                new
            } else {
                old.clone()
            }
        };
        Person {
            id: known.id,
            name: row.name,
            nicknames: list(NICKNAMES, row.nicknames, &known.nicknames),
            department: pick(DEPARTMENT, row.department, &known.department),
            roles: list(ROLES, row.roles, &known.roles),
            extension: pick(EXTENSION, row.extension, &known.extension),
            number: pick(NUMBER, row.number, &known.number),
            email: pick(EMAIL, row.email, &known.email),
        }
    }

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
