//! The forms in which names and cells are compared.

use crate::flow::same;
use crate::language::fold;

const MIN_PHONE_DIGITS: usize = 7;

/// `Order ID` and `order_id` are one name.
pub(super) fn name_key(name: &str) -> String {
    let folded = fold(name);
    let words = folded.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("_")
}

/// Cells that match have the same key.
pub(super) fn cell_key(text: &str) -> String {
    grouped_digits(text).unwrap_or_else(|| fold(text))
}

/// Whether two cells with the same key match.
pub(super) fn cells_match(a: &str, b: &str) -> bool {
    same(a, b) || (grouped_digits(a).is_some() && grouped_digits(a) == grouped_digits(b))
}

/// People write a telephone number in groups, and callers key it without them.
fn grouped_digits(text: &str) -> Option<String> {
    let text = text.trim();
    let grouping = |c: char| c.is_ascii_digit() || c.is_whitespace() || "+-()".contains(c);
    if text.starts_with('-') || !text.chars().all(grouping) {
        return None;
    }
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    (digits.len() >= MIN_PHONE_DIGITS).then_some(digits)
}
