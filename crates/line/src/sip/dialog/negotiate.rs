//! Negotiates the SDP and the session timer of an INVITE or UPDATE, or refuses the request.

use rsipstack::sip::{Header, Method, Request, StatusCode};

use crate::sip::headers::{self, MIN_SESSION_S, SessionTimer};
use crate::sip::sdp::{Agreement, Negotiator};

/// A SIP response without a body.
pub struct SipReply {
    pub status: StatusCode,
    pub headers: Vec<Header>,
}

impl SipReply {
    pub fn new(status: StatusCode, headers: Vec<Header>) -> SipReply {
        SipReply { status, headers }
    }
}

impl From<StatusCode> for SipReply {
    fn from(status: StatusCode) -> SipReply {
        SipReply::new(status, Vec::new())
    }
}

/// The outcome of an accepted request, with the headers and body of our response.
pub struct Negotiated {
    /// `None` if the request had no SDP offer.
    pub agreement: Option<Agreement>,
    pub timer: Option<SessionTimer>,
    pub headers: Vec<Header>,
    pub body: Option<Vec<u8>>,
}

/// The headers that say what we can do.
pub fn capabilities() -> Vec<Header> {
    vec![
        Header::Allow("INVITE, ACK, BYE, CANCEL, OPTIONS, REGISTER, INFO, UPDATE, NOTIFY".into()),
        Header::Supported("timer".into()),
        Header::Accept(
            "application/sdp, application/dtmf-relay, application/dtmf, message/sipfrag".into(),
        ),
    ]
}

pub fn sdp_type() -> Header {
    Header::ContentType("application/sdp".into())
}

/// A request that is refused changes nothing.
pub fn negotiate(request: &Request, sdp: &mut Negotiator) -> Result<Negotiated, SipReply> {
    let required = headers::values(&request.headers, &["Require"]);
    let unknown: Vec<&str> = required
        .filter(|option| !option.is_empty() && !option.eq_ignore_ascii_case("timer"))
        .collect();
    if !unknown.is_empty() {
        return Err(SipReply::new(
            StatusCode::BadExtension,
            vec![Header::Unsupported(unknown.join(", ").into())],
        ));
    }
    let timer = SessionTimer::asked(&request.headers);
    if timer.is_some_and(|timer| timer.interval_s < MIN_SESSION_S) {
        return Err(SipReply::new(
            422.into(),
            vec![Header::MinSE(MIN_SESSION_S.to_string().into())],
        ));
    }
    let agreement = match request.body.trim_ascii() {
        [] => None,
        offer => Some(sdp.answer(offer).ok_or(StatusCode::NotAcceptableHere)?),
    };
    let must_offer = agreement.is_none() && request.method == Method::Invite;
    if must_offer {
        sdp.offer();
    }
    let body = (must_offer || agreement.is_some()).then(|| sdp.description());
    let mut headers = capabilities();
    headers.extend(timer.iter().flat_map(|timer| timer.grant(&request.headers)));
    headers.extend(body.is_some().then(sdp_type));
    Ok(Negotiated {
        agreement,
        timer,
        headers,
        body,
    })
}
