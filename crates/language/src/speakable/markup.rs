//! Strips HTML tags, Markdown layout and typographic variants from text that is to be spoken.

use std::sync::LazyLock;

use regex::Regex;

static REWRITES: LazyLock<[(Regex, &str); 7]> = LazyLock::new(|| {
    [
        (r"</(?:p|li|h[1-6]|div|tr)>|<br ?/?>", ". "),
        (r"</?[A-Za-z][A-Za-z0-9:-]*(?:[ \t][^<>\n]*)?/?>", " "),
        (r"\[([^\[\]\n]*)\]\([^()\n ]*\)", "$1"),
        // Headings and list items end with their lines, which prose does not.
        (r"(?m)^[ \t]*(?:#{1,6}|[-*•])[ \t]+(.*)$", ". $1. "),
        (r"\n[ \t\r]*\n", ". "),
        // A long dash is written close up, though it parts words as a spaced one does.
        (r"([0-9])(?:[—―]|--+)([0-9])", "$1-$2"),
        (r"([^,.\-])(?:[—―]|--+)([^>\-])|—", "$1 - $2"),
    ]
    .map(|(pattern, with)| (Regex::new(pattern).expect("a fixed pattern"), with))
});

/// `text` without markup, and with one plain space for each run of spaces and control characters.
pub(super) fn strip(text: &str) -> String {
    let mut text = text.replace("&nbsp;", " ").replace("&amp;", "&");
    for (pattern, with) in REWRITES.iter() {
        text = pattern.replace_all(&text, *with).into_owned();
    }
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '’' | '‘' | 'ʼ' => plain.push('\''),
            '‐' | '‑' | '‒' | '–' | '―' | '−' => plain.push('-'),
            '…' | '。' => plain.push_str(". "),
            // Full-width forms of ASCII.
            '！'..='～' => plain.extend(char::from_u32(u32::from(c) - 0xFEE0)),
            // Soft hyphens and zero-width characters sit inside words.
            '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}' => {}
            _ if c.is_whitespace() || c.is_control() => {
                if !plain.ends_with(' ') {
                    plain.push(' ');
                }
            }
            _ => plain.push(c),
        }
    }
    plain
}
