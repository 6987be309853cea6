//! What the flow will do until it next needs the outside world, with the speech for it made ahead.

use std::collections::VecDeque;

use super::io::{Job, JobId, Outbound, Output, Pending, Urgency};
use super::record::Stages;
use super::speech::Speech;
use tipring_flow::{Finding, Question, Source, Step, Stride, Walk};

pub(super) struct Plan {
    /// At the end of `items`.
    pub walk: Walk,
    pub items: VecDeque<Item>,
    /// One at a time and in order, since the engines share the cores anyway.
    job: Option<Pending>,
    prefill: Option<Pending>,
    pub weighed_intents: bool,
    pub stages: Stages,
    pub faults: Vec<String>,
}

pub(super) struct Item {
    pub stride: Stride,
    pub speech: Option<Speech>,
    /// The call has reached it.
    pub begun: bool,
}

impl Item {
    fn job(&self) -> Option<Job> {
        match &self.stride.step {
            Step::Consult(query) => Some(Job::Consult(query.clone())),
            _ => self.speech.as_ref()?.job(),
        }
    }
}

impl Plan {
    pub fn new(walk: Walk) -> Plan {
        let mut plan = Plan {
            walk,
            items: VecDeque::new(),
            job: None,
            prefill: None,
            weighed_intents: false,
            stages: Stages::default(),
            faults: Vec::new(),
        };
        plan.extend();
        plan
    }

    /// Takes the walk's steps, after it has been told a result.
    pub fn extend(&mut self) {
        while let Some(stride) = self.walk.step() {
            let speech = match &stride.step {
                Step::Say(line)
                | Step::Act {
                    filler: Some(line), ..
                } => Some(Speech::new(line, &self.walk.site().lexicon)),
                _ => None,
            };
            self.items.push_back(Item {
                stride,
                speech,
                begun: false,
            });
        }
    }

    /// Starts the next job, if none is running.
    pub fn prepare(&mut self, urgency: Urgency, out: &mut Outbound) {
        if self.job.is_some() {
            return;
        }
        self.job = self
            .items
            .iter()
            .find_map(Item::job)
            .map(|job| out.start(job, urgency));
        if self.job.is_none()
            && self.prefill.is_none()
            && urgency == Urgency::Now
            && self.question().is_some()
        {
            self.prefill = Some(match self.walk.likely_prompt() {
                Some(prompt) => out.start(Job::Prefill(prompt), Urgency::Nobody),
                None => Pending::none(),
            });
        }
    }

    pub fn awaits(&self, job: JobId) -> bool {
        Pending::is(&self.job, job)
    }

    pub fn done(&mut self, took_ms: u64, result: Result<Output, String>) {
        self.job = None;
        let Some(index) = self.items.iter().position(|item| item.job().is_some()) else {
            return;
        };
        match &result {
            Ok(Output::Finding(_)) => self.stages.decide_ms += took_ms,
            Ok(Output::Clause(_)) => self.stages.generate_ms += took_ms,
            _ => self.stages.speak_ms += took_ms,
        }
        if let Some(speech) = &mut self.items[index].speech {
            return self
                .faults
                .extend(speech.done(result, &self.walk.site().lexicon).err());
        }
        let finding = result.map(|output| match output {
            Output::Finding(finding) => finding,
            _ => unreachable!("each job has its own kind of output"),
        });
        self.weighed_intents |= matches!(finding, Ok(Finding::Verdict(_)));
        self.walk.found(finding);
        let asked = self.items.remove(index).map(|item| item.stride);
        self.extend();
        // A query is no step of the call, so the step after it reports the way there.
        if let (Some(asked), Some(Item { stride, .. })) = (asked, self.items.get_mut(index)) {
            stride.entered.splice(..0, asked.entered);
            stride.links.splice(..0, asked.links);
            stride.faults.splice(..0, asked.faults);
            stride.matched = stride.matched.or(asked.matched);
        }
    }

    /// Drops the front item.
    pub fn pop(&mut self) {
        if self
            .items
            .pop_front()
            .is_some_and(|item| item.job().is_some())
        {
            self.job = None;
        }
    }

    pub fn front(&self) -> Option<&Step> {
        self.items.front().map(|item| &item.stride.step)
    }

    pub fn last(&self) -> Option<&Step> {
        self.items.back().map(|item| &item.stride.step)
    }

    /// The line at the front.
    pub fn speech(&mut self) -> Option<&mut Speech> {
        self.items
            .front_mut()
            .filter(|item| matches!(item.stride.step, Step::Say(_)))?
            .speech
            .as_mut()
    }

    /// The question that it ends in.
    pub fn question(&self) -> Option<&Question> {
        match self.last() {
            Some(Step::Listen(question)) => Some(question),
            _ => None,
        }
    }

    /// Whether all that is left before listening is the question itself, and may be cut short.
    pub fn is_asking(&self) -> bool {
        let mut later_lines = self
            .items
            .iter()
            .take(self.items.len().saturating_sub(1))
            .skip(1);
        self.may_be_cut_short() && later_lines.all(|item| item.stride.entered.is_empty())
    }

    /// Whether nothing is left before a question but lines that a caller may talk over.
    pub fn may_be_cut_short(&self) -> bool {
        let yields = |speech: &Speech| speech.interruptible && !speech.until_heard;
        let mut before = self.items.iter().take(self.items.len().saturating_sub(1));
        self.question().is_some() && before.all(|item| item.speech.as_ref().is_some_and(yields))
    }

    /// Whether the answer before it did not fit. A flow may ask again by a loop of its own.
    pub fn follows_a_miss(&self) -> bool {
        self.is_retry() || self.walk.missed()
    }

    /// Whether it begins by asking again.
    pub fn is_retry(&self) -> bool {
        self.items
            .front()
            .and_then(|item| item.speech.as_ref())
            .is_some_and(|speech| speech.source == Source::Retry)
    }
}
