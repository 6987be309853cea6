//! Connections to outside services: HTTP requests and MCP tools that a call waits for, and the outbox for the rest.

mod attempt;
mod chat_notice;
mod circuit_breaker;
mod connection_checks;
mod dispatch;
mod escape;
mod flow_checks;
mod http;
mod mail;
mod mcp;
mod outbox;
mod outgoing;
mod probe;
mod request;
mod sms;
mod staff_mail;
#[cfg(test)]
mod tests;
mod urls;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Notify, oneshot, watch};

use attempt::{Attempt, Cause, Failure, WriteRecord};
pub use circuit_breaker::FAIL_FAST;
pub use connection_checks::{check_secret, check_service, secret_name};
pub use flow_checks::{check_mailbox, check_request, routing_fault};
pub use http::MAX_REPLY_BYTES;
use outgoing::OutgoingItem;
pub use sms::{SmsError, SmsSender};
pub use staff_mail::StaffMail;
use tipring_flow::effect::{EffectResult, HttpRequest, Outgoing, ToolCall};
use tipring_store::{Secret, SendOutcome, Service, Store, StoreError};

/// Why something was not taken for sending, or a connection cannot be used. It quotes no secret.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("{0}")]
    Invalid(String),
    /// A fault in one `field` of a connection. `message` names no flag, for the pages.
    #[error("{command_line_text}")]
    Field {
        field: &'static str,
        message: String,
        command_line_text: String,
    },
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn invalid(why: impl Into<String>) -> ConnectError {
    ConnectError::Invalid(why.into())
}

fn invalid_field(field: &'static str, message: &str, command_line_text: &str) -> ConnectError {
    ConnectError::Field {
        field,
        message: message.to_owned(),
        command_line_text: command_line_text.to_owned(),
    }
}

/// Sends all of a site's outgoing traffic. A clone is cheap, and shares its MCP sessions and circuit breaker.
#[derive(Clone)]
pub struct Connect {
    store: Store,
    /// If set, only loopback is reached, and this says how to reach more.
    loopback_only: Option<&'static str>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// A random id, which tells this process's half-sent items from those that a crash left.
    run: String,
    posted: Notify,
    changed: watch::Sender<()>,
    breaker: circuit_breaker::CircuitBreaker,
    clients: http::Clients,
    servers: mcp::Servers,
    sms_lines: Mutex<BTreeMap<String, Arc<dyn SmsSender>>>,
}

impl Connect {
    /// Opens nothing until it is needed.
    pub fn new(store: Store) -> Connect {
        Connect {
            store,
            loopback_only: None,
            shared: Arc::new(Shared {
                run: random_key(),
                ..Shared::default()
            }),
        }
    }

    /// For rehearsals: any other host fails at once, and so does an MCP program, which could reach one.
    pub fn loopback_only(mut self, advice: &'static str) -> Connect {
        self.loopback_only = Some(advice);
        self
    }

    /// Lets texts go out on a line, which flows may name with `via`.
    pub fn add_sms_sender(&self, line_name: &str, sender: Arc<dyn SmsSender>) {
        lock(&self.shared.sms_lines).insert(line_name.to_owned(), sender);
        self.wake();
    }

    /// Sends a request and waits, for no longer than its time limit.
    pub async fn request(&self, call_id: &str, request: &HttpRequest) -> EffectResult {
        let item = OutgoingItem::request(request);
        self.wait_for(call_id, item, request.timeout_ms).await
    }

    /// Calls an MCP tool and waits, for no longer than its time limit.
    pub async fn call_tool(&self, call_id: &str, call: &ToolCall) -> EffectResult {
        let item = OutgoingItem::tool(call);
        self.wait_for(call_id, item, call.timeout_ms).await
    }

    /// Puts something in the outbox, and returns once it is on the disk.
    pub async fn post(&self, call_id: &str, outgoing: Outgoing) -> Result<(), ConnectError> {
        let row = OutgoingItem::new(&outgoing)?.row(call_id, random_key());
        let shared = self.shared.clone();
        // One step, so that dropping this future cannot leave a stored item unannounced.
        let post = move |store: &Store| store.post(&row).map(|_| shared.posted.notify_one());
        Ok(self.store.run(post).await?)
    }

    /// Call after any change to the connections or the outbox.
    pub fn wake(&self) {
        self.shared.breaker.reset();
        self.shared.changed.send_replace(());
    }

    async fn connection(&self, name: &str) -> Result<(Service, Secret), StoreError> {
        let name = name.to_owned();
        self.store.run(move |store| store.connection(&name)).await
    }

    async fn wait_for(
        &self,
        call_id: &str,
        item: Result<OutgoingItem, ConnectError>,
        timeout_ms: u64,
    ) -> EffectResult {
        let item = match item {
            Ok(item) => item,
            Err(error) => return Failure::from(error).into_reply(),
        };
        let key = random_key();
        let record = WriteRecord::Blocking(item.row(call_id, key.clone()));
        let attempt = Attempt::new(self, call_id, key, record, timeout_ms);
        let (send, receive) = oneshot::channel();
        // In a task of its own, so that a write runs to its end even if the caller hangs up.
        tokio::spawn(self.clone().deliver_and_record(item, attempt, send));
        match tokio::time::timeout(Duration::from_millis(timeout_ms), receive).await {
            Ok(Ok(reply)) => reply,
            _ => Failure::timed_out(Cause::NoReply, timeout_ms).into_reply(),
        }
    }

    async fn deliver_and_record(
        self,
        item: OutgoingItem,
        attempt: Attempt,
        send: oneshot::Sender<EffectResult>,
    ) {
        let result = self.deliver(&item, &attempt).await;
        let unknown = match &result {
            Err(it) if it.cause == Cause::NoReply => Some(it.unknown_note()),
            _ => None,
        };
        let _moved_on = send.send(result.unwrap_or_else(Failure::into_reply));
        let Some(id) = attempt.writing() else { return };
        let settle = move |store: &Store| match unknown {
            Some(note) => store.settle_item(id, SendOutcome::Unknown, Some(&note)),
            None => store.delete_item(id),
        };
        if let Err(error) = self.store.run(settle).await {
            tracing::warn!("cannot record what came of a request: {error}");
        }
    }
}

fn random_key() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
