//! Putting a question, and what is listened for while it stands.

use std::sync::Arc;

use super::branch::Ahead;
use super::{Done, Question, ReplySource, State, Step, Walk};
use crate::node::Exit;
use crate::phrases::Phrase;
use crate::scalars::Name;
use crate::template::{TemplateError, Text};
use crate::vars::text_of;
use crate::verbs::{Collect, Input};
use tipring_language::{Expect, Kind};

const TIMEOUT_MS: u64 = 5_000;
const RETRIES: u32 = 2;

#[derive(Clone)]
pub(super) struct Asking {
    pub collect: Arc<Collect>,
    pub aim: Aim,
    pub question: Question,
    pub failures: u32,
    /// It asks what the caller wants, and not for a detail of it.
    pub is_routing: bool,
    /// The value that is being read back.
    pub held: Option<Held>,
}

/// What a question is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    Variable,
    Consent,
    /// Whether anybody is there to transfer.
    Presence,
    /// Which of two intents was meant.
    Which([usize; 2]),
}

#[derive(Clone)]
pub(super) struct Held {
    pub value: String,
    pub words: Option<String>,
}

impl Asking {
    /// The flow's own question, if it is one.
    pub(super) fn collect(&self) -> Option<&Collect> {
        (self.aim == Aim::Variable).then_some(&self.collect)
    }

    pub(super) fn is_read_back(&self) -> bool {
        self.held.is_some()
    }

    pub(super) fn is_for_presence(&self) -> bool {
        self.aim == Aim::Presence
    }

    /// "No, it's 555 0124" holds a new answer. To a question that takes any words, it would hold a wrong one.
    pub(super) fn is_correctable(&self) -> bool {
        !matches!(
            self.collect.kind,
            Kind::Text | Kind::Name | Kind::Spelling | Kind::YesNo
        )
    }

    /// What is listened for now: the answer, or a yes or no about it.
    pub(super) fn current(&self) -> Question {
        match self.held {
            None => self.question.clone(),
            Some(_) => Question {
                expect: Expect {
                    kind: Kind::YesNo,
                    choices: Vec::new(),
                    hints: Vec::new(),
                    length: None,
                    max_length: None,
                    ..self.question.expect.clone()
                },
                correction: self
                    .is_correctable()
                    .then(|| self.question.expect.clone().into()),
                keys: true,
                ignores_type_ahead: true,
                end_silence_ms: None,
                starts_with: None,
                ends_with: None,
                menu: Vec::new(),
                directory: None,
                ..self.question
            },
        }
    }
}

impl Walk {
    pub(super) fn expect(&self, kind: Kind) -> Expect {
        Expect {
            kind,
            today: self.context.began.date(),
            now: self.context.began.time(),
            country: self.site().country,
            language: self.language(),
            ..Expect::default()
        }
    }

    pub(super) fn collect(&mut self, collect: &Collect) -> Done {
        if !collect.gathers {
            self.last_question = self.node;
        } else if self.vars.get(&collect.into.0).is_some()
            && !self.unconfirmed.contains(&collect.into.0)
        {
            self.leave(Exit::Next);
            return Ok(());
        }
        self.ask(
            collect.clone(),
            Aim::Variable,
            self.look_ahead(&collect.into.0),
        )
    }

    /// A question that takes speech or keys, on the flow's own timing.
    pub(super) fn plain_question(&self, kind: Kind) -> Question {
        Question {
            expect: self.expect(kind),
            correction: None,
            speech: true,
            keys: true,
            secret: false,
            ignores_type_ahead: false,
            zero_is_operator: self.allows_global_commands(),
            timeout_ms: self.flow.timeout.map_or(TIMEOUT_MS, |span| span.ms),
            end_silence_ms: self.flow.end_silence.map(|span| span.ms),
            starts_with: None,
            ends_with: None,
            menu: Vec::new(),
            directory: None,
        }
    }

    pub(super) fn retries(&self, own: Option<u32>) -> u32 {
        own.or(self.flow.retries).unwrap_or(RETRIES)
    }

