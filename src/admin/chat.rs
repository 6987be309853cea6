//! `tipring chat`.

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::{Console, Data, calls, cases, flows, test};
use crate::runner::Simulation;
use crate::signal::{CallerId, dtmf};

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
}

impl Chat {
    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        let flow = Arc::new(flows::read(&self.flow)?.0);
        let office = test::rehearsal_office(data, &flow, false).await?;
        if stdin().is_terminal() {
            console.line("Type what the caller says. Digits are keys, an empty line is silence, and Ctrl-D hangs up.")?;
        }
        let arrival = test::arrival(&office, flow, CallerId::new(&self.caller_id, ""));
        let mut call = Simulation::begin(office, arrival, Default::default(), false).await;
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
        Ok(calls::ending(&call.hang_up().await, "", console)?)
    }
}
