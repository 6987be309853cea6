//! SDP offers and answers (RFC 3264) for one G.711 stream with telephone events.

use std::net::{IpAddr, SocketAddr};

use super::rtp::Codec;

/// The payload type that we offer for telephone events.
const EVENTS: u8 = 101;
const MAX_STREAMS: usize = 16;

/// The negotiated media.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Agreement {
    pub remote: SocketAddr,
    pub codec: Codec,
    /// The peer's payload type for telephone events.
    pub events: Option<u8>,
    pub peer_sends: bool,
    /// False when the peer has put the call on hold.
    pub peer_listens: bool,
    /// The payload type for events in our own description, which may differ from an answer's.
    our_events: Option<u8>,
}

impl Agreement {
    /// Whether audio has been stopped in either direction.
    pub fn is_hold(&self) -> bool {
        !(self.peer_sends && self.peer_listens)
    }

    pub fn is_event(&self, payload_type: u8) -> bool {
        [self.events, self.our_events].contains(&Some(payload_type))
    }
}

/// An `m=` section, or what comes before the first.
#[derive(Clone, Default)]
struct Section<'a> {
    /// The media, port, protocol and formats.
    words: Vec<&'a str>,
    host: Option<&'a str>,
    direction: Option<&'a str>,
    events: Option<u8>,
}

/// Parses the `m=` sections. Unknown lines are skipped, which also copes with a multipart body.
fn streams(text: &str) -> Vec<Section<'_>> {
    let (mut session, mut streams) = (Section::default(), Vec::new());
    for (kind, value) in text.lines().filter_map(|line| line.split_once('=')) {
        let words: Vec<&str> = value.split_whitespace().collect();
        let section = streams.last_mut().unwrap_or(&mut session);
        match (kind, &words[..]) {
            ("m", _) => streams.push(Section {
                words,
                events: None,
                ..session.clone()
            }),
            ("c", ["IN", _, host]) => section.host = Some(host),
            ("a", [way @ ("sendrecv" | "sendonly" | "recvonly" | "inactive")]) => {
                section.direction = Some(way)
            }
            ("a", [map, name])
                if name.to_ascii_lowercase().trim_end_matches("/1") == "telephone-event/8000" =>
            {
                section.events = map
                    .strip_prefix("rtpmap:")
                    .and_then(|number| number.parse().ok())
                    .filter(|number| (9..128).contains(number));
            }
            _ => {}
        }
    }
    streams
}

impl Section<'_> {
    /// A host name is not looked up: the peer's own address stands in for it.
    fn agreement(&self, peer: IpAddr) -> Option<Agreement> {
        let ["audio", port, "RTP/AVP", formats @ ..] = &self.words[..] else {
            return None;
        };
        let port = port.parse().ok().filter(|&port| port != 0)?;
        let address = self.host?.split('/').next()?.parse().unwrap_or(peer);
        if address.is_multicast() || address.is_ipv4() != peer.is_ipv4() {
            return None;
        }
        Some(Agreement {
            remote: SocketAddr::new(address, port),
            codec: formats
                .iter()
                .find_map(|format| Codec::of(format.parse().ok()?))?,
            events: self.events,
            our_events: self.events,
            peer_sends: !matches!(self.direction, Some("recvonly" | "inactive")),
            // An address of zero is RFC 2543's way to hold.
            peer_listens: !matches!(self.direction, Some("sendonly" | "inactive"))
                && !address.is_unspecified(),
        })
    }

    fn refusal(&self) -> String {
        let word = |at: usize| self.words.get(at).copied().unwrap_or("0");
        format!("m={} 0 {} {}\r\n", word(0), word(2), word(3))
    }
}

/// Our side of one call's offer and answer.
pub struct Negotiator {
    local: SocketAddr,
    peer: IpAddr,
    session: u32,
    version: u32,
    events: Option<u8>,
    /// The streams that were refused, before and after ours. They keep their places.
    refused: [String; 2],
    media: String,
}

impl Negotiator {
    pub fn new(local: SocketAddr, peer: IpAddr, session: u32) -> Negotiator {
        Negotiator {
            local,
            peer,
            session,
            version: 0,
            events: Some(EVENTS),
            refused: Default::default(),
            media: String::new(),
        }
    }

    /// Makes our description an offer of all that we can do.
    pub fn offer(&mut self) {
        self.describe(&Codec::ALL, "sendrecv");
    }

    /// Makes our description the answer to `offer`. If it has no stream for us, nothing changes.
    pub fn answer(&mut self, offer: &[u8]) -> Option<Agreement> {
        let offer = String::from_utf8_lossy(offer);
        let streams = Some(streams(&offer)).filter(|streams| streams.len() <= MAX_STREAMS)?;
        let (at, agreement) = streams
            .iter()
            .enumerate()
            .find_map(|(at, stream)| Some((at, stream.agreement(self.peer)?)))?;
        self.refused = [&streams[..at], &streams[at + 1..]]
            .map(|others| others.iter().map(Section::refusal).collect());
        self.events = agreement.events;
        let direction = match (agreement.peer_listens, agreement.peer_sends) {
            (true, true) => "sendrecv",
            (true, false) => "sendonly",
            (false, true) => "recvonly",
            (false, false) => "inactive",
        };
        self.describe(&[agreement.codec], direction);
        Some(agreement)
    }

