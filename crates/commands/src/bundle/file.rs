//! A site bundle as text, and as the items in it.

use anyhow::{Context, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use tipring_flow::yaml;
use tipring_site::Repeat;
use tipring_store::Passphrase;

const FORMAT: u32 = 1;
pub const SECRETS: &str = "secrets";

/// Each thing that is compared and applied as a whole, by its section and name.
pub type Items = IndexMap<(String, String), Value>;

/// In a branch, a name with no value takes the common item away.
type Section<T> = IndexMap<String, Option<T>>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bundle {
    tipring: Option<u32>,
    #[serde(deserialize_with = "yaml::keep_spelling")]
    settings: Section<Value>,
    routes: Section<String>,
    connections: Section<Value>,
    people: Section<BundledPerson>,
    callers: Section<BundledCaller>,
    holidays: Section<BundledHoliday>,
    greetings: Section<BundledGreeting>,
    flows: Section<BundledFlow>,
    /// Each connection's secret as JSON, under a passphrase.
    secrets: Option<String>,
    branches: IndexMap<String, Bundle>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BundledPerson {
    /// If it differs from the entry's own name, as a namesake's does.
    pub name: Option<String>,
    pub nicknames: Vec<String>,
    pub department: Option<String>,
    pub roles: Vec<String>,
    pub extension: Option<String>,
    pub number: Option<String>,
    pub email: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BundledCaller {
    pub blocked: bool,
    pub note: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BundledHoliday {
    pub name: String,
    pub from: jiff::civil::DateTime,
    pub until: jiff::civil::DateTime,
    pub repeat: Option<Repeat>,
    pub greeting: Option<String>,
    pub uid: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BundledGreeting {
    pub text: Option<String>,
    /// Base 64.
    pub mulaw: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BundledFlow {
    pub source: String,
    /// Knowledge files that are text.
    #[serde(default)]
    pub files: IndexMap<String, String>,
    /// The others, in base 64.
    #[serde(default)]
    pub binary_files: IndexMap<String, String>,
}

/// In lines, so that an editor can open the file.
pub fn to_base64(bytes: &[u8]) -> String {
    bytes
        .chunks(57)
        .map(|line| BASE64_STANDARD.encode(line) + "\n")
        .collect()
}

pub fn from_base64(text: &str) -> anyhow::Result<Vec<u8>> {
    BASE64_STANDARD
        .decode(String::from_iter(text.split_whitespace()))
        .context("its base 64 is damaged")
}

/// A record without its empty fields.
pub fn without_empty_fields(record: impl Serialize) -> Value {
    let mut value = json!(record);
    let is_empty = |it: &Value| it.is_null() || *it == json!([]) || *it == json!({});
    value
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, it| !is_empty(it)));
    value
}

impl Bundle {
    pub fn parse(text: &str) -> anyhow::Result<Bundle> {
        let bundle: Bundle = yaml::from_str(text)?;
        match bundle.tipring {
            Some(FORMAT) => Ok(bundle),
            Some(_) => bail!("it was written by a newer tipring; upgrade this one"),
            // It is written last, so that a file that was cut short is known by its absence.
            None => bail!(
                "it is cut short, or is not a site bundle: it has no line `tipring: {FORMAT}`"
            ),
        }
    }

    pub fn text(&self) -> anyhow::Result<String> {
        let mut top = self.own_tree();
        let branches = self
            .branches
            .iter()
            .map(|(name, branch)| (name.clone(), Value::from(branch.own_tree())));
        top.extend(
            (!self.branches.is_empty())
                .then(|| ("branches".to_owned(), Value::from_iter(branches))),
        );
        top.insert("tipring".to_owned(), FORMAT.into());
        let text = serde_saphyr::to_string(&top)?;
        ensure!(
            text.len() <= yaml::MAX_BYTES,
            "the bundle would be over {} MB; use `tipring backup`",
            yaml::MAX_BYTES >> 20
        );
        Ok(text)
    }

    pub fn has_branches(&self) -> bool {
        !self.branches.is_empty()
    }

    pub fn has_secrets(&self, branch: Option<&str>) -> bool {
        self.encrypted_secrets(branch).is_some()
    }

    /// The common items with a branch's laid over them.
    pub fn items(
        &self,
        branch: Option<&str>,
        passphrase: Option<&Passphrase>,
    ) -> anyhow::Result<Items> {
        let mut items = self.own_items();
        let names = || Vec::from_iter(self.branches.keys().map(String::as_str)).join(", ");
        match branch {
            None => ensure!(
                !self.has_branches(),
                "name this box's branch with --branch: one of {}",
                names()
            ),
            Some(name) => items.extend(
                self.branches
                    .get(name)
                    .with_context(|| format!("it has no branch `{name}`; it has: {}", names()))?
                    .own_items(),
            ),
        }
        if let Some((locked, passphrase)) = self.encrypted_secrets(branch).zip(passphrase) {
            let secrets: Map<String, Value> =
                serde_json::from_slice(&passphrase.unlock(&from_base64(locked)?)?)?;
            let is_used = |name: &String| {
                items
                    .get(&("connections".to_owned(), name.clone()))
                    .is_some_and(|it| !it.is_null())
            };
            let used = Vec::from_iter(secrets.into_iter().filter(|(name, _)| is_used(name)));
            items.extend(
                used.into_iter()
                    .map(|(name, secret)| ((SECRETS.to_owned(), name), secret)),
            );
        }
        items.retain(|_, value| !value.is_null());
        Ok(items)
    }

    /// Makes `site` the common part, or else a branch that holds what differs from the common part.
    pub fn put(
        mut self,
        mut site: Items,
        branch: Option<&str>,
        passphrase: Option<&Passphrase>,
    ) -> anyhow::Result<Bundle> {
        let secrets = Map::from_iter(
            site.extract_if(.., |(section, _), _| section == SECRETS)
                .map(|((_, name), secret)| (name, secret)),
        );
        let secrets = passphrase
            .map(|it| it.lock(json!(secrets).to_string().as_bytes()))
            .transpose()?
            .map(|locked| to_base64(&locked));
        let Some(branch) = branch else {
            return Ok(Bundle {
                branches: self.branches,
                secrets: secrets.or(self.secrets),
                ..Bundle::of(site)?
            });
        };
        if self.tipring.is_none() {
            self = Bundle::of(site.clone())?;
        }
        let common = self.own_items();
        let gone = Vec::from_iter(
            common
                .keys()
                .filter(|key| !site.contains_key(*key))
                .cloned(),
        );
        site.retain(|key, value| common.get(key) != Some(value));
        site.extend(gone.into_iter().map(|key| (key, Value::Null)));
        let own = self.branches.entry(branch.to_owned()).or_default();
        *own = Bundle {
            secrets: secrets.or(own.secrets.take()),
            ..Bundle::of(site)?
        };
        Ok(self)
    }

    fn of(items: Items) -> serde_json::Result<Bundle> {
        let mut tree = json!({});
        items
            .into_iter()
            .for_each(|((section, name), value)| tree[section][name] = value);
        serde_json::from_value(tree)
    }

    fn encrypted_secrets(&self, branch: Option<&str>) -> Option<&str> {
        let own = branch.and_then(|name| self.branches.get(name)?.secrets.as_deref());
        own.or(self.secrets.as_deref())
    }

    fn own_tree(&self) -> Map<String, Value> {
        let mut tree = json!({});
        self.own_items()
            .into_iter()
            .for_each(|((section, name), value)| tree[section][name] = value);
        let mut tree = tree.as_object().cloned().unwrap_or_default();
        tree.extend(
            self.secrets
                .clone()
                .map(|locked| (SECRETS.to_owned(), locked.into())),
        );
        tree
    }

    fn own_items(&self) -> Items {
        let mut items = Items::new();
        for (section, named) in json!(self)
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(section, _)| *section != "branches")
        {
            for (name, value) in named.as_object().into_iter().flatten() {
                let value = if section == "settings" {
                    value.clone()
                } else {
                    without_empty_fields(value)
                };
                items.insert((section.clone(), name.clone()), value);
            }
        }
        items
    }
}
