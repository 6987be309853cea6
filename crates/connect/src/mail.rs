//! Builds email, and sends it over SMTP.

use std::time::{Duration, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use lettre::Message;
use lettre::address::Envelope;
use lettre::message::header::ContentType;
use lettre::message::{Attachment, Mailbox, Mailboxes, MultiPart, SinglePart};
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{AsyncSmtpConnection, Certificate, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::transport::smtp::{self, SMTP_PORT, SUBMISSION_PORT, SUBMISSIONS_PORT};
use serde::{Deserialize, Serialize};

use super::attempt::{Attempt, Cause, Failure, SendResult, root_cause};
use super::{ConnectError, escape, invalid, invalid_field, urls};
use tipring_flow::effect::EffectResult;
use tipring_flow::{Rendered, Taint};
use tipring_signal::{g711, wav};
use tipring_store::{Secret, Security, Smtp};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const QUIT_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_SUBJECT_CHARS: usize = 250;
/// The server wants a login or TLS before it takes any mail (RFC 4954, 6; RFC 3207, 4).
const LOGIN_REQUIRED: u16 = 530;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Mail {
    to: Vec<String>,
    /// The one of them that this copy is delivered to.
    #[serde(default)]
    only: Option<String>,
    subject: String,
    text: String,
    /// Sound to attach, as mu-law in Base64, which is half the size of what is sent.
    sound: String,
}

/// The flow's own text may list several addresses. Any other value is one bare address.
pub(super) fn recipients(to: &Rendered) -> Result<Vec<Mailbox>, ConnectError> {
    let values = || (to.parts.iter()).filter(|it| it.filled && it.taint != Taint::default());
    let structure = |c: char| c.is_whitespace() || c.is_control() || ",;:<>()[]\"\\%!".contains(c);
    let parsed = escape::one_line(&to.text()).replace(';', ",");
    match parsed.trim_end_matches([',', ' ']).parse::<Mailboxes>() {
        _ if parsed.is_empty() => Ok(Vec::new()),
        Ok(list) if !values().any(|value| value.text.trim().contains(structure)) => {
            Ok(list.into_iter().collect())
        }
        _ if values().next().is_some() => Err(invalid(
            "a value that was put in `to` is not one email address",
        )),
        _ => Err(invalid(format!(
            "`{}` is not an email address",
            to.masked()
        ))),
    }
}

impl Mail {
    pub fn new(to: &[Rendered], subject: &Rendered, text: &Rendered) -> Result<Mail, ConnectError> {
        let mut all = Vec::new();
        for written in to {
            all.extend(recipients(written)?.iter().map(Mailbox::to_string));
        }
        if all.is_empty() {
            return Err(invalid("the email has no address to go to"));
        }
        // A mail reader would decode `=?` as the start of an encoded word (RFC 2047).
        let subject = escape::one_line(&subject.text()).replace("=?", "= ?");
        Ok(Mail {
            to: all,
            only: None,
            subject: subject.chars().take(MAX_SUBJECT_CHARS).collect(),
            text: text.text().replace("\r\n", "\n").replace('\r', "\n"),
            sound: String::new(),
        })
    }

    pub fn attach(&mut self, mulaw: &[u8]) {
        self.sound = BASE64_STANDARD.encode(mulaw);
    }

    /// A copy for each recipient, with their address, if it has several.
    pub fn split(&self) -> Option<Vec<(String, Mail)>> {
        let copy = |to: &String| {
            let mut copy = self.clone();
            copy.only = Some(to.clone());
            (to.clone(), copy)
        };
        (self.only.is_none() && self.to.len() > 1).then(|| self.to.iter().map(copy).collect())
    }

    fn message(&self, attempt: &Attempt, smtp: &Smtp) -> Result<Message, ConnectError> {
        let from = sender(smtp)?;
        let mut message = Message::builder()
            .message_id(Some(format!("<{}@{}>", attempt.key, from.email.domain())))
            .date(UNIX_EPOCH + attempt.posted.as_duration().unsigned_abs())
            .from(from.clone())
            .subject(&self.subject);
        let mailbox = |to: &str| {
            to.parse::<Mailbox>()
                .map_err(|_| invalid("not an email address"))
        };
        for to in &self.to {
            message = message.to(mailbox(to)?);
        }
        if let Some(only) = &self.only {
            let envelope = Envelope::new(Some(from.email), vec![mailbox(only)?.email]);
            message = message.envelope(envelope.map_err(|error| invalid(error.to_string()))?);
        }
        let mulaw = BASE64_STANDARD.decode(&self.sound).unwrap_or_default();
        let whole = if mulaw.is_empty() {
            message
                .header(ContentType::TEXT_PLAIN)
                .body(self.text.clone())
        } else {
            let wav = wav::encode(&Vec::from_iter(mulaw.into_iter().map(g711::mulaw_decode)));
            let kind = ContentType::parse("audio/wav").expect("a valid type");
            let text = MultiPart::mixed().singlepart(SinglePart::plain(self.text.clone()));
            message.multipart(
                text.singlepart(Attachment::new("message.wav".to_owned()).body(wav, kind)),
            )
        };
        whole.map_err(|error| invalid(error.to_string()))
    }

    pub async fn send(&self, attempt: &Attempt, smtp: &Smtp, secret: &Secret) -> SendResult {
        let message = self.message(attempt, smtp)?;
        let login_refused = |failure: Failure| match failure.cause {
            Cause::Refused => Failure {
                cause: Cause::LoginRefused,
                ..failure
            },
            _ => failure,
        };
        let mut session = open(attempt, smtp, secret).await.map_err(login_refused)?;
        attempt.begin_write().await?;
        let bytes = message.formatted();
        let sent = attempt.within(Cause::NoReply, session.send(message.envelope(), &bytes));
        (sent.await?).map_err(|error| failure(smtp, secret, Cause::NoReply, &error))?;
        close(session).await;
        Ok(EffectResult::default())
    }
}

fn sender(smtp: &Smtp) -> Result<Mailbox, ConnectError> {
    let why = format!("`{}` is not an email address", smtp.from);
    (smtp.from.parse()).map_err(|_| invalid_field("from", &why, &format!("--from {why}")))
}

/// TLS is required, unless the host is this machine or the site has said otherwise.
fn security(smtp: &Smtp) -> (Security, u16) {
    let security = smtp.security.unwrap_or(match smtp.port {
        Some(SUBMISSIONS_PORT) => Security::Tls,
        _ if urls::is_loopback(&smtp.host) => Security::None,
        _ => Security::Starttls,
    });
    let usual_port = match security {
        Security::Starttls => SUBMISSION_PORT,
        Security::Tls => SUBMISSIONS_PORT,
        Security::None => SMTP_PORT,
    };
    (security, smtp.port.unwrap_or(usual_port))
}

fn tls(smtp: &Smtp) -> Result<TlsParameters, ConnectError> {
    let mut tls = TlsParameters::builder(smtp.host.clone());
    if let Some(file) = &smtp.ca_file {
        let unfit = |why: String| invalid(format!("cannot use {}: {why}", file.display()));
        let pem = std::fs::read(file).map_err(|error| unfit(error.to_string()))?;
        let certificate = Certificate::from_pem(&pem);
        tls = tls.add_root_certificate(
            certificate.map_err(|_| unfit("it is not a PEM certificate".into()))?,
        );
    }
    tls.build().map_err(|error| invalid(error.to_string()))
}

pub(super) fn check(smtp: &Smtp) -> Result<(), ConnectError> {
    let is_address = smtp.host.parse::<std::net::IpAddr>().is_ok();
    if !is_address && url::Host::parse(&smtp.host).is_err() {
        return Err(invalid_field(
            "host",
            "the server is a bare name or address, with its port given apart",
            "--host is a bare name or address; give the port with --port",
        ));
    }
    sender(smtp).and(tls(smtp)).map(drop)
}

/// Connects, secures and logs in. Nothing has been sent if this fails.
pub(super) async fn open(
    attempt: &Attempt,
    smtp: &Smtp,
    secret: &Secret,
) -> Result<AsyncSmtpConnection, Failure> {
    let (security, port) = security(smtp);
    let tls = (security != Security::None)
        .then(|| tls(smtp))
        .transpose()?;
    let steps = async {
        let (server, hello) = ((smtp.host.as_str(), port), ClientId::default());
        let wrapped = tls.clone().filter(|_| security == Security::Tls);
        let mut session = AsyncSmtpConnection::connect_tokio1(
            server,
            Some(CONNECT_TIMEOUT),
            &hello,
            wrapped,
            None,
        )
        .await?;
        if let (Some(tls), Security::Starttls) = (tls, security) {
            session.starttls(tls, &hello).await?;
        }
        if let Some(user) = &smtp.user {
            let login = Credentials::new(user.clone(), secret.0.clone());
            session
                .auth(&[Mechanism::Plain, Mechanism::Login], &login)
                .await?;
        }
        Ok(session)
    };
    let opened = attempt.within(Cause::Unreachable, steps).await?;
    opened.map_err(|error| failure(smtp, secret, Cause::Unreachable, &error))
}

pub(super) async fn close(mut session: AsyncSmtpConnection) {
    let _already_accepted = tokio::time::timeout(QUIT_TIMEOUT, session.quit()).await;
}

/// An SMTP error as a failure. `silent` is the cause if the server gave no answer.
fn failure(smtp: &Smtp, secret: &Secret, silent: Cause, error: &smtp::Error) -> Failure {
    let said = escape::scrub(&root_cause(error), &secret.0);
    let Some(code) = error.status() else {
        let cause = if error.is_client() {
            Cause::Refused
        } else {
            silent
        };
        return Failure::new(cause, format!("cannot send through {}: {said}", smtp.host));
    };
    let cause = match u16::from(code) {
        LOGIN_REQUIRED => Cause::LoginRefused,
        _ if error.is_permanent() => Cause::Refused,
        _ => Cause::Busy,
    };
    Failure::new(cause, format!("SMTP {code}")).with_body(said)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_required_off_this_machine_unless_the_site_says_otherwise() {
        let of = |host: &str, port, chosen| {
            security(&Smtp {
                host: host.into(),
                port,
                security: chosen,
                ..Smtp::default()
            })
        };
        assert_eq!(of("mail.example", None, None), (Security::Starttls, 587));
        assert_eq!(of("mail.example", Some(25), None), (Security::Starttls, 25));
        assert_eq!(of("mail.example", Some(465), None), (Security::Tls, 465));
        assert_eq!(of("localhost", None, None), (Security::None, 25));
        let plain = Some(Security::None);
        assert_eq!(of("mail.example", None, plain), (Security::None, 25));
    }
}
