//! The `tipring` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    tipring::admin::main()
}
