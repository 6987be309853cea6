//! A call's one request: what the caller wants, and whether they have had it. See `docs/desk.md`.

use std::sync::Arc;

use super::secrets::Secrets;
use tipring_language::extract::{SlotFinding, findings};
use tipring_language::{DialogAct, Expect, Kind, Slot, Transcript};

/// Past these, the first remarks and the latest are kept.
const MAX_REMARKS: usize = 60;
const MAX_SAMPLES: usize = 120 * tipring_signal::RATE_HZ as usize;

/// What a turn of the caller's asks of the office.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// A greeting, thanks, or a goodbye.
    #[default]
    Nothing,
    /// A key, a yes or a no.
    Choice,
    /// A subject and no more. Stored words about it may not be what was wanted.
    Topic,
    /// Being told something meets it.
    Question,
    /// "Can I", "may we": it may ask to be told something, or to have it done.
    QuestionOrAction,
    /// A value that the flow asked for, or the caller's name.
    Detail,
    /// Any other words.
    Statement,
    /// A sentence that the flow took, and did not route. It is met only once it has been put to use.
    Reason,
    /// Only a person or an action meets it.
    Action,
}

/// How far the flow has come with the matter in hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum FlowResponse {
    #[default]
    None,
    Failed,
    Spoke,
}

/// A point at which the flow needs no more from the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SettlePoint {
    /// A menu that the call has not met before, which may be a step on the way.
    NewMenu,
    /// A menu again, or a question such as "Anything else?".
    Done,
    /// The flow hangs up.
    End,
}

#[derive(Clone, Default)]
pub(super) struct Remark {
    /// What tipring had asked, if it was for a name or a number.
    pub asked: String,
    pub words: String,
    /// As staff read it, if they need to.
    pub shown: Option<String>,
    pub need: Need,
    pub samples: Option<Arc<[i16]>>,
    pub is_met: bool,
    /// How many voicemails the caller had left by then.
    pub voicemails: usize,
}

/// The request so far.
#[derive(Clone, Default)]
pub(super) struct RequestTracker {
    remarks: Vec<Remark>,
    /// Where the remarks on the matter in hand begin.
    topic_start: usize,
    response: FlowResponse,
    /// An edge has fitted the last remark, so what the flow says is no mere apology.
    pub is_matched: bool,
    /// The flow went by a weak likeness, so its response may be beside the point.
    pub is_guessing: bool,
    /// The flow has fetched something since the last remark.
    pub has_looked_up: bool,
    /// The caller has had something of the call, or has said goodbye.
    is_helped: bool,
    /// The caller has tried to reach a person.
    wants_staff: bool,
    voicemails: usize,
    pub is_urgent: bool,
    pub recipient: Option<String>,
    /// As they were heard, which no read-back has confirmed.
    pub heard_name: Option<String>,
    pub heard_number: Option<String>,
    pub confirmed_number: Option<String>,
}

impl RequestTracker {
    pub fn add(&mut self, remark: Remark) {
        if self.remarks.len() == MAX_REMARKS {
            let is_spent = |it: &Remark| it.is_met || it.need <= Need::Choice;
            let at = self
                .remarks
                .iter()
                .position(is_spent)
                .unwrap_or(MAX_REMARKS / 2);
            self.remarks.remove(at);
            self.topic_start -= usize::from(at < self.topic_start);
        }
        self.remarks.push(Remark {
            voicemails: self.voicemails,
            ..remark
        });
        (self.is_matched, self.has_looked_up) = (false, false);
    }

    /// A voicemail is stored by itself, but its words may hold the caller's name and number.
    pub fn add_voicemail(&mut self, transcript: &str) {
        self.add(Remark {
            words: transcript.to_owned(),
            ..Remark::default()
        });
        (self.voicemails, self.recipient) = (self.voicemails + 1, None);
    }

    /// The caller has said no to the read-back of the last value.
    pub fn deny_detail(&mut self) {
        if let Some(remark) = self.remarks[self.topic_start..]
            .iter_mut()
            .rfind(|it| it.need == Need::Detail)
        {
            remark.words.clear();
            remark.shown.take_if(|shown| shown.starts_with('('));
        }
    }

    /// The caller's last remark, unless the flow has finished with it.
    pub fn latest(&mut self) -> Option<&mut Remark> {
        self.remarks[self.topic_start..].last_mut()
    }

    /// The last remark only asked for a repeat.
    pub fn drop_latest(&mut self) {
        if let Some(remark) = self.latest() {
            (remark.need, remark.shown) = (Need::Nothing, None);
        }
    }

