//! `tipring bundle`: a whole site as one text file, to export, compare and apply.

mod file;
mod merge;
mod site;

use std::io::Write;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::backup::PassphraseFile;
use super::{directory, flows};
use file::{Bundle, Items, SECRETS};
use merge::{BaseHashes, Side, Verdict};
use tipring_store::{Store, write_atomically};

use crate::prelude::*;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write the settings, flows, knowledge and directory. With --branch, write only how this box differs from the file
    Export {
        #[command(flatten)]
        target: BundleArgs,
        /// Include the connections' secrets, under a passphrase
        #[arg(long)]
        secrets: bool,
    },
    /// Show what `apply` would do
    Diff(BundleArgs),
    /// Make the site what the bundle says, wholly or not at all
    Apply {
        #[command(flatten)]
        target: BundleArgs,
        /// Settle the conflicts
        #[arg(long)]
        prefer: Option<Side>,
    },
}

#[derive(Args)]
pub(crate) struct BundleArgs {
    #[arg(value_name = "FILE.yaml")]
    file: PathBuf,
    /// This box's name among the bundle's branches. By default, the one that it was last given
    #[arg(long)]
    branch: Option<String>,
    #[command(flatten)]
    passphrase: PassphraseFile,
}

/// What becomes of each item, by its section and name.
type Verdicts = Vec<((String, String), Verdict)>;

/// What the site remembers of the last `apply`.
#[derive(Default, Serialize, Deserialize)]
struct LastApplied {
    branch: Option<String>,
    base: BaseHashes,
    /// Until a first `apply`, edits are counted from the first export. Removals then count as conflicts.
    is_export: bool,
}

impl LastApplied {
    fn verdicts(&self, site: &Items, bundle: &Items, prefer: Option<Side>) -> Verdicts {
        let mut verdicts = merge::verdicts(&self.base, site, bundle, prefer);
        let removals = verdicts.iter_mut().filter(|(_, it)| *it == Verdict::Remove);
        for (_, verdict) in removals.filter(|_| self.is_export) {
            *verdict = match prefer {
                None => Verdict::Conflict,
                Some(Side::Site) => Verdict::Keep,
                Some(Side::Bundle) => Verdict::Remove,
            };
        }
        verdicts
    }
}

/// A bundle's items for this box, as the store would hold them.
struct BundleItems {
    branch: Option<String>,
    items: Items,
    has_secrets: bool,
}

/// An item in which the site and the bundle differ.
#[derive(Serialize, JsonSchema)]
struct Difference {
    section: String,
    name: String,
    verdict: Verdict,
    diff: Option<String>,
}

handlers!(Command, |data, out| {
    Shell: Export { target, secrets } => target.export(secrets, data, out)?,
    Shell: Diff(target) -> Difference => {
        let store = Store::open(&data.folder()?)?;
        let wanted = target.read_items(&store, data, out)?;
        let site = site::read(&store, wanted.has_secrets)?;
        let verdicts = applied(&store)?.verdicts(&site, &wanted.items, None);
        report(&verdicts, Some((&site, &wanted.items)), out)?
    },
    Shell: Apply { target, prefer } -> Difference => {
        let wanted = target.read_items(&Store::open(&data.folder()?)?, data, out)?;
        let change = |store: &Store| store.atomically(|draft| apply(draft, &wanted, prefer));
        let (verdicts, people) = data.change(change).await?;
        report_missing_secrets(&data.store()?, out)?;
        report(&verdicts, None, out)?;
        directory::show_affected_flows(&people, out)?
    },
});

fn report_missing_secrets(store: &Store, out: &mut CommandIo) -> Result<()> {
    for it in store.connections()? {
        if let Some(name) = tipring_connect::secret_name(&it.service)
            && store.connection(&it.name)?.1.0.is_empty()
        {
            let advice = "give it with `tipring connections add`";
            out.line(format_args!("`{}` has no {name} yet; {advice}", it.name))?;
        }
    }
    Ok(())
}

fn applied(store: &Store) -> Result<LastApplied> {
    Ok(store.applied_bundle()?.unwrap_or_default())
}

fn apply(
    draft: &Store,
    wanted: &BundleItems,
    prefer: Option<Side>,
) -> Result<(Verdicts, Vec<directory::PersonChange>)> {
    let (mut last, site) = (applied(draft)?, site::read(draft, wanted.has_secrets)?);
    let verdicts = last.verdicts(&site, &wanted.items, prefer);
    let conflicts = verdicts.iter().filter(|(_, it)| *it == Verdict::Conflict);
    let conflicts = Vec::from_iter(conflicts.map(|(key, _)| merge::label(key)));
    ensure!(
        conflicts.is_empty(),
        "nothing was changed, as these conflict with edits made on this box:\n  {}\n`bundle diff` shows how. Add `--prefer site` or `--prefer bundle`",
        conflicts.join("\n  ")
    );
    let flows_before = draft.flows()?;
    let merged = merge::merged(&site, &wanted.items, &verdicts);
    let people = site::write(draft, &site, &merged)?;
    flows::check_changed(draft, &flows_before)?;
    last.base
        .retain(|label, _| !wanted.has_secrets && label.starts_with(SECRETS));
    last.base.extend(merge::base_of(&wanted.items));
    (last.branch, last.is_export) = (wanted.branch.clone(), false);
    draft.set_applied_bundle(&last)?;
    Ok((verdicts, people))
}

