//! Stores the site's connections (mail, SMS, HTTP, MCP, webhooks), with their secrets encrypted.

use std::fmt;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Store, StoreError, advised, from_json, to_json};
use tipring_flow::MASK;

const MAX_NAME_BYTES: usize = 64;

/// A service under the name by which flows know it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Connection {
    pub name: String,
    #[serde(flatten)]
    pub service: Service,
}

/// A connection's password, token or webhook address. It is empty if none is needed.
#[derive(Clone, Default, PartialEq)]
pub struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// All of a connection that is not secret. These are also the options of `connections add`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Subcommand, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Service {
    /// An SMTP server. With --user, the secret is the password
    Email(Smtp),
    /// Texts through Twilio. The secret is the auth token
    Twilio {
        /// The account SID
        #[arg(long)]
        account: String,
        /// The sender's number, or a messaging service SID
        #[arg(long)]
        from: String,
        #[arg(long, default_value = "https://api.twilio.com")]
        url: String,
    },
    /// Texts through any HTTP gateway. Templates may use to, from, text, id and secret
    Sms(Gateway),
    /// A Slack channel. The secret is its incoming webhook's address
    Slack,
    /// A Teams channel. The secret is its workflow's address
    Teams,
    /// Notices posted as JSON. The secret is the address
    Webhook,
    /// An HTTP API, for requests that name it with `via`
    Http {
        /// The base address. Credentials go to no other scheme, host or port
        #[arg(long)]
        url: String,
        #[command(flatten)]
        #[serde(flatten)]
        auth: Auth,
    },
    /// An MCP server, by address or as a program to run
    Mcp(McpServer),
    /// A bare user name, as for a SIP account. The secret is the password
    Login {
        #[arg(long)]
        user: String,
    },
}

/// How to reach a mail server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Args, JsonSchema)]
pub struct Smtp {
    #[arg(long)]
    pub host: String,
    /// [default: 587 for starttls, 465 for tls, 25 for none]
    #[arg(long)]
    pub port: Option<u16>,
    /// [default: tls on port 465, else none on loopback, else starttls]
    #[arg(long)]
    pub security: Option<Security>,
    /// The sender, such as "Front desk <desk@example.com>"
    #[arg(long)]
    pub from: String,
    #[arg(long)]
    pub user: Option<String>,
    /// A certificate to trust besides the system's
    #[arg(long, value_name = "FILE.pem")]
    pub ca_file: Option<PathBuf>,
}

/// How mail is protected on its way to the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Security {
    Starttls,
    Tls,
    None,
}

/// The request that makes a gateway send a text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Args, JsonSchema)]
pub struct Gateway {
    /// A template, such as 'https://sms.example.com/send?to={{ to }}&text={{ text }}'
    #[arg(long)]
    pub url: String,
    /// A template for a JSON, XML or form body to post. Without it, the request is a GET
    #[arg(long)]
    pub body: Option<String>,
    /// The sender, where a flow names none
    #[arg(long)]
    pub from: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub auth: Auth,
}

/// Where an MCP server is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Args, JsonSchema)]
pub struct McpServer {
    /// Its streamable HTTP address
    #[arg(long, required_unless_present = "command", conflicts_with_all = ["command", "query"])]
    pub url: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub auth: Auth,
    /// Give the program the secret in this environment variable
    #[arg(long, value_name = "NAME", conflicts_with = "url")]
    pub secret_env: Option<String>,
    /// The program and its arguments, for stdio
    #[arg(last = true, conflicts_with = "Auth")]
    pub command: Vec<String>,
}

/// Where the secret goes in a request. At most one is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Args, JsonSchema)]
#[group(multiple = false)]
pub struct Auth {
    /// Send the secret as a bearer token
    #[arg(long)]
    pub bearer: bool,
    /// Send the secret as this user's password (HTTP Basic)
    #[arg(long)]
    pub user: Option<String>,
    /// Send the secret in this header
    #[arg(long, value_name = "NAME")]
    pub header: Option<String>,
    /// Send the secret in this query parameter
    #[arg(long, value_name = "NAME")]
    pub query: Option<String>,
}

impl Store {
    /// Every connection, by name. It needs no key.
    pub fn connections(&self) -> Result<Vec<Connection>, StoreError> {
        let sql = "SELECT name, service FROM connections ORDER BY name";
        let rows: Vec<(String, String)> = self.settings.tuples(sql, [])?;
        let read = |(name, service): (String, String)| {
            let service = from_json(service.as_bytes())?;
            Ok(Connection { name, service })
        };
        rows.into_iter().map(read).collect()
    }

    /// The names of those that can send mail, in order.
    pub fn mail_connections(&self) -> Result<Vec<String>, StoreError> {
        let all = self.connections()?.into_iter();
        let mail = all.filter(|it| matches!(it.service, Service::Email(_)));
        Ok(mail.map(|it| it.name).collect())
    }

    /// One connection, with its secret unsealed.
    pub fn connection(&self, name: &str) -> Result<(Service, Secret), StoreError> {
        let sql = "SELECT service, secret FROM connections WHERE name = ?";
        let mut rows: Vec<(String, Option<Vec<u8>>)> = self.settings.tuples(sql, [name])?;
        let (service, sealed) = rows.pop().ok_or_else(|| no_connection(name))?;
        let secret = sealed.map(|sealed| self.unseal(&sealed)).transpose()?;
        let secret = String::from_utf8_lossy(&secret.unwrap_or_default()).into_owned();
        Ok((from_json(service.as_bytes())?, Secret(secret)))
    }

    /// Adds a connection, or replaces the one of that name.
    pub fn save_connection(
        &self,
        name: &str,
        service: &Service,
        secret: &Secret,
    ) -> Result<(), StoreError> {
        let plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        if name.is_empty() || name.len() > MAX_NAME_BYTES || !name.chars().all(plain) {
            return Err(StoreError::Refused(format!(
                "a connection's name is up to {MAX_NAME_BYTES} letters, digits, `-`, `_` and `.`"
            )));
        }
        let sealed = (!secret.0.is_empty()).then(|| self.seal(secret.0.as_bytes()));
        let row = (name, to_json(service)?, sealed.transpose()?);
        self.settings
            .execute("REPLACE INTO connections VALUES (?, ?, ?)", row)
            .map(drop)
    }

    /// Erases a connection and its secret.
    pub fn remove_connection(&self, name: &str) -> Result<(), StoreError> {
        let sql = "DELETE FROM connections WHERE name = ?";
        match self.settings.execute(sql, [name])? {
            0 => Err(no_connection(name)),
            _ => Ok(()),
        }
    }
}

fn no_connection(name: &str) -> StoreError {
    advised(
        format!("there is no connection `{name}`"),
        "add it with `tipring connections add`",
    )
}
