//! The directory's search index, by sound and by bigram, and the scoring of an entry against what a caller said.

use std::collections::HashMap;

use super::person::{Person, comparison_key};
use tipring_language::names::{
    self, NameWord, PersonQuery, align_letters, align_sounds, other_forms,
};

/// How many entries are scored by sound.
const SHORTLIST_LEN: usize = 48;
/// Penalties for only a part of a name, and for a reversed name or a short form.
const PART_ONLY_PENALTY: i32 = -12;
const UNUSUAL_FORM_PENALTY: i32 = -15;
/// Bonuses for a word with the same consonants, and for the right department.
const SAME_SKELETON_BONUS: i32 = 10;
const SAME_GROUP_BONUS: i32 = 35;
const BIGRAMS: usize = 37 * 37;

/// A person, a department or a role.
#[derive(Debug)]
pub(super) struct IndexEntry {
    parts: Vec<NameWord>,
    /// Each stands for the first part.
    nicknames: Vec<NameWord>,
    /// The entries of a person's department and roles.
    groups: Vec<usize>,
    /// A department's or role's name.
    pub group: Option<String>,
}

/// The people come first, in the directory's order.
#[derive(Debug, Default)]
pub(super) struct Index {
    pub entries: Vec<IndexEntry>,
    by_sound: HashMap<Box<str>, Vec<u32>>,
    /// For each pair of neighbouring letters, and of sounds.
    by_bigram: Vec<Vec<u32>>,
}

/// How much of a name a request gave, word for word.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum NameCoverage {
    /// Only their department or role.
    Group,
    OneName,
    /// Two names, or one with the department.
    Whole,
}

fn bigrams(text: &str) -> impl Iterator<Item = usize> {
    let symbol = |byte: u8| char::from(byte).to_digit(36).unwrap_or(36) as usize;
    let pairs = text.as_bytes().windows(2);
    pairs.map(move |pair| 37 * symbol(pair[0]) + symbol(pair[1]))
}

fn joined<'a>(parts: impl IntoIterator<Item = &'a NameWord>) -> [String; 2] {
    let mut joined = [String::new(), String::new()];
    for part in parts {
        joined[0].push_str(&part.letters);
        joined[1].push_str(&part.sound);
    }
    joined
}

/// "Account", "accounts" and "accounting" are one department.
fn stem(word: &str) -> &str {
    let stem = word.strip_suffix("ing").or(word.strip_suffix('s'));
    stem.filter(|stem| stem.len() > 4).unwrap_or(word)
}

/// How many of the words that were said spell out `letters`.
fn spell(said: &[NameWord], mut letters: &str) -> Option<usize> {
    let last = said.iter().map_while(|part| {
        letters = letters.strip_prefix(&*part.letters)?;
        Some(letters.is_empty())
    });
    last.into_iter().position(|done| done).map(|at| at + 1)
}

impl Index {
    pub fn new(people: &[Person]) -> Index {
        let (mut entries, mut groups) = (Vec::new(), indexmap::IndexMap::new());
        for person in people {
            let own = person.department.iter().chain(&person.roles).map(|name| {
                let group = groups.entry(comparison_key(name));
                let at = people.len() + group.index();
                group.or_insert(name);
                at
            });
            entries.push(IndexEntry {
                parts: names::name_words(&person.name),
                nicknames: Vec::from_iter(person.nicknames.iter().map(|it| NameWord::new(it))),
                groups: own.collect(),
                group: None,
            });
        }
        entries.extend(groups.into_values().map(|name| IndexEntry {
            parts: names::name_words(name),
            nicknames: initials(name).into_iter().collect(),
            groups: Vec::new(),
            group: Some(name.clone()),
        }));
        let mut index = Index {
            by_bigram: vec![Vec::new(); if people.is_empty() { 0 } else { BIGRAMS }],
            ..Index::default()
        };
        for (at, entry) in (0..).zip(&entries) {
            let note = |holders: &mut Vec<u32>| {
                holders.extend((holders.last() != Some(&at)).then_some(at))
            };
            for part in entry.parts.iter().chain(&entry.nicknames) {
                note(index.by_sound.entry(part.sound.clone()).or_default());
                bigrams(&part.letters)
                    .chain(bigrams(&part.sound))
                    .for_each(|gram| note(&mut index.by_bigram[gram]));
            }
        }
        Index { entries, ..index }
    }

