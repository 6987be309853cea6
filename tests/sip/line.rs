//! Tests the SIP driver's signalling and audio against the scripted phone, with no flow behind it.

use std::io::{Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rsipstack::dialog::authenticate::compute_digest;
use rsipstack::sip::headers::auth::Algorithm;
use tipring_line::sip::{DialFailure, SipAccess, SipLogin, SipSettings};
use tipring_line::{LegEnd, Line};
use tipring_signal::decode;

use super::audio::Audio;
use super::fixture::Fixture;
use super::phone::{Message, Phone, TIMEOUT, until};

pub fn only(peer: &str) -> SipSettings {
    SipSettings {
        peers: vec![peer.to_owned().try_into().unwrap()],
        ..SipSettings::default()
    }
}

/// Sends a key as sound, and waits for it to come back.
fn assert_echoes(phone: &Phone, key: &str) {
    let is_back = || decode(&phone.audio.samples()).keys.ends_with(key);
    phone.audio.sound_key_until(key, is_back);
}

#[test]
fn a_call_in_a_law_carries_sound_keys_and_the_asserted_caller() {
    let mut line = Fixture::new(SipSettings::default());
    let mut phone = Phone::new("127.0.0.2", "200", line.address);
    phone.audio.state().alaw = true;
    let asserted = "P-Asserted-Identity: \"Lee\" <tel:+1-555-0100>\r\n";
    let (call, answer) =
        line.answer(|| phone.invite(asserted, &phone.sdp("18 8 0", "sendrecv"), ""));
    assert_eq!(answer.between("RTP/AVP ", '\r'), "8 101");
    assert_echoes(&phone, "9");
    phone.audio.press("11#");
    until(|| call.seen().keys == "11#");
    "22".chars().for_each(|key| phone.info(key));
    phone.hang_up();
    assert_eq!(call.end(), LegEnd::CallerHungUp);
    let seen = call.seen();
    assert_eq!(
        (seen.keys.as_str(), seen.dialled.as_deref()),
        ("11#22", Some("200"))
    );
    assert_eq!(
        (seen.caller.number.as_deref(), seen.caller.name.as_deref()),
        (Some("+15550100"), Some("Lee"))
    );
    assert!(
        decode(&seen.played).keys.contains('9'),
        "there is no echo reference"
    );
    assert_eq!(phone.request("INFO", "", "").status(), 481);
    let stamps: Vec<u32> = phone
        .audio
        .state()
        .heard
        .iter()
        .map(|heard| heard.timestamp)
        .collect();
    assert!(
        stamps
            .windows(2)
            .all(|pair| pair[1].wrapping_sub(pair[0]).is_multiple_of(160) && pair[0] != pair[1])
    );
}

#[test]
fn an_invite_without_sdp_gets_an_offer_and_the_call_survives_hold_and_a_move() {
    let mut line = Fixture::new(SipSettings::default());
    let mut phone = Phone::new("127.0.0.1", "200", line.address);
    let (call, offer) = line.answer(|| phone.invite("", "", &phone.sdp("0", "sendrecv")));
    assert_eq!(offer.between("RTP/AVP ", '\r'), "0 8 101");
    assert_echoes(&phone, "1");

    assert!(
        phone
            .invite("", &phone.sdp("0", "sendonly"), "")
            .0
            .contains("a=recvonly")
    );
    let counts = || (phone.audio.state().heard.len(), call.seen().heard.len());
    until(|| {
        let before = counts();
        sleep(Duration::from_millis(300));
        before == counts()
    });
    phone.audio = Audio::new("127.0.0.3".parse().unwrap());
    assert!(
        phone
            .invite("", "", &phone.sdp("0", "sendrecv"))
            .0
            .contains("a=sendrecv")
    );
    assert_echoes(&phone, "2");
    assert_eq!(
        phone.invite("", &phone.sdp("18", "sendrecv"), "").status(),
        488
    );
    assert_echoes(&phone, "3");
    drop(line.line);
    phone.reply_to("BYE", 200);
}

#[test]
fn what_cannot_be_served_is_refused_with_its_reason() {
    let mut line = Fixture::new(SipSettings {
        max_calls: 1,
        ..SipSettings::default()
    });
    let address = line.address;
    let phone = || Phone::new("127.0.0.1", "200", address);
    assert_eq!(
        phone()
            .invite("", &phone().sdp("18", "sendrecv"), "")
            .status(),
        488
    );
    assert_eq!(
        phone().call("Require: 100rel\r\n").header("Unsupported"),
        "100rel"
    );
    assert_eq!(
        phone().call("Session-Expires: 30\r\n").header("Min-SE"),
        "90"
    );
    assert_eq!(phone().request("SUBSCRIBE", "", "").status(), 405);

    let mut impatient = phone();
    let invite = impatient.compose("INVITE", "", &impatient.sdp("0", "sendrecv"));
    impatient.send(&invite);
    let ringing = line.accept();
    assert_eq!(phone().call("").status(), 486);
    impatient.send(&impatient.compose("CANCEL", "", ""));
    assert_eq!(impatient.response_to("CANCEL", "").status(), 200);
    assert_eq!(impatient.response_to("INVITE", &invite).status(), 487);
    assert_eq!(line.echo(ringing).end(), LegEnd::CallerHungUp);

    assert_eq!(phone().request("OPTIONS", "", "").status(), 200);
    line.sip().drain();
    assert_eq!(
        [
            phone().request("OPTIONS", "", "").status(),
            phone().call("").status()
        ],
        [503; 2]
    );
    let taken = Line::open(
        &format!("sip:{address}").parse().unwrap(),
        Default::default(),
    );
    assert!(taken.unwrap_err().to_string().contains("use a free port"));
}

#[test]
fn a_session_timer_is_granted_and_refreshed_and_dead_audio_ends_the_call() {
    let mut line = Fixture::new(SipSettings {
        media_timeout_s: 2,
        ..SipSettings::default()
    });
    let mut phone = Phone::new("127.0.0.1", "200", line.address);
    let timer = "Supported: timer\r\nSession-Expires: 180\r\n";
    let (call, answer) = line.answer(|| phone.call(timer));
    assert_eq!(
        (answer.header("Session-Expires"), answer.header("Require")),
        ("180;refresher=uac", "timer")
    );
    assert_echoes(&phone, "1");
    assert_eq!(
        phone.request("UPDATE", timer, "").header("Session-Expires"),
        "180;refresher=uac"
    );
    assert_eq!(
        phone.call(timer).between("o=", '\r'),
        answer.between("o=", '\r')
    );
    phone.audio.state().to = None;
    phone.reply_to("BYE", 200);
    assert_eq!(call.end(), LegEnd::CallerHungUp);
}

#[test]
#[ignore = "takes a minute, as the shortest session lasts 90 s"]
fn we_refresh_a_session_when_asked_to_and_end_one_that_is_not_refreshed() {
    let mut line = Fixture::new(SipSettings::default());
    let [(kept, mut ours), (lapsed, mut theirs)] = ["uas", "uac"].map(|refresher| {
        let mut phone = Phone::new("127.0.0.1", "200", line.address);
        let timer = format!("Supported: timer\r\nSession-Expires: 90;refresher={refresher}\r\n");
        (line.answer(|| phone.call(&timer)).0, phone)
    });
    sleep(Duration::from_secs(40));
    let refresh = ours.expect("INVITE");
    assert_eq!(refresh.header("Session-Expires"), "90;refresher=uac");
    ours.respond(&refresh, 200, &ours.sdp("0", "sendrecv"));
    ours.expect("ACK");
    assert_eq!(lapsed.seen().end, None);
    theirs.reply_to("BYE", 200);
    assert_echoes(&ours, "1");
    assert_eq!(
        (kept.seen().end, lapsed.end()),
        (None, LegEnd::CallerHungUp)
    );
}

#[test]
#[ignore = "takes the 25 s for which a number may ring"]
fn a_number_that_only_rings_is_cancelled_and_has_not_answered() {
    let line = Fixture::new(SipSettings::default());
    let mut desk = Phone::new("127.0.0.1", "7001", line.address);
    assert_eq!(desk.request("REGISTER", "", "").status(), 200);
    let (sip, began) = (line.sip(), Instant::now());
    let placed = line.runtime.spawn(async move { sip.place("7001").await });
    let invite = desk.reply_to("INVITE", 180);
    desk.reply_to("CANCEL", 200);
    assert!(began.elapsed() >= Duration::from_secs(25));
    desk.respond(&invite, 487, "");
    let outcome = line.runtime.block_on(placed).unwrap();
    assert_eq!(outcome.unwrap_err(), DialFailure::NoAnswer);
}

#[test]
fn with_5_percent_loss_and_40_ms_of_jitter_no_key_is_lost_or_doubled() {
    let mut line = Fixture::new(SipSettings::default());
    let address = line.address;
    let (call, phone) = line.answer(|| Phone::calling("200", address));
    phone.audio.state().loss = 0.05;
    phone.audio.state().jitter = Duration::from_millis(40);
    let keys = "1112223344556677889900**##0123456789*#55555";
    phone.audio.press(keys);
    until(|| phone.audio.is_idle());
    sleep(Duration::from_millis(300));
    until(|| call.seen().keys.len() >= keys.len());
    assert_eq!(call.seen().keys, keys);
}

#[test]
fn only_a_named_peer_may_call_and_only_its_audio_is_heard() {
    let mut line = Fixture::new(only("127.0.0.1"));
    let address = line.address;
    let mut stranger = Phone::new("127.0.0.2", "200", address);
    for method in ["INVITE", "REGISTER", "OPTIONS"] {
        assert_eq!(stranger.request(method, "", "").status(), 403);
    }
    let mut phone = Phone::new("127.0.0.1", "200", address);
    let (call, answer) = line.answer(|| phone.call(""));
    stranger.audio.state().to = Some(answer.audio_address());
    stranger.audio.press("66");
    assert_echoes(&phone, "1");
    let neighbour = Audio::new(phone.address().ip());
    neighbour.state().to = Some(answer.audio_address());
    neighbour.press("77");
    until(|| stranger.audio.is_idle() && neighbour.is_idle());
    phone.audio.press("2");
    until(|| !call.seen().keys.is_empty());
    assert_eq!(call.seen().keys, "2");
    assert!(stranger.audio.state().heard.is_empty());
}

pub fn proof(challenge: &Message, method: &str, password: &str) -> String {
    assert_eq!(challenge.status(), 401);
    let (realm, nonce) = (
        challenge.between("realm=\"", '"'),
        challenge.between("nonce=\"", '"'),
    );
    let response = compute_digest(
        "fxo",
        password,
        realm,
        nonce,
        &method.parse().unwrap(),
        "sip:line",
        Algorithm::Md5,
        None,
    );
    format!(
        "Authorization: Digest username=\"fxo\", realm=\"{realm}\", nonce=\"{nonce}\", uri=\"sip:line\", response=\"{response}\"\r\n"
    )
}

#[test]
fn a_gateway_with_its_password_registers_calls_and_is_called() {
    let mut line = Fixture::with(SipAccess {
        settings: SipSettings {
            gateways: vec!["gateway".into()],
            ..SipSettings::default()
        },
        gateways: vec![SipLogin {
            user: "fxo".into(),
            password: "right".into(),
        }],
        login: None,
    });
    let sip = line.sip();
    assert!(matches!(
        line.runtime.block_on(sip.place("5550199")),
        Err(DialFailure::Failed(_))
    ));
    let mut gateway = Phone::new("127.0.0.2", "fxo", line.address);
    let challenge = gateway.request("REGISTER", "", "");
    assert_eq!(
        gateway
            .request("REGISTER", &proof(&challenge, "REGISTER", "wrong"), "")
            .status(),
        401
    );
    assert_eq!(
        gateway
            .request("REGISTER", &proof(&challenge, "REGISTER", "right"), "")
            .header("Expires"),
        "300"
    );
    let challenge = gateway.call("");
    let (call, _) = line.answer(|| gateway.call(&proof(&challenge, "INVITE", "right")));
    gateway.hang_up();
    assert_eq!(call.end(), LegEnd::CallerHungUp);

    let place = || {
        let sip = sip.clone();
        line.runtime
            .spawn(async move { sip.place("5550199").await })
    };
    let busy = place();
    gateway.reply_to("INVITE", 486);
    assert_eq!(
        line.runtime.block_on(busy).unwrap().unwrap_err(),
        DialFailure::Busy
    );
    let abandoned = place();
    let invite = gateway.reply_to("INVITE", 180);
    abandoned.abort();
    gateway.reply_to("CANCEL", 200);
    gateway.respond(&invite, 487, "");
    let answered = place();
    assert!(
        gateway
            .answer()
            .0
            .starts_with("INVITE sip:5550199@127.0.0.2")
    );
    let call = line.echo(line.runtime.block_on(answered).unwrap().unwrap());
    assert_echoes(&gateway, "5");
    gateway.hang_up();
    assert_eq!(call.end(), LegEnd::CallerHungUp);
}

#[test]
fn malformed_and_flooding_packets_leave_a_call_alone() {
    let mut line = Fixture::new(only("127.0.0.1"));
    let address = line.address;
    let mut phone = Phone::new("127.0.0.1", "200", address);
    let (call, answer) = line.answer(|| phone.call(""));
    assert_echoes(&phone, "1");
    let keys = "0123456789";
    phone.audio.press(keys);
    let other = Phone::new("127.0.0.1", "200", address);
    let valid = other.compose(
        "INVITE",
        "Session-Expires: 90\r\n",
        &other.sdp("0", "sendrecv"),
    );
    let sockets = ["127.0.0.1:0", "127.0.0.2:0"].map(|from| UdpSocket::bind(from).unwrap());
    let (mut random, began) = (StdRng::seed_from_u64(3261), Instant::now());
    for round in 0..10_000 {
        let mut bytes = valid.clone().into_bytes();
        for _ in 0..random.random_range(1..6) {
            let junk = [
                "é",
                "<",
                ">",
                "\"",
                ";",
                ":",
                "%",
                "[",
                "\r\n",
                "\0",
                "99999999999999999999",
                "",
            ];
            let at = random.random_range(0..bytes.len());
            bytes.splice(at..=at, junk[random.random_range(0..junk.len())].bytes());
        }
        sockets[round % 2].send_to(&bytes, address).unwrap();
        sockets[round % 2]
            .send_to(&bytes[..round % 200], answer.audio_address())
            .unwrap();
        sleep(
            (began + Duration::from_micros(150 * round as u64))
                .saturating_duration_since(Instant::now()),
        );
    }
    let mut endless = TcpStream::connect(address).unwrap();
    endless.set_read_timeout(Some(TIMEOUT)).unwrap();
    let _cut_off = endless.write_all(&vec![b'A'; 200_000]);
    assert!(endless.read(&mut [0]).map_or_else(
        |error| error.kind() == std::io::ErrorKind::ConnectionReset,
        |length| length == 0
    ));
    until(|| call.seen().keys == keys);
    assert_echoes(&phone, "2");
    phone.hang_up();
}
