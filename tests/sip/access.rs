//! Tests SIP registration in both directions, and the limits on TCP peers.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;

use tipring_line::LineState;
use tipring_line::sip::{SipAccess, SipLogin, SipSettings};

use super::fixture::Fixture;
use super::line::{only, proof};
use super::phone::{Phone, TIMEOUT, eventually, until};

fn login(user: &str, password: &str) -> SipLogin {
    SipLogin {
        user: user.into(),
        password: password.into(),
    }
}

#[test]
fn a_user_with_a_password_is_registered_only_by_its_owner() {
    let fixture = Fixture::with(SipAccess {
        settings: SipSettings {
            gateways: vec!["gateway".into(), "desk".into()],
            ..only("127.0.0.3")
        },
        gateways: vec![login("fxo", "right"), login("7001", "other")],
        login: None,
    });
    let as_fxo = |host, user| {
        let mut phone = Phone::new(host, user, fixture.address);
        let proof = proof(&phone.request("REGISTER", "", ""), "REGISTER", "right");
        phone.request("REGISTER", &proof, "").status()
    };
    let users = ["7001", "7002", "fxo"];
    assert_eq!(users.map(|user| as_fxo("127.0.0.2", user)), [403, 403, 200]);
    assert_eq!(as_fxo("127.0.0.3", "7001"), 403);
    let mut trusted = Phone::new("127.0.0.3", "7002", fixture.address);
    assert_eq!(trusted.request("REGISTER", "", "").status(), 200);
}

#[test]
fn a_registration_is_lengthened_on_423_and_the_line_is_down_while_it_fails() {
    let mut fixture = Fixture::new(SipSettings::default());
    let mut pbx = Phone::new("127.0.0.1", "", fixture.address);
    fixture.sip().configure(SipAccess {
        settings: SipSettings {
            server: Some(pbx.address().to_string().try_into().unwrap()),
            ..SipSettings::default()
        },
        login: Some(login("200", "opensesame")),
        gateways: Vec::new(),
    });
    let state = fixture.line.state();
    let brief = pbx.expect("REGISTER");
    assert_eq!(brief.header("Expires"), "120");
    pbx.respond_with(&brief, 423, "Min-Expires: 3600\r\n", "");
    assert_eq!(pbx.reply_to("REGISTER", 500).header("Expires"), "3600");
    let longer = pbx.expect("REGISTER");
    assert!(matches!(&*state.borrow(), LineState::Down(cause) if cause.contains("replied 500")));
    pbx.respond_with(&longer, 200, "Expires: 3600\r\n", "");
    until(|| *state.borrow() == LineState::Ready);
    fixture.answer(|| pbx.call(""));
}

fn connect(fixture: &Fixture) -> TcpStream {
    let stream = TcpStream::connect(fixture.address).unwrap();
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    stream.set_write_timeout(Some(TIMEOUT)).unwrap();
    stream
}

#[test]
fn a_tcp_peer_that_never_reads_is_cut_off() {
    let fixture = Fixture::new(SipSettings::default());
    let mut phone = Phone::new("127.0.0.1", "200", fixture.address);
    // A reply repeats this, and so fills the buffers sooner.
    let id = format!("Call-ID: {}", "x".repeat(50_000));
    let request = phone.compose("OPTIONS", "", "").replace("Call-ID: ", &id);
    let mut unread = connect(&fixture);
    let error =
        std::iter::repeat_with(|| unread.write_all(request.as_bytes())).find_map(Result::err);
    let kind = error.unwrap().kind();
    assert!(
        matches!(kind, ErrorKind::ConnectionReset | ErrorKind::BrokenPipe),
        "{kind}"
    );
    assert_eq!(phone.request("OPTIONS", "", "").status(), 200);
}

#[test]
fn a_tcp_stranger_is_cut_off_at_its_rate_limit_and_a_peer_is_not() {
    let pongs = |peer| {
        let fixture = Fixture::new(only(peer));
        let mut stream = connect(&fixture);
        stream.write_all(&b"\r\n\r\n".repeat(1000)).unwrap();
        let mut replies = Vec::new();
        let _reset = stream.take(2000).read_to_end(&mut replies);
        replies.len() / 2
    };
    assert!(pongs("127.0.0.3") < 500);
    assert_eq!(pongs("127.0.0.1"), 1000);
}

#[test]
fn tcp_gateways_that_have_given_a_password_leave_room_for_the_next() {
    let fixture = Fixture::with(SipAccess {
        settings: SipSettings {
            gateways: vec!["gateway".into()],
            ..only("127.0.0.3")
        },
        gateways: vec![login("fxo", "right")],
        login: None,
    });
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let is_served = |mut stream: &TcpStream| {
        stream.write_all(b"\r\n\r\n").is_ok() && stream.read_exact(&mut [0; 2]).is_ok()
    };
    let connect_from = |host: &str| {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(format!("{host}:0").parse().unwrap()).unwrap();
        let connected =
            runtime.block_on(async { socket.connect(fixture.address).await?.into_std() });
        let stream = connected.ok()?;
        stream.set_nonblocking(false).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        Some(stream).filter(is_served)
    };
    let gateways = Vec::from_iter((10..27).map(|last| {
        let host = format!("127.0.0.{last}");
        let stream = eventually(|| connect_from(&host));
        let mut phone = Phone::new(&host, "fxo", fixture.address);
        let proof = proof(&phone.request("REGISTER", "", ""), "REGISTER", "right");
        assert_eq!(phone.request("REGISTER", &proof, "").status(), 200);
        stream
    }));
    assert!(gateways.iter().all(is_served));
}
