//! An outgoing request, tool call, text, mail or notice: checked, escaped and in the form that the outbox stores.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::chat_notice::ChatNotice;
use super::mail::Mail;
use super::request::{self, PreparedRequest};
use super::sms::Sms;
use super::{ConnectError, escape, invalid, urls};
use tipring_flow::effect::{HttpRequest, Outgoing, ToolCall};
use tipring_flow::{ConnectionUse, Rendered};
use tipring_store::NewOutboxItem;

/// No caller waits for a text, a mail or a notice, so a slow service is given time.
const MESSAGE_TIMEOUT_MS: u64 = 60_000;

#[derive(Serialize, Deserialize)]
pub(super) struct OutgoingItem {
    pub content: Content,
    pub via: Option<String>,
    pub timeout_ms: u64,
    /// If so, nothing that the service says about it is stored.
    pub holds_secret: bool,
    #[serde(skip)]
    shown_to: String,
    #[serde(skip)]
    shown_content: Value,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Content {
    Request(PreparedRequest),
    Tool {
        name: String,
        arguments: Map<String, Value>,
    },
    Sms(Sms),
    Email(Mail),
    Notice(ChatNotice),
}

impl Content {
    /// The use that it makes of a connection, and its name in the outbox.
    pub fn kind(&self) -> (ConnectionUse, &'static str) {
        match self {
            Content::Request(_) => (ConnectionUse::Request, "request"),
            Content::Tool { .. } => (ConnectionUse::Tool, "tool"),
            Content::Sms(_) => (ConnectionUse::Sms, "sms"),
            Content::Email(_) => (ConnectionUse::Email, "email"),
            Content::Notice(_) => (ConnectionUse::Notice, "notice"),
        }
    }
}

impl OutgoingItem {
    pub fn new(outgoing: &Outgoing) -> Result<OutgoingItem, ConnectError> {
        Ok(match outgoing {
            Outgoing::Request(request) => OutgoingItem::request(request)?,
            Outgoing::Tool(call) => OutgoingItem::tool(call)?,
            Outgoing::Sms {
                to,
                from,
                text,
                to_caller,
                via,
            } => OutgoingItem {
                shown_to: to.clone(),
                // A text does not say whether it holds a secret, such as a code for the caller.
                shown_content: format!("{} characters", text.chars().count()).into(),
                ..OutgoingItem::message(
                    Content::Sms(Sms::new(to, from.clone(), text, *to_caller)?),
                    via,
                )
            },
            Outgoing::Email {
                to,
                subject,
                text,
                via,
            } => {
                let shown_to: Vec<_> = to.iter().map(Rendered::masked).collect();
                OutgoingItem {
                    holds_secret: to.iter().chain([subject, text]).any(|it| it.taint.secret),
                    shown_to: escape::one_line(&shown_to.join(", ")),
                    shown_content: json!({ "subject": subject.masked(), "text": text.masked() }),
                    ..OutgoingItem::message(Content::Email(Mail::new(to, subject, text)?), via)
                }
            }
            Outgoing::Notice { text, fields, via } => OutgoingItem {
                shown_content: json!({ "text": text.masked(), "fields": fields }),
                ..OutgoingItem::message(Content::Notice(ChatNotice::new(text, fields)), via)
            },
        })
    }

    pub fn message(content: Content, via: &Option<String>) -> OutgoingItem {
        OutgoingItem {
            content,
            via: via.clone(),
            timeout_ms: MESSAGE_TIMEOUT_MS,
            holds_secret: false,
            shown_to: String::new(),
            shown_content: Value::Null,
        }
    }

    pub fn request(request: &HttpRequest) -> Result<OutgoingItem, ConnectError> {
        let content = Content::Request(PreparedRequest::new(request, Rendered::clone)?);
        let (shown_to, shown_content) = request::shown(request)?;
        Ok(OutgoingItem {
            content,
            via: request.via.clone(),
            timeout_ms: request.timeout_ms,
            holds_secret: request::holds_secret(request),
            shown_to,
            shown_content,
        })
    }

    pub fn tool(call: &ToolCall) -> Result<OutgoingItem, ConnectError> {
        let arguments = match &call.arguments.value {
            Value::Object(arguments) => arguments.clone(),
            Value::Null => Map::new(),
            _ => return Err(invalid("a tool's arguments must be a map")),
        };
        let name = call.tool.clone();
        Ok(OutgoingItem {
            content: Content::Tool { name, arguments },
            via: call.via.clone(),
            timeout_ms: call.timeout_ms,
            holds_secret: call.arguments.taint.secret,
            shown_to: call.tool.clone(),
            shown_content: call.arguments.shown(),
        })
    }

    /// For mail with several recipients: an item for each, as [`tipring_store::Store::split_item`] takes them.
    pub fn split(&self) -> Option<Vec<(String, Vec<u8>)>> {
        let Content::Email(mail) = &self.content else {
            return None;
        };
        let part = |(to, mail)| {
            let item = OutgoingItem {
                holds_secret: self.holds_secret,
                ..OutgoingItem::message(Content::Email(mail), &self.via)
            };
            (to, item.payload())
        };
        Some(mail.split()?.into_iter().map(part).collect())
    }

    fn payload(&self) -> Vec<u8> {
        json!(self).to_string().into_bytes()
    }

    /// The item as a row of the outbox.
    pub fn row(&self, call_id: &str, key: String) -> NewOutboxItem {
        let (_, kind) = self.content.kind();
        let place = match (&self.via, &self.content) {
            (Some(via), _) => Some(via.clone()),
            (None, Content::Request(request)) => {
                (urls::parse(&request.url).ok().as_ref()).map(urls::origin)
            }
            (None, Content::Sms(sms)) => sms.from.clone(),
            _ => None,
        };
        NewOutboxItem {
            key,
            call: call_id.to_owned(),
            lane: format!("{kind} {}", place.unwrap_or_default()),
            shown: json!({ "kind": kind, "via": self.via, "to": self.shown_to, "content": self.shown_content }),
            payload: self.payload(),
            texts_caller: match &self.content {
                Content::Sms(sms) if sms.to_caller => Some(sms.to.clone()),
                _ => None,
            },
        }
    }
}
