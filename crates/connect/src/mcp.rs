//! The MCP client: starts each server once, keeps its session open, and calls its tools.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, CallToolResult, ClientConfig, Implementation, Tool};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{RoleClient, ServiceError, ServiceExt};
use serde_json::{Map, Value};

use super::attempt::{Attempt, Cause, Failure, SendResult};
use super::http::{self, MAX_REPLY_BYTES};
use super::{Connect, escape, invalid, lock, urls};
use tipring_flow::effect::EffectResult;
use tipring_store::{McpServer, Secret, Service, Store};

const START_TIMEOUT_MS: u64 = 60_000;
/// A server that has left this many calls in a row unanswered is started afresh.
const MAX_UNANSWERED: u32 = 3;
/// A program gets no more of the daemon's environment than this.
const INHERITED_ENV: [&str; 7] = ["HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TZ", "USER"];

#[derive(Default)]
pub(super) struct Servers(Mutex<HashMap<String, Arc<Server>>>);

pub(super) struct Server {
    options: McpServer,
    secret: Secret,
    session: tokio::sync::Mutex<Option<Arc<Session>>>,
}

pub(super) struct Session {
    service: RunningService<RoleClient, ClientConfig>,
    pub tools: Vec<Tool>,
    unanswered: AtomicU32,
}

impl Connect {
    /// The server for a connection as it now is. One that was started under other options is dropped.
    pub(super) fn server(
        &self,
        name: &str,
        options: &McpServer,
        secret: &Secret,
    ) -> Result<Arc<Server>, Failure> {
        match (&options.url, self.loopback_only) {
            (Some(url), _) => {
                let url = urls::parse(url)?;
                urls::permit(url.host_str().unwrap_or_default(), self.loopback_only)?;
            }
            (None, Some(advice)) => {
                let why = "a test or chat starts no MCP program, since it could change real data";
                return Err(invalid(format!("{why}; {advice}")).into());
            }
            (None, None) => {}
        }
        let mut servers = lock(&self.shared.servers.0);
        servers.retain(|key, it| key != name || (&it.options, &it.secret) == (options, secret));
        let server = servers.entry(name.to_owned()).or_insert_with(|| {
            Arc::new(Server {
                options: options.clone(),
                secret: secret.clone(),
                session: tokio::sync::Mutex::default(),
            })
        });
        Ok(server.clone())
    }

    /// Starts the site's servers, so that no caller waits for that, and stops those that were removed.
    pub(super) async fn warm_servers(self) {
        let Ok(mut all) = self.store.run(Store::connections).await else {
            return;
        };
        all.retain(|it| matches!(it.service, Service::Mcp(_)));
        lock(&self.shared.servers.0).retain(|name, _| all.iter().any(|it| it.name == *name));
        for name in all.into_iter().map(|it| it.name) {
            if let Ok((Service::Mcp(options), secret)) = self.connection(&name).await
                && let Ok(server) = self.server(&name, &options, &secret)
            {
                let connect = self.clone();
                tokio::spawn(async move {
                    if let Err(failure) = server.session(&connect).await {
                        tracing::warn!("the connection {name} is not ready: {}", failure.why);
                    }
                });
            }
        }
    }
}

impl Server {
    /// The running session. A start goes on even if whoever wanted it stops waiting.
    pub async fn session(self: Arc<Self>, connect: &Connect) -> Result<Arc<Session>, Failure> {
        let connect = connect.clone();
        let task = tokio::spawn(async move {
            let mut slot = self.session.lock().await;
            slot.take_if(|session| {
                session.service.is_transport_closed()
                    || session.unanswered.load(Ordering::Relaxed) >= MAX_UNANSWERED
            });
            if let Some(session) = &*slot {
                return Ok(session.clone());
            }
            let limit = Duration::from_millis(START_TIMEOUT_MS);
            let started = tokio::time::timeout(limit, self.start(&connect)).await;
            let late = |_| Failure::timed_out(Cause::Unreachable, START_TIMEOUT_MS);
            let session = started.map_err(late)?.map_err(|mut failure| {
                if failure.cause == Cause::NoReply {
                    failure.cause = Cause::Unreachable;
                }
                failure
            })?;
            Ok(slot.insert(Arc::new(session)).clone())
        });
        let stopped = |_| Failure::new(Cause::Unreachable, "the MCP client stopped");
        task.await.map_err(stopped)?
    }

    async fn start(&self, connect: &Connect) -> Result<Session, Failure> {
        let mut client = ClientConfig::default();
        client.client_info = Implementation::new("tipring", env!("CARGO_PKG_VERSION"));
        let served = match &self.options.url {
            Some(url) => {
                let clients = &connect.shared.clients;
                let http = clients.get(&urls::parse(url)?, START_TIMEOUT_MS).await?;
                let credential = http::credential(&self.options.auth, &self.secret)?;
                let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                    .custom_headers(credential.into_iter().collect())
                    .max_sse_event_size(MAX_REPLY_BYTES)
                    .max_json_response_size(MAX_REPLY_BYTES);
                let transport = StreamableHttpClientTransport::with_client(http, config);
                client.serve(transport).await
            }
            None => client.serve(self.spawn()?).await,
        };
        let service = served.map_err(|error| match error {
            ClientInitializeError::TransportError { error, .. } if self.options.url.is_some() => {
                self.transport_failure(&error)
            }
            _ => Failure::new(
                Cause::Unreachable,
                "the server ended or did not speak MCP as it started; try it by hand",
            ),
        })?;
        let tools = service.list_all_tools().await;
        Ok(Session {
            tools: tools.map_err(|error| self.failure(error))?,
            service,
            unanswered: AtomicU32::default(),
        })
    }

