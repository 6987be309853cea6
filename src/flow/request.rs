//! A call's one request: what the caller wants, and whether they have had it. See `docs/desk.md`.

use std::sync::Arc;

use super::secrets::Secrets;
use crate::language::extract::{Finding, findings};
use crate::language::{Expect, Field, Transcript};

/// Past these, the first remarks and the latest are kept.
const MOST_REMARKS: usize = 60;
const MOST_SAMPLES: usize = 120 * crate::signal::RATE_HZ as usize;

/// What a turn of the caller's asks of the office.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// A greeting, thanks, or a goodbye.
    Nothing,
    /// A key, a yes or a no.
    Choice,
    /// Being told something meets it.
    Question,
    /// "Can I", "could you": it may ask to be told something, or to have it done.
    QuestionOrErrand,
    /// An answer to a question of the flow's.
    Detail,
    /// Any other words.
    Statement,
    /// Only a person or an action meets it.
    Errand,
}

/// How far the flow has come with the matter in hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Response {
    #[default]
    None,
    Failed,
    Spoke,
    Acted,
}

/// A point at which the flow needs no more from the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rest {
    /// A menu that the call has not met before, which may be a step on the way.
    NewMenu,
    /// A menu again, or a question such as "Anything else?".
    Done,
    /// The flow hangs up.
    End,
}

#[derive(Clone)]
pub(super) struct Remark {
    /// What tipring had asked, if it was for a name or a number.
    pub asked: String,
    pub words: String,
    /// As staff read it, if they need to.
    pub shown: Option<String>,
    pub need: Need,
    pub samples: Option<Arc<[i16]>>,
    pub is_met: bool,
}

/// The request so far.
#[derive(Clone, Default)]
pub(super) struct Request {
    remarks: Vec<Remark>,
    /// Where the remarks on the matter in hand begin.
    matter: usize,
    response: Response,
    /// The flow went by a weak likeness, so its response may be beside the point.
    pub is_guessing: bool,
    /// The caller has had something of the call, or has said goodbye.
    is_helped: bool,
    /// The caller has tried to reach a person.
    wants_staff: bool,
    pub has_voicemail: bool,
    pub is_urgent: bool,
    pub recipient: Option<String>,
    /// As they were heard, which no read-back has confirmed.
    pub heard_name: Option<String>,
    pub heard_number: Option<String>,
}

impl Request {
    pub fn add(&mut self, remark: Remark) {
        if self.remarks.len() == MOST_REMARKS {
            let is_spent = |it: &Remark| it.is_met || it.need <= Need::Choice;
            let at = self
                .remarks
                .iter()
                .position(is_spent)
                .unwrap_or(MOST_REMARKS / 2);
            self.remarks.remove(at);
            self.matter -= usize::from(at < self.matter);
        }
        self.remarks.push(remark);
    }

    /// The caller's last remark, unless the flow has finished with it.
    pub fn latest(&mut self) -> Option<&mut Remark> {
        self.remarks[self.matter..].last_mut()
    }

