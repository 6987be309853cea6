//! A call's variables, the taint that says where each value came from, and their masked snapshots.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{BitOr, BitOrAssign, Deref};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};
use tipring_site::Site;

/// What stands in for a secret wherever one would be shown.
pub const MASK: &str = "****";

/// Names such as `caller.number` live under these roots.
pub(super) const ROOTS: [&str; 5] = ["caller", "call", "site", "contact", "flow"];

/// What a value inherits from everything that went into it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Taint {
    pub secret: bool,
    /// The caller chose it, so it must stay text and proves nothing about the site.
    pub caller: bool,
    /// It came from a reply or a table, so the flow's author did not write it.
    pub outside: bool,
}

impl Taint {
    pub const CALLER: Taint = Taint {
        secret: false,
        caller: true,
        outside: false,
    };
    pub const OUTSIDE: Taint = Taint {
        secret: false,
        caller: false,
        outside: true,
    };
}

impl BitOr for Taint {
    type Output = Taint;

    fn bitor(self, other: Taint) -> Taint {
        Taint {
            secret: self.secret || other.secret,
            caller: self.caller || other.caller,
            outside: self.outside || other.outside,
        }
    }
}

impl BitOrAssign for Taint {
    fn bitor_assign(&mut self, other: Taint) {
        *self = *self | other;
    }
}

/// One value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Var {
    pub value: Value,
    pub taint: Taint,
}

impl Var {
    pub fn new(value: impl Into<Value>, taint: Taint) -> Var {
        Var {
            value: value.into(),
            taint,
        }
    }

    /// The value as it may be logged.
    pub fn shown(&self) -> Value {
        match &self.value {
            _ if self.taint.secret => MASK.into(),
            Value::Bool(truth) => truth.to_string().into(),
            value => value.clone(),
        }
    }
}

/// A value as a person would write it. What is unset is empty.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Variables by name. A clone is cheap, since they are copied only on a write.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vars {
    named: Arc<Named>,
    /// The original of each value from outside in which a secret was masked.
    originals: Named,
}

type Named = BTreeMap<String, Arc<Var>>;

impl Vars {
    /// The variables that are the same on every call to a site.
    pub(crate) fn of_site(site: &Site) -> Vars {
        let mut vars = Vars::default();
        vars.set_plain("site.name", site.name.clone());
        vars.set_plain("site.country", site.country.code());
        vars
    }

    /// Null unsets.
    pub fn set(&mut self, name: &str, var: Var) {
        self.originals.remove(name);
        let map = Arc::make_mut(&mut self.named);
        match var.value {
            Value::Null => map.remove(name),
            _ => map.insert(name.to_owned(), Arc::new(var)),
        };
    }

    /// Sets a value of tipring's own or the site's, which has no taint.
    pub(crate) fn set_plain(&mut self, name: &str, value: impl Into<Value>) {
        self.set(name, Var::new(value, Taint::default()));
    }

    pub(crate) fn set_from_caller(&mut self, name: &str, value: impl Into<Value>) {
        self.set(name, Var::new(value, Taint::CALLER));
    }

    pub fn unset(&mut self, name: &str) {
        self.set(name, Var::default());
    }

    pub(super) fn unset_under(&mut self, prefix: &str) {
        Arc::make_mut(&mut self.named).retain(|name, _| !name.starts_with(prefix));
    }

    /// Keeps, for conditions alone, the original of a value that was set with a secret masked.
    pub(super) fn keep_for_conditions(&mut self, name: String, original: Var) {
        if self.get(&name).is_some_and(|var| *var != original) {
            self.originals.insert(name, Arc::new(original));
        }
    }

    pub(super) fn for_conditions(&self) -> Vars {
        let mut vars = self.clone();
        for (name, original) in &self.originals {
            vars.set(name, Var::clone(original));
        }
        vars
    }

    pub fn get(&self, name: &str) -> Option<&Var> {
        self.named.get(name).map(Arc::as_ref)
    }

    /// A variable as text, unless it is secret.
    pub(crate) fn public_text(&self, name: &str) -> Option<String> {
        let var = self.get(name).filter(|var| !var.taint.secret)?;
        Some(text_of(&var.value))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Var)> {
        self.named.iter().map(|(name, var)| (&name[..], &**var))
    }

    /// The names directly under a prefix such as `caller.`, or the plain names for `""`.
    pub(super) fn names_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.named
            .keys()
            .filter_map(move |name| name.strip_prefix(prefix).filter(|rest| !rest.contains('.')))
    }

    pub(crate) fn snapshot(&self) -> VarsSnapshot {
        let (vars, shown) = (self.clone(), OnceLock::new());
        VarsSnapshot { vars, shown }
    }

    /// The flow's own variables, with secrets masked.
    fn shown(&self) -> Map<String, Value> {
        let built_in = ["caller.", "call.", "site."];
        self.iter()
            .filter(|(name, _)| !built_in.iter().any(|root| name.starts_with(root)))
            .map(|(name, var)| (name.to_owned(), var.shown()))
            .collect()
    }
}

/// A read-only copy of the variables at one step of a walk, for the call's record.
/// It reads and serialises as a map of the flow's own variables, with secrets masked.
#[derive(Clone, Default)]
pub struct VarsSnapshot {
    vars: Vars,
    /// Made when it is first read, since most snapshots never are.
    shown: OnceLock<Arc<Map<String, Value>>>,
}

impl VarsSnapshot {
    pub(crate) fn unmasked(&self) -> &Vars {
        &self.vars
    }
}

impl Deref for VarsSnapshot {
    type Target = Map<String, Value>;

    fn deref(&self) -> &Map<String, Value> {
        self.shown.get_or_init(|| self.vars.shown().into())
    }
}

impl fmt::Debug for VarsSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.deref().fmt(f)
    }
}

impl Serialize for VarsSnapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.deref().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for VarsSnapshot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let shown = Arc::new(Map::deserialize(deserializer)?).into();
        let vars = Vars::default();
        Ok(VarsSnapshot { vars, shown })
    }
}

/// Drops the optional `vars.` or `variables.` from a path.
pub(super) fn strip_vars_prefix(path: &str) -> &str {
    path.strip_prefix("vars.")
        .or_else(|| path.strip_prefix("variables."))
        .unwrap_or(path)
}
