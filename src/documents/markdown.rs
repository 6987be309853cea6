//! Markdown.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::language::knowledge::Block;

/// The text that a reader of the rendered page would take as true: no code, pictures or struck words.
pub fn blocks(source: &str) -> Vec<Block> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let (mut blocks, mut text) = (Vec::new(), String::new());
    let (mut rows, mut cells) = (Vec::new(), Vec::new());
    // For each open list item, its own text, which heads the items inside it.
    let mut items: Vec<String> = Vec::new();
    let mut hidden = 0;
    for event in Parser::new_ext(source, options) {
        match event {
            Event::Start(
                Tag::CodeBlock(_) | Tag::Image { .. } | Tag::Strikethrough | Tag::MetadataBlock(_),
            ) => hidden += 1,
            Event::End(
                TagEnd::CodeBlock
                | TagEnd::Image
                | TagEnd::Strikethrough
                | TagEnd::MetadataBlock(_),
            ) => hidden -= 1,
            Event::Text(words) | Event::Code(words) if hidden == 0 => text.push_str(&words),
            Event::SoftBreak | Event::HardBreak => text.push('\n'),
            Event::InlineHtml(_) => text.push(' '),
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
    blocks
}
