//! A whole call on an `audio:` line, through a PulseAudio server.

use super::pulse::Pulse;
use super::*;

const FLOW: &str = "nodes:
  ask: { collect: { prompt: 'May I have your name?', into: name, as: name }, next: take }
  take: { message: { prompt: Go ahead., into: note }, next: end }
  end: { hangup: Goodbye. }";

#[test]
fn a_desk_test_takes_a_message_through_cpal() {
    let _cores = lock_cores();
    let lines = speech(["Hello, this is Maria.", "Please call me back tomorrow."]);
    let pulse = Pulse::start(48_000, 2);
    let recording = pulse.record();
    let mut daemon = DaemonProcess::start(program(), "audio:default", FLOW, &pulse.env()).unwrap();
    let mut from = 0;
    for line in &lines {
        let loud = |samples: &[i16]| samples.iter().any(|sample| sample.unsigned_abs() > 500);
        assert!(recording.wait(
            |heard| loud(&heard[from..]) && !loud(&heard[heard.len().saturating_sub(10_000)..])
        ));
        from = recording.heard().len();
        pulse.say(line);
    }
    let record = finished_call(&daemon);
    assert_eq!(
        (&record.vars["name"], record.path.last().unwrap().as_str()),
        (&"Maria".into(), "end"),
        "{record:#?}"
    );
    assert!(
        record.vars["note"]
            .as_str()
            .unwrap()
            .contains("call me back")
    );
    assert!(eventually(|| daemon.process.try_wait().unwrap()).success());
}
