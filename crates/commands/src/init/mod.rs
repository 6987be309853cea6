//! `tipring init`: from a few answers to a whole receptionist.

mod location;
mod staff;

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use serde_json::json;

use super::tables::show_notes;
use super::{CommandIo, SiteData, directory};
pub use location::SiteLocation;
pub use staff::open_to_lan;
use tipring_runner::Settings;
use tipring_signal::Country;
use tipring_site::{Hours, ON_CALL, OPERATOR, Person};
use tipring_store::{ANY_LINE, Store};
use tipring_store::{FlowDraft, KnowledgeFiles};

const FLOW: (&str, &str) = ("reception", include_str!("reception.yaml"));

#[derive(Args)]
pub(super) struct Init {
    /// The office's name, as callers are to hear it
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    place: SiteLocation,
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

/// What was given, or else the answer to a question. With nobody to ask, `usual` stands if it will do.
fn given_or_asked<T>(
    (given, option): (Option<String>, &str),
    (question, usual): (&str, &str),
    console: &mut CommandIo,
    mut read: impl FnMut(&str) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    match given {
        None if console.can_ask() => console.ask(question, usual, read),
        given => read(given.as_deref().unwrap_or(usual)).with_context(|| option.to_owned()),
    }
}

impl Init {
    /// False if the receptionist is made, but staff could not be reached.
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<bool> {
        let before = Store::open(&data.folder()?)?;
        let site = Settings::load(&before)?.site;
        if !self.replace
            && let Some(flow) = before
                .routed_flow(ANY_LINE)?
                .or(before.latest_flow(FLOW.0).ok().map(|it| it.name))
        {
            let question =
                format!("This site has the flow `{flow}`. Answer with a new receptionist instead?");
            ensure!(
                console.can_ask() && console.confirm(&question)?,
                "this site has the flow `{flow}`, so nothing was changed; --replace makes a new one"
            );
        }
        let name = given_or_asked(
            (self.name, "--name"),
            ("The office's name, as callers are to hear it", &site.name),
            console,
            |name| {
                ensure!(
                    name.contains(char::is_alphanumeric) && name.chars().count() <= 100,
                    "give a name of up to 100 characters"
                );
                Ok(name.trim().to_owned())
            },
        )?;
        let place = self.place.complete(&before, console)?;
        let usual = match site.hours.is_unset() {
            true if console.can_ask() => "Mon-Fri 9am-5pm".to_owned(),
            true => "always".to_owned(),
            false => site.hours.to_string(),
        };
        let hours: Hours = given_or_asked(
            (self.hours, "--hours"),
            ("Opening hours", &usual),
            console,
            |hours| hours.parse().map_err(anyhow::Error::msg),
        )?;
        let mut people = before.people()?;
        // Numbers are read as the chosen country writes them.
        let trial = Store::empty();
        place.save(&trial)?;
        let country = trial.country()?;
        if let Some(file) = &self.people {
            let sheet = directory::read_sheet(&data.path(file)?, None, country)?;
            show_notes(&sheet.notes, console)?;
            people = directory::merge_sheet(&people, &sheet);
        } else if console.can_ask() {
            people = ask_people(people, country, data, console)?;
        }
        let usual = people
            .iter()
            .find(|person| person.has_role(OPERATOR))
            .map(|it| it.name.clone())
            .unwrap_or_default();
        let question = "Who takes other callers? A name or an extension, if anyone";
        let people = given_or_asked(
            (self.operator, "--operator"),
            (question, &usual),
            console,
            |who| with_operator(people.clone(), who),
        )?;
        if console.can_ask() {
            let zone = place.zone_name();
            console.line(format_args!(
                "\n{name}, on {zone} time, open {hours}. People in the directory: {}.",
                people.len()
            ))?;
            ensure!(
                console.confirm("Make this receptionist?")?,
                "nothing was changed"
            );
        }
        let draft = FlowDraft::named(FLOW.0, FLOW.1.to_owned(), &KnowledgeFiles::new())?;
        let save = |store: &Store| {
            place.save(store)?;
            store.set_setting("site.name", Some(&json!(name)))?;
            store.set_setting("site.hours", Some(&json!(hours)))?;
            let changes = directory::save_all(store, people)?;
            store.save_flow(&draft, None)?;
            store.route(ANY_LINE, FLOW.0)?;
            self.staff.save(store).map(|()| changes)
        };
        let changes = data.change(|store| store.atomically(save)).await?;
        directory::show_affected_flows(&changes, console)?;
        console.line(format_args!(
            "The flow `{}` answers for {name}, and can be edited like any other.",
            FLOW.0
        ))?;
        if data.store()?.lines()?.is_empty() {
            console.line("It has no line yet: `tipring line probe` finds one, and `tipring line add` takes it.")?;
        }
        if !data
            .store()?
            .people()?
            .iter()
            .any(|person| person.has_role(ON_CALL))
        {
            console.line("Urgent calls go to whoever has the role on-call in the directory, which nobody has yet.")?;
        }
        self.staff.test(data, console).await
    }
}

fn ask_people(
    mut people: Vec<Person>,
    country: Country,
    data: &SiteData,
    console: &mut CommandIo,
) -> anyhow::Result<Vec<Person>> {
    const FILES: [&str; 8] = ["csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods", "vcf"];
    console.line("Whom can callers ask for? Give a line for each, with a name and any of an extension, a department and an email address, between commas. Or name a .csv, .xlsx or .vcf file. An empty line ends the list.")?;
    loop {
        let notes = console.ask("Person", "", |line| {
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
            Some(notes) => show_notes(&notes, console)?,
            None => return Ok(people),
        }
    }
}

/// After the name, each part is known by its look.
fn typed_person(line: &str) -> anyhow::Result<Person> {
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

/// Gives the role to the one who is named. An extension that is nobody's becomes the reception's.
fn with_operator(mut people: Vec<Person>, who: &str) -> anyhow::Result<Vec<Person>> {
    if who.is_empty() {
        return Ok(people);
    }
    let is_meant = |person: &Person| {
        person.extension.as_deref() == Some(who)
            || tipring_language::fold(&person.name) == tipring_language::fold(who)
    };
    if !people.iter().any(is_meant) {
        ensure!(
            who.bytes().all(|byte| byte.is_ascii_digit()),
            "nobody in the directory is called `{who}`"
        );
        let desk = Person {
            name: "Reception".to_owned(),
            extension: Some(who.to_owned()),
            ..Person::default()
        };
        people.push(desk.validated().map_err(anyhow::Error::msg)?);
    }
    let chosen = people.iter().position(is_meant);
    for (index, person) in people.iter_mut().enumerate() {
        person
            .roles
            .retain(|role| !role.eq_ignore_ascii_case(OPERATOR));
        person
            .roles
            .extend((Some(index) == chosen).then(|| OPERATOR.to_owned()));
    }
    Ok(people)
}
