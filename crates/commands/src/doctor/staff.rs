//! The doctor's check that staff can be reached.

use super::{FindingLevel, Report};
use crate::status::warnings;
use tipring_connect::StaffMail;
use tipring_runner::Services;
use tipring_store::Notice;

const CHECK: &str = "staff";

/// The mail server is logged in to, and nothing is sent.
pub(super) async fn check(services: &Services, report: &mut Report<'_>) -> anyhow::Result<()> {
    let (store, settings) = (&services.store, &services.settings);
    for warning in warnings::all(store, settings)? {
        let check = match warning.about {
            warnings::WarningTopic::Country => "country",
            _ => CHECK,
        };
        match warning.is_fault {
            true => report.add(check, FindingLevel::Fault, warning.text)?,
            false => report.add(check, FindingLevel::Warning, warning.text)?,
        }
    }
    let mut people = settings.site.directory.people().iter();
    let addressed = Notice {
        person: people.find(|it| it.email.is_some()).map(|it| it.id),
        ..Notice::default()
    };
    let mail = store.mail_connections()?;
    let via = StaffMail::of(store, &addressed)?.and_then(|it| it.via);
    let Some(via) = via.filter(|via| mail.contains(via)) else {
        return Ok(());
    };
    let result = match services.connect.probe(&via, None).await {
        Ok(_) => Ok(format!(
            "the mail server of `{via}` took the connection; `tipring notices test` sends a mail"
        )),
        Err(error) => Err(format!(
            "no mail reaches staff ({error}); mend the connection `{via}`"
        )),
    };
    report.result(CHECK, result)
}
