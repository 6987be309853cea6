//! Reads a password, a passphrase or a token. Never from an argument, which other users and the shell's history can see.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::prelude::*;

const MAX_BYTES: usize = 16 << 10;

pub(super) struct SecretInput<'a> {
    pub name: &'a str,
    /// The option that gives `file`.
    pub option: &'a str,
    pub file: Option<&'a Path>,
    /// If it is typed, it is typed twice.
    pub is_new: bool,
}

impl SecretInput<'_> {
    /// From the file, else from the keyboard, else from standard input.
    pub fn read(&self, data: &SiteData, out: &mut CommandIo) -> Result<String> {
        let SecretInput { name, option, .. } = self;
        let read = |source: &mut dyn Read| io::read_to_string(source.take(MAX_BYTES as u64 + 1));
        let text = match self.file {
            Some(file) => File::open(data.path(file)?)
                .and_then(|mut file| read(&mut file))
                .with_context(|| format!("cannot read {}", file.display()))?,
            None if out.can_ask() => {
                let new = if self.is_new { "new " } else { "" };
                let typed = out.ask_hidden(&format!("The {new}{name}: "))?;
                if self.is_new && typed != out.ask_hidden("The same again: ")? {
                    bail!("the two differ");
                }
                typed
            }
            None if data.remote.is_some() => {
                let field = option.trim_start_matches('-').replace('-', "_");
                let missing = CommandError::at(&field, format!("the {name} is needed"));
                bail!(missing.on_command_line(format!("send the {name} as a file, with {option}")))
            }
            None => read(&mut io::stdin())
                .with_context(|| format!("cannot read the {name} from standard input"))?,
        };
        if text.len() > MAX_BYTES {
            bail!("the limit for a secret is {} KB", MAX_BYTES >> 10);
        }
        let text = text.trim_start_matches('\u{feff}');
        Ok(text.trim_end_matches(['\r', '\n']).to_owned())
    }
}
