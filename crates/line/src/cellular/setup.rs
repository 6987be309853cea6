//! Checks a cellular modem's firmware, SIM and network, finds its sound card, and sets it up for calls and SMS.

use super::device::{Device, NETWORK_TIMEOUT, TIMEOUT};
use super::report::{self, has_own_call};
use crate::at::AtResponse;
use crate::{LineError, LineState, LineStatus, NetworkTime, audio};

/// Sends the audio of calls to the modem's USB sound card.
pub const AUDIO_ON: &str = "AT+QPCMV=1,2";
/// How the names of these modems' sound cards begin.
const CARD_NAMES: [&str; 3] = ["hw:CARD=Android", "hw:CARD=EC2", "hw:CARD=EG2"];

/// Says what the modem is, or why it cannot serve a line. It changes nothing.
pub fn describe(device: &mut Device) -> Result<String, LineError> {
    let mut ask = |command| device.command(command, TIMEOUT);
    let (maker, model, sim) = (ask("AT+CGMI")?, ask("AT+CGMM")?, ask("AT+CPIN?")?);
    let (signal, audio) = (ask("AT+CSQ")?, ask("AT+QPCMV?")?);
    if !audio.is_ok() {
        return Err(device.unusable(
            "cannot send a call's audio over USB: use a Quectel EC25 or EG25 whose firmware has `AT+QPCMV`",
        ));
    }
    match sim.fields("+CPIN").next().as_deref() {
        Some(["READY"]) => {}
        Some(_) => return Err(device.unusable("has a locked SIM: turn its PIN off in a phone")),
        None => return Err(device.unusable("finds no SIM: put one in, and replug the modem")),
    }
    let rssi = signal.fields("+CSQ").find_map(|row| row[0].parse().ok());
    let network = match (is_on_network(device)?, rssi) {
        (true, Some(rssi @ 0..=31i32)) => format!("signal {} dBm", 2 * rssi - 113),
        (true, _) => "signal unknown".into(),
        (false, _) => "not on a network: check its antenna".into(),
    };
    let name = |reply: &AtResponse| {
        let is_report = |line: &&String| line.starts_with('+');
        let name = reply.lines.iter().find(|line| !is_report(line));
        name.cloned().unwrap_or_default()
    };
    Ok(format!(
        "cellular modem \"{} {}\" ({network})",
        name(&maker),
        name(&model)
    ))
}

/// Whether the modem is on a network of any generation, at home or roaming.
fn is_on_network(device: &mut Device) -> Result<bool, LineError> {
    for name in ["+CREG", "+CEREG"] {
        let reply = device.command(&format!("AT{name}?"), TIMEOUT)?;
        if (reply.fields(name)).any(|row| matches!(row[..], [_, "1" | "5", ..])) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Publishes whether an idle modem is on a network, and the network's time.
pub fn check_network(device: &mut Device, status: &LineStatus) -> Result<(), LineError> {
    if !is_on_network(device)? {
        let fault = device.unusable("is not on a network: check its antenna and the SIM's account");
        if status.set(LineState::Down(fault.to_string())) {
            tracing::warn!("{fault}");
        }
        return Ok(());
    }
    status.set(LineState::Ready);
    // Unlike `AT+CCLK?`, this is always UTC, and is empty until a network has given the time.
    if let Some(time) = report::time(&device.command("AT+QLTS=1", TIMEOUT)?) {
        status.set_time(NetworkTime::Cellular(time));
    }
    Ok(())
}

/// Ends any call that a crashed host left up, and turns on what calls and texts need.
pub fn prepare(device: &mut Device) -> Result<(), LineError> {
    if has_own_call(&device.command("AT+CLCC", TIMEOUT)?) {
        device.command("AT+CHUP", NETWORK_TIMEOUT)?;
    }
    // Calls work without any of these, and keys are also heard in the audio.
    for command in ["ATS0=0", "AT+CLIP=1", "AT+QTONEDET=1", "AT+CMGF=0"] {
        device.command(command, TIMEOUT)?;
    }
    match device.command(AUDIO_ON, TIMEOUT)?.is_ok() {
        true => Ok(()),
        false => Err(device.unusable(&format!(
            "refuses `{AUDIO_ON}`: turn its sound card on, as docs/lines.md describes"
        ))),
    }
}

/// The modem's sound card, if exactly one looks like it.
pub fn find_card(device: &Device) -> Result<String, LineError> {
    let mut names = audio::device_names();
    names.retain(|name| CARD_NAMES.iter().any(|start| name.starts_with(start)));
    match <[String; 1]>::try_from(names) {
        Ok([name]) => Ok(name),
        Err(_) => Err(device.unusable(
            "has no sound card that is plainly its own: turn it on as docs/lines.md describes, or name it with `,audio=DEVICE`",
        )),
    }
}
