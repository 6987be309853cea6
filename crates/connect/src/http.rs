//! The HTTP client: sends one request with its credentials, and follows its redirects.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, Response};
use serde_json::Value;
use url::Url;

use super::attempt::{Attempt, Cause, Failure, SendResult, root_cause};
use super::request::{self, PreparedRequest};
use super::{Connect, ConnectError, escape, invalid, lock, urls};
use tipring_flow::effect::EffectResult;
use tipring_store::{Auth, Secret};

/// The most that a reply may hold.
pub const MAX_REPLY_BYTES: usize = 1 << 20;
const MAX_REDIRECTS: usize = 5;
const MAX_CONNECT_MS: u64 = 10_000;

/// Clients, by whether they are for loopback and by their limit on connecting.
#[derive(Default)]
pub(super) struct Clients(Mutex<HashMap<(bool, u64), Client>>);

impl Clients {
    /// A cached client. Connecting times out before the request does, which tells "never sent" from "no reply".
    pub async fn get(&self, url: &Url, timeout_ms: u64) -> Result<Client, Failure> {
        let key @ (local, connect_ms) = (
            urls::is_local(url),
            (timeout_ms / 4 * 3).min(MAX_CONNECT_MS),
        );
        if let Some(client) = lock(&self.0).get(&key) {
            return Ok(client.clone());
        }
        let builder = Client::builder()
            .user_agent(concat!("tipring/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_millis(connect_ms))
            .redirect(reqwest::redirect::Policy::none())
            // A write on a kept connection that has died would look as if it had been sent.
            .pool_max_idle_per_host(0);
        let builder = if local { builder.no_proxy() } else { builder };
        // Building a client blocks, as it reads the system's certificates.
        let built = tokio::task::spawn_blocking(|| builder.build()).await;
        let failed = |why| Failure::new(Cause::Busy, format!("cannot set up HTTP: {why}"));
        let built = built.map_err(|error| failed(error.to_string()))?;
        let client = built.map_err(|error| failed(root_cause(&error)))?;
        lock(&self.0).insert(key, client.clone());
        Ok(client)
    }
}

/// The header that carries a connection's secret, if one does.
pub(super) fn credential(
    auth: &Auth,
    secret: &Secret,
) -> Result<Option<(HeaderName, HeaderValue)>, ConnectError> {
    let (name, value) = match (auth.bearer, &auth.user, &auth.header) {
        (true, ..) => ("authorization", format!("Bearer {}", secret.0)),
        (_, Some(user), _) => ("authorization", format!("Basic {}", basic(user, secret))),
        (.., Some(name)) => (name.as_str(), secret.0.clone()),
        _ => return Ok(None),
    };
    let (name, mut value) = header(name, &value)?;
    value.set_sensitive(true);
    Ok(Some((name, value)))
}

fn basic(user: &str, secret: &Secret) -> String {
    BASE64_STANDARD.encode(format!("{user}:{}", secret.0))
}

fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), ConnectError> {
    let pair = name.try_into().ok().zip(value.as_bytes().try_into().ok());
    pair.ok_or_else(|| {
        invalid(format!(
            "the header `{name}` has a character that HTTP forbids"
        ))
    })
}

/// A request on its way, which a redirect may change.
struct Hop {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Option<String>,
    /// A server has acted on the request, and only its result is still to be fetched.
    acted: bool,
}

impl Hop {
    fn redirect(
        &mut self,
        status: u16,
        location: &str,
        secret: &Secret,
    ) -> Result<(), ConnectError> {
        // A login page is reached this way too, so its 200 would prove nothing.
        if status == 302 && self.method != Method::GET {
            self.acted = true;
            return Err(invalid(
                "the server answered a write with a 302 redirect, which does not say if it was done",
            ));
        }
        if status == 303 && self.method != Method::GET {
            (self.method, self.body, self.acted) = (Method::GET, None, true);
            self.headers.remove(header::CONTENT_TYPE);
        }
        let to = urls::redirect(&self.url, location)?;
        if to.origin() != self.url.origin() {
            let carries_secret = escape::scrub(to.as_str(), &secret.0) != to.as_str();
            if carries_secret || self.method != Method::GET {
                return Err(invalid(format!(
                    "the server redirected to {}, which is not given this request's credentials or body; \
                     use that address if you trust it",
                    urls::origin(&to)
                )));
            }
            (self.headers, self.body) = (HeaderMap::new(), None);
        }
        self.url = to;
        Ok(())
    }
}

impl Connect {
    /// Sends a request to an absolute URL. Any status but 2xx is a failure.
    pub(super) async fn send_http(
        &self,
        attempt: &Attempt,
        request: &PreparedRequest,
        auth: &Auth,
        secret: &Secret,
    ) -> SendResult {
        let mut hop = Hop {
            method: request::method(request.method),
            url: urls::parse(&request.url)?,
            headers: HeaderMap::new(),
            body: request.body.clone(),
            acted: false,
        };
        for (name, value) in &request.headers {
            let (name, value) = header(name, value)?;
            hop.headers.append(name, value);
        }
        if !request.read_only {
            let (name, value) = header("idempotency-key", &attempt.key)?;
            hop.headers.entry(name).or_insert(value);
        }
        hop.headers.extend(credential(auth, secret)?);
        if let Some(name) = &auth.query {
            hop.url.query_pairs_mut().append_pair(name, &secret.0);
        }
        let origin = urls::origin(&hop.url);
        let follow = async {
            let mut followed = self
                .follow(attempt, &mut hop, request.read_only, secret)
                .await;
            if let (Err(failure), true) = (&mut followed, hop.acted) {
                failure.cause = Cause::NoReply;
            }
            followed
        };
        let response = self
            .shared
            .breaker
            .guard(attempt, &origin, Box::pin(follow))
            .await?;
        let status = response.status();
        let retry_after = text_of_header(&response, header::RETRY_AFTER);
        let text = attempt.within(Cause::NoReply, read(response)).await;
        let body = text.map_err(|failure| failure.why).flatten().map(|text| {
            let text = escape::scrub(&text, &secret.0);
            match &auth.user {
                Some(user) => parse_body(&escape::scrub(&text, &basic(user, secret))),
                None => parse_body(&text),
            }
        });
        if !status.is_success() {
            let mut failure = Failure::of_status(status.as_u16(), retry_after.as_deref());
            if hop.acted && failure.cause != Cause::Refused {
                failure.cause = Cause::NoReply;
            }
            return Err(failure.with_body(body.unwrap_or_default()));
        }
        Ok(EffectResult {
            status: Some(status.as_u16()),
            error: body.as_ref().err().cloned(),
            body: body.unwrap_or_default(),
        })
    }

