//! What is known of a call before it begins, from which its log header and its state machine are made.

use std::sync::Arc;

use jiff::ZonedDateTime;

use super::{EngineSlot, Services};
use tipring_call::{Call, LineCapabilities, OutboundStart};
use tipring_flow::{CallContext, Flow, Var, Walk};
use tipring_line::{DriverCapabilities, Leg};
use tipring_signal::CallerId;
use tipring_store::{CallHeader, Store};

/// Who is on which line, and the flow that answers.
pub struct CallSetup {
    pub flow: Arc<Flow>,
    pub flow_version: u32,
    pub line: String,
    /// On a call that tipring places, the number is the one dialled.
    pub caller: CallerId,
    pub began: ZonedDateTime,
    /// False if the clock is not trusted, so that `began` is only a guess.
    pub time_known: bool,
    pub capabilities: DriverCapabilities,
    /// The number that the caller dialled, if the line says.
    pub dialled: Option<String>,
    pub engine_slot: EngineSlot,
    pub origin: CallOrigin,
    /// Variables that override the flow's own.
    pub vars: Vec<(String, Var)>,
}

/// How a call came about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallOrigin {
    Inbound,
    /// A transfer to this extension was not answered.
    RangBack(String),
    /// A script or a keyboard plays the caller.
    Rehearsed,
    /// The line is off hook, and the call must dial.
    Seized,
    /// The line has placed the call, and it has been answered.
    Placed,
}

impl CallSetup {
    /// A rehearsed call, now, on a line that can transfer.
    pub fn rehearsed(services: &Services, flow: Arc<Flow>, caller: CallerId) -> CallSetup {
        CallSetup {
            flow,
            flow_version: 0,
            line: "simulated".to_owned(),
            caller,
            began: services.now(),
            time_known: services.trusted_now().is_some(),
            capabilities: DriverCapabilities {
                refer: true,
                ..DriverCapabilities::default()
            },
            dialled: None,
            engine_slot: EngineSlot::default(),
            origin: CallOrigin::Rehearsed,
            vars: Vec::new(),
        }
    }

    /// A call, now, on a real line.
    pub fn on_leg(
        services: &Services,
        flow: Arc<Flow>,
        line: &str,
        leg: &Leg,
        origin: CallOrigin,
    ) -> CallSetup {
        CallSetup {
            line: line.to_owned(),
            capabilities: leg.capabilities,
            dialled: leg.dialled.clone(),
            origin,
            ..CallSetup::rehearsed(services, flow, leg.caller.clone())
        }
    }

    pub(super) fn call_head(&self) -> CallHeader {
        let suffix = rand::random::<u32>() >> 8;
        CallHeader {
            id: format!("{}-{suffix:06x}", self.began.strftime("%Y%m%d-%H%M%S")),
            began: self.began.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
            line: self.line.clone(),
            flow: self.flow.name.clone(),
            flow_version: self.flow_version,
            caller: self.caller.number.clone(),
            caller_name: self.caller.name.clone(),
        }
    }

    /// If the store cannot be read, the call goes on without its memory of the caller.
    pub(super) async fn into_call(self, services: &Services, call_id: String) -> Call {
        let mut vars = Vec::new();
        if let Some(number) = self.caller.number.clone() {
            let memory = move |store: &Store| store.contact_memory(&number);
            let as_var = |(name, var)| (format!("contact.{name}"), var);
            match services.store.run(memory).await {
                Ok(memory) => vars.extend(memory.into_iter().map(as_var)),
                Err(error) => tracing::error!("cannot read contact memory: {error}"),
            }
        }
        vars.extend(self.vars);
        let line = LineCapabilities {
            country: services.settings.line.country,
            can_refer: self.capabilities.refer,
        };
        let outbound = match self.origin {
            CallOrigin::Seized => self.caller.number.clone().map(OutboundStart::Dial),
            // A SIP peer may be a gateway. A cellular network answers only when the number does.
            CallOrigin::Placed if line.can_refer => Some(OutboundStart::Connected),
            _ => None,
        };
        let context = CallContext {
            site: services.settings.site.clone(),
            call_id,
            caller_number: self.caller.number,
            caller_name: self.caller.name,
            began: self.began,
            time_known: self.time_known,
            outbound: matches!(self.origin, CallOrigin::Seized | CallOrigin::Placed),
            can_transfer: self.capabilities.flash || self.capabilities.refer,
            caller_present: !matches!(self.origin, CallOrigin::Inbound | CallOrigin::RangBack(_)),
            rang_back_from: match self.origin {
                CallOrigin::RangBack(extension) => Some(extension),
                _ => None,
            },
            dialled: self.dialled,
            keypad_only: self.engine_slot.is_keypad_only(),
            vars,
        };
        Call::new(Walk::new(self.flow, context), line, outbound)
    }
}
