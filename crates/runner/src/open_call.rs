//! Stores what a caller wants while the call goes on, and moves it to the inbox when the call ends.

use super::jobs::{JobRunner, addressee};
use tipring_flow::CallerRequest;
use tipring_language::Recognition;
use tipring_signal::g711;
use tipring_store::{NewCallerRequest, Notice, RequestPart, Store};

/// A call whose messages staff do not have yet. A daemon that is killed leaves them to the next.
pub(super) struct OpenCall {
    jobs: JobRunner,
    request: Option<CallerRequest>,
    /// `request` in its stored form, with the details that its words give.
    stored: Option<NewCallerRequest>,
    is_closed: bool,
}

impl OpenCall {
    pub fn new(jobs: JobRunner) -> OpenCall {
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
            let notice = unsaved_notice(&self.jobs.head.id, &request);
            let also = match services.notify_staff(notice).await {
                Ok(_) => String::new(),
                Err(cause) => format!(", and staff were not told: {cause:#}"),
            };
            tracing::error!("a missed call is not in the inbox: {error}{also}");
        }
        services.wakeups.messages.notify_one();
        services.wakeups.transcripts.notify_one();
    }
}

impl JobRunner {
    fn as_stored(&self, request: CallerRequest) -> NewCallerRequest {
        let site = &self.services.settings.site;
        let (recipient, person) = addressee(site, request.recipient.as_deref());
        let parts = request.parts.into_iter().map(|said| RequestPart {
            mulaw: g711::to_mulaw(&said.samples),
            is_pending: said.words.is_empty() && !said.samples.is_empty(),
            words: match said.words.is_empty() {
                true => Recognition::GAP.to_owned(),
                false => said.words,
            },
            voicemails: said.voicemails,
        });
        NewCallerRequest {
            caller: self.head.caller.clone(),
            caller_name: self.head.caller_name.clone(),
            recipient: recipient.map(str::to_owned),
            person,
            // "This is Acme, right?" reads as an introduction.
            name: request.name.filter(|name| *name != site.name),
            callback: request.callback,
            callback_confirmed: request.callback_confirmed,
            caller_declined: request.caller_declined,
            urgent: request.urgent,
            parts: parts.collect(),
            transcript_rules: Some(request.transcript_rules),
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
