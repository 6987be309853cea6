//! Tests a call from baresip, which speaks, presses keys and is transferred.

use std::fs;
use std::io::Write;
use std::net::{SocketAddr, TcpStream};
use std::process::Command;
use std::time::Instant;

use tipring_call::CallOutcome;
use tipring_signal::{dtmf, wav};

use super::peers::{Appliance, Program, free_address, speech};
use super::phone::{Phone, eventually};

const FLOW: &str = r#"
start: tones
nodes:
  tones: { collect: { prompt: "Hello.", into: tones, as: digits, length: 3, input: keys, timeout: 30s }, next: reason }
  reason: { collect: { into: reason, timeout: 30s }, next: events }
  events: { collect: { into: events, as: digits, length: 3, input: keys, timeout: 30s }, next: desk }
  desk: { transfer: "7001" }
"#;

struct Baresip {
    _program: Program,
    control: TcpStream,
    address: SocketAddr,
}

impl Baresip {
    /// It says `sound` from the start of each call.
    fn start(account: &str, sound: &[i16]) -> Baresip {
        let (folder, address, control) = (
            tempfile::tempdir().unwrap(),
            free_address("127.0.0.1"),
            free_address("127.0.0.1"),
        );
        let config = format!(
            "sip_listen {address}\nnet_interface 127.0.0.1\nctrl_tcp_listen {control}\naudio_source aufile,said.wav\naudio_player aubridge,out\naudio_alert aubridge,alert\n\
            module_path /usr/lib/baresip/modules\nmodule g711.so\nmodule aufile.so\nmodule aubridge.so\nmodule_tmp account.so\nmodule_app menu.so\nmodule_app ctrl_tcp.so\n"
        );
        // It hangs up when its file ends.
        let sound = wav::encode(&[sound, &vec![0; 60 * 8000]].concat());
        for (name, content) in [
            ("config", config.as_bytes()),
            ("accounts", format!("{account}\n").as_bytes()),
            ("said.wav", &sound),
        ] {
            fs::write(folder.path().join(name), content).unwrap();
        }
        let _program = Program::start(
            Command::new("baresip").args(["-4", "-s", "-f", "."]),
            folder,
        );
        Baresip {
            control: eventually(|| TcpStream::connect(control).ok()),
            _program,
            address,
        }
    }

    fn command(&mut self, command: &str, params: &str) {
        let json = serde_json::json!({ "command": command, "params": params }).to_string();
        write!(self.control, "{}:{json},", json.len()).unwrap();
    }
}

#[test]
fn baresip_speaks_presses_keys_and_is_transferred() {
    let [words] = speech(["I would like to make an appointment."]);
    let appliance = Appliance::start("127.0.0.1", FLOW);
    let pause = |seconds: usize| vec![0; 8000 * seconds];
    let mut baresip = Baresip::start(
        "<sip:5550123@127.0.0.1>;regint=0",
        &[pause(2), dtmf::dial("123"), pause(1), words].concat(),
    );
    let mut desk = Phone::new("127.0.0.1", "", baresip.address);
    appliance.run(&["settings", "set", "sip.server", &desk.address().to_string()]);
    baresip.command("dial", &format!("sip:200@{}", appliance.address));
    appliance.await_var(1, "reason", |_| true);
    for key in ["3", "3", "4"] {
        baresip.command("sndcode", key);
        std::thread::sleep(std::time::Duration::from_millis(400));
    }
    let began = Instant::now();
    assert!(desk.answer().0.starts_with("INVITE sip:7001@"));
    let call = appliance.finished(1);
    assert_eq!(
        (call.outcome, &call.vars["tones"], &call.vars["events"]),
        (CallOutcome::Transfer, &"123".into(), &"334".into())
    );
    assert!(
        call.vars["reason"]
            .as_str()
            .unwrap()
            .contains("appointment"),
        "{call:?}"
    );
    eventually(|| desk.audio.first_sound_after(began));
}
