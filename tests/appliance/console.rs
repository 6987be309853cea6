//! Tests of the serial console, typed at the far end of a pty.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::time::Instant;

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::termios;

use tipring_emulators::ModemControls;

use crate::{FLOW, PROGRAM, Site, TIMEOUT, shared_cores};

const PASSWORD: &str = "correct horse battery";

struct Cable {
    end: File,
    path: String,
    /// Held open, so that the pty outlasts the daemon's closing of it.
    _port: OwnedFd,
    unread: Vec<u8>,
    screen: Vec<u8>,
}

impl Cable {
    fn new() -> Cable {
        let pty = nix::pty::openpty(None, None).unwrap();
        let mut settings = termios::tcgetattr(&pty.slave).unwrap();
        termios::cfmakeraw(&mut settings);
        termios::tcsetattr(&pty.slave, termios::SetArg::TCSANOW, &settings).unwrap();
        let path = nix::unistd::ttyname(&pty.slave)
            .unwrap()
            .display()
            .to_string();
        Cable {
            end: pty.master.into(),
            path,
            _port: pty.slave,
            unread: Vec::new(),
            screen: Vec::new(),
        }
    }

    fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.end.write_all(bytes.as_ref()).unwrap();
    }

    /// All that came up to the end of `text`.
    #[track_caller]
    fn expect(&mut self, text: &str) -> String {
        let began = Instant::now();
        loop {
            if let Some(at) = self
                .unread
                .windows(text.len())
                .position(|it| it == text.as_bytes())
            {
                return String::from_utf8_lossy(self.unread.drain(..at + text.len()).as_slice())
                    .into_owned();
            }
            assert!(
                began.elapsed() < TIMEOUT,
                "no {text:?} in:\n{}",
                String::from_utf8_lossy(&self.screen)
            );
            self.arrives(100);
        }
    }

    fn arrives(&mut self, wait_ms: u16) -> bool {
        let end = std::os::fd::AsFd::as_fd(&self.end);
        let is_ready = poll(&mut [PollFd::new(end, PollFlags::POLLIN)], wait_ms) == Ok(1);
        if is_ready {
            let mut byte = [0];
            self.end.read_exact(&mut byte).unwrap();
            self.unread.extend(byte);
            self.screen.extend(byte);
        }
        is_ready
    }

    #[track_caller]
    fn answer(&mut self, question: &str, answer: &str) {
        self.expect(question);
        self.send(format!("{answer}\r"));
    }

    /// Types at the prompt, and gives what came before the next.
    #[track_caller]
    fn command(&mut self, keys: impl AsRef<[u8]>) -> String {
        self.send(keys);
        self.expect("tipring> ")
    }

    #[track_caller]
    fn log_in(&mut self, name: &str) {
        self.answer("login: ", name);
        self.answer("Password: ", PASSWORD);
        self.expect("tipring> ");
    }

    /// Hands the cable to one of lrzsz's programs, as minicom and screen do.
    fn lend(&mut self, site: &Site, program: &str, arguments: &[&str]) {
        // The console ignores what comes straight after Enter, and a person is never that quick.
        std::thread::sleep(std::time::Duration::from_millis(300));
        let mut command = site.command(program);
        command
            .args(arguments)
            .stdin(self.end.try_clone().unwrap())
            .stdout(self.end.try_clone().unwrap());
        assert!(command.stderr(Stdio::null()).status().unwrap().success());
        // It may swallow what the console says next, and the console what is typed too soon.
        site.until("the prompt", || {
            self.send("\r");
            while self.arrives(500) {}
            self.unread.ends_with(b"tipring> ")
        });
        self.send("nonsense\r");
        self.expect("'nonsense'");
        self.expect("tipring> ");
    }
}