    /// The last remark only asked for a repeat.
    pub fn drop_latest(&mut self) {
        if let Some(remark) = self.latest() {
            (remark.need, remark.shown) = (Need::Nothing, None);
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
            .filter(|it| it.shown.is_some() && kept < MOST_SAMPLES)
        {
            remark.samples = Some(samples.into());
        }
    }

    /// Talk does not undo a failure: it is an apology.
    pub fn respond(&mut self, response: Response) {
        if response != Response::Spoke || self.response == Response::None {
            self.response = response;
        }
    }

    pub fn help(&mut self) {
        self.is_helped = true;
    }

    /// Stored words have answered the last remark, if it was a question.
    pub fn answer_question(&mut self, is_sure: bool) {
        self.is_helped = true;
        let met = if is_sure {
            Need::QuestionOrErrand
        } else {
            Need::Question
        };
        if let Some(remark) = self.latest().filter(|it| it.need <= met) {
            remark.is_met = true;
        }
    }

    /// The caller left before the reply to their last words began.
    pub fn forget_reply(&mut self) {
        let is_free = |it: &&mut Remark| !matches!(it.need, Need::Detail | Need::Errand);
        if let Some(remark) = self.remarks.last_mut().filter(is_free) {
            remark.is_met = false;
        }
    }

    /// The caller is being put through, or has asked to be. Whoever an urgent call is for stays so.
    pub fn seek_staff(&mut self, recipient: Option<String>) {
        self.wants_staff = true;
        self.address(recipient);
    }

    /// A voicemail is about to be taken, which a caller may have chosen with no more than a key or a yes.
    pub fn offer_voicemail(&mut self, recipient: Option<String>, is_chosen: bool) {
        let is_direct = is_chosen && self.response == Response::None;
        self.wants_staff |= is_direct && self.latest().is_some_and(|it| it.need == Need::Choice);
        self.address(recipient);
    }

    pub fn address(&mut self, recipient: Option<String>) {
        if !self.is_urgent {
            self.recipient = recipient
                .filter(|it| !it.is_empty())
                .or(self.recipient.take());
        }
    }

    /// Settles what the flow's response has met. The rest of the matter is left for staff.
    pub fn rest(&mut self, rest: Rest) {
        let matter = &mut self.remarks[self.matter..];
        let has_details = matter.iter().any(|it| it.need == Need::Detail);
        let met = match (self.response, rest) {
            (Response::Failed, _) => None,
            (Response::Acted, Rest::Done | Rest::End) => Some(Need::Errand),
            (Response::None, Rest::End) if self.is_guessing && !has_details => Some(Need::Choice),
            (Response::Spoke, _) if self.is_guessing && !has_details => Some(Need::Question),
            (Response::Spoke, Rest::Done | Rest::End) => Some(Need::Statement),
            // A bare goodbye may be a misunderstanding, unless it closes the flow's own questions.
            (Response::None, Rest::End) if has_details => Some(Need::Statement),
            (Response::None, Rest::End) | (Response::Spoke | Response::Acted, Rest::NewMenu) => {
                Some(Need::Question)
            }
            (Response::None, _) => return,
        };
        for remark in matter.iter_mut().filter(|it| Some(it.need) <= met) {
            remark.is_met = true;
        }
        self.is_helped |= met.is_some() && (rest == Rest::End || !matter.is_empty());
        self.wants_staff &= met != Some(Need::Errand);
        if rest != Rest::NewMenu || met.is_none() {
            self.matter = self.remarks.len();
        }
        (self.response, self.is_guessing) = (Response::None, false);
    }

    fn is_open(&self) -> bool {
        let is_unmet = |it: &Remark| !it.is_met && it.need > Need::Choice;
        self.wants_staff || self.is_urgent || self.remarks.iter().any(is_unmet)
    }

    /// Whether a caller who left now would have had neither what they rang for nor a voicemail.
    pub fn is_missed(&self) -> bool {
        !self.has_voicemail && (self.is_open() || !self.is_helped)
    }

    /// What staff must see if the caller leaves now. `details` has what the call's variables hold.
    pub fn for_staff(&self, details: CallerRequest, secrets: &Secrets) -> Option<CallerRequest> {
        if !self.is_open() && !self.has_voicemail {
            return None;
        }
        let mut remarks = self.remarks.clone();
        secrets.mask_in_turn(remarks.iter_mut().map(|it| &mut it.words));
        secrets.mask_in_turn(remarks.iter_mut().filter_map(|it| it.shown.as_mut()));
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
                Some((words, samples.unwrap_or_default()))
            });
        let plain = |heard: &Option<String>| heard.clone().filter(|it| secrets.masked(it) == *it);
        Some(CallerRequest {
            recipient: self.recipient.clone(),
            name: plain(&details.name.clone().or(self.heard_name.clone())),
            callback: plain(&details.callback.clone().or(self.heard_number.clone())),
            urgent: self.is_urgent,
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
    /// The caller's words, each with its sound. A voicemail is not among them.
    pub parts: Vec<(String, Arc<[i16]>)>,
    pub has_voicemail: bool,
    pub(super) dialogue: Vec<(String, String)>,
    /// How a name is read at this site.
    pub(super) expect: Expect,
}

impl CallerRequest {
    /// Takes a name and a number that were not asked for from the caller's words. It is too slow for a call's own task.
    pub fn completed(self) -> CallerRequest {
        use crate::language::Kind;
        let field = |name: &str, kind| Field {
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
                Finding::Value(value) => Some(value),
                _ => None,
            });
        CallerRequest {
            name: self.name.or(found.next().flatten()),
            callback: self.callback.or(found.next().flatten()),
            ..self
        }
    }
}
