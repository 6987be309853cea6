//! Makes a synthetic site's data folder, and runs commands and a daemon on it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tipring_site::ListedCaller;
use tipring_store::{FlowDraft, Role, Store};

use crate::phone::until;
use crate::{call_log, contents, process_tree, show, timed};

pub const PASSWORD: &str = "for this run only";

pub struct Site {
    pub folder: PathBuf,
    /// How many times the usual size it is.
    pub scale: usize,
}

impl Site {
    pub fn open_or_make(name: &str, scale: usize) -> Result<Site> {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scale");
        let site = Site {
            folder: folder.join(name),
            scale,
        };
        if !site.path("made").exists() {
            println!("\n{name}: making the site");
            let _none = fs::remove_dir_all(&site.folder);
            site.make()?;
            site.write("made", "")?;
        }
        // A run that was cut short may have left the flow changed.
        site.run("flow save front.yaml")?;
        if !site.path("embedded").exists() {
            let embedding = timed(|| site.run("knowledge ask front parking"))?;
            show("embedding the knowledge", &[embedding]);
            site.write("embedded", "")?;
        }
        Ok(site)
    }

    fn make(&self) -> Result<()> {
        let (scale, store) = (self.scale, self.store()?);
        let flow = |name, other| contents::flow(name, other, 500 * scale);
        let front = format!("knowledge: [file: handbook.md]\n{}", flow("front", "back"));
        self.write("front.yaml", &front)?;
        self.write("handbook.md", contents::handbook(100 * scale, 1))?;
        self.write("people.csv", contents::people(1_000 * scale))?;
        self.write("orders.csv", contents::orders(10_000 * scale))?;
        self.write("password", PASSWORD)?;
        for version in 0..10 * scale {
            let source = format!("# Draft {version}\n{}", flow("back", "front"));
            store.save_flow(
                &FlowDraft::named("back", source, &Default::default())?,
                None,
            )?;
        }
        let blocked = (0..999 * scale).map(|at| {
            let entry = ListedCaller {
                number: format!("303{at:07}"),
                blocked: true,
                note: None,
            };
            (entry.number.clone(), Some(entry))
        });
        store.list_callers(&Vec::from_iter(blocked))?;
        for (key, value) in [
            ("keep.calls", 2 * self.calls()),
            ("keep.calls_days", 9_999),
            ("keep.messages_days", 9_999),
            ("keep.contacts_days", 9_999),
            ("keep.outbox_days", 9_999),
            ("line.rings", 1),
        ] {
            store.set_setting(key, Some(&json!(value)))?;
        }
        self.run("users add bench --role admin --password-file password")?;
        store.add_token("bench", "bench", Role::Admin, PASSWORD)?;
        for command in [
            "directory import people.csv",
            "tables import orders orders.csv",
            "flow save front.yaml",
        ] {
            show(command, &[timed(|| self.run(command))?]);
        }
        store.route("*", "front")?;
        store.open_calls()?;
        call_log::fill(&self.path("data/calls.db"), self.calls())
    }

    pub fn calls(&self) -> i64 {
        100_000 * self.scale as i64
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs::write(self.path(name), text)?)
    }

    pub fn store(&self) -> Result<Store> {
        Ok(Store::create(&self.path("data"))?)
    }

    fn command(&self, line: &str) -> Result<Command> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tipring"));
        (command.current_dir(&self.folder))
            .env("TIPRING_DATA", self.path("data"))
            .args(shlex::split(line).context("a quotation mark is not closed")?)
            .stdin(Stdio::null());
        Ok(command)
    }

    /// Runs a command in the shell, and gives what it printed.
    pub fn run(&self, line: &str) -> Result<String> {
        let ran = self.command(line)?.output()?;
        let [out, error] = [&ran.stdout, &ran.stderr].map(|it| String::from_utf8_lossy(it));
        ensure!(ran.status.success(), "{line}: {error}{out:.500}");
        Ok(out.into_owned())
    }

    /// Returns once the daemon has nothing left to prepare.
    pub fn serve(&self, options: &str) -> Result<Daemon> {
        let socket = self.path("data/control.sock");
        let _none = fs::remove_file(&socket);
        let mut command = self.command(&format!("run {options}"))?;
        let daemon = Daemon(command.stderr(File::create(self.path("log"))?).spawn()?);
        until(|| socket.exists());
        daemon.wait_until_idle();
        Ok(daemon)
    }
}

pub struct Daemon(Child);

impl Daemon {
    pub fn usage(&self) -> process_tree::ResourceUsage {
        process_tree::usage(self.0.id())
    }

    pub fn is_idle(&self) -> bool {
        let before = self.usage().cpu_ms;
        sleep(Duration::from_millis(150));
        self.usage().cpu_ms <= before + 10
    }

    pub fn wait_until_idle(&self) {
        while !self.is_idle() {}
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _gone = self.0.kill().and_then(|()| self.0.wait());
    }
}
