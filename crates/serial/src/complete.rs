//! Tab completion for the serial console.

use std::fs;
use std::path::Path;

/// The commands, options or files that could end `text`.
pub fn words(mut command: clap::Command, text: &str, upload_dir: &Path) -> Vec<String> {
    command.build();
    let (before, begun) = text.rsplit_once(' ').unwrap_or(("", text));
    let within = |command, word| clap::Command::find_subcommand(command, word).unwrap_or(command);
    let command = before.split(' ').fold(&command, within);
    let mut words: Vec<String> = if begun.starts_with('-') {
        let options = command.get_arguments().filter_map(clap::Arg::get_long);
        options.map(|name| format!("--{name}")).collect()
    } else if command.has_subcommands() {
        let shown = command.get_subcommands().filter(|it| !it.is_hide_set());
        shown.map(|it| it.get_name().to_owned()).collect()
    } else {
        let files = fs::read_dir(upload_dir).into_iter().flatten().flatten();
        files
            .map(|file| file.file_name().display().to_string())
            .collect()
    };
    words.retain(|word| word.starts_with(begun));
    words.sort();
    words
}
