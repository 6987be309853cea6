//! Tests `tipring line probe` and `tipring line test` against the emulators' known figures.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use tipring_emulators::{
    CellularModem, EmulatedModem, LineEcho, ModemControls, ModemOptions, Pbx, Quirk,
};
use tipring_signal::{CallerId, level, measure};

use crate::TIMEOUT;

fn tipring_line() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tipring"));
    command.arg("line");
    command
}

/// Calls the line and follows the test's instructions. Gives its verdict and what it printed.
fn test(modem: &EmulatedModem, gains: &str, arguments: &[&str]) -> (bool, String) {
    let data = tempfile::tempdir().unwrap();
    let mut child = tipring_line()
        .args(["test", &format!("modem:{}{gains}", modem.path().display())])
        .args(arguments)
        .env("TIPRING_DATA", data.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut printed = String::new();
    for line in BufReader::new(child.stdout.take().unwrap()).lines() {
        let line = line.unwrap();
        if line.starts_with("Call this line") {
            modem.ring(CallerId::new("2025550123", ""));
        } else if line.starts_with("Speak") {
            let gain = level::rms(-30.0) / level::rms(measure::TEST_SIGNAL_DBM0);
            let quieter = |&sample: &i16| (f32::from(sample) * gain) as i16;
            modem.say(&[0; 16_000]);
            modem.say(&Vec::from_iter(measure::test_signal().iter().map(quieter)));
        }
        printed += &(line + "\n");
    }
    (child.wait().unwrap().success(), printed)
}

fn assert_figure(printed: &str, after: &str, range: std::ops::RangeInclusive<i32>) {
    let figure = printed
        .split_once(after)
        .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    assert!(
        figure.is_some_and(|it| range.contains(&it)),
        "{after}\n{printed}"
    );
}

#[test]
fn a_test_finds_the_line_s_figures_and_flash_time_and_transfers() {
    let modem = EmulatedModem::open(ModemOptions {
        noise_dbm0: Some(-52.0),
        echo: Some(LineEcho {
            loss_db: 19.0,
            delay_ms: 90,
        }),
        shortest_flash_ms: 200,
        ..ModemOptions::default()
    })
    .unwrap();
    let (passed, printed) = test(&modem, "", &["--transfer-to", "7001"]);
    assert!(
        passed && printed.contains("caller ID: 2025550123"),
        "{printed}"
    );
    assert_figure(&printed, "voice: ", -31..=-29);
    assert_figure(&printed, "noise: ", -53..=-51);
    assert_figure(&printed, "echo: ", 18..=20);
    // A busy machine adds delay in the modem's buffer.
    assert_figure(&printed, "down, after ", 90..=190);
    for said in [
        ",rx=10`",
        "100 ms: no dial tone",
        "line.flash_ms 270",
        "7001: it rings",
    ] {
        assert!(printed.contains(said), "{said}\n{printed}");
    }
    assert!(modem.wait(|modem| !modem.off_hook(), TIMEOUT));
    assert_eq!(modem.transferred_to().as_deref(), Some("7001"));
}

#[test]
fn advised_gains_take_effect_and_a_busy_extension_fails_the_test() {
    let modem = EmulatedModem::open(ModemOptions {
        pbx: Pbx::Busy,
        ..ModemOptions::default()
    })
    .unwrap();
    let (passed, printed) = test(&modem, ",rx=10,tx=-6", &["--transfer-to", "7001"]);
    assert_figure(&printed, "voice: ", -21..=-19);
    for said in ["echo: none", "leave the gains", "7001: it is busy"] {
        assert!(!passed && printed.contains(said), "{said}\n{printed}");
    }
    let heard = modem.heard();
    let sounding_dbm0 = level::dbm0(&heard[crate::onset(&heard)..][..8000]);
    assert!((-26.0..-23.0).contains(&sounding_dbm0), "{sounding_dbm0}");
}

#[test]
fn a_plain_line_and_a_half_duplex_modem_are_named() {
    let modem = EmulatedModem::open(ModemOptions {
        pbx: Pbx::Absent,
        quirks: vec![Quirk::HalfDuplex],
        ..ModemOptions::default()
    })
    .unwrap();
    let (passed, printed) = test(&modem, "", &[]);
    for said in ["half duplex", "750 ms: no dial tone", "cannot transfer"] {
        assert!(passed && printed.contains(said), "{said}\n{printed}");
    }
}

#[test]
fn a_probe_tells_a_cellular_modem_from_a_voice_modem() {
    let probe = |port: &std::path::Path| {
        let output = tipring_line().arg("probe").arg(port).output().unwrap();
        (
            output.status.success(),
            String::from_utf8(output.stdout).unwrap(),
        )
    };
    let (cellular, voice) = (
        CellularModem::open().unwrap(),
        EmulatedModem::open(ModemOptions::default()).unwrap(),
    );
    let (usable, said) = probe(cellular.path());
    assert!(
        usable
            && said.starts_with("cellular:")
            && said.contains("\"Quectel EC25\" (signal -71 dBm)"),
        "{said}"
    );
    let (usable, said) = probe(voice.path());
    assert!(
        usable && said.starts_with("modem:") && said.contains("Conexant"),
        "{said}"
    );
    cellular.remove_sim();
    let (usable, said) = probe(cellular.path());
    assert!(!usable && said.contains("no SIM"), "{said}");
}
