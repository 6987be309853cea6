//! Tells staff at once of a caller who may need help.

use super::EMERGENCY;
use super::effects::lock;
use super::jobs::Jobs;
use crate::site::ON_CALL;
use crate::store::Notice;

impl Jobs {
    /// `what` is what the caller did. A rehearsal only notes it.
    pub(super) async fn alert(&self, what: &str) {
        let (office, call) = (&self.office, &self.head.id);
        if self.shared.script.is_none() {
            // An alarm is logged, so it holds nothing of the caller's.
            let text = format!("a caller may need help at once; see call {call}");
            office.alarm(&format!("{EMERGENCY} {call}"), text);
            let caller = self.head.caller.as_deref().unwrap_or("withheld");
            let on_call = office.settings.site.directory.find(ON_CALL);
            let notice = Notice {
                summary: "A caller may need help at once.".to_owned(),
                details: format!("The caller {what}.\nCaller ID: {caller}"),
                person: on_call.map(|person| person.id),
                urgent: true,
                call: Some(call.clone()),
                ..Notice::default()
            };
            if let Err(error) = office.tell_staff(notice).await {
                let fault = format!("staff have only the alarm: {error:#}");
                lock(&self.shared.background).faults.push(fault);
            }
        }
        lock(&self.shared.background).note_action(format!("alerted staff: the caller {what}"));
    }
}
