//! Searches the directory for the person whom a caller asks for, by speech or by keypad.

use super::Directory;
use super::index::NameCoverage;
use super::person::comparison_key;
use tipring_language::names::{PersonQuery, RequestCue};

/// The lowest score at which a name is offered, to a caller who was asked for one and to one who was not.
const MIN_PROMPTED_SCORE: i32 = 42;
const MIN_UNPROMPTED_SCORE: i32 = 70;
/// An entry that scores this close to the best is offered after it.
const RUNNER_UP_MARGIN: i32 = 25;
/// An entry that scores this close to an exact match may be what was said.
const RIVAL_MARGIN: i32 = 30;
const MAX_CANDIDATES: usize = 2;
/// Among more people than this, a lone word is too likely to be a scrap of another name.
const FEW_PEOPLE: usize = 50;
const MIN_SPELLING_KEYS: usize = 3;
/// Biasing the recogniser towards more words than this has no effect.
const MAX_BIAS_WORDS: usize = 2_000;

/// A person, a department or a role, in the directory that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listing(usize);

/// The result of a search.
#[derive(Clone, Debug, PartialEq)]
pub enum SearchResult {
    Sure(Listing),
    /// Each of these is just what was asked for.
    Namesakes(Vec<Listing>),
    /// To be read back, the likeliest first.
    Candidates(Vec<Listing>),
    Nobody,
}

/// What a caller has said so far about whom they want.
#[derive(Clone, Debug, Default)]
pub struct SearchHistory {
    pub earlier: Vec<PersonQuery>,
    pub refused: Vec<Listing>,
}

impl Directory {
    pub fn parse_request(&self, words: &str) -> PersonQuery {
        PersonQuery::read(words, |part| self.index().is_listed(part))
    }

    /// `prompted` is false for words that may be about anything at all.
    pub fn search(
        &self,
        request: &PersonQuery,
        history: &SearchHistory,
        prompted: bool,
    ) -> SearchResult {
        let is_open = |at: &usize| !history.refused.contains(&Listing(*at));
        if request.parts.is_empty() || (!prompted && request.cue == RequestCue::Introduction) {
            return SearchResult::Nobody;
        }
        if let Some(listing) = request.digits.as_ref().and_then(|it| self.extension(it)) {
            // One misheard digit is somebody else's extension.
            return SearchResult::Candidates(vec![listing]);
        }
        let index = self.index();
        let mut shortlist = index.shortlist(history.earlier.iter().chain([request]));
        shortlist.retain(is_open);
        let mut sharing = Vec::from_iter(index.sharing_a_word(request).filter(is_open));
        sharing.extend(&shortlist);
        sharing.sort_unstable();
        sharing.dedup();
        let covered = sharing
            .into_iter()
            .filter_map(|at| Some((at, self.index().coverage(at, request)?)));
        let mut exact: Vec<(usize, NameCoverage)> = covered
            .filter(|(_, cover)| *cover > NameCoverage::Group)
            .collect();
        // "Sales" is that department, and not After Sales as well.
        let is_whole_group = |(at, cover): &(usize, NameCoverage)| {
            *at >= self.people.len() && *cover == NameCoverage::Whole
        };
        if exact.iter().any(is_whole_group) {
            exact.retain(|found| found.0 < self.people.len() || is_whole_group(found));
        }
        let may_guess = prompted || (request.cue == RequestCue::Plain && !request.generic);
        match exact[..] {
            [] if may_guess => self.guess(shortlist, request, history, prompted),
            [] => SearchResult::Nobody,
            // "My bill" asks for nobody.
            [(at, _), ..]
                if !prompted
                    && request.generic
                    && at < self.people.len()
                    && request.parts.len() == 1 =>
            {
                SearchResult::Nobody
            }
            [(at, cover)] => {
                let is_lone = cover == NameCoverage::OneName;
                let is_plain = match request.cue {
                    RequestCue::Introduction => false,
                    RequestCue::Bare => !is_lone || (prompted && self.people.len() <= FEW_PEOPLE),
                    RequestCue::Loose => !is_lone || prompted || request.titled,
                    RequestCue::Plain => true,
                };
                let needed = self.index().score(at, request) - RIVAL_MARGIN;
                let rivals = shortlist
                    .into_iter()
                    .filter(|other| *other != at && self.index().score(*other, request) > needed);
                let candidates: Vec<Listing> = [at]
                    .into_iter()
                    .chain(rivals)
                    .take(MAX_CANDIDATES)
                    .map(Listing)
                    .collect();
                match is_plain && (candidates.len() == 1 || is_whole_group(&(at, cover))) {
                    true => SearchResult::Sure(Listing(at)),
                    false => SearchResult::Candidates(candidates),
                }
            }
            _ => self.narrow_namesakes(exact.into_iter().map(|(at, _)| at).collect(), history),
        }
    }

    /// What was said before may tell namesakes apart.
    fn narrow_namesakes(&self, namesakes: Vec<usize>, history: &SearchHistory) -> SearchResult {
        if !history.earlier.is_empty() && namesakes.len() <= 50 {
            let ranked = self.ranked(namesakes.clone(), |at| self.score_earlier(at, history));
            if ranked[0].1 - ranked[1].1 > RUNNER_UP_MARGIN / 2 {
                let best = ranked.iter().take(MAX_CANDIDATES);
                return SearchResult::Candidates(best.map(|(at, _)| Listing(*at)).collect());
            }
        }
        SearchResult::Namesakes(namesakes.into_iter().map(Listing).collect())
    }

