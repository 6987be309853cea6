//! The daemon's side of a SIP line: its logins, routes by dialled number, and the limit on spoken calls.

use tipring_flow::Flow;
use tipring_line::Leg;
use tipring_line::sip::{SipAccess, SipLine, SipLogin, WhenFull};
use tipring_runner::{EngineSlot, Services};
use tipring_site::listed_spelling;
use tipring_store::{Service, Store};

/// A route whose line is this and then a number takes the calls that dialled the number.
pub const DIALLED: &str = "dialled:";
/// Only a box that was measured to be quick has the large recogniser.
const SPOKEN_CALLS_PER_QUICK_CORE: usize = 16;
const SPOKEN_CALLS_PER_CORE: usize = 4;

/// Gives a SIP line its settings.
pub(super) async fn configure(line: &SipLine, services: &Services) {
    let settings = services.settings.sip.clone();
    let read = services.store.run(move |store| {
        let login = |name: &String| login(store, name);
        SipAccess {
            login: settings.login.as_ref().and_then(login),
            gateways: settings.gateways.iter().filter_map(login).collect(),
            settings,
        }
    });
    let access = read.await;
    if !access.settings.names_callers() && !line.address().ip().is_loopback() {
        tracing::warn!(
            "sip:{} takes no calls until `sip.server`, `sip.peers` or `sip.gateways` is set",
            line.address()
        );
    }
    if access.login.is_some() && access.settings.server.is_none() {
        tracing::warn!("`sip.login` is not used until `sip.server` is set");
    }
    line.configure(access);
}

/// A login that cannot be read lets nobody in, and leaves the others working.
fn login(store: &Store, name: &str) -> Option<SipLogin> {
    match store.connection(name) {
        Ok((Service::Login { user }, secret)) if !secret.0.is_empty() => {
            return Some(SipLogin {
                user,
                password: secret.0,
            });
        }
        Ok(_) => tracing::error!(
            "SIP cannot use `{name}`: it must be a `login` connection with a password"
        ),
        Err(error) => tracing::error!("SIP cannot use `{name}`: {error}"),
    }
    None
}

/// If the store fails there are none, and each call gets its line's flow.
pub(super) fn numbered_routes(store: &Store) -> impl Iterator<Item = String> {
    let routes = store.routes().unwrap_or_default().into_iter();
    routes
        .filter(|route| route.flow.is_some())
        .map(|route| route.line)
        .filter(|line| line.starts_with(DIALLED))
}

/// The route for the number that was dialled, if it has one in any spelling.
pub(super) fn route_for(store: &Store, dialled: Option<&str>) -> Option<String> {
    let routes = Vec::from_iter(numbered_routes(store));
    let numbers = routes.iter().map(|route| &route[DIALLED.len()..]);
    let number = listed_spelling(numbers, dialled?, store.country().unwrap_or_default())?;
    Some(format!("{DIALLED}{number}"))
}

/// A call's share of the engines, or `None` if the call is to be refused.
pub(super) fn engine_slot(services: &Services, leg: &Leg, flow: &Flow) -> Option<EngineSlot> {
    let settings = &services.settings.sip;
    let per_core = match services.engines.hears_large() {
        true => SPOKEN_CALLS_PER_QUICK_CORE,
        false => SPOKEN_CALLS_PER_CORE,
    };
    let usual = || per_core * std::thread::available_parallelism().map_or(1, usize::from);
    let (slots, limit) = (
        &services.engine_slots,
        settings.spoken_calls.unwrap_or_else(usual),
    );
    match leg.session {
        _ if !flow.uses_speech_recognition() && !flow.generates() => Some(EngineSlot::default()),
        // Any other line has answered already, and carries only this call.
        None => slots.take(usize::MAX),
        Some(_) => (slots.take(limit))
            .or_else(|| (settings.when_full == WhenFull::Keypad).then(|| slots.wait(limit))),
    }
}