    /// Reads the answer to our offer.
    pub fn answered(&self, answer: &[u8]) -> Option<Agreement> {
        let agreement = streams(&String::from_utf8_lossy(answer))
            .iter()
            .find_map(|stream| stream.agreement(self.peer))?;
        Some(Agreement {
            our_events: self.events,
            ..agreement
        })
    }

    /// Our latest offer or answer.
    pub fn description(&self) -> Vec<u8> {
        let Negotiator {
            session,
            version,
            media,
            ..
        } = self;
        let host = format!(
            "IN IP{} {}",
            if self.local.is_ipv4() { 4 } else { 6 },
            self.local.ip()
        );
        format!("v=0\r\no=- {session} {version} {host}\r\ns=-\r\nc={host}\r\nt=0 0\r\n{media}")
            .into_bytes()
    }

    fn describe(&mut self, codecs: &[Codec], direction: &str) {
        let sound = codecs.iter().map(|&codec| (codec as u8, codec.name()));
        let formats: Vec<_> = sound
            .chain(self.events.map(|number| (number, "telephone-event")))
            .collect();
        let numbers: String = formats
            .iter()
            .map(|(number, _)| format!(" {number}"))
            .collect();
        let mut maps: String = formats
            .iter()
            .map(|(number, name)| format!("a=rtpmap:{number} {name}/8000\r\n"))
            .collect();
        maps.extend(
            self.events
                .map(|number| format!("a=fmtp:{number} 0-15\r\n")),
        );
        let ([before, after], port) = (&self.refused, self.local.port());
        let media = format!(
            "{before}m=audio {port} RTP/AVP{numbers}\r\n{maps}a=ptime:20\r\na={direction}\r\n{after}"
        );
        // A peer tells a refresh from a change by the version alone.
        self.version += u32::from(media != self.media);
        self.media = media;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const OFFER: &str = "v=0\r\nc=IN IP4 192.0.2.7\r\nm=video 5000 RTP/AVP 31\r\na=inactive\r\n\
        m=audio 4000 RTP/AVP 18 8 0 97 96\r\na=rtpmap:96 telephone-event/8000\r\na=rtpmap:97 telephone-event/48000\r\n";

    fn negotiator() -> Negotiator {
        Negotiator::new(
            "192.0.2.1:20000".parse().unwrap(),
            "192.0.2.2".parse().unwrap(),
            1,
        )
    }

    fn text(ours: &Negotiator) -> String {
        String::from_utf8(ours.description()).unwrap()
    }

    #[test]
    fn an_answer_takes_the_first_known_codec_and_refuses_other_streams_in_place() {
        let mut ours = negotiator();
        let agreement = ours.answer(OFFER.as_bytes()).unwrap();
        assert_eq!((agreement.codec, agreement.events), (Codec::Pcma, Some(96)));
        assert_eq!(agreement.remote.to_string(), "192.0.2.7:4000");
        assert!(text(&ours).contains("m=video 0 RTP/AVP 31\r\nm=audio 20000 RTP/AVP 8 96\r\n"));
        assert!(text(&ours).ends_with("a=sendrecv\r\n"));
    }

    #[test]
    fn hold_is_known_in_each_form_and_only_a_change_moves_the_version() {
        let mut ours = negotiator();
        for (offer, listens, version) in [
            (OFFER.to_owned(), true, 1),
            (OFFER.to_owned(), true, 1),
            (format!("{OFFER}a=sendonly\r\n"), false, 2),
            (OFFER.replace("192.0.2.7", "0.0.0.0"), false, 2),
            (OFFER.replace("v=0", "a=inactive"), false, 3),
        ] {
            assert_eq!(ours.answer(offer.as_bytes()).unwrap().peer_listens, listens);
            assert_eq!(ours.version, version);
        }
    }

    #[test]
    fn what_cannot_be_carried_is_refused() {
        for (from, to) in [
            (" 8 0 ", " "),
            ("4000 RTP/AVP", "4000 RTP/SAVP"),
            ("4000", "0"),
            ("192.0.2.7", "224.0.0.1/1"),
            ("192.0.2.7", "::1"),
        ] {
            assert_eq!(
                negotiator().answer(OFFER.replace(from, to).as_bytes()),
                None,
                "{to}"
            );
        }
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn any_offer_is_refused_or_gets_an_answer_that_agrees_with_it(
            edits in prop::collection::vec((0..OFFER.len(), "(?s).?|\r\nm=.{0,9}|\r\na=(sendonly|recvonly)\r\n"), 0..4),
        ) {
            let mut offer = OFFER.as_bytes().to_vec();
            for (at, text) in edits {
                let at = at.min(offer.len() - 1);
                offer.splice(at..=at, text.bytes());
            }
            let mut ours = negotiator();
            if let Some(theirs) = ours.answer(&offer) {
                let mirror = negotiator().answered(&ours.description()).unwrap();
                prop_assert_eq!((mirror.codec, mirror.events), (theirs.codec, theirs.events));
                prop_assert_eq!((mirror.peer_sends, mirror.peer_listens), (theirs.peer_listens, theirs.peer_sends));
                prop_assert_eq!(streams(&text(&ours)).len(), streams(&String::from_utf8_lossy(&offer)).len());
            }
        }
    }
}
