//! `tipring chat`.

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;

use clap::Args;

use super::{CommandIo, SiteData, calls, cases, rehearsal};
use tipring_runner::{CallSetup, SimulatedCall, SimulationOptions};
use tipring_signal::{CallerId, dtmf};

#[derive(Args)]
pub(super) struct Chat {
    flow: PathBuf,
    /// The caller's number
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        value_name = "NUMBER"
    )]
    caller_id: String,
    /// Let requests go to any host, not only to this machine
    #[arg(long)]
    live: bool,
}

impl Chat {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let (services, flow) = rehearsal::prepare(data, &self.flow, false).await?;
        if stdin().is_terminal() {
            console.line("Type what the caller says. Digits are keys, an empty line is silence, and Ctrl-D hangs up.")?;
        }
        let arrival = CallSetup::rehearsed(&services, flow, CallerId::new(&self.caller_id, ""));
        let mut call = SimulatedCall::begin(
            services.for_rehearsal(self.live)?,
            arrival,
            SimulationOptions {
                mute: true,
                ..SimulationOptions::default()
            },
        )
        .await;
        let (mut typed, mut shown) = (stdin().lines(), 0);
        loop {
            for line in call.record().said().skip(shown) {
                console.line(format_args!("tipring: {line}"))?;
                shown += 1;
            }
            console.flush()?;
            if call.is_over() {
                break;
            }
            let Some(line) = typed.next().transpose()? else {
                break;
            };
            play_typed_turn(&mut call, &line).await;
        }
        Ok(calls::print_result(&call.hang_up().await, "", console)?)
    }
}

/// One turn of the caller's. Digits are keys, and an empty line is silence.
pub(super) async fn play_typed_turn(call: &mut SimulatedCall, line: &str) {
    match line.trim() {
        keys if call.takes_keys()
            && cases::is_keys(keys)
            && !keys.contains(char::is_alphabetic) =>
        {
            call.play(&dtmf::dial(keys)).await
        }
        words => call.say(words).await,
    }
}
