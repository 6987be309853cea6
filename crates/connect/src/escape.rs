//! Escapes values for URLs, headers, JSON, XML and forms, so that a caller's words stay text.

use std::borrow::Cow;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::Value;

use tipring_flow::{MASK, Rendered, RenderedPart, Taint};

pub(super) const JSON: &str = "application/json";
pub(super) const FORM: &str = "application/x-www-form-urlencoded";
const XML: &str = "application/xml";
const PLAIN: &str = "text/plain; charset=utf-8";

/// All but the unreserved characters of RFC 3986.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// A bracket alone does not make JSON: `[urgent] …` is text.
static OPENS_JSON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\s*(\{|\[\s*([\[\]{"\d-]|true|false|null|$))"#).expect("a valid pattern")
});

pub(super) fn percent(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// For a header of a request or a mail, where a line break would start another.
pub(super) fn one_line(text: &str) -> String {
    let breaks = |c: char| c.is_control() || c == '\u{2028}' || c == '\u{2029}';
    text.replace(breaks, " ").trim().to_owned()
}

pub(super) fn header(name: &str, value: &Rendered) -> String {
    let cookie = name.eq_ignore_ascii_case("cookie");
    one_line(&value.join(|part| match cookie && part.taint.caller {
        true => percent(&part.text).into(),
        false => Cow::from(&part.text),
    }))
}

/// The same parts with the secret ones masked, to be escaped as the real ones are.
pub(super) fn masked(text: &Rendered) -> Rendered {
    let mut masked = text.clone();
    for part in masked.parts.iter_mut().filter(|part| part.taint.secret) {
        part.text = MASK.into();
    }
    masked
}

/// A raw body with its values escaped, and the content type that it appears to have.
pub(super) fn body(body: &Rendered, content_type: Option<&str>) -> (String, &'static str) {
    let stated = content_type.unwrap_or_default().to_ascii_lowercase();
    // Only the flow's own text says what kind of body this is.
    let opening: String = (body.parts.iter())
        .take_while(|part| !part.filled || part.taint == Taint::default())
        .map(|part| part.text.as_str())
        .collect();
    let kind = match () {
        () if stated.contains("json") => JSON,
        () if stated.contains("xml") || stated.contains("html") => XML,
        () if OPENS_JSON.is_match(&opening) => JSON,
        () if opening.trim_start().starts_with('<') => XML,
        () if stated.starts_with(FORM) => FORM,
        () => PLAIN,
    };
    let (mut out, mut json) = (String::new(), JsonState::default());
    let mut in_cdata = false;
    for part in &body.parts {
        // A whole document kept in one of the flow's own variables is the author's text too.
        let authors = !part.filled || (body.parts.len() == 1 && part.taint == Taint::default());
        if authors {
            json.pass(&part.text);
            let (opened, closed) = (part.text.rfind("<![CDATA["), part.text.rfind("]]>"));
            in_cdata = opened.or(closed).map_or(in_cdata, |_| opened > closed);
            out += &part.text;
            continue;
        }
        out += &match kind {
            JSON => json.value(part),
            XML if in_cdata => format!("]]>{}<![CDATA[", xml(&part.text)),
            XML => xml(&part.text),
            FORM => percent(&part.text),
            _ => part.text.clone(),
        };
    }
    (out, kind)
}

/// Whether the author's text so far ends inside a string.
#[derive(Default)]
struct JsonState {
    in_string: bool,
    after_backslash: bool,
}

impl JsonState {
    fn pass(&mut self, text: &str) {
        for c in text.chars() {
            self.in_string ^= c == '"' && !self.after_backslash;
            self.after_backslash = c == '\\' && !self.after_backslash;
        }
    }

    fn value(&mut self, part: &RenderedPart) -> String {
        let quoted = Value::from(part.text.as_str()).to_string();
        if self.in_string {
            // A lone backslash before the value would undo the value's first escape.
            let pair = if std::mem::take(&mut self.after_backslash) {
                "\\"
            } else {
                ""
            };
            return format!("{pair}{}", &quoted[1..quoted.len() - 1]);
        }
        // One whole value cannot break out of its place. A caller's may not bring keys of its own.
        match serde_json::from_str(&part.text) {
            Ok(Value::Object(_) | Value::Array(_))
                if part.taint.caller && part.text.contains('{') =>
            {
                quoted
            }
            Ok(_) => part.text.clone(),
            Err(_) => quoted,
        }
    }
}

/// XML 1.0 has no way to write most control characters.
fn xml(text: &str) -> String {
    let text = text.replace(|c: char| c < ' ' && !"\t\n\r".contains(c), " ");
    angle_brackets(&text)
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}

/// The three characters that are markup both in XML and in Slack.
pub(super) fn angle_brackets(text: &str) -> String {
    let text = text.replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;")
}

/// Masks a credential that a server has repeated. A very short one would match by chance.
pub(super) fn scrub(text: &str, credential: &str) -> String {
    let mut forms = vec![credential.to_owned(), percent(credential)];
    if let Ok(webhook) = url::Url::parse(credential) {
        forms.push(webhook.path().to_owned());
        forms.extend(webhook.query().map(str::to_owned));
    }
    let forms = forms.iter().filter(|form| form.len() >= 6);
    forms.fold(text.to_owned(), |text, form| text.replace(form, MASK))
}
