//! Stores a call's request as it grows, and hands it to staff when the call ends.

use super::effects::lock;
use super::jobs::{JobRunner, addressee, mulaw};
use tipring_flow::CallerRequest;
use tipring_store::{NewCallerRequest, Notice, RequestPart, Store};

/// A call whose messages staff do not have yet. A daemon that is killed leaves them to the next.
pub(super) struct OpenCall {
    pub jobs: JobRunner,
    request: Option<CallerRequest>,
    /// `request`, with all that its words tell.
    stored: Option<NewCallerRequest>,
    is_closed: bool,
}

impl OpenCall {
    pub fn begin(jobs: JobRunner) -> OpenCall {
        lock(&jobs.services.wakeups.live).insert(jobs.head.id.clone());
        OpenCall {
            jobs,
            request: None,
            stored: None,
            is_closed: false,
        }
    }

    pub async fn update(&mut self, request: Option<CallerRequest>) {
        if request == self.request {
            return;
        }
        self.request = request.clone();
        let jobs = self.jobs.clone();
        let draft = move |store: &Store| {
            let stored = request.map(|request| jobs.as_stored(request.completed()));
            if let Err(error) = store.draft_request(&jobs.head.id, stored.as_ref()) {
                tracing::error!("cannot store what a caller wants: {error}");
            }
            stored
        };
        self.stored = self.jobs.services.store.run(draft).await;
    }

    pub async fn close(&mut self) {
        if std::mem::replace(&mut self.is_closed, true) {
            return;
        }
        let (services, call) = (&self.jobs.services, self.jobs.head.id.clone());
        let request = self.stored.take();
        let close = move |store: &Store| (store.close_call(&call, request.as_ref()), request);
        if let (Err(error), Some(request)) = services.store.run(close).await {
            // Mail may still go out when the disk is full.
            let told = services
                .notify_staff(unsaved_notice(&self.jobs.head.id, &request))
                .await;
            let also = told
                .err()
                .map(|cause| format!(", and staff were not told: {cause:#}"));
            tracing::error!(
                "a missed call is not in the inbox: {error}{}",
                also.unwrap_or_default()
            );
        }
        self.release();
    }

    fn release(&self) {
        let wakeups = &self.jobs.services.wakeups;
        if lock(&wakeups.live).remove(&self.jobs.head.id) {
            wakeups.messages.notify_one();
        }
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        self.release();
    }
}

impl JobRunner {
    fn as_stored(&self, request: CallerRequest) -> NewCallerRequest {
        let (recipient, person) =
            addressee(&self.services.settings.site, request.recipient.as_deref());
        let parts = request.parts.into_iter().map(|said| RequestPart {
            mulaw: mulaw(&said.samples),
            words: said.words,
            voicemails: said.voicemails,
        });
        NewCallerRequest {
            caller: self.head.caller.clone(),
            caller_name: self.head.caller_name.clone(),
            recipient: recipient.map(str::to_owned),
            person,
            // "This is Acme, right?" reads as an introduction.
            name: request
                .name
                .filter(|name| *name != self.services.settings.site.name),
            callback: request.callback,
            callback_confirmed: request.callback_confirmed,
            caller_declined: request.caller_declined,
            urgent: request.urgent,
            parts: parts.collect(),
        }
    }
}

fn unsaved_notice(call: &str, request: &NewCallerRequest) -> Notice {
    let facts = [
        ("From", &request.name),
        ("Gave the number", &request.callback),
        ("Caller ID", &request.caller),
    ];
    let facts = facts
        .into_iter()
        .filter_map(|(label, value)| Some(format!("{label}: {}", value.as_ref()?)));
    let words = request.parts.iter().map(|part| part.words.clone());
    Notice {
        summary: "There is a missed call that could not be saved.".to_owned(),
        details: Vec::from_iter(facts.chain(words)).join("\n"),
        person: request.person,
        urgent: request.urgent,
        call: Some(call.to_owned()),
        ..Notice::default()
    }
}
