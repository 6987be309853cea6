//! Whether staff can be reached.

use super::{Finding, Level};
use crate::status::warnings;
use tipring_connect::Letter;
use tipring_runner::Office;
use tipring_store::Notice;

const CHECK: &str = "staff";

/// The mail server is logged in to, and nothing is sent.
pub(super) async fn check(office: &Office) -> anyhow::Result<Vec<Finding>> {
    let (store, settings) = (&office.store, &office.settings);
    let finding = |warning: warnings::Warning| Finding {
        check: match warning.about {
            warnings::About::Country => "country",
            _ => CHECK,
        },
        level: if warning.is_fault {
            Level::Fault
        } else {
            Level::Warning
        },
        text: warning.text,
    };
    let mut findings = Vec::from_iter(warnings::of(store, settings)?.into_iter().map(finding));
    let mut people = settings.site.directory.people().iter();
    let addressed = Notice {
        person: people.find(|it| it.email.is_some()).map(|it| it.id),
        ..Notice::default()
    };
    let (via, mail) = (
        Letter::of(store, &addressed)?.and_then(|it| it.via),
        store.mail_connections()?,
    );
    if let Some(via) = via.filter(|via| mail.contains(via)) {
        findings.push(match office.connect.probe(&via, None).await {
            Ok(_) => Finding::fine(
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
