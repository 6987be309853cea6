//! Tests against Kamailio: as the PBX that the line registers at, and as the dispatcher in front of two daemons.

use std::net::SocketAddr;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tipring_line::sip::{DialFailure, SipAccess, SipLogin, SipSettings};

use super::KEYPAD;
use super::fixture::Fixture;
use super::peers::{Appliance, Program, free_address};
use super::phone::{Phone, eventually, until};

fn kamailio(config: &str, address: SocketAddr, hosts: &str) -> Program {
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("hosts");
    std::fs::write(&list, hosts).unwrap();
    let mut command = Command::new("/usr/sbin/kamailio");
    command.args([
        "-DD",
        "-E",
        "-m",
        "16",
        "-f",
        &format!("{}/{config}", env!("CARGO_MANIFEST_DIR")),
    ]);
    command.args([
        "-A",
        &format!("HOSTS=\"{}\"", list.display()),
        "-A",
        "PROBE_S=1",
        "-l",
        &address.to_string(),
    ]);
    command.arg("-Y").arg(folder.path());
    Program::start(&mut command, folder)
}

#[test]
fn the_line_registers_over_udp_and_tcp_and_comes_back_after_an_outage() {
    for transport in ["", ";transport=tcp"] {
        let address = free_address("127.0.0.4");
        let pbx = kamailio("tests/sip/registrar.cfg", address, "");
        let mut line = Fixture::with(SipAccess {
            settings: SipSettings {
                server: Some(format!("{address}{transport}").try_into().unwrap()),
                ..SipSettings::default()
            },
            login: Some(SipLogin {
                user: "200".into(),
                password: "opensesame".into(),
            }),
            gateways: Vec::new(),
        });
        let is_registered = || {
            Phone::new("127.0.0.2", "200", address)
                .request("OPTIONS", "", "")
                .status()
                == 200
        };
        until(is_registered);
        drop(pbx);
        let _pbx = kamailio("tests/sip/registrar.cfg", address, "");
        until(is_registered);
        // A binding lasts 3 s here, so this call shows that it was refreshed.
        sleep(Duration::from_millis(3200));
        let (call, mut phone) = line.answer(|| Phone::calling("200", address));
        phone.audio.press("7");
        until(|| call.seen().keys == "7");
        assert_eq!(call.seen().dialled.as_deref(), Some("200"));
        phone.hang_up();
        call.end();
        // The PBX says that a number is unknown only once our INVITE has met its challenge.
        let unknown = line.runtime.block_on(line.sip().place("999")).unwrap_err();
        assert_eq!(unknown, DialFailure::Failed("the peer replied 404".into()));
        line.sip().drain();
        until(|| {
            Phone::new("127.0.0.2", "200", address)
                .request("OPTIONS", "", "")
                .status()
                == 404
        });
    }
}

#[test]
fn the_dispatcher_shares_calls_and_goes_round_a_daemon_that_is_full_drains_or_is_killed() {
    let mut appliances =
        ["127.0.0.11", "127.0.0.12", "127.0.0.13"].map(|host| Appliance::start(host, KEYPAD));
    let address = free_address("127.0.0.10");
    let trunk = Phone::new("127.0.0.1", "", address);
    let hosts: String = appliances
        .iter()
        .map(|appliance| format!("1 sip:{}\n", appliance.address))
        .collect();
    let _proxy = kamailio(
        "deploy/kamailio.cfg",
        address,
        &format!("{hosts}2 sip:{}\n", trunk.address()),
    );
    assert_eq!(
        Phone::new("127.0.0.2", "200", address).call("").status(),
        403
    );
    let call = || {
        let began = Instant::now();
        let phone = Phone::calling("200", address);
        eventually(|| phone.audio.first_sound_after(began));
        let host = phone.audio.state().to.unwrap().ip().to_string();
        (host, phone)
    };
    let mut calls = [(); 3].map(|()| call());
    calls.sort_by(|a, b| a.0.cmp(&b.0));
    assert_eq!(
        calls.each_ref().map(|(host, _)| host.as_str()),
        ["127.0.0.11", "127.0.0.12", "127.0.0.13"]
    );

    // Each has one call, which now fills the first.
    appliances[0].run(&["settings", "set", "sip.max_calls", "1"]);
    until(|| {
        let mut phone = Phone::new("127.0.0.1", "200", appliances[0].address);
        let status = phone.call("").status();
        if status == 200 {
            phone.hang_up();
        }
        status == 486
    });
    for _ in 0..3 {
        let (host, mut phone) = call();
        assert_ne!(host, "127.0.0.11");
        phone.hang_up();
    }

    let [killed, draining, _] = &mut appliances;
    killed.daemon.process.kill().unwrap();
    kill(
        Pid::from_raw(draining.daemon.process.id() as i32),
        Signal::SIGTERM,
    )
    .unwrap();
    until(|| {
        Phone::new("127.0.0.1", "", draining.address)
            .request("OPTIONS", "", "")
            .status()
            == 503
    });
    for _ in 0..6 {
        let (host, mut phone) = call();
        assert_eq!(host, "127.0.0.13");
        phone.hang_up();
    }
    // The calls that were under way on the living daemons are finished there.
    for (_, phone) in &mut calls[1..] {
        phone.audio.press("5#");
        phone.reply_to("BYE", 200);
    }
    assert!(eventually(|| draining.daemon.process.try_wait().unwrap()).success());
}
