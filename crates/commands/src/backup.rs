//! `tipring backup` and `tipring restore`: the whole site as one encrypted file.

use std::path::PathBuf;

use tipring_daemon::ControlRequest;
use tipring_store::{Passphrase, Store};

use crate::prelude::*;
use crate::secret::SecretInput;

#[derive(Args)]
pub(crate) struct Backup {
    file: PathBuf,
    #[command(flatten)]
    passphrase: PassphraseFile,
}

#[derive(Args)]
pub(crate) struct RestoreBackup {
    file: PathBuf,
    /// Replace a site that has flows already. Its files are set aside, and what still waits in them is carried over
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    passphrase: PassphraseFile,
}

#[derive(Args)]
pub(crate) struct PassphraseFile {
    /// Read the passphrase from this file. By default it is asked for, or read from standard input
    #[arg(long, value_name = "FILE")]
    pub passphrase_file: Option<PathBuf>,
}

impl PassphraseFile {
    pub fn read(&self, is_new: bool, data: &SiteData, out: &mut CommandIo) -> Result<Passphrase> {
        let input = SecretInput {
            name: "passphrase",
            option: "--passphrase-file",
            file: self.passphrase_file.as_deref(),
            is_new,
        };
        Ok(Passphrase::new(input.read(data, out)?)?)
    }
}

impl Backup {
    pub fn execute(self, data: &SiteData, out: &mut CommandIo) -> Result<()> {
        let (store, folder) = (data.store()?, data.folder()?);
        ensure!(
            tipring_store::holds_site(&folder),
            "{} holds no site; check --data",
            folder.display()
        );
        let file = data.path(&self.file)?;
        let passphrase = self.passphrase.read(true, data, out)?;
        store
            .back_up(&file, &passphrase)
            .with_context(|| format!("cannot write {}", file.display()))?;
        Ok(out.line(format_args!(
            "The site is in {}, encrypted. Nothing can open it without the passphrase.",
            file.display()
        ))?)
    }
}

impl RestoreBackup {
    pub async fn execute(self, data: &SiteData, out: &mut CommandIo) -> Result<()> {
        let (folder, file) = (data.folder()?, data.path(&self.file)?);
        let flows = Store::open(&folder)?.flows();
        let in_use = flows.is_ok_and(|flows| !flows.is_empty());
        ensure!(
            self.replace || !in_use,
            "this box has a site already; add --replace to set it aside"
        );
        let passphrase = self.passphrase.read(false, data, out)?;
        let failed = format!(
            "nothing was changed, as {} cannot be restored",
            file.display()
        );
        tipring_store::stage_restore(&folder, &file, &passphrase).context(failed)?;
        let then = match data.ask_daemon(&ControlRequest::Restart).await? {
            Some(_) => "The daemon takes it up once its calls have ended, with the backup's users and lines, and carries over what they leave.".to_owned(),
            None => {
                let _lock = tipring_daemon::lock_data_folder(&folder)?;
                let restored = tipring_store::finish_restore(&folder)?;
                let restored = restored.context("another restore has taken its place")?;
                restored.report().map_err(anyhow::Error::msg)?
            }
        };
        Ok(out.line(format_args!("The backup is sound. {then}"))?)
    }
}
