//! `tipring directory import`, and the staff list of `tipring init`.

use std::path::{Path, PathBuf};

use tipring_documents::directory::DirectorySheet;
use tipring_documents::table;
use tipring_runner::Settings;
use tipring_signal::Country;
use tipring_site::Person;
use tipring_store::Store;

use super::apply::{apply, preview};
use super::change::{ChangeKind, PersonChange};
use super::essential_roles;
use super::matching::match_people;
use crate::import_note::FileNote;
use crate::prelude::*;

#[derive(Args)]
pub(crate) struct Import {
    /// CSV, a workbook (.xlsx, .xls, .ods) or vCards (.vcf)
    file: PathBuf,
    /// Of a workbook [default: the first that lists people]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Make the changes, and remove those who are not in the file
    #[arg(long)]
    apply: bool,
}

/// An import prints its changes, then its notes, then one summary.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum DirectoryImportItem {
    Change(Box<PersonChange>),
    Note(FileNote),
    Summary {
        applied: bool,
        added: usize,
        changed: usize,
        removed: usize,
    },
}

/// The people in a file. `country` is the site's.
pub(crate) fn read_sheet(
    file: &Path,
    sheet: Option<&str>,
    country: Country,
) -> Result<DirectorySheet> {
    let bytes = table::file_bytes(file);
    let sheet = bytes.and_then(|bytes| DirectorySheet::read(&bytes, sheet, country));
    sheet.with_context(|| format!("cannot import {}", file.display()))
}

/// The changes that make the directory what the file says.
fn plan(sheet: &DirectorySheet, known: &[Person]) -> Vec<PersonChange> {
    let (mut rows, absent) =
        match_people(&sheet.people, known, |row, it| sheet.merge_into(row, it));
    let kept = essential_roles::keep(&mut rows, &sheet.people, &absent);
    let mut all = PersonChange::all(rows, &absent);
    for change in all.iter_mut().filter(|it| kept.contains(&&it.person)) {
        change.change = ChangeKind::Kept;
    }
    all
}

/// `known` with a file's people added, or merged into their entries. Nobody is removed.
pub(crate) fn merge_sheet(known: &[Person], sheet: &DirectorySheet) -> Vec<Person> {
    let (mut rows, absent) =
        match_people(&sheet.people, known, |row, it| sheet.merge_into(row, it));
    essential_roles::keep(&mut rows, &sheet.people, &[]);
    let mut all = Vec::from_iter(absent.into_iter().cloned());
    all.extend(rows.into_iter().map(|(person, _)| person));
    all.sort_by_key(|person| (person.id == 0, person.id));
    all
}

impl Import {
    pub(super) async fn execute(
        self,
        data: &SiteData,
        out: &mut Output<DirectoryImportItem>,
    ) -> Result<()> {
        let store = match data.folder().is_ok_and(|folder| folder.is_dir()) {
            true => data.store()?,
            false => Store::empty(),
        };
        let site = Settings::load(&store)?.site;
        let sheet = read_sheet(&data.path(&self.file)?, self.sheet.as_deref(), site.country)?;
        let applied = self.apply || site.directory.people().is_empty();
        let all = if applied {
            let planned = |store: &Store| store.people().map(|known| plan(&sheet, &known));
            let changes = data.change(|store| apply(store, planned(store)?, None, data.access()));
            changes.await?
        } else {
            preview(&store, plan(&sheet, site.directory.people()))?
        };
        let count = |kind| all.iter().filter(|it| it.change == kind).count();
        let [added, changed, removed] =
            [ChangeKind::Added, ChangeKind::Changed, ChangeKind::Removed].map(count);
        for change in all {
            let text = change.line(applied);
            out.item(&DirectoryImportItem::Change(change.into()), |_| text)?;
        }
        for note in &sheet.notes {
            out.item(&DirectoryImportItem::Note(note.into()), |_| {
                note.to_string()
            })?;
        }
        let summary = DirectoryImportItem::Summary {
            applied,
            added,
            changed,
            removed,
        };
        Ok(out.item(&summary, |_| match (applied, added + changed + removed) {
            (_, 0) => "the directory is already as the file says".to_owned(),
            (true, _) => format!("{added} added, {changed} changed, {removed} removed"),
            (false, _) => format!("{added} to add, {changed} to change, {removed} to remove. Nothing is changed yet; to go ahead, import it again with --apply"),
        })?)
    }
}
