//! Whether staff can be reached.

use super::{Finding, FindingLevel};
use crate::status::warnings;
use tipring_connect::StaffMail;
use tipring_runner::Services;
use tipring_store::Notice;

const CHECK: &str = "staff";

/// The mail server is logged in to, and nothing is sent.
pub(super) async fn check(services: &Services) -> anyhow::Result<Vec<Finding>> {
    let (store, settings) = (&services.store, &services.settings);
    let finding = |warning: warnings::SetupWarning| Finding {
        check: match warning.about {
            warnings::WarningTopic::Country => "country",
            _ => CHECK,
        },
        level: if warning.is_fault {
            FindingLevel::Fault
        } else {
            FindingLevel::Warning
        },
        text: warning.text,
    };
    let mut findings = Vec::from_iter(warnings::all(store, settings)?.into_iter().map(finding));
    let mut people = settings.site.directory.people().iter();
    let addressed = Notice {
        person: people.find(|it| it.email.is_some()).map(|it| it.id),
        ..Notice::default()
    };
    let (via, mail) = (
        StaffMail::of(store, &addressed)?.and_then(|it| it.via),
        store.mail_connections()?,
    );
    if let Some(via) = via.filter(|via| mail.contains(via)) {
        findings.push(match services.connect.probe(&via, None).await {
            Ok(_) => Finding::ok(
                CHECK,
                format_args!("the mail server of `{via}` took the connection; `tipring notices test` sends a mail"),
            ),
            Err(error) => Finding::fault(
                CHECK,
                format_args!("no mail reaches staff ({error}); mend the connection `{via}`"),
            ),
        });
    }
    Ok(findings)
}
