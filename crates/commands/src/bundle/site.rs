//! A site's items, out of the store and into it.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, bail};
use serde_json::{Value, from_value, json};

use super::file::{
    BundledCaller, BundledFlow, BundledGreeting, BundledHoliday, BundledPerson, Items, SECRETS,
    from_base64, to_base64, without_empty_fields,
};
use crate::directory;
use tipring_flow::text_of;
use tipring_line::LineSpec;
use tipring_runner::Settings;
use tipring_site::{Greeting, Holiday, ListedCaller, Person, Repeat, caller_pattern};
use tipring_store::{FlowDraft, KnowledgeFiles};
use tipring_store::{Secret, Service, Store};

/// Listed with the settings, since their order counts.
const LINES: &str = "lines";

pub fn read(store: &Store, with_secrets: bool) -> anyhow::Result<Items> {
    let mut items = Items::new();
    let mut add =
        |section: &str, name: String, value| drop(items.insert((section.to_owned(), name), value));
    let (mut settings, lines) = (store.settings()?, store.lines()?);
    settings.extend((!lines.is_empty()).then(|| (LINES.to_owned(), json!(lines))));
    settings.sort_by(|a, b| a.0.cmp(&b.0));
    settings
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .for_each(|(key, value)| add("settings", key, value));
    for route in store.routes()? {
        route
            .flow
            .into_iter()
            .for_each(|flow| add("routes", route.line.clone(), flow.into()));
    }
    for connection in store.connections()? {
        if with_secrets
            && let (_, Secret(secret)) = store.connection(&connection.name)?
            && !secret.is_empty()
        {
            add(SECRETS, connection.name.clone(), secret.into());
        }
        add(
            "connections",
            connection.name,
            without_empty_fields(connection.service),
        );
    }
    let (people, mut named) = (store.people()?, HashMap::<String, usize>::new());
    people
        .iter()
        .for_each(|person| *named.entry(person.name.clone()).or_default() += 1);
    for Person {
        name,
        nicknames,
        department,
        roles,
        extension,
        number,
        email,
        ..
    } in people
    {
        let own = (named[&name] > 1).then(|| name.clone());
        let apart = [&department, &extension]
            .into_iter()
            .flatten()
            .filter(|_| own.is_some());
        let key = apart.fold(name, |key, part| format!("{key}, {part}"));
        add(
            "people",
            key,
            without_empty_fields(BundledPerson {
                name: own,
                nicknames,
                department,
                roles,
                extension,
                number,
                email,
            }),
        );
    }
    for ListedCaller {
        number,
        blocked,
        note,
    } in store.listed_callers()?.into_iter().rev()
    {
        add(
            "callers",
            number,
            without_empty_fields(BundledCaller { blocked, note }),
        );
    }
    for holiday in store.holidays()? {
        let (
            key,
            Holiday {
                name,
                from,
                until,
                repeat,
                greeting,
                uid,
                ..
            },
        ) = (holiday_key(&holiday), holiday);
        let repeat = Some(repeat).filter(|it| *it != Repeat::Never);
        add(
            "holidays",
            key,
            without_empty_fields(BundledHoliday {
                name,
                from,
                until,
                repeat,
                greeting,
                uid,
            }),
        );
    }
    for (name, greeting) in store.greetings()? {
        let audio = greeting
            .recording_ms
            .map(|_| store.greeting_audio(&name))
            .transpose()?;
        add(
            "greetings",
            name,
            without_empty_fields(BundledGreeting {
                text: greeting.text,
                mulaw: audio.as_deref().map(to_base64),
            }),
        );
    }
    let mut flows = store.flows()?;
    flows.sort_by(|a, b| a.name.cmp(&b.name));
    for saved in flows {
        let mut flow = BundledFlow {
            source: store.flow_source(&saved)?,
            files: Default::default(),
            binary_files: Default::default(),
        };
        for (path, bytes) in store.flow_files(&saved)? {
            match str::from_utf8(&bytes)
                .ok()
                .filter(|text| !text.contains('\0'))
            {
                Some(text) => flow.files.insert(path, text.to_owned()),
                None => flow.binary_files.insert(path, to_base64(&bytes)),
            };
        }
        add("flows", saved.name, without_empty_fields(flow));
    }
    Ok(items)
}

fn holiday_key(holiday: &Holiday) -> String {
    format!("{} {}", holiday.from.strftime("%F %R"), holiday.name).replacen(" 00:00", "", 1)
}

