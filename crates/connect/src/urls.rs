//! Builds request URLs safely from templates, and decides which hosts and redirects are allowed.

use std::net::IpAddr;

use url::Url;

use super::{ConnectError, escape, invalid};
use tipring_flow::{Rendered, Taint};

#[derive(PartialEq)]
enum UrlPart {
    Origin,
    Path,
    Query,
}

/// What follows the scheme, if there is one.
fn after_scheme(url: &str) -> Option<&str> {
    let (scheme, rest) = url.trim_start().split_once(':')?;
    let web = scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
    // A URL parser skips any run of these before the host.
    web.then(|| rest.trim_start_matches(|c: char| c == '/' || c == '\\' || c.is_control()))
}

/// The part of the URL that text appended to `url` would be in.
fn next_part(url: &str, has_base: bool) -> UrlPart {
    match after_scheme(url) {
        Some(rest) if !rest.contains(['/', '?', '#']) => UrlPart::Origin,
        None if !has_base => UrlPart::Origin,
        _ if url.contains(['?', '#']) => UrlPart::Query,
        _ => UrlPart::Path,
    }
}

/// Escapes each value for its part of the URL. With `has_base`, the result may be a path under a connection.
pub(super) fn fill(template: &Rendered, has_base: bool) -> Result<String, ConnectError> {
    let mut url = String::new();
    for part in template.parts.iter().filter(|part| !part.text.is_empty()) {
        let own = part.taint == Taint::default();
        match next_part(&url, has_base) {
            UrlPart::Origin if !own => {
                return Err(invalid(
                    "a value from a caller, a reply or a secret cannot be part of a request's scheme, host or port; \
                     write the address in the flow, up to a `/`",
                ));
            }
            UrlPart::Origin => url += &part.text,
            _ if !part.filled || (own && url.is_empty()) => url += &part.text,
            UrlPart::Path if own => {
                let segments: Vec<_> = part.text.split('/').map(escape::percent).collect();
                url += &segments.join("/");
            }
            _ => url += &escape::percent(&part.text),
        }
    }
    // No escape protects these: a parser resolves `%2e%2e` just as it does `..`.
    let path = url.split(['?', '#']).next().unwrap_or_default();
    let path = path.to_ascii_lowercase().replace("%2e", ".");
    if path
        .split(['/', '\\'])
        .any(|it| matches!(it.trim(), "." | ".."))
    {
        return Err(invalid("a request's path cannot have a `.` or `..` step"));
    }
    Ok(url.trim().to_owned())
}

/// Parses an absolute HTTP URL. The error never quotes it.
pub(super) fn parse(url: &str) -> Result<Url, ConnectError> {
    if after_scheme(url).is_none() {
        return Err(invalid(
            "the address must start with https:// or http://, or be a path with a connection named by `via`",
        ));
    }
    Url::parse(url).map_err(|error| invalid(format!("the address is not valid: {error}")))
}

/// Resolves `url` against a connection's base. An absolute one must have the base's origin.
pub(super) fn under(base: &str, url: &str) -> Result<Url, ConnectError> {
    let base = parse(base)?;
    let joined = match after_scheme(url) {
        Some(_) => parse(url)?,
        None if url.is_empty() || url.starts_with('?') => parse(&format!("{base}{url}"))?,
        None => parse(&format!(
            "{}/{}",
            base.as_str().trim_end_matches('/'),
            url.trim_start_matches('/')
        ))?,
    };
    if joined.origin() != base.origin() {
        return Err(invalid(format!(
            "the connection's credentials are only for {}; use a path, or drop `via`",
            origin(&base)
        )));
    }
    Ok(joined)
}

/// The scheme, host and port, which is all of an address that an error may show.
pub(super) fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

pub(super) fn is_loopback(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback(),
        Err(_) => host.eq_ignore_ascii_case("localhost"),
    }
}

pub(super) fn is_local(url: &Url) -> bool {
    url.host_str().is_some_and(is_loopback)
}

/// Whether a host may be contacted.
pub(super) fn permit(host: &str, loopback_only: Option<&str>) -> Result<(), ConnectError> {
    match loopback_only.filter(|_| !is_loopback(host)) {
        Some(advice) => Err(invalid(format!(
            "{host} was not contacted: a test or chat reaches only loopback; {advice}"
        ))),
        None => Ok(()),
    }
}

/// Where a redirect leads, if it may be followed.
pub(super) fn redirect(from: &Url, location: &str) -> Result<Url, ConnectError> {
    let to = from.join(location).ok();
    let to = to.filter(|to| matches!(to.scheme(), "http" | "https"));
    let to =
        to.ok_or_else(|| invalid("the server redirected to something that is not a web address"))?;
    if from.scheme() == "https" && to.scheme() == "http" {
        Err(invalid("the server redirected from https to http"))
    } else if is_local(&to) && !is_local(from) {
        Err(invalid("an outside server redirected to this machine"))
    } else {
        Ok(to)
    }
}
