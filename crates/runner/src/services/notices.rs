//! Notifies staff in whichever way the site has: by email, by ringing an extension, or only on the console.

use super::{Alarm, Services};
use tipring_connect::{ConnectError, StaffMail};
use tipring_site::OPERATOR;
use tipring_store::{Notice, NoticeStatus, Store, StoreError};

impl Services {
    /// Mails the notice to its person, or else to the front desk. With no mail, or if it is urgent, an extension is
    /// rung. The console always shows it. Returns once it is on the disk; an error means that nobody will be told.
    pub async fn notify_staff(&self, notice: Notice) -> anyhow::Result<NoticeStatus> {
        self.deliver_notice(NoticeStatus::of(notice)).await
    }

    /// As [`Services::notify_staff`], but never by the channel (mail or a ring) that the alarm says is failing.
    pub async fn notify_alarm(&self, alarm: &Alarm) -> anyhow::Result<NoticeStatus> {
        let notice = Notice {
            summary: "The phone system has raised an alarm.".to_owned(),
            details: alarm.text.clone(),
            ..Notice::default()
        };
        let mut status = NoticeStatus::of(notice);
        status.alarm = Some(alarm.key.clone());
        self.deliver_notice(status).await
    }

    async fn deliver_notice(&self, mut status: NoticeStatus) -> anyhow::Result<NoticeStatus> {
        let Some(mail) = self.email_for(status.notice.clone()).await? else {
            return Ok(self.save_notice(status).await?);
        };
        status.email = Some(mail.to.clone());
        // In the outbox, the alarm about mail would be one more of the mails that it is about.
        if !status.is_about_mail() {
            status.extension = self.extension_for(&status, false);
            match self.connect.post_staff_mail(status.clone(), &mail).await {
                Ok(status) => {
                    self.wakeups.rings.notify_one();
                    return Ok(status);
                }
                // A full or damaged disk is just what staff must hear of. A message waits for the outbox.
                Err(error) => anyhow::ensure!(status.notice.message.is_none(), error),
            }
        }
        let sent = self.mail_now(&mut status, &mail).await;
        match self.save_notice(status.clone()).await {
            Err(_) if sent.is_ok() => Ok(status),
            saved => Ok(saved?),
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
        let mail = self.email_for(notice.clone()).await?;
        let mut status = NoticeStatus::of(notice);
        (status.is_test, status.notice.urgent) = (true, true);
        let failure = match &mail {
            Some(mail) => self.mail_now(&mut status, mail).await.err(),
            None => None,
        };
        Ok((self.save_notice(status).await?, failure))
    }

    /// Falls back to ringing for each notice whose mail is failing, and redirects rings whose extension was corrected.
    pub async fn follow_up_notices(&self) -> Result<(), StoreError> {
        let services = self.clone();
        let follow_up = move |store: &Store| {
            for status in store.unreached_notices()? {
                let extension = services.extension_for(&status, true);
                if extension != status.extension {
                    let is_over = status.is_test && status.ring.as_deref() != Some("waiting");
                    store.redirect_ring(status.id, extension.as_deref().filter(|_| !is_over))?;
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
        status: &mut NoticeStatus,
        mail: &StaffMail,
    ) -> Result<(), ConnectError> {
        let sent = self.connect.send_staff_mail(mail).await;
        status.email = Some(mail.to.clone());
        status.mail = Some(if sent.is_ok() { "sent" } else { "failed" }.to_owned());
        sent
    }

    /// Stores a notice that has no mail still to come.
    async fn save_notice(&self, mut status: NoticeStatus) -> Result<NoticeStatus, StoreError> {
        status.extension = self.extension_for(&status, true);
        let save = move |store: &Store| store.save_notice(&status, None);
        let status = self.store.run(save).await?;
        self.wakeups.rings.notify_one();
        Ok(status)
    }

    /// The extension to ring for a notice, if any. With `is_due`, mail that has not gone counts as having failed.
    fn extension_for(&self, status: &NoticeStatus, is_due: bool) -> Option<String> {
        let (directory, urgent) = (&self.settings.site.directory, status.notice.urgent);
        let mail_failed =
            is_due && status.email.is_some() && !status.is_mailed() && !status.is_test;
        let desk = self.settings.staff.extension.as_deref();
        // An emergency, or mail that fails, rings even at a site that has not asked for rings.
        let is_rung = mail_failed
            || urgent && !status.is_test
            || desk.is_some() && (urgent || status.email.is_none());
        let person = status.notice.person.and_then(|id| directory.person(id));
        // Only what is urgent follows a person to their own number.
        let own = person.and_then(|it| match urgent {
            true => it.phone(),
            false => it.extension.as_deref(),
        });
        let operator = || directory.find(OPERATOR).filter(|_| mail_failed)?.phone();
        let extension = own.or(desk).or_else(operator).filter(|_| is_rung)?;
        (!status.is_about_ringing(extension)).then(|| extension.to_owned())
    }
}
