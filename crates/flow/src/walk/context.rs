//! What is known of a call when it begins, and the built-in variables that are set from it.

use std::sync::Arc;

use jiff::ZonedDateTime;
use tipring_site::{Site, spoken_opening};

use crate::vars::{Var, Vars};

/// The facts that a walk starts from.
#[derive(Clone, Debug)]
pub struct CallContext {
    pub site: Arc<Site>,
    pub call_id: String,
    /// On a call that tipring placed, the number dialled.
    pub caller_number: Option<String>,
    pub caller_name: Option<String>,
    /// In the site's time zone.
    pub began: ZonedDateTime,
    /// Otherwise `began` is only a guess, and nothing is said that depends on it.
    pub time_known: bool,
    pub outbound: bool,
    pub can_transfer: bool,
    /// The number that the caller dialled, if the line says.
    pub dialled: Option<String>,
    /// The engines are full, so speech will not be understood until [`Walk::restore_speech`](super::Walk::restore_speech).
    pub keypad_only: bool,
    /// Somebody is known to be on the line.
    pub caller_present: bool,
    /// The extension from which an unanswered transfer has rung back.
    pub rang_back_from: Option<String>,
    /// What is remembered of the caller, and what else the call is given.
    pub vars: Vec<(String, Var)>,
}

impl CallContext {
    /// An inbound call from an unknown number, on a line that can transfer.
    pub fn new(site: Arc<Site>, call_id: String, began: ZonedDateTime) -> CallContext {
        CallContext {
            site,
            call_id,
            caller_number: None,
            caller_name: None,
            began,
            time_known: true,
            outbound: false,
            can_transfer: true,
            dialled: None,
            keypad_only: false,
            caller_present: true,
            rang_back_from: None,
            vars: Vec::new(),
        }
    }

    /// The built-in variables, and then those in `vars`, which may replace them.
    pub(super) fn initial_vars(&self, language: &str) -> Vars {
        let (mut vars, began) = (Vars::of_site(&self.site), &self.began);
        let format = |pattern| began.strftime(pattern).to_string();
        let direction = if self.outbound { "outbound" } else { "inbound" };
        let time_zone = began.time_zone().iana_name().unwrap_or("UTC");
        vars.set_from_caller("caller.number", self.caller_number.clone());
        vars.set_from_caller("caller.name", self.caller_name.clone());
        vars.set_from_caller("call.dialled", self.dialled.clone());
        vars.set_plain("call.keypad_only", self.keypad_only);
        vars.set_plain("call.id", self.call_id.clone());
        vars.set_plain("call.direction", direction);
        vars.set_plain("call.began", format("%Y-%m-%dT%H:%M:%S%:z"));
        vars.set_plain("site.time_zone", time_zone);
        if self.time_known {
            vars.set_plain("call.date", began.date().to_string());
            vars.set_plain("call.time", format("%H:%M"));
            vars.set_plain("call.weekday", format("%A"));
        }
        self.set_hours_vars(&mut vars, language);
        for (name, var) in &self.vars {
            vars.set(name, var.clone());
        }
        vars
    }

    /// Sets the variables for the hours and holidays, worded in the call's language.
    pub(super) fn set_hours_vars(&self, vars: &mut Vars, language: &str) {
        let (site, now) = (&self.site, Some(&self.began).filter(|_| self.time_known));
        let open = now.is_none_or(|now| site.is_open(now));
        let holiday = (now.filter(|_| !open)).and_then(|now| site.holiday_at(now.datetime()));
        let greeting = now.and_then(|now| site.override_at(now)?.greeting.clone());
        let greeting = greeting.or_else(|| holiday?.greeting.clone());
        let opening =
            now.and_then(|now| Some(spoken_opening(&site.next_opening(now)?, now, language)));
        vars.set_plain("site.open", open);
        vars.set_plain("site.hours", site.hours.spoken(language));
        vars.set_plain("site.next_opening", opening);
        vars.set_plain("site.holiday", holiday.map(|it| it.name.clone()));
        vars.set_plain("site.holiday_greeting", greeting);
    }
}
