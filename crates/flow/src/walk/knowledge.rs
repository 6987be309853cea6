//! Puts a caller's question to the knowledge, and speaks what is found.

use super::query::Purpose;
use super::{Done, Query, QueryResult, ReplySource, State, Walk};
use crate::node::Exit;
use crate::phrases::Phrase;
use crate::vars::{Taint, Var};
use crate::verbs::Answer;
use tipring_language::knowledge::{KnowledgeAnswers, KnowledgeSearch};

impl Walk {
    pub(super) fn answer_from_knowledge(&mut self, answer: &Answer) -> Done {
        let query = answer.query.as_ref().map(|query| query.render(&self.vars));
        let query = query.transpose()?.map(|query| query.masked());
        let said = query.or_else(|| self.last_words.clone());
        match said.filter(|said| !said.trim().is_empty()) {
            Some(said) => {
                let inquiry = KnowledgeSearch {
                    count: answer.count.unwrap_or(1),
                    only_sure: answer.only_sure,
                    ..KnowledgeSearch::new(&said)
                };
                self.search(inquiry, Purpose::Verb);
            }
            None => self.leave(Exit::NotFound),
        }
        Ok(())
    }

    pub(super) fn search(&mut self, mut inquiry: KnowledgeSearch, purpose: Purpose) {
        inquiry.before = std::mem::take(&mut self.last_asked);
        let last = inquiry.queries().pop();
        self.last_asked = last.map(|query| query.text).unwrap_or_default();
        let flows = [&self.flow]
            .into_iter()
            .chain(&self.included)
            .filter(|flow| !flow.knowledge.is_empty());
        let flows: Vec<_> = flows.map(|flow| flow.name.clone()).collect();
        if flows.is_empty() {
            self.state = State::Consulting(purpose);
            return self.handle_query_result(Ok(QueryResult::Answers(KnowledgeAnswers::default())));
        }
        self.consult(Query::Knowledge { flows, inquiry }, purpose);
    }

    pub(super) fn answered(&mut self, answer: &Answer, found: KnowledgeAnswers) {
        if !found.passages.is_empty() {
            self.speak_answers(found, answer.reword);
            return self.leave(Exit::Next);
        }
        self.vars.unset("call.answer");
        self.vars.unset("call.found");
        // Words that get no sure answer have somewhere else to go.
        if !answer.only_sure {
            self.note_match(false);
            self.count("call.unanswered");
        }
        self.leave(Exit::NotFound);
    }

    pub(super) fn speak_answers(&mut self, found: KnowledgeAnswers, reword: bool) {
        // Before the answer is spoken, since the caller may hang up during it.
        self.is_answered |= !found.missed;
        self.note_match(!found.missed);
        let stored = found.passages.join(" ");
        match self.last_words.clone().filter(|_| reword) {
            Some(question) => self.reword(&stored, &question),
            None => {
                (found.passages.into_iter()).for_each(|words| self.fixed(words, ReplySource::Fixed))
            }
        }
        let how = match found {
            KnowledgeAnswers { missed: true, .. } => "partly",
            KnowledgeAnswers { doubtful: true, .. } => "perhaps",
            _ => "surely",
        };
        if found.missed {
            self.phrase(Phrase::RestUnknown, ReplySource::Fixed);
        }
        self.vars
            .set("call.answer", Var::new(stored, Taint::default()));
        self.vars.set("call.found", Var::new(how, Taint::default()));
        self.count("call.answered");
    }

    fn count(&mut self, name: &str) {
        let so_far = self.vars.get(name).and_then(|var| var.value.as_u64());
        self.vars
            .set(name, Var::new(so_far.unwrap_or(0) + 1, Taint::default()));
    }
}