fn staffed() -> (Site, Cable) {
    let (mut site, cable) = (Site::with_flow(FLOW), Cable::new());
    fs::write(site.path("password"), PASSWORD).unwrap();
    for role in ["admin", "desk"] {
        site.ok(&[
            "users",
            "add",
            role,
            "--role",
            role,
            "--password-file",
            "password",
        ]);
    }
    site.spawn(
        site.command(PROGRAM)
            .args(["run", "--console", &cable.path]),
    );
    (site, cable)
}

#[test]
fn it_edits_completes_and_ignores_noise() {
    let _cores = shared_cores();
    let (site, mut cable) = staffed();
    cable.log_in("admin");
    for keys in [
        "flow list\r",
        "flow list\n",
        "flow list\r\n",
        "flow lisx\x08t\r\0",
        "flow lisx\x7ft\r",
        "flo\tli\t\r",
        "\x1b[A\r",
    ] {
        assert!(cable.command(keys).contains("keys"), "{keys:?}");
    }
    assert!(
        cable
            .command(b"settings set site.name Ac\xf3\x81me\r")
            .contains("garbled")
    );
    cable.command("settings set site.name Half\x03");
    assert!(site.ok(&["settings", "list"]).contains("site.name = \"\""));
    for help in [
        "help\r",
        "help connections add\r",
        "settings list\r",
        "flwo\r",
    ] {
        let shown = cable.command(help);
        assert!(
            shown.lines().count() > 2 && shown.lines().all(|line| line.chars().count() <= 80),
            "{shown}"
        );
    }
    assert!(cable.command("run\r").contains("box's own shell"));

    // Caller ID comes after the first ring.
    cable.command("settings unset line.rings\r");
    site.until("the modem", || site.modem.ready());
    site.modem.ring(tipring_signal::CallerId {
        number: Some("2025550123".into()),
        name: Some("\x1b[2J\u{9b}2J".into()),
    });
    site.until("the call", || !site.ok(&["calls", "list"]).is_empty());
    assert!(cable.command("calls list --json\r").contains("2025550123"));
    let screen = String::from_utf8(cable.screen.clone()).unwrap();
    assert!(
        !screen.contains(|c: char| c.is_control() && !"\r\n\x08".contains(c))
            && !screen.contains(PASSWORD)
    );

    cable.send("json\r");
    cable.expect("{\"ok\":true}\r\n");
    cable.send("[\"line\", \"list\"]\nnonsense\n");
    assert_eq!(
        cable.expect("}\r\n"),
        format!("\"{}\"\r\n{{\"ok\":true}}\r\n", site.line())
    );
    cable.expect("{\"ok\":false,\"error\":");
}

#[test]
fn files_cross_by_paste_and_by_xmodem() {
    let _cores = shared_cores();
    let (site, mut cable) = staffed();
    cable.log_in("admin");
    let flow = "name: pasted\r\nstart: a\r\nnodes:\r\n  a: { hangup: {} }\r\n";
    assert!(
        cable
            .command([b"files paste a.yaml\r", flow.as_bytes(), b"\xfe\r.\r"].concat())
            .contains("line noise")
    );
    assert!(
        cable
            .command(format!("files paste a.yaml --sha256 0000\r{flow}.\r"))
            .contains("another SHA-256")
    );
    assert!(
        cable
            .command("flow save a.yaml\r")
            .contains("cannot read a.yaml")
    );
    cable.command(format!("files paste a.yaml\r{flow}.\r"));
    assert!(cable.command("flow save a.yaml\r").contains("version 1"));

    let bytes: Vec<u8> = (0..40_000_u32).map(|n| (n * 7 % 251) as u8).collect();
    fs::write(site.path("in.bin"), &bytes).unwrap();
    for (name, options) in [
        ("small.bin", &["in.bin"][..]),
        ("data.bin", &["--1k", "in.bin"]),
    ] {
        cable.send(format!("files receive {name}\r\n"));
        cable.expect("cancels.\r\n");
        cable.lend(&site, "sx", options);
        assert!(
            cable
                .command("files list\r")
                .contains(&format!("{name}  40000 bytes"))
        );
    }
    for options in [&["sum.bin"][..], &["--with-crc", "crc.bin"]] {
        cable.send("files send data.bin\r");
        cable.expect("cancels.\r\n");
        cable.lend(&site, "rx", options);
        assert_eq!(
            fs::read(site.path(options[options.len() - 1])).unwrap()[..bytes.len()],
            bytes
        );
    }
}

