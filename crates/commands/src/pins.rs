//! `tipring pins`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Subcommand;
use serde_json::{Value, json};

use super::messages::find_person;
use super::secret::SecretInput;
use super::{CommandIo, SiteData};
use tipring_runner::Settings;
use tipring_store::Secret;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List who has a PIN, and who is locked out
    List,
    /// Give a person a PIN of 6 to 12 digits. It is asked for, or read from standard input
    Set {
        person: String,
        /// Read the PIN from this file
        #[arg(long, value_name = "FILE")]
        pin_file: Option<PathBuf>,
    },
    /// Take a person's PIN away
    Remove { person: String },
    /// Forget all wrong PINs, which ends every lock-out
    Unlock,
}

impl Command {
    pub fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let store = data.store()?;
        let site = Settings::load(&store)?.site;
        match self {
            Command::List => {
                for (id, locked) in store.pins()? {
                    let name = site.directory.label(id).unwrap_or_default();
                    let item = json!({ "person": id, "name": name, "locked": locked });
                    console.item(&item, |_: &Value| {
                        format!("{name}{}", if locked { "  locked out" } else { "" })
                    })?;
                }
            }
            Command::Set {
                person: written,
                pin_file,
            } => {
                let person = find_person(&site, &written)?;
                let keys = person.sign_in_keys();
                let keys = keys.with_context(|| {
                    format!(
                        "{} needs an extension or a number to sign in with",
                        person.name
                    )
                })?;
                let holders = store
                    .pins()?
                    .into_iter()
                    .filter_map(|(id, _)| site.directory.person(id));
                for other in holders.filter(|other| other.id != person.id) {
                    ensure!(
                        other.sign_in_keys().as_ref() != Some(&keys),
                        "{} signs in with {keys} already; one of the two needs another extension",
                        other.name
                    );
                }
                let wanted = SecretInput {
                    name: "PIN",
                    option: "--pin-file",
                    file: pin_file.as_deref(),
                    is_new: true,
                };
                store.set_pin(
                    person.id,
                    &Secret(wanted.read(data, console)?.trim().to_owned()),
                )?;
                console.line(format_args!(
                    "{} signs in with {keys} and this PIN",
                    person.name
                ))?;
            }
            Command::Remove { person: written } => {
                let person = find_person(&site, &written)?;
                ensure!(store.remove_pin(person.id)?, "{} has no PIN", person.name);
            }
            Command::Unlock => store.unlock_pins()?,
        }
        Ok(())
    }
}
