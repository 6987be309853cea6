//! The site's settings, named as `group.name`: their defaults, loading, and the checks on a change.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use tipring_flow::yaml;
use tipring_language::Lexicon;
use tipring_line::LineSettings;
use tipring_line::sip::SipSettings;
use tipring_models::ModelChoice;
use tipring_signal::Country;
use tipring_site::{Site, dialable};
use tipring_store::{Retention, Store, StoreError};

/// Everything that `tipring settings` can change.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub site: Arc<Site>,
    pub line: LineSettings,
    pub sip: SipSettings,
    pub models: ModelChoice,
    pub staff: StaffSettings,
    pub keep: Retention,
    pub web: WebSettings,
    pub console: ConsoleSettings,
}

/// How staff learn of messages and alarms.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StaffSettings {
    /// The front desk's address, for notices whose person has no address, or that are for nobody.
    pub email: Option<String>,
    /// The email connection. By default, the first.
    pub via: Option<String>,
    /// Mail holds none of a caller's words, name or number.
    pub bare: bool,
    /// The front desk's extension. Without it, somebody is rung only for what is urgent, or when mail fails.
    pub extension: Option<String>,
}

impl StaffSettings {
    fn check(&self) -> Result<(), String> {
        if let Some(email) = &self.email
            && email.parse::<lettre::Address>().is_err()
        {
            return Err(format!("`{email}` is not an email address"));
        }
        let keys = self.extension.as_deref().map(dialable).transpose();
        keys.map(drop).map_err(|error| error.to_string())
    }
}

/// The serial console.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct ConsoleSettings {
    /// A visitor who types nothing for this long is logged out.
    pub idle_s: u32,
}

impl Default for ConsoleSettings {
    fn default() -> Self {
        Self { idle_s: 600 }
    }
}

/// Where the web console listens.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WebSettings {
    /// With none, there is no console.
    pub port: Option<u16>,
    /// Other computers can reach it, over TLS.
    pub lan: bool,
    /// What it is called in the site's DNS, besides the box's own name.
    pub names: Vec<String>,
}

/// Why a setting cannot be read or changed.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("there is no setting `{key}`; did you mean `{near}`?")]
    Unknown { key: String, near: String },
    #[error("{key}: {cause}")]
    Value { key: String, cause: String },
    #[error("a stored setting cannot be read ({0}); change it with `tipring settings set`")]
    Stored(#[from] serde_json::Error),
}

fn pointer(key: &str) -> String {
    format!("/{}", key.replace('.', "/"))
}

/// The defaults, with what is stored laid over them.
fn stored(store: &Store) -> Result<Value, SettingsError> {
    let mut tree = serde_json::to_value(Settings::default())?;
    for (key, value) in store.settings()? {
        if let Some(slot) = tree.pointer_mut(&pointer(&key)) {
            *slot = value;
        }
    }
    if tree["site"]["calling_code"].is_null() {
        tree["site"]["calling_code"] = store.country()?.calling_code().into();
    }
    Ok(tree)
}

/// Stores a setting. A change of country clears the calling code, which would overrule it.
fn put(store: &Store, key: &str, value: Option<&Value>) -> Result<(), StoreError> {
    if key == "line.country" && serde_json::Map::from_iter(store.settings()?).get(key) != value {
        store.set_setting("site.calling_code", None)?;
    }
    store.set_setting(key, value)
}

/// The setting's value for pronunciations that are written a line each, or as a map.
fn lexicon(text: &str) -> Result<Value, String> {
    let map: IndexMap<String, String>;
    let entries = match text.starts_with('{') {
        true => {
            map = yaml::from_str(text).map_err(|error| error.message)?;
            Vec::from_iter(map.iter().map(|(written, said)| (&**written, &**said)))
        }
        false => Lexicon::read_lines(text)?,
    };
    Lexicon::check(entries.iter().copied())?;
    Ok(Value::from_iter(entries))
}

