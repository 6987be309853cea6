//! Raises an alarm and notifies staff at once when a caller may be in an emergency.

use super::JobRunner;
use crate::{EMERGENCY, lock};
use tipring_site::ON_CALL;
use tipring_store::Notice;

impl JobRunner {
    /// `what` is what the caller did.
    pub(super) async fn alert(&self, what: &str) {
        let (services, call) = (&self.services, &self.head.id);
        // A simulated call raises no alarm.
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
        let notified = services.notify_staff(notice).await;
        lock(&self.shared.background).log_action(format!("alerted staff: the caller {what}"));
        if let Err(error) = notified {
            self.log_fault(format!("staff have only the alarm: {error:#}"));
        }
    }
}
