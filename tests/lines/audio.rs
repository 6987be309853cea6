//! Tests the `audio:` driver against PulseAudio, with control lines that the test drives.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use tipring_emulators::{EmulatedModem, ModemOptions};
use tipring_line::{ControlLines, DriverCapabilities, LegEnd, Line, LineError, LineInputs};
use tipring_signal::dtmf;

use crate::pulse::Pulse;
use crate::{Call, carries, on_ring, soon};

#[derive(Default)]
struct Pins {
    /// Every position that the hook has moved to.
    hook: Vec<bool>,
    ringing_since: Option<Instant>,
    caller_gone: bool,
}

/// A line interface with a raw 20 Hz ring detector, which rings for 1 s in every 2.
#[derive(Clone, Default)]
struct Interface(Arc<Mutex<Pins>>);

impl Interface {
    fn ring(&self) {
        let mut pins = self.0.lock().unwrap();
        (pins.ringing_since, pins.caller_gone) = (Some(Instant::now()), false);
    }

    fn hook(&self) -> Vec<bool> {
        self.0.lock().unwrap().hook.clone()
    }
}

impl ControlLines for Interface {
    fn set_hook(&mut self, off_hook: bool) -> Result<(), LineError> {
        let mut pins = self.0.lock().unwrap();
        pins.hook.push(off_hook);
        pins.hook.dedup();
        pins.ringing_since.take_if(|_| off_hook);
        Ok(())
    }

    fn sense(&mut self) -> Result<LineInputs, LineError> {
        let pins = self.0.lock().unwrap();
        let ms = pins.ringing_since.map(|since| since.elapsed().as_millis());
        Ok(LineInputs {
            ring: ms.is_some_and(|ms| ms % 2000 < 1000 && ms % 50 < 25),
            loop_current: pins.hook.last() == Some(&true) && !pins.caller_gone,
        })
    }
}

fn open(spec: &str) -> Result<Line, LineError> {
    Line::open(&spec.parse().unwrap(), on_ring(1))
}

/// Plays keys into the line, after enough silence for the player's start.
fn press(pulse: &Pulse, keys: &str) {
    pulse.say(&[vec![0; 1600], dtmf::dial(keys)].concat());
}

async fn desk_test(pulse: Pulse) {
    let recording = pulse.record();
    let mut line = open("audio:default").unwrap();
    assert_eq!(line.capabilities(), DriverCapabilities::default());
    assert!(matches!(line.seize().await, Err(LineError::CannotDial)));
    let mut call = Call::accept(&mut line).await;
    press(&pulse, "42");
    call.until_heard("42").await;
    assert!(!call.flash().await);
    call.dial("987").await;
    drop(call);
    assert!(soon(line.accept()).await.is_none());
    assert!(recording.wait(|heard| carries(heard, "987")));
}

#[tokio::test]
async fn a_desk_test_is_one_call_at_8_khz_mono() {
    let Some(pulse) = Pulse::in_child(8000, 1) else {
        return;
    };
    desk_test(pulse).await;
}

#[tokio::test]
async fn a_desk_test_is_one_call_at_48_khz_stereo() {
    let Some(pulse) = Pulse::in_child(48_000, 2) else {
        return;
    };
    desk_test(pulse).await;
}

#[tokio::test]
async fn a_wired_line_reads_caller_id_answers_flashes_and_sees_the_loop_break() {
    let Some(pulse) = Pulse::in_child(48_000, 2) else {
        return;
    };
    let interface = Interface::default();
    let mut line = Line::open_wired("default", interface.clone(), on_ring(2)).unwrap();
    press(&pulse, "A2025C");
    assert_eq!(interface.hook(), [false]);
    interface.ring();
    let mut call = Call::accept(&mut line).await;
    assert_eq!(call.leg.caller.number.as_deref(), Some("2025"));
    assert!(call.flash().await);
    assert_eq!(interface.hook(), [false, true, false, true]);
    call.dial("71").await;
    call.listen(1000).await;
    assert!(carries(&call.played, "71"));
    interface.0.lock().unwrap().caller_gone = true;
    assert_eq!(call.ended().await, LegEnd::CallerHungUp);
    assert_eq!(interface.hook(), [false, true, false, true, false]);
}

#[tokio::test]
async fn a_vanished_sound_device_frees_the_line_and_comes_back() {
    let Some(mut pulse) = Pulse::in_child(48_000, 2) else {
        return;
    };
    let interface = Interface::default();
    let mut line = Line::open_wired("default", interface.clone(), on_ring(1)).unwrap();
    let mut call = Call::new(soon(line.seize()).await.unwrap());
    call.listen(100).await;
    pulse.unplug();
    assert_eq!(call.ended().await, LegEnd::DeviceLost);
    assert!(matches!(
        soon(line.seize()).await,
        Err(LineError::OutOfService)
    ));
    assert_eq!(interface.hook(), [false, true, false]);
    pulse.replug();
    interface.ring();
    let mut call = Call::accept(&mut line).await;
    press(&pulse, "5");
    call.until_heard("5").await;
}

#[test]
fn an_unknown_device_is_refused_with_those_that_exist() {
    let Some(_pulse) = Pulse::in_child(8000, 1) else {
        return;
    };
    let error = open("audio:hw:CARD=Absent,DEV=0").unwrap_err().to_string();
    assert!(
        error.contains("`hw:CARD=Absent,DEV=0`") && error.contains("`default`"),
        "{error}"
    );
}

#[test]
fn a_port_without_control_lines_is_refused() {
    let pty = EmulatedModem::open(ModemOptions::default()).unwrap();
    let error = open(&format!("audio:default,port={}", pty.path().display())).unwrap_err();
    assert!(matches!(error, LineError::ControlLines { .. }), "{error}");
}
