//! A call that is about to begin.

use std::sync::Arc;

use jiff::ZonedDateTime;

use super::{Office, Seat};
use tipring_call::{Call, Reaching, Wire};
use tipring_flow::{Flow, Occasion, Var, Walk};
use tipring_line::Abilities;
use tipring_signal::CallerId;
use tipring_store::CallHead;

/// Who is on which line, and the flow that answers.
pub struct Arrival {
    pub flow: Arc<Flow>,
    pub flow_version: u32,
    pub line: String,
    /// On a call that tipring places, the number is the one dialled.
    pub caller: CallerId,
    pub began: ZonedDateTime,
    /// Otherwise `began` is only a guess.
    pub time_known: bool,
    pub abilities: Abilities,
    /// The number that the caller dialled, if the line says.
    pub dialled: Option<String>,
    pub seat: Seat,
    pub origin: Origin,
    /// Given to the flow, over its own.
    pub vars: Vec<(String, Var)>,
}

/// How a call came about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Rang,
    /// A transfer to this extension was not answered.
    RangBack(String),
    /// A script or a keyboard plays the caller.
    Rehearsed,
    /// The line is off hook, and the call must dial.
    Seized,
    /// The line has placed the call, and it has been answered.
    Placed,
}

impl Arrival {
    /// A rehearsed call, now, on a line that can transfer.
    pub fn rehearsed(office: &Office, flow: Arc<Flow>, caller: CallerId) -> Arrival {
        Arrival {
            flow,
            flow_version: 0,
            line: "simulated".to_owned(),
            caller,
            began: office.now(),
            time_known: office.trusted_now().is_some(),
            abilities: Abilities {
                refer: true,
                ..Abilities::default()
            },
            dialled: None,
            seat: Seat::default(),
            origin: Origin::Rehearsed,
            vars: Vec::new(),
        }
    }

    pub(super) fn head(&self) -> CallHead {
        CallHead {
            id: format!(
                "{}-{:06x}",
                self.began.strftime("%Y%m%d-%H%M%S"),
                rand::random::<u32>() >> 8
            ),
            began: self.began.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
            line: self.line.clone(),
            flow: self.flow.name.clone(),
            flow_version: self.flow_version,
            caller: self.caller.number.clone(),
            caller_name: self.caller.name.clone(),
        }
    }

    /// A store that cannot be read costs the call its memory of the caller, and no more.
    pub(super) async fn begin(self, office: &Office, call_id: String) -> Call {
        let mut vars = Vec::new();
        if let Some(number) = self.caller.number.clone() {
            match office
                .store
                .run(move |store| store.contact_memory(&number))
                .await
            {
                Ok(memory) => vars.extend(
                    memory
                        .into_iter()
                        .map(|(name, var)| (format!("contact.{name}"), var)),
                ),
                Err(error) => tracing::error!("cannot read contact memory: {error}"),
            }
        }
        vars.extend(self.vars);
        let (site, country) = (office.settings.site.clone(), office.settings.line.country);
        let wire = Wire {
            country,
            refer: self.abilities.refer,
            reaching: match self.origin {
                Origin::Seized => self.caller.number.clone().map(Reaching::Dial),
                // A SIP peer may be a gateway. A cellular network answers only when the number does.
                Origin::Placed if self.abilities.refer => Some(Reaching::Connected),
                _ => None,
            },
        };
        let occasion = Occasion {
            site,
            call_id,
            caller_number: self.caller.number,
            caller_name: self.caller.name,
            began: self.began,
            time_known: self.time_known,
            outbound: matches!(self.origin, Origin::Seized | Origin::Placed),
            can_transfer: self.abilities.flash || self.abilities.refer,
            caller_present: !matches!(self.origin, Origin::Rang | Origin::RangBack(_)),
            rang_back_from: if let Origin::RangBack(extension) = self.origin {
                Some(extension)
            } else {
                None
            },
            dialled: self.dialled,
            keypad_only: self.seat.is_keypad_only(),
            vars,
        };
        Call::new(Walk::new(self.flow, occasion), wire)
    }
}
