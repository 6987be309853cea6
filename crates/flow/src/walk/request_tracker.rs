//! Tracks what the caller has asked for, and whether the flow has met it. What is left unmet goes to staff
//! as a [`CallerRequest`]. See `docs/desk.md`.

use std::sync::Arc;

use tipring_language::{AnswerKind, DialogAct, words_beside};

use crate::caller_request::{CallerRequest, RequestExcerpt};
use crate::node::Node;
use crate::secrets::Secrets;
use crate::verbs::Collect;

/// An answer with more words than these beside its value says something else too.
pub(super) const FRAMING_WORDS: usize = 4;
/// Past this, the first remarks and the latest are kept.
const MAX_REMARKS: usize = 60;
const MAX_SAMPLES: usize = 120 * tipring_signal::RATE_HZ as usize;

/// What a remark asks of the office, from the easiest to meet to the hardest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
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

/// What the flow has done so far about the present topic.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum FlowResponse {
    #[default]
    None,
    Failed,
    Spoke,
}

/// A point at which the flow needs no more from the caller on the present topic.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SettlePoint {
    /// A menu that the call has not met before, which may be a step on the way.
    NewMenu,
    /// A menu again, or a question such as "Anything else?".
    Done,
    /// The flow hangs up.
    End,
}

/// One turn of the caller's.
#[derive(Clone, Default)]
struct Remark {
    /// What tipring had asked, if it was for a name or a number.
    prompt: String,
    words: String,
    /// As staff read it, if they need to.
    shown: Option<String>,
    /// `shown` is a variable's name and value, and not the caller's words.
    shows_value: bool,
    need: Need,
    samples: Option<Arc<[i16]>>,
    is_met: bool,
    voicemails_before: usize,
}

#[derive(Clone, Default)]
pub(super) struct RequestTracker {
    remarks: Vec<Remark>,
    /// Where the remarks on the present topic begin.
    topic_start: usize,
    response: FlowResponse,
    /// Since the last remark, an edge has gone by the caller's input, so what the flow says is no mere apology.
    is_routed: bool,
    /// The flow went by a weak intent match, so its response may be beside the point.
    is_guessing: bool,
    /// The flow has fetched something since the last remark.
    has_looked_up: bool,
    /// The call may still give the last remark its audio.
    awaits_audio: bool,
    /// The branches that the caller has been offered.
    menus: Vec<Arc<Node>>,
    /// The caller has had something of the call, or has said goodbye.
    is_helped: bool,
    /// The caller has tried to reach a person.
    wants_staff: bool,
    is_urgent: bool,
    voicemails: usize,
    recipient: Option<String>,
    /// As they were heard, which no read-back has confirmed.
    heard_name: Option<String>,
    heard_number: Option<String>,
    confirmed_number: Option<String>,
}

impl RequestTracker {
    pub fn add_remark(&mut self, prompt: &str, words: String, need: Need, keeps_audio: bool) {
        if self.remarks.len() == MAX_REMARKS {
            let is_spent = |it: &Remark| it.is_met || it.need <= Need::Choice;
            let at = (self.remarks.iter().position(is_spent)).unwrap_or(MAX_REMARKS / 2);
            self.remarks.remove(at);
            self.topic_start -= usize::from(at < self.topic_start);
        }
        self.remarks.push(Remark {
            prompt: prompt.to_owned(),
            shown: (need > Need::Choice).then(|| words.clone()),
            words,
            need,
            voicemails_before: self.voicemails,
            ..Remark::default()
        });
        (self.is_routed, self.has_looked_up, self.awaits_audio) = (false, false, keeps_audio);
    }

    /// A voicemail is stored by itself, but its words may hold the caller's name and number.
    pub fn add_voicemail(&mut self, transcript: &str) {
        self.add_remark("", transcript.to_owned(), Need::Nothing, false);
        (self.voicemails, self.recipient) = (self.voicemails + 1, None);
    }

    pub fn expect_no_audio(&mut self) {
        self.awaits_audio = false;
    }

    pub fn attach_audio(&mut self, samples: &[i16]) {
        let kept = self.remarks.iter().flat_map(|it| &it.samples);
        let has_room = kept.map(|samples| samples.len()).sum::<usize>() < MAX_SAMPLES;
        let is_wanted = std::mem::take(&mut self.awaits_audio) && has_room;
        if is_wanted && let Some(remark) = self.remarks.last_mut().filter(|it| it.shown.is_some()) {
            remark.samples = Some(samples.into());
        }
    }

