//! `tipring network`: lists and configures interfaces. The daemon is unprivileged, so a root helper makes each change.

mod config;

use std::fs::{self, Permissions};
use std::io::{self, BufRead, Read, Write};
use std::net::IpAddr;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process;

use serde::Deserialize;

use super::secret::SecretInput;
use config::InterfaceConfig;
use tipring_store::write_atomically;

use crate::prelude::*;

const HELPER_SOCKET: &str = "/run/tipring-network.sock";
const MAX_CONFIG_BYTES: u64 = 4_096;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List the interfaces and their addresses
    Show,
    /// Set an interface up, through NetworkManager if it is running, and else systemd-networkd
    Set {
        #[command(flatten)]
        config: InterfaceConfig,
        /// Read the Wi-Fi password from this file. By default it is asked for
        #[arg(long, value_name = "FILE")]
        password_file: Option<PathBuf>,
    },
    /// Carry out one change from standard input, as root
    #[command(hide = true)]
    Helper,
}

/// As `ip -json address` gives it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Interface {
    #[serde(rename(deserialize = "ifname"))]
    pub name: String,
    #[serde(rename(deserialize = "operstate"))]
    state: String,
    #[serde(rename(deserialize = "addr_info"))]
    pub addresses: Vec<Address>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Address {
    pub local: IpAddr,
    prefixlen: u8,
}

/// All but loopback.
pub fn interfaces() -> Result<Vec<Interface>> {
    let mut found: Vec<Interface> = serde_json::from_slice(&run("ip", &["-json", "address"])?)?;
    found.retain(|interface| interface.name != "lo");
    Ok(found)
}

handlers!(Command, |data, out| {
    Shell: Show -> Interface => out.list(interfaces()?, summary)?,
    Shell: Set { config, password_file } => set(config, password_file.as_deref(), data, out)?,
    Shell: Helper -> Result<String, String> => {
        let mut line = String::new();
        io::stdin().lock().take(MAX_CONFIG_BYTES).read_line(&mut line)?;
        out.json(&apply(&serde_json::from_str(&line)?).map_err(|error| format!("{error:#}")))?
    },
});

fn summary(interface: &Interface) -> String {
    let address = |it: &Address| format!("  {}/{}", it.local, it.prefixlen);
    let addresses = String::from_iter(interface.addresses.iter().map(address));
    let state = interface.state.to_lowercase();
    format!("{}  {state}{addresses}", interface.name)
}

fn set(
    mut config: InterfaceConfig,
    password_file: Option<&Path>,
    data: &SiteData,
    out: &mut CommandIo,
) -> Result<()> {
    ensure!(
        interfaces()?.iter().any(|it| it.name == config.interface),
        "there is no interface `{}`; `tipring network show` lists them",
        config.interface
    );
    if config.wifi.is_some() {
        let input = SecretInput {
            name: "Wi-Fi password",
            option: "--password-file",
            file: password_file,
            is_new: false,
        };
        config.password = input.read(data, out)?;
    }
    Ok(out.line(ask_helper(&config)?)?)
}

fn ask_helper(config: &InterfaceConfig) -> Result<String> {
    let mut helper = UnixStream::connect(HELPER_SOCKET).context(
        "cannot reach the network helper; install the package, and start tipring-network.socket",
    )?;
    writeln!(helper, "{}", serde_json::to_string(config)?)?;
    let reply: Result<String, String> =
        serde_json::from_reader(helper).context("the network helper failed")?;
    reply.map_err(anyhow::Error::msg)
}

fn apply(config: &InterfaceConfig) -> Result<String> {
    let (interface, mut note) = (&config.interface, "");
    let write = |file: &str, text: String, mode| {
        write_atomically(Path::new(file), |draft| {
            fs::set_permissions(draft.path(), Permissions::from_mode(mode))?;
            draft.write_all(text.as_bytes())
        })
        .with_context(|| format!("cannot write {file}"))
    };
    if run("systemctl", &["is-active", "NetworkManager"]).is_ok() {
        let id = format!("tipring-{interface}");
        let file = format!("/etc/NetworkManager/system-connections/{id}.nmconnection");
        write(&file, config.for_network_manager()?, 0o600)?;
        run("nmcli", &["connection", "load", &file])?;
        run("nmcli", &["--wait", "30", "connection", "up", &id])?;
    } else {
        let file = format!("/etc/systemd/network/05-tipring-{interface}.network");
        write(&file, config.for_networkd()?, 0o644)?;
        run("systemctl", &["enable", "systemd-networkd"])?;
        run("systemctl", &["restart", "systemd-networkd"])?;
        if !config.dns.is_empty() && run("systemctl", &["is-active", "systemd-resolved"]).is_err() {
            note = " Its name servers are not used until systemd-resolved is installed.";
        }
    }
    Ok(format!("{interface} is set up.{note}"))
}

fn run(program: &str, arguments: &[&str]) -> Result<Vec<u8>> {
    let ran = process::Command::new(program).args(arguments).output();
    let ran = ran.with_context(|| format!("cannot run `{program}`"))?;
    ensure!(
        ran.status.success(),
        "`{program}` failed: {}",
        String::from_utf8_lossy(&ran.stderr).trim()
    );
    Ok(ran.stdout)
}
