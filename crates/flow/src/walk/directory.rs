//! The dialogue that finds whom a caller wants: asking, telling namesakes apart, reading back and spelling.

use super::answer::HEDGES;
use super::{CallerAnswer, Done, Question, ReplySource, State, Step, Walk};
use crate::node::{Exit, Verb};
use crate::phrases::Phrase;
use crate::template::TemplateError;
use crate::vars::{Taint, Var};
use crate::verbs::Find;
use tipring_language::names::{PersonQuery, RequestCue, ordinal};
use tipring_language::{Completeness, Kind, Recognition};
use tipring_site::{Listing, SearchHistory, SearchResult};

/// More namesakes than this are not read out.
const MAX_OFFERED: usize = 3;

#[derive(Clone)]
pub(super) struct DirectorySearch {
    find: Find,
    stage: Stage,
    clues: SearchHistory,
    failures: u32,
    /// The caller plainly wants somebody, so a miss is worth another question.
    wants_person: bool,
    /// Speech cannot be understood.
    keypad_only: bool,
}

/// What the caller has been asked.
#[derive(Clone)]
enum Stage {
    Name,
    Spelling,
    /// For more of the name, or the department, of one of these.
    More(Vec<Listing>),
    Which(Vec<Listing>),
    /// Whether they meant the first of these.
    Confirm(Vec<Listing>),
}

impl Walk {
    pub(super) fn start_directory_search(&mut self, find: &Find) -> Done {
        self.vars.unset(&find.into.0);
        let directory = self.site().directory.clone();
        let mut seeking = DirectorySearch {
            find: find.clone(),
            stage: Stage::Name,
            clues: SearchHistory::default(),
            failures: 0,
            wants_person: true,
            keypad_only: self.context.keypad_only,
        };
        match (
            &find.prompt,
            self.last_words.clone(),
            self.last_keys.clone(),
        ) {
            _ if directory.people().is_empty() => self.leave(Exit::NotFound),
            (Some(prompt), ..) => {
                self.text(prompt, ReplySource::Fixed)?;
                self.await_name(seeking, Stage::Name);
            }
            (None, Some(words), _) => {
                let request = directory.parse_request(&words);
                seeking.wants_person = request.cue == RequestCue::Plain
                    && !request.generic
                    && !request.parts.is_empty();
                let found = directory.search(&request, &seeking.clues, false);
                seeking.clues.earlier.push(request);
                return self.offer(seeking, found);
            }
            (None, None, keys) => match keys.and_then(|keys| directory.extension(&keys)) {
                Some(listing) => self.found_person(&seeking, listing),
                None => self.leave(Exit::NotFound),
            },
        }
        Ok(())
    }

    pub(super) fn name_question(&self, seeking: &DirectorySearch) -> Question {
        let directory = &self.site().directory;
        let mut question = self.plain_question(match seeking.stage {
            Stage::Confirm(_) => Kind::YesNo,
            Stage::Spelling => Kind::Spelling,
            _ => Kind::Text,
        });
        match &seeking.stage {
            Stage::Confirm(_) => question.ignores_type_ahead = true,
            Stage::Spelling => {}
            Stage::Which(offered) => {
                question.expect.max_length = Some(1);
                let labels = offered.iter().map(|listing| directory.label_of(*listing));
                question.expect.hints = labels.map(str::to_owned).collect();
            }
            Stage::Name | Stage::More(_) => question.expect_names(directory),
        }
        question
    }

    fn await_name(&mut self, mut seeking: DirectorySearch, stage: Stage) {
        seeking.stage = stage;
        let question = self.name_question(&seeking);
        self.wait(Step::Listen(question), State::Seeking(Box::new(seeking)));
    }

