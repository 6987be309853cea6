//! The serial console: a log-in, and then the same commands as a shell has.

mod complete;
mod files;
mod line_editor;
mod session;
mod terminal;
mod wizard;
mod xmodem;

use std::io::{ErrorKind, Write};
use std::str::FromStr;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, bail};
use tokio::runtime::Handle;

use session::Session;
use terminal::{Terminal, io_error_kind};
use tipring_commands::login::{self, Authenticator, LoginSource};
use tipring_commands::{Access, Keyboard, RunningSite, wrap_text};
use tipring_store::{Account, Role};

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

async fn log_in_and_run(
    site: &RunningSite,
    authenticator: &Authenticator,
    terminal: &mut Terminal,
) -> Result<()> {
    terminal.set_echo(true);
    terminal.set_idle_limit(Duration::MAX);
    let prompt = match needs_password(site)? {
        true => "\nPress Enter to set up tipring. ",
        false => "\ntipring login: ",
    };
    let mut name = terminal.answer(prompt, false)?;
    let (store, settings) = (site.services().store, site.services().settings);
    terminal.set_idle_limit(Duration::from_secs(settings.console.idle_s.into()));
    let account = if needs_password(site)? {
        choose_password(site, terminal).await?
    } else {
        while name.trim().is_empty() {
            name = terminal.answer("tipring login: ", false)?;
        }
        let password = terminal.answer("Password: ", true)?;
        let login = authenticator.log_in(&store, LoginSource::Serial, &name, &password);
        login.await?
    };
    // An administrator on the serial port has physical access to the box.
    let access = match account.role {
        Role::Admin => Access::Shell,
        Role::Desk => Access::Desk,
    };
    let session = Session::new(site, terminal.clone(), account, access)?;
    session.run().await
}

/// True on a new box, and when a reset has been asked for.
fn needs_password(site: &RunningSite) -> Result<bool> {
    Ok(!site.services().store.has_admin()? || site.folder.join(RESET_FILE).exists())
}

/// Makes the first user an administrator, with a new password.
async fn choose_password(site: &RunningSite, terminal: &mut Terminal) -> Result<Account> {
    let rule = "Choose a password of 10 characters or more";
    writeln!(terminal, "{rule}, for the user `{FIRST_USER}`.")?;
    let password = terminal.answer("New password: ", true)?;
    let hash = login::hash_password(&password).await?;
    if password != terminal.answer("The same again: ", true)? || !needs_password(site)? {
        bail!("The two differ, so nothing was changed.");
    }
    let store = site.services().store;
    let (had_admin, old) = (store.has_admin()?, store.find_account(FIRST_USER)?);
    let account = match old.map(|account| account.role) {
        Some(Role::Admin) => store.set_password(FIRST_USER, &hash)?,
        role => {
            role.map(|_| store.remove_account(FIRST_USER)).transpose()?;
            store.add_account(FIRST_USER, Role::Admin, &hash, None)?
        }
    };
    if fs::remove_file(site.folder.join(RESET_FILE)).is_ok() && had_admin {
        let text = format!("the password of `{FIRST_USER}` was reset at the serial console");
        site.services().raise_alarm("password", text);
    }
    Ok(account)
}
