//! The bundle's YAML file format: its sections, branches and encrypted secrets.

use anyhow::{Context, Result, bail, ensure};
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
    let line = |bytes| BASE64_STANDARD.encode(bytes) + "\n";
    bytes.chunks(57).map(line).collect()
}

pub fn from_base64(text: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD
        .decode(String::from_iter(text.split_whitespace()))
        .context("its base 64 is damaged")
}

/// A setting stays as it is, since its empty fields may be meant.
pub fn without_empty_fields(section: &str, mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut().filter(|_| section != "settings") {
        fields.retain(|_, it| !it.is_null() && *it != json!([]) && *it != json!({}));
    }
    value
}

fn tree_of(items: Items) -> Value {
    let mut tree = json!({});
    for ((section, name), value) in items {
        tree[section][name] = value;
    }
    tree
}

impl Bundle {
    pub fn parse(text: &str) -> Result<Bundle> {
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

    pub fn text(&self) -> Result<String> {
        let mut top = self.own_tree();
        for (name, branch) in &self.branches {
            top["branches"][name] = branch.own_tree();
        }
        top["tipring"] = FORMAT.into();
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

    /// The common items, overridden by a branch's.
    pub fn items(&self, branch: Option<&str>, passphrase: Option<&Passphrase>) -> Result<Items> {
        let mut items = self.own_items();
        let names = Vec::from_iter(self.branches.keys().map(String::as_str)).join(", ");
        match branch.map(|name| (name, self.branches.get(name))) {
            Some((_, Some(branch))) => items.extend(branch.own_items()),
            Some((name, None)) => bail!("it has no branch `{name}`; it has: {names}"),
            None if self.has_branches() => {
                bail!("name this box's branch with --branch: one of {names}")
            }
            None => {}
        }
        if let Some((encrypted, passphrase)) = self.encrypted_secrets(branch).zip(passphrase) {
            let json = passphrase.unlock(&from_base64(encrypted)?)?;
            for (name, secret) in serde_json::from_slice::<Map<String, Value>>(&json)? {
                let connection = items.get(&("connections".to_owned(), name.clone()));
                if connection.is_some_and(|it| !it.is_null()) {
                    items.insert((SECRETS.to_owned(), name), secret);
                }
            }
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
    ) -> Result<Bundle> {
        let secrets = site.extract_if(.., |(section, _), _| section == SECRETS);
        let secrets = Value::from_iter(secrets.map(|((_, name), secret)| (name, secret)));
        let secrets = passphrase.map(|it| it.lock(secrets.to_string().as_bytes()));
        let secrets = secrets.transpose()?.as_deref().map(to_base64);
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
        for key in common.keys() {
            site.entry(key.clone()).or_insert(Value::Null);
        }
        site.retain(|key, value| common.get(key) != Some(value) || value.is_null());
        let own = self.branches.entry(branch.to_owned()).or_default();
        *own = Bundle {
            secrets: secrets.or(own.secrets.take()),
            ..Bundle::of(site)?
        };
        Ok(self)
    }

    fn of(items: Items) -> serde_json::Result<Bundle> {
        serde_json::from_value(tree_of(items))
    }

    fn encrypted_secrets(&self, branch: Option<&str>) -> Option<&str> {
        let own = branch.and_then(|name| self.branches.get(name)?.secrets.as_deref());
        own.or(self.secrets.as_deref())
    }

    fn own_tree(&self) -> Value {
        let mut tree = tree_of(self.own_items());
        if let Some(encrypted) = &self.secrets {
            tree[SECRETS] = json!(encrypted);
        }
        tree
    }

    fn own_items(&self) -> Items {
        let (mut items, mut sections) = (Items::new(), json!(self));
        sections["branches"].take();
        for (section, named) in sections.as_object().into_iter().flatten() {
            for (name, value) in named.as_object().into_iter().flatten() {
                let value = without_empty_fields(section, value.clone());
                items.insert((section.clone(), name.clone()), value);
            }
        }
        items
    }
}
