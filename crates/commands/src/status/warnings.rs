//! Warnings about a site's setup, such as no way to reach staff or no operator, found before a call is lost to them.

use schemars::JsonSchema;
use serde::Serialize;
use tipring_daemon::can_ring;
use tipring_runner::{Settings, StaffSettings};
use tipring_signal::Country;
use tipring_site::{ON_CALL, OPERATOR, Site, dialable};
use tipring_store::{Service, Store, StoreError};

/// Where the cause of a warning is fixed.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WarningTopic {
    Staff,
    Connections,
    Directory,
    Country,
}

#[derive(Serialize, JsonSchema)]
pub struct SetupWarning {
    pub about: WarningTopic,
    /// Ends with the remedy, in words that suit both a page and a shell.
    pub text: String,
    /// Something that the site has set up cannot work. Otherwise, something is only not set up.
    pub is_fault: bool,
}

/// A warning of something that is set up, and cannot work.
fn fault(about: WarningTopic, text: impl Into<String>) -> SetupWarning {
    SetupWarning {
        is_fault: true,
        ..missing(about, text)
    }
}

/// A warning of something that is not set up.
fn missing(about: WarningTopic, text: impl Into<String>) -> SetupWarning {
    SetupWarning {
        about,
        text: text.into(),
        is_fault: false,
    }
}

pub fn all(store: &Store, settings: &Settings) -> Result<Vec<SetupWarning>, StoreError> {
    let mut warnings =
        notice_warnings(&settings.staff, &store.mail_connections()?, &store.lines()?);
    warnings.extend(sip_login_warnings(store, settings)?);
    warnings.extend(role_warnings(&settings.site));
    warnings.extend(country_warning(&settings.site));
    Ok(warnings)
}

fn country_warning(site: &Site) -> Option<SetupWarning> {
    let own = site.emergency_instruction.as_deref().unwrap_or_default();
    let no_emergency_number = match own.trim() {
        "" => "a caller in danger is told no emergency number, and ",
        _ => "",
    };
    let text = format!(
        "the site has no country, so {no_emergency_number}phone numbers, dates and tones are taken to be North American; choose its country (line.country)"
    );
    (site.country == Country::Unset).then(|| missing(WarningTopic::Country, text))
}

/// A SIP line whose login is missing still counts as ready, though it can neither be called nor ring anyone.
fn sip_login_warnings(store: &Store, settings: &Settings) -> Result<Vec<SetupWarning>, StoreError> {
    let (sip, mut logins) = (&settings.sip, store.connections()?);
    logins.retain(|it| matches!(it.service, Service::Login { .. }));
    let own = sip.login.iter().filter(|_| sip.server.is_some());
    let own = own.map(|name| (name, "tipring cannot log in to the SIP server", "sip.login"));
    let gateways =
        (sip.gateways.iter()).map(|name| (name, "a gateway cannot log in", "sip.gateways"));
    let unknown =
        (own.chain(gateways)).filter(|(name, ..)| logins.iter().all(|it| it.name != **name));
    Ok(Vec::from_iter(unknown.map(|(name, consequence, key)| {
        let text = format!(
            "{consequence}, as there is no login connection named {name}; add it, or correct {key}"
        );
        fault(WarningTopic::Connections, text)
    })))
}

fn notice_warnings(staff: &StaffSettings, mail: &[String], lines: &[String]) -> Vec<SetupWarning> {
    let mut warnings = Vec::new();
    if let Some(via) = staff.via.as_ref().filter(|via| !mail.contains(via)) {
        let text = format!(
            "no mail reaches staff, as there is no email connection named {via}; choose another mail server for staff (staff.via), or add that one"
        );
        warnings.push(fault(WarningTopic::Staff, text));
    } else if mail.is_empty() && staff.email.is_some() {
        let text = "no mail reaches staff, as there is no email connection; add one";
        warnings.push(fault(WarningTopic::Connections, text));
    }
    if let Some(Ok(keys)) = staff.extension.as_deref().map(dialable)
        && !lines.is_empty()
        && !lines.iter().any(|line| can_ring(line, &keys))
    {
        let text = format!(
            "a cellular line cannot ring extension {keys}; give the desk's whole number instead (staff.extension)"
        );
        warnings.push(fault(WarningTopic::Staff, text));
    }
    if staff.email.is_none() && staff.extension.is_none() {
        let text = "the desk is told of messages and alarms only on the console; give it an email address or an extension to ring (staff.email, staff.extension)";
        warnings.push(missing(WarningTopic::Staff, text));
    }
    warnings
}

fn role_warnings(site: &Site) -> impl Iterator<Item = SetupWarning> {
    let roles = [
        (
            OPERATOR,
            "there is no operator",
            "the operator",
            "a caller who presses 0 reaches nobody",
        ),
        (
            ON_CALL,
            "nobody is on call",
            "who is on call",
            "no urgent caller is put straight through",
        ),
    ];
    roles.into_iter().filter_map(|(role, unfilled, title, consequence)| {
        let text = match site.directory.find(role) {
            Some(person) if person.phone().is_some() => return None,
            Some(person) => format!(
                "no extension or number is known for {}, {title}, so {consequence}; add one in the directory",
                person.name
            ),
            None => format!("{unfilled}, so {consequence}; give somebody the role {role} in the directory"),
        };
        Some(missing(WarningTopic::Directory, text))
    })
}

/// The text of each warning that is a fault, for a command that has changed settings or connections to print.
pub fn faults(store: &Store) -> anyhow::Result<Vec<String>> {
    let faults = all(store, &Settings::load(store)?)?.into_iter();
    Ok(faults.filter(|it| it.is_fault).map(|it| it.text).collect())
}
