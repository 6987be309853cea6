//! Sends SMS through Twilio, any other HTTP gateway, or a line that can send texts.

use std::pin::Pin;

use serde::{Deserialize, Serialize};

use super::attempt::{Attempt, Cause, Failure, SendResult};
use super::request::{PreparedRequest, form};
use super::{Connect, ConnectError, escape, invalid, invalid_field, urls};
use tipring_flow::effect::EffectResult;
use tipring_flow::{Taint, Template, Var, Vars, text_of};
use tipring_signal::Country;
use tipring_site::{dialable, same_number};
use tipring_store::{Auth, Gateway, Secret, Service};

/// Twilio's limit, which is about ten segments.
const MAX_CHARS: usize = 1600;
const GATEWAY_VALUES: [&str; 5] = ["to", "from", "text", "id", "secret"];

/// A line that can send a text, such as a cellular modem.
pub trait SmsSender: Send + Sync {
    /// Ends when the network has taken the text. It is dropped after a minute, as [`SmsError::Unknown`].
    fn send<'a>(
        &'a self,
        to: &'a str,
        text: &'a str,
    ) -> Pin<Box<dyn Future<Output = Result<(), SmsError>> + Send + 'a>>;
}

/// Why a line did not send a text. The reason must not quote the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub enum SmsError {
    /// Nothing went out, as with no signal. It is tried again.
    Later(String),
    /// It will never be taken.
    Refused(String),
    /// It may have gone out, so it is left for staff.
    Unknown(String),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Sms {
    pub to: String,
    pub from: Option<String>,
    text: String,
    pub to_caller: bool,
}

impl Sms {
    pub fn new(
        to: &str,
        from: Option<String>,
        text: &str,
        to_caller: bool,
    ) -> Result<Sms, ConnectError> {
        let to = dialable(to).ok().filter(|to| !to.contains(['*', '#', ',']));
        let to =
            to.ok_or_else(|| invalid("a text goes to digits, with or without a leading `+`"))?;
        // On a modem, Ctrl-Z and Escape end a text.
        let text = text.replace(|c: char| c.is_control() && c != '\n', " ");
        if text.trim().is_empty() || text.chars().count() > MAX_CHARS {
            return Err(invalid(format!("a text has 1 to {MAX_CHARS} characters")));
        }
        Ok(Sms {
            to,
            from,
            text,
            to_caller,
        })
    }

    /// Whether the flow asked for this service's own sender.
    pub fn is_from(&self, service: &Service) -> bool {
        let own = match service {
            Service::Twilio { from, .. } => Some(from),
            Service::Sms(gateway) => gateway.from.as_ref(),
            _ => None,
        };
        (own.zip(self.from.as_ref())).is_some_and(|(own, asked)| is_same_sender(own, asked))
    }

    /// A service's own number is sent as the service spells it.
    fn sender(&self, own: Option<&str>) -> String {
        let is_other = |asked: &&str| own.is_none_or(|own| !is_same_sender(own, asked));
        let from = self.from.as_deref().filter(is_other).or(own);
        from.map(sender).unwrap_or_default()
    }

    pub async fn send_on_line(&self, attempt: &Attempt, line: &dyn SmsSender) -> SendResult {
        attempt.begin_write().await?;
        match attempt
            .within(Cause::NoReply, line.send(&self.to, &self.text))
            .await?
        {
            Ok(()) => Ok(EffectResult::default()),
            Err(SmsError::Later(why)) => Err(Failure::new(Cause::Unreachable, why)),
            Err(SmsError::Refused(why)) => Err(Failure::new(Cause::Refused, why)),
            Err(SmsError::Unknown(why)) => Err(Failure::new(Cause::NoReply, why)),
        }
    }

    fn for_twilio(&self, base: &str, account: &str, from: &str) -> PreparedRequest {
        let from = self.sender(Some(from));
        let is_service = from.len() == 34 && from.starts_with("MG");
        let from_field = if is_service {
            "MessagingServiceSid"
        } else {
            "From"
        };
        let fields = [("To", &self.to), (from_field, &from), ("Body", &self.text)];
        let url = format!("{}/Messages.json", twilio_account(base, account));
        PreparedRequest::post(url, escape::FORM, form(fields))
    }

