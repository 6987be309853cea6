//! Checks that a modem can serve a line, and prepares it.

use super::device::{Device, NETWORK_PATIENCE, PATIENCE};
use super::report::holds_call;
use crate::line::at::Reply;
use crate::line::{LineError, audio};

/// Sends the audio of calls to the modem's USB sound card.
pub const AUDIO_ON: &str = "AT+QPCMV=1,2";
/// How the names of these modems' sound cards begin.
const CARD_NAMES: [&str; 3] = ["hw:CARD=Android", "hw:CARD=EC2", "hw:CARD=EG2"];

/// Says what the modem is, or why it cannot serve a line. It changes nothing.
pub fn describe(device: &mut Device) -> Result<String, LineError> {
    let mut ask = |command| device.command(command, PATIENCE);
    let (maker, model, sim) = (ask("AT+CGMI")?, ask("AT+CGMM")?, ask("AT+CPIN?")?);
    let (signal, audio) = (ask("AT+CSQ")?, ask("AT+QPCMV?")?);
    let networks = [("+CREG", ask("AT+CREG?")?), ("+CEREG", ask("AT+CEREG?")?)];
    if !audio.is_ok() {
        return Err(device.unfit(
            "cannot send a call's audio over USB: use a Quectel EC25 or EG25 whose firmware has `AT+QPCMV`",
        ));
    }
    match sim.fields("+CPIN").next().as_deref() {
        Some(["READY"]) => {}
        Some(_) => return Err(device.unfit("has a locked SIM: turn its PIN off in a phone")),
        None => return Err(device.unfit("finds no SIM: put one in, and replug the modem")),
    }
    let registered = |(name, reply): &(&str, Reply)| {
        (reply.fields(name)).any(|row| matches!(row[..], [_, "1" | "5", ..]))
    };
    let steps = signal.fields("+CSQ").find_map(|row| row[0].parse().ok());
    let network = match (networks.iter().any(registered), steps) {
        (true, Some(steps @ 0..=31i32)) => format!("signal {} dBm", 2 * steps - 113),
        (true, _) => "signal unknown".into(),
        (false, _) => "not on a network: check its antenna".into(),
    };
    let name = |reply: &Reply| {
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

/// Ends any call that a crashed host left up, and turns on what calls and texts need.
pub fn prepare(device: &mut Device) -> Result<(), LineError> {
    if holds_call(&device.command("AT+CLCC", PATIENCE)?) {
        device.command("AT+CHUP", NETWORK_PATIENCE)?;
    }
    // Calls work without any of these, and keys are also heard in the audio.
    for command in ["ATS0=0", "AT+CLIP=1", "AT+QTONEDET=1", "AT+CMGF=0"] {
        device.command(command, PATIENCE)?;
    }
    match device.command(AUDIO_ON, PATIENCE)?.is_ok() {
        true => Ok(()),
        false => Err(device.unfit(&format!(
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
        Err(_) => Err(device.unfit(
            "has no sound card that is plainly its own: turn it on as docs/lines.md describes, or name it with `,audio=DEVICE`",
        )),
    }
}
