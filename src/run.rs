//! `tipring run`: the daemon, with its consoles.

use std::env;
use std::net::SocketAddr;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process;

use anyhow::Context;
use clap::Args;
use tipring_commands::{RunningSite, SiteData, read_for_daemon};
use tipring_daemon::DaemonExit;
use tipring_line::LineSpec;

/// Set for a daemon that has started again, whose `--line` and `--flow` have had their effect.
const RESTARTED: &str = "TIPRING_RESTARTED";

#[derive(Args)]
pub(crate) struct Run {
    /// A line to answer, such as modem:/dev/ttyACM0 or audio:default. Those given replace the saved ones
    #[arg(long, value_name = "KIND:TARGET")]
    line: Vec<LineSpec>,
    /// A flow to save, and to answer the lines with
    #[arg(long, value_name = "FILE")]
    flow: Option<PathBuf>,
    /// Serve the console on this serial port, at 115200 baud or as in /dev/ttyS0,9600
    #[arg(
        long,
        value_name = "PORT",
        env = "TIPRING_CONSOLE",
        value_delimiter = ' '
    )]
    console: Vec<tipring_serial::SerialPortSpec>,
    /// Serve the web console here, such as 127.0.0.1:8080. Any address but loopback gets TLS
    #[arg(long, value_name = "ADDR")]
    web: Option<SocketAddr>,
    /// With no line or flow yet, wait for one
    #[arg(long)]
    wait: bool,
}

impl Run {
    pub async fn execute(mut self, data: &SiteData) -> anyhow::Result<()> {
        if env::var_os(RESTARTED).is_some() {
            (self.line, self.flow, self.wait) = (Vec::new(), None, true);
        }
        let drafts = self.flow.map(|file| read_for_daemon(data, &file));
        let mut drafts = drafts.transpose()?.unwrap_or_default().into_iter();
        let (data, program) = (data.folder()?, env::current_exe()?);
        let options = tipring_daemon::DaemonOptions {
            data: data.clone(),
            lines: self.line,
            flow: drafts.next(),
            related: drafts.collect(),
            has_console: self.wait || self.web.is_some() || !self.console.is_empty(),
        };
        let start_consoles = |daemon| {
            let site = RunningSite {
                folder: data,
                daemon,
                command_tree: crate::command_tree,
            };
            self.console
                .into_iter()
                .for_each(|port| tipring_serial::serve(site.clone(), port));
            tokio::spawn(tipring_web::serve(site, self.web));
        };
        if tipring_daemon::run(options, start_consoles).await? == DaemonExit::Restart {
            let failure = process::Command::new(program)
                .args(env::args_os().skip(1))
                .env(RESTARTED, "1")
                .exec();
            return Err(failure).context("cannot start again");
        }
        Ok(())
    }
}
