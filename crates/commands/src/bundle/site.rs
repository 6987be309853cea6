//! Reads a bundle's items out of the store, and writes them into it.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Error, Result, anyhow, bail};
use serde_json::{Value, from_value, json};
use tipring_flow::text_of;
use tipring_line::LineSpec;
use tipring_runner::Settings;
use tipring_site::{Greeting, Holiday, ListedCaller, Person, Repeat, caller_pattern};
use tipring_store::{FlowDraft, KnowledgeFiles, Secret, Service, Store};

use super::file::{
    BundledCaller, BundledFlow, BundledGreeting, BundledHoliday, BundledPerson, Items, SECRETS,
    from_base64, to_base64, without_empty_fields,
};
use crate::directory::{self, PersonChange};

/// Listed with the settings, since their order counts.
const LINES: &str = "lines";

pub fn read(store: &Store, with_secrets: bool) -> Result<Items> {
    let mut items = Items::new();
    let mut add = |section: &str, name: &str, value: Value| {
        let value = without_empty_fields(section, value);
        items.extend((!value.is_null()).then(|| ((section.to_owned(), name.to_owned()), value)));
    };
    let (mut settings, lines) = (store.settings()?, store.lines()?);
    settings.extend((!lines.is_empty()).then(|| (LINES.to_owned(), json!(lines))));
    settings.sort_by(|a, b| a.0.cmp(&b.0));
    for (key, value) in settings {
        add("settings", &key, value);
    }
    for route in store.routes()? {
        add("routes", &route.line, json!(route.flow));
    }
    for connection in store.connections()? {
        if with_secrets
            && let (_, Secret(secret)) = store.connection(&connection.name)?
            && !secret.is_empty()
        {
            add(SECRETS, &connection.name, secret.into());
        }
        add("connections", &connection.name, json!(connection.service));
    }
    let (people, mut namesakes) = (store.people()?, HashMap::<_, usize>::new());
    for person in &people {
        *namesakes.entry(&person.name).or_default() += 1;
    }
    for person in &people {
        let (mut key, mut value) = (person.name.clone(), json!(person));
        value["id"] = Value::Null;
        if namesakes[&person.name] == 1 {
            value["name"] = Value::Null;
        } else {
            let parts = person.department.iter().chain(&person.extension);
            key.extend(parts.map(|part| format!(", {part}")));
        }
        add("people", &key, value);
    }
    for caller in store.listed_callers()?.into_iter().rev() {
        let value = json!({ "blocked": caller.blocked, "note": caller.note });
        add("callers", &caller.number, value);
    }
    for holiday in store.holidays()? {
        let mut value = json!(holiday);
        value["id"] = Value::Null;
        value["repeat"] = json!(Some(holiday.repeat).filter(|it| *it != Repeat::Never));
        add("holidays", &holiday_key(&holiday), value);
    }
    for (name, greeting) in store.greetings()? {
        let audio = greeting.recording_ms.map(|_| store.greeting_audio(&name));
        let (text, mulaw) = (greeting.text, audio.transpose()?.as_deref().map(to_base64));
        add("greetings", &name, json!(BundledGreeting { text, mulaw }));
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
            match str::from_utf8(&bytes) {
                Ok(text) if !text.contains('\0') => flow.files.insert(path, text.to_owned()),
                _ => flow.binary_files.insert(path, to_base64(&bytes)),
            };
        }
        add("flows", &saved.name, json!(flow));
    }
    Ok(items)
}

fn holiday_key(holiday: &Holiday) -> String {
    format!("{} {}", holiday.from.strftime("%F %R"), holiday.name).replacen(" 00:00", "", 1)
}

/// Makes the site that `now` describes into the one that `wanted` does. What is the same is left alone.
/// Gives the changes to the directory.
pub fn write(store: &Store, now: &Items, wanted: &Items) -> Result<Vec<PersonChange>> {
    let removed = now.keys().filter(|key| !wanted.contains_key(*key));
    let mut changes = Vec::from_iter(
        wanted
            .keys()
            .chain(removed)
            .map(|key| (key, wanted.get(key))),
    );
    changes.retain(|(key, value)| now.get(*key) != *value);
    // A route or a greeting needs its flow, a secret its connection, and a flow cannot go while it is routed.
    changes.sort_by_key(|((section, _), value)| match (section.as_str(), value) {
        ("flows", None) => 2,
        ("routes" | "greetings" | SECRETS, _) => 1,
        _ => 0,
    });
    // Each of the long lists is stored in one write, since every change to it is checked against all of it.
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
    if changes.iter().all(|((section, _), _)| section != "people") {
        return Ok(Vec::new());
    }
    let people = wanted.iter().filter(|(key, _)| key.0 == "people");
    let people: Result<Vec<_>> = people.map(|((_, key), value)| person(key, value)).collect();
    directory::replace_all(store, &people?)
}

