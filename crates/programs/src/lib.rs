//! Finds tipring's own programs, to run as child processes, and sets the limits that every such child has.

use std::path::PathBuf;
use std::{env, io};

use nix::libc;
use nix::sys::resource::{Resource, setrlimit};

/// The folder of `tipring` and its workers, and whether this process is a test or a benchmark,
/// which cargo puts one folder below them.
fn locate() -> (PathBuf, bool) {
    let mut folder = env::current_exe().unwrap_or_default();
    folder.pop();
    let is_test = folder.ends_with("deps") && folder.pop();
    (folder, is_test)
}

/// The path of a program that is installed beside `tipring`.
pub fn beside_tipring(name: &str) -> PathBuf {
    locate().0.join(name)
}

/// The path of `tipring` itself.
pub fn tipring() -> PathBuf {
    match locate() {
        (folder, true) => folder.join("tipring"),
        // An upgrade may have replaced the file that is running.
        (_, false) => "/proc/self/exe".into(),
    }
}

/// Lowers this process's priority, and forbids core files, which would hold private data and fill a small disk.
pub fn limit_self(niceness: i32) -> io::Result<()> {
    // SAFETY: `nice` takes no pointers. Threads started from here on inherit its effect.
    unsafe { libc::nice(niceness) };
    Ok(setrlimit(Resource::RLIMIT_CORE, 0, 0)?)
}
