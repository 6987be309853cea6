//! Checks a flow's requests, addresses and `via`s before anything is sent.

use super::dispatch::{can_send, choose_among};
use super::mail::recipients;
use super::request::header_name;
use super::{ConnectError, urls};
use tipring_flow::{ConnectionUse, Rendered, Severity, Template, yaml};
use tipring_store::Connection;

/// Checks header names, and a URL that is not under a connection. Of a URL that varies, only the start is known.
pub fn check_request(url: Option<&Template>, headers: &[&str]) -> Result<(), ConnectError> {
    (headers.iter()).try_for_each(|name| header_name(name).map(drop))?;
    let Some(url) = url else {
        return Ok(());
    };
    if let Some(url) = url.literal() {
        return urls::parse(&urls::fill(&Rendered::fixed(url), false)?).map(drop);
    }
    let fixed = url.source().split('{').next().unwrap_or_default().trim();
    match fixed.split_once(':') {
        Some((scheme, _)) => urls::parse(&format!("{scheme}://host")).map(drop),
        None if "https".starts_with(&fixed.to_ascii_lowercase()) => Ok(()),
        None => urls::parse(fixed).map(drop),
    }
}

/// Whether a flow's own text is one or more email addresses.
pub fn check_mailbox(to: &str) -> Result<(), ConnectError> {
    recipients(&Rendered::fixed(to)).map(drop)
}

/// Why no connection would send this kind of item. If one may yet be added, that is only a warning.
pub fn routing_fault(
    kind: ConnectionUse,
    via: Option<&str>,
    connections: &[Connection],
    lines: &[String],
) -> Option<(Severity, String)> {
    const CELLULAR: &str = "cellular";
    let fitting = connections.iter().filter(|it| can_send(&it.service, kind));
    let names = Vec::from_iter(fitting.map(|it| it.name.as_str()));
    let why = choose_among(&names, kind, via).err()?;
    // Which line or sender takes a text is known only when it is sent.
    if kind == ConnectionUse::Sms && via.is_none_or(|via| via.starts_with(CELLULAR)) {
        let has_line = lines.iter().any(|line| line.starts_with(CELLULAR));
        let may_go = has_line || (via.is_none() && !names.is_empty());
        return (!may_go).then_some((Severity::Warning, why));
    }
    if let Some(meant) = via.and_then(|via| yaml::misspelt(via, names.iter().copied())) {
        return Some((
            Severity::Error,
            format!("{why}, or did you mean `{meant}`?"),
        ));
    }
    let is_another_kind = connections.iter().any(|it| Some(it.name.as_str()) == via);
    let is_one_of_several = via.is_none() && !names.is_empty();
    match is_another_kind || is_one_of_several {
        true => Some((Severity::Error, why)),
        false => Some((Severity::Warning, why)),
    }
}
