//! The `tipring` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    tipring::documents::serve().unwrap_or_else(tipring::admin::main)
}