    /// Asks a question that is not a `collect` of the flow's.
    pub(super) fn ask_own(&mut self, aim: Aim, kind: Kind, prompt: Text) -> Done {
        let collect = Collect {
            retries: (aim != Aim::Consent).then_some(0),
            ..Collect::asking(Name(String::new()), kind, prompt)
        };
        let keys = ('0'..='9')
            .chain(['*', '#'])
            .filter(|_| kind == Kind::Text)
            .map(String::from)
            .collect();
        let ahead = Ahead {
            equals: keys,
            ..Ahead::default()
        };
        self.ask(collect, aim, ahead)
    }

    fn ask(&mut self, collect: Collect, aim: Aim, ahead: Ahead) -> Done {
        let rest = (aim == Aim::Variable)
            .then(|| self.rest_at(&collect, &ahead))
            .flatten();
        rest.into_iter().for_each(|rest| self.request.settle(rest));
        let (is_menu, menu) = (ahead.is_menu(), ahead.equals);
        let mut hints = [ahead.contains, menu.clone()].concat();
        hints.retain(|word| word.contains(char::is_alphabetic));
        let Collect {
            length,
            max_length,
            prefer,
            ..
        } = collect;
        let expect = Expect {
            choices: collect.choices.clone(),
            length,
            max_length,
            hints,
            prefer,
            is_only_kept: aim == Aim::Variable && !ahead.weighs,
            caller_number: self.context.caller_number.clone(),
            ..self.expect(collect.kind)
        };
        let plain = self.plain_question(collect.kind);
        let mut question = Question {
            speech: collect.input != Input::Keys,
            keys: collect.input != Input::Speech && expect.accepts_keys(),
            secret: collect.secret,
            ignores_type_ahead: aim == Aim::Consent,
            timeout_ms: collect.timeout.map_or(plain.timeout_ms, |span| span.ms),
            end_silence_ms: collect
                .end_silence
                .map(|span| span.ms)
                .or(plain.end_silence_ms),
            starts_with: collect.starts_with.map(|key| key.0),
            ends_with: collect.ends_with.map(|key| key.0),
            menu,
            expect,
            ..plain
        };
        question.zero_is_operator &=
            matches!(aim, Aim::Which(_)) || question.leaves_zero_free(is_menu);
        if ahead.directory && collect.kind == Kind::Text && length.or(max_length).is_none() {
            question.expect_names(&self.site().directory);
        }
        let source = if matches!(aim, Aim::Which(_)) {
            ReplySource::Retry
        } else {
            ReplySource::Fixed
        };
        // What was picked out of the caller's words may be somebody else's name or number, so it is read back.
        let found = self.vars.get(&collect.into.0).filter(|_| collect.gathers);
        let held = found.map(|var| Held {
            value: text_of(&var.value),
            words: None,
        });
        if let Some(held) = &held {
            self.hold_detail(&collect, &held.value);
            self.vars.unset(&collect.into.0);
        }
        self.unconfirmed.remove(&collect.into.0);
        let asking = Asking {
            collect: Arc::new(collect),
            aim,
            question,
            failures: 0,
            is_routing: rest.is_some(),
            held,
        };
        self.put(&asking, source)?;
        self.listen(asking);
        Ok(())
    }

    /// Says the read-back, or else the prompt. False if there is neither.
    pub(super) fn put(
        &mut self,
        asking: &Asking,
        source: ReplySource,
    ) -> Result<bool, TemplateError> {
        match (&asking.held, &asking.collect.prompt) {
            (Some(held), _) => {
                let value = asking
                    .question
                    .expect
                    .read_back_as_given(&held.value, held.words.as_deref());
                let value = self.secrets.masked(&value);
                self.phrase_with(Phrase::ReadBack, &[&value], source)
            }
            (None, Some(prompt)) => self.text(prompt, source)?,
            (None, None) => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn listen(&mut self, asking: Asking) {
        self.wait(
            Step::Listen(asking.current()),
            State::Asking(Box::new(asking)),
        );
    }
}
