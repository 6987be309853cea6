//! `tipring greetings`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use clap::Subcommand;
use serde::Serialize;

use super::{CommandIo, SiteData, sound};
use tipring_flow::Flow;
use tipring_signal::g711;
use tipring_site::Greeting;
use tipring_store::Store;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the greetings that flows name, with what callers hear for each
    List,
    /// Write a greeting, or give it a recording
    Set {
        name: String,
        /// What to say. It may hold values, such as {{ site.next_opening }}
        #[arg(required_unless_present = "audio")]
        text: Option<String>,
        /// A recording, which is played in place of any text
        #[arg(long, value_name = "FILE.wav")]
        audio: Option<PathBuf>,
    },
    /// Write a greeting's recording to a file
    Export {
        name: String,
        #[arg(value_name = "FILE.wav")]
        file: PathBuf,
    },
    /// Go back to the flow's own text
    Remove {
        name: String,
        /// Erase only the recording, and keep what staff have written
        #[arg(long)]
        recording: bool,
    },
}

#[derive(Default, Serialize)]
struct ListedGreeting {
    name: String,
    #[serde(flatten)]
    greeting: Greeting,
    /// The text in the first of `flows`.
    default: Option<String>,
    flows: Vec<String>,
}

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        match self {
            Command::List => console.list(&list(&data.store()?)?, summary)?,
            Command::Set { name, text, audio } => {
                let samples = audio
                    .map(|file| sound::read_wav(&data.path(&file)?))
                    .transpose()?;
                let text = Greeting::tidy_template(text).map_err(anyhow::Error::msg)?;
                ensure!(
                    text.is_some() || samples.is_some(),
                    "the text is empty; `tipring greetings remove` goes back to the flow's own"
                );
                let listed = data.change(|store| {
                    text.iter().try_for_each(|text| check(store, &name, text))?;
                    text.iter()
                        .try_for_each(|text| store.write_greeting(&name, text))?;
                    if let Some(samples) = samples {
                        store.record_greeting(
                            &name,
                            &Vec::from_iter(samples.into_iter().map(g711::mulaw_encode)),
                        )?;
                    }
                    list(store)
                });
                let mut listed = listed.await?;
                listed.retain(|it| it.name == name);
                console.list(&listed, summary)?;
            }
            Command::Export { name, file } => {
                sound::write_mulaw(&data.path(&file)?, data.store()?.greeting_audio(&name)?)?
            }
            Command::Remove { name, recording } => {
                let removed = data.change(|store| Ok(store.remove_greeting(&name, recording)?));
                ensure!(
                    removed.await?,
                    "there is nothing to remove from `{name}`; `tipring greetings list` shows the greetings"
                );
            }
        }
        Ok(())
    }
}

fn flows_with_greetings(store: &Store) -> anyhow::Result<Vec<Arc<Flow>>> {
    let mut flows = Vec::new();
    for saved in store.flows()? {
        // Reading a large flow is slow, and most name none.
        let names_any = store.flow_source(&saved)?.contains("greeting");
        flows.extend(names_any.then(|| store.flow(&saved).ok()).flatten());
    }
    Ok(flows)
}

/// Refuses a text that reads a value which is not there when it is spoken.
pub(super) fn check(store: &Store, name: &str, text: &str) -> anyhow::Result<()> {
    let mut flows = flows_with_greetings(store)?;
    flows.retain(|flow| flow.greetings().contains_key(name));
    Flow::check_greeting(&flows, name, text).map_err(anyhow::Error::msg)
}

fn list(store: &Store) -> anyhow::Result<Vec<ListedGreeting>> {
    let mut all: BTreeMap<String, ListedGreeting> = BTreeMap::new();
    for (name, greeting) in store.greetings()? {
        all.entry(name).or_default().greeting = greeting;
    }
    for flow in flows_with_greetings(store)? {
        for (name, text) in flow.greetings() {
            let listed = all.entry(name).or_default();
            listed
                .default
                .get_or_insert_with(|| text.source().to_owned());
            listed.flows.push(flow.name.clone());
        }
    }
    Ok(all
        .into_iter()
        .map(|(name, listed)| ListedGreeting { name, ..listed })
        .collect())
}

fn summary(it: &ListedGreeting) -> String {
    let heard = match (it.greeting.recording_ms, &it.greeting.text) {
        (Some(length_ms), _) => format!("a recording of {} s", (length_ms + 500) / 1000),
        (None, Some(text)) => text.clone(),
        (None, None) => format!(
            "{} (the flow's own)",
            it.default.as_deref().unwrap_or_default()
        ),
    };
    let used = match it.flows.is_empty() {
        true => "no saved flow names it, so no caller hears it".to_owned(),
        false => format!("in {}", it.flows.join(", ")),
    };
    format!("{}  {used}\n    {heard}", it.name)
}
