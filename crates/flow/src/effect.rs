//! What a flow sends to the outside world: HTTP requests, tool calls, SMS, email and notices.
//! Text is still in parts, so that each can be escaped for where it lands.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::template::Rendered;
use super::vars::Var;

/// An HTTP method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

/// An HTTP request, secrets and all.
#[derive(Clone, Debug)]
pub struct HttpRequest {
    pub method: Method,
    /// With a connection, it may be a path under that connection's address.
    pub url: Rendered,
    pub headers: Vec<(String, Rendered)>,
    pub query: Vec<(String, Rendered)>,
    pub body: HttpBody,
    /// The connection whose address and credentials it uses.
    pub via: Option<String>,
    pub timeout_ms: u64,
    /// It changes nothing, so it is safe to repeat: a GET, or a search that is posted.
    pub read_only: bool,
}

/// What a request carries.
#[derive(Clone, Debug)]
pub enum HttpBody {
    None,
    Json(Var),
    Form(Vec<(String, Rendered)>),
    Raw(Rendered),
}

/// A call of a tool on an MCP server.
#[derive(Clone, Debug)]
pub struct ToolCall {
    pub tool: String,
    /// A map.
    pub arguments: Var,
    pub via: Option<String>,
    pub timeout_ms: u64,
}

/// Something to send with nobody waiting for it. Without `via`, it takes the site's one connection of its kind.
#[derive(Clone, Debug)]
pub enum Outgoing {
    Request(HttpRequest),
    Tool(ToolCall),
    /// The site's dialling rules have allowed `to`. `to_caller` marks a text to whoever is calling.
    Sms {
        to: String,
        from: Option<String>,
        text: String,
        to_caller: bool,
        via: Option<String>,
    },
    Email {
        to: Vec<Rendered>,
        subject: Rendered,
        text: Rendered,
        via: Option<String>,
    },
    /// For Slack, Teams or a webhook. `fields` is a map, with its secrets masked.
    Notice {
        text: Rendered,
        fields: Value,
        via: Option<String>,
    },
}

impl HttpRequest {
    pub(crate) fn describe(&self) -> String {
        let method = format!("{:?}", self.method).to_uppercase();
        format!("{method} {}", self.url.masked())
    }
}

impl ToolCall {
    pub(crate) fn describe(&self) -> String {
        format!("tool {}", self.tool)
    }
}

impl Outgoing {
    /// For the call's log, with secrets masked.
    pub(crate) fn describe(&self) -> String {
        match self {
            Outgoing::Request(request) => request.describe(),
            Outgoing::Tool(call) => call.describe(),
            Outgoing::Sms { to, text, .. } => format!("sms to {to}: {text}"),
            Outgoing::Email {
                to, subject, text, ..
            } => {
                let to = Vec::from_iter(to.iter().map(Rendered::masked)).join(", ");
                format!("email to {to}: {}: {}", subject.masked(), text.masked())
            }
            Outgoing::Notice { text, fields, .. } => format!("notice: {} {fields}", text.masked()),
        }
    }
}

/// The result of an effect, such as a request or a tool call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EffectResult {
    /// `None` when no HTTP reply came.
    pub status: Option<u16>,
    /// Parsed, if it is JSON.
    pub body: Value,
    /// `None` on success. It holds no secret and no credential.
    pub error: Option<String>,
}
