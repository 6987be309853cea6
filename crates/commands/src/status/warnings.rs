//! Gaps in how staff are reached and what callers are told, which can be seen in the settings before anything is lost in them.

use serde::Serialize;

use tipring_daemon::can_ring;
use tipring_runner::{Settings, StaffSettings};
use tipring_signal::Country;
use tipring_site::{ON_CALL, OPERATOR, Site, dialable};
use tipring_store::{Service, Store, StoreError};

/// Where a gap is mended.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WarningTopic {
    Staff,
    Connections,
    Directory,
    Country,
}

/// Its text ends with its remedy, in words that suit both a page and a shell.
#[derive(Serialize)]
pub struct SetupWarning {
    pub about: WarningTopic,
    pub text: String,
    /// A way that the site has asked for cannot work.
    pub is_fault: bool,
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
    let untold = match own.trim() {
        "" => "a caller in danger is told no emergency number, and ",
        _ => "",
    };
    (site.country == Country::Unset).then(|| SetupWarning {
        about: WarningTopic::Country,
        text: format!(
            "the site has no country, so {untold}phone numbers, dates and tones are taken to be North American; choose its country (line.country)"
        ),
        is_fault: false,
    })
}

/// A SIP line whose login is missing still counts as ready, though it can neither be called nor ring anyone.
fn sip_login_warnings(store: &Store, settings: &Settings) -> Result<Vec<SetupWarning>, StoreError> {
    let (sip, mut logins) = (&settings.sip, store.connections()?);
    logins.retain(|it| matches!(it.service, Service::Login { .. }));
    let own = sip.login.iter().filter(|_| sip.server.is_some());
    let own = own.map(|name| (name, "tipring cannot log in to the SIP server", "sip.login"));
    let gateways =
        (sip.gateways.iter()).map(|name| (name, "a gateway cannot log in", "sip.gateways"));
    let missing =
        (own.chain(gateways)).filter(|(name, ..)| logins.iter().all(|it| it.name != **name));
    Ok(Vec::from_iter(missing.map(|(name, loss, key)| {
        SetupWarning {
            about: WarningTopic::Connections,
            text: format!(
                "{loss}, as there is no login connection named {name}; add it, or correct {key}"
            ),
            is_fault: true,
        }
    })))
}

fn notice_warnings(staff: &StaffSettings, mail: &[String], lines: &[String]) -> Vec<SetupWarning> {
    let mut warnings = Vec::new();
    let mut warn = |about, is_fault, text: String| {
        warnings.push(SetupWarning {
            about,
            text,
            is_fault,
        })
    };
    match &staff.via {
        Some(via) if !mail.contains(via) => warn(
            WarningTopic::Staff,
            true,
            format!(
                "no mail reaches staff, as there is no email connection named {via}; choose another mail server for staff (staff.via), or add that one"
            ),
        ),
        None if mail.is_empty() && staff.email.is_some() => warn(
            WarningTopic::Connections,
            true,
            "no mail reaches staff, as there is no email connection; add one".to_owned(),
        ),
        _ => {}
    }
    let keys = staff.extension.as_deref().and_then(|it| dialable(it).ok());
    if let Some(keys) = keys
        && !lines.is_empty()
        && !lines.iter().any(|line| can_ring(line, &keys))
    {
        let text = format!(
            "a cellular line cannot ring extension {keys}; give the desk's whole number instead (staff.extension)"
        );
        warn(WarningTopic::Staff, true, text);
    }
    if staff.email.is_none() && staff.extension.is_none() {
        let text = "the desk is told of messages and alarms only on the console; give it an email address or an extension to ring (staff.email, staff.extension)";
        warn(WarningTopic::Staff, false, text.to_owned());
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
    roles.into_iter().filter_map(|(role, unfilled, title, loss)| {
        let text = match site.directory.find(role) {
            Some(person) if person.phone().is_some() => return None,
            Some(person) => format!(
                "no extension or number is known for {}, {title}, so {loss}; add one in the directory",
                person.name
            ),
            None => format!("{unfilled}, so {loss}; give somebody the role {role} in the directory"),
        };
        Some(SetupWarning {
            about: WarningTopic::Directory,
            text,
            is_fault: false,
        })
    })
}

/// For a command that has changed how staff are told: a line for each way that now cannot work.
pub fn faults(store: &Store) -> anyhow::Result<Vec<String>> {
    let faults = all(store, &Settings::load(store)?)?.into_iter();
    Ok(faults.filter(|it| it.is_fault).map(|it| it.text).collect())
}
