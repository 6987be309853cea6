//! The `directory` verb: finds whom a caller wants, by asking, telling namesakes apart, confirming and spelling.

use tipring_language::names::{RequestCue, ordinal};
use tipring_language::{AnswerKind, Completeness, Recognition};
use tipring_site::SearchResult::{self, Candidates, Namesakes, Nobody, Sure};
use tipring_site::{Listing, SearchHistory};

use super::answer::HEDGES;
use super::keypad::KeypadMenu;
use super::{CallerAnswer, NodeResult, Question, ReplySource, State, Step, Walk};
use crate::node::Exit;
use crate::phrases::Phrase;
use crate::vars::{Taint, Var};
use crate::verbs::Find;

/// More namesakes than this are not read out.
const MAX_OFFERED: usize = 3;

/// A search that is waiting for the caller's answer.
#[derive(Clone)]
pub(super) struct DirectorySearch {
    find: Find,
    stage: Stage,
    history: SearchHistory,
    failures: u32,
    /// The caller plainly wants somebody, so a miss is worth another question.
    wants_person: bool,
    /// The keys that were named beside the last question.
    keypad_menu: Option<KeypadMenu>,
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
    pub(super) fn start_directory_search(&mut self, find: &Find) -> NodeResult {
        self.vars.unset(&find.into.0);
        let directory = self.site().directory.clone();
        let mut search = DirectorySearch {
            find: find.clone(),
            stage: Stage::Name,
            history: SearchHistory::default(),
            failures: 0,
            wants_person: true,
            keypad_menu: None,
        };
        let (words, keys) = (self.dialogue.last_words(), self.dialogue.last_keys());
        match (&find.prompt, words) {
            _ if directory.people().is_empty() => self.leave(Exit::NotFound),
            (Some(prompt), _) if self.keypad.is_on() => {
                self.say_preamble(prompt)?;
                self.announce_keypad_mode(ReplySource::Fixed);
                self.ask_stage(search, Stage::Spelling)?;
            }
            (Some(prompt), _) => {
                self.announce_keypad_mode(ReplySource::Fixed);
                self.say_text(prompt, ReplySource::Fixed)?;
                self.await_stage(search, Stage::Name);
            }
            (None, Some(words)) => {
                let query = directory.parse_request(words);
                search.wants_person =
                    query.cue == RequestCue::Plain && !query.generic && !query.parts.is_empty();
                let found = directory.search(&query, &search.history, false);
                search.history.earlier.push(query);
                return self.offer(search, found);
            }
            (None, None) => match keys.and_then(|keys| directory.extension(keys)) {
                Some(listing) => self.found_person(&search, listing),
                None => self.leave(Exit::NotFound),
            },
        }
        Ok(())
    }

