//! Formats and posts notices for Slack, Teams and webhooks. Many people read them, so secrets stay masked.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::attempt::{Attempt, Failure, SendResult};
use super::request::PreparedRequest;
use super::{Connect, escape};
use tipring_flow::{Rendered, text_of};
use tipring_store::{Auth, Secret, Service};

/// Teams refuses a message over 28 KB.
const MAX_CARD_BYTES: usize = 24_000;
const MAX_CARD_LINE_CHARS: usize = 3000;
/// An older Teams webhook reports a failure in the body of a 200.
const TEAMS_FAILURE: &str = "Microsoft Teams endpoint returned HTTP error ";

#[derive(Serialize, Deserialize)]
pub(super) struct ChatNotice {
    /// Each part of the text, and whether a value was put there.
    parts: Vec<(String, bool)>,
    fields: Value,
}

impl ChatNotice {
    pub fn new(text: &Rendered, fields: &Value) -> ChatNotice {
        let parts = escape::masked(text).parts.into_iter();
        ChatNotice {
            parts: parts.map(|part| (part.text, part.filled)).collect(),
            fields: fields.clone(),
        }
    }

    /// The text, and then a line for each field.
    fn with_fields(&self) -> Vec<(String, bool)> {
        let fields = self.fields.as_object().into_iter().flatten();
        let line = |(name, value)| {
            let value = escape::one_line(&text_of(value));
            [(format!("\n{name}: "), false), (value, true)]
        };
        self.parts
            .iter()
            .cloned()
            .chain(fields.flat_map(line))
            .collect()
    }

    /// The author's markup and mentions work. A value's do not.
    fn for_slack(&self) -> Value {
        let parts = self.with_fields();
        let escaped = parts.iter().map(|(text, filled)| match filled {
            true => escape::angle_brackets(text),
            false => text.clone(),
        });
        // Slack has no escape for these, so such a message goes unformatted.
        let formats =
            |(text, filled): &(String, bool)| *filled && text.contains(['*', '_', '~', '`']);
        json!({
            "text": escaped.collect::<String>().trim(),
            "mrkdwn": !parts.iter().any(formats),
            "link_names": false,
            "unfurl_links": false,
            "unfurl_media": false,
        })
    }

    /// An Adaptive Card of text runs, in which Teams reads no Markdown and no mention.
    fn for_teams(&self) -> Value {
        let text: String = self
            .with_fields()
            .into_iter()
            .map(|(text, _)| text)
            .collect();
        let block = |line: &str| json!({ "type": "RichTextBlock", "inlines": [{ "type": "TextRun", "text": line }] });
        // A card would evaluate `{{DATE(…)}}`.
        let text = text.replace("{{", "{ {");
        let (mut body, mut bytes) = (Vec::new(), 0);
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let next = match line.char_indices().nth(MAX_CARD_LINE_CHARS) {
                Some((end, _)) => block(&format!("{}…", &line[..end])),
                None => block(line),
            };
            bytes += next.to_string().len();
            if bytes > MAX_CARD_BYTES {
                body.push(block("…"));
                break;
            }
            body.push(next);
        }
        let card = json!({
            "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
            "type": "AdaptiveCard",
            "version": "1.2",
            "body": body,
        });
        let attachment = json!({ "contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null, "content": card });
        json!({ "type": "message", "attachments": [attachment] })
    }

    fn for_webhook(&self, attempt: &Attempt) -> Value {
        let text: String = self.parts.iter().map(|(text, _)| text.as_str()).collect();
        json!({
            "id": attempt.key,
            "call": attempt.call,
            "posted_at": format!("{:.0}", attempt.posted),
            "text": text,
            "fields": self.fields,
        })
    }
}

impl Connect {
    pub(super) async fn send_notice(
        &self,
        attempt: &Attempt,
        notice: &ChatNotice,
        service: &Service,
        webhook: &Secret,
    ) -> SendResult {
        let body = match service {
            Service::Slack => notice.for_slack(),
            Service::Teams => notice.for_teams(),
            Service::Webhook => notice.for_webhook(attempt),
            _ => return Err(Failure::connection_replaced()),
        };
        let request = PreparedRequest::post(webhook.0.clone(), escape::JSON, body.to_string());
        let reply = self
            .send_http(attempt, &request, &Auth::default(), webhook)
            .await?;
        let said = reply.body.as_str().filter(|_| *service == Service::Teams);
        let status = said.and_then(|said| said.split_once(TEAMS_FAILURE)?.1.get(..3)?.parse().ok());
        match status {
            Some(status) => Err(Failure::of_status(status, None).with_body(reply.body)),
            None => Ok(reply),
        }
    }
}
