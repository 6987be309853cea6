//! `tipring network`. The daemon has no privilege, so a change goes to a helper that systemd starts as root.

mod config;

use std::fs::{self, Permissions};
use std::io::{self, BufRead, Read, Write};
use std::net::IpAddr;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process;

use anyhow::{Context, ensure};
use clap::Subcommand;
use serde::{Deserialize, Serialize};

use super::secret::SecretInput;
use super::{CommandIo, SiteData};
use config::InterfaceConfig;
use tipring_store::write_atomically;

const HELPER_SOCKET: &str = "/run/tipring-network.sock";
const MAX_CONFIG_BYTES: u64 = 4_096;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the interfaces and their addresses
    Show,
    /// Set an interface up, through NetworkManager if it is running, and else systemd-networkd
    Set {
        #[command(flatten)]
        plan: InterfaceConfig,
        /// Read the Wi-Fi password from this file. By default it is asked for
        #[arg(long, value_name = "FILE")]
        password_file: Option<PathBuf>,
    },
    /// Carry out one change from standard input, as root
    #[command(hide = true)]
    Helper,
}

/// As `ip -json address` gives it.
#[derive(Serialize, Deserialize)]
pub(super) struct Interface {
    #[serde(rename(deserialize = "ifname"))]
    pub name: String,
    #[serde(rename(deserialize = "operstate"))]
    state: String,
    #[serde(rename(deserialize = "addr_info"))]
    pub addresses: Vec<Address>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Address {
    pub local: IpAddr,
    prefixlen: u8,
}

/// All but loopback.
pub(super) fn interfaces() -> anyhow::Result<Vec<Interface>> {
    let mut found: Vec<Interface> = serde_json::from_slice(&run("ip", &["-json", "address"])?)?;
    found.retain(|interface| interface.name != "lo");
    Ok(found)
}

impl Command {
    pub fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        match self {
            Command::Show => console.list(&interfaces()?, |it| {
                let addresses = it
                    .addresses
                    .iter()
                    .map(|it| format!("  {}/{}", it.local, it.prefixlen));
                format!(
                    "{}  {}{}",
                    it.name,
                    it.state.to_lowercase(),
                    String::from_iter(addresses)
                )
            })?,
            Command::Set {
                mut plan,
                password_file,
            } => {
                ensure!(
                    interfaces()?.iter().any(|it| it.name == plan.interface),
                    "there is no interface `{}`; `tipring network show` lists them",
                    plan.interface
                );
                if plan.wifi.is_some() {
                    let (name, option, file) = (
                        "Wi-Fi password",
                        "--password-file",
                        password_file.as_deref(),
                    );
                    plan.password = SecretInput {
                        name,
                        option,
                        file,
                        is_new: false,
                    }
                    .read(data, console)?;
                }
                console.line(ask_helper(&plan)?)?;
            }
            Command::Helper => {
                let mut line = String::new();
                io::stdin()
                    .lock()
                    .take(MAX_CONFIG_BYTES)
                    .read_line(&mut line)?;
                console.json(
                    &apply(&serde_json::from_str(&line)?).map_err(|error| format!("{error:#}")),
                )?;
            }
        }
        Ok(())
    }
}

fn ask_helper(plan: &InterfaceConfig) -> anyhow::Result<String> {
    let mut helper = UnixStream::connect(HELPER_SOCKET).context(
        "cannot reach the network helper; install the package, and start tipring-network.socket",
    )?;
    writeln!(helper, "{}", serde_json::to_string(plan)?)?;
    let reply: Result<String, String> =
        serde_json::from_reader(helper).context("the network helper failed")?;
    reply.map_err(anyhow::Error::msg)
}

fn apply(plan: &InterfaceConfig) -> anyhow::Result<String> {
    let (interface, mut note) = (&plan.interface, "");
    let write = |file: &str, text: String, mode| {
        write_atomically(Path::new(file), |draft| {
            fs::set_permissions(draft.path(), Permissions::from_mode(mode))?;
            draft.write_all(text.as_bytes())
        })
        .with_context(|| format!("cannot write {file}"))
    };
    if run("systemctl", &["is-active", "NetworkManager"]).is_ok() {
        let file =
            format!("/etc/NetworkManager/system-connections/tipring-{interface}.nmconnection");
        write(&file, plan.for_network_manager()?, 0o600)?;
        run("nmcli", &["connection", "load", &file])?;
        run(
            "nmcli",
            &[
                "--wait",
                "30",
                "connection",
                "up",
                &format!("tipring-{interface}"),
            ],
        )?;
    } else {
        write(
            &format!("/etc/systemd/network/05-tipring-{interface}.network"),
            plan.for_networkd()?,
            0o644,
        )?;
        run("systemctl", &["enable", "systemd-networkd"])?;
        run("systemctl", &["restart", "systemd-networkd"])?;
        if !plan.dns.is_empty() && run("systemctl", &["is-active", "systemd-resolved"]).is_err() {
            note = " Its name servers are not used until systemd-resolved is installed.";
        }
    }
    Ok(format!("{interface} is set up.{note}"))
}

fn run(program: &str, arguments: &[&str]) -> anyhow::Result<Vec<u8>> {
    let ran = process::Command::new(program).args(arguments).output();
    let ran = ran.with_context(|| format!("cannot run `{program}`"))?;
    ensure!(
        ran.status.success(),
        "`{program}` failed: {}",
        String::from_utf8_lossy(&ran.stderr).trim()
    );
    Ok(ran.stdout)
}