    /// Words that have failed once count for half.
    fn score_earlier(&self, at: usize, history: &SearchHistory) -> i32 {
        let earlier = history.earlier.iter();
        earlier
            .map(|request| self.index().score(at, request).max(0) / 2)
            .sum()
    }

    fn ranked(&self, entries: Vec<usize>, score: impl Fn(usize) -> i32) -> Vec<(usize, i32)> {
        let mut ranked: Vec<(usize, i32)> = entries.into_iter().map(|at| (at, score(at))).collect();
        ranked.sort_by_key(|(at, score)| (-score, *at));
        ranked
    }

    fn guess(
        &self,
        mut shortlist: Vec<usize>,
        request: &PersonQuery,
        history: &SearchHistory,
        prompted: bool,
    ) -> SearchResult {
        // A short department or role is too like a word of some other sentence.
        shortlist.retain(|at| {
            *at < self.people.len() || self.index().score(*at, request) >= MIN_UNPROMPTED_SCORE
        });
        let ranked = self.ranked(shortlist, |at| {
            self.index().score(at, request) + self.score_earlier(at, history)
        });
        let floor = if prompted {
            MIN_PROMPTED_SCORE
        } else {
            MIN_UNPROMPTED_SCORE
        };
        let floor = ranked
            .first()
            .map_or(floor, |(_, best)| floor.max(best - RUNNER_UP_MARGIN));
        let candidates = ranked
            .into_iter()
            .take(MAX_CANDIDATES)
            .filter(|(_, score)| *score >= floor);
        match candidates.map(|(at, _)| Listing(at)).collect::<Vec<_>>() {
            candidates if candidates.is_empty() => SearchResult::Nobody,
            candidates => SearchResult::Candidates(candidates),
        }
    }

    /// Those of some namesakes that the request fits.
    pub fn among(&self, namesakes: &[Listing], request: &PersonQuery) -> Vec<Listing> {
        let fits = |Listing(at): &Listing| match &request.digits {
            Some(digits) => self
                .people
                .get(*at)
                .is_some_and(|person| person.extension.as_ref() == Some(digits)),
            None => self.index().coverage(*at, request).is_some(),
        };
        namesakes.iter().copied().filter(fits).collect()
    }

    /// The first person on an extension.
    pub fn extension(&self, digits: &str) -> Option<Listing> {
        self.extensions.get(digits).copied().map(Listing)
    }

    /// Whether more keys could make these an extension.
    pub fn may_extend(&self, keys: &str) -> bool {
        let mut later = self.extensions.range(format!("{keys}0")..);
        later
            .next()
            .is_some_and(|(extension, _)| extension.starts_with(keys))
    }

    /// Those whose names the keys begin to spell.
    pub fn search_by_keys(&self, keys: &str, history: &SearchHistory) -> SearchResult {
        let fits = |at: &usize| {
            self.index().entries[*at].is_keyed_by(keys) && !history.refused.contains(&Listing(*at))
        };
        let found: Vec<usize> = (0..self.index().entries.len()).filter(fits).collect();
        match found[..] {
            _ if keys.len() < MIN_SPELLING_KEYS => SearchResult::Nobody,
            [] => SearchResult::Nobody,
            [at] => SearchResult::Candidates(vec![Listing(at)]),
            _ => self.narrow_namesakes(found, history),
        }
    }

    /// The words that [`Directory::find`] knows it by.
    pub fn label_of(&self, Listing(at): Listing) -> &str {
        self.index().entries[at]
            .group
            .as_ref()
            .unwrap_or_else(|| &self.name_table().labels[at])
    }

    /// Its name, with the department or extension that tells it from any of the others that sounds the same.
    pub fn describe(
        &self,
        listing: Listing,
        others: &[Listing],
    ) -> (&str, Option<&str>, Option<&str>) {
        let Some(person) = self.people.get(listing.0) else {
            return (self.label_of(listing), None, None);
        };
        let sounds = self.index().entries[listing.0].sounds();
        let alike = others
            .iter()
            .filter(|other| **other != listing && self.index().entries[other.0].sounds() == sounds);
        let alike: Vec<_> = alike.filter_map(|other| self.people.get(other.0)).collect();
        let department = person.department.as_deref().filter(|own| {
            let shares = |other: &&super::Person| {
                other.department.as_deref().map(comparison_key) == Some(comparison_key(own))
            };
            !alike.iter().any(shares)
        });
        match alike.is_empty() && self.name_table().labels[listing.0] == person.name {
            true => (&person.name, None, None),
            false => (
                &person.name,
                department,
                person.extension.as_deref().filter(|_| department.is_none()),
            ),
        }
    }

    /// The words to bias the recogniser towards.
    pub fn bias_words(&self) -> &[String] {
        &self.bias_words
    }
}

/// Every word of every name or, if they are too many, of the departments.
pub(super) fn bias_words(people: &[super::Person]) -> Vec<String> {
    let mut words = indexmap::IndexSet::new();
    let departments = people.iter().flat_map(|person| &person.department);
    words.extend(departments.flat_map(|name| name.split(' ')));
    let few = words.len().min(MAX_BIAS_WORDS);
    let names = people
        .iter()
        .flat_map(|person| person.nicknames.iter().chain([&person.name]));
    words.extend(names.flat_map(|name| name.split([' ', '-'])));
    if words.len() > MAX_BIAS_WORDS {
        words.truncate(few);
    }
    words.into_iter().map(str::to_owned).collect()
}
