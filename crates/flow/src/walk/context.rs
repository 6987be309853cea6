//! What is known of a call when it begins.

use std::sync::Arc;

use jiff::ZonedDateTime;

use crate::vars::{Taint, Var, Vars};
use tipring_site::{Site, spoken_opening};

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
    /// The engines are full, so speech will not be understood.
    pub keypad_only: bool,
    /// Somebody is known to be on the line.
    pub caller_present: bool,
    /// The extension from which an unanswered transfer has rung back.
    pub rang_back_from: Option<String>,
    /// What is remembered of the caller, and what else the call is given.
    pub vars: Vec<(String, Var)>,
}

/// The variables that are the same on every call to a site.
pub(crate) fn site_vars(site: &Site) -> Vars {
    let mut vars = Vars::default();
    vars.set("site.name", Var::new(site.name.clone(), Taint::default()));
    vars.set(
        "site.country",
        Var::new(site.country.code(), Taint::default()),
    );
    vars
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

    pub(super) fn built_in_vars(&self) -> Vars {
        let mut vars = site_vars(&self.site);
        vars.set(
            "caller.number",
            Var::new(self.caller_number.clone(), Taint::CALLER),
        );
        vars.set(
            "caller.name",
            Var::new(self.caller_name.clone(), Taint::CALLER),
        );
        vars.set(
            "call.dialled",
            Var::new(self.dialled.clone(), Taint::CALLER),
        );
        vars.set(
            "call.keypad_only",
            Var::new(self.keypad_only, Taint::default()),
        );
        let given = [
            ("call.id", self.call_id.clone()),
            (
                "call.direction",
                if self.outbound { "outbound" } else { "inbound" }.to_owned(),
            ),
            (
                "call.began",
                self.began.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
            ),
            ("call.date", self.began.date().to_string()),
            ("call.time", self.began.strftime("%H:%M").to_string()),
            ("call.weekday", self.began.strftime("%A").to_string()),
            (
                "site.time_zone",
                self.began
                    .time_zone()
                    .iana_name()
                    .unwrap_or("UTC")
                    .to_owned(),
            ),
        ];
        given
            .into_iter()
            .for_each(|(name, value)| vars.set(name, Var::new(value, Taint::default())));
        if !self.time_known {
            ["call.date", "call.time", "call.weekday"]
                .into_iter()
                .for_each(|name| vars.unset(name));
        }
        vars
    }

    /// Sets what the hours and holidays come to for this call, in its language.
    pub(super) fn set_hours_vars(&self, vars: &mut Vars, language: &str) {
        let (site, now) = (&self.site, Some(&self.began).filter(|_| self.time_known));
        let open = now.is_none_or(|now| site.is_open(now));
        let holiday = now
            .filter(|_| !open)
            .and_then(|now| site.holiday_at(now.datetime()));
        let said = now.and_then(|now| site.override_at(now)?.greeting.clone());
        let opening =
            now.and_then(|now| Some(spoken_opening(&site.next_opening(now)?, now, language)));
        vars.set("site.open", Var::new(open, Taint::default()));
        for (name, text) in [
            ("site.hours", Some(site.hours.spoken(language))),
            ("site.next_opening", opening),
            ("site.holiday", holiday.map(|it| it.name.clone())),
            (
                "site.holiday_greeting",
                said.or_else(|| holiday?.greeting.clone()),
            ),
        ] {
            vars.set(name, Var::new(text, Taint::default()));
        }
    }
}
