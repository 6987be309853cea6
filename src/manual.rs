//! `tipring manual`: the man page and the shells' completions, made from the commands themselves.

use clap::Args;
use clap_complete::Shell;
use clap_mangen::Man;
use tipring_commands::{Output, Text};

#[derive(Args)]
pub(crate) struct Manual {
    #[arg(value_parser = ["man", "bash", "zsh", "fish"])]
    kind: String,
}

impl Manual {
    pub fn execute(self, tree: clap::Command, out: &mut Output<Text>) -> anyhow::Result<()> {
        let (mut command, mut text) = (tree.disable_help_subcommand(true), Vec::new());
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
        Ok(out.verbatim(&String::from_utf8(text)?)?)
    }
}

/// Every command is on the one page.
fn describe(command: &clap::Command, text: &mut Vec<u8>) {
    let mut shown = Vec::from_iter(command.get_subcommands().filter(|it| !it.is_hide_set()));
    shown.sort_by_key(|it| it.get_display_order());
    for command in shown {
        if !command.has_subcommands() {
            let usage = command.clone().render_usage().to_string();
            let usage = roff_line(usage.trim_start_matches("Usage: "));
            let about = roff_line(&command.get_about().cloned().unwrap_or_default().to_string());
            text.extend(format!(".TP\n.B {usage}{about}").bytes());
            for option in command.get_arguments().filter(|it| !it.is_global_set()) {
                if let Some(help) = option.get_help().filter(|_| option.get_id() != "help") {
                    text.extend(
                        format!(".br\n{}", roff_line(&format!("{option}: {help}"))).bytes(),
                    );
                }
            }
        }
        describe(command, text);
    }
}

fn roff_line(text: &str) -> String {
    let escaped = text.replace('\\', "\\e").replace('-', "\\-");
    format!("\\&{}\n", escaped.replace('\n', " "))
}