/// Makes the site that `now` describes into the one that `wanted` does. What is the same is left alone.
/// Gives the changes to the directory.
pub fn write(
    store: &Store,
    now: &Items,
    wanted: &Items,
) -> anyhow::Result<Vec<directory::PersonChange>> {
    let changed = wanted
        .iter()
        .filter(|(key, value)| now.get(*key) != Some(value))
        .map(|(key, value)| (key, Some(value)));
    let mut changes = Vec::from_iter(
        changed.chain(
            now.keys()
                .filter(|key| !wanted.contains_key(*key))
                .map(|key| (key, None)),
        ),
    );
    // A route or a greeting needs its flow, a secret its connection, and a flow cannot go while it is routed.
    changes.sort_by_key(|((section, _), value)| match (section.as_str(), value) {
        ("flows", None) => 2,
        ("routes" | "greetings" | SECRETS, _) => 1,
        _ => 0,
    });
    // Each of the long lists is stored at one go, since every change to it is held against all of it.
    let (mut callers, mut holidays, mut replaced) = (Vec::new(), Vec::new(), HashSet::new());
    for ((section, name), value) in &changes {
        match section.as_str() {
            "people" => Ok(()),
            "callers" => caller(name, *value).map(|change| callers.push(change)),
            "holidays" => {
                replaced.insert(name);
                value.map(holiday).transpose().map(|it| holidays.extend(it))
            }
            _ => write_item(store, section, name, *value),
        }
        .with_context(|| format!("`{name}`, in {section}"))?;
    }
    store.list_callers(&callers)?;
    let old = store.holidays()?.into_iter();
    let old = old.filter(|it| replaced.contains(&holiday_key(it)));
    store.change_holidays(holidays, &Vec::from_iter(old.map(|it| it.id)))?;
    if changes.iter().any(|((section, _), _)| section == "people") {
        let entries = wanted
            .iter()
            .filter(|((section, _), _)| section == "people");
        let people = entries.map(|((_, key), value)| {
            let BundledPerson {
                name,
                nicknames,
                department,
                roles,
                extension,
                number,
                email,
            } = from_value(value.clone())?;
            let person = Person {
                id: 0,
                name: name.unwrap_or_else(|| key.clone()),
                nicknames,
                department,
                roles,
                extension,
                number,
                email,
            };
            person
                .validated()
                .map_err(|why| anyhow::anyhow!("`{key}`, in people: {why}"))
        });
        return directory::replace_all(store, &people.collect::<anyhow::Result<Vec<_>>>()?);
    }
    Ok(Vec::new())
}

fn caller(name: &str, listed: Option<&Value>) -> anyhow::Result<(String, Option<ListedCaller>)> {
    let number = caller_pattern(name).map_err(anyhow::Error::msg)?;
    let listed = listed.cloned().map(from_value).transpose()?;
    let entry = listed.map(|BundledCaller { blocked, note }| ListedCaller {
        number: number.clone(),
        blocked,
        note,
    });
    Ok((number, entry))
}

fn holiday(closure: &Value) -> anyhow::Result<Holiday> {
    let closure: BundledHoliday = from_value(closure.clone())?;
    let holiday = Holiday {
        id: 0,
        name: closure.name,
        from: closure.from,
        until: closure.until,
        repeat: closure.repeat.unwrap_or(Repeat::Never),
        greeting: closure.greeting,
        uid: closure.uid,
    };
    holiday.validated().map_err(anyhow::Error::msg)
}

fn write_item(
    store: &Store,
    section: &str,
    name: &str,
    value: Option<&Value>,
) -> anyhow::Result<()> {
    match (section, value.cloned()) {
        ("settings", lines) if name == LINES => {
            let lines: Vec<String> = from_value(lines.unwrap_or(json!([])))?;
            let checked = lines
                .iter()
                .map(|line| Ok(line.parse::<LineSpec>()?.to_string()));
            store.set_lines(&checked.collect::<anyhow::Result<Vec<_>>>()?)?;
        }
        ("settings", _) => Settings::change(store, name, value.map(text_of).as_deref())?,
        ("routes", Some(flow)) => store.route(name, &store.latest_flow(&text_of(&flow))?.name)?,
        ("routes", None) => store.remove_route(name)?,
        ("connections", Some(service)) => {
            let service: Service = from_value(service)?;
            tipring_connect::check_service(&service)?;
            let is_new = store.connections()?.iter().all(|it| it.name != name);
            let secret = if is_new {
                Secret::default()
            } else {
                store.connection(name)?.1
            };
            store.save_connection(name, &service, &secret)?;
        }
        ("connections", None) => store.remove_connection(name)?,
        (SECRETS, secret) => {
            if let Ok((service, _)) = store.connection(name) {
                store.save_connection(
                    name,
                    &service,
                    &Secret(secret.as_ref().map(text_of).unwrap_or_default()),
                )?;
            }
        }
        ("greetings", spoken) => {
            store.remove_greeting(name, false)?;
            if let Some(BundledGreeting { text, mulaw }) = spoken.map(from_value).transpose()? {
                if let Some(text) = Greeting::tidy_template(text).map_err(anyhow::Error::msg)? {
                    crate::greetings::check(store, name, &text)?;
                    store.write_greeting(name, &text)?;
                }
                mulaw
                    .map(|audio| anyhow::Ok(store.record_greeting(name, &from_base64(&audio)?)?))
                    .transpose()?;
            }
        }
        ("flows", Some(flow)) => {
            let BundledFlow {
                source,
                files,
                binary_files,
            } = from_value(flow)?;
            let binary = binary_files
                .into_iter()
                .map(|(path, text)| Ok((path, from_base64(&text)?)));
            let files: anyhow::Result<KnowledgeFiles> = files
                .into_iter()
                .map(|(path, text)| Ok((path, text.into_bytes())))
                .chain(binary)
                .collect();
            store.save_flow(&FlowDraft::named(name, source, &files?)?, None)?;
        }
        ("flows", None) => store.delete_flow(name)?,
        _ => bail!("there is no such section"),
    }
    Ok(())
}
