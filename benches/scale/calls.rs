//! Times the daemon's replies in real time, by SIP and by the emulated modem.

use std::net::SocketAddr;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tipring_emulators::{EmulatedModem, ModemControls, ModemOptions};
use tipring_signal::{CallerId, FRAME_MS, FRAME_SAMPLES};

use crate::audio::is_audible;
use crate::contents::{self, ANSWER, QUESTION};
use crate::peers::{free_address, speech};
use crate::phone::{Phone, TIMEOUT, eventually, until};
use crate::site::Site;
use crate::{median, show};

const ROUNDS: usize = 3;
/// Longer than any pause inside a reply.
const QUIET: Duration = Duration::from_millis(450);

/// The time until the reply begins. Returns when it has ended.
fn reply(phone: &Phone, since: Instant) -> Duration {
    let began = eventually(|| phone.audio.first_sound_after(since));
    until(|| {
        phone
            .audio
            .first_sound_after(Instant::now() - QUIET)
            .is_none()
    });
    began - since
}

/// A call that has heard its greeting, and the time from its INVITE to the first sound of that.
pub fn call_and_hear_greeting(address: SocketAddr) -> (Phone, Duration) {
    let rang = Instant::now();
    let phone = Phone::calling("200", address);
    let wait = reply(&phone, rang);
    (phone, wait)
}

/// The reply's latency from the start of the key.
fn press(phone: &Phone, key: &str) -> Duration {
    let began = Instant::now();
    phone.audio.press(key);
    reply(phone, began)
}

/// The reply's median latency from the last sound of the question.
fn ask(site: &Site, address: SocketAddr, question: &[i16]) -> Result<Duration> {
    let (mut phone, _) = call_and_hear_greeting(address);
    press(&phone, "3");
    let time = median(ROUNDS, |_| {
        phone.audio.say(question);
        until(|| phone.audio.is_idle());
        let finished = phone.audio.state().last_sound.context("nothing was said")?;
        Ok(reply(&phone, finished))
    });
    phone.hang_up();
    let call = site.run("--json calls list --last 1")?;
    ensure!(call.matches(ANSWER).count() == ROUNDS, "unanswered: {call}");
    time
}

fn key_by_modem(modem: &EmulatedModem) -> Result<Duration> {
    let frames_to_reply = |from: u64| {
        let quiet = (QUIET.as_millis() as u64 / FRAME_MS) as usize;
        eventually(|| {
            let heard = modem.heard();
            let frames = heard.get(from as usize..)?.chunks_exact(FRAME_SAMPLES);
            let is_over = !frames.clone().rev().take(quiet).any(is_audible);
            frames.clone().position(is_audible).filter(|_| is_over)
        })
    };
    ensure!(
        modem.wait(EmulatedModem::ready, TIMEOUT),
        "the modem was not set up"
    );
    modem.ring(CallerId::new("2025550123", ""));
    frames_to_reply(modem.now_sample());
    median(ROUNDS, |_| {
        let frames = frames_to_reply(modem.press('1'));
        Ok(Duration::from_millis(frames as u64 * FRAME_MS))
    })
}

pub fn time(site: &Site) -> Result<()> {
    let [question] = speech([QUESTION]);
    let (modem, address) = (
        EmulatedModem::open(ModemOptions::default())?,
        free_address("127.0.0.1"),
    );
    let port = modem.path().display();
    let daemon = site.serve(&format!("--line sip:{address} --line modem:{port}"))?;

    let (mut phone, greeting) = call_and_hear_greeting(address);
    show("SIP: to the greeting", &[greeting]);
    let key = median(ROUNDS, |_| Ok(press(&phone, "1")))?;
    show("SIP: a key that hands over to another flow", &[key]);
    phone.hang_up();
    show("SIP: a spoken question", &[ask(site, address, &question)?]);

    site.write("more.md", contents::handbook(400, 2))?;
    site.run("knowledge add front --file more.md")?;
    sleep(Duration::from_millis(300));
    let meanwhile = ask(site, address, &question);
    let is_embedded = daemon.is_idle();
    site.run("knowledge remove front 2")?;
    ensure!(!is_embedded, "the embedding ended too soon to be measured");
    show("SIP: the same, while knowledge is embedded", &[meanwhile?]);

    let key = key_by_modem(&modem)?;
    show("modem: a key that hands over to another flow", &[key]);
    Ok(())
}
