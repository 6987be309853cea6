//! The keys of the verbs that reach outside the call: HTTP, tools, SMS, email, tables, approvals and other flows.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Assignments, Fields, Say};
use crate::effect::Method;
use crate::scalars::{Name, Span};
use crate::template::{Data, Template, Text};
use crate::yaml::Shorthand;

/// Templates by name, in the order written.
pub type Pairs = IndexMap<String, Template>;

/// Makes an HTTP request.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// With `via`, it may be a path under the connection's address.
    pub url: Template,
    /// By default GET, or POST if there is a body.
    pub method: Option<Method>,
    #[serde(default)]
    pub headers: Pairs,
    #[serde(default)]
    pub query: Pairs,
    pub json: Option<Data>,
    pub form: Option<Pairs>,
    pub body: Option<Template>,
    /// The connection whose address and credentials it uses.
    pub via: Option<String>,
    /// It changes nothing although it is not a GET, so it is safe to repeat.
    #[serde(default)]
    pub read_only: bool,
    /// Sets this variable to the reply, and others with `_status` and `_error` after its name.
    pub into: Option<Name>,
    /// With false, it goes to the outbox and the flow moves on.
    pub wait: Option<bool>,
    /// 10s by default.
    pub timeout: Option<Span>,
    /// Said while it is waited for.
    pub filler: Option<Shorthand<Say>>,
}

impl Request {
    pub(crate) fn templates(&self) -> Vec<&Template> {
        let pairs = self
            .headers
            .values()
            .chain(self.query.values())
            .chain(self.form.iter().flat_map(Pairs::values));
        [&self.url]
            .into_iter()
            .chain(pairs)
            .chain(&self.body)
            .chain(self.json.iter().flat_map(Data::templates))
            .collect()
    }
}

/// A request with a name, which `tool` nodes make. Its templates read its parameters as variables.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    /// The parameters that must be given.
    #[serde(default)]
    pub needs: Vec<Name>,
    /// Those that may be. A key of the query or of the JSON is left out when its value is unset.
    #[serde(default)]
    pub takes: Vec<Name>,
    pub request: Request,
}

/// Uses a named request, or with `mcp` a tool on an MCP server.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    /// Parameters, with their values.
    #[serde(default)]
    pub with: Assignments,
    /// Parameters that are taken from what the caller has said.
    #[serde(default)]
    pub fill: Fields,
    pub via: Option<String>,
    pub into: Option<Name>,
    pub wait: Option<bool>,
    pub timeout: Option<Span>,
    pub filler: Option<Shorthand<Say>>,
}

/// Sends a text message through the outbox.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sms {
    pub text: Text,
    /// By default, the caller.
    pub to: Option<Template>,
    /// By default, the connection's own number.
    pub from: Option<String>,
    pub via: Option<String>,
}

/// Sends an email through the outbox.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Email {
    #[schemars(with = "crate::yaml::OneOrMany<Template>")]
    pub to: Vec<Template>,
    pub subject: Text,
    pub text: Text,
    pub via: Option<String>,
}

/// Posts to Slack, Teams or a webhook through the outbox.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Notify {
    pub text: Text,
    #[serde(default)]
    pub fields: Assignments,
    pub via: Option<String>,
}

/// Finds rows in one of the site's tables.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lookup {
    pub table: String,
    /// Columns, with the values that they must have.
    #[serde(default, rename = "where")]
    pub filter: Pairs,
    /// Sets this variable to the first row, and one with `_rows` after its name to all of them.
    pub into: Name,
}

/// Changes the rows that match, or else adds one.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Write {
    pub table: String,
    #[serde(default, rename = "where")]
    pub filter: Pairs,
    pub values: Pairs,
}

/// Holds the call until a member of staff decides.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Approve {
    /// What staff are asked.
    pub question: Text,
    /// 2m by default.
    pub timeout: Option<Span>,
    pub filler: Option<Shorthand<Say>>,
}

/// Starts another flow in the background, with no caller.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    pub flow: String,
    /// Variables for it, beside a copy of the call's own.
    #[serde(default)]
    pub with: Assignments,
}
