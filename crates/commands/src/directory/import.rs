//! `tipring directory import`, and the staff list of `tipring init`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use serde_json::json;

use super::changes::{self, PersonChange, PersonChangeKind};
use super::essential_roles;
use crate::tables::show_notes;
use crate::{CommandIo, SiteData};
use tipring_documents::table;
use tipring_runner::Settings;
use tipring_signal::Country;
use tipring_site::Person;
use tipring_store::{DirectorySheet, Store};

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

/// The people in a file. `country` is the site's.
pub(crate) fn read_sheet(
    file: &Path,
    sheet: Option<&str>,
    country: Country,
) -> anyhow::Result<DirectorySheet> {
    let bytes = table::file_bytes(file);
    let sheet = bytes.and_then(|bytes| DirectorySheet::read(&bytes, sheet, country));
    sheet.with_context(|| format!("cannot import {}", file.display()))
}

/// The changes that make the directory what the file says.
fn plan(sheet: &DirectorySheet, known: &[Person]) -> Vec<PersonChange> {
    let (mut rows, absent) = changes::match_people(&sheet.people, known, |row, known| {
        sheet.merge_into(row, known)
    });
    let kept = essential_roles::keep(&mut rows, &sheet.people, &absent);
    let mut all = PersonChange::all(rows, &absent);
    for change in all.iter_mut().filter(|it| kept.contains(&&it.person)) {
        change.change = PersonChangeKind::Kept;
    }
    all
}

/// `known` with a file's people added, or laid over their entries. Nobody is removed.
pub(crate) fn merge_sheet(known: &[Person], sheet: &DirectorySheet) -> Vec<Person> {
    let (mut rows, absent) = changes::match_people(&sheet.people, known, |row, known| {
        sheet.merge_into(row, known)
    });
    essential_roles::keep(&mut rows, &sheet.people, &[]);
    let mut all = Vec::from_iter(
        absent
            .into_iter()
            .cloned()
            .chain(rows.into_iter().map(|(person, _)| person)),
    );
    all.sort_by_key(|person| (person.id == 0, person.id));
    all
}

impl Import {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let store = match data.folder().is_ok_and(|folder| folder.is_dir()) {
            true => data.store()?,
            false => Store::empty(),
        };
        let site = Settings::load(&store)?.site;
        let sheet = read_sheet(&data.path(&self.file)?, self.sheet.as_deref(), site.country)?;
        let applied = self.apply || site.directory.people().is_empty();
        let apply = |store: &Store| {
            let mut all = plan(&sheet, &store.people()?);
            changes::apply(store, &mut all, None, data.access()).map(|()| all)
        };
        let all = if applied {
            data.change(apply).await?
        } else {
            let mut all = plan(&sheet, site.directory.people());
            changes::preview(&store, &mut all).map(|()| all)?
        };
        console.list(&all, |change| change.line(applied))?;
        show_notes(&sheet.notes, console)?;
        let count = |kind| all.iter().filter(|it| it.change == kind).count();
        let [added, changed, removed] = [
            PersonChangeKind::Added,
            PersonChangeKind::Changed,
            PersonChangeKind::Removed,
        ]
        .map(count);
        let summary =
            json!({ "applied": applied, "added": added, "changed": changed, "removed": removed });
        Ok(console.item(&summary, |_| match (applied, added + changed + removed) {
            (_, 0) => "the directory is already as the file says".to_owned(),
            (true, _) => format!("{added} added, {changed} changed, {removed} removed"),
            (false, _) => format!("{added} to add, {changed} to change, {removed} to remove. Nothing is changed yet; to go ahead, import it again with --apply"),
        })?)
    }
}
