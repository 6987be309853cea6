//! The daemon as a service: the systemd unit, readiness and the watchdog, the doctor, and monitoring.

use std::os::unix::net::UnixDatagram;
use std::process::Command;
use std::{fs, io};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use tipring_emulators::ModemControls;

use crate::{CORES, FLOW, PROGRAM, Site, TIMEOUT, shared_cores, speech};

#[test]
fn the_unit_is_sandboxed() {
    let unit = concat!(env!("CARGO_MANIFEST_DIR"), "/systemd/tipring.service");
    let scored = Command::new("systemd-analyze")
        .args(["security", "--offline=true", "--threshold=25", unit])
        .output()
        .unwrap();
    assert!(
        scored.status.success(),
        "{}",
        String::from_utf8_lossy(&scored.stdout)
    );
}

#[test]
fn it_says_when_it_is_ready_feeds_the_watchdog_and_lets_a_call_finish() -> io::Result<()> {
    let _cores = shared_cores();
    let mut site = Site::with_flow(FLOW);
    let systemd = UnixDatagram::bind(site.path("notify"))?;
    systemd.set_read_timeout(Some(TIMEOUT))?;
    let told = |state: &str| {
        let mut bytes = [0; 64];
        while systemd
            .recv(&mut bytes)
            .map(|count| bytes[..count].trim_ascii() != state.as_bytes())?
        {}
        io::Result::Ok(())
    };
    let script = "WATCHDOG_PID=$$ WATCHDOG_USEC=30000000 JOURNAL_STREAM=1:1 exec \"$0\" run";
    site.spawn(
        site.command("sh")
            .args(["-c", script, PROGRAM])
            .env("NOTIFY_SOCKET", site.path("notify")),
    );
    told("READY=1")?;
    told("WATCHDOG=1")?;
    let (speech, from) = (speech(), site.ring_for_beep());
    kill(
        Pid::from_raw(site.daemon.as_ref().unwrap().id() as i32),
        Signal::SIGTERM,
    )?;
    told("STOPPING=1")?;
    site.modem.say(speech);
    assert!(site.daemon.take().unwrap().wait()?.success());
    assert_eq!(
        (site.keys_since(from).as_str(), site.modem.off_hook()),
        ("198", false)
    );
    assert!(
        site.log().lines().all(|line| line.starts_with(['<'])),
        "{}",
        site.log()
    );
    Ok(())
}

#[test]
fn the_doctor_calls_itself_and_its_bundle_holds_no_caller() {
    let _cores = CORES.write();
    let mut site = Site::with_flow(FLOW);
    site.ok(&["settings", "unset", "line.rings"]);
    site.start();
    assert_eq!(site.leave_message(), "198");
    assert!(site.ok(&["calls", "list"]).contains("5550123"));
    // The flow's mail has no connection, which would be an alarm.
    site.ok(&["outbox", "delete", "1"]);
    let findings = site.ok(&["doctor", "--support-bundle", "support.json"]);
    for finding in [
        "tipring-llm uses",
        "the voice runs",
        "a yes is answered in",
        "a generated reply",
    ] {
        assert!(findings.contains(finding), "{findings}");
    }
    let bundle = fs::read_to_string(site.path("support.json")).unwrap();
    assert!(
        bundle.contains("\"outcome\": \"hangup\"")
            && !bundle.contains("5550123")
            && !bundle.contains("call me")
    );

    site.kill();
    site.modem.unplug().unwrap();
    let ran = site
        .command(PROGRAM)
        .args(["doctor", "--quick"])
        .env("TIPRING_CACHE", site.path("none"))
        .output()
        .unwrap();
    let findings = String::from_utf8(ran.stdout).unwrap();
    assert!(
        !ran.status.success()
            && findings.contains("models pull")
            && findings.contains("FAULT lines"),
        "{findings}"
    );
}

#[test]
fn a_monitor_sees_the_calls_and_a_line_that_is_down() {
    let _cores = shared_cores();
    let mut site = Site::with_flow(FLOW);
    fs::write(site.path("password"), "correct horse battery").unwrap();
    site.ok(&["users", "add", "monitor", "--password-file", "password"]);
    let token = site.ok(&["tokens", "add", "prometheus", "--user", "monitor"]);
    site.spawn(site.command(PROGRAM).args(["run", "--web", "127.0.0.1:0"]));
    site.logs("is at http://");
    let address = site
        .log()
        .split("is at http://")
        .nth(1)
        .unwrap()
        .lines()
        .next()
        .unwrap()
        .to_owned();
    let get = |path: &str, token: &str| {
        let mut stream = std::net::TcpStream::connect(&address).unwrap();
        let request = format!(
            "GET {path} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {}\r\nConnection: close\r\n\r\n",
            token.trim()
        );
        io::Write::write_all(&mut stream, request.as_bytes()).unwrap();
        io::read_to_string(stream).unwrap()
    };
    assert_eq!(site.leave_message(), "198");
    assert!(
        get("/health", "").starts_with("HTTP/1.1 200")
            && get("/metrics", "wrong").starts_with("HTTP/1.1 401")
    );
    site.until("the count", || {
        get("/metrics", &token).contains("tipring_calls_total{outcome=\"hangup\"} 1\n")
    });
    site.modem.unplug().unwrap();
    site.until("the bad news", || {
        get("/health", "").starts_with("HTTP/1.1 503")
    });
    site.until("the notice", || {
        site.ok(&["notices", "list"]).contains("raised an alarm")
    });
}
