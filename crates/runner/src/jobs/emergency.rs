//! Alerts staff during a call whose caller may be in an emergency.

use super::JobRunner;
use crate::lock;

impl JobRunner {
    /// `what` is what the caller did.
    pub(super) async fn alert(&self, what: &str) {
        let (services, call) = (&self.services, &self.head.id);
        // A simulated call raises no alarm.
        if self.shared.script.is_none() {
            services.raise_emergency_alarm(call);
        }
        let caller = self.head.caller.as_deref();
        let notified = services.notify_emergency(call, caller, what).await;
        lock(&self.shared.background).log_action(format!("alerted staff: the caller {what}"));
        if let Err(error) = notified {
            self.log_fault(format!("staff have only the alarm: {error:#}"));
        }
    }
}
