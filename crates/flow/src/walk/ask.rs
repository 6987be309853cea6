//! Asking a question: the `collect` verb, and the walk's built-in questions. `answer.rs` takes the answer.

use std::sync::Arc;

use tipring_language::{AnswerKind, Completeness, Expect, Recognition};

use super::look_ahead::LookAhead;
use super::{NodeResult, Question, ReplySource, State, Step, Walk};
use crate::node::Exit;
use crate::phrases::Phrase;
use crate::scalars::Name;
use crate::template::Text;
use crate::vars::text_of;
use crate::verbs::{Collect, Input};

const DEFAULT_TIMEOUT_MS: u64 = 5_000;
const DEFAULT_RETRIES: u32 = 2;

/// A question that is waiting for its answer.
#[derive(Clone)]
pub(super) struct Asking {
    pub collect: Arc<Collect>,
    pub ask_for: AskFor,
    pub question: Question,
    pub failures: u32,
    /// How often the caller has spoken to it and could not be recognised.
    pub spoken_tries: u32,
    /// The keypad menu was offered in its place, so the caller has not heard it.
    pub is_withheld: bool,
    /// It asks what the caller wants, and not for a detail of it.
    pub is_routing: bool,
    /// The answer that is being read back for a yes or no.
    pub read_back: Option<HeardValue>,
}

/// What a question is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AskFor {
    /// A `collect` of the flow's.
    Variable,
    /// Consent to recording.
    Consent,
    /// Whether anybody is there to transfer.
    Presence,
    /// Which of two intents was meant.
    WhichIntent([usize; 2]),
}

/// A value, and the words that it was read from.
#[derive(Clone)]
pub(super) struct HeardValue {
    pub value: String,
    pub words: Option<String>,
}

impl Collect {
    /// Whether any words answer it.
    pub(crate) fn is_free_text(&self) -> bool {
        self.kind == AnswerKind::Text && self.choices.is_empty()
    }
}

impl Asking {
    /// The flow's `collect`, unless this is a built-in question or a read-back.
    pub fn unanswered_collect(&self) -> Option<&Collect> {
        (self.ask_for == AskFor::Variable && self.read_back.is_none()).then_some(&self.collect)
    }

    /// "No, it's 555 0124" holds a new answer. To a question that takes any words, it would hold a wrong one.
    pub fn is_correctable(&self) -> bool {
        use AnswerKind::*;
        !matches!(self.collect.kind, Text | Name | Spelling | YesNo)
    }

    /// What is listened for now: the answer, or a yes or no about it.
    pub fn current_question(&self) -> Question {
        let expect = &self.question.expect;
        match self.read_back {
            None => self.question.clone(),
            Some(_) => Question {
                expect: Expect {
                    kind: AnswerKind::YesNo,
                    choices: Vec::new(),
                    hints: Vec::new(),
                    length: None,
                    max_length: None,
                    ..expect.clone()
                },
                correction: self.is_correctable().then(|| expect.clone().into()),
                keys: true,
                ignores_type_ahead: true,
                end_silence_ms: None,
                starts_with: None,
                ends_with: None,
                menu: Vec::new(),
                is_only_menu: false,
                keypad_menu: None,
                directory: None,
                ..self.question
            },
        }
    }
}

impl Walk {
    /// The question that is waiting for its answer.
    pub(super) fn question(&self) -> Option<Question> {
        match &self.state {
            State::Asking(asking) => Some(asking.current_question()),
            State::SearchingDirectory(search) => Some(self.directory_question(search)),
            State::Screening { .. } => Some(self.screening_question()),
            _ => None,
        }
    }

    /// How to read a kind of answer on this call.
    pub(super) fn expect(&self, kind: AnswerKind) -> Expect {
        Expect {
            kind,
            today: self.context.began.date(),
            now: self.context.began.time(),
            country: self.site().country,
            language: self.language(),
            ..Expect::default()
        }
    }

    /// How finished the words sound, whatever the question.
    pub(super) fn completeness_of(&self, heard: &Recognition) -> Completeness {
        self.expect(AnswerKind::Text).read(heard).completeness
    }

    /// A question that takes speech or keys, on the flow's own timing.
    pub(super) fn default_question(&self, kind: AnswerKind) -> Question {
        Question {
            expect: self.expect(kind),
            speech: true,
            keys: true,
            zero_is_operator: self.allows_global_commands(),
            timeout_ms: self.flow().timeout.map_or(DEFAULT_TIMEOUT_MS, |it| it.ms),
            end_silence_ms: self.flow().end_silence.map(|span| span.ms),
            ..Question::default()
        }
    }

    pub(super) fn max_retries(&self, own: Option<u32>) -> u32 {
        own.or(self.flow().retries).unwrap_or(DEFAULT_RETRIES)
    }

