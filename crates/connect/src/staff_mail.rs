//! Mail that tipring itself writes to staff. It is composed again for each try, so it follows any correction.

use std::collections::HashMap;

use serde_json::Value;

use super::attempt::{Attempt, Cause, Failure, WriteRecord};
use super::outgoing::{Content, OutgoingItem};
use super::probe::TIMEOUT_MS;
use super::{Connect, ConnectError, random_key};
use tipring_flow::Rendered;
use tipring_flow::effect::Outgoing;
use tipring_store::{Notice, NoticeStatus, Store, StoreError};

/// A notice as a mail to one address.
#[derive(Clone)]
pub struct StaffMail {
    pub to: String,
    subject: String,
    text: String,
    /// The message whose sound is attached.
    sound: Option<i64>,
    /// It may name no connection, or be `None` at a site that has none. The mail then waits for one.
    pub via: Option<String>,
}

impl StaffMail {
    /// Composes the mail from the current settings. `None` if there is no address for it, or the site does not use mail.
    pub fn of(store: &Store, notice: &Notice) -> Result<Option<StaffMail>, StoreError> {
        let settings: HashMap<String, Value> = store.settings()?.into_iter().collect();
        let setting = |key: &str| Some(settings.get(key)?.as_str()?.to_owned());
        let own = match notice.person.map(|id| store.person(id)) {
            None => None,
            Some(Err(error)) if error.is_refusal() => None,
            Some(person) => person?.email,
        };
        let desk = setting("staff.email");
        let via = match setting("staff.via") {
            None => store.mail_connections()?.into_iter().next(),
            named => named,
        };
        let uses_mail = desk.is_some() || via.is_some();
        let Some(to) = own.or(desk).filter(|_| uses_mail) else {
            return Ok(None);
        };
        let is_bare = settings.get("staff.bare") == Some(&Value::Bool(true));
        let details = match is_bare && notice.call.is_some() {
            true => "The details are on the console.",
            false => &notice.details,
        };
        let urgency = if notice.urgent { "Urgent: " } else { "" };
        let from = setting("site.name").filter(|name| !name.is_empty());
        let from = from.as_deref().unwrap_or("tipring");
        Ok(Some(StaffMail {
            to,
            subject: format!("[{from}] {urgency}{}", notice.summary.trim_end_matches('.')),
            text: format!("{}\n\n{details}\n", notice.summary),
            sound: notice.message.filter(|_| !is_bare),
            via,
        }))
    }

    /// The mail without its audio, which stays in the inbox until the mail is sent.
    fn item(&self) -> Result<OutgoingItem, ConnectError> {
        OutgoingItem::new(&Outgoing::Email {
            to: vec![Rendered::fixed(&self.to)],
            subject: Rendered::fixed(&self.subject),
            text: Rendered::fixed(&self.text),
            via: self.via.clone(),
        })
    }
}

/// The mail of a stored notice, ready to send. The outbox and the notice then show its present address.
pub(super) fn current_staff_mail(store: &Store, id: i64) -> Result<OutgoingItem, Failure> {
    let unreadable = |error| Failure::of_store(error, Cause::Refused);
    let notice = store.notice(id).map_err(unreadable)?.notice;
    let staff_mail = StaffMail::of(store, &notice).map_err(unreadable)?;
    let why = "there is no longer an address or an email connection for it";
    let staff_mail = staff_mail.ok_or_else(|| Failure::new(Cause::NoConnection, why))?;
    let mut item = staff_mail.item()?;
    let shown = item.row("", String::new()).shown;
    store.readdress_mail(id, &shown).map_err(unreadable)?;
    if let (Content::Email(mail), Some(message)) = (&mut item.content, staff_mail.sound) {
        mail.attach(&store.message_audio(message).map_err(unreadable)?);
    }
    Ok(item)
}

impl Connect {
    /// Stores the notice and puts its mail in the outbox, and returns once both are on the disk.
    pub async fn post_staff_mail(
        &self,
        status: NoticeStatus,
        staff_mail: &StaffMail,
    ) -> Result<NoticeStatus, ConnectError> {
        let call = status.notice.call.as_deref().unwrap_or_default();
        let row = staff_mail.item()?.row(call, random_key());
        let shared = self.shared.clone();
        let post = move |store: &Store| {
            let added = store.save_notice(&status, Some(&row));
            added.inspect(|_| shared.posted.notify_one())
        };
        Ok(self.store.run(post).await?)
    }

    /// Tries once, now, and stores nothing.
    pub async fn send_staff_mail(&self, staff_mail: &StaffMail) -> Result<(), ConnectError> {
        let attempt = Attempt::new(self, "", random_key(), WriteRecord::Probe, TIMEOUT_MS);
        let sent = self.deliver(&staff_mail.item()?, &attempt).await;
        sent.map(drop)
            .map_err(|failure| ConnectError::Failed(failure.reason_with_body()))
    }
}
