//! Reads Markdown, and any HTML inside it, into headings, paragraphs, list items and tables.

use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use tipring_language::knowledge::Block;

/// The parser would take any text between two rules for this, wherever it stood.
static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\A---[ \t]*\n[a-z_-]+:.*\n(?:.*\n)*?(?:---|\.\.\.)[ \t]*\n")
        .expect("a fixed pattern")
});
/// Replacements that turn HTML into plain text, in order.
static HTML: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
    [
        (
            r"(?is)<!--.*?-->|<(?:script|style|s|del|strike)\b.*?</(?:script|style|s|del|strike)>",
            "",
        ),
        (r"(?i)</t[dh]>\s*", "\t"),
        (
            r"(?i)(?:</(?:p|li|h\d|div|tr|summary|dt|dd)>|<br ?/?>)\s*",
            "\n",
        ),
        (r"</?[A-Za-z!][^<>]*>", ""),
    ]
    .map(|(pattern, with)| (Regex::new(pattern).expect("a fixed pattern"), with))
});

fn html_blocks(html: &str) -> Vec<Block> {
    let text = (HTML.iter()).fold(html.to_owned(), |text, (pattern, with)| {
        pattern.replace_all(&text, *with).into_owned()
    });
    // The parser knows the names of characters, such as `&pound;`.
    let decoded = |word: &str| match word.contains('&') {
        true => {
            String::from_iter(Parser::new(word).filter_map(|event| match event {
                Event::Text(text) => Some(text.into_string()),
                _ => None,
            })) + &word[word.trim_end().len()..]
        }
        false => word.to_owned(),
    };
    super::plain::blocks(&String::from_iter(
        text.split_inclusive(char::is_whitespace).map(decoded),
    ))
}

/// The text that a reader of the rendered page would take as true: no fenced code, pictures or struck words.
/// With it comes what was not read.
pub fn blocks(source: &str) -> (Vec<Block>, Vec<String>) {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let source = &*FRONT_MATTER.replace(source, "");
    let (mut unread, mut is_fenced, mut is_struck) = (Vec::new(), false, false);
    let (mut blocks, mut text) = (Vec::new(), String::new());
    let (mut rows, mut cells) = (Vec::new(), Vec::new());
    // For each open list item, its own text, which heads the items inside it.
    let mut items: Vec<String> = Vec::new();
    let (mut hidden, mut html) = (0, String::new());
    for event in Parser::new_ext(source, options) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                unread = vec!["what is fenced as code was not read".to_owned()];
                (hidden, is_fenced) = (hidden + 1, true);
            }
            Event::End(TagEnd::CodeBlock) if is_fenced => (hidden, is_fenced) = (hidden - 1, false),
            // An office that indents its opening hours does not mean them as code.
            Event::End(TagEnd::CodeBlock) if items.is_empty() => {
                blocks.extend(super::plain::blocks(&std::mem::take(&mut text)))
            }
            Event::Html(markup) => html.push_str(&markup),
            Event::End(TagEnd::HtmlBlock) => blocks.extend(html_blocks(&std::mem::take(&mut html))),
            Event::Start(Tag::Image { .. } | Tag::Strikethrough) => hidden += 1,
            Event::End(TagEnd::Image | TagEnd::Strikethrough) => hidden -= 1,
            Event::Text(words) | Event::Code(words) if hidden == 0 && !is_struck => {
                text.push_str(&words)
            }
            Event::SoftBreak | Event::HardBreak => text.push('\n'),
            Event::InlineHtml(tag) => match &*tag {
                "<s>" | "<del>" | "<strike>" => is_struck = true,
                "</s>" | "</del>" | "</strike>" => is_struck = false,
                _ => text.push(' '),
            },
            Event::End(TagEnd::Heading(level)) => {
                blocks.push(Block::Heading(level as usize, std::mem::take(&mut text)))
            }
            Event::End(TagEnd::Paragraph) if items.is_empty() => {
                blocks.extend(super::plain::paragraph(&std::mem::take(&mut text)))
            }
            Event::End(TagEnd::Paragraph) => text.push(' '),
            Event::Start(Tag::Item) => {
                if let Some(outer) = items.last_mut() {
                    outer.push_str(&std::mem::take(&mut text));
                }
                items.push(String::new());
            }
            Event::End(TagEnd::Item) => {
                items.pop();
                if !text.trim().is_empty() {
                    let outer = items.iter().map(|item| item.trim().trim_end_matches(':'));
                    let path: Vec<&str> = outer.chain([text.as_str()]).collect();
                    blocks.push(Block::Item(path.join(": ")));
                }
                text.clear();
            }
            Event::End(TagEnd::TableCell) => cells.push(std::mem::take(&mut text)),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                rows.push(std::mem::take(&mut cells))
            }
            Event::End(TagEnd::Table) => blocks.push(Block::Table(std::mem::take(&mut rows))),
            _ => {}
        }
    }
    (blocks, unread)
}
