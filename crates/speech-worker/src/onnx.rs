//! Loads ONNX Runtime, and configures its sessions.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use nix::libc;
use ort::session::Session;
use ort::session::builder::SessionBuilder;

/// Loads the library. It does nothing after its first success.
pub fn start(library: &Path) -> Result<()> {
    // ort needs the library in order to report that the library would not load, and deadlocks.
    let name = CString::new(library.as_os_str().as_bytes())?;
    // SAFETY: the name is a C string, and the file has been checked against its pin.
    if unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY) }.is_null() {
        // SAFETY: after a failed `dlopen`, `dlerror` gives this thread a C string.
        let cause = unsafe { CStr::from_ptr(libc::dlerror()) };
        bail!("{}", cause.to_string_lossy());
    }
    let runtime = ort::init_from(library).context("cannot start ONNX Runtime")?;
    runtime.with_telemetry(false).commit();
    Ok(())
}

pub fn session(threads: usize) -> ort::Result<SessionBuilder> {
    // An arena would keep for ever the memory that the longest job needed.
    let cpu = ort::ep::CPU::default().with_arena_allocator(false).build();
    Ok(Session::builder()?
        .with_execution_providers([cpu])?
        .with_memory_pattern(false)?
        .with_intra_threads(threads)?
        // Threads that spin after a job would take the cores from the next engine.
        .with_intra_op_spinning(false)?)
}
