//! Turns a flow's request into an HTTP request with its values escaped, ready to be stored or sent.

use reqwest::header::HeaderName;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ConnectError, escape, invalid, urls};
use tipring_flow::effect::{HttpBody, HttpRequest, Method};
use tipring_flow::{MASK, Rendered, Taint};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PreparedRequest {
    pub method: Method,
    /// With its query. It may be a path under a connection.
    pub url: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    pub read_only: bool,
}

impl PreparedRequest {
    pub fn get(url: String) -> PreparedRequest {
        PreparedRequest {
            method: Method::Get,
            url,
            headers: Vec::new(),
            body: None,
            read_only: true,
        }
    }

    pub fn post(url: String, content_type: &str, body: String) -> PreparedRequest {
        PreparedRequest {
            method: Method::Post,
            url,
            headers: vec![("content-type".into(), content_type.into())],
            body: Some(body),
            read_only: false,
        }
    }

    /// `view` gives each text as it is, or masked.
    pub fn new(
        request: &HttpRequest,
        view: fn(&Rendered) -> Rendered,
    ) -> Result<PreparedRequest, ConnectError> {
        let mut url = urls::fill(&view(&request.url), request.via.is_some())?;
        if request.via.is_none() {
            urls::parse(&url)?;
        }
        url.truncate(url.find('#').unwrap_or(url.len()));
        for (name, value) in &request.query {
            url.push(if url.contains('?') { '&' } else { '?' });
            let value = escape::percent(&view(value).text());
            url += &format!("{}={value}", escape::percent(name));
        }
        let mut headers = Vec::new();
        for (name, value) in &request.headers {
            match header_name(name)?.as_str() {
                "host" if value.taint != Taint::default() => {
                    return Err(invalid("only the flow's own text can set the Host header"));
                }
                "content-length" | "transfer-encoding" => {}
                name => headers.push((name.to_owned(), escape::header(name, &view(value)))),
            }
        }
        let stated = headers.iter().find(|(name, _)| name == "content-type");
        let stated = stated.map(|(_, value)| value.as_str());
        let body = match &request.body {
            HttpBody::None => None,
            HttpBody::Json(var) => Some((var.value.to_string(), escape::JSON)),
            HttpBody::Form(fields) => {
                let fields = fields.iter().map(|(name, text)| (name, view(text).text()));
                Some((form(fields), escape::FORM))
            }
            HttpBody::Raw(text) => Some(escape::body(&view(text), stated)),
        };
        if let (Some((_, content_type)), None) = (&body, stated) {
            headers.push(("content-type".into(), (*content_type).into()));
        }
        Ok(PreparedRequest {
            method: request.method,
            url,
            headers,
            body: body.map(|(text, _)| text),
            read_only: request.read_only,
        })
    }
}

pub(super) fn header_name(name: &str) -> Result<HeaderName, ConnectError> {
    HeaderName::try_from(name.trim())
        .map_err(|_| invalid(format!("`{name}` is not a header's name")))
}

pub(super) fn form(fields: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> String {
    url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields)
        .finish()
}

/// Where a request goes and what it carries, as staff may see them.
/// Headers and a user name are left out, since they so often hold a key.
pub(super) fn shown(request: &HttpRequest) -> Result<(String, Value), ConnectError> {
    let masked = PreparedRequest::new(request, escape::masked)?;
    let url = match urls::parse(&masked.url) {
        Ok(url) => urls::origin(&url) + &url[url::Position::BeforePath..],
        Err(_) => masked.url,
    };
    let body = match &request.body {
        HttpBody::Json(var) => var.shown(),
        _ => json!(masked.body),
    };
    let url = url.replace(&escape::percent(MASK), MASK);
    Ok((format!("{} {url}", method(request.method)), body))
}

pub(super) fn holds_secret(request: &HttpRequest) -> bool {
    let any = |pairs: &[(String, Rendered)]| pairs.iter().any(|(_, text)| text.taint.secret);
    let in_body = match &request.body {
        HttpBody::None => false,
        HttpBody::Json(var) => var.taint.secret,
        HttpBody::Form(fields) => any(fields),
        HttpBody::Raw(text) => text.taint.secret,
    };
    in_body || request.url.taint.secret || any(&request.headers) || any(&request.query)
}

pub(super) fn method(method: Method) -> reqwest::Method {
    match method {
        Method::Get => reqwest::Method::GET,
        Method::Post => reqwest::Method::POST,
        Method::Put => reqwest::Method::PUT,
        Method::Patch => reqwest::Method::PATCH,
        Method::Delete => reqwest::Method::DELETE,
    }
}
