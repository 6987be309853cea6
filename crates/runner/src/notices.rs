//! Reaches staff in whichever way the site has: email, ringing an extension, or only the console.

use std::collections::HashSet;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::{Alarm, Services};
use tipring_connect::{ConnectError, StaffMail};
use tipring_site::{OPERATOR, dialable};
use tipring_store::{Notice, NoticeStatus, Store, StoreError};

/// How staff learn of messages and alarms.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StaffSettings {
    /// The desk's address, for what is for nobody who has one.
    pub email: Option<String>,
    /// The email connection. By default, the first.
    pub via: Option<String>,
    /// Mail holds none of a caller's words, name or number.
    pub bare: bool,
    /// The desk's extension. Without it, somebody is rung only for what is urgent, or when mail fails.
    pub extension: Option<String>,
}

impl StaffSettings {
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
pub struct Wakeups {
    /// A call has ended, and may have left a message.
    pub messages: Notify,
    pub rings: Notify,
    /// Staff have changed the site by phone.
    pub site: Notify,
    /// The calls under way, whose messages may not be whole.
    pub(super) live: Mutex<HashSet<String>>,
}

impl Services {
    /// Mails the notice to its person, or else to the desk. With no mail, or if it is urgent, an extension is
    /// rung. The console always shows it. Returns once it is on the disk; an error means that nobody will be told.
    pub async fn notify_staff(&self, notice: Notice) -> anyhow::Result<NoticeStatus> {
        self.deliver_notice(NoticeStatus::of(notice)).await
    }

    /// As [`Services::notify_staff`], but never relying on the way that the alarm is about.
    pub async fn notify_alarm(&self, alarm: &Alarm) -> anyhow::Result<NoticeStatus> {
        let notice = Notice {
            summary: "The phone system has raised an alarm.".to_owned(),
            details: alarm.text.clone(),
            ..Notice::default()
        };
        let alarm = Some(alarm.key.clone());
        self.deliver_notice(NoticeStatus {
            alarm,
            ..NoticeStatus::of(notice)
        })
        .await
    }

    async fn deliver_notice(&self, mut told: NoticeStatus) -> anyhow::Result<NoticeStatus> {
        let Some(letter) = self.email_for(told.notice.clone()).await? else {
            return Ok(self.save_notice(told).await?);
        };
        told.email = Some(letter.to.clone());
        // In the outbox, the alarm about mail would be one more of the mails that it is about.
        if !told.is_about_mail() {
            told.extension = self.extension_for(&told, false);
            match self.connect.post_staff_mail(told.clone(), &letter).await {
                Ok(told) => {
                    self.wakeups.rings.notify_one();
                    return Ok(told);
                }
                // A full or damaged disk is just what staff must hear of. A message waits for the outbox.
                Err(error) => anyhow::ensure!(told.notice.message.is_none(), error),
            }
        }
        let sent = self.mail_now(&mut told, &letter).await;
        match self.save_notice(told.clone()).await {
            Err(_) if sent.is_ok() => Ok(told),
            listed => Ok(listed?),
        }
    }

    /// Tries each way that the site has. The mail is tried before this returns, and the extension is rung once.
    /// Gives the mail's error beside the notice.
    pub async fn test_notice(
        &self,
        person: Option<i64>,
    ) -> anyhow::Result<(NoticeStatus, Option<ConnectError>)> {
        let notice = Notice {
            summary: "This is a test notice.".to_owned(),
            details: "Messages and alarms will reach you in the same way.".to_owned(),
            person,
            ..Notice::default()
        };
        let letter = self.email_for(notice.clone()).await?;
        let mut told = NoticeStatus {
            is_test: true,
            ..NoticeStatus::of(Notice {
                urgent: true,
                ..notice
            })
        };
        let failure = match &letter {
            Some(letter) => self.mail_now(&mut told, letter).await.err(),
            None => None,
        };
        Ok((self.save_notice(told).await?, failure))
    }

    /// Rings with each notice whose mail is failing, and moves each ring whose extension has been corrected.
    pub async fn follow_up_notices(&self) -> Result<(), StoreError> {
        let services = self.clone();
        let follow_up = move |store: &Store| {
            for told in store.unreached_notices()? {
                let extension = services.extension_for(&told, true);
                if extension != told.extension {
                    let is_over = told.is_test && told.ring.as_deref() != Some("waiting");
                    store.redirect_ring(told.id, extension.as_deref().filter(|_| !is_over))?;
                    services.wakeups.rings.notify_one();
                }
            }
            Ok(())
        };
        self.store.run(follow_up).await
    }

    async fn email_for(&self, notice: Notice) -> Result<Option<StaffMail>, StoreError> {
        self.store
            .run(move |store| StaffMail::of(store, &notice))
            .await
    }

    async fn mail_now(
        &self,
        told: &mut NoticeStatus,
        letter: &StaffMail,
    ) -> Result<(), ConnectError> {
        let sent = self.connect.send_staff_mail(letter).await;
        told.email = Some(letter.to.clone());
        told.mail = Some(if sent.is_ok() { "sent" } else { "failed" }.to_owned());
        sent
    }

    /// Stores a notice that has no mail still to come.
    async fn save_notice(&self, mut told: NoticeStatus) -> Result<NoticeStatus, StoreError> {
        told.extension = self.extension_for(&told, true);
        let told = self
            .store
            .run(move |store| store.save_notice(&told, None))
            .await?;
        self.wakeups.rings.notify_one();
        Ok(told)
    }

    /// What to ring with a notice, if anything. With `is_due`, mail that has not gone counts as having failed.
    fn extension_for(&self, told: &NoticeStatus, is_due: bool) -> Option<String> {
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