    pub(super) fn collect(&mut self, collect: &Collect) -> NodeResult {
        let name = &collect.into.0;
        let is_unconfirmed = self.dialogue.take_unconfirmed(name);
        let known = self.vars.get(name).filter(|_| collect.gathers);
        let known = known.map(|var| text_of(&var.value));
        if known.is_some() && !is_unconfirmed {
            self.leave(Exit::Next);
            return Ok(());
        }
        if !collect.gathers {
            self.cursor.note_question();
        }
        let ahead = self.look_ahead(name);
        let is_routing = self.track_question(collect, &ahead);
        let mut asking = self.asking(collect.clone(), AskFor::Variable, ahead);
        asking.is_routing = is_routing;
        // What was extracted from the caller's words may be somebody else's name or number, so it is read back.
        if let Some(value) = known {
            self.request.hold_detail(collect, &value);
            self.vars.unset(name);
            asking.read_back = Some(HeardValue { value, words: None });
        }
        self.ask(asking, ReplySource::Fixed)
    }

    /// Asks a question that is not a `collect` of the flow's.
    pub(super) fn ask_built_in(
        &mut self,
        ask_for: AskFor,
        kind: AnswerKind,
        prompt: Text,
    ) -> NodeResult {
        let collect = Collect {
            retries: (ask_for != AskFor::Consent).then_some(0),
            ..Collect::asking(Name(String::new()), kind, prompt)
        };
        let whole_keys = match ask_for {
            AskFor::WhichIntent(_) => "12",
            _ if kind == AnswerKind::Text => "0123456789*#",
            _ => "",
        };
        let ahead = LookAhead {
            equals: whole_keys.chars().map(String::from).collect(),
            ..LookAhead::default()
        };
        let source = match ask_for {
            AskFor::WhichIntent(_) => ReplySource::Retry,
            _ => ReplySource::Fixed,
        };
        self.ask(self.asking(collect, ask_for, ahead), source)
    }

    fn asking(&self, collect: Collect, ask_for: AskFor, ahead: LookAhead) -> Asking {
        let (is_menu, default) = (ahead.is_menu(), self.default_question(collect.kind));
        let mut hints = [ahead.contains, ahead.equals.clone()].concat();
        hints.retain(|word| word.contains(char::is_alphabetic));
        let expect = Expect {
            choices: collect.choices.clone(),
            length: collect.length,
            max_length: collect.max_length,
            hints,
            prefer: collect.prefer,
            is_only_kept: ask_for == AskFor::Variable && !ahead.uses_meaning,
            caller_number: self.context.caller_number.clone(),
            ..self.expect(collect.kind)
        };
        let mut question = Question {
            speech: collect.input != Input::Keys,
            keys: collect.input != Input::Speech && expect.accepts_keys(),
            secret: collect.secret,
            ignores_type_ahead: ask_for == AskFor::Consent,
            timeout_ms: collect.timeout.map_or(default.timeout_ms, |span| span.ms),
            end_silence_ms: (collect.end_silence.map(|span| span.ms)).or(default.end_silence_ms),
            starts_with: collect.starts_with.map(|key| key.0),
            ends_with: collect.ends_with.map(|key| key.0),
            menu: ahead.equals,
            expect,
            ..default
        };
        question.zero_is_operator &=
            matches!(ask_for, AskFor::WhichIntent(_)) || question.leaves_zero_free(is_menu);
        let has_length = collect.length.or(collect.max_length).is_some();
        let is_choice = match collect.kind {
            AnswerKind::Text => true,
            AnswerKind::Digits => question.menu.iter().filter(|it| it.len() == 1).count() > 1,
            _ => false,
        };
        question.is_only_menu = is_menu
            && is_choice
            && ask_for == AskFor::Variable
            && !(collect.secret || question.has_length_or_end_key())
            && !self.uses_other_answers(&collect.into.0);
        if ahead.searches_directory && collect.kind == AnswerKind::Text && !has_length {
            question.expect_names(&self.site().directory);
        }
        Asking {
            collect: Arc::new(collect),
            ask_for,
            question,
            failures: 0,
            spoken_tries: 0,
            is_withheld: false,
            is_routing: false,
            read_back: None,
        }
    }

    pub(super) fn ask(&mut self, mut asking: Asking, source: ReplySource) -> NodeResult {
        if self.needs_keypad(&asking) {
            return self.ask_by_keypad(asking, source);
        }
        if asking.question.speech && !self.keypad.is_on() {
            self.announce_keypad_mode(source);
        }
        asking.is_withheld = false;
        self.say_question(&asking, source)?;
        self.listen(asking);
        Ok(())
    }

    /// Says the read-back, or else the prompt.
    pub(super) fn say_question(&mut self, asking: &Asking, source: ReplySource) -> NodeResult {
        match (&asking.read_back, &asking.collect.prompt) {
            (Some(HeardValue { value, words }), _) => {
                let value = (asking.question.expect).read_back_as_given(value, words.as_deref());
                self.say_phrase_with(Phrase::ReadBack, &[&self.secrets().masked(&value)], source)
            }
            (None, Some(prompt)) => self.say_text(prompt, source)?,
            (None, None) => {}
        }
        Ok(())
    }

    pub(super) fn listen(&mut self, asking: Asking) {
        let question = asking.current_question();
        self.wait(Step::Listen(question), State::Asking(Box::new(asking)));
    }
}
