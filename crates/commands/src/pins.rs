//! `tipring pins`: the PINs with which staff sign in by phone.

use std::path::{Path, PathBuf};

use tipring_store::Secret;

use crate::directory::find_person;
use crate::prelude::*;
use crate::secret::SecretInput;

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

#[derive(Serialize, JsonSchema)]
struct PinHolder {
    person: i64,
    name: String,
    locked: bool,
}

handlers!(Command, |data, out| {
    Admin: List -> PinHolder => list(data, out)?,
    Admin: Set { person, pin_file } => set(&person, pin_file.as_deref(), data, out)?,
    Admin: Remove { person } => {
        let store = data.store()?;
        let person = find_person(&store, &person)?;
        ensure!(store.remove_pin(person.id)?, "{} has no PIN", person.name)
    },
    Admin: Unlock => data.store()?.unlock_pins()?,
});

fn list(data: &SiteData, out: &mut Output<PinHolder>) -> Result<()> {
    let store = data.store()?;
    let directory = store.directory()?;
    let holders = store.pins()?.into_iter().map(|(person, locked)| PinHolder {
        person,
        name: directory.label(person).unwrap_or_default().to_owned(),
        locked,
    });
    Ok(out.list(holders, |it| {
        format!("{}{}", it.name, if it.locked { "  locked out" } else { "" })
    })?)
}

fn set(written: &str, file: Option<&Path>, data: &SiteData, out: &mut CommandIo) -> Result<()> {
    let store = data.store()?;
    let (person, directory) = (find_person(&store, written)?, store.directory()?);
    let name = &person.name;
    let keys = (person.sign_in_keys())
        .with_context(|| format!("{name} needs an extension or a number to sign in with"))?;
    let holders = (store.pins()?.into_iter()).filter_map(|(id, _)| directory.person(id));
    for other in holders.filter(|other| other.id != person.id) {
        ensure!(
            other.sign_in_keys().as_ref() != Some(&keys),
            "{} signs in with {keys} already; one of the two needs another extension",
            other.name
        );
    }
    let input = SecretInput {
        name: "PIN",
        option: "--pin-file",
        file,
        is_new: true,
    };
    store.set_pin(person.id, &Secret(input.read(data, out)?.trim().to_owned()))?;
    Ok(out.line(format_args!("{name} signs in with {keys} and this PIN"))?)
}
