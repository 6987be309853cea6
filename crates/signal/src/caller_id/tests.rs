//! Tests caller ID decoding on synthesised FSK and DTMF, clean and through noise.

use std::f32::consts::TAU;

use proptest::prelude::*;

use super::*;
use crate::testing::{at_level, babble, floats, line, mix, silence, sines, white_noise};
use crate::{decode, wav};

/// Mark and space.
const BELL_202_HZ: [f32; 2] = [1200.0, 2200.0];
const V23_HZ: [f32; 2] = [1300.0, 2100.0];
const SDMF: &[u8] = b"\x04\x12010203045551234567\x55";
const MDMF: &[u8] = b"\x80\x1B\x01\x0801020304\x02\x0A5551234567\x07\x03ANN\xD4";

/// The channel seizure, the run of marks and the bytes, at -20 dBm0.
fn fsk(bytes: &[u8], [mark_hz, space_hz]: [f32; 2], baud: f32) -> Vec<f32> {
    let framed = |&byte: &u8| (0..10).map(move |bit| (0x200 | u16::from(byte) << 1) >> bit & 1);
    let bits: Vec<u16> = ([0x55; 30].iter().flat_map(framed))
        .chain([1; 180])
        .chain(bytes.iter().flat_map(framed))
        .collect();
    let mut turns = 0.0;
    let samples = (0..).map_while(|n| {
        let bit = bits.get((n as f32 * baud / 8000.0) as usize)?;
        turns = (turns + if *bit == 1 { mark_hz } else { space_hz } / 8000.0) % 1.0;
        Some((TAU * turns).sin())
    });
    at_level(&samples.collect::<Vec<_>>(), -20.0)
}

fn checksummed(kind: u8, body: &[u8]) -> Vec<u8> {
    let mut bytes = [&[kind, body.len() as u8], body].concat();
    bytes.push(bytes.iter().fold(0, |sum: u8, &b| sum.wrapping_sub(b)));
    bytes
}

fn callers(samples: &[f32]) -> Vec<CallerId> {
    messages(samples).into_iter().map(|it| it.caller).collect()
}

fn messages(samples: &[f32]) -> Vec<CallerIdMessage> {
    let mut decoder = Decoder::default();
    let heard = line(samples);
    let frames = heard.as_chunks().0.iter();
    frames.filter_map(|frame| decoder.push(frame)).collect()
}

fn ann() -> CallerId {
    CallerId::new("5551234567", "ANN")
}

#[test]
fn placeholders_are_withheld_and_control_characters_go() {
    for text in [
        "",
        " ",
        "P",
        "O",
        "Anonymous",
        "UNKNOWN",
        "out-of-area",
        "\0private\r",
    ] {
        assert_eq!(CallerId::new(text, text), CallerId::default(), "{text:?}");
    }
    let caller = CallerId::new(" 555\r\n0123 ", "P\u{1b}. Private");
    assert_eq!(caller.number.as_deref(), Some("5550123"));
    assert_eq!(caller.name.as_deref(), Some("P. Private"));
}

#[test]
fn the_time_is_read_from_both_formats_unless_it_cannot_be() {
    let stamp = |bytes| messages(&fsk(bytes, BELL_202_HZ, 1200.0))[0].time;
    let sent = CallerIdTime {
        month: 1,
        day: 2,
        hour: 3,
        minute: 4,
    };
    assert_eq!([stamp(SDMF), stamp(MDMF)], [Some(sent); 2]);
    assert_eq!(stamp(&checksummed(0x04, b"000000005551234567")), None);
    let valid = ["02292359", "02300000", "01012400", "0101120", "01-11200"];
    assert_eq!(
        valid.map(|it| CallerIdTime::parse(it.as_bytes()).is_some()),
        [true, false, false, false, false]
    );
}