    fn spawn(&self) -> Result<TokioChildProcess, Failure> {
        let command = self.options.command.split_first();
        let (program, arguments) = command.ok_or_else(|| invalid("no program is named"))?;
        let inherited = INHERITED_ENV.map(|name| std::env::var_os(name).map(|value| (name, value)));
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).env_clear();
        command.envs(inherited.into_iter().flatten());
        command.envs((self.options.secret_env.as_ref()).map(|name| (name, &self.secret.0)));
        // What a server logs may repeat its arguments, secrets included.
        let spawned = TokioChildProcess::builder(command)
            .stderr(Stdio::null())
            .max_line_length(MAX_REPLY_BYTES)
            .spawn();
        let failed =
            |error| Failure::new(Cause::Unreachable, format!("cannot run {program}: {error}"));
        Ok(spawned.map_err(failed)?.0)
    }

    /// Calls a tool. It counts as a write unless its server marks it read-only.
    pub async fn call(
        self: Arc<Self>,
        connect: &Connect,
        attempt: &Attempt,
        tool: &str,
        arguments: &Map<String, Value>,
    ) -> SendResult {
        let session = self.clone().session(connect);
        let session = attempt.within(Cause::Unreachable, session).await??;
        let listed = session.tools.iter().find(|it| it.name == tool);
        if listed.and_then(|it| it.annotations.as_ref()?.read_only_hint) != Some(true) {
            attempt.begin_write().await?;
        }
        let mut call =
            CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments.clone());
        let key = "tipring/idempotency-key".to_owned();
        call.meta = Some(Map::from_iter([(key, attempt.key.clone().into())]).into());
        let called = attempt
            .within(Cause::NoReply, session.service.call_tool(call))
            .await;
        let result = called.and_then(|called| called.map_err(|error| self.failure(error)));
        match result.as_ref().map_err(|failure| failure.cause) {
            Err(Cause::NoReply | Cause::Unreachable) => {
                _ = session.unanswered.fetch_add(1, Ordering::Relaxed)
            }
            _ => session.unanswered.store(0, Ordering::Relaxed),
        }
        let result = result?;
        let body = self.body(&result);
        match result.is_error {
            Some(true) => Err(
                Failure::new(Cause::Refused, format!("the tool `{tool}` failed")).with_body(body),
            ),
            _ => Ok(EffectResult {
                body,
                ..EffectResult::default()
            }),
        }
    }

    /// The structured result if there is one, and otherwise the text.
    fn body(&self, result: &CallToolResult) -> Value {
        let text = match &result.structured_content {
            Some(structured) => structured.to_string(),
            None => {
                let texts = result.content.iter().filter_map(|block| block.as_text());
                texts
                    .map(|it| it.text.as_str())
                    .collect::<Vec<_>>()
                    .join("\n")
            }
        };
        http::parse_body(&escape::scrub(&text, &self.secret.0))
    }

    fn failure(&self, error: ServiceError) -> Failure {
        match error {
            ServiceError::McpError(error) => {
                let why = format!("the MCP server refused, with error {}", error.code.0);
                Failure::new(Cause::Refused, why)
                    .with_body(escape::scrub(&error.message, &self.secret.0))
            }
            ServiceError::TransportSend(error) => self.transport_failure(&error),
            ServiceError::ResponseTooLarge { .. } => {
                Failure::new(Cause::NoReply, http::too_large())
            }
            _ => Failure::new(Cause::NoReply, "the MCP server gave no usable reply"),
        }
    }

    fn transport_failure(&self, error: &DynamicTransportError) -> Failure {
        use StreamableHttpError as Http;
        let url = self
            .options
            .url
            .as_deref()
            .and_then(|url| urls::parse(url).ok());
        match (error.error.downcast_ref::<Http<reqwest::Error>>(), url) {
            (Some(Http::Client(error)), Some(url)) => http::no_reply(&url, error),
            (Some(Http::HttpStatus(it)), _) => {
                Failure::of_status(it.status, it.retry_after.as_deref())
            }
            (Some(Http::AuthRequired(_)), _) => Failure::of_status(401, None),
            (Some(Http::InsufficientScope(_)), _) => Failure::of_status(403, None),
            (Some(Http::ResponseBodyTooLarge { .. }), _) => {
                Failure::new(Cause::NoReply, http::too_large())
            }
            (Some(Http::UnexpectedServerResponse(said)), _) => {
                Failure::new(Cause::Refused, "the server did not take it as MCP")
                    .with_body(escape::scrub(said, &self.secret.0))
            }
            _ => Failure::new(Cause::NoReply, "the link to the MCP server broke"),
        }
    }
}
