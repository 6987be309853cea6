//! Reads SIP headers and bodies: the caller's identity, the session timer, and the status of a REFER.

use std::time::Duration;

use rsipstack::sip::prelude::*;
use rsipstack::sip::{Header, Headers, Request, Uri, typed};

use tipring_signal::CallerId;

const MAX_TEXT_CHARS: usize = 64;
/// RFC 4028's least session interval.
pub const MIN_SESSION_S: u32 = 90;

/// Each value of the headers with this name or compact name, split at the commas between values.
pub fn values<'a>(headers: &'a Headers, names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let named = headers.iter().filter(|header| {
        names
            .iter()
            .any(|name| header.name().eq_ignore_ascii_case(name))
    });
    named.flat_map(|header| {
        let (mut quoted, mut bracketed) = (false, false);
        let parts = header.value().split(move |c| {
            quoted ^= c == '"';
            bracketed = !quoted && (c == '<' || bracketed && c != '>');
            c == ',' && !quoted && !bracketed
        });
        parts.map(str::trim)
    })
}

fn clean_text(text: &str) -> Option<String> {
    let printable = text.chars().filter(|c| !c.is_control());
    let text: String = printable.take(MAX_TEXT_CHARS).collect();
    let withheld = [
        "",
        "anonymous",
        "unknown",
        "unavailable",
        "restricted",
        "private",
    ];
    Some(text.trim().to_owned()).filter(|text| !withheld.contains(&text.to_lowercase().as_str()))
}

/// The user that a `sip:` or `tel:` URI names, without a telephone number's punctuation.
pub fn user(uri: &Uri) -> Option<String> {
    let text = uri.to_string();
    let (scheme, rest) = text.split_once(':')?;
    // A parameter such as `;npdi` may come before the `@`.
    let user = rest
        .split([';', '@', ':'])
        .next()
        .filter(|_| scheme == "tel" || rest.contains('@'))?;
    let user = percent_encoding::percent_decode_str(user).decode_utf8_lossy();
    let number = user.replace(['-', '.', '(', ')', ' '], "");
    let is_number = number.chars().all(|c| c.is_ascii_digit() || c == '+');
    clean_text(if is_number { &number } else { &user })
}

/// Parses a name and address. rsipstack takes a `<` inside a quoted name for the start of the address.
fn identity(text: &str) -> Option<typed::From> {
    let Some(quoted) = text.strip_prefix('"') else {
        return typed::From::parse(text).ok();
    };
    let (mut name, mut chars) = (String::new(), quoted.chars());
    loop {
        match chars.next()? {
            '"' => break,
            '\\' => name.push(chars.next()?),
            c => name.push(c),
        }
    }
    Some(typed::From {
        display_name: Some(name),
        ..typed::From::parse(chars.as_str()).ok()?
    })
}

/// The caller, from P-Asserted-Identity (RFC 3325) or else From. One who asks for privacy is withheld.
pub fn caller(invite: &Request) -> CallerId {
    let privacy = invite
        .header_value("Privacy")
        .unwrap_or_default()
        .to_lowercase();
    if privacy
        .split([';', ','])
        .any(|kind| matches!(kind.trim(), "id" | "user"))
    {
        return CallerId::default();
    }
    let texts =
        values(&invite.headers, &["P-Asserted-Identity"]).chain(values(&invite.headers, &["From"]));
    let identities: Vec<typed::From> = texts.filter_map(identity).collect();
    let number = identities.iter().find_map(|identity| user(&identity.uri));
    let name = identities
        .iter()
        .find_map(|identity| clean_text(identity.display_name.as_deref()?));
    CallerId {
        name: name.filter(|name| Some(name) != number.as_ref()),
        number,
    }
}

/// The status in the body of a NOTIFY about a REFER.
pub fn referred_status(body: &[u8]) -> Option<u16> {
    let line = str::from_utf8(body)
        .ok()?
        .trim_start()
        .strip_prefix("SIP/2.0")?;
    line.split_whitespace().next()?.parse().ok()
}

/// A session timer (RFC 4028).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SessionTimer {
    pub interval_s: u32,
    pub we_refresh: bool,
}

impl SessionTimer {
    /// The timer that a request asks for. We do the refreshing for a peer without timer support.
    pub fn asked(request: &Headers) -> Option<SessionTimer> {
        let (interval_s, refresher) = session_expires(request)?;
        Some(SessionTimer {
            interval_s,
            we_refresh: refresher == "uas" || !knows_timers(request),
        })
    }

