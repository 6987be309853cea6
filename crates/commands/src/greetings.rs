//! `tipring greetings`: the prompts that staff may reword or record without editing a flow.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tipring_flow::Flow;
use tipring_signal::g711;
use tipring_site::Greeting;
use tipring_store::Store;

use crate::prelude::*;
use crate::sound;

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

#[derive(Default, Serialize, JsonSchema)]
struct ListedGreeting {
    name: String,
    #[serde(flatten)]
    greeting: Greeting,
    /// The text that the first of `flows` gives it.
    default: Option<String>,
    flows: Vec<String>,
}

handlers!(Command, |data, out| {
    Desk: List -> ListedGreeting => out.list(list(&data.store()?)?, summary)?,
    Desk: Set { name, text, audio } -> ListedGreeting => {
        let all = set(&name, text, audio, data).await?;
        out.list(all.iter().filter(|it| it.name == name), summary)?
    },
    Desk: Export { name, file } => {
        sound::write_mulaw(&data.path(&file)?, data.store()?.greeting_audio(&name)?)?
    },
    Desk: Remove { name, recording } => ensure!(
        data.change(|store| Ok(store.remove_greeting(&name, recording)?)).await?,
        advised(format!("there is nothing to remove from `{name}`"), "`tipring greetings list` shows the greetings")
    ),
});

/// Returns all of the greetings, as they are after the change.
async fn set(
    name: &str,
    text: Option<String>,
    audio: Option<PathBuf>,
    data: &SiteData,
) -> Result<Vec<ListedGreeting>> {
    let samples = audio
        .map(|file| sound::read_wav(&data.path(&file)?))
        .transpose()?;
    let text = Greeting::tidy_template(text).map_err(anyhow::Error::msg)?;
    ensure!(
        text.is_some() || samples.is_some(),
        advised(
            "the text is empty",
            "`tipring greetings remove` goes back to the flow's own"
        )
    );
    let saved = data.change(|store| {
        if let Some(text) = text {
            check(store, name, &text)?;
            store.write_greeting(name, &text)?;
        }
        if let Some(samples) = samples {
            let mulaw = Vec::from_iter(samples.into_iter().map(g711::mulaw_encode));
            store.record_greeting(name, &mulaw)?;
        }
        list(store)
    });
    saved.await
}

fn flows_with_greetings(store: &Store) -> Result<Vec<Arc<Flow>>> {
    let mut flows = Vec::new();
    for saved in store.flows()? {
        // Reading a large flow is slow, and most name no greeting.
        let names_any = store.flow_source(&saved)?.contains("greeting");
        flows.extend(names_any.then(|| store.flow(&saved).ok()).flatten());
    }
    Ok(flows)
}

/// Refuses a text that uses a variable which is not set where a flow speaks the greeting.
pub(super) fn check(store: &Store, name: &str, text: &str) -> Result<()> {
    let mut flows = flows_with_greetings(store)?;
    flows.retain(|flow| flow.greetings().contains_key(name));
    Flow::check_greeting(&flows, name, text).map_err(anyhow::Error::msg)
}

fn list(store: &Store) -> Result<Vec<ListedGreeting>> {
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
