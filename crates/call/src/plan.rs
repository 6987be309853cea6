//! What the flow will do until it next needs the outside world, with the speech for it made ahead.

use std::collections::VecDeque;

use super::io::{ActionQueue, CallJob, JobHandle, JobId, JobOutput, Urgency};
use super::record::StageTimes;
use super::speech::Speech;
use tipring_flow::{QueryResult, Question, ReplySource, Step, TracedStep, Walk};

pub(super) struct Plan {
    /// At the end of `items`.
    pub walk: Walk,
    pub items: VecDeque<PlanItem>,
    /// One at a time and in order, since the engines share the cores anyway.
    job: Option<JobHandle>,
    prefill: Option<JobHandle>,
    pub compared_intents: bool,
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
            Step::Query(query) => Some(CallJob::Consult(query.clone())),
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
            compared_intents: false,
            stages: StageTimes::default(),
            faults: Vec::new(),
        };
        plan.extend();
        plan
    }

    /// Takes the walk's steps, after it has been told a result.
    pub fn extend(&mut self) {
        while let Some(traced) = self.walk.step() {
            let speech = match &traced.step {
                Step::Say(line)
                | Step::Act {
                    filler: Some(line), ..
                } => Some(Speech::new(line, &self.walk.site().lexicon)),
                _ => None,
            };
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
        self.job = self
            .items
            .iter()
            .find_map(PlanItem::job)
            .map(|job| out.start(job, urgency));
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
            Ok(JobOutput::Finding(_)) => self.stages.decide_ms += took_ms,
            Ok(JobOutput::Clause(_)) => self.stages.generate_ms += took_ms,
            _ => self.stages.speak_ms += took_ms,
        }
        if let Some(speech) = &mut self.items[index].speech {
            return self
                .faults
                .extend(speech.done(result, &self.walk.site().lexicon).err());
        }
        let finding = result.map(|output| match output {
            JobOutput::Finding(finding) => finding,
            _ => unreachable!("each job has its own kind of output"),
        });
        self.compared_intents |= matches!(finding, Ok(QueryResult::Verdict(_)));
        self.walk.handle_query_result(finding);
        let asked = self.items.remove(index).map(|item| item.traced);
        self.extend();
        // A query is no step of the call, so the step after it reports the way there.
        if let (Some(asked), Some(PlanItem { traced, .. })) = (asked, self.items.get_mut(index)) {
            traced.trace.prepend(asked.trace);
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
        self.items.front().map(|item| &item.traced.step)
    }

    pub fn last(&self) -> Option<&Step> {
        self.items.back().map(|item| &item.traced.step)
    }

    /// The line at the front.
    pub fn speech(&mut self) -> Option<&mut Speech> {
        self.items
            .front_mut()
            .filter(|item| matches!(item.traced.step, Step::Say(_)))?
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
        self.may_be_cut_short() && later_lines.all(|item| item.traced.trace.entered.is_empty())
    }

    /// Whether nothing is left before a question but lines that a caller may talk over.
    pub fn may_be_cut_short(&self) -> bool {
        let yields = |speech: &Speech| speech.interruptible && !speech.until_heard;
        let mut before = self.items.iter().take(self.items.len().saturating_sub(1));
        self.question().is_some() && before.all(|item| item.speech.as_ref().is_some_and(yields))
    }

    /// Whether the answer before it did not fit. A flow may ask again by a loop of its own.
    pub fn follows_no_match(&self) -> bool {
        self.is_retry() || self.walk.ran_out_of_retries()
    }

    /// Whether it begins by asking again.
    pub fn is_retry(&self) -> bool {
        self.items
            .front()
            .and_then(|item| item.speech.as_ref())
            .is_some_and(|speech| speech.source == ReplySource::Retry)
    }
}