    /// Takes the caller's answer, and says how finished it sounds.
    pub(super) fn handle_directory_answer(
        &mut self,
        mut seeking: DirectorySearch,
        answer: &CallerAnswer,
    ) -> Result<Completeness, TemplateError> {
        match answer {
            CallerAnswer::Words(heard) => return self.search_by_words(seeking, heard),
            CallerAnswer::Keys(keys) => self.search_by_keys(seeking, keys.trim_end_matches('#'))?,
            CallerAnswer::Silence => self.ask_again(seeking, Phrase::NoInput)?,
            CallerAnswer::RecognitionFailed => {
                seeking.keypad_only = true;
                self.ask_again(seeking, Phrase::Deaf)?;
            }
        }
        Ok(Completeness::Whole)
    }

    fn search_by_keys(&mut self, seeking: DirectorySearch, keys: &str) -> Done {
        let directory = self.site().directory.clone();
        let dialled = directory.extension(keys).map(SearchResult::Sure);
        let found = match (&seeking.stage, keys) {
            (Stage::Confirm(offers), "1") => SearchResult::Sure(offers[0]),
            (Stage::Confirm(_), "2") => return self.offer_next(seeking),
            (Stage::Which(offered), _) if let Some(at) = ordinal(keys, offered.len()) => {
                SearchResult::Sure(offered[at])
            }
            (Stage::Confirm(_) | Stage::Which(_), _) => {
                return self.ask_again(seeking, Phrase::BadKeys);
            }
            (Stage::Spelling, _) => match directory.search_by_keys(keys, &seeking.clues) {
                SearchResult::Nobody => dialled.unwrap_or(SearchResult::Nobody),
                found => found,
            },
            _ => dialled.unwrap_or_else(|| directory.search_by_keys(keys, &seeking.clues)),
        };
        match found {
            SearchResult::Nobody if !matches!(seeking.stage, Stage::Spelling) => {
                self.ask_for_name(seeking, Phrase::NoSuchExtension)
            }
            found => self.offer(seeking, found),
        }
    }

    fn search_by_words(
        &mut self,
        mut seeking: DirectorySearch,
        heard: &Recognition,
    ) -> Result<Completeness, TemplateError> {
        let directory = self.site().directory.clone();
        let request = directory.parse_request(&heard.text);
        let yes_no = self.expect(Kind::YesNo).read(heard);
        let as_name = self.expect(Kind::Name).read(heard);
        let ending = match &seeking.stage {
            Stage::Confirm(_) if yes_no.value.is_some() => yes_no.completeness,
            _ if request.spelled.is_some() => Completeness::Open,
            _ => self.expect(Kind::Text).read(heard).completeness,
        };
        // "Yes, but the other one" confirms nothing.
        let is_hedged = |said: &str| {
            said == "yes"
                && heard
                    .text
                    .split(|c: char| !c.is_alphabetic())
                    .any(|word| HEDGES.contains(&word))
        };
        let said = yes_no
            .value
            .as_deref()
            .filter(|said| yes_no.sure && !is_hedged(said));
        let (asked, is_new) = match &seeking.stage {
            Stage::Name | Stage::Spelling => (&[][..], true),
            Stage::Confirm(offers) => (&offers[..1], false),
            Stage::More(namesakes) | Stage::Which(namesakes) => (&namesakes[..], false),
        };
        let fitting = directory.among(asked, &request);
        let found = match (&seeking.stage, said, &fitting[..]) {
            (Stage::Which(offered), ..) if let Some(at) = ordinal(&heard.text, offered.len()) => {
                SearchResult::Sure(offered[at])
            }
            (Stage::Confirm(_), Some("no"), [_]) => {
                return self.offer_next(seeking).map(|()| ending);
            }
            (_, _, [only]) => SearchResult::Sure(*only),
            (_, _, [_, ..]) if fitting.len() < asked.len() => SearchResult::Namesakes(fitting),
            _ => {
                if said == Some("no") && !matches!(seeking.stage, Stage::More(_)) {
                    seeking.clues.refused.extend(asked);
                }
                // A yes or a no is not weighed as a name, but "no, Ann Lee" holds one.
                let clues = SearchHistory {
                    earlier: if is_new || said.is_none() {
                        seeking.clues.earlier.clone()
                    } else {
                        Vec::new()
                    },
                    refused: seeking.clues.refused.clone(),
                };
                match (
                    directory.search(&request, &clues, is_new || said.is_none()),
                    &seeking.stage,
                    said,
                ) {
                    (SearchResult::Sure(listing), ..)
                        if as_name.value.is_some() && !as_name.sure =>
                    {
                        SearchResult::Candidates(vec![listing])
                    }
                    (SearchResult::Sure(listing), ..) => SearchResult::Sure(listing),
                    (SearchResult::Nobody, Stage::Confirm(offers), Some("yes")) => {
                        SearchResult::Sure(offers[0])
                    }
                    (SearchResult::Nobody, Stage::Confirm(_), Some(_)) => {
                        return self.offer_next(seeking).map(|()| ending);
                    }
                    (SearchResult::Nobody, Stage::Which(_), Some("no")) => {
                        return self
                            .ask_for_name(seeking, Phrase::TryAgain)
                            .map(|()| ending);
                    }
                    (SearchResult::Nobody, Stage::Confirm(_), None) => {
                        return self.ask_again(seeking, Phrase::NoMatch).map(|()| ending);
                    }
                    // The caller cannot tell them apart, so they are offered one by one.
                    (
                        SearchResult::Nobody | SearchResult::Namesakes(_),
                        Stage::More(_) | Stage::Which(_),
                        _,
                    ) if said.is_some() || !fitting.is_empty() || request.parts.is_empty() => {
                        SearchResult::Candidates(asked.iter().take(MAX_OFFERED).copied().collect())
                    }
                    (found, ..) => found,
                }
            }
        };
        let ending = match found {
            SearchResult::Sure(_)
                if request.spelled.is_none()
                    && matches!(ending, Completeness::Fair | Completeness::Unclear) =>
            {
                Completeness::Likely
            }
            _ => ending,
        };
        self.note_clue(&mut seeking, request, heard);
        self.offer(seeking, found).map(|()| ending)
    }