    /// The last remark fitted none of a menu's choices, so whatever is chosen next does not answer it.
    pub fn pass_over_latest(&mut self) {
        if let Some(remark) = self.latest().filter(|it| it.need == Need::Statement) {
            remark.need = Need::Reason;
        }
    }

    /// Gives the last remark its sound.
    pub fn add_samples(&mut self, samples: &[i16]) {
        let kept: usize = self
            .remarks
            .iter()
            .flat_map(|it| &it.samples)
            .map(|it| it.len())
            .sum();
        if let Some(remark) = self
            .remarks
            .last_mut()
            .filter(|it| it.shown.is_some() && kept < MAX_SAMPLES)
        {
            remark.samples = Some(samples.into());
        }
    }

    /// Talk does not undo a failure: it is an apology.
    pub fn respond(&mut self, response: FlowResponse) {
        if response != FlowResponse::Spoke || self.response == FlowResponse::None {
            self.response = response;
        }
    }

    pub fn note_helped(&mut self) {
        self.is_helped = true;
    }

    /// Stored words have answered the last remark, if it was a question.
    pub fn answer_question(&mut self, is_sure: bool) {
        self.is_helped = true;
        let met = if is_sure {
            Need::QuestionOrAction
        } else {
            Need::Question
        };
        if let Some(remark) = self
            .latest()
            .filter(|it| (Need::Question..=met).contains(&it.need))
        {
            remark.is_met = true;
        }
    }

    /// Settles what the matter in hand needs, up to `met`.
    pub fn meet(&mut self, met: Need) {
        for remark in self.remarks[self.topic_start..]
            .iter_mut()
            .filter(|it| it.need <= met)
        {
            (remark.is_met, self.is_helped) = (true, true);
        }
        self.wants_staff &= met != Need::Action;
    }

    /// What the caller gave on the way to an answer needs nothing more.
    pub fn meet_details(&mut self) {
        let details = self.remarks[self.topic_start..]
            .iter_mut()
            .filter(|it| it.need == Need::Detail);
        details.for_each(|it| it.is_met = true);
    }

    /// The caller left before the reply to their last words began.
    pub fn forget_reply(&mut self) {
        let is_free = |it: &&mut Remark| {
            (Need::Topic..Need::Detail).contains(&it.need) || it.need == Need::Statement
        };
        if let Some(remark) = self.remarks.last_mut().filter(is_free) {
            remark.is_met = false;
        }
    }

    /// The caller is being put through, or has asked to be. Whoever an urgent call is for stays so.
    pub fn note_wants_staff(&mut self, recipient: Option<String>) {
        self.wants_staff = true;
        self.set_recipient(recipient);
    }

    /// A voicemail is about to be taken, which a caller may have chosen with no more than a key or a yes.
    pub fn offer_voicemail(&mut self, recipient: Option<String>, is_chosen: bool) {
        let is_direct = is_chosen && self.response == FlowResponse::None;
        self.wants_staff |= is_direct && self.latest().is_some_and(|it| it.need == Need::Choice);
        self.set_recipient(recipient);
    }

    pub fn set_recipient(&mut self, recipient: Option<String>) {
        if !self.is_urgent {
            self.recipient = recipient
                .filter(|it| !it.is_empty())
                .or(self.recipient.take());
        }
    }

    /// Settles what the flow's response has met. The rest of the matter is left for staff.
    pub fn settle(&mut self, rest: SettlePoint) {
        let matter = &self.remarks[self.topic_start..];
        let has_details = matter
            .iter()
            .any(|it| matches!(it.need, Need::Detail | Need::Reason));
        let is_farewell = || {
            matter
                .last()
                .is_none_or(|it| DialogAct::opens_as_farewell(&it.words, self.is_helped))
        };
        let is_sure = self.is_matched && !self.is_guessing;
        let met = match (self.response, rest) {
            (FlowResponse::Failed, _) => None,
            (FlowResponse::None, SettlePoint::NewMenu | SettlePoint::Done) => return,
            (FlowResponse::Spoke, SettlePoint::NewMenu | SettlePoint::Done)
                if matter.is_empty() =>
            {
                None
            }
            (FlowResponse::Spoke, SettlePoint::NewMenu) if has_details || self.is_matched => {
                Some(Need::Question)
            }
            _ if has_details => Some(Need::Statement),
            (FlowResponse::Spoke, _) if is_sure => Some(Need::Statement),
            (FlowResponse::Spoke, _) if self.is_matched => Some(Need::Question),
            // A bare goodbye may be a misunderstanding, unless the caller seemed to be going.
            (FlowResponse::None, SettlePoint::End)
                if is_farewell() && matter.last().is_none_or(|it| it.need == Need::Statement) =>
            {
                Some(Need::Statement)
            }
            (_, SettlePoint::End) => Some(if is_sure {
                Need::Question
            } else {
                Need::Choice
            }),
            _ => None,
        };
        if let Some(met) = met {
            self.meet(met);
            self.is_helped |= rest == SettlePoint::End;
        }
        if rest != SettlePoint::NewMenu || met.is_none() {
            self.topic_start = self.remarks.len();
        }
        (self.response, self.is_guessing) = (FlowResponse::None, false);
    }

