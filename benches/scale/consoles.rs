//! Scripted clients of the daemon's JSON API and serial console.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use nix::sys::termios;
use serde_json::json;
use tokio::runtime::Runtime;

use crate::site::{PASSWORD, Site};

/// The JSON API, through which the pages do everything.
pub struct Api {
    url: String,
    client: reqwest::Client,
    runtime: Runtime,
}

impl Api {
    pub fn new(address: SocketAddr) -> Result<Api> {
        Ok(Api {
            url: format!("http://{address}/api/run"),
            client: reqwest::Client::builder().no_proxy().build()?,
            runtime: Runtime::new()?,
        })
    }

    /// Each of the site's files that the command names is sent with it.
    pub fn run(&self, site: &Site, line: &str) -> Result<()> {
        let command = shlex::split(line).context("a quotation mark is not closed")?;
        let read = |name| {
            Some((
                name,
                BASE64_STANDARD.encode(fs::read(site.path(name)).ok()?),
            ))
        };
        let files = BTreeMap::from_iter(command.iter().map(String::as_str).filter_map(read));
        let body = json!({ "command": command, "files": files });
        self.runtime.block_on(async {
            let sent = self.client.post(&self.url).bearer_auth(PASSWORD);
            let reply = sent.json(&body).send().await?;
            let (status, text) = (reply.status(), reply.text().await?);
            ensure!(status.is_success(), "{line}: {text:.500}");
            Ok(())
        })
    }
}

/// The serial console on a pseudo-terminal, which has no baud rate to hold it back.
pub struct Serial {
    pub path: PathBuf,
    end: BufReader<File>,
    /// Held open, so that the pty outlasts the daemon's closing of it.
    _port: OwnedFd,
}

impl Serial {
    pub fn new() -> Result<Serial> {
        let pty = nix::pty::openpty(None, None)?;
        let mut settings = termios::tcgetattr(&pty.slave)?;
        termios::cfmakeraw(&mut settings);
        termios::tcsetattr(&pty.slave, termios::SetArg::TCSANOW, &settings)?;
        Ok(Serial {
            path: nix::unistd::ttyname(&pty.slave)?,
            end: BufReader::new(pty.master.into()),
            _port: pty.slave,
        })
    }

    fn send(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        Ok(self.end.get_mut().write_all(bytes.as_ref())?)
    }

    fn byte(&mut self) -> Result<u8> {
        let mut byte = [0];
        self.end.read_exact(&mut byte)?;
        Ok(byte[0])
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        let mut seen = Vec::new();
        while !seen.ends_with(text.as_bytes()) {
            seen.push(self.byte()?);
        }
        Ok(())
    }

    /// Reads to the end of a command's reply.
    fn reply(&mut self) -> Result<()> {
        for line in self.end.by_ref().lines() {
            let line = line?;
            if let Some(rest) = line.strip_prefix(r#"{"ok":"#) {
                ensure!(rest.starts_with("true"), "{line:.500}");
                break;
            }
        }
        Ok(())
    }

    pub fn log_in(&mut self) -> Result<()> {
        for (prompt, answer) in [
            ("login: ", "bench"),
            ("Password: ", PASSWORD),
            ("tipring> ", "json"),
        ] {
            self.expect(prompt)?;
            self.send(format!("{answer}\r"))?;
        }
        self.reply()
    }

    pub fn run(&mut self, line: &str) -> Result<()> {
        self.send(format!("{line}\r"))?;
        self.reply().with_context(|| line.to_owned())
    }

    pub fn paste(&mut self, site: &Site, name: &str) -> Result<()> {
        self.send(format!("files paste {name}\r"))?;
        self.send(fs::read_to_string(site.path(name))?.trim_end().to_owned() + "\n.\n")?;
        self.reply()
    }

    /// Takes a file by XMODEM, with checksums, and throws it away.
    pub fn fetch(&mut self, name: &str) -> Result<()> {
        const SOH: u8 = 0x01;
        const ACK: u8 = 0x06;
        const NAK: u8 = 0x15;
        self.send(format!("files send {name}\r"))?;
        self.expect("\n")?;
        // The console ignores what comes straight after Enter.
        std::thread::sleep(std::time::Duration::from_millis(200));
        self.send([NAK])?;
        while self.byte()? == SOH {
            self.end.read_exact(&mut [0; 131])?;
            self.send([ACK])?;
        }
        self.send([ACK])?;
        self.reply()
    }
}
