//! Tells staff at once of a caller who may need help.

use super::EMERGENCY;
use super::effects::lock;
use super::jobs::JobRunner;
use tipring_site::ON_CALL;
use tipring_store::Notice;

impl JobRunner {
    /// `what` is what the caller did.
    pub(super) async fn alert(&self, what: &str) {
        let (services, call) = (&self.services, &self.head.id);
        // A rehearsal has a store of its own, but shares the daemon's alarms.
        if self.shared.script.is_none() {
            // An alarm is logged, so it holds nothing of the caller's.
            let text = format!("a caller may need help at once; see call {call}");
            services.raise_alarm(&format!("{EMERGENCY} {call}"), text);
        }
        let caller = self.head.caller.as_deref().unwrap_or("withheld");
        let on_call = services.settings.site.directory.find(ON_CALL);
        let notice = Notice {
            summary: "A caller may need help at once.".to_owned(),
            details: format!("The caller {what}.\nCaller ID: {caller}"),
            person: on_call.map(|person| person.id),
            urgent: true,
            call: Some(call.clone()),
            ..Notice::default()
        };
        let told = services.notify_staff(notice).await;
        let mut record = lock(&self.shared.background);
        record.log_action(format!("alerted staff: the caller {what}"));
        record.faults.extend(
            told.err()
                .map(|error| format!("staff have only the alarm: {error:#}")),
        );
    }
}