    pub fn is_listed(&self, word: &NameWord) -> bool {
        let mut holders = self.by_sound.get(&word.sound).into_iter().flatten();
        holders.any(|at| {
            let parts = &self.entries[*at as usize].parts;
            parts.iter().any(|part| part.letters == word.letters)
        })
    }

    /// The entries that share a word with the request.
    pub fn sharing_a_word(&self, request: &PersonQuery) -> impl Iterator<Item = usize> {
        let words = request
            .parts
            .iter()
            .flat_map(|part| other_forms(part).iter().chain([part]));
        let holders = words.filter_map(|part| self.by_sound.get(&part.sound));
        holders.flatten().map(|at| *at as usize)
    }

    /// The entries that are most like the requests. A rare pair of letters counts for more than a common one.
    pub fn shortlist<'a>(&self, requests: impl Iterator<Item = &'a PersonQuery>) -> Vec<usize> {
        let mut wanted = std::collections::BTreeSet::new();
        for request in requests {
            let formal = request.parts.first().map_or(&[][..], other_forms);
            let texts = joined(&request.parts)
                .into_iter()
                .chain(request.spelled.clone());
            for text in texts.chain(formal.iter().map(|part| part.sound.to_string())) {
                wanted.extend(bigrams(&text));
            }
        }
        let mut shared = vec![0; self.entries.len()];
        for holders in wanted
            .into_iter()
            .filter_map(|gram| self.by_bigram.get(gram))
        {
            let weight = (4 * self.entries.len() / holders.len().max(1))
                .max(2)
                .ilog2();
            holders.iter().for_each(|at| shared[*at as usize] += weight);
        }
        let mut all: Vec<usize> = (0..shared.len()).filter(|at| shared[*at] > 0).collect();
        if all.len() > SHORTLIST_LEN {
            all.select_nth_unstable_by_key(SHORTLIST_LEN, |at| {
                (std::cmp::Reverse(shared[*at]), *at)
            });
            all.truncate(SHORTLIST_LEN);
        }
        all
    }

    /// `None` unless every word of the request is one of the entry's, and they are in order.
    pub fn coverage(&self, at: usize, request: &PersonQuery) -> Option<NameCoverage> {
        let entry = &self.entries[at];
        let (mut said, mut named) = (&request.parts[..], 0..0);
        let mut has_group = false;
        while !said.is_empty() {
            let of_group = || {
                let mut groups = entry.groups.iter().map(|group| &self.entries[*group]);
                groups.find_map(|group| group.match_words(said, 0))
            };
            let taken = match entry.match_words(said, named.end) {
                Some((taken, parts)) => {
                    named = if named.is_empty() {
                        parts
                    } else {
                        named.start..parts.end
                    };
                    taken
                }
                None => {
                    has_group = true;
                    of_group()?.0
                }
            };
            said = &said[taken..];
        }
        match named.len() {
            _ if request.parts.is_empty() => None,
            0 => Some(NameCoverage::Group),
            count if count > 1 || has_group || entry.parts.len() == 1 => Some(NameCoverage::Whole),
            _ if request.titled && named.start == 0 => None,
            _ => Some(NameCoverage::OneName),
        }
    }

    /// How well the request matches the entry.
    pub fn score(&self, at: usize, request: &PersonQuery) -> i32 {
        let entry = &self.entries[at];
        let in_group = |said: &NameWord| {
            let mut groups = entry.groups.iter().map(|group| &self.entries[*group]);
            groups.any(|group| group.match_words(std::slice::from_ref(said), 0).is_some())
        };
        let (grouped, said): (Vec<&NameWord>, Vec<&NameWord>) =
            request.parts.iter().partition(|part| in_group(part));
        let [letters, sounds] = joined(said.iter().copied());
        let score_form = |([name_letters, name_sounds], penalty): ([String; 2], i32)| {
            let written = align_letters(&letters, &name_letters);
            let spoken = (2 * align_sounds(&sounds, &name_sounds) + written) / 3;
            let spelled = request.spelled.as_ref();
            penalty
                + spelled.map_or(spoken, |spelled| {
                    align_letters(spelled, &name_letters)
                        .max(written)
                        .max(spoken)
                })
        };
        let Some(best) = entry.forms().into_iter().map(score_form).max() else {
            return 0;
        };
        let same_skeleton = |part: &&NameWord| {
            part.skeleton.len() > 1 && said.iter().any(|word| word.skeleton == part.skeleton)
        };
        let same_skeletons = entry.parts.iter().filter(same_skeleton).count() as i32;
        let has_group = !grouped.is_empty() && !said.is_empty();
        best + SAME_SKELETON_BONUS * same_skeletons + SAME_GROUP_BONUS * i32::from(has_group)
    }
}

