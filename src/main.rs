//! The `tipring` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    tipring_documents::serve().unwrap_or_else(tipring_commands::main)
}
