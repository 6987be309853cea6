//! `tipring init`: sets up a new site from a few answers, with its hours, its people and the reception flow.

mod location;
mod staff;

use std::path::PathBuf;

use serde_json::json;
use tipring_documents::table::ImportNote;
use tipring_language::fold;
use tipring_runner::Settings;
use tipring_signal::Country;
use tipring_site::{Hours, ON_CALL, OPERATOR, Person};
use tipring_store::{ANY_LINE, FlowDraft, KnowledgeFiles, Store};

use crate::directory;
use crate::import_note::FileNote;
use crate::prelude::*;
pub use location::SiteLocation;
pub use staff::open_to_lan;

const FLOW: &str = "reception";
const FLOW_SOURCE: &str = include_str!("reception.yaml");

#[derive(Args)]
pub(super) struct Init {
    /// The office's name, as callers are to hear it
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    location: SiteLocation,
    /// Such as "Mon-Fri 9-12:30, 2-5pm; Sat 9-1", or "always"
    #[arg(long)]
    hours: Option<String>,
    /// People for the directory: CSV, a workbook or vCards
    #[arg(long, value_name = "FILE")]
    people: Option<PathBuf>,
    /// Who takes the callers who ask for nobody: one of those people, or an extension
    #[arg(long, value_name = "NAME|EXT")]
    operator: Option<String>,
    #[command(flatten)]
    staff: staff::NoticeChannels,
    /// Have it answer in place of the flow that does now, which is kept
    #[arg(long)]
    replace: bool,
}

/// The field's value, or else the answer to a question. With nobody to ask, `default` is used if it is valid.
fn given_or_asked<T>(
    (given, field): (Option<String>, &str),
    (question, default): (&str, &str),
    out: &mut CommandIo,
    mut read: impl FnMut(&str) -> Result<T>,
) -> Result<T> {
    match given {
        None if out.can_ask() => out.ask(question, default, read),
        given => read(given.as_deref().unwrap_or(default)).map_err(|error| {
            let text = format!("--{field}: {error:#}");
            CommandError::at(field, error).on_command_line(text).into()
        }),
    }
}

impl Init {
    /// It fails, with the receptionist made, if staff could not be reached.
    pub async fn execute(self, data: &SiteData, out: &mut Output<FileNote>) -> Result<()> {
        let before = Store::open(&data.folder()?)?;
        let site = Settings::load(&before)?.site;
        if !self.replace
            && let Some(flow) = before
                .routed_flow(ANY_LINE)?
                .or(before.latest_flow(FLOW).ok().map(|it| it.name))
        {
            let question =
                format!("This site has the flow `{flow}`. Answer with a new receptionist instead?");
            ensure!(
                out.can_ask() && out.confirm(&question)?,
                advised(
                    format!("this site has the flow `{flow}`, so nothing was changed"),
                    "--replace makes a new one"
                )
            );
        }
        let name = given_or_asked(
            (self.name, "name"),
            ("The office's name, as callers are to hear it", &site.name),
            out,
            |name| {
                ensure!(
                    name.contains(char::is_alphanumeric) && name.chars().count() <= 100,
                    "give a name of up to 100 characters"
                );
                Ok(name.trim().to_owned())
            },
        )?;
        let location = self.location.complete(&before, out)?;
        let default = match site.hours.is_unset() {
            true if out.can_ask() => "Mon-Fri 9am-5pm".to_owned(),
            true => "always".to_owned(),
            false => site.hours.to_string(),
        };
        let hours: Hours = given_or_asked(
            (self.hours, "hours"),
            ("Opening hours", &default),
            out,
            |hours| hours.parse().map_err(anyhow::Error::msg),
        )?;
        let mut people = before.people()?;
        // Numbers are read as the chosen country writes them.
        let scratch = Store::empty();
        location.save(&scratch)?;
        let country = scratch.country()?;
        if let Some(file) = &self.people {
            let sheet = directory::read_sheet(&data.path(file)?, None, country)?;
            show_notes(&sheet.notes, out)?;
            people = directory::merge_sheet(&people, &sheet);
        } else if out.can_ask() {
            people = ask_people(people, country, data, out)?;
        }
        let operator = people.iter().find(|person| person.has_role(OPERATOR));
        let default = operator.map(|it| it.name.clone()).unwrap_or_default();
        let question = "Who takes other callers? A name or an extension, if anyone";
        let people = given_or_asked(
            (self.operator, "operator"),
            (question, &default),
            out,
            |who| with_operator(people.clone(), who),
        )?;
        if out.can_ask() {
            let zone = location.zone_name();
            out.line(format_args!(
                "\n{name}, on {zone} time, open {hours}. People in the directory: {}.",
                people.len()
            ))?;
            ensure!(
                out.confirm("Make this receptionist?")?,
                "nothing was changed"
            );
        }
        let draft = FlowDraft::named(FLOW, FLOW_SOURCE.to_owned(), &KnowledgeFiles::new())?;
        let save = |store: &Store| {
            location.save(store)?;
            store.set_setting("site.name", Some(&json!(name)))?;
            store.set_setting("site.hours", Some(&json!(hours)))?;
            let changes = directory::save_all(store, people)?;
            store.save_flow(&draft, None)?;
            store.route(ANY_LINE, FLOW)?;
            self.staff.save(store).map(|()| changes)
        };
        let changes = data.change(|store| store.atomically(save)).await?;
        directory::show_affected_flows(&changes, out)?;
        out.line(format_args!(
            "The flow `{FLOW}` answers for {name}, and can be edited like any other."
        ))?;
        let store = data.store()?;
        if store.lines()?.is_empty() {
            out.line("It has no line yet: `tipring line probe` finds one, and `tipring line add` takes it.")?;
        }
        if !store.people()?.iter().any(|it| it.has_role(ON_CALL)) {
            out.line("Urgent calls go to whoever has the role on-call in the directory, which nobody has yet.")?;
        }
        let is_reached = self.staff.test(data, out).await?;
        out.fail_if(!is_reached);
        Ok(())
    }
}

