//! Tests of SMS and chat notices, against servers that replay the vendors' replies.

use std::pin::Pin;
use std::sync::{Arc, Mutex};

use serde_json::json;
use tipring_connect::{SmsError, SmsSender};

use super::http::{Answer, Server};
use super::*;

#[test]
fn twilio_is_sent_its_form_and_its_refusal_is_shown() {
    let site = Site::sending();
    let server = Server::scripted([
        Answer::json(201, json!({ "sid": "SM1", "status": "queued" })),
        Answer::json(
            400,
            json!({ "code": 21211, "message": "Invalid 'To' Phone Number", "status": 400 }),
        ),
        Answer::json(
            401,
            json!({ "code": 20003, "message": "Authenticate", "status": 401 }),
        ),
    ]);
    let options = format!("--account AC1 --from +15550100 --url {}", server.url(""));
    site.add(&format!("texts twilio {options}"), "auth-token");
    site.post(sms("+15550123", WORDS)).unwrap();
    site.last_item("sent");
    let seen = &server.seen()[0];
    assert_eq!(seen.target, "/2010-04-01/Accounts/AC1/Messages.json");
    assert_eq!(
        seen.header("authorization"),
        Some("Basic QUMxOmF1dGgtdG9rZW4=")
    );
    assert_eq!(
        seen.form(),
        json!({ "To": "+15550123", "From": "+15550100", "Body": WORDS })
    );
    site.post(sms("+1", PIN)).unwrap();
    assert_has(site.last_item("refused").note, "Phone Number");
    assert_has(
        site.tipring("connections test texts"),
        "HTTP 401 Unauthorized: Authenticate",
    );
    assert_has(
        site.post(sms("+15550123", &"x".repeat(1601))),
        "1600 characters",
    );
    site.assert_nowhere("auth-token");
    site.assert_nowhere(PIN);
}

#[test]
fn any_gateway_is_described_by_templates() {
    let site = Site::sending();
    let server = Server::scripted([Answer::text(200, ""), Answer::text(200, ""), Answer::cut()]);
    let by_query = server.url("/send?to={{to}}&text={{text}}&key={{secret}}");
    let by_json = r#"{"to":["{{to}}"],"from":"{{from}}","text":"{{text}}"}"#;
    site.add(&format!("texts sms --url {by_query}"), "gateway&key");
    site.post(sms("+15550123", WORDS)).unwrap();
    site.last_item("sent");
    let options = format!(
        "--url {} --body {by_json} --from Acme --bearer",
        server.url("/")
    );
    site.add(&format!("texts sms {options}"), "gateway-token");
    site.post(sms("+15550124", WORDS)).unwrap();
    site.last_item("sent");
    let [query, body] = server.seen().try_into().unwrap();
    assert_eq!(
        query.query(),
        json!({ "to": "+15550123", "text": WORDS, "key": "gateway&key" })
    );
    assert_eq!(
        body.json(),
        json!({ "to": ["+15550124"], "from": "Acme", "text": WORDS })
    );
    // Although it is a GET, it sends a text.
    site.add(&format!("texts sms --url {by_query}"), "gateway&key");
    site.post(sms("+15550125", "Hello")).unwrap();
    site.last_item("unknown");
}

#[derive(Default)]
struct FakeSmsLine(Mutex<Vec<String>>);

impl SmsSender for FakeSmsLine {
    fn send<'a>(
        &'a self,
        to: &'a str,
        text: &'a str,
    ) -> Pin<Box<dyn Future<Output = Result<(), SmsError>> + Send + 'a>> {
        let mut tries = self.0.lock().unwrap();
        tries.push(format!("{to}: {text}"));
        Box::pin(std::future::ready(match tries.len() {
            1 => Err(SmsError::Later("no signal".into())),
            _ => Ok(()),
        }))
    }
}

#[test]
fn a_line_that_is_handed_in_sends_the_texts_that_were_waiting() {
    let (site, line) = (Site::sending(), Arc::new(FakeSmsLine::default()));
    site.post(sms("555 0123", "Hi\x1aATH")).unwrap();
    site.last_item("waiting");
    site.connect
        .add_sms_sender("cellular:/dev/ttyUSB2", line.clone());
    site.last_item("sent");
    assert_eq!(*line.0.lock().unwrap(), ["5550123: Hi ATH"; 2]);
}

#[test]
fn in_slack_only_the_author_can_mention_or_format() {
    let site = Site::sending();
    let gone = Answer::text(404, "no_service at /services/T0/B0/hook-token");
    let server = Server::scripted([Answer::text(200, "ok"), Answer::text(200, "ok"), gone]);
    site.add("desk slack", &server.url("/services/T0/B0/hook-token"));
    for words in ["<!channel> & co", "*urgent*"] {
        let (text, fields) = (
            text_with("<!here> {{ words }} {{ pin }}", words),
            json!({ "name": "<@U1>" }),
        );
        site.post(Outgoing::Notice {
            text,
            fields,
            via: None,
        })
        .unwrap();
    }
    site.last_item("sent");
    let [mention, bold] = server.seen().try_into().unwrap();
    assert_eq!(
        mention.json()["text"],
        "<!here> &lt;!channel&gt; &amp; co ****\nname: &lt;@U1&gt;"
    );
    assert_eq!(bold.json()["mrkdwn"], false);
    site.post(notice("*{{ 1 }} call*", json!({}))).unwrap();
    assert_has(site.last_item("refused").note, "no_service");
    assert_eq!(server.seen()[2].json()["mrkdwn"], true);
    site.assert_nowhere("hook-token");
}

#[test]
fn teams_is_sent_a_card_of_plain_text_within_its_size_limit() {
    let site = Site::sending();
    let limited = "Microsoft Teams endpoint returned HTTP error 429 with ContextId 0";
    let server = Server::scripted([Answer::text(200, limited), Answer::text(202, "")]);
    site.add("desk teams", &server.url("/workflows/1?sig=hook-token"));
    let long = "é\"\n".repeat(20_000);
    site.post(notice(&format!("Call\n{long}"), json!({})))
        .unwrap();
    assert_eq!(site.last_item("sent").attempts, 2);
    site.post(notice("Call", json!({ "name": "[pay](here) <at>Al</at>" })))
        .unwrap();
    site.last_item("sent");
    let [_, long, short] = server.seen().try_into().unwrap();
    assert!(long.body.len() < 28_000);
    let attachment = &short.json()["attachments"][0];
    assert_eq!(
        attachment["contentType"],
        "application/vnd.microsoft.card.adaptive"
    );
    let run = json!({ "type": "TextRun", "text": "name: [pay](here) <at>Al</at>" });
    assert_eq!(
        attachment["content"]["body"][1],
        json!({ "type": "RichTextBlock", "inlines": [run] })
    );
}

#[test]
fn a_webhook_is_sent_the_fields_with_their_types() {
    let (site, server) = (Site::sending(), Server::scripted([Answer::text(204, "")]));
    site.add("crm webhook", &server.url("/hook"));
    site.post(notice("From {{ words }}", json!({ "guests": 2 })))
        .unwrap();
    let (item, body) = (site.last_item("sent"), server.seen()[0].json());
    let text = format!("From {WORDS}");
    let wanted = json!({ "id": item.key, "call": "call-1", "posted_at": item.posted_at, "text": text, "fields": { "guests": 2 } });
    assert_eq!(body, wanted);
    assert_has(site.tipring("connections test crm"), "accepted");
}
