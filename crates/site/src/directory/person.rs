//! `Person`: one entry of the directory, and how it is validated and tidied.

use schemars::JsonSchema;
use serde::Serialize;

use crate::pasted_number;
use tipring_language::fold;

const MAX_TEXT_CHARS: usize = 100;
const MAX_LIST_ITEMS: usize = 20;
const MAX_EXTENSION_DIGITS: usize = 8;

/// Somebody whom callers can ask for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Person {
    /// Never used again, even after the person is removed. 0 until they are stored.
    pub id: i64,
    pub name: String,
    /// Other names that they go by, and other spellings of how theirs is said.
    pub nicknames: Vec<String>,
    pub department: Option<String>,
    pub roles: Vec<String>,
    pub extension: Option<String>,
    /// Dialled for a person with no extension.
    pub number: Option<String>,
    pub email: Option<String>,
}

/// The form in which names, departments and roles are compared: `On call` is `on-call`.
pub(super) fn comparison_key(text: &str) -> String {
    let mut key = fold(text);
    key.retain(char::is_alphanumeric);
    key
}

impl Person {
    /// What a transfer dials.
    pub fn phone(&self) -> Option<&str> {
        self.extension.as_deref().or(self.number.as_deref())
    }

    /// What they key to say who they are, when they sign in by phone.
    pub fn sign_in_keys(&self) -> Option<String> {
        Some(self.phone()?.chars().filter(char::is_ascii_digit).collect())
    }

    pub fn has_role(&self, role: &str) -> bool {
        self.roles
            .iter()
            .any(|own| comparison_key(own) == comparison_key(role))
    }

    /// Two entries with the same identity could not be told apart by a caller.
    pub fn identity(&self) -> [String; 3] {
        let part = |text: &Option<String>| comparison_key(text.as_deref().unwrap_or_default());
        [
            comparison_key(&self.name),
            part(&self.department),
            part(&self.extension),
        ]
    }

    /// The entry as it is stored, or what is wrong with it.
    pub fn validated(self) -> Result<Person, String> {
        let name = clean_text("name", Some(self.name))?
            .filter(|name| name.contains(char::is_alphabetic))
            .ok_or("a name is needed, with at least one letter")?;
        let email = |email: String| match email.parse::<lettre::Address>() {
            Ok(_) => Ok(email),
            Err(_) => Err(format!("`{email}` is not an email address")),
        };
        Ok(Person {
            id: self.id,
            name: in_spoken_order(name),
            nicknames: clean_list("nickname", self.nicknames)?,
            department: clean_text("department", self.department)?,
            roles: clean_list("role", self.roles)?,
            extension: clean_text("extension", self.extension)?
                .map(|written| parse_extension(&written))
                .transpose()?,
            number: clean_text("number", self.number)?
                .map(|written| {
                    pasted_number(&written).map_err(|error| format!("`{written}`: {error}"))
                })
                .transpose()?,
            email: clean_text("email address", self.email)?
                .map(email)
                .transpose()?,
        })
    }
}

/// "Smith, Ann" is said as "Ann Smith", but "Ann Smith, MD" as it stands.
fn in_spoken_order(name: String) -> String {
    const SUFFIXES: [&str; 12] = [
        "jr", "sr", "ii", "iii", "md", "phd", "dds", "esq", "rn", "inc", "ltd", "llc",
    ];
    match name.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        [last, first] if !SUFFIXES.contains(&&*comparison_key(first)) => {
            format!("{first} {last}").trim().to_owned()
        }
        _ => name,
    }
}

fn clean_text(what: &str, written: Option<String>) -> Result<Option<String>, String> {
    let invisible = |c: char| {
        matches!(
            c,
            '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}'
        )
    };
    let written = written.unwrap_or_default().replace(invisible, "");
    let words = written.split(|c: char| c.is_whitespace() || c.is_control());
    let text = words.filter(|word| !word.is_empty()).collect::<Vec<_>>();
    let text = text.join(" ");
    match text.chars().count() {
        0 => Ok(None),
        1..=MAX_TEXT_CHARS => Ok(Some(text)),
        _ => Err(format!("the {what} is over {MAX_TEXT_CHARS} characters")),
    }
}

/// An item may itself be a list, with commas or semicolons.
fn clean_list(what: &str, written: Vec<String>) -> Result<Vec<String>, String> {
    let mut items: Vec<String> = Vec::new();
    for item in written.iter().flat_map(|item| item.split([',', ';'])) {
        let is_new = |item: &String| {
            items
                .iter()
                .all(|known| comparison_key(known) != comparison_key(item))
        };
        let item = clean_text(what, Some(item.to_owned()))?;
        let item = item.filter(|item| !comparison_key(item).is_empty() && is_new(item));
        items.extend(item);
        if items.len() > MAX_LIST_ITEMS {
            return Err(format!("a person has at most {MAX_LIST_ITEMS} {what}s"));
        }
    }
    Ok(items)
}

/// Takes `x201` and `Ext. 201` too.
fn parse_extension(written: &str) -> Result<String, String> {
    let lower = written.to_lowercase();
    let bare = ["extension", "extn", "ext", "x"]
        .iter()
        .find_map(|label| lower.strip_prefix(label))
        .map_or(&*lower, |rest| rest.trim_start_matches(['.', ':']));
    let digits: String = bare.chars().filter(|c| !" -".contains(*c)).collect();
    let valid = (1..=MAX_EXTENSION_DIGITS).contains(&digits.len())
        && digits.bytes().all(|digit| digit.is_ascii_digit());
    valid.then_some(digits).ok_or_else(|| {
        format!(
            "`{written}` is not an extension, which has up to {MAX_EXTENSION_DIGITS} digits; give anything else as the number"
        )
    })
}
