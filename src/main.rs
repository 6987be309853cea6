//! The `tipring` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    tipring_documents::serve_if_child().unwrap_or_else(tipring_commands::main)
}
