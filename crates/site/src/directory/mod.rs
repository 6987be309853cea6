//! The staff directory, and look-ups by the name, role, department or number that a flow writes.

mod index;
mod person;
mod search;
mod stale;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::OnceLock;

use index::Index;
pub use person::Person;
use person::comparison_key;
pub use search::{Listing, SearchHistory, SearchResult};

/// The most that a directory holds.
pub const MAX_PEOPLE: usize = 20_000;
/// The role of whoever takes the callers who press 0 or ask for a person.
pub const OPERATOR: &str = "operator";
/// The role of whoever takes urgent calls.
pub const ON_CALL: &str = "on-call";

/// Everyone, indexed once so that a call only reads.
#[derive(Debug, Default)]
pub struct Directory {
    /// In the order of their ids.
    people: Vec<Person>,
    /// Made on first use, since most commands name nobody.
    name_table: OnceLock<NameTable>,
    /// From each extension to the first person on it.
    extensions: BTreeMap<String, usize>,
    numbers: HashSet<String>,
    /// Made on first use, since most commands and many flows never search by sound.
    index: OnceLock<Index>,
    bias_words: Vec<String>,
}

#[derive(Debug)]
struct NameTable {
    /// For each person, the shortest words that are theirs alone.
    labels: Vec<String>,
    /// From each name that a flow may write to the people whom it stands for.
    names: HashMap<String, Vec<usize>>,
}

impl NameTable {
    fn new(people: &[Person]) -> NameTable {
        let labels = labels(people);
        let mut names: HashMap<String, Vec<usize>> = HashMap::new();
        // A word that has two meanings keeps the earlier one.
        let meanings: [&dyn Fn(usize) -> Vec<String>; 5] = [
            &|at| ways_to_name(&people[at]).to_vec(),
            &|at| people[at].roles.clone(),
            &|at| people[at].department.iter().cloned().collect(),
            &|at| people[at].extension.iter().cloned().collect(),
            &|at| people[at].number.iter().cloned().collect(),
        ];
        for meaning in meanings {
            let mut found: HashMap<String, Vec<usize>> = HashMap::new();
            for at in 0..people.len() {
                for name in meaning(at) {
                    let holders = found.entry(comparison_key(&name)).or_default();
                    holders.extend((holders.last() != Some(&at)).then_some(at));
                }
            }
            for (name, holders) in found {
                names.entry(name).or_insert(holders);
            }
        }
        NameTable { labels, names }
    }
}

impl Directory {
    pub fn new(mut people: Vec<Person>) -> Directory {
        people.sort_by_key(|person| person.id);
        let extensions = people.iter().enumerate().rev();
        Directory {
            extensions: extensions
                .filter_map(|(at, person)| Some((person.extension.clone()?, at)))
                .collect(),
            numbers: people
                .iter()
                .filter_map(|person| person.number.clone())
                .collect(),
            index: OnceLock::new(),
            bias_words: search::bias_words(&people),
            people,
            name_table: OnceLock::new(),
        }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.people))
    }

    fn name_table(&self) -> &NameTable {
        self.name_table.get_or_init(|| NameTable::new(&self.people))
    }

    /// Builds the name table ahead of a call, and with `by_sound` the search index.
    pub fn prepare(&self, by_sound: bool) {
        self.name_table();
        if by_sound {
            self.index();
        }
    }

    /// Whether it is ready to be searched by sound.
    pub fn is_indexed(&self) -> bool {
        self.index.get().is_some()
    }

    pub fn people(&self) -> &[Person] {
        &self.people
    }

    /// Whether these very keys are somebody's extension or number.
    pub fn has_phone(&self, keys: &str) -> bool {
        self.extensions.contains_key(keys) || self.numbers.contains(keys)
    }

    pub fn person(&self, id: i64) -> Option<&Person> {
        self.position(id).map(|at| &self.people[at])
    }

    /// The person's name, with their department or extension if they have a namesake.
    /// [`Directory::find`] gives them back for it.
    pub fn label(&self, id: i64) -> Option<&str> {
        self.position(id)
            .map(|at| self.name_table().labels[at].as_str())
    }

    fn position(&self, id: i64) -> Option<usize> {
        let found = self.people.binary_search_by_key(&id, |person| person.id);
        found.ok()
    }

    /// Everyone with this name, or else this role, department, extension or number.
    pub fn find_all(&self, written: &str) -> impl Iterator<Item = &Person> {
        let holders = self
            .name_table()
            .names
            .get(&comparison_key(written))
            .into_iter()
            .flatten();
        holders.map(|at| &self.people[*at])
    }

    /// Whom a flow means by a name, role, department, extension or number. Of a group, it is the
    /// first with a phone. A name that two people share means neither.
    pub fn find(&self, written: &str) -> Option<&Person> {
        let wanted = comparison_key(written);
        let holders: Vec<&Person> = self.find_all(written).collect();
        let is_name = |person: &Person| {
            ways_to_name(person)
                .iter()
                .any(|way| comparison_key(way) == wanted)
        };
        match holders[..] {
            [] => None,
            [only] => Some(only),
            [first, ..] if is_name(first) => holders.into_iter().find(|person| {
                self.label(person.id)
                    .is_some_and(|label| comparison_key(label) == wanted)
            }),
            [first, ..] => holders
                .into_iter()
                .find(|person| person.phone().is_some())
                .or(Some(first)),
        }
    }
}

/// A person's possible labels, shortest first. A missing department or extension leaves a repeat.
fn ways_to_name(person: &Person) -> [String; 4] {
    let name = &person.name;
    let placed = match &person.department {
        Some(department) => format!("{name} in {department}"),
        None => name.clone(),
    };
    let numbered = |start: &String| match &person.extension {
        Some(extension) => format!("{start}, extension {extension}"),
        None => start.clone(),
    };
    [
        name.clone(),
        placed.clone(),
        numbered(name),
        numbered(&placed),
    ]
}

fn labels(people: &[Person]) -> Vec<String> {
    let ways: Vec<[String; 4]> = people.iter().map(ways_to_name).collect();
    let mut holders: HashMap<String, (usize, usize)> = HashMap::new();
    for (at, way) in (0..)
        .zip(&ways)
        .flat_map(|(at, ways)| ways.iter().map(move |way| (at, way)))
    {
        holders.entry(comparison_key(way)).or_insert((at, at)).1 = at;
    }
    let label = |(at, ways): (usize, [String; 4])| {
        let own = ways
            .iter()
            .find(|way| holders[&comparison_key(way)] == (at, at));
        own.unwrap_or(&ways[3]).clone()
    };
    ways.into_iter().enumerate().map(label).collect()
}
