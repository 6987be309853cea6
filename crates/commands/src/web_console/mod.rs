//! `tipring web`: the web console's address, certificate and set-up code. The server is in `crates/web`.

pub mod certificate;

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use tipring_runner::Settings;

use crate::prelude::*;
use certificate::Certificate;

/// In the data folder, until the first administrator is made.
pub const SETUP_CODE_FILE: &str = "setup-code";

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show the console's address, its certificate's fingerprint, and the code for the first administrator
    Show,
    /// Use the site's own certificate on the LAN
    Certificate {
        /// With any intermediates after it
        #[arg(value_name = "CERTIFICATE.pem")]
        chain: PathBuf,
        #[arg(value_name = "KEY.pem")]
        key: PathBuf,
    },
    /// Go back to the self-signed certificate
    SelfSigned,
}

#[derive(Serialize, JsonSchema)]
struct WebConsoleInfo {
    /// By the settings, which `run --web` overrides.
    address: Option<String>,
    lan: bool,
    own_certificate: bool,
    fingerprint: Option<String>,
    setup_code: Option<String>,
}

handlers!(Command, |data, out| {
    Admin: Show -> WebConsoleInfo => show(data, out)?,
    Admin: Certificate { chain, key } -> WebConsoleInfo => {
        let read = |file: &Path| {
            fs::read(data.path(file)?).with_context(|| format!("cannot read {}", file.display()))
        };
        let own = Certificate::parse(&read(&chain)?, &read(&key)?)?;
        data.change(|_| own.save_as_own(&data.folder()?)).await?;
        show(data, out)?
    },
    Admin: SelfSigned -> WebConsoleInfo => {
        data.change(|_| certificate::remove_own(&data.folder()?)).await?;
        show(data, out)?
    },
});

fn show(data: &SiteData, out: &mut Output<WebConsoleInfo>) -> Result<()> {
    let (folder, store) = (data.folder()?, data.store()?);
    let web = Settings::load(&store)?.web;
    let host = (web.names.first().cloned())
        .unwrap_or_else(|| format!("{}.local", certificate::host_name()));
    let info = WebConsoleInfo {
        address: web.port.map(|port| match web.lan {
            true => format!("https://{host}:{port}"),
            false => format!("http://localhost:{port}"),
        }),
        lan: web.lan,
        own_certificate: certificate::own(&folder).is_some(),
        fingerprint: (folder.is_dir())
            .then(|| Certificate::of_site(&folder)?.fingerprint())
            .transpose()?,
        setup_code: (folder.is_dir() && !store.has_admin()?)
            .then(|| setup_code(&folder))
            .transpose()?,
    };
    Ok(out.item(&info, |info| {
        let off = "none; set `web.port`, or give `run` the option --web";
        let lines = [
            ("address", Some(info.address.as_deref().unwrap_or(off))),
            ("certificate", info.fingerprint.as_deref()),
            ("set-up code", info.setup_code.as_deref()),
        ];
        let lines = lines.map(|(name, value)| Some(format!("{name}: {}", value?)));
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    })?)
}

/// A code that only the data folder's owner can read. At 64 bits, it needs no throttle.
fn setup_code(data: &Path) -> Result<String> {
    let file = data.join(SETUP_CODE_FILE);
    if let Some(code) = fs::read_to_string(&file).ok().filter(|it| !it.is_empty()) {
        return Ok(code);
    }
    let groups = rand::random::<[u16; 4]>().map(|group| format!("{group:04x}"));
    let (code, mut options) = (groups.join("-"), OpenOptions::new());
    (options.write(true).create(true).truncate(true).mode(0o600))
        .open(&file)
        .and_then(|mut file| file.write_all(code.as_bytes()))
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(code)
}