    fn topic(&mut self) -> &mut [Remark] {
        &mut self.remarks[self.topic_start..]
    }

    /// The last remark, unless the flow has finished with it.
    fn latest(&mut self) -> Option<&mut Remark> {
        self.topic().last_mut()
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

    /// The last remark gave a value that the flow asked for. `is_staff` is set for a name in the directory.
    pub fn note_value(&mut self, collect: &Collect, value: &str, is_staff: bool) {
        self.respond(FlowResponse::None);
        let has_own_field = self.hold_detail(collect, value);
        let Some(remark) = self.latest() else {
            return;
        };
        if collect.kind == AnswerKind::Text && remark.need == Need::Nothing
            || remark.need == Need::Action
        {
            return;
        }
        // "It's for Ann Lee" passes for a name, so staff must see the words.
        let is_bare = words_beside(&remark.words, value) <= FRAMING_WORDS && !is_staff;
        let is_sentence = words_beside(&remark.words, "") > FRAMING_WORDS;
        remark.need = match collect.is_free_text() && is_sentence {
            true => Need::Reason,
            false => Need::Detail,
        };
        remark.shows_value = !has_own_field && !is_sentence;
        remark.shown = if remark.shows_value {
            let name = collect.into.0.trim_start_matches("contact.");
            Some(format!("({}: {value})", name.replace('_', " ")))
        } else {
            (!has_own_field || !is_bare).then(|| remark.words.clone())
        };
    }

    /// Keeps a name or a number that is still to be confirmed. False if the question is for neither.
    pub fn hold_detail(&mut self, collect: &Collect, value: &str) -> bool {
        let field = match (collect.into.0.as_str(), collect.kind) {
            ("name", AnswerKind::Name) => &mut self.heard_name,
            ("callback", AnswerKind::Phone) => &mut self.heard_number,
            _ => return false,
        };
        *field = Some(value.to_owned());
        true
    }

    /// The caller has said yes to the read-back of a value.
    pub fn confirm_detail(&mut self, collect: &Collect, value: &str) {
        if collect.into.0 == "callback" {
            self.confirmed_number = Some(value.to_owned());
        }
    }

    /// The caller has said no to the read-back of the last value.
    pub fn deny_detail(&mut self, collect: &Collect) {
        if let Some(remark) = self.topic().iter_mut().rfind(|it| it.need == Need::Detail) {
            remark.words.clear();
            remark.shown.take_if(|_| remark.shows_value);
        }
        self.heard_name.take_if(|_| collect.into.0 == "name");
        self.heard_number.take_if(|_| collect.into.0 == "callback");
    }

    /// Speech after a failure is an apology, and does not undo it.
    pub fn respond(&mut self, response: FlowResponse) {
        if response != FlowResponse::Spoke || self.response == FlowResponse::None {
            self.response = response;
        }
    }

    pub fn note_helped(&mut self) {
        self.is_helped = true;
    }

    pub fn note_routed(&mut self) {
        self.is_routed = true;
    }

    pub fn note_intent(&mut self, is_sure: bool) {
        self.is_guessing = !is_sure;
    }

    pub fn note_lookup(&mut self) {
        self.has_looked_up = true;
    }

    pub fn has_looked_up(&self) -> bool {
        self.has_looked_up
    }

    /// True if the caller has been offered none of these branches before.
    pub fn note_menu(&mut self, branches: &[Arc<Node>]) -> bool {
        let new = Vec::from_iter(branches.iter().filter(|it| !self.is_known_menu(it)));
        let is_new = new.len() == branches.len();
        self.menus.extend(new.into_iter().cloned());
        is_new
    }

    pub fn is_known_menu(&self, branch: &Arc<Node>) -> bool {
        self.menus.iter().any(|known| Arc::ptr_eq(known, branch))
    }

    /// Stored words have answered the last remark, if it was a question.
    pub fn answer_question(&mut self, is_sure: bool) {
        self.is_helped = true;
        if let Some(remark) = self.latest() {
            remark.is_met |=
                remark.need == Need::Question || is_sure && remark.need == Need::QuestionOrAction;
        }
    }

    /// Marks the present topic's needs as met, up to `met`.
    pub fn meet(&mut self, met: Need) {
        let topic = self.remarks[self.topic_start..].iter_mut();
        for remark in topic.filter(|it| it.need <= met) {
            (remark.is_met, self.is_helped) = (true, true);
        }
        self.wants_staff &= met != Need::Action;
    }

    /// What the caller gave on the way to an answer needs nothing more.
    pub fn meet_details(&mut self) {
        for remark in self.topic() {
            remark.is_met |= remark.need == Need::Detail;
        }
    }

    /// The caller left before the reply to their last words began.
    pub fn forget_reply(&mut self) {
        use Need::*;
        if let Some(remark) = self.remarks.last_mut() {
            remark.is_met &=
                !matches!(remark.need, Topic | Question | QuestionOrAction | Statement);
        }
    }

    /// The caller is being put through, or has asked to be.
    pub fn note_wants_staff(&mut self, recipient: Option<String>) {
        self.wants_staff = true;
        self.set_recipient(recipient);
    }

    pub fn note_urgent(&mut self, recipient: Option<String>) {
        self.note_wants_staff(recipient);
        self.is_urgent = true;
    }

    pub fn is_urgent(&self) -> bool {
        self.is_urgent
    }

    /// A voicemail is about to be taken, which a caller may have chosen with no more than a key or a yes.
    pub fn offer_voicemail(&mut self, recipient: Option<String>, is_chosen: bool) {
        let is_direct = is_chosen && self.response == FlowResponse::None;
        self.wants_staff |= is_direct && self.latest().is_some_and(|it| it.need == Need::Choice);
        self.set_recipient(recipient);
    }

    /// An urgent request keeps its recipient.
    pub fn set_recipient(&mut self, recipient: Option<String>) {
        if !self.is_urgent && recipient.as_ref().is_some_and(|it| !it.is_empty()) {
            self.recipient = recipient;
        }
    }

    /// Marks what the flow's response has met. The rest of the topic is left for staff.
    pub fn settle(&mut self, point: SettlePoint) {
        use SettlePoint::*;
        let topic = &self.remarks[self.topic_start..];
        let is_detail = |it: &Remark| matches!(it.need, Need::Detail | Need::Reason);
        let has_details = topic.iter().any(is_detail);
        let is_farewell = |last: &Remark| {
            last.need == Need::Statement
                && DialogAct::opens_as_farewell(&last.words, self.is_helped)
        };
        let is_sure = self.is_routed && !self.is_guessing;
        let met = match (self.response, point) {
            (FlowResponse::Failed, _) => None,
            (FlowResponse::None, NewMenu | Done) => return,
            (FlowResponse::Spoke, NewMenu | Done) if topic.is_empty() => None,
            (FlowResponse::Spoke, NewMenu) if has_details || self.is_routed => Some(Need::Question),
            _ if has_details => Some(Need::Statement),
            (FlowResponse::Spoke, _) if is_sure => Some(Need::Statement),
            (FlowResponse::Spoke, _) if self.is_routed => Some(Need::Question),
            // A bare goodbye may be a misunderstanding, unless the caller seemed to be going.
            (FlowResponse::None, End) if topic.last().is_none_or(is_farewell) => {
                Some(Need::Statement)
            }
            (_, End) if is_sure => Some(Need::Question),
            (_, End) => Some(Need::Choice),
            _ => None,
        };
        if let Some(met) = met {
            self.meet(met);
            self.is_helped |= point == End;
        }
        if point != NewMenu || met.is_none() {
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
        let (mut parts, mut dialogue) = (Vec::new(), Vec::new());
        for (remark, unmasked) in remarks.into_iter().zip(&self.remarks) {
            let is_wanted = !remark.is_met || remark.need >= Need::Detail;
            let samples = remark.samples.filter(|_| remark.words == unmasked.words);
            if let Some(words) = remark.shown.filter(|_| is_wanted) {
                parts.push(RequestExcerpt {
                    words,
                    samples: samples.unwrap_or_default(),
                    voicemails: remark.voicemails_before,
                });
            }
            dialogue.push((remark.prompt, remark.words));
        }
        let unless_secret = |value: Option<String>| value.filter(|it| secrets.masked(it) == *it);
        // A flow may keep whom the caller asked for under `name`.
        let is_callers = details.name != self.recipient;
        let name = details.name.filter(|_| is_callers);
        Some(CallerRequest {
            recipient: self.recipient.clone(),
            name: unless_secret(name.or(self.heard_name.clone())),
            callback_confirmed: details.callback_confirmed
                || details.callback.is_some() && details.callback == self.confirmed_number,
            callback: unless_secret(details.callback.or(self.heard_number.clone())),
            urgent: self.is_urgent,
            has_voicemail: self.voicemails > 0,
            parts,
            dialogue,
            ..details
        })
    }
}