/// "HR" for Human Resources.
fn initials(name: &str) -> Option<NameWord> {
    let parts = names::name_words(name);
    let initials: String = parts
        .iter()
        .filter_map(|part| part.letters.get(..1))
        .collect();
    (initials.len() > 1).then(|| NameWord::new(&initials))
}

impl IndexEntry {
    pub fn sounds(&self) -> String {
        let [_, sounds] = joined(&self.parts);
        sounds
    }

    /// Whether the keys begin to spell the last name and then the first, or the name as it is written.
    pub fn is_keyed_by(&self, keys: &str) -> bool {
        (0..self.parts.len()).any(|start| {
            let (before, after) = self.parts.split_at(start);
            let spelled = after.iter().chain(before).flat_map(NameWord::keys);
            spelled.take(keys.len()).eq(keys.bytes())
        })
    }

    /// Matches the first words said with its parts, from the part `from` on: how many words, and which parts.
    fn match_words(
        &self,
        said: &[NameWord],
        from: usize,
    ) -> Option<(usize, std::ops::Range<usize>)> {
        let first = &said[0];
        let is_nickname = |name: &NameWord| {
            spell(said, &name.letters)
                .or((name.sound == first.sound && self.group.is_none()).then_some(1))
        };
        for (at, part) in self.parts.iter().enumerate().skip(from) {
            let same = match self.group {
                Some(_) => stem(&part.letters) == stem(&first.letters),
                None => {
                    at == 0
                        && other_forms(part)
                            .iter()
                            .any(|form| form.sound == first.sound)
                }
            };
            if same || part.sound == first.sound {
                return Some((1, at..at + 1));
            }
            // "Annmarie" for Ann Marie, and a name that is spelled out.
            if part.letters.get(..1) == first.letters.get(..1) {
                for end in at + 1..=self.parts.len() {
                    if let Some(taken) = spell(said, &joined(&self.parts[at..end])[0]) {
                        return Some((taken, at..end));
                    }
                }
            }
        }
        let mut nicknames = self.nicknames.iter().filter(|_| from == 0);
        let covered = self.group.as_ref().map_or(1, |_| self.parts.len());
        Some((nicknames.find_map(is_nickname)?, 0..covered))
    }

    /// The ways of saying it, as letters and as sounds, each with its penalty.
    fn forms(&self) -> Vec<([String; 2], i32)> {
        let Some((first, rest)) = self.parts.split_first() else {
            return Vec::new();
        };
        let mut forms = vec![(joined(&self.parts), 0)];
        if let [middle @ .., last] = rest {
            forms.extend(
                self.parts
                    .iter()
                    .map(|part| (joined([part]), PART_ONLY_PENALTY)),
            );
            forms.push((joined(rest.iter().chain([first])), UNUSUAL_FORM_PENALTY));
            forms.extend((!middle.is_empty()).then(|| (joined([first, last]), 0)));
        }
        let own = self.nicknames.iter().map(|name| (name, 0));
        for (name, penalty) in own.chain(
            other_forms(first)
                .iter()
                .map(|name| (name, UNUSUAL_FORM_PENALTY)),
        ) {
            forms.push((joined([name].into_iter().chain(rest)), penalty));
        }
        forms
    }
}