#[test]
fn it_keeps_roles_logs_out_the_idle_slows_guesses_and_recovers_a_lost_password() {
    let _cores = shared_cores();
    let (site, mut cable) = staffed();
    site.until("the daemon", || site.path("data/control.sock").exists());
    cable.log_in("desk");
    assert!(
        cable
            .command("settings list\r")
            .contains("only an administrator")
    );
    assert!(
        cable
            .command("say hello --out /etc/hello.wav\r")
            .contains("not a plain file name")
    );
    site.ok(&["settings", "set", "console.idle_s", "5"]);
    cable.send("logout\r");
    cable.answer("login: ", "desk");
    cable.answer("Password: ", PASSWORD);
    cable.expect("Logged out, as nothing was typed");
    site.ok(&["settings", "unset", "console.idle_s"]);
    for password in ["a", "b", "c", "d", "e", PASSWORD] {
        cable.answer("login: ", "admin");
        cable.answer("Password: ", password);
    }
    cable.expect("too many wrong tries");

    cable.expect("login: ");
    fs::write(site.path("data/reset-password"), "").unwrap();
    cable.send("\r");
    cable.answer("New password: ", "another long phrase");
    cable.answer("again: ", "another long phrase");
    assert!(
        cable
            .expect("tipring> ")
            .contains("ALARM: the password of `admin` was reset")
    );
    assert!(!site.path("data/reset-password").exists());
}

#[test]
fn an_empty_box_is_set_up_through_the_cable_alone_and_takes_a_call() {
    let _cores = crate::CORES.write();
    let (mut site, mut cable) = (Site::empty(), Cable::new());
    site.start_inside("true", &["--console", &cable.path]);
    let line = site.line();
    for (question, answer) in [
        ("Press Enter", ""),
        ("New password: ", PASSWORD),
        ("again: ", PASSWORD),
        ("Country", "Narnia"),
        ("Country", "uk"),
        ("[Europe/London]: ", ""),
    ] {
        cable.answer(question, answer);
    }
    // A clock that NTP keeps is shown, and not asked for.
    if cable.expect(": ").contains("date and time") {
        cable.send("\r");
    }
    for (question, answer) in [
        ("\nLine", line.as_str()),
        ("Which", "1"),
        ("hear it: ", "Acme Dental"),
        ("Opening hours", "always"),
        ("Person: ", "Maria Lopez, 200, maria@example.com"),
        ("Person: ", "Robert Smith, 201, Accounts"),
        ("Person: ", ""),
        ("other callers", "maria lopez"),
        ("Make this receptionist", "yes"),
        ("Which", "2"),
        ("user name", ""),
        ("password: ", PASSWORD),
        ("again: ", PASSWORD),
        ("show the test notice", "yes"),
        ("Make a test call", "yes"),
    ] {
        cable.answer(question, answer);
    }
    cable.expect("hang up.");
    let from = site.ring();
    site.until("the greeting", || {
        site.modem
            .heard()
            .iter()
            .skip(from as usize)
            .any(|sample| *sample > 1_000)
    });
    site.modem.say(&tipring_signal::dtmf::dial("201#"));
    site.until("the transfer", || site.keys_since(from).contains("201"));
    site.modem.unplug().unwrap();
    cable.expect("Thank you for calling Acme Dental.");
    cable.expect("tipring> ");
    assert!(cable.command("directory list maria\r").contains("operator"));
}
