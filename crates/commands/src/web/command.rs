//! `tipring web`.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use clap::Subcommand;
use serde::Serialize;

use super::auth;
use super::certificate::{self, Certificate};
use crate::{CommandIo, SiteData};
use tipring_runner::Settings;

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

#[derive(Serialize)]
struct WebConsoleInfo {
    /// By the settings, which `run --web` overrides.
    address: Option<String>,
    lan: bool,
    own_certificate: bool,
    fingerprint: Option<String>,
    setup_code: Option<String>,
}

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let folder = data.folder()?;
        match self {
            Command::Show => {}
            Command::Certificate { chain, key } => {
                let read = |file: &PathBuf| {
                    fs::read(data.path(file)?)
                        .with_context(|| format!("cannot read {}", file.display()))
                };
                let own = Certificate::parse(&read(&chain)?, &read(&key)?)?;
                data.change(|_| own.save_as_own(&folder)).await?;
            }
            Command::SelfSigned => data.change(|_| certificate::remove_own(&folder)).await?,
        }
        let store = data.store()?;
        let web = Settings::load(&store)?.web;
        let host = (web.names.first().cloned())
            .unwrap_or_else(|| format!("{}.local", certificate::host_name()));
        let shown = WebConsoleInfo {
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
                .then(|| auth::setup_code(&folder))
                .transpose()?,
        };
        Ok(console.item(&shown, |shown| {
            let off = "none; set `web.port`, or give `run` the option --web";
            let lines = [
                ("address", Some(shown.address.as_deref().unwrap_or(off))),
                ("certificate", shown.fingerprint.as_deref()),
                ("set-up code", shown.setup_code.as_deref()),
            ];
            let lines = lines.map(|(name, value)| Some(format!("{name}: {}", value?)));
            lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
        })?)
    }
}