    fn is_open(&self) -> bool {
        let is_unmet = |it: &Remark| !it.is_met && it.need > Need::Choice;
        self.wants_staff || self.is_urgent || self.remarks.iter().any(is_unmet)
    }

    /// Whether a caller who left now would have had neither what they rang for nor a voicemail.
    pub fn is_missed(&self) -> bool {
        self.voicemails == 0 && (self.is_open() || !self.is_helped)
    }

    /// What staff must see if the caller leaves now. `details` has what the call's variables hold.
    pub fn for_staff(&self, details: CallerRequest, secrets: &Secrets) -> Option<CallerRequest> {
        if !self.is_open() && self.voicemails == 0 {
            return None;
        }
        let mut remarks = self.remarks.clone();
        secrets.mask_sequence(remarks.iter_mut().map(|it| &mut it.words));
        secrets.mask_sequence(remarks.iter_mut().filter_map(|it| it.shown.as_mut()));
        let parts = remarks
            .iter()
            .zip(&self.remarks)
            .filter_map(|(remark, unmasked)| {
                let words = remark
                    .shown
                    .clone()
                    .filter(|_| !remark.is_met || remark.need >= Need::Detail)?;
                let samples = remark
                    .samples
                    .clone()
                    .filter(|_| remark.words == unmasked.words);
                Some(RequestExcerpt {
                    words,
                    samples: samples.unwrap_or_default(),
                    voicemails: remark.voicemails,
                })
            });
        let plain = |heard: &Option<String>| heard.clone().filter(|it| secrets.masked(it) == *it);
        Some(CallerRequest {
            recipient: self.recipient.clone(),
            name: plain(&details.name.clone().or(self.heard_name.clone())),
            callback: plain(&details.callback.clone().or(self.heard_number.clone())),
            callback_confirmed: details.callback_confirmed
                || details.callback.is_some() && details.callback == self.confirmed_number,
            urgent: self.is_urgent,
            has_voicemail: self.voicemails > 0,
            parts: parts.collect(),
            dialogue: remarks.into_iter().map(|it| (it.asked, it.words)).collect(),
            ..details
        })
    }
}

/// What a call leaves for staff, with its secrets masked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallerRequest {
    /// A name, role, department or number.
    pub recipient: Option<String>,
    pub name: Option<String>,
    pub callback: Option<String>,
    pub callback_confirmed: bool,
    /// The number that they rang from is not the one to call.
    pub caller_declined: bool,
    pub urgent: bool,
    /// A voicemail is not among them.
    pub parts: Vec<RequestExcerpt>,
    pub has_voicemail: bool,
    pub(super) dialogue: Vec<(String, String)>,
    /// How a name is read at this site.
    pub(super) expect: Expect,
}

/// One turn of a request.
#[derive(Clone, Debug, PartialEq)]
pub struct RequestExcerpt {
    pub words: String,
    pub samples: Arc<[i16]>,
    /// How many voicemails came before it.
    pub voicemails: usize,
}

impl CallerRequest {
    /// Takes a name and a number that were not asked for from the caller's words. It is too slow for a call's own task.
    pub fn completed(self) -> CallerRequest {
        let field = |name: &str, kind| Slot {
            name: name.to_owned(),
            description: format!("the caller's {name}"),
            expect: Expect {
                kind,
                ..self.expect.clone()
            },
        };
        let fields = [field("name", Kind::Name), field("phone", Kind::Phone)];
        let turns = self.dialogue.clone();
        let mut found = findings(&fields, &Transcript { turns })
            .into_iter()
            .map(|finding| match finding {
                SlotFinding::Value(value) => Some(value),
                _ => None,
            });
        CallerRequest {
            name: self.name.or(found.next().flatten()),
            callback: self.callback.or(found.next().flatten()),
            ..self
        }
    }
}