impl BundleArgs {
    fn read(&self, data: &SiteData) -> Result<Bundle> {
        let text = flows::read_text(&data.path(&self.file)?)?;
        Bundle::parse(&text).with_context(|| self.file.display().to_string())
    }

    fn branch(&self, bundle: &Bundle, store: &Store) -> Result<Option<String>> {
        let last = applied(store)?.branch.filter(|_| bundle.has_branches());
        Ok(self.branch.clone().or(last))
    }

    fn export(&self, secrets: bool, data: &SiteData, out: &mut CommandIo) -> Result<()> {
        let (store, file) = (data.store()?, data.path(&self.file)?);
        let old = file.exists().then(|| self.read(data));
        let bundle = old.transpose()?.unwrap_or_default();
        let passphrase = secrets.then(|| self.passphrase.read(true, data, out));
        let passphrase = passphrase.transpose()?;
        let (site, branch) = (site::read(&store, secrets)?, self.branch(&bundle, &store)?);
        let base = merge::base_of(&site);
        let bundle = bundle.put(site, branch.as_deref(), passphrase.as_ref())?;
        let text = bundle.text()?;
        write_atomically(&file, |draft| draft.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", file.display()))?;
        if store.applied_bundle::<LastApplied>()?.is_none() {
            store.set_applied_bundle(&LastApplied {
                branch,
                base,
                is_export: true,
            })?;
        }
        let locked = match secrets {
            true => "Only the connections' secrets are under the passphrase. ",
            false => "",
        };
        Ok(out.line(format_args!(
            "The site is in {}. {locked}Anyone who has the file can read its flows, directory and block list. It holds no calls or messages.",
            self.file.display()
        ))?)
    }

    /// Stores the bundle in an empty site and reads it back, which validates and normalises it.
    fn read_items(
        &self,
        store: &Store,
        data: &SiteData,
        out: &mut CommandIo,
    ) -> Result<BundleItems> {
        let bundle = self.read(data)?;
        let branch = self.branch(&bundle, store)?;
        let has_secrets = bundle.has_secrets(branch.as_deref());
        let passphrase = has_secrets.then(|| self.passphrase.read(false, data, out));
        let items = bundle.items(branch.as_deref(), passphrase.transpose()?.as_ref());
        let trial = Store::empty();
        items
            .and_then(|items| site::write(&trial, &Items::new(), &items))
            .with_context(|| self.file.display().to_string())?;
        Ok(BundleItems {
            branch,
            items: site::read(&trial, has_secrets)?,
            has_secrets,
        })
    }
}

/// With `both`, the site's items and the bundle's, each difference is shown line by line.
fn report(
    verdicts: &[((String, String), Verdict)],
    both: Option<(&Items, &Items)>,
    out: &mut Output<Difference>,
) -> Result<()> {
    let text = |value: &Value| serde_saphyr::to_string(value).unwrap_or_default();
    for (key, verdict) in verdicts {
        let diff = both
            .filter(|_| key.0 != SECRETS)
            .and_then(|(site, bundle)| {
                let (ours, theirs) = (text(site.get(key)?), text(bundle.get(key)?));
                let compared = similar::TextDiff::configure()
                    .timeout(std::time::Duration::from_secs(1))
                    .diff_lines(&ours, &theirs);
                Some(compared.unified_diff().context_radius(1).to_string())
            });
        let word = match verdict {
            Verdict::Add => "add",
            Verdict::Change => "change",
            Verdict::Remove => "remove",
            Verdict::Keep => "conflict: edited on this box, and kept:",
            Verdict::Conflict => "conflict: edited on this box and in the bundle:",
        };
        let lines = diff.iter().flat_map(|diff| diff.lines());
        let lines = String::from_iter(lines.map(|line| format!("\n    {line}")));
        let difference = Difference {
            section: key.0.clone(),
            name: key.1.clone(),
            verdict: *verdict,
            diff,
        };
        out.item(&difference, |_| {
            format!("{word} {}{lines}", merge::label(key))
        })?;
        out.fail_if(*verdict == Verdict::Conflict);
    }
    if verdicts.is_empty() && !out.is_json {
        out.line("The site is as the bundle says.")?;
    }
    Ok(())
}