fn show_notes(notes: &[ImportNote], out: &mut Output<FileNote>) -> Result<()> {
    Ok(out.list(notes.iter().map(FileNote::from), FileNote::to_string)?)
}

fn ask_people(
    mut people: Vec<Person>,
    country: Country,
    data: &SiteData,
    out: &mut Output<FileNote>,
) -> Result<Vec<Person>> {
    const FILES: [&str; 8] = ["csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods", "vcf"];
    out.line("Whom can callers ask for? Give a line for each, with a name and any of an extension, a department and an email address, between commas. Or name a .csv, .xlsx or .vcf file. An empty line ends the list.")?;
    loop {
        let notes = out.ask("Person", "", |line| {
            let ending = line.rsplit_once('.').unwrap_or_default().1.to_lowercase();
            if line.is_empty() {
                Ok(None)
            } else if FILES.contains(&&*ending) {
                let sheet = directory::read_sheet(&data.path(line.as_ref())?, None, country)?;
                people = directory::merge_sheet(&people, &sheet);
                Ok(Some(sheet.notes))
            } else {
                let person = typed_person(line)?;
                let is_new = people.iter().all(|it| it.identity() != person.identity());
                people.extend(is_new.then_some(person));
                Ok(Some(Vec::new()))
            }
        })?;
        match notes {
            Some(notes) => show_notes(&notes, out)?,
            None => return Ok(people),
        }
    }
}

/// Reads "name, part, part". Each part after the name is recognised by its form.
fn typed_person(line: &str) -> Result<Person> {
    let mut parts = line
        .split(',')
        .map(|part| part.trim().to_owned())
        .filter(|part| !part.is_empty());
    let mut person = Person {
        name: parts.next().unwrap_or_default(),
        ..Person::default()
    };
    ensure!(
        !person
            .name
            .contains(|c: char| c.is_ascii_digit() || c == '@'),
        "put a comma after the name"
    );
    for part in parts {
        let digits = part.matches(|c: char| c.is_ascii_digit()).count();
        let field = match digits {
            _ if part.contains('@') => &mut person.email,
            0 => &mut person.department,
            1..7 => &mut person.extension,
            _ => &mut person.number,
        };
        ensure!(field.is_none(), "`{part}` is one part too many");
        *field = Some(part);
    }
    person.validated().map_err(anyhow::Error::msg)
}

/// Makes `who` the only operator. An extension that nobody has is added, as "Reception".
fn with_operator(mut people: Vec<Person>, who: &str) -> Result<Vec<Person>> {
    if who.is_empty() {
        return Ok(people);
    }
    let is_meant = |person: &Person| {
        person.extension.as_deref() == Some(who) || fold(&person.name) == fold(who)
    };
    if !people.iter().any(is_meant) {
        ensure!(
            who.bytes().all(|byte| byte.is_ascii_digit()),
            "nobody in the directory is called `{who}`"
        );
        let reception = Person {
            name: "Reception".to_owned(),
            extension: Some(who.to_owned()),
            ..Person::default()
        };
        people.push(reception.validated().map_err(anyhow::Error::msg)?);
    }
    let chosen = people.iter().position(is_meant);
    for (index, person) in people.iter_mut().enumerate() {
        let roles = &mut person.roles;
        roles.retain(|role| !role.eq_ignore_ascii_case(OPERATOR));
        roles.extend((Some(index) == chosen).then(|| OPERATOR.to_owned()));
    }
    Ok(people)
}
