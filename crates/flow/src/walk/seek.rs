//! The dialogue that finds whom a caller wants: asking, telling namesakes apart, reading back and spelling.

use super::weigh::HEDGES;
use super::{Answer, Done, Question, Source, State, Step, Walk};
use crate::node::{Exit, Verb};
use crate::phrases::Phrase;
use crate::template::TemplateError;
use crate::vars::{Taint, Var};
use crate::verbs::Find;
use tipring_language::names::{Cue, Request, ordinal};
use tipring_language::{Ending, Heard, Kind};
use tipring_site::{Clues, Found, Listing};

/// More namesakes than this are not read out.
const MOST_OFFERED: usize = 3;

#[derive(Clone)]
pub(super) struct Seeking {
    find: Find,
    stage: Stage,
    clues: Clues,
    failures: u32,
    /// The caller plainly wants somebody, so a miss is worth another question.
    keen: bool,
    /// Speech cannot be understood.
    deaf: bool,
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
    Whether(Vec<Listing>),
}

impl Walk {
    pub(super) fn seek(&mut self, find: &Find) -> Done {
        self.vars.unset(&find.into.0);
        let directory = self.site().directory.clone();
        let mut seeking = Seeking {
            find: find.clone(),
            stage: Stage::Name,
            clues: Clues::default(),
            failures: 0,
            keen: true,
            deaf: self.occasion.keypad_only,
        };
        match (
            &find.prompt,
            self.last_words.clone(),
            self.last_keys.clone(),
        ) {
            _ if directory.people().is_empty() => self.leave(Exit::NotFound),
            (Some(prompt), ..) => {
                self.text(prompt, Source::Fixed)?;
                self.await_name(seeking, Stage::Name);
            }
            (None, Some(words), _) => {
                let request = directory.request(&words);
                seeking.keen =
                    request.cue == Cue::Plain && !request.generic && !request.parts.is_empty();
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

    pub(super) fn name_question(&self, seeking: &Seeking) -> Question {
        let directory = &self.site().directory;
        let mut question = self.plain_question(match seeking.stage {
            Stage::Whether(_) => Kind::YesNo,
            Stage::Spelling => Kind::Spelling,
            _ => Kind::Text,
        });
        match &seeking.stage {
            Stage::Whether(_) => question.deliberate = true,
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

    fn await_name(&mut self, mut seeking: Seeking, stage: Stage) {
        seeking.stage = stage;
        let question = self.name_question(&seeking);
        self.wait(Step::Listen(question), State::Seeking(Box::new(seeking)));
    }

    /// Takes the caller's answer, and says how finished it sounds.
    pub(super) fn sought(
        &mut self,
        mut seeking: Seeking,
        answer: &Answer,
    ) -> Result<Ending, TemplateError> {
        match answer {
            Answer::Words(heard) => return self.sought_in_words(seeking, heard),
            Answer::Keys(keys) => self.sought_in_keys(seeking, keys.trim_end_matches('#'))?,
            Answer::Silence => self.ask_again(seeking, Phrase::NoInput)?,
            Answer::Unheard => {
                seeking.deaf = true;
                self.ask_again(seeking, Phrase::Deaf)?;
            }
        }
        Ok(Ending::Whole)
    }

    fn sought_in_keys(&mut self, seeking: Seeking, keys: &str) -> Done {
        let directory = self.site().directory.clone();
        let dialled = directory.extension(keys).map(Found::Sure);
        let found = match (&seeking.stage, keys) {
            (Stage::Whether(offers), "1") => Found::Sure(offers[0]),
            (Stage::Whether(_), "2") => return self.refused(seeking),
            (Stage::Which(offered), _) if let Some(at) = ordinal(keys, offered.len()) => {
                Found::Sure(offered[at])
            }
            (Stage::Whether(_) | Stage::Which(_), _) => {
                return self.ask_again(seeking, Phrase::BadKeys);
            }
            (Stage::Spelling, _) => match directory.keyed(keys, &seeking.clues) {
                Found::Nobody => dialled.unwrap_or(Found::Nobody),
                found => found,
            },
            _ => dialled.unwrap_or_else(|| directory.keyed(keys, &seeking.clues)),
        };
        match found {
            Found::Nobody if !matches!(seeking.stage, Stage::Spelling) => {
                self.ask_for_name(seeking, Phrase::NoSuchExtension)
            }
            found => self.offer(seeking, found),
        }
    }

    fn sought_in_words(
        &mut self,
        mut seeking: Seeking,
        heard: &Heard,
    ) -> Result<Ending, TemplateError> {
        let directory = self.site().directory.clone();
        let request = directory.request(&heard.text);
        let yes_no = self.expect(Kind::YesNo).read(heard);
        let as_name = self.expect(Kind::Name).read(heard);
        let ending = match &seeking.stage {
            Stage::Whether(_) if yes_no.value.is_some() => yes_no.ending,
            _ if request.spelled.is_some() => Ending::Open,
            _ => self.expect(Kind::Text).read(heard).ending,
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
            Stage::Whether(offers) => (&offers[..1], false),
            Stage::More(namesakes) | Stage::Which(namesakes) => (&namesakes[..], false),
        };
        let fitting = directory.among(asked, &request);
        let found = match (&seeking.stage, said, &fitting[..]) {
            (Stage::Which(offered), ..) if let Some(at) = ordinal(&heard.text, offered.len()) => {
                Found::Sure(offered[at])
            }
            (Stage::Whether(_), Some("no"), [_]) => return self.refused(seeking).map(|()| ending),
            (_, _, [only]) => Found::Sure(*only),
            (_, _, [_, ..]) if fitting.len() < asked.len() => Found::Namesakes(fitting),
            _ => {
                if said == Some("no") && !matches!(seeking.stage, Stage::More(_)) {
                    seeking.clues.refused.extend(asked);
                }
                // A yes or a no is not weighed as a name, but "no, Ann Lee" holds one.
                let clues = Clues {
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
                    (Found::Sure(listing), ..) if as_name.value.is_some() && !as_name.sure => {
                        Found::Perhaps(vec![listing])
                    }
                    (Found::Sure(listing), ..) => Found::Sure(listing),
                    (Found::Nobody, Stage::Whether(offers), Some("yes")) => Found::Sure(offers[0]),
                    (Found::Nobody, Stage::Whether(_), Some(_)) => {
                        return self.refused(seeking).map(|()| ending);
                    }
                    (Found::Nobody, Stage::Which(_), Some("no")) => {
                        return self
                            .ask_for_name(seeking, Phrase::TryAgain)
                            .map(|()| ending);
                    }
                    (Found::Nobody, Stage::Whether(_), None) => {
                        return self.ask_again(seeking, Phrase::NoMatch).map(|()| ending);
                    }
                    // The caller cannot tell them apart, so they are offered one by one.
                    (Found::Nobody | Found::Namesakes(_), Stage::More(_) | Stage::Which(_), _)
                        if said.is_some() || !fitting.is_empty() || request.parts.is_empty() =>
                    {
                        Found::Perhaps(asked.iter().take(MOST_OFFERED).copied().collect())
                    }
                    (found, ..) => found,
                }
            }
        };
        let ending = match found {
            Found::Sure(_)
                if request.spelled.is_none()
                    && matches!(ending, Ending::Fair | Ending::Unclear) =>
            {
                Ending::Likely
            }
            _ => ending,
        };
        self.note_clue(&mut seeking, request, heard);
        self.offer(seeking, found).map(|()| ending)
    }

    fn note_clue(&mut self, seeking: &mut Seeking, request: Request, heard: &Heard) {
        if matches!(seeking.stage, Stage::Name) && seeking.find.prompt.is_some() {
            self.note_words(Some(heard.text.clone()));
        }
        let earlier = &mut seeking.clues.earlier;
        earlier.drain(..earlier.len().saturating_sub(2));
        earlier.push(request);
    }

    fn refused(&mut self, mut seeking: Seeking) -> Done {
        let Stage::Whether(mut offers) = std::mem::replace(&mut seeking.stage, Stage::Name) else {
            return Ok(());
        };
        seeking.clues.refused.push(offers.remove(0));
        match offers.is_empty() {
            true => self.ask_for_name(seeking, Phrase::TryAgain),
            false => self.offer(seeking, Found::Perhaps(offers)),
        }
    }

    fn offer(&mut self, seeking: Seeking, found: Found) -> Done {
        let stage = match found {
            Found::Nobody => return self.ask_for_name(seeking, Phrase::NoSuchName),
            Found::Sure(listing) => {
                self.found_person(&seeking, listing);
                return Ok(());
            }
            Found::Perhaps(offers) => Stage::Whether(offers),
            Found::Namesakes(all) if all.len() <= MOST_OFFERED => Stage::Which(all),
            Found::Namesakes(all) => Stage::More(all),
        };
        self.put_stage(seeking, stage)
    }

    fn found_person(&mut self, seeking: &Seeking, listing: Listing) {
        // The words are the directory's, but the choice of them is the caller's.
        let label = self.site().directory.label_of(listing).to_owned();
        self.request.address(Some(label.clone()));
        self.keep(&seeking.find.into, Var::new(label, Taint::CALLER));
        self.fell_back = false;
        self.is_answered = true;
        self.note_match(true);
        self.leave(Exit::Next);
    }

    fn ask_for_name(&mut self, seeking: Seeking, apology: Phrase) -> Done {
        let stage = match seeking.failures {
            0 if !seeking.deaf => Stage::Name,
            _ => Stage::Spelling,
        };
        self.ask_again(Seeking { stage, ..seeking }, apology)
    }

    fn ask_again(&mut self, mut seeking: Seeking, apology: Phrase) -> Done {
        seeking.failures += 1;
        let is_for_name = matches!(
            seeking.stage,
            Stage::Name | Stage::Spelling | Stage::More(_)
        );
        if is_for_name && !seeking.keen {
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
                Source::Retry,
            );
            self.leave(if is_silent {
                Exit::NoInput
            } else {
                Exit::NotFound
            });
            return Ok(());
        }
        self.phrase(apology, Source::Retry);
        match (&seeking.find.prompt, seeking.stage.clone()) {
            _ if is_for_name && seeking.deaf => self.put_stage(seeking, Stage::Spelling)?,
            (Some(prompt), Stage::Name) if apology == Phrase::NoInput => {
                self.text(prompt, Source::Retry)?;
                self.await_name(seeking, Stage::Name);
            }
            (_, stage) => self.put_stage(seeking, stage)?,
        }
        Ok(())
    }

    fn put_stage(&mut self, seeking: Seeking, stage: Stage) -> Done {
        let (phrase, values) = match &stage {
            Stage::Name => (Phrase::SayOrSpell, Vec::new()),
            Stage::Spelling if seeking.deaf => (Phrase::KeyName, Vec::new()),
            Stage::Spelling => (Phrase::SpellName, Vec::new()),
            Stage::More(_) => (Phrase::SeveralPeople, Vec::new()),
            Stage::Whether(offers) => {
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
        self.phrase_with(phrase, &values, Source::Retry);
        let by_keys = seeking.deaf || seeking.failures > 0 || self.last_keys.is_some();
        match stage {
            Stage::Whether(_) if by_keys => self.phrase(Phrase::YesOrNoKeys, Source::Retry),
            Stage::Which(_) if by_keys => self.phrase(Phrase::PlaceKeys, Source::Retry),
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
    pub(super) fn seeks_in_answer(&self) -> bool {
        matches!(self, Verb::Directory(find) if find.prompt.is_none())
    }
}
