//! The man page and the shells' completions, made from the commands themselves.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Arguments, CommandIo};

#[derive(Args)]
pub(super) struct Manual {
    #[arg(value_parser = ["man", "bash", "zsh", "fish"])]
    kind: String,
}

impl Manual {
    pub fn execute(self, console: &mut CommandIo) -> anyhow::Result<()> {
        let (mut command, mut text) = (
            Arguments::command().disable_help_subcommand(true),
            Vec::new(),
        );
        match self.kind.parse::<Shell>() {
            Ok(shell) => clap_complete::generate(shell, &mut command, "tipring", &mut text),
            Err(_) => {
                command.build();
                let man = Man::new(command.clone());
                man.render_title(&mut text)?;
                man.render_name_section(&mut text)?;
                man.render_synopsis_section(&mut text)?;
                man.render_options_section(&mut text)?;
                text.extend(b".SH COMMANDS\n");
                describe(&command, &mut text);
                text.extend(b".SH FILES\nThe manual is in /usr/share/doc/tipring.\n");
            }
        }
        Ok(console.verbatim(&String::from_utf8(text)?)?)
    }
}

/// Every command is on the one page.
fn describe(command: &clap::Command, text: &mut Vec<u8>) {
    let escaped = |words: String| {
        format!(
            "\\&{}\n",
            words
                .replace('\\', "\\e")
                .replace('-', "\\-")
                .replace('\n', " ")
        )
    };
    for command in command.get_subcommands().filter(|it| !it.is_hide_set()) {
        if !command.has_subcommands() {
            let usage = command
                .clone()
                .render_usage()
                .to_string()
                .replacen("Usage: ", "", 1);
            let about = command
                .get_about()
                .map(ToString::to_string)
                .unwrap_or_default();
            text.extend(format!(".TP\n.B {}{}", escaped(usage), escaped(about)).bytes());
            for option in command
                .get_arguments()
                .filter(|it| !it.is_global_set() && it.get_id() != "help")
            {
                if let Some(help) = option.get_help() {
                    text.extend(format!(".br\n{}", escaped(format!("{option}: {help}"))).bytes());
                }
            }
        }
        describe(command, text);
    }
}
