//! The `answer` verb: searches the flow's knowledge for a caller's question, and speaks what is found.

use tipring_language::knowledge::{KnowledgeAnswers, KnowledgeSearch};

use super::query::Purpose;
use super::{NodeResult, Query, QueryResult, State, Walk};
use crate::node::Exit;
use crate::phrases::Phrase;
use crate::verbs::Answer;

impl Walk {
    pub(super) fn answer_from_knowledge(&mut self, answer: &Answer) -> NodeResult {
        let query = self.render_optional(&answer.query)?.map(|it| it.masked());
        let said = query.as_deref().or(self.dialogue.last_words());
        match said.filter(|said| !said.trim().is_empty()) {
            Some(said) => {
                let search = KnowledgeSearch {
                    count: answer.count.unwrap_or(1),
                    only_sure: answer.only_sure,
                    ..KnowledgeSearch::new(said)
                };
                self.search_knowledge(search, Purpose::Verb);
            }
            None => self.leave(Exit::NotFound),
        }
        Ok(())
    }

    pub(super) fn search_knowledge(&mut self, mut search: KnowledgeSearch, purpose: Purpose) {
        self.dialogue.chain_search(&mut search);
        let flows = [self.flow()].into_iter().chain(self.cursor.included());
        let flows = flows.filter(|flow| !flow.knowledge.is_empty());
        let flows: Vec<_> = flows.map(|flow| flow.name.clone()).collect();
        if flows.is_empty() {
            self.state = State::AwaitingQuery(purpose);
            return self.handle_query_result(Ok(QueryResult::Answers(Default::default())));
        }
        let query = match self.language() {
            language if language.is_english() => Query::Knowledge { flows, search },
            language => Query::ForeignKnowledge {
                flows,
                said: search.said,
                count: search.count,
                language,
            },
        };
        self.query(query, purpose);
    }

    pub(super) fn finish_answer(&mut self, answer: &Answer, found: KnowledgeAnswers) {
        if !found.passages.is_empty() {
            if !found.missed {
                self.request.meet_details();
            }
            self.speak_passages(found, answer.reword);
            return self.leave(Exit::Next);
        }
        self.vars.unset("call.answer");
        self.vars.unset("call.found");
        // Words that get no sure answer have somewhere else to go.
        if !answer.only_sure {
            self.steps.note_match(false);
            self.count("call.unanswered");
        }
        self.leave(Exit::NotFound);
    }

    pub(super) fn speak_passages(&mut self, found: KnowledgeAnswers, reword: bool) {
        // Noted before the answer is spoken, since the caller may hang up during it.
        // An answer to only a part of a question leaves it open.
        if found.missed {
            self.steps.note_match(false);
        } else {
            self.steps.note_answered();
            self.request.answer_question(!found.doubtful);
        }
        let stored = found.passages.join(" ");
        match self.dialogue.last_words().filter(|_| reword) {
            Some(question) => self.speak(self.reworded(&stored, question)),
            None => found.passages.iter().for_each(|it| self.say_words(it)),
        }
        if found.missed {
            self.say_phrase(Phrase::RestUnknown);
        }
        let how = match found {
            KnowledgeAnswers { missed: true, .. } => "partly",
            KnowledgeAnswers { doubtful: true, .. } => "perhaps",
            _ => "surely",
        };
        self.vars.set_plain("call.answer", stored);
        self.vars.set_plain("call.found", how);
        self.count("call.answered");
    }

    fn count(&mut self, name: &str) {
        let so_far = self.vars.get(name).and_then(|var| var.value.as_u64());
        self.vars.set_plain(name, so_far.unwrap_or(0) + 1);
    }
}