    fn note_clue(
        &mut self,
        seeking: &mut DirectorySearch,
        request: PersonQuery,
        heard: &Recognition,
    ) {
        if matches!(seeking.stage, Stage::Name) && seeking.find.prompt.is_some() {
            self.note_words(Some(heard.text.clone()));
        }
        let earlier = &mut seeking.clues.earlier;
        earlier.drain(..earlier.len().saturating_sub(2));
        earlier.push(request);
    }

    fn offer_next(&mut self, mut seeking: DirectorySearch) -> Done {
        let Stage::Confirm(mut offers) = std::mem::replace(&mut seeking.stage, Stage::Name) else {
            return Ok(());
        };
        seeking.clues.refused.push(offers.remove(0));
        match offers.is_empty() {
            true => self.ask_for_name(seeking, Phrase::TryAgain),
            false => self.offer(seeking, SearchResult::Candidates(offers)),
        }
    }

    fn offer(&mut self, seeking: DirectorySearch, found: SearchResult) -> Done {
        let stage = match found {
            SearchResult::Nobody => return self.ask_for_name(seeking, Phrase::NoSuchName),
            SearchResult::Sure(listing) => {
                self.found_person(&seeking, listing);
                return Ok(());
            }
            SearchResult::Candidates(offers) => Stage::Confirm(offers),
            SearchResult::Namesakes(all) if all.len() <= MAX_OFFERED => Stage::Which(all),
            SearchResult::Namesakes(all) => Stage::More(all),
        };
        self.ask_stage(seeking, stage)
    }

    fn found_person(&mut self, seeking: &DirectorySearch, listing: Listing) {
        // The words are the directory's, but the choice of them is the caller's.
        let label = self.site().directory.label_of(listing).to_owned();
        self.request.set_recipient(Some(label.clone()));
        self.keep(&seeking.find.into, Var::new(label, Taint::CALLER));
        self.fell_back = false;
        self.is_answered = true;
        self.note_match(true);
        self.leave(Exit::Next);
    }

