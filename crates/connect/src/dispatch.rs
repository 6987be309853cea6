//! Chooses the connection that sends an item, and hands the item to its protocol.

use super::attempt::{Attempt, Cause, Failure, SendResult};
use super::outgoing::{Content, OutgoingItem};
use super::request::PreparedRequest;
use super::{Connect, lock, urls};
use tipring_flow::ConnectionUse;
use tipring_store::{Auth, Connection, Secret, Service, Store};

pub(super) fn can_send(service: &Service, kind: ConnectionUse) -> bool {
    match kind {
        ConnectionUse::Request => matches!(service, Service::Http { .. }),
        ConnectionUse::Tool => matches!(service, Service::Mcp(_)),
        ConnectionUse::Sms => matches!(service, Service::Twilio { .. } | Service::Sms(_)),
        ConnectionUse::Email => matches!(service, Service::Email(_)),
        ConnectionUse::Notice => {
            matches!(service, Service::Slack | Service::Teams | Service::Webhook)
        }
    }
}

/// The name of the connection or line that sends this item.
fn choose(
    item: &OutgoingItem,
    connections: &[Connection],
    lines: &[String],
) -> Result<String, Failure> {
    let (kind, _) = item.content.kind();
    let fitting = || (connections.iter()).filter(|it| can_send(&it.service, kind));
    let mut names: Vec<&str> = fitting().map(|it| it.name.as_str()).collect();
    if let Content::Sms(sms) = &item.content {
        names.extend(lines.iter().map(String::as_str));
        let sender = fitting().find(|it| sms.is_from(&it.service));
        if let (Some(sender), None) = (sender, &item.via) {
            names = vec![&sender.name];
        }
    }
    choose_among(&names, kind, item.via.as_deref())
        .map_err(|why| Failure::new(Cause::NoConnection, why))
}

/// `names` are those that can carry this kind.
pub(super) fn choose_among(
    names: &[&str],
    kind: ConnectionUse,
    via: Option<&str>,
) -> Result<String, String> {
    let wanted = match kind {
        ConnectionUse::Request => "http",
        ConnectionUse::Tool => "mcp",
        ConnectionUse::Sms => "twilio or sms",
        ConnectionUse::Email => "email",
        ConnectionUse::Notice => "slack, teams or webhook",
    };
    Err(match (via, names) {
        (Some(via), _) if names.contains(&via) => return Ok(via.to_owned()),
        (None, [only]) => return Ok((*only).to_owned()),
        (Some(via), _) => format!(
            "there is no {wanted} connection named `{via}`; add it with `tipring connections add`"
        ),
        (None, []) => {
            format!("there is no {wanted} connection; add one with `tipring connections add`")
        }
        (None, several) => format!(
            "more than one connection could send it ({}); name one with `via`",
            several.join(", ")
        ),
    })
}

impl Connect {
    /// Makes one attempt, with the connections as they are stored now.
    /// The clients' futures are large. They are boxed, or every future above this one would hold them.
    pub(super) async fn deliver(&self, item: &OutgoingItem, attempt: &Attempt) -> SendResult {
        let no_auth = Auth::default();
        if let (Content::Request(request), None) = (&item.content, &item.via) {
            let none = Secret::default();
            return self.send_http(attempt, request, &no_auth, &none).await;
        }
        let unusable = |error| Failure::of_store(error, Cause::NoConnection);
        let connections = self.store.run(Store::connections).await.map_err(unusable)?;
        let lines = lock(&self.shared.sms_lines).clone();
        let line_names: Vec<_> = lines.keys().cloned().collect();
        let via = choose(item, &connections, &line_names)?;
        if let (Content::Sms(sms), Some(line)) = (&item.content, lines.get(&via)) {
            return sms.send_on_line(attempt, line.as_ref()).await;
        }
        let (service, secret) = self.connection(&via).await.map_err(unusable)?;
        match (&item.content, &service) {
            (Content::Request(request), Service::Http { url, auth }) => {
                let request = PreparedRequest {
                    url: urls::under(url, &request.url)?.into(),
                    ..request.clone()
                };
                self.send_http(attempt, &request, auth, &secret).await
            }
            (Content::Tool { name, arguments }, Service::Mcp(server)) => {
                let server = self.server(&via, server, &secret)?;
                let call = Box::pin(server.call(self, attempt, name, arguments));
                self.shared.breaker.guard(attempt, &via, call).await
            }
            (Content::Email(mail), Service::Email(smtp)) => {
                urls::permit(&smtp.host, self.loopback_only)?;
                Box::pin(mail.send(attempt, smtp, &secret)).await
            }
            (Content::Sms(sms), _) => self.send_sms(attempt, sms, &service, &secret).await,
            (Content::Notice(notice), _) => {
                self.send_notice(attempt, notice, &service, &secret).await
            }
            _ => Err(Failure::connection_replaced()),
        }
    }
}
