//! Tests a connection on request, for `connections test`.

use serde_json::Value;

use super::attempt::{Attempt, Cause, Failure, WriteRecord};
use super::outgoing::OutgoingItem;
use super::request::PreparedRequest;
use super::{Connect, ConnectError, invalid_field, mail, random_key, sms};
use tipring_flow::Rendered;
use tipring_flow::effect::Outgoing;
use tipring_store::{Secret, Service};

pub(super) const TIMEOUT_MS: u64 = 30_000;
const TEXT: &str = "This is a test from tipring.";

impl Connect {
    /// Tries a connection now, and says what was seen. Mail and texts are sent only if there is a `to`.
    pub async fn probe(&self, name: &str, to: Option<&str>) -> Result<String, ConnectError> {
        let (service, secret) = self.connection(name).await?;
        let attempt = Attempt::new(self, "test", random_key(), WriteRecord::Probe, TIMEOUT_MS);
        let seen = match message(name, &service, to)? {
            Some(outgoing) => {
                let sent = self.deliver(&OutgoingItem::new(&outgoing)?, &attempt).await;
                sent.map(|_| "a test message was accepted".to_owned())
            }
            None => self.inspect(&attempt, name, &service, &secret).await,
        };
        seen.map_err(|failure| ConnectError::Failed(failure.reason_with_body()))
    }

    /// Checks as much as it can without sending or changing anything.
    async fn inspect(
        &self,
        attempt: &Attempt,
        name: &str,
        service: &Service,
        secret: &Secret,
    ) -> Result<String, Failure> {
        match service {
            Service::Email(smtp) => {
                mail::close(mail::open(attempt, smtp, secret).await?).await;
                Ok("the server took the connection; --to ADDRESS sends a mail".into())
            }
            Service::Twilio { account, url, .. } => {
                let request =
                    PreparedRequest::get(format!("{}.json", sms::twilio_account(url, account)));
                let auth = sms::twilio_auth(account);
                self.send_http(attempt, &request, &auth, secret).await?;
                Ok("Twilio took the credentials; --to NUMBER sends a text".into())
            }
            Service::Http { url, auth } => {
                let request = PreparedRequest::get(url.clone());
                let status = match self.send_http(attempt, &request, auth, secret).await {
                    Ok(reply) => reply.status,
                    // Many APIs serve nothing at their base address.
                    Err(failure) if matches!(failure.status, Some(400 | 404 | 405)) => {
                        failure.status
                    }
                    Err(failure) => return Err(failure),
                };
                let status = status.unwrap_or_default();
                Ok(format!(
                    "the base address answered HTTP {status}; that may not prove the credentials"
                ))
            }
            Service::Mcp(options) => {
                let session = self.server(name, options, secret)?.session(self);
                let session = attempt.within(Cause::Unreachable, session).await??;
                let tools: Vec<&str> = session.tools.iter().map(|tool| &*tool.name).collect();
                Ok(format!("tools: {}", tools.join(", ")))
            }
            _ => Ok("the secret can be read; there is no server to try".into()),
        }
    }
}

fn message(
    name: &str,
    service: &Service,
    to: Option<&str>,
) -> Result<Option<Outgoing>, ConnectError> {
    let (via, text) = (Some(name.to_owned()), Rendered::fixed(TEXT));
    Ok(Some(match (service, to) {
        (Service::Slack | Service::Teams | Service::Webhook, None) => Outgoing::Notice {
            text,
            fields: Value::Object(Default::default()),
            via,
        },
        (Service::Sms(_), None) => {
            let why = "a gateway is tested with a text; give";
            let for_shell = format!("{why} --to NUMBER");
            return Err(invalid_field("to", &format!("{why} a number"), &for_shell));
        }
        (_, None) => return Ok(None),
        (Service::Email(_), Some(to)) => Outgoing::Email {
            to: vec![Rendered::fixed(to)],
            subject: text.clone(),
            text,
            via,
        },
        (Service::Twilio { .. } | Service::Sms(_), Some(to)) => Outgoing::Sms {
            to: to.to_owned(),
            from: None,
            text: TEXT.to_owned(),
            to_caller: false,
            via,
        },
        _ => {
            return Err(invalid_field(
                "to",
                "only email and texts have a recipient",
                "--to is only for email and texts",
            ));
        }
    }))
}
