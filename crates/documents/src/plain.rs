//! Reads plain text into headings, paragraphs, list items and tables, which show only in its line breaks.

use tipring_language::knowledge::Block;

const MAX_HEADING_WORDS: usize = 7;
/// A line this long that does not end a sentence was probably wrapped.
const WRAPPED_CHARS: usize = 55;

/// Joins wrapped lines, and tells headings, list items and tables from paragraphs.
pub fn blocks(text: &str) -> Vec<Block> {
    // Each with whether a blank line comes before it.
    let mut blocks: Vec<(Block, bool)> = Vec::new();
    let (mut before, mut after_gap) = ("", true);
    let mut lines = text.lines().map(str::trim).peekable();
    while let Some(line) = lines.next() {
        if !line.contains(char::is_alphanumeric) {
            after_gap = true;
            continue;
        }
        let is_wrapped =
            !after_gap && before.chars().count() >= WRAPPED_CHARS && !line.contains('\t');
        let wraps = !ends_sentence(before)
            && (line.starts_with(char::is_lowercase)
                || before.ends_with([',', '-', '–', '—']) && !after_gap
                || before.ends_with(',')
                || is_wrapped);
        let row = cells(line);
        let open = blocks.last_mut().map(|(block, _)| block);
        match (open, without_bullet(line)) {
            (Some(Block::Table(rows)), None) if rows[0].len() == row.len() => rows.push(row),
            // A range that was wrapped at its dash.
            (Some(Block::Paragraph(open)), Some(_))
                if wraps && is_wrapped && line.starts_with('–') =>
            {
                join(open, line)
            }
            (_, Some(item)) => blocks.push((Block::Item(item.to_owned()), after_gap)),
            _ if row.len() > 2 && {
                while lines.next_if(|next| next.is_empty()).is_some() {}
                lines
                    .peek()
                    .is_some_and(|next| cells(next).len() == row.len())
            } =>
            {
                blocks.push((Block::Table(vec![row]), after_gap))
            }
            (Some(Block::Paragraph(open) | Block::Item(open)), _) if wraps => join(open, line),
            (Some(Block::Paragraph(open)), _) if !after_gap && continues(before, line) => {
                join(open, line)
            }
            _ => blocks.push((Block::Paragraph(line.to_owned()), after_gap)),
        }
        (before, after_gap) = (line, false);
    }
    let headings = headings(&blocks);
    (blocks.into_iter().zip(headings))
        .map(|((block, _), is_heading)| match block {
            Block::Paragraph(text) if is_heading => {
                let marks = text.chars().take_while(|c| *c == '#').count();
                let level = if marks == 0 { 7 } else { marks };
                Block::Heading(level, text[marks..].trim().to_owned())
            }
            // A line of a timetable or a price list.
            Block::Paragraph(text) if !ends_sentence(&text) && !is_labelled(&text) => {
                Block::Item(text)
            }
            other => other,
        })
        .collect()
}

fn cells(line: &str) -> Vec<String> {
    let cells = line
        .split('\t')
        .map(str::trim)
        .filter(|cell| !cell.is_empty());
    cells.map(str::to_owned).collect()
}

/// Which blocks are headings. A short answer and the lines of a list look like them, but have nothing under them.
fn headings(blocks: &[(Block, bool)]) -> Vec<bool> {
    let text = |at: usize| match blocks.get(at) {
        Some((Block::Paragraph(text), _)) => text.as_str(),
        _ => "",
    };
    let is_short = |at: usize| !text(at).is_empty() && is_heading(text(at));
    let mut found: Vec<bool> = Vec::new();
    for (at, (_, is_after_gap)) in blocks.iter().enumerate() {
        found.push(match at.checked_sub(1) {
            _ if !is_short(at) || at + 1 == blocks.len() => false,
            _ if text(at).starts_with('#') => true,
            Some(before) if text(before).ends_with(['?', ':']) => false,
            Some(before) if is_short(before) => {
                // Under a title, or after a list, a list may have a heading of its own.
                let heads_list =
                    *is_after_gap && !blocks[at + 1].1 && (before == 0 || !found[before]);
                heads_list || !is_short(at + 1) && (*is_after_gap || before == 0)
            }
            _ => true,
        });
    }
    found
}

fn ends_sentence(line: &str) -> bool {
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
    ends_sentence(before)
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
        || !ends_sentence(line)
            && line.split_whitespace().count() <= MAX_HEADING_WORDS
            && !line.contains(|c: char| c.is_ascii_digit() || ":@.,".contains(c))
            && !line.to_lowercase().split_whitespace().any(is_fact)
}

fn without_bullet(line: &str) -> Option<&str> {
    // Word's PDFs draw their bullets from the Symbol font.
    let bulleted = line.strip_prefix(['•', '●', '▪', '◦', '■', '○', '➢', '\u{f0b7}']);
    let marked = || {
        let (mark, rest) = line.split_once([' ', '\t'])?;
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