    pub(super) fn directory_question(&self, search: &DirectorySearch) -> Question {
        let directory = &self.site().directory;
        let mut question = self.default_question(match search.stage {
            Stage::Confirm(_) => AnswerKind::YesNo,
            Stage::Spelling => AnswerKind::Spelling,
            _ => AnswerKind::Text,
        });
        match &search.stage {
            Stage::Confirm(_) => question.ignores_type_ahead = true,
            Stage::Spelling if search.keypad_menu.is_some() => {
                question.keypad_menu = search.keypad_menu;
                question.directory = Some(directory.clone());
            }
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

    fn await_stage(&mut self, mut search: DirectorySearch, stage: Stage) {
        search.stage = stage;
        let step = Step::Listen(self.directory_question(&search));
        self.wait(step, State::SearchingDirectory(Box::new(search)));
    }

    /// Takes the caller's answer, and says how finished it sounds.
    pub(super) fn handle_directory_answer(
        &mut self,
        search: DirectorySearch,
        answer: &CallerAnswer,
    ) -> NodeResult<Completeness> {
        match answer {
            CallerAnswer::Words(heard) => return self.search_by_words(search, heard),
            CallerAnswer::Keys(keys) => self.search_by_keys(search, keys.trim_end_matches('#'))?,
            CallerAnswer::Silence => self.ask_again(search, Phrase::NoInput)?,
            CallerAnswer::RecognitionFailed => {
                self.keypad.note_announced();
                self.ask_again(search, Phrase::RecognitionFailed)?;
            }
        }
        Ok(Completeness::Whole)
    }

    fn search_by_keys(&mut self, search: DirectorySearch, keys: &str) -> NodeResult {
        let directory = self.site().directory.clone();
        let dialled = directory.extension(keys).map(Sure);
        let found = match (&search.stage, keys) {
            (Stage::Confirm(offers), "1") => Sure(offers[0]),
            (Stage::Confirm(_), "2") => return self.offer_next(search),
            (Stage::Which(offered), _) if let Some(at) = ordinal(keys, offered.len()) => {
                Sure(offered[at])
            }
            (Stage::Confirm(_) | Stage::Which(_), _) => {
                return self.ask_again(search, Phrase::BadKeys);
            }
            (Stage::Spelling, _) => match directory.search_by_keys(keys, &search.history) {
                Nobody => dialled.unwrap_or(Nobody),
                found => found,
            },
            _ => dialled.unwrap_or_else(|| directory.search_by_keys(keys, &search.history)),
        };
        match found {
            Nobody if !matches!(search.stage, Stage::Spelling) => {
                self.ask_for_name(search, Phrase::NoSuchExtension)
            }
            found => self.offer(search, found),
        }
    }

    fn search_by_words(
        &mut self,
        mut search: DirectorySearch,
        heard: &Recognition,
    ) -> NodeResult<Completeness> {
        let directory = self.site().directory.clone();
        let query = directory.parse_request(&heard.text);
        let yes_no = self.expect(AnswerKind::YesNo).read(heard);
        let as_name = self.expect(AnswerKind::Name).read(heard);
        let completeness = match &search.stage {
            Stage::Confirm(_) if yes_no.value.is_some() => yes_no.completeness,
            _ if query.spelled.is_some() => Completeness::Open,
            _ => self.completeness_of(heard),
        };
        // "Yes, but the other one" confirms nothing.
        let mut words = heard.text.split(|c: char| !c.is_alphabetic());
        let is_hedged = words.any(|word| HEDGES.contains(&word));
        let said = yes_no.value.as_deref().filter(|_| yes_no.sure);
        let said = said.filter(|said| *said != "yes" || !is_hedged);
        let (asked, is_new) = match &search.stage {
            Stage::Name | Stage::Spelling => (&[][..], true),
            Stage::Confirm(offers) => (&offers[..1], false),
            Stage::More(namesakes) | Stage::Which(namesakes) => (&namesakes[..], false),
        };
        let done = |()| completeness;
        let fitting = directory.among(asked, &query);
        let found = match (&search.stage, said, &fitting[..]) {
            (Stage::Which(offered), ..) if let Some(at) = ordinal(&heard.text, offered.len()) => {
                Sure(offered[at])
            }
            (Stage::Confirm(_), Some("no"), [_]) => {
                return self.offer_next(search).map(done);
            }
            (_, _, [only]) => Sure(*only),
            (_, _, [_, ..]) if fitting.len() < asked.len() => Namesakes(fitting),
            _ => {
                if said == Some("no") && !matches!(search.stage, Stage::More(_)) {
                    search.history.refused.extend(asked);
                }
                // A yes or a no is not searched for as a name, but "no, Ann Lee" holds one.
                let (mut history, is_name) = (search.history.clone(), is_new || said.is_none());
                if !is_name {
                    history.earlier.clear();
                }
                let found = directory.search(&query, &history, is_name);
                match (found, &search.stage, said) {
                    (Sure(listing), ..) if as_name.value.is_some() && !as_name.sure => {
                        Candidates(vec![listing])
                    }
                    (Sure(listing), ..) => Sure(listing),
                    (Nobody, Stage::Confirm(offers), Some("yes")) => Sure(offers[0]),
                    (Nobody, Stage::Confirm(_), Some(_)) => {
                        return self.offer_next(search).map(done);
                    }
                    (Nobody, Stage::Which(_), Some("no")) => {
                        return self.ask_for_name(search, Phrase::TryAgain).map(done);
                    }
                    (Nobody, Stage::Confirm(_), None) => {
                        return self.ask_again(search, Phrase::NoMatch).map(done);
                    }
                    // The caller cannot tell them apart, so they are offered one by one.
                    (Nobody | Namesakes(_), Stage::More(_) | Stage::Which(_), _)
                        if said.is_some() || !fitting.is_empty() || query.parts.is_empty() =>
                    {
                        Candidates(asked.iter().take(MAX_OFFERED).copied().collect())
                    }
                    (found, ..) => found,
                }
            }
        };
        let is_sure = matches!(found, Sure(_)) && query.spelled.is_none();
        let completeness = match completeness {
            Completeness::Opening | Completeness::Fair | Completeness::Unclear if is_sure => {
                Completeness::Likely
            }
            other => other,
        };
        if matches!(search.stage, Stage::Name) && search.find.prompt.is_some() {
            self.set_last_words(Some(&heard.text));
        }
        let earlier = &mut search.history.earlier;
        earlier.drain(..earlier.len().saturating_sub(2));
        earlier.push(query);
        self.offer(search, found).map(|()| completeness)
    }

    fn offer_next(&mut self, mut search: DirectorySearch) -> NodeResult {
        let Stage::Confirm(mut offers) = std::mem::replace(&mut search.stage, Stage::Name) else {
            return Ok(());
        };
        search.history.refused.push(offers.remove(0));
        match offers.is_empty() {
            true => self.ask_for_name(search, Phrase::TryAgain),
            false => self.offer(search, Candidates(offers)),
        }
    }

    fn offer(&mut self, search: DirectorySearch, found: SearchResult) -> NodeResult {
        let stage = match found {
            Nobody => return self.ask_for_name(search, Phrase::NoSuchName),
            Sure(listing) => {
                self.found_person(&search, listing);
                return Ok(());
            }
            Candidates(offers) => Stage::Confirm(offers),
            Namesakes(all) if all.len() <= MAX_OFFERED => Stage::Which(all),
            Namesakes(all) => Stage::More(all),
        };
        self.ask_stage(search, stage)
    }

    fn found_person(&mut self, search: &DirectorySearch, listing: Listing) {
        // The words are the directory's, but the choice of them is the caller's.
        let label = self.site().directory.label_of(listing).to_owned();
        self.request.set_recipient(Some(label.clone()));
        self.set_var(&search.find.into.0, Var::new(label, Taint::CALLER));
        self.cursor.allow_fallback(true);
        self.steps.note_answered();
        self.leave(Exit::Next);
    }

    fn ask_for_name(&mut self, search: DirectorySearch, apology: Phrase) -> NodeResult {
        let stage = match search.failures {
            0 if !self.keypad.is_on() => Stage::Name,
            _ => Stage::Spelling,
        };
        self.ask_again(DirectorySearch { stage, ..search }, apology)
    }

    fn ask_again(&mut self, mut search: DirectorySearch, apology: Phrase) -> NodeResult {
        search.failures += 1;
        let is_for_name = !matches!(search.stage, Stage::Which(_) | Stage::Confirm(_));
        if is_for_name && !search.wants_person {
            self.leave(Exit::NotFound);
            return Ok(());
        }
        if search.failures > self.max_retries(search.find.retries) {
            let (apology, exit) = match apology {
                Phrase::NoInput => (apology, Exit::NoInput),
                _ => (Phrase::NoSuchName, Exit::NotFound),
            };
            self.reprompt(apology);
            self.leave(exit);
            return Ok(());
        }
        self.reprompt(apology);
        match (&search.find.prompt, search.stage.clone()) {
            _ if is_for_name && self.keypad.is_on() => self.ask_stage(search, Stage::Spelling)?,
            (Some(prompt), Stage::Name) if apology == Phrase::NoInput => {
                self.say_text(prompt, ReplySource::Retry)?;
                self.await_stage(search, Stage::Name);
            }
            (_, stage) => self.ask_stage(search, stage)?,
        }
        Ok(())
    }

    fn ask_stage(&mut self, mut search: DirectorySearch, stage: Stage) -> NodeResult {
        let (phrase, values) = match &stage {
            Stage::Name => (Phrase::SayOrSpell, Vec::new()),
            Stage::Spelling if self.keypad.is_on() => (Phrase::KeyName, Vec::new()),
            Stage::Spelling => (Phrase::SpellName, Vec::new()),
            Stage::More(_) => (Phrase::SeveralPeople, Vec::new()),
            Stage::Confirm(offers) => {
                let others = [&offers[..], &search.history.refused].concat();
                (Phrase::DidYouMean, vec![self.describe(offers[0], &others)])
            }
            Stage::Which(offered) => {
                let mut names =
                    Vec::from_iter(offered.iter().map(|it| self.describe(*it, offered)));
                let last = names.pop().unwrap_or_default();
                (Phrase::WhichOne, vec![names.join(", "), last])
            }
        };
        let values: Vec<&str> = values.iter().map(String::as_str).collect();
        self.say_phrase_with(phrase, &values, ReplySource::Retry);
        let by_keys =
            self.keypad.is_on() || search.failures > 0 || self.dialogue.last_keys().is_some();
        search.keypad_menu = None;
        match stage {
            Stage::Spelling if self.keypad.is_on() && self.allows_global_commands() => {
                let mut question = self.default_question(AnswerKind::Text);
                question.expect_names(&self.site().directory);
                search.keypad_menu = Some(self.offer_menu(&question, ReplySource::Retry));
            }
            Stage::Confirm(_) if by_keys => self.reprompt(Phrase::YesOrNoKeys),
            Stage::Which(_) if by_keys => self.reprompt(Phrase::PlaceKeys),
            _ => {}
        }
        self.await_stage(search, stage);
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
