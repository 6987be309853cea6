//! Carries out a command for a console, inside the daemon.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use anyhow::{bail, ensure};
use clap::Parser;
use tokio::runtime::Handle;

use super::site_data::{RemoteSession, is_plain_name};
use super::{Access, Arguments, Command, CommandIo, SiteData, execute};
use tipring_daemon::DaemonHandle;
use tipring_store::StoreError;

/// A running daemon, as its consoles reach it.
#[derive(Clone)]
pub struct CommandRunner {
    pub data: PathBuf,
    pub control: DaemonHandle,
}

/// A command, as it would be typed after `tipring`, with the files that it names.
#[derive(Default)]
pub struct RemoteCommand {
    pub arguments: Vec<String>,
    pub files: BTreeMap<String, Vec<u8>>,
}

/// What a command printed and wrote.
#[derive(Default)]
pub struct CommandOutput {
    /// False when the command ran, and found something wrong.
    pub passed: bool,
    pub output: String,
    pub files: BTreeMap<String, Vec<u8>>,
}

/// The order needs more access than its sender has.
#[derive(Debug, thiserror::Error)]
pub enum Forbidden {
    #[error("only an administrator may do this")]
    Admin,
    #[error("this command runs only in the box's own shell")]
    Shell,
}

/// The order is not a command.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Misused(String);

/// The command failed through no fault of its sender's.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Broken(String);

impl Broken {
    pub fn is_behind(error: &anyhow::Error) -> bool {
        error.is::<Broken>()
            || matches!(error.downcast_ref(), Some(cause) if !matches!(cause, &StoreError::Refused(_)))
    }
}

impl Command {
    pub(super) fn permit(&self, access: Access) -> Result<(), Forbidden> {
        match self.access() {
            needed if needed <= access => Ok(()),
            Access::Shell => Err(Forbidden::Shell),
            _ => Err(Forbidden::Admin),
        }
    }
}

impl CommandRunner {
    /// Commands block on the store, so each has a thread.
    pub async fn run(&self, order: RemoteCommand, access: Access) -> anyhow::Result<CommandOutput> {
        let CommandRunner { data, control } = self.clone();
        tokio::task::spawn_blocking(move || {
            Handle::current().block_on(run(data, control, order, access))
        })
        .await?
    }
}

/// In memory, so that neither a password nor a page's polling reaches the disk, and a full disk stops nothing.
pub(super) fn upload_dir() -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in("/dev/shm")
}

/// The text without the tray's path, since a sender knows its files by their own names.
pub(super) fn without_upload_dir(text: &str, upload_dir: &Path) -> String {
    text.replace(&format!("{}/", upload_dir.display()), "")
}

async fn run(
    data: PathBuf,
    control: DaemonHandle,
    order: RemoteCommand,
    access: Access,
) -> anyhow::Result<CommandOutput> {
    let words = ["tipring".to_owned()].into_iter().chain(order.arguments);
    let arguments = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => bail!(Misused(error.render().to_string())),
        Err(help) => {
            return Ok(CommandOutput {
                passed: true,
                output: help.render().to_string(),
                ..CommandOutput::default()
            });
        }
    };
    arguments.command.permit(access)?;
    let upload_dir = upload_dir()?;
    let printed = OutputBuffer::default();
    for (name, bytes) in &order.files {
        ensure!(
            is_plain_name(Path::new(name)),
            "`{name}` is not a plain file name"
        );
        fs::write(upload_dir.path().join(name), bytes)?;
    }
    let data = SiteData {
        given_folder: Some(data),
        remote: Some(RemoteSession {
            control,
            upload_dir: upload_dir.path().to_owned(),
            access,
        }),
    };
    let mut console = CommandIo::new(printed.clone(), false, arguments.json);
    let unplaced = |text: String| without_upload_dir(&text, upload_dir.path());
    let passed = execute(arguments.command, &data, &mut console)
        .await
        .map_err(|error| match unplaced(format!("{error:#}")) {
            text if Broken::is_behind(&error) => Broken(text).into(),
            text => anyhow::anyhow!(text),
        })?;
    console.flush()?;

    let mut files = BTreeMap::new();
    for entry in fs::read_dir(upload_dir.path())? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !order.files.contains_key(&name) {
            files.insert(name, fs::read(entry.path())?);
        }
    }
    Ok(CommandOutput {
        passed,
        output: unplaced(String::from_utf8(printed.0.take())?),
        files,
    })
}

/// A command's output, of which a console takes no more than it can hold in memory.
#[derive(Clone, Default)]
struct OutputBuffer(Rc<RefCell<Vec<u8>>>);

impl io::Write for OutputBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const MAX_BYTES: usize = 64 << 20;
        let mut printed = self.0.borrow_mut();
        if printed.len() + bytes.len() > MAX_BYTES {
            return Err(io::Error::other("the output is over 64 MiB; ask for less"));
        }
        printed.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
