//! Changes a document's text no more than its new value needs, so that comments, order and spelling survive.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde_json::{Map, Value};

use super::spans::{self, CollectionSpan, EntrySpan, SpanKind, ValueSpan};
use super::write::{Nesting, Style};
use super::{Tree, YamlError};

/// The text of `source`, changed to read as `wanted`. A new key follows the one before it in `wanted`.
pub fn splice(source: &str, wanted: &Value) -> Result<String, YamlError> {
    let tree = Tree::parse(source)?;
    splice_parsed(source, tree, wanted).map(|(text, ..)| text)
}

/// As [`splice`], for a text that has been read as `tree`. Gives the new text's tree and value too.
pub fn splice_parsed(
    source: &str,
    tree: Tree,
    wanted: &Value,
) -> Result<(String, Tree, Value), YamlError> {
    let old = tree.to_json();
    if old == *wanted {
        return Ok((source.to_owned(), tree, old));
    }
    let root = spans::read(source);
    let attempt = |coarse| {
        let mut splicer = Splicer {
            source,
            style: Style::of(source),
            coarse,
            replacements: Vec::new(),
            intact: HashSet::new(),
        };
        splicer
            .splice_entries(root.as_ref()?, &old, wanted, 1)
            .then_some(())?;
        // YAML has too many forms to be sure of them all, so the result is read back.
        let text = splicer.finish()?;
        let tree = Tree::parse(&text).ok()?;
        let new = tree.to_json();
        (new == *wanted).then_some((text, tree, new))
    };
    attempt(false)
        .or_else(|| attempt(true))
        .ok_or_else(|| YamlError {
            position: None,
            message: "this part of the file is written in a way that cannot be changed in place; change its YAML by hand".to_owned(),
        })
}

struct Splicer<'a> {
    source: &'a str,
    style: Style,
    /// Rewrites the whole of a changed inline collection within a node. This is the second attempt: the parser
    /// allows loose indentation between brackets only after an unquoted word, which an edit may quote.
    coarse: bool,
    replacements: Vec<(Range<usize>, String)>,
    /// The anchors so far whose values stay as they were. An alias of any other is written out.
    intact: HashSet<usize>,
}

/// One entry of the new collection.
struct NewEntry<'a> {
    key: Option<&'a str>,
    value: &'a Value,
    /// The written entry that becomes it, with its value.
    from: Option<(usize, &'a Value)>,
}