fn person(key: &str, bundled: &Value) -> Result<Person> {
    let bundled: BundledPerson = from_value(bundled.clone())?;
    let person = Person {
        id: 0,
        name: bundled.name.unwrap_or_else(|| key.to_owned()),
        nicknames: bundled.nicknames,
        department: bundled.department,
        roles: bundled.roles,
        extension: bundled.extension,
        number: bundled.number,
        email: bundled.email,
    };
    let person = person.validated();
    person.map_err(|why| anyhow!("`{key}`, in people: {why}"))
}

fn caller(name: &str, listed: Option<&Value>) -> Result<(String, Option<ListedCaller>)> {
    let number = caller_pattern(name).map_err(Error::msg)?;
    let listed = listed.cloned().map(from_value).transpose()?;
    let entry = listed.map(|BundledCaller { blocked, note }| ListedCaller {
        number: number.clone(),
        blocked,
        note,
    });
    Ok((number, entry))
}

fn holiday(bundled: &Value) -> Result<Holiday> {
    let bundled: BundledHoliday = from_value(bundled.clone())?;
    let holiday = Holiday {
        id: 0,
        name: bundled.name,
        from: bundled.from,
        until: bundled.until,
        repeat: bundled.repeat.unwrap_or(Repeat::Never),
        greeting: bundled.greeting,
        uid: bundled.uid,
    };
    holiday.validated().map_err(Error::msg)
}

fn write_item(store: &Store, section: &str, name: &str, value: Option<&Value>) -> Result<()> {
    match (section, value.cloned()) {
        ("settings", lines) if name == LINES => {
            let lines: Vec<String> = from_value(lines.unwrap_or(json!([])))?;
            let canonical = |line: &String| Ok(line.parse::<LineSpec>()?.to_string());
            store.set_lines(&lines.iter().map(canonical).collect::<Result<Vec<_>>>()?)?;
        }
        ("settings", _) => Settings::change(store, name, value.map(text_of).as_deref())?,
        ("routes", Some(flow)) => store.route(name, &store.latest_flow(&text_of(&flow))?.name)?,
        ("routes", None) => store.remove_route(name)?,
        ("connections", Some(service)) => {
            let service: Service = from_value(service)?;
            tipring_connect::check_service(&service)?;
            let is_new = store.connections()?.iter().all(|it| it.name != name);
            let secret = match is_new {
                true => Secret::default(),
                false => store.connection(name)?.1,
            };
            store.save_connection(name, &service, &secret)?;
        }
        ("connections", None) => store.remove_connection(name)?,
        (SECRETS, secret) => {
            if let Ok((service, _)) = store.connection(name) {
                let secret = Secret(secret.as_ref().map(text_of).unwrap_or_default());
                store.save_connection(name, &service, &secret)?;
            }
        }
        ("greetings", spoken) => {
            store.remove_greeting(name, false)?;
            if let Some(BundledGreeting { text, mulaw }) = spoken.map(from_value).transpose()? {
                if let Some(text) = Greeting::tidy_template(text).map_err(Error::msg)? {
                    crate::greetings::check(store, name, &text)?;
                    store.write_greeting(name, &text)?;
                }
                if let Some(audio) = mulaw {
                    store.record_greeting(name, &from_base64(&audio)?)?;
                }
            }
        }
        ("flows", Some(flow)) => {
            let flow: BundledFlow = from_value(flow)?;
            let texts = flow.files.into_iter();
            let mut files =
                KnowledgeFiles::from_iter(texts.map(|(path, text)| (path, text.into())));
            for (path, text) in flow.binary_files {
                files.extend([(path, from_base64(&text)?)]);
            }
            store.save_flow(&FlowDraft::named(name, flow.source, &files)?, None)?;
        }
        ("flows", None) => store.delete_flow(name)?,
        _ => bail!("there is no such section"),
    }
    Ok(())
}
