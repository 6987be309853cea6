//! The plan: the steps that the flow will take until it next needs an answer or a result, with their speech made ahead.

use std::collections::VecDeque;

use super::io::{ActionQueue, CallJob, JobHandle, JobId, JobOutput, Urgency};
use super::record::StageTimes;
use super::speech::Speech;
use tipring_flow::{QueryResult, Question, ReplySource, SpokenText, Step, TracedStep, Walk};
use tipring_language::IntentMatch;

pub(super) struct Plan {
    /// The walk, as it stands after the last of `items`.
    pub walk: Walk,
    pub items: VecDeque<PlanItem>,
    /// One at a time and in order, since the engines share the cores anyway.
    job: Option<JobHandle>,
    prefill: Option<JobHandle>,
    /// When the question counts as unanswered. Set once its prompt has been played.
    pub no_input_at_ms: Option<u64>,
    pub has_sure_intent: bool,
    pub stages: StageTimes,
    pub faults: Vec<String>,
}

pub(super) struct PlanItem {
    pub traced: TracedStep,
    pub speech: Option<Speech>,
    /// The call has reached it.
    pub begun: bool,
}

impl PlanItem {
    fn job(&self) -> Option<CallJob> {
        match &self.traced.step {
            Step::Query(query) => Some(CallJob::Query(query.clone())),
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
            no_input_at_ms: None,
            has_sure_intent: false,
            stages: StageTimes::default(),
            faults: Vec::new(),
        };
        plan.extend();
        plan
    }

    /// Takes the walk's steps, after it has been told a result.
    pub fn extend(&mut self) {
        while let Some(traced) = self.walk.step() {
            let lexicon = &self.walk.site().lexicon;
            let speech = traced.step.speech().map(|text| Speech::new(text, lexicon));
            self.items.push_back(PlanItem {
                traced,
                speech,
                begun: false,
            });
        }
    }

    /// Starts the next job, if none is running.
    pub fn start_next_job(&mut self, urgency: Urgency, out: &mut ActionQueue) {
        if self.job.is_some() {
            return;
        }
        let next = self.items.iter().find_map(PlanItem::job);
        self.job = next.map(|job| out.start(job, urgency));
        if self.job.is_none()
            && self.prefill.is_none()
            && urgency == Urgency::Now
            && self.question().is_some()
        {
            self.prefill = Some(match self.walk.likely_prompt() {
                Some(prompt) => out.start(CallJob::Prefill(prompt), Urgency::Background),
                None => JobHandle::none(),
            });
        }
    }

    pub fn awaits(&self, job: JobId) -> bool {
        JobHandle::is(&self.job, job)
    }

    pub fn done(&mut self, took_ms: u64, result: Result<JobOutput, String>) {
        self.job = None;
        let Some(index) = self.items.iter().position(|item| item.job().is_some()) else {
            return;
        };
        match &result {
            Ok(JobOutput::Query(_)) => self.stages.decide_ms += took_ms,
            Ok(JobOutput::Clause(_)) => self.stages.generate_ms += took_ms,
            _ => self.stages.speak_ms += took_ms,
        }
        if let Some(speech) = &mut self.items[index].speech {
            let done = speech.done(result, &self.walk.site().lexicon);
            return self.faults.extend(done.err());
        }
        let found = result.map(|output| match output {
            JobOutput::Query(found) => found,
            _ => unreachable!("each job has its own kind of output"),
        });
        self.has_sure_intent |= matches!(
            found,
            Ok(QueryResult::Verdict(IntentMatch::Match { sure: true, .. }))
        );
        self.walk.handle_query_result(found);
        let asked = self.items.remove(index).map(|item| item.traced);
        self.extend();
        // A query is no step of the call, so the step after it reports the way there.
        if let (Some(asked), Some(PlanItem { traced, .. })) = (asked, self.items.get_mut(index)) {
            traced.trace.prepend(asked.trace);
        }
    }

    /// Has the front item say this while it goes on, as a hold phrase or a warning.
    pub fn interject(&mut self, prompt: &SpokenText) {
        self.items[0].speech = Some(Speech::new(prompt, &self.walk.site().lexicon));
    }

    /// Drops the front item, and cancels its job.
    pub fn pop(&mut self) {
        let front = self.items.pop_front();
        if front.is_some_and(|item| item.job().is_some()) {
            self.job = None;
        }
    }

    pub fn front(&self) -> Option<&Step> {
        self.items.front().map(|item| &item.traced.step)
    }

    pub fn last(&self) -> Option<&Step> {
        self.items.back().map(|item| &item.traced.step)
    }

    /// The speech of the front item, if that is a prompt.
    pub fn speech(&mut self) -> Option<&mut Speech> {
        let is_prompt = matches!(self.front()?, Step::Say(_));
        self.items[0].speech.as_mut().filter(|_| is_prompt)
    }

    /// The question that the plan ends in.
    pub fn question(&self) -> Option<&Question> {
        match self.last() {
            Some(Step::Listen(question)) => Some(question),
            _ => None,
        }
    }

    pub fn asks_secret(&self) -> bool {
        self.question().is_some_and(|question| question.secret)
    }

    /// Whether all that is left before listening is the question itself, and may be cut short.
    pub fn is_asking(&self) -> bool {
        let mut later_prompts = self.items.iter().skip(1).rev().skip(1);
        self.may_be_cut_short() && later_prompts.all(|item| item.traced.trace.entered.is_empty())
    }

    /// Whether nothing is left before a question but prompts that a caller may talk over.
    pub fn may_be_cut_short(&self) -> bool {
        let is_skippable = |speech: &Speech| speech.interruptible && !speech.until_heard;
        let mut before = self.items.iter().rev().skip(1);
        self.question().is_some()
            && before.all(|item| item.speech.as_ref().is_some_and(is_skippable))
    }

    /// Whether the answer that led to this plan did not fit. A flow may ask again by a loop of its own.
    pub fn follows_no_match(&self) -> bool {
        self.is_retry() || self.walk.ran_out_of_retries()
    }

    /// Whether the plan begins by asking again.
    pub fn is_retry(&self) -> bool {
        let speech = self.items.front().and_then(|item| item.speech.as_ref());
        speech.is_some_and(|speech| speech.source == ReplySource::Retry)
    }
}