#[test]
fn both_formats_are_read_in_both_modulations() {
    for tones_hz in [BELL_202_HZ, V23_HZ] {
        let number_only = CallerId::new("5551234567", "");
        assert_eq!(callers(&fsk(SDMF, tones_hz, 1200.0)), [number_only]);
        assert_eq!(callers(&fsk(MDMF, tones_hz, 1200.0)), [ann()]);
        let withheld = checksummed(0x80, b"\x04\x01P\x08\x01P");
        assert_eq!(
            callers(&fsk(&withheld, tones_hz, 1200.0)),
            [CallerId::default()]
        );
    }
}

#[test]
fn a_weak_signal_1_percent_off_is_read_through_noise_and_hum() {
    for (seed, error) in (0..).zip([0.99, 0.995, 1.0, 1.005, 1.01]) {
        for tones_hz in [BELL_202_HZ, V23_HZ] {
            let sent = fsk(MDMF, tones_hz.map(|hz| hz * error), 1200.0 * error);
            let noise = mix(
                &white_noise(-56.0, 1000, seed),
                &sines(&[(60.0, -25.0)], 1000),
            );
            let heard = mix(
                &[silence(100 + seed), at_level(&sent, -36.0)].concat(),
                &noise,
            );
            assert_eq!(callers(&heard), [ann()], "{tones_hz:?} {error}");
        }
    }
}

#[test]
fn a_damaged_message_a_message_waiting_notice_and_speech_name_nobody() {
    let mut damaged = MDMF.to_vec();
    damaged[16] ^= 1;
    assert_eq!(callers(&fsk(&damaged, BELL_202_HZ, 1200.0)), []);
    assert_eq!(
        callers(&fsk(&checksummed(0x82, b"\x0B\x01\xFF"), V23_HZ, 1200.0)),
        []
    );
    assert_eq!(callers(&babble(-20.0, 10_000, 1)), []);
}

#[test]
fn each_dtmf_form_is_read() {
    for (keys, number) in [
        ("A5550123C", "5550123"),
        ("A5550123D5550199B00C", "5550123"),
        ("A5550123#", "5550123"),
        ("D5550123C", "5550123"),
        ("99,5550123#", "5550123"),
        ("B10C", ""),
        ("D1#", ""),
    ] {
        let heard = callers(&floats(&dtmf::dial(keys)));
        assert_eq!(heard, [CallerId::new(number, "")], "{keys}");
    }
}

#[test]
fn in_a_recording_a_caller_s_own_keys_are_not_caller_id() {
    assert_eq!(decode(&dtmf::dial("5550123#")).caller_id, None);
    assert_eq!(decode(&dtmf::dial("123A456B789C*0#D")).caller_id, None);
    let announced = decode(&dtmf::dial("A5550123C")).caller_id;
    assert_eq!(announced, Some(CallerId::new("5550123", "")));
    let file = wav::encode(&line(&fsk(MDMF, V23_HZ, 1200.0)));
    assert_eq!(decode(&wav::decode(file).unwrap()).caller_id, Some(ann()));
}

proptest! {
    #![proptest_config(tipring_testing::seeded(256))]

    #[test]
    fn any_fields_give_printable_text_or_nothing(
        fields in prop::collection::vec((0..9u8, prop::collection::vec(any::<u8>(), 0..80)), 1..3),
        cut in 0..3usize,
    ) {
        let encode = |(tag, value): &(u8, Vec<u8>)| [&[*tag, value.len() as u8], &value[..]].concat();
        let body: Vec<u8> = fields.iter().flat_map(encode).collect();
        let caller = message::parse_suffix(&checksummed(0x80, &body[..body.len() - cut])).map(|it| it.caller);
        let named = |(tag, value): &(u8, Vec<u8>)| *tag == 2 && value.contains(&b'5');
        prop_assert!(caller.is_some() || cut > 0 || !fields.iter().any(named));
        for text in caller.into_iter().flat_map(|c| [c.number, c.name]).flatten() {
            prop_assert!(!text.is_empty() && !text.contains(char::is_control));
        }
    }
}