    async fn follow(
        &self,
        attempt: &Attempt,
        hop: &mut Hop,
        read_only: bool,
        secret: &Secret,
    ) -> Result<Response, Failure> {
        for redirects in 0..=MAX_REDIRECTS {
            urls::permit(hop.url.host_str().unwrap_or_default(), self.loopback_only)?;
            let client = self
                .shared
                .clients
                .get(&hop.url, attempt.timeout_ms)
                .await?;
            let mut request = client
                .request(hop.method.clone(), hop.url.clone())
                .headers(hop.headers.clone());
            match &hop.body {
                Some(body) => request = request.body(body.clone()),
                // Some servers refuse a write that states no length.
                None if hop.method != Method::GET => {
                    request = request.header(header::CONTENT_LENGTH, 0);
                }
                None => {}
            }
            if redirects == 0 && !read_only {
                attempt.begin_write().await?;
            }
            let sent = attempt.within(Cause::NoReply, request.send()).await?;
            let response = sent.map_err(|error| no_reply(&hop.url, &error))?;
            let status = response.status().as_u16();
            match text_of_header(&response, header::LOCATION) {
                Some(location) if matches!(status, 301..=303 | 307 | 308) => {
                    hop.redirect(status, &location, secret)?;
                }
                _ => return Ok(response),
            }
        }
        Err(invalid(format!(
            "the server redirected more than {MAX_REDIRECTS} times"
        ))
        .into())
    }
}

pub(super) fn no_reply(url: &Url, error: &reqwest::Error) -> Failure {
    let origin = urls::origin(url);
    // reqwest's own text quotes the whole address.
    let why = std::error::Error::source(error).map_or("no reason given".into(), root_cause);
    if error.is_connect() {
        Failure::new(Cause::Unreachable, format!("cannot reach {origin}: {why}"))
    } else if error.is_builder() {
        Failure::new(Cause::Refused, format!("not a valid request: {why}"))
    } else {
        Failure::new(Cause::NoReply, format!("no reply from {origin}: {why}"))
    }
}

fn text_of_header(response: &Response, name: HeaderName) -> Option<String> {
    let value = response.headers().get(name)?;
    Some(String::from_utf8_lossy(value.as_bytes()).into_owned())
}

pub(super) fn too_large() -> String {
    let limit_mb = MAX_REPLY_BYTES >> 20;
    format!("the reply is over the limit of {limit_mb} MB")
}

async fn read(mut response: Response) -> Result<String, String> {
    let content_type = text_of_header(&response, header::CONTENT_TYPE).unwrap_or_default();
    let charset = content_type.split_once("charset=").and_then(|(_, label)| {
        encoding_rs::Encoding::for_label(label.trim_matches(['"', ';', ' ']).as_bytes())
    });
    let mut bytes = Vec::new();
    while let Some(chunk) = (response.chunk().await).map_err(|_| "the reply was cut short")? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_REPLY_BYTES {
            return Err(too_large());
        }
    }
    Ok(charset
        .unwrap_or(encoding_rs::UTF_8)
        .decode(&bytes)
        .0
        .into_owned())
}

/// JSON if it is JSON, and otherwise text.
pub(super) fn parse_body(text: &str) -> Value {
    match serde_json::from_str(text) {
        Ok(value) => value,
        Err(_) if text.is_empty() => Value::Null,
        Err(_) => text.into(),
    }
}
