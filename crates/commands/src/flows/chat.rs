//! `tipring chat`: a call through a flow file, typed at the terminal.

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;

use tipring_runner::{CallSetup, SimulatedCall, SimulationOptions};
use tipring_signal::CallerId;

use super::flow_file::FlowFile;
use super::simulation::{self, play_typed_turn};
use crate::calls;
use crate::prelude::*;

#[derive(Args)]
pub(crate) struct Chat {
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
    pub async fn execute(self, data: &SiteData, out: &mut CommandIo) -> Result<()> {
        let (services, flow) = simulation::prepare(data, &FlowFile::new(self.flow), false).await?;
        if stdin().is_terminal() {
            out.line("Type what the caller says. Digits are keys, an empty line is silence, and Ctrl-D hangs up.")?;
        }
        let setup = CallSetup::rehearsed(&services, flow, CallerId::new(&self.caller_id, ""));
        let options = SimulationOptions {
            mute: true,
            ..SimulationOptions::default()
        };
        let mut call =
            SimulatedCall::begin(services.for_rehearsal(self.live)?, setup, options).await;
        let (mut typed, mut shown) = (stdin().lines(), 0);
        loop {
            for line in call.record().said().skip(shown) {
                out.line(format_args!("tipring: {line}"))?;
                shown += 1;
            }
            out.flush()?;
            if call.is_over() {
                break;
            }
            let Some(line) = typed.next().transpose()? else {
                break;
            };
            play_typed_turn(&mut call, &line).await;
        }
        Ok(calls::print_result(&call.hang_up().await, "", out)?)
    }
}