    /// The timer that a response to our request sets.
    pub fn granted(response: &Headers) -> Option<SessionTimer> {
        let (interval_s, refresher) = session_expires(response)?;
        Some(SessionTimer {
            interval_s: interval_s.max(MIN_SESSION_S),
            we_refresh: refresher != "uas",
        })
    }

    /// The headers that grant it, in the response to `request`.
    pub fn grant(self, request: &Headers) -> Vec<Header> {
        let expires = self.header(if self.we_refresh { "uas" } else { "uac" });
        [expires]
            .into_iter()
            .chain(knows_timers(request).then(|| Header::Require("timer".into())))
            .collect()
    }

    pub fn header(self, refresher: &str) -> Header {
        Header::SessionExpires(format!("{};refresher={refresher}", self.interval_s).into())
    }

    /// How long until we must refresh it, or give up on the peer's refresh (section 10).
    pub fn wait(self) -> Duration {
        let early_s = if self.we_refresh {
            self.interval_s / 2
        } else {
            (self.interval_s / 3).min(32)
        };
        Duration::from_secs((self.interval_s - early_s).into())
    }
}

fn knows_timers(headers: &Headers) -> bool {
    values(headers, &["Supported", "k", "Require"])
        .any(|option| option.eq_ignore_ascii_case("timer"))
}

fn session_expires(headers: &Headers) -> Option<(u32, String)> {
    let value = values(headers, &["Session-Expires", "x"])
        .next()?
        .to_lowercase()
        .replace(' ', "");
    let mut parts = value.split(';');
    let interval_s = parts.next()?.parse().ok()?;
    let refresher = parts.find_map(|part| part.strip_prefix("refresher="));
    Some((interval_s, refresher.unwrap_or_default().to_owned()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn invite(headers: &str) -> Request {
        Request::try_from(format!("INVITE sip:1@h SIP/2.0\r\n{headers}\r\n\r\n").as_str()).unwrap()
    }

    #[test]
    fn the_caller_is_the_asserted_one_unless_withheld() {
        for (headers, number, name) in [
            (
                "From: \"Lee, A\" <sip:5550123@h>;tag=1",
                Some("5550123"),
                Some("Lee, A"),
            ),
            ("f: \"5550123\" <sip:5550123@h>", Some("5550123"), None),
            (
                "From: <sip:fxo@h>\r\nP-Asserted-Identity: \"Lee\" <tel:+1-555-0123>, <sip:2@h>",
                Some("+15550123"),
                Some("Lee"),
            ),
            (
                "From: <sip:%2B15550123;npdi@h;user=phone>",
                Some("+15550123"),
                None,
            ),
            (
                "From: \"Anonymous\" <sip:anonymous@anonymous.invalid>",
                None,
                None,
            ),
            ("From: <sip:h>", None, None),
            (
                "From: <sip:a@h>\r\nP-Asserted-Identity: <sip:5550123@h>\r\nPrivacy: header;id",
                None,
                None,
            ),
        ] {
            let caller = caller(&invite(headers));
            assert_eq!(
                (caller.number.as_deref(), caller.name.as_deref()),
                (number, name),
                "{headers}"
            );
        }
    }

    #[test]
    fn a_timer_is_refreshed_halfway_or_given_up_just_before_its_end() {
        let asked = |headers| {
            SessionTimer::asked(&invite(headers).headers)
                .map(|timer| (timer.we_refresh, timer.wait().as_secs()))
        };
        assert_eq!(
            asked("Supported: replaces, timer\r\nSession-Expires: 180"),
            Some((false, 148))
        );
        assert_eq!(asked("k: timer\r\nx: 90 ; refresher=UAS"), Some((true, 45)));
        assert_eq!(asked("Session-Expires: 1800"), Some((true, 900)));
        assert_eq!(asked("Supported: timer"), None);
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn any_identity_gives_short_plain_text(value in "[\"<>,;@:%0aé\t\u{1b} ]{0,12}(<?(sip|tel):[%0-9Aé;:@]{0,90}>?)?") {
            let request = invite(&format!("P-Asserted-Identity: {value}\r\nFrom: {value}\r\nSession-Expires: {value}"));
            let CallerId { number, name } = caller(&request);
            for text in number.iter().chain(&name) {
                prop_assert!(text.chars().count() <= MAX_TEXT_CHARS && !text.contains(char::is_control));
            }
            prop_assert!(SessionTimer::asked(&request.headers).is_none_or(|timer| timer.wait().as_secs() <= timer.interval_s.into()));
            prop_assert_eq!(referred_status(value.as_bytes()), None);
        }
    }
}