impl Settings {
    pub fn load(store: &Store) -> Result<Settings, SettingsError> {
        let mut settings: Settings = serde_json::from_value(stored(store)?)?;
        let site = Arc::make_mut(&mut settings.site);
        site.country = store.country()?;
        if settings.line.country == Country::Unset {
            settings.line.country = site.country;
        }
        site.lexicon.day_first = !site.country.is_month_first();
        site.lexicon.says_hash = site.country.calling_code().is_some_and(|code| code != 1);
        site.directory = store.directory()?;
        (site.holidays, site.overridden) = (Arc::new(store.holidays()?), store.hours_override()?);
        site.greetings = store.greetings()?;
        site.callers = store.listed_callers()?.into();
        Ok(settings)
    }

    /// Every key with its value.
    pub fn list(store: &Store) -> Result<Vec<(String, Value)>, SettingsError> {
        let tree = stored(store)?;
        let entries = |value: &Value| value.as_object().cloned().unwrap_or_default();
        let mut list = Vec::new();
        for (group, names) in entries(&tree) {
            let with_key = |(name, value)| (format!("{group}.{name}"), value);
            list.extend(entries(&names).into_iter().map(with_key));
        }
        Ok(list)
    }

    /// Checks and stores one setting, or with `None` restores its default. A list or map is written as YAML.
    pub fn change(store: &Store, key: &str, text: Option<&str>) -> Result<(), SettingsError> {
        let known = Settings::list(store)?;
        if !known.iter().any(|(known, _)| known == key) {
            let near =
                yaml::nearest(key, known.iter().map(|(key, _)| key.as_str())).unwrap_or_default();
            return Err(SettingsError::Unknown {
                key: key.to_owned(),
                near: near.to_owned(),
            });
        }
        let Some(text) = text else {
            return Ok(put(store, key, None)?);
        };
        let bad = |cause: String| SettingsError::Value {
            key: key.to_owned(),
            cause,
        };
        let (group, name) = key.split_once('.').unwrap_or_default();
        let is_list = (known.iter()).any(|(known, value)| known == key && value.is_array());
        let written = match text {
            _ if key == "site.lexicon" => lexicon(text).map_err(bad)?.to_string(),
            _ if text.starts_with(['[', '{']) => text.to_owned(),
            file if group == "models" && name != "hearing" => {
                let found =
                    std::fs::canonicalize(file).map_err(|cause| bad(format!("{file}: {cause}")))?;
                serde_json::to_string(&found)?
            }
            lines if is_list && lines.contains('\n') => {
                Value::from_iter(lines.lines().map(str::trim).filter(|line| !line.is_empty()))
                    .to_string()
            }
            _ => Value::from(text).to_string(),
        };
        if name.ends_with("_phrases") {
            let phrases: Vec<String> =
                yaml::from_str(&written).map_err(|error| bad(error.message))?;
            phrases
                .iter()
                .try_for_each(|phrase| Site::check_phrase(phrase))
                .map_err(bad)?;
        }
        let alone: Settings = yaml::from_str(&format!("{{{group}: {{{name}: {written}}}}}"))
            .map_err(|error| bad(error.message))?;
        alone.check().map_err(bad)?;
        let tree = serde_json::to_value(alone)?;
        Ok(put(store, key, tree.pointer(&pointer(key)))?)
    }

    fn check(&self) -> Result<(), String> {
        let within = |value: u64, least, most| {
            if (least..=most).contains(&value) {
                Ok(())
            } else {
                Err(format!("must be from {least} to {most}"))
            }
        };
        self.site.check()?;
        let is_list = |name: &&String| name.contains([' ', ',', ';', '/']);
        if let Some(name) = self.web.names.iter().find(is_list) {
            return Err(format!(
                "`{name}` is not one name, such as `phone.example.org`; put each on a line of its own"
            ));
        }
        self.sip.check()?;
        within(self.console.idle_s.into(), 5, 86_400)?;
        self.staff.check()?;
        self.keep.check()?;
        within(self.web.port.unwrap_or(1).into(), 1, 65_535)?;
        within(self.line.rings.into(), 1, 20)?;
        within(self.site.rings_when_closed.unwrap_or(1).into(), 1, 20)?;
        within(self.line.flash_ms, 50, 1_250)?;
        match self.site.calling_code {
            Some(code) if Country::with_calling_code(code).is_none() => {
                Err(format!("no country has the calling code {code}"))
            }
            _ => Ok(()),
        }
    }
}
