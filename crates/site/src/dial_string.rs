//! Turns a number as people write it into the keys to dial.

const MAX_KEYS: usize = 40;

/// Why a number is not dialled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DialError {
    #[error(
        "it is not a number to dial: use up to {MAX_KEYS} digits, `*`, `#`, a leading `+`, and `,` for a pause"
    )]
    NotANumber,
    #[error(
        "the number is not written in the flow, and the `site.allow_dialling` setting does not match it"
    )]
    NotAllowed,
    #[error("a secret is never dialled")]
    Secret,
    #[error("it is neither a number nor one person, role or department in the directory")]
    Nobody,
    #[error("the person has no extension or number in the directory")]
    NoPhone,
}

/// A number without the spaces and marks that people write in it. The `(0)` of `+44 (0)20 …` is not dialled.
pub fn dialable(written: &str) -> Result<String, DialError> {
    let is_international =
        written.trim_start_matches([' ', '(']).starts_with('+') || written.starts_with("00");
    let keys: String = written
        .replacen("(0)", "", is_international.into())
        .chars()
        .filter(|c| !c.is_whitespace() && !"-.()".contains(*c))
        .collect();
    let rest = keys.strip_prefix('+').unwrap_or(&keys);
    let valid = rest.len() <= MAX_KEYS
        && rest.contains(|c: char| c.is_ascii_digit())
        && rest.chars().all(|c| "0123456789*#,".contains(c));
    valid.then_some(keys).ok_or(DialError::NotANumber)
}

/// As [`dialable`], for a number copied from a card or a page.
pub fn pasted_number(written: &str) -> Result<String, DialError> {
    dialable(&deunicode::deunicode(written).replace('/', ""))
}
