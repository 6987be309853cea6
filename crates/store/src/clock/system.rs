//! Reads the kernel's clock: the time, the uptime, and whether NTP or an RTC stands behind them.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use nix::libc;

/// The start of 2025. A clock that shows less has lost its battery, or never had one.
pub(super) const EARLIEST_MS: i64 = 1_735_689_600_000;

#[derive(Clone)]
pub(crate) struct SystemClock {
    pub boot: String,
    pub uptime_ms: i64,
    pub system_ms: i64,
    pub synchronised: bool,
    /// Its clock ran while it was off.
    pub kept_time: bool,
}

static BOOT: LazyLock<String> =
    LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default());
static HAS_CLOCK: LazyLock<bool> = LazyLock::new(|| has_clock(Path::new("/sys")));

/// Only a single-board computer may lack an RTC: a PC has a battery, and a guest or a container is given the time.
/// A board with a clock chip and no battery starts that chip in 1970 or 2000.
pub(super) fn has_clock(sys: &Path) -> bool {
    let is_running = |chip: fs::DirEntry| {
        let seconds = fs::read_to_string(chip.path().join("since_epoch")).unwrap_or_default();
        seconds
            .trim()
            .parse()
            .is_ok_and(|seconds: i64| seconds >= EARLIEST_MS / 1000)
    };
    let mut chips = fs::read_dir(sys.join("class/rtc"))
        .into_iter()
        .flatten()
        .flatten();
    !sys.join("firmware/devicetree/base/model").exists() || chips.any(is_running)
}

impl SystemClock {
    #[allow(
        clippy::useless_conversion,
        reason = "the fields are narrower on a 32-bit board"
    )]
    pub(super) fn read() -> SystemClock {
        // SAFETY: both structures are plain numbers, for which zero is valid, and both outlive the
        // calls that fill them in. With no mode set, `adjtimex` changes nothing.
        let (up, state) = unsafe {
            let (mut up, mut tuning): (libc::timespec, libc::timex) = std::mem::zeroed();
            libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut up);
            (up, libc::adjtimex(&mut tuning))
        };
        let system_ms = jiff::Timestamp::now().as_millisecond();
        SystemClock {
            boot: BOOT.clone(),
            uptime_ms: i64::from(up.tv_sec) * 1000 + i64::from(up.tv_nsec) / 1_000_000,
            system_ms,
            // A service that may not touch the clock may not ask the kernel about it either.
            synchronised: (0..libc::TIME_ERROR).contains(&state)
                || Path::new("/run/systemd/timesync/synchronized").exists(),
            kept_time: *HAS_CLOCK && system_ms >= EARLIEST_MS,
        }
    }
}
