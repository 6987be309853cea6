//! In-dialog SIP requests: the peer's, and our own REFER and session refresh.

use std::time::Duration;

use rsipstack::dialog::dialog::{Dialog, DialogSnapshotState};
use rsipstack::sip::prelude::*;
use rsipstack::sip::{Header, Method, Request, SipMessage, StatusCode, typed};
use rsipstack::transaction::transaction::Transaction;
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::negotiate::{Negotiated, SipReply, capabilities, negotiate, sdp_type};
use super::{EndReason, Finished, Referring, SipDialog, WAITING_REQUESTS};
use crate::sip::headers::{self, SessionTimer};
use crate::sip::media::{self, ToMedia};
use crate::sip::{DialFailure, ReferResult};

/// A REFER that gets no reply in this time counts as refused.
const REFER_REPLY: Duration = Duration::from_secs(5);
/// How long the peer may take to put the caller through.
const REFER_OUTCOME: Duration = Duration::from_secs(60);
/// The pause before a refresh that was turned down is tried again.
const REFRESH_RETRY: Duration = Duration::from_secs(4);

impl SipDialog {
    /// Answers a request from the peer.
    pub(super) async fn serve(&mut self, mut transaction: Transaction) -> Result<(), EndReason> {
        let request = transaction.original.clone();
        let mut body = None;
        let SipReply { status, headers } = match request.method {
            Method::Invite | Method::Update => match self.renegotiate(&request) {
                Ok(negotiated) => {
                    body = negotiated.body;
                    SipReply::new(StatusCode::OK, negotiated.headers)
                }
                Err(refusal) => refusal,
            },
            Method::Info => {
                if let Some(key) = media::in_info(&request.body) {
                    self.tell_media(ToMedia::InfoKey(key));
                }
                StatusCode::OK.into()
            }
            Method::Notify => {
                self.notified(&request);
                StatusCode::OK.into()
            }
            Method::Bye => StatusCode::OK.into(),
            Method::Options => SipReply::new(StatusCode::OK, capabilities()),
            _ => SipReply::new(StatusCode::MethodNotAllowed, capabilities()),
        };
        let accepts_invite = request.method == Method::Invite && status == StatusCode::OK;
        // A reply that cannot be sent is sent again when the request is.
        let _ = transaction.reply_with(status, headers, body).await;
        if accepts_invite {
            let answers = request.body.trim_ascii().is_empty();
            self.transactions.spawn(async move {
                Finished::Acknowledged {
                    body: acknowledgement(transaction).await,
                    answers,
                }
            });
        }
        if request.method == Method::Bye {
            Err(EndReason::PeerLeft)
        } else {
            Ok(())
        }
    }

    fn renegotiate(&mut self, request: &Request) -> Result<Negotiated, SipReply> {
        let sequence = request
            .cseq_header()
            .and_then(|cseq| cseq.seq())
            .unwrap_or_default();
        if self.refreshing {
            return Err(StatusCode::RequestPending.into());
        }
        if !self.dialog.state().is_confirmed()
            || sequence < self.changed_by
            || self.transactions.len() >= WAITING_REQUESTS
        {
            return Err(SipReply::new(
                StatusCode::ServerInternalError,
                vec![Header::RetryAfter("1".into())],
            ));
        }
        let mut negotiated = negotiate(request, &mut self.sdp)?;
        self.changed_by = sequence;
        self.start_timer(negotiated.timer);
        if let Some(agreement) = negotiated.agreement {
            self.tell_media(ToMedia::Agreed(agreement));
        }
        if let Ok(contact) = request.contact_header().and_then(|it| it.typed()) {
            Dialog::Invite(self.dialog.clone()).set_remote_target(contact.uri, None);
        }
        let ours = self.dialog.snapshot().local_contact;
        (negotiated.headers).extend(ours.map(|uri| typed::Contact::from(uri).into()));
        Ok(negotiated)
    }

