//! `tipring line test`: answers one call from the installer, measures the line, and tries a hook flash and a transfer.

use std::fmt::Display;
use std::io;

use tipring_line::{Line, LineSettings, LineSpec};
use tipring_signal::Tone;
use tokio::task::block_in_place;

use super::advice::LineMeasurements;
use super::test_call::LineTestCall;
use crate::prelude::*;

/// The flash lengths of exchanges: European, French, most PBXs, and North American.
const USUAL_FLASHES_MS: [u64; 4] = [100, 270, 500, 750];
const MAX_EXTENSION_KEYS: usize = 32;

#[derive(Args)]
pub(crate) struct TestLine {
    /// The line, such as modem:/dev/ttyACM0
    #[arg(value_name = "KIND:TARGET")]
    line: LineSpec,
    /// End by transferring your call to this extension
    #[arg(long, value_name = "EXT")]
    transfer_to: Option<String>,
}

/// The installer acts on each line, so each is flushed.
fn print_now(out: &mut CommandIo, text: impl Display) -> io::Result<()> {
    out.line(text).and_then(|()| out.flush())
}

impl TestLine {
    /// False if the line failed its test.
    pub async fn run(self, settings: LineSettings, out: &mut CommandIo) -> Result<bool> {
        let is_keyed = |to: &String| {
            (1..=MAX_EXTENSION_KEYS).contains(&to.len())
                && to.chars().all(|key| "0123456789*#,".contains(key))
        };
        ensure!(
            self.transfer_to.as_ref().is_none_or(is_keyed),
            "--transfer-to takes up to {MAX_EXTENSION_KEYS} keys: digits, `*`, `#`, and `,` for a pause"
        );
        ensure!(
            !self.line.is_sip(),
            "a SIP line has no levels or hook to test; call it with `tipring run`"
        );
        let mut line = block_in_place(|| Line::open(&self.line, settings))?;
        ensure!(
            self.transfer_to.is_none() || line.capabilities().flash,
            "this line cannot transfer; leave out --transfer-to"
        );
        print_now(
            out,
            "Call this line from another phone, and stay silent until the beep.",
        )?;
        let leg = line.accept().await.context("the line has ended")?;
        match &leg.caller.number {
            Some(number) => print_now(out, format_args!("caller ID: {number}"))?,
            None => print_now(out, "caller ID: none")?,
        }
        let mut call = LineTestCall::new(leg, settings.country);
        let (noise_dbm0, echo) = call.noise_and_echo().await?;
        print_now(out, "Speak as you normally would, for five seconds.")?;
        let measured = LineMeasurements {
            noise_dbm0,
            echo,
            voice_dbm0: call.voice(noise_dbm0).await?,
            is_duplex: call.is_duplex,
        };
        print_now(out, &measured)?;
        for advice in measured.advice(&self.line) {
            print_now(out, format_args!("advice: {advice}"))?;
        }
        let transfers = !line.capabilities().flash
            || self.try_hook_flash(&line, settings, &mut call, out).await?;
        Ok(transfers && measured.voice_dbm0.is_some())
    }

    /// False if a transfer was asked for, and failed.
    async fn try_hook_flash(
        &self,
        line: &Line,
        settings: LineSettings,
        call: &mut LineTestCall,
        out: &mut CommandIo,
    ) -> Result<bool> {
        // Shortest first: too long a flash ends the call, and then gives dial tone as well.
        let mut lengths = Vec::from(USUAL_FLASHES_MS);
        lengths.push(settings.flash_ms);
        lengths.sort_unstable();
        lengths.dedup();
        for flash_ms in lengths {
            line.configure(LineSettings {
                flash_ms,
                ..settings
            });
            let works = call.flash_for_dial_tone().await?;
            let result = if works { "dial tone" } else { "no dial tone" };
            print_now(out, format_args!("flash of {flash_ms} ms: {result}"))?;
            if works {
                if flash_ms != settings.flash_ms {
                    let command = format!("tipring settings set line.flash_ms {flash_ms}");
                    print_now(out, format_args!("advice: run `{command}`"))?;
                }
                return self.transfer(call, out).await;
            }
        }
        print_now(
            out,
            "advice: this line cannot transfer calls. That needs a PBX extension, or a transfer service",
        )?;
        Ok(self.transfer_to.is_none())
    }

    /// Starts at dial tone. False if the transfer failed.
    async fn transfer(&self, call: &mut LineTestCall, out: &mut CommandIo) -> Result<bool> {
        let Some(to) = &self.transfer_to else {
            call.flash().await?;
            return Ok(true);
        };
        let (worked, result) = match call.dial(to).await? {
            Some(Tone::Ringback) => (true, "it rings, and your call is now handed over"),
            None => (
                true,
                "no tone, as when it is answered; your call is now handed over",
            ),
            Some(Tone::Busy) => (false, "it is busy"),
            Some(Tone::Dial) => (
                false,
                "the exchange did not take the keys; try a higher `tx=`",
            ),
            Some(_) => (false, "the exchange refused the number"),
        };
        if !worked {
            call.flash().await?;
        }
        print_now(out, format_args!("transfer to {to}: {result}"))?;
        Ok(worked)
    }
}