impl Splicer<'_> {
    fn finish(mut self) -> Option<String> {
        self.replacements
            .sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut at) = (String::new(), 0);
        for (range, new) in &self.replacements {
            text.extend([self.source.get(at..range.start)?, new]);
            at = range.end;
        }
        Some(text + self.source.get(at..)?)
    }

    /// Whether its text can stay: every alias in it still has the same value.
    fn can_stay(&mut self, written: &ValueSpan) -> bool {
        let stays = match &written.kind {
            SpanKind::Scalar => true,
            SpanKind::Alias(anchor) => self.intact.contains(anchor),
            SpanKind::Map(all) | SpanKind::List(all) => {
                all.entries.iter().all(|entry| self.can_stay(&entry.value))
            }
        };
        if stays {
            self.intact.insert(written.anchor);
        }
        stays
    }

    fn splice_value(
        &mut self,
        entry: &EntrySpan,
        old: &Value,
        new: &Value,
        place: Nesting,
        is_item: bool,
    ) {
        if old == new && self.can_stay(&entry.value)
            || self.splice_entries(&entry.value, old, new, place.depth + 1)
        {
            return;
        }
        let after = self.style.value_text(new, place, is_item);
        let text = match is_item {
            true if place.inline => after.trim_start().to_owned(),
            true => after,
            false => format!(":{after}"),
        };
        self.replacements
            .push((entry.head_end..entry.value.end, text));
    }

    /// Changes a collection entry by entry. False if it must be written anew.
    fn splice_entries(
        &mut self,
        written: &ValueSpan,
        old: &Value,
        new: &Value,
        depth: usize,
    ) -> bool {
        let (all, wanted) = match (&written.kind, old, new) {
            (SpanKind::Map(all), Value::Object(old), Value::Object(new)) => {
                (all, self.pair_keys(all, old, new))
            }
            (SpanKind::List(all), Value::Array(old), Value::Array(new))
                if all.entries.len() == old.len() =>
            {
                if self.swap(all, old, new) {
                    return true;
                }
                (all, pair_items(old, new))
            }
            _ => return false,
        };
        if self.coarse && all.inline && depth > 2 {
            return false;
        }
        let mut kept: Vec<usize> = wanted
            .iter()
            .filter_map(|wanted| Some(wanted.from?.0))
            .collect();
        kept.sort_unstable();
        let Some(&first) = kept.first() else {
            return false;
        };
        let start = all.entries[0].start;
        let indent = if all.inline {
            0
        } else {
            self.source[self.line_start(start)..start]
                .trim_start_matches('\u{feff}')
                .len()
        };
        let place = Nesting {
            inline: all.inline,
            indent,
            depth,
        };
        let (separator, mut added, mut before) = (self.style.separator(place), Vec::new(), None);
        let mut changed = Vec::new();
        for NewEntry { key, value, from } in wanted {
            match (from, before) {
                (Some((index, old)), _) => {
                    changed.push((index, key, old, value));
                    before = Some(&all.entries[index]);
                }
                (None, None) => added.push((
                    all.entries[first].start,
                    self.style.entry(key, value, place) + &separator,
                )),
                (None, Some(before)) => {
                    let end = if all.inline {
                        before.value.end
                    } else {
                        self.line_end(before.value.end)
                    };
                    added.push((
                        end,
                        separator.clone() + &self.style.entry(key, value, place),
                    ));
                }
            }
        }
        // Anchors come before their aliases.
        changed.sort_by_key(|(index, ..)| *index);
        for (index, key, old, value) in changed {
            let entry = &all.entries[index];
            if let Some(key) = key.filter(|key| Some(*key) != entry.key.as_deref()) {
                self.replacements
                    .push((entry.start..entry.head_end, self.style.text(key)));
            }
            self.splice_value(entry, old, value, place, new.is_array());
        }
        self.replacements
            .extend(added.into_iter().map(|(at, text)| (at..at, text)));
        for index in (0..all.entries.len()).filter(|index| kept.binary_search(index).is_err()) {
            self.remove(all, index, index < first);
        }
        true
    }

    /// Matches old keys with new. A key that is gone, with a new one in its place, has been renamed.
    fn pair_keys<'a>(
        &mut self,
        all: &'a CollectionSpan,
        old: &'a Map<String, Value>,
        new: &'a Map<String, Value>,
    ) -> Vec<NewEntry<'a>> {
        let places: HashMap<&str, usize> = (all.entries.iter().enumerate())
            .filter_map(|(index, entry)| Some((entry.key.as_deref()?, index)))
            .collect();
        let merge = places
            .get("<<")
            .copied()
            .filter(|_| !old.contains_key("<<"));
        let mut wanted = Vec::new();
        if let Some(index) = merge {
            if old.keys().any(|key| !new.contains_key(key))
                || !self.can_stay(&all.entries[index].value)
            {
                return wanted;
            }
            wanted.push(NewEntry {
                key: Some("<<"),
                value: &Value::Null,
                from: Some((index, &Value::Null)),
            });
        }
        for (place, (key, value)) in new.iter().enumerate() {
            let renamed = || {
                let was = all.entries.get(place)?.key.as_deref()?;
                (merge.is_none() && !new.contains_key(was)).then_some((place, old.get(was)?))
            };
            let from = places
                .get(&**key)
                .copied()
                .zip(old.get(key))
                .or_else(renamed);
            if from.is_some() || old.get(key) != Some(value) {
                wanted.push(NewEntry {
                    key: Some(key),
                    value,
                    from,
                });
            }
        }
        wanted
    }

    /// Two items that change places take their comments with them.
    fn swap(&mut self, all: &CollectionSpan, old: &[Value], new: &[Value]) -> bool {
        let changed: Vec<_> = (0..old.len())
            .filter(|at| new.get(*at) != Some(&old[*at]))
            .collect();
        let [a, b] = changed[..] else {
            return false;
        };
        let lines = |entry: &EntrySpan| {
            let mut start = self.line_start(entry.start);
            let mut above = self.source[..start].split_inclusive('\n').rev();
            while let Some(comment) = above
                .next()
                .filter(|line| line.trim_start().starts_with('#'))
            {
                start -= comment.len();
            }
            start..self.line_end(entry.value.end)
        };
        let swapped = old.len() == new.len() && old[a] == new[b] && old[b] == new[a];
        let is_plain = |entry: &EntrySpan| self.opens_line(entry) && !has_anchors(&entry.value);
        if !swapped || all.inline || !all.entries.iter().all(is_plain) {
            return false;
        }
        let (a, b) = (lines(&all.entries[a]), lines(&all.entries[b]));
        self.replacements
            .push((a.clone(), self.source[b.clone()].to_owned()));
        self.replacements.push((b, self.source[a].to_owned()));
        true
    }

    /// `leading` is for an entry before the first that stays. Comments on lines of their own stay.
    fn remove(&mut self, all: &CollectionSpan, index: usize, leading: bool) {
        let entry = &all.entries[index];
        let mut cut = |range| self.replacements.push((range, String::new()));
        if all.inline {
            cut(entry.start..entry.value.end);
            let after = index + usize::from(leading);
            let gap = all.entries[after - 1].value.end..all.entries[after].start;
            match all.entries[after].comma {
                Some(comma) if self.source[gap.clone()].contains('#') => cut(comma..comma + 1),
                _ => cut(gap),
            }
            return;
        }
        let start = self.line_start(entry.start);
        let range = match leading && (start == 0 || !self.opens_line(&all.entries[0])) {
            true if start == 0 => entry.start..self.next_line(entry.value.end),
            true => entry.start..all.entries[index + 1].start,
            false if leading => start..self.next_line(entry.value.end),
            // Cuts the line break before it, so that text added after the entry above does not fall inside the cut.
            false => {
                let line_break = 1 + usize::from(self.source[..start].ends_with("\r\n"));
                start - line_break..self.line_end(entry.value.end)
            }
        };
        self.replacements.push((range, String::new()));
    }

    fn opens_line(&self, entry: &EntrySpan) -> bool {
        let before = &self.source[self.line_start(entry.start)..entry.start];
        before.trim_start_matches([' ', '\u{feff}']).is_empty()
    }

    fn line_start(&self, at: usize) -> usize {
        self.source[..at]
            .rfind(['\r', '\n'])
            .map_or(0, |found| found + 1)
    }

    fn line_end(&self, at: usize) -> usize {
        self.source[at..]
            .find(['\r', '\n'])
            .map_or(self.source.len(), |found| at + found)
    }

    fn next_line(&self, at: usize) -> usize {
        let end = self.line_end(at);
        end + 1 + usize::from(self.source[end..].starts_with("\r\n"))
    }
}

fn has_anchors(written: &ValueSpan) -> bool {
    written.anchor != 0
        || match &written.kind {
            SpanKind::Scalar => false,
            SpanKind::Alias(_) => true,
            SpanKind::Map(all) | SpanKind::List(all) => {
                all.entries.iter().any(|entry| has_anchors(&entry.value))
            }
        }
}

/// What is the same at either end stays, and the items between are paired in order.
fn pair_items<'a>(old: &'a [Value], new: &'a [Value]) -> Vec<NewEntry<'a>> {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let backwards = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = backwards.take_while(|(a, b)| a == b).count();
    let from = |at: usize| match at + tail >= new.len() {
        true => Some(at + old.len() - new.len()),
        false => Some(at).filter(|at| at + tail < old.len()),
    };
    (new.iter().enumerate())
        .map(|(at, value)| NewEntry {
            key: None,
            value,
            from: from(at).map(|at| (at, &old[at])),
        })
        .collect()
}
