//! Text with no markup, whose layout shows only in its line breaks.

use crate::language::knowledge::Block;

const MOST_HEADING_WORDS: usize = 7;
/// A line this long that does not end a sentence was probably wrapped.
const WRAPPED_CHARS: usize = 55;

/// Joins wrapped lines, and tells headings and list items from paragraphs.
pub fn blocks(text: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let (mut before, mut parted) = ("", true);
    for line in text.lines().map(str::trim) {
        if !line.contains(char::is_alphanumeric) {
            parted = true;
            continue;
        }
        let wraps = !is_finished(before)
            && (line.starts_with(char::is_lowercase)
                || before.ends_with(',')
                || (!parted && before.chars().count() >= WRAPPED_CHARS));
        match (blocks.last_mut(), without_bullet(line)) {
            (_, Some(item)) => blocks.push(Block::Item(item.to_owned())),
            (Some(Block::Paragraph(open) | Block::Item(open)), _) if wraps => join(open, line),
            (Some(Block::Paragraph(open)), _) if !parted && continues(before, line) => {
                join(open, line)
            }
            _ => blocks.push(Block::Paragraph(line.to_owned())),
        }
        (before, parted) = (line, false);
    }
    let last = blocks.len().saturating_sub(1);
    let blocks = blocks.into_iter().enumerate();
    blocks
        .map(|(at, block)| match block {
            Block::Paragraph(text) if at < last && is_heading(&text) => {
                let marks = text.chars().take_while(|c| *c == '#').count();
                let level = if marks == 0 { 7 } else { marks };
                Block::Heading(level, text[marks..].trim().to_owned())
            }
            // A line of a timetable or a price list.
            Block::Paragraph(text) if !is_finished(&text) && !is_labelled(&text) => {
                Block::Item(text)
            }
            other => other,
        })
        .collect()
}

fn is_finished(line: &str) -> bool {
    line.trim_end_matches(['"', '”', ')'])
        .ends_with(['.', '?', '!', ':'])
}

fn is_labelled(line: &str) -> bool {
    ["Q:", "A:", "Question:", "Answer:"]
        .iter()
        .any(|label| line.starts_with(label))
}

/// Whether a line goes on with the paragraph of the finished sentence before it.
fn continues(before: &str, line: &str) -> bool {
    is_finished(before)
        && !before.ends_with(':')
        && !line.ends_with(['?', ':'])
        && !is_labelled(line)
        && !is_heading(line)
}

/// Whether a line names a subject and states nothing.
pub fn is_heading(line: &str) -> bool {
    let is_fact =
        |word: &str| ["closed", "free", "only", "no", "not", "is", "are", "we"].contains(&word);
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
        || !is_finished(line)
            && line.split_whitespace().count() <= MOST_HEADING_WORDS
            && !line.contains(|c: char| c.is_ascii_digit() || ":@.,".contains(c))
            && !line.to_lowercase().split_whitespace().any(is_fact)
}

fn without_bullet(line: &str) -> Option<&str> {
    // Word's PDFs draw their bullets from the Symbol font.
    let bulleted = line.strip_prefix(['•', '●', '▪', '◦', '\u{f0b7}']);
    let marked = || {
        let (mark, rest) = line.split_once(' ')?;
        let number = mark.strip_suffix(['.', ')']);
        let is_numbered = number.is_some_and(|n| n.len() <= 2 && n.parse::<u8>().is_ok());
        (is_numbered || ["-", "*", "–"].contains(&mark)).then_some(rest)
    };
    bulleted.or_else(marked).map(str::trim)
}

fn join(open: &mut String, line: &str) {
    if !open.ends_with('-') || open.ends_with(" -") {
        open.push(' ');
    }
    open.push_str(line);
}

/// One paragraph of a marked-up document, whose author may still have laid it out by hand.
pub fn paragraph(text: &str) -> Vec<Block> {
    let text = text.trim();
    match text.contains('\n') {
        true => blocks(text),
        false => vec![Block::Paragraph(text.to_owned())],
    }
}
