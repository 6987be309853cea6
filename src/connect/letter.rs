//! Mail that tipring itself writes to staff.

use super::attempt::{Attempt, Journal};
use super::item::{Content, Item};
use super::probe::TIMEOUT_MS;
use super::{Connect, ConnectError, random_key};
use crate::flow::Rendered;
use crate::flow::effect::Outgoing;

/// A mail to one address.
pub struct Letter {
    pub to: String,
    pub subject: String,
    pub text: String,
    /// Sound to attach, as mu-law.
    pub mulaw: Vec<u8>,
    pub via: String,
}

impl Letter {
    fn item(&self) -> Result<Item, ConnectError> {
        let mut item = Item::new(&Outgoing::Email {
            to: vec![Rendered::fixed(&self.to)],
            subject: Rendered::fixed(&self.subject),
            text: Rendered::fixed(&self.text),
            via: Some(self.via.clone()),
        })?;
        if let Content::Email(mail) = &mut item.content {
            mail.attach(&self.mulaw);
        }
        Ok(item)
    }
}

impl Connect {
    /// Puts it in the outbox, and returns once it is on the disk.
    pub async fn post_letter(&self, call_id: &str, letter: &Letter) -> Result<(), ConnectError> {
        self.post_item(call_id, letter.item()?).await
    }

    /// Tries once, now, and stores nothing.
    pub async fn send_letter(&self, letter: &Letter) -> Result<(), ConnectError> {
        let attempt = Attempt::new(self, "", random_key(), Journal::Probe, TIMEOUT_MS);
        let sent = self.deliver(&letter.item()?, &attempt).await;
        sent.map(drop)
            .map_err(|failure| ConnectError::Failed(failure.quoting()))
    }
}
