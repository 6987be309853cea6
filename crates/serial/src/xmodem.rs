//! XMODEM, with checksums or CRC-16, and blocks of 128 or 1,024 bytes.

use std::io::{self, Read};
use std::time::Duration;

use anyhow::{bail, ensure};

const SOH: u8 = 0x01;
const STX: u8 = 0x02;
const CTRL_C: u8 = 0x03;
const EOT: u8 = 0x04;
const ACK: u8 = 0x06;
const NAK: u8 = 0x15;
const CAN: u8 = 0x18;
const PAD: u8 = 0x1a;
const WANT_CRC: u8 = b'C';

const MAX_RETRIES: u32 = 10;
/// With `INVITE_EVERY`, two minutes in which to choose the file.
const MAX_INVITATIONS: u32 = 40;
const INVITE_EVERY: Duration = Duration::from_secs(3);
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);
const BYTE_TIMEOUT: Duration = Duration::from_secs(1);
/// Half an hour at 115,200 baud.
const MAX_BYTES: usize = 20 << 20;

/// The raw bytes of a serial port.
pub trait ByteLink {
    /// `None` if nothing comes in time.
    fn byte(&mut self, wait: Duration) -> io::Result<Option<u8>>;
    fn put(&mut self, bytes: &[u8]) -> io::Result<()>;
}

fn trailer(data: &[u8], is_crc: bool) -> Vec<u8> {
    let shift = |crc: u16, _| (crc << 1) ^ if crc & 0x8000 == 0 { 0 } else { 0x1021 };
    let crc = |crc, byte: &u8| (0..8).fold(crc ^ (u16::from(*byte) << 8), shift);
    match is_crc {
        true => data.iter().fold(0, crc).to_be_bytes().into(),
        false => vec![data.iter().fold(0, |sum, byte| byte.wrapping_add(sum))],
    }
}

/// Tells the other end that a transfer has failed, and lets its bytes go by, so that none is taken for typing.
fn cancel_on_error<T>(
    link: &mut dyn ByteLink,
    transfer: impl FnOnce(&mut dyn ByteLink) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let result = transfer(link);
    if result.is_err() {
        link.put(&[CAN; 3])?;
        purge(link)?;
    }
    result
}

fn purge(link: &mut dyn ByteLink) -> io::Result<()> {
    for _ in 0..1 << 16 {
        if link.byte(BYTE_TIMEOUT)?.is_none() {
            break;
        }
    }
    Ok(())
}

/// Gives the file, without the padding of its last block.
pub fn receive(link: &mut dyn ByteLink) -> anyhow::Result<Vec<u8>> {
    cancel_on_error(link, |link| {
        let (mut file, mut last_block) = (Vec::new(), 0);
        let (mut expected, mut failures, mut reply, mut may_have_ended) =
            (1_u8, 0, WANT_CRC, false);
        loop {
            let (limit, wait) = match file.is_empty() {
                true => (MAX_INVITATIONS, INVITE_EVERY),
                false => (MAX_RETRIES, REPLY_TIMEOUT),
            };
            ensure!(
                failures < limit,
                "the file did not arrive whole; check the cable, and send it again"
            );
            link.put(&[reply])?;
            let first = link.byte(wait)?;
            let block = match first {
                Some(SOH) => block(link, 128)?,
                Some(STX) => block(link, 1_024)?,
                // A sender repeats its EOT, and noise does not.
                Some(EOT) if may_have_ended => break,
                Some(CTRL_C) if file.is_empty() => bail!("the transfer was cancelled"),
                Some(CAN) if link.byte(BYTE_TIMEOUT)? == Some(CAN) => {
                    bail!("the transfer was cancelled")
                }
                _ => None,
            };
            may_have_ended =
                first == Some(EOT) && !file.is_empty() && link.byte(BYTE_TIMEOUT / 10)?.is_none();
            match block {
                Some((number, data)) if number == expected => {
                    ensure!(
                        file.len() < MAX_BYTES,
                        "the file is over {} MiB; bring it on a USB stick",
                        MAX_BYTES >> 20
                    );
                    last_block = file.len();
                    file.extend(data);
                    (expected, failures, reply) = (expected.wrapping_add(1), 0, ACK);
                }
                // Our acknowledgement was lost.
                Some((number, _)) if number == expected.wrapping_sub(1) && !file.is_empty() => {
                    reply = ACK
                }
                Some(_) => {
                    bail!("a block was lost; send the file again, with XMODEM and not YMODEM")
                }
                None if may_have_ended => reply = NAK,
                None => {
                    if first.is_some() {
                        purge(link)?;
                    }
                    failures += 1;
                    reply = if file.is_empty() { WANT_CRC } else { NAK };
                }
            }
        }
        link.put(&[ACK])?;
        while file.len() > last_block && file.pop_if(|byte| *byte == PAD).is_some() {}
        Ok(file)
    })
}

