//! Reaches staff in whichever way the site has: email, ringing an extension, or only the console.

use std::collections::HashSet;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::{Alarm, Office};
use tipring_connect::{ConnectError, Letter};
use tipring_site::{OPERATOR, dialable};
use tipring_store::{Notice, Store, StoreError, Told};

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
    /// The desk's extension. Without it, somebody is rung only for what is urgent, or when mail fails.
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
        self.tell(Told::of(notice)).await
    }

    /// As [`Office::tell_staff`], but never relying on the way that the alarm is about.
    pub async fn tell_of_alarm(&self, alarm: &Alarm) -> anyhow::Result<Told> {
        let notice = Notice {
            summary: "The phone system has raised an alarm.".to_owned(),
            details: alarm.text.clone(),
            ..Notice::default()
        };
        let alarm = Some(alarm.key.clone());
        self.tell(Told {
            alarm,
            ..Told::of(notice)
        })
        .await
    }

    async fn tell(&self, mut told: Told) -> anyhow::Result<Told> {
        let Some(letter) = self.letter(told.notice.clone()).await? else {
            return Ok(self.list_notice(told).await?);
        };
        told.email = Some(letter.to.clone());
        // In the outbox, the alarm about mail would be one more of the mails that it is about.
        if !told.is_about_mail() {
            told.extension = self.extension_for(&told, false);
            match self.connect.post_letter(told.clone(), &letter).await {
                Ok(told) => {
                    self.bells.rings.notify_one();
                    return Ok(told);
                }
                // A full or damaged disk is just what staff must hear of. A message waits for the outbox.
                Err(error) => anyhow::ensure!(told.notice.message.is_none(), error),
            }
        }
        let sent = self.mail_now(&mut told, &letter).await;
        match self.list_notice(told.clone()).await {
            Err(_) if sent.is_ok() => Ok(told),
            listed => Ok(listed?),
        }
    }

    /// Tries each way that the site has. The mail is tried before this returns, and the extension is rung once.
    /// Gives the mail's error beside the notice.
    pub async fn test_notice(
        &self,
        person: Option<i64>,
    ) -> anyhow::Result<(Told, Option<ConnectError>)> {
        let notice = Notice {
            summary: "This is a test notice.".to_owned(),
            details: "Messages and alarms will reach you in the same way.".to_owned(),
            person,
            ..Notice::default()
        };
        let letter = self.letter(notice.clone()).await?;
        let mut told = Told {
            is_test: true,
            ..Told::of(Notice {
                urgent: true,
                ..notice
            })
        };
        let failure = match &letter {
            Some(letter) => self.mail_now(&mut told, letter).await.err(),
            None => None,
        };
        Ok((self.list_notice(told).await?, failure))
    }

    /// Rings with each notice whose mail is failing, and moves each ring whose extension has been corrected.
    pub async fn follow_up_notices(&self) -> Result<(), StoreError> {
        let office = self.clone();
        let follow_up = move |store: &Store| {
            for told in store.unreached_notices()? {
                let extension = office.extension_for(&told, true);
                if extension != told.extension {
                    let is_over = told.is_test && told.ring.as_deref() != Some("waiting");
                    store.redirect_ring(told.id, extension.as_deref().filter(|_| !is_over))?;
                    office.bells.rings.notify_one();
                }
            }
            Ok(())
        };
        self.store.run(follow_up).await
    }

    async fn letter(&self, notice: Notice) -> Result<Option<Letter>, StoreError> {
        self.store
            .run(move |store| Letter::of(store, &notice))
            .await
    }

    async fn mail_now(&self, told: &mut Told, letter: &Letter) -> Result<(), ConnectError> {
        let sent = self.connect.send_letter(letter).await;
        told.email = Some(letter.to.clone());
        told.mail = Some(if sent.is_ok() { "sent" } else { "failed" }.to_owned());
        sent
    }

    /// Stores a notice that has no mail still to come.
    async fn list_notice(&self, mut told: Told) -> Result<Told, StoreError> {
        told.extension = self.extension_for(&told, true);
        let told = self
            .store
            .run(move |store| store.save_notice(&told, None))
            .await?;
        self.bells.rings.notify_one();
        Ok(told)
    }

    /// What to ring with a notice, if anything. With `is_due`, mail that has not gone counts as having failed.
    fn extension_for(&self, told: &Told, is_due: bool) -> Option<String> {
        let (directory, urgent) = (&self.settings.site.directory, told.notice.urgent);
        let mail_failed = is_due && told.email.is_some() && !told.is_mailed() && !told.is_test;
        let desk = self.settings.staff.extension.as_deref();
        // An emergency, or mail that fails, rings even at a site that has not asked for rings.
        let is_rung = mail_failed
            || urgent && !told.is_test
            || desk.is_some() && (urgent || told.email.is_none());
        let person = told.notice.person.and_then(|id| directory.person(id));
        // Only what is urgent follows a person to their own number.
        let own = person.and_then(|it| {
            if urgent {
                it.phone()
            } else {
                it.extension.as_deref()
            }
        });
        let operator = || directory.find(OPERATOR).filter(|_| mail_failed)?.phone();
        let extension = own.or(desk).or_else(operator).filter(|_| is_rung)?;
        (!told.is_about_ringing(extension)).then(|| extension.to_owned())
    }
}
