//! The alarm and the notice for a caller who may be in an emergency.

use super::{EMERGENCY, Services};
use tipring_site::ON_CALL;
use tipring_store::{Notice, Store, StoreError};

const SUMMARY: &str = "A caller may need help at once.";

impl Services {
    pub(crate) fn raise_emergency_alarm(&self, call: &str) {
        // An alarm is logged, so it holds nothing of the caller's.
        let text = format!("a caller may need help at once; see call {call}");
        self.raise_alarm(&format!("{EMERGENCY} {call}"), text);
    }

    /// `what` is what the caller did.
    pub(crate) async fn notify_emergency(
        &self,
        call: &str,
        caller: Option<&str>,
        what: &str,
    ) -> anyhow::Result<()> {
        let caller = caller.unwrap_or("withheld");
        let on_call = self.settings.site.directory.find(ON_CALL);
        let notice = Notice {
            summary: SUMMARY.to_owned(),
            details: format!("The caller {what}.\nCaller ID: {caller}"),
            person: on_call.map(|person| person.id),
            urgent: true,
            call: Some(call.to_owned()),
            ..Notice::default()
        };
        self.notify_staff(notice).await.map(drop)
    }

    pub(super) async fn has_notified_emergency(&self, call: &str) -> Result<bool, StoreError> {
        let call = call.to_owned();
        let find = move |store: &Store| store.has_notice(&call, SUMMARY);
        self.store.run(find).await
    }
}