/// The block's number and data, or `None` if it is damaged.
fn block(link: &mut dyn ByteLink, length: usize) -> io::Result<Option<(u8, Vec<u8>)>> {
    let mut bytes = Vec::with_capacity(length + 4);
    while bytes.len() < length + 4 {
        let Some(byte) = link.byte(BYTE_TIMEOUT)? else {
            return Ok(None);
        };
        bytes.push(byte);
    }
    let (data, check) = bytes[2..].split_at(length);
    Ok((bytes[0] == !bytes[1] && check == trailer(data, true)).then(|| (bytes[0], data.to_vec())))
}

pub fn send(link: &mut dyn ByteLink, mut from: impl Read) -> anyhow::Result<()> {
    cancel_on_error(link, |link| {
        let is_crc = answer(link, INVITE_EVERY * MAX_INVITATIONS, &[WANT_CRC, NAK])?;
        let Some(is_crc) = is_crc.map(|asked| asked == WANT_CRC) else {
            bail!("no receiver was started");
        };
        for number in (0..=u8::MAX).cycle().skip(1) {
            let mut data = Vec::new();
            if from.by_ref().take(128).read_to_end(&mut data)? == 0 {
                break;
            }
            data.resize(128, PAD);
            let packet = [&[SOH, number, !number], &data[..], &trailer(&data, is_crc)].concat();
            deliver(link, &packet, &[ACK, NAK])?;
        }
        // A receiver's last acknowledgement is often lost as it exits. Enter shows that the person is back.
        deliver(link, &[EOT], &[ACK, NAK, b'\r', b'\n'])
    })
}

fn deliver(link: &mut dyn ByteLink, packet: &[u8], answers: &[u8]) -> anyhow::Result<()> {
    for _ in 0..MAX_RETRIES {
        link.put(packet)?;
        if answer(link, REPLY_TIMEOUT, answers)?.is_some_and(|byte| byte != NAK) {
            return Ok(());
        }
    }
    bail!("the file was not taken; check the cable, and try again")
}

/// The next of `wanted` to arrive, passing over noise.
fn answer(link: &mut dyn ByteLink, wait: Duration, wanted: &[u8]) -> anyhow::Result<Option<u8>> {
    for _ in 0..1_024 {
        match link.byte(wait)? {
            Some(CTRL_C | CAN) => bail!("the transfer was cancelled"),
            Some(byte) if !wanted.contains(&byte) => {}
            answer => return Ok(answer),
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use proptest::prelude::*;

    use super::*;

    /// A sender whose packets are each damaged, or lose their acknowledgement, as `faults` say.
    struct Sender {
        packets: VecDeque<Vec<u8>>,
        faults: Vec<Option<(usize, u8)>>,
        arriving: VecDeque<u8>,
    }

    impl ByteLink for Sender {
        fn byte(&mut self, _: Duration) -> io::Result<Option<u8>> {
            Ok(self.arriving.pop_front())
        }

        fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
            let fault = self.faults.pop().flatten();
            if bytes == [ACK] && fault.is_none_or(|(_, flip)| flip != 0) {
                self.packets.pop_front();
            }
            let mut packet = self.packets.front().cloned().unwrap_or_default();
            if let Some((at, flip)) = fault.filter(|(at, _)| *at < packet.len()) {
                packet[at] ^= flip;
            }
            self.arriving.extend(packet);
            Ok(())
        }
    }

    #[test]
    fn enter_stands_for_the_last_acknowledgement_and_for_no_other() {
        let is_sent = |answers: &[u8]| {
            let mut receiver = Sender {
                packets: VecDeque::new(),
                faults: Vec::new(),
                arriving: answers.iter().copied().collect(),
            };
            send(&mut receiver, &b"one block"[..]).is_ok()
        };
        assert!(is_sent(&[WANT_CRC, ACK, b'\r']));
        assert!(!is_sent(&[WANT_CRC, b'\r', b'\r']));
    }

    #[test]
    fn the_crc_is_xmodem_s() {
        assert_eq!(trailer(b"123456789", true), [0x31, 0xc3]);
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]
        #[test]
        fn a_file_arrives_exactly_or_not_at_all(
            file in "[ -~]{1,900}",
            faults in prop::collection::vec(prop::option::weighted(0.3, (0..133_usize, 0..8_u8)), 0..12),
        ) {
            let packet = |(data, number): (&[u8], u8)| {
                let data = [data, &[PAD; 128][data.len()..]].concat();
                [&[SOH, number, !number], &data[..], &trailer(&data, true)].concat()
            };
            let packets = file.as_bytes().chunks(128).zip(1..).map(packet).chain([vec![EOT]]).collect();
            let few = faults.iter().flatten().count() < 5 && faults.iter().flatten().all(|(at, _)| *at > 0);
            match receive(&mut Sender { packets, faults, arriving: VecDeque::new() }) {
                Ok(got) => prop_assert_eq!(got, file.as_bytes()),
                Err(error) => prop_assert!(!few, "{error}"),
            }
        }
    }
}