    fn for_gateway(
        &self,
        gateway: &Gateway,
        id: &str,
        secret: &Secret,
    ) -> Result<PreparedRequest, ConnectError> {
        let from = self.sender(gateway.from.as_deref());
        let mut vars = Vars::default();
        let values: [&str; 5] = [&self.to, &from, &self.text, id, &secret.0];
        for (name, value) in GATEWAY_VALUES.into_iter().zip(values) {
            vars.set(name, Var::new(value, Taint::CALLER));
        }
        let render = |source: &str| {
            let rendered = template(source)?.render(&vars);
            rendered.map_err(|error| invalid(error.to_string()))
        };
        let url = urls::fill(&render(&gateway.url)?, false)?;
        Ok(match &gateway.body {
            Some(body) => {
                let (body, content_type) = escape::body(&render(body)?, Some(escape::FORM));
                PreparedRequest::post(url, content_type, body)
            }
            None => PreparedRequest {
                read_only: false,
                ..PreparedRequest::get(url)
            },
        })
    }
}

/// A number without its spaces, or a sender's name as it is.
fn sender(written: &str) -> String {
    dialable(written).unwrap_or_else(|_| written.to_owned())
}

/// Compares senders with no default country, since a sender need not be in the site's.
fn is_same_sender(own: &str, asked: &str) -> bool {
    sender(own) == sender(asked) || same_number(own, asked, Country::Unset)
}

pub(super) fn twilio_account(base: &str, account: &str) -> String {
    let (base, account) = (base.trim_end_matches('/'), escape::percent(account));
    format!("{base}/2010-04-01/Accounts/{account}")
}

pub(super) fn twilio_auth(account: &str) -> Auth {
    Auth {
        user: Some(account.to_owned()),
        ..Auth::default()
    }
}

fn template(source: &str) -> Result<Template, ConnectError> {
    Template::try_from(source.to_owned()).map_err(|error| invalid(error.to_string()))
}

fn reads(gateway: &Gateway) -> Result<Vec<String>, ConnectError> {
    let mut reads = Vec::new();
    for source in gateway.body.iter().chain([&gateway.url]) {
        reads.extend_from_slice(template(source)?.reads());
    }
    Ok(reads)
}

pub(super) fn reads_secret(gateway: &Gateway) -> bool {
    reads(gateway).is_ok_and(|reads| reads.iter().any(|name| name == "secret"))
}

/// Checks a gateway's templates, and gives the URL to which a sample text would go.
pub(super) fn check(gateway: &Gateway) -> Result<String, ConnectError> {
    let reads = reads(gateway)?;
    let known = GATEWAY_VALUES.join(", ");
    if let Some(name) = reads
        .iter()
        .find(|it| !GATEWAY_VALUES.contains(&it.as_str()))
    {
        return Err(invalid(format!(
            "a gateway has no value `{name}`; it has {known}"
        )));
    }
    if !reads.contains(&"to".into()) || !reads.contains(&"text".into()) {
        return Err(invalid_field(
            "url",
            "the address or the body must use {{ to }} and {{ text }}",
            "--url or --body must use {{ to }} and {{ text }}",
        ));
    }
    let sample = Sms::new("1", None, "text", false)?;
    Ok(sample
        .for_gateway(gateway, "id", &Secret("secret".into()))?
        .url)
}

impl Connect {
    pub(super) async fn send_sms(
        &self,
        attempt: &Attempt,
        sms: &Sms,
        service: &Service,
        secret: &Secret,
    ) -> SendResult {
        let (request, auth) = match service {
            Service::Twilio { account, from, url } => {
                (sms.for_twilio(url, account, from), twilio_auth(account))
            }
            Service::Sms(gateway) => (
                sms.for_gateway(gateway, &attempt.key, secret)?,
                gateway.auth.clone(),
            ),
            _ => return Err(Failure::connection_replaced()),
        };
        let sent = self.send_http(attempt, &request, &auth, secret).await;
        // What a gateway says is stored, unless it repeats the text or a code from it.
        sent.map_err(|failure| {
            let said = text_of(&failure.body);
            let mut words = sms.text.split(|c: char| !c.is_alphanumeric());
            let is_code = |word: &str| word.len() >= 4 && word.contains(|c: char| c.is_numeric());
            let repeats =
                said.contains(&sms.text) || words.any(|it| is_code(it) && said.contains(it));
            if repeats {
                failure.with_body(())
            } else {
                failure
            }
        })
    }
}
