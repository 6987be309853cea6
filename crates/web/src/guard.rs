//! Middleware against cross-site requests and DNS rebinding, which also sets the security headers.

use std::net::IpAddr;
use std::sync::{Arc, LazyLock};

use axum::extract::{ConnectInfo, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::api_error::ApiError;
use crate::{Peer, Server};
use tipring_commands::web_console::certificate;

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; media-src blob:; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

static HOST_NAME: LazyLock<String> = LazyLock::new(certificate::host_name);

pub(crate) fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

pub(crate) async fn check(
    State(server): State<Arc<Server>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let settings = server.site.services().settings;
    let mut response = match check_host_and_origin(&request, peer, &settings.web.names) {
        Ok(()) => next.run(request).await,
        Err(failure) => failure.into_response(),
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        let value = HeaderValue::from_static(value);
        response.headers_mut().entry(name).or_insert(value);
    }
    response
}

fn check_host_and_origin(request: &Request, peer: Peer, names: &[String]) -> Result<(), ApiError> {
    let headers = request.headers();
    let host = header_text(headers, header::HOST).unwrap_or_default();
    if !is_our_host(host, names) {
        let text = "this console does not go by that name; use its IP address, or add the name to the setting `web.names`";
        return Err(ApiError::new(StatusCode::MISDIRECTED_REQUEST, text));
    }
    let scheme = if peer.is_secure { "https" } else { "http" };
    let is_allowed = match header_text(headers, header::ORIGIN) {
        Some(origin) => origin == format!("{scheme}://{host}"),
        // A browser names the origin of every request that can change something.
        None => request.method().is_safe() || !headers.contains_key(header::COOKIE),
    };
    let text = "this request did not come from the console's own pages; a program sends a token";
    let forbidden = || ApiError::new(StatusCode::FORBIDDEN, text);
    is_allowed.then_some(()).ok_or_else(forbidden)
}

/// An attacker can point a name of their own at the box, but cannot serve pages from its address.
fn is_our_host(host: &str, names: &[String]) -> bool {
    let Ok(authority) = host.parse::<Authority>() else {
        return false;
    };
    let host = authority.host().to_lowercase();
    host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || host == "localhost"
        || host.strip_suffix(".local").unwrap_or(&host) == *HOST_NAME
        || names.iter().any(|name| name.eq_ignore_ascii_case(&host))
}
