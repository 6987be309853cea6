//! The outside world: requests and tools that a call waits for, and the outbox for the rest.

mod address;
mod attempt;
mod breaker;
mod escape;
mod fitness;
mod http;
mod item;
mod letter;
mod mail;
mod mcp;
mod notice;
mod outbox;
mod probe;
mod request;
mod route;
mod sms;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Notify, oneshot, watch};

use attempt::{Attempt, Cause, Failure, Journal};
pub use breaker::FAIL_FAST;
pub use fitness::{carrier_fault, check_mailbox, check_request};
pub use http::MAX_REPLY_BYTES;
use item::Item;
pub use letter::Letter;
pub use route::{check_secret, check_service, secret_name};
pub use sms::{SmsError, SmsSender};
use tipring_flow::effect::{Outgoing, Reply, Request, ToolCall};
use tipring_store::{Fate, Store, StoreError};

/// Why something was not taken for sending, or a connection cannot be used. It quotes no secret.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn invalid(why: impl Into<String>) -> ConnectError {
    ConnectError::Invalid(why.into())
}

/// A site's way out. A clone is cheap, and shares its warm servers and its knowledge of dead hosts.
#[derive(Clone)]
pub struct Connect {
    store: Store,
    loopback_only: bool,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// Tells this process's half-sent items from those that a crash left.
    run: String,
    posted: Notify,
    changed: watch::Sender<()>,
    breaker: breaker::Breaker,
    clients: http::Clients,
    servers: mcp::Servers,
    sms_lines: Mutex<BTreeMap<String, Arc<dyn SmsSender>>>,
}

impl Connect {
    /// Opens nothing until it is needed.
    pub fn new(store: Store) -> Connect {
        Connect {
            store,
            loopback_only: false,
            shared: Arc::new(Shared {
                run: random_key(),
                ..Shared::default()
            }),
        }
    }

    /// For rehearsals: any other host fails at once, and so does an MCP program, which could reach one.
    pub fn loopback_only(self) -> Connect {
        Connect {
            loopback_only: true,
            ..self
        }
    }

    /// Lets texts go out on a line, which flows may name with `via`.
    pub fn add_sms_sender(&self, line_name: &str, sender: Arc<dyn SmsSender>) {
        lock(&self.shared.sms_lines).insert(line_name.to_owned(), sender);
        self.wake();
    }

    /// Sends a request and waits, for no longer than its time limit.
    pub async fn request(&self, call_id: &str, request: &Request) -> Reply {
        let item = Item::request(request);
        self.wait_for(call_id, item, request.timeout_ms).await
    }

    /// Calls an MCP tool and waits, for no longer than its time limit.
    pub async fn call_tool(&self, call_id: &str, call: &ToolCall) -> Reply {
        let item = Item::tool(call);
        self.wait_for(call_id, item, call.timeout_ms).await
    }

    /// Puts something in the outbox, and returns once it is on the disk.
    pub async fn post(&self, call_id: &str, outgoing: Outgoing) -> Result<(), ConnectError> {
        let row = Item::new(&outgoing)?.row(call_id, random_key());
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

    async fn wait_for(
        &self,
        call_id: &str,
        item: Result<Item, ConnectError>,
        timeout_ms: u64,
    ) -> Reply {
        let item = match item {
            Ok(item) => item,
            Err(error) => return Failure::from(error).into_reply(),
        };
        let key = random_key();
        let journal = Journal::Waited(item.row(call_id, key.clone()));
        let attempt = Attempt::new(self, call_id, key, journal, timeout_ms);
        let (send, receive) = oneshot::channel();
        // In a task of its own, so that a write is seen through even if the caller hangs up.
        tokio::spawn(self.clone().see_through(item, attempt, send));
        match tokio::time::timeout(Duration::from_millis(timeout_ms), receive).await {
            Ok(Ok(reply)) => reply,
            _ => Failure::timed_out(Cause::Cut, timeout_ms).into_reply(),
        }
    }

    async fn see_through(self, item: Item, attempt: Attempt, send: oneshot::Sender<Reply>) {
        let result = self.deliver(&item, &attempt).await;
        let cut = result.as_ref().err().filter(|it| it.cause == Cause::Cut);
        let unknown = cut.map(Failure::unknown_note);
        let _moved_on = send.send(result.unwrap_or_else(Failure::into_reply));
        let Some(id) = attempt.writing() else { return };
        let settle = move |store: &Store| match unknown {
            Some(note) => store.settle_item(id, Fate::Unknown, Some(&note)),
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
