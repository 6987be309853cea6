//! Reaches staff in whichever way the site has: email, ringing an extension, or only the console.

use std::collections::HashSet;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::Office;
use crate::connect::Letter;
use crate::site::dialable;
use crate::store::{Notice, Service, Told};

/// How staff learn of messages and alarms.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Staff {
    /// The desk's address, for what is for nobody who has one.
    pub email: Option<String>,
    /// The email connection. By default, the first.
    pub via: Option<String>,
    /// Mail holds none of a caller's words, name or number.
    pub bare: bool,
    /// The desk's extension. Without it, only a person whom something urgent is for is rung.
    pub extension: Option<String>,
}

impl Staff {
    pub(super) fn check(&self) -> Result<(), String> {
        if let Some(email) = self
            .email
            .as_ref()
            .filter(|it| it.parse::<lettre::Address>().is_err())
        {
            return Err(format!("`{email}` is not an email address"));
        }
        let keys = self.extension.as_deref().map(dialable).transpose();
        keys.map(drop).map_err(|error| error.to_string())
    }
}

/// How calls wake the daemon's own tasks.
#[derive(Default)]
pub struct Bells {
    /// A call has ended, and may have left a message.
    pub messages: Notify,
    pub rings: Notify,
    /// Staff have changed the site by phone.
    pub site: Notify,
    /// The calls under way, whose messages may not be whole.
    pub(super) live: Mutex<HashSet<String>>,
}

impl Office {
    /// Mails the notice to its person, or else to the desk. With no mail, or if it is urgent, an extension is
    /// rung. The console always shows it. Returns once it is on the disk; an error means that nobody will be told.
    pub async fn tell_staff(&self, notice: Notice) -> anyhow::Result<Told> {
        let letter = self.letter(&notice).await?;
        let call = notice.call.clone().unwrap_or_default();
        if let Some(letter) = &letter
            && let Err(error) = self.connect.post_letter(&call, letter).await
        {
            // A full or damaged disk is just what staff must hear of. A message waits for the outbox.
            anyhow::ensure!(notice.message.is_none(), error);
            self.connect.send_letter(letter).await?;
        }
        let rings = letter.is_none() || notice.urgent;
        let (email, unlisted) = (letter.map(|it| it.to), notice.clone());
        match self.list_notice(notice, email.clone(), rings, false).await {
            Err(_) if email.is_some() => {
                let at = format!("{:.0}", self.now().timestamp());
                Ok(Told {
                    id: 0,
                    at,
                    notice: unlisted,
                    email,
                    extension: None,
                    ring: None,
                    tries: 0,
                })
            }
            listed => listed,
        }
    }

    /// Tries each way that the site has. The mail is sent before this returns, and the extension is rung once.
    pub async fn test_notice(&self, person: Option<i64>) -> anyhow::Result<Told> {
        let notice = Notice {
            summary: "This is a test notice.".to_owned(),
            details: "Messages and alarms will reach you in the same way.".to_owned(),
            person,
            urgent: true,
            ..Notice::default()
        };
        let letter = self
            .letter(&Notice {
                urgent: false,
                ..notice.clone()
            })
            .await?;
        match &letter {
            Some(letter) => self.connect.send_letter(letter).await?,
            None => anyhow::ensure!(
                self.settings.staff.email.is_none(),
                "`staff.email` is set, but there is no email connection; add one with `tipring connections add`"
            ),
        }
        self.list_notice(notice, letter.map(|it| it.to), true, true)
            .await
    }

    async fn list_notice(
        &self,
        notice: Notice,
        email: Option<String>,
        rings: bool,
        is_test: bool,
    ) -> anyhow::Result<Told> {
        let person = notice
            .person
            .and_then(|id| self.settings.site.directory.person(id));
        // Only what is urgent follows a person to their own number.
        let own = person.and_then(|it| {
            if notice.urgent {
                it.phone()
            } else {
                it.extension.as_deref()
            }
        });
        let desk = self.settings.staff.extension.as_deref().filter(|_| rings);
        // An emergency rings its person even at a site that has not asked for rings.
        let is_rung = desk.is_some() || notice.urgent && !is_test;
        let extension = own.or(desk).filter(|_| is_rung).map(str::to_owned);
        let add = move |store: &crate::store::Store| {
            store.add_notice(&notice, email.as_deref(), extension.as_deref(), is_test)
        };
        let told = self.store.run(add).await?;
        self.bells.rings.notify_one();
        Ok(told)
    }

    /// `None` if the site has no address for it, or no way to send mail.
    async fn letter(&self, notice: &Notice) -> anyhow::Result<Option<Letter>> {
        let (site, staff) = (&self.settings.site, &self.settings.staff);
        let person = notice.person.and_then(|id| site.directory.person(id));
        let Some(to) = person
            .and_then(|it| it.email.clone())
            .or(staff.email.clone())
        else {
            return Ok(None);
        };
        let connections = self.store.run(|store| store.connections()).await?;
        let first = connections
            .into_iter()
            .find(|it| matches!(it.service, Service::Email(_)));
        let Some(via) = first.map(|first| staff.via.clone().unwrap_or(first.name)) else {
            return Ok(None);
        };
        let mulaw = match notice.message.filter(|_| !staff.bare) {
            Some(id) => self.store.run(move |store| store.message_audio(id)).await?,
            None => Vec::new(),
        };
        let details = match staff.bare && notice.call.is_some() {
            true => "The details are on the console.",
            false => &notice.details,
        };
        let urgency = if notice.urgent { "Urgent: " } else { "" };
        let from = if site.name.is_empty() {
            "tipring"
        } else {
            &site.name
        };
        Ok(Some(Letter {
            to,
            subject: format!("[{from}] {urgency}{}", notice.summary.trim_end_matches('.')),
            text: format!("{}\n\n{details}\n", notice.summary),
            mulaw,
            via,
        }))
    }
}