    pub(super) fn finished(&mut self, finished: Finished) -> Result<(), EndReason> {
        match finished {
            Finished::Acknowledged { body: None, .. } => return Err(EndReason::PeerLost),
            Finished::Acknowledged {
                body: Some(body),
                answers: true,
            } => self.agree(self.sdp.answered(&body))?,
            Finished::Acknowledged { .. } => {}
            Finished::Refreshed(response) => {
                self.refreshing = false;
                let response = response
                    .filter(|response| !matches!(response.status_code.code(), 408 | 481))
                    .ok_or(EndReason::PeerLost)?;
                if response.status_code == StatusCode::OK {
                    // A peer without timer support grants none, but the proxy that asked still needs refreshes.
                    self.start_timer(
                        SessionTimer::granted(&response.headers)
                            .or(self.timer.map(|(timer, _)| timer)),
                    );
                    if let Some(agreement) = self.sdp.answered(&response.body) {
                        self.tell_media(ToMedia::Agreed(agreement));
                    }
                } else if let Some((_, due)) = &mut self.timer {
                    *due = Instant::now() + REFRESH_RETRY;
                }
            }
            Finished::Referred(Some(response)) if response.status_code.code() < 300 => {
                self.referral_accepted()
            }
            Finished::Referred(_) => self.referred(ReferResult::Refused),
        }
        Ok(())
    }

    pub(super) fn timer_due(&mut self) -> Result<(), EndReason> {
        let (timer, _) = self
            .timer
            .filter(|(timer, _)| timer.we_refresh)
            .ok_or(EndReason::PeerLost)?;
        self.start_timer(Some(timer));
        self.refreshing = true;
        let mut headers = capabilities();
        headers.extend([timer.header("uac"), sdp_type()]);
        let (dialog, offer) = (self.dialog.clone(), self.sdp.description());
        self.transactions.spawn(async move {
            let response = dialog.reinvite(Some(headers), Some(offer)).await;
            Finished::Refreshed(response.ok().flatten())
        });
        Ok(())
    }

    pub(super) fn refer(&mut self, target: String, reply: oneshot::Sender<ReferResult>) {
        self.referring = Some(Referring {
            reply,
            accepted: false,
            until: Instant::now() + REFER_OUTCOME,
        });
        let dialog = self.dialog.clone();
        let by = dialog
            .snapshot()
            .local_contact
            .map(|uri| vec![Header::ReferredBy(format!("<{uri}>").into())]);
        self.transactions.spawn(async move {
            let response = tokio::time::timeout(REFER_REPLY, dialog.refer(target, by, None)).await;
            Finished::Referred(response.ok().and_then(Result::ok).flatten())
        });
    }

    fn notified(&mut self, request: &Request) {
        if request
            .header_value("Event")
            .is_some_and(|event| event.to_lowercase().starts_with("refer"))
        {
            match headers::referred_status(&request.body) {
                Some(200..300) => self.referred(ReferResult::Done),
                Some(code @ 300..) => {
                    self.referred(ReferResult::Failed(DialFailure::of(code.into())))
                }
                _ => self.referral_accepted(),
            }
        }
    }

    fn referral_accepted(&mut self) {
        self.referring
            .iter_mut()
            .for_each(|referring| referring.accepted = true);
    }

    pub(super) fn referred(&mut self, outcome: ReferResult) {
        if let Some(referring) = self.referring.take() {
            let _unwanted = referring.reply.send(outcome);
        }
    }

    /// rsipstack ends a dialog when one of its requests fails to authenticate, though the call goes on. This
    /// restores the dialog, so that the call can still be hung up.
    pub(super) fn restore_dialog(&mut self) {
        let (mut snapshot, (sender, states)) = (self.dialog.snapshot(), mpsc::unbounded_channel());
        let (id, dialogs) = (self.dialog.id(), &self.stack.dialogs);
        snapshot.state = DialogSnapshotState::Confirmed;
        dialogs.remove_dialog(&id);
        if let (Ok(true), Some(Dialog::Invite(dialog))) = (
            dialogs.restore_from_snapshot(snapshot, sender),
            dialogs.get_dialog(&id),
        ) {
            (self.dialog, self.states) = (dialog, states);
        }
    }
}

/// Retransmits a 200 until its ACK comes, and gives the ACK's body.
async fn acknowledgement(mut transaction: Transaction) -> Option<Vec<u8>> {
    loop {
        if let SipMessage::Request(ack) = transaction.receive().await?
            && ack.method == Method::Ack
        {
            return Some(ack.body);
        }
    }
}