    fn ask_for_name(&mut self, seeking: DirectorySearch, apology: Phrase) -> Done {
        let stage = match seeking.failures {
            0 if !seeking.keypad_only => Stage::Name,
            _ => Stage::Spelling,
        };
        self.ask_again(DirectorySearch { stage, ..seeking }, apology)
    }

    fn ask_again(&mut self, mut seeking: DirectorySearch, apology: Phrase) -> Done {
        seeking.failures += 1;
        let is_for_name = matches!(
            seeking.stage,
            Stage::Name | Stage::Spelling | Stage::More(_)
        );
        if is_for_name && !seeking.wants_person {
            self.leave(Exit::NotFound);
            return Ok(());
        }
        if seeking.failures > self.retries(seeking.find.retries) {
            let is_silent = apology == Phrase::NoInput;
            self.phrase(
                if is_silent {
                    apology
                } else {
                    Phrase::NoSuchName
                },
                ReplySource::Retry,
            );
            self.leave(if is_silent {
                Exit::NoInput
            } else {
                Exit::NotFound
            });
            return Ok(());
        }
        self.phrase(apology, ReplySource::Retry);
        match (&seeking.find.prompt, seeking.stage.clone()) {
            _ if is_for_name && seeking.keypad_only => self.ask_stage(seeking, Stage::Spelling)?,
            (Some(prompt), Stage::Name) if apology == Phrase::NoInput => {
                self.text(prompt, ReplySource::Retry)?;
                self.await_name(seeking, Stage::Name);
            }
            (_, stage) => self.ask_stage(seeking, stage)?,
        }
        Ok(())
    }

    fn ask_stage(&mut self, seeking: DirectorySearch, stage: Stage) -> Done {
        let (phrase, values) = match &stage {
            Stage::Name => (Phrase::SayOrSpell, Vec::new()),
            Stage::Spelling if seeking.keypad_only => (Phrase::KeyName, Vec::new()),
            Stage::Spelling => (Phrase::SpellName, Vec::new()),
            Stage::More(_) => (Phrase::SeveralPeople, Vec::new()),
            Stage::Confirm(offers) => {
                let others = [&offers[..], &seeking.clues.refused].concat();
                (Phrase::DidYouMean, vec![self.describe(offers[0], &others)])
            }
            Stage::Which(offered) => {
                let mut names: Vec<String> = offered
                    .iter()
                    .map(|listing| self.describe(*listing, offered))
                    .collect();
                let last = names.pop().unwrap_or_default();
                (Phrase::WhichOne, vec![names.join(", "), last])
            }
        };
        let values: Vec<&str> = values.iter().map(String::as_str).collect();
        self.phrase_with(phrase, &values, ReplySource::Retry);
        let by_keys = seeking.keypad_only || seeking.failures > 0 || self.last_keys.is_some();
        match stage {
            Stage::Confirm(_) if by_keys => self.phrase(Phrase::YesOrNoKeys, ReplySource::Retry),
            Stage::Which(_) if by_keys => self.phrase(Phrase::PlaceKeys, ReplySource::Retry),
            _ => {}
        }
        self.await_name(seeking, stage);
        Ok(())
    }

    fn describe(&self, listing: Listing, others: &[Listing]) -> String {
        match self.site().directory.describe(listing, others) {
            (name, Some(department), _) => {
                Phrase::InDepartment.with(&self.language, &[name, department])
            }
            (name, _, Some(extension)) => {
                Phrase::OnExtension.with(&self.language, &[name, extension])
            }
            (name, ..) => name.to_owned(),
        }
    }
}

impl Verb {
    /// Whether it looks for a person in the answer to the question before it.
    pub(super) fn searches_last_answer(&self) -> bool {
        matches!(self, Verb::Directory(find) if find.prompt.is_none())
    }
}
