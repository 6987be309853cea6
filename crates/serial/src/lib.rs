//! The serial console: a log-in, and then the same commands as a shell has.

mod complete;
mod files;
mod line_editor;
mod session;
mod terminal;
mod wizard;
mod xmodem;

use std::io::{self, ErrorKind, Write};
use std::str::FromStr;
use std::time::Duration;
use std::{fs, thread};

use anyhow::bail;
use tokio::runtime::Handle;

use session::Session;
use terminal::{PromptOptions, Terminal};
use tipring_commands::login::{self, Authenticator, LoginSource};
use tipring_commands::{Access, RunningSite, wrap_text};
use tipring_store::Role;

const REOPEN_PAUSE: Duration = Duration::from_secs(1);
/// Whoever can put this file in the data folder may choose a new password.
const RESET_FILE: &str = "reset-password";
const FIRST_USER: &str = "admin";

/// A serial port and its speed, as `PATH` or `PATH,BAUD`.
#[derive(Clone, Debug)]
pub struct SerialPortSpec {
    path: String,
    baud: u32,
}

impl FromStr for SerialPortSpec {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<SerialPortSpec, &'static str> {
        let (path, baud) = text.split_once(',').unwrap_or((text, "115200"));
        let baud = baud.parse().ok().filter(|baud| *baud > 0);
        Ok(SerialPortSpec {
            path: path.to_owned(),
            baud: baud.ok_or("write it as /dev/ttyS0, or with a speed, as /dev/ttyS0,9600")?,
        })
    }
}

/// Serves a port from a thread of its own, whenever the port is there. No failure here reaches the phone.
pub fn serve(site: RunningSite, SerialPortSpec { path, baud }: SerialPortSpec) {
    let runtime = Handle::current();
    let started = thread::Builder::new().spawn(move || {
        let (authenticator, mut reported) = (Authenticator::default(), false);
        loop {
            // The port is still locked. Exclusive mode could outlast this process, and keep the next one out.
            match serialport::new(&path, baud).exclusive(false).open_native() {
                Ok(port) => {
                    runtime.block_on(serve_port(&site, &authenticator, Terminal::new(port)))
                }
                Err(error) if !std::mem::replace(&mut reported, true) => {
                    tracing::warn!("the console waits for {path}: {error}");
                }
                Err(_) => {}
            }
            thread::sleep(REOPEN_PAUSE);
        }
    });
    if let Err(error) = started {
        tracing::error!("the serial console cannot start: {error}");
    }
}

/// Serves one log-in after another, until the port fails.
async fn serve_port(site: &RunningSite, authenticator: &Authenticator, mut terminal: Terminal) {
    loop {
        let message = match log_in_and_run(site, authenticator, &mut terminal).await {
            Ok(()) => "Logged out.".to_owned(),
            Err(error) => match io_error_kind(&error) {
                Some(ErrorKind::BrokenPipe) => return,
                Some(ErrorKind::TimedOut) => "\nLogged out, as nothing was typed.".to_owned(),
                _ => wrap_text(&format!("{error:#}"), 79),
            },
        };
        if writeln!(terminal, "{message}").is_err() {
            return;
        }
        thread::sleep(REOPEN_PAUSE / 10);
    }
}

/// The kind of an error that came from the terminal.
fn io_error_kind(error: &anyhow::Error) -> Option<ErrorKind> {
    error.downcast_ref().map(io::Error::kind)
}

async fn log_in_and_run(
    site: &RunningSite,
    authenticator: &Authenticator,
    terminal: &mut Terminal,
) -> anyhow::Result<()> {
    terminal.set_echo(true);
    terminal.set_idle_limit(Duration::MAX);
    let (store, reset) = (site.services().store, site.folder.join(RESET_FILE));
    let needs_password = || anyhow::Ok(!store.has_admin()? || reset.exists());
    let prompt = if needs_password()? {
        "Press Enter to set up tipring. "
    } else {
        "tipring login: "
    };
    let mut name = terminal.read_line(&format!("\n{prompt}"), PromptOptions::default())?;
    terminal.set_idle_limit(Duration::from_secs(
        site.services().settings.console.idle_s.into(),
    ));
    let hidden = || PromptOptions {
        is_hidden: true,
        ..PromptOptions::default()
    };
    if needs_password()? {
        writeln!(
            terminal,
            "Choose a password of 10 characters or more, for the user `{FIRST_USER}`."
        )?;
        let password = terminal.read_line("New password: ", hidden())?;
        let hash = login::hash_password(&password).await?;
        if password != terminal.read_line("The same again: ", hidden())? || !needs_password()? {
            bail!("The two differ, so nothing was changed.");
        }
        let is_new = !store.has_admin()?;
        match store.find_account(FIRST_USER)? {
            Some(account) if account.role == Role::Admin => {
                drop(store.set_password(FIRST_USER, &hash)?)
            }
            desk_user => {
                desk_user
                    .map(|_| store.remove_account(FIRST_USER))
                    .transpose()?;
                store.add_account(FIRST_USER, Role::Admin, &hash, None)?;
            }
        }
        if fs::remove_file(&reset).is_ok() && !is_new {
            site.services().raise_alarm(
                "password",
                format_args!("the password of `{FIRST_USER}` was reset at the serial console"),
            );
        }
        return Session::new(
            site,
            terminal.clone(),
            store.account(FIRST_USER)?,
            Access::Shell,
        )?
        .run()
        .await;
    }
    while name.trim().is_empty() {
        name = terminal.read_line("tipring login: ", PromptOptions::default())?;
    }
    let password = terminal.read_line("Password: ", hidden())?;
    let account = authenticator
        .log_in(&store, LoginSource::Serial, &name, &password)
        .await?;
    // An administrator on the serial port has physical access to the box.
    let access = if account.role == Role::Admin {
        Access::Shell
    } else {
        Access::Desk
    };
    Session::new(site, terminal.clone(), account, access)?
        .run()
        .await
}
