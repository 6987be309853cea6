//! Checks a connection's options and its secret before it is saved, with no network.

use super::{ConnectError, http, invalid, invalid_field, mail, sms, urls};
use tipring_store::{Auth, Secret, Service};

/// What the secret of a connection is, if it has one.
pub fn secret_name(service: &Service) -> Option<&'static str> {
    let of = |auth: &Auth| match auth {
        Auth { user: Some(_), .. } => Some("password"),
        auth => (*auth != Auth::default()).then_some("token or key"),
    };
    match service {
        Service::Email(smtp) => smtp.user.as_ref().map(|_| "password"),
        Service::Login { .. } => Some("password"),
        Service::Twilio { .. } => Some("auth token"),
        Service::Slack | Service::Teams | Service::Webhook => Some("webhook address"),
        Service::Http { auth, .. } => of(auth),
        Service::Sms(gateway) => of(&gateway.auth).or(sms::reads_secret(gateway).then_some("key")),
        Service::Mcp(server) => of(&server.auth).or(server.secret_env.as_ref().map(|_| "secret")),
    }
}

/// Finds the faults in a connection's options that need no network.
pub fn check_service(service: &Service) -> Result<(), ConnectError> {
    let check = |url: &str, auth: &Auth, may_have_query: bool| {
        let url = urls::parse(url)?;
        if url.password().is_some() || !url.username().is_empty() {
            return Err(invalid_field(
                "url",
                "give the user by itself, and not in the address",
                "give the user with --user, and not in the address",
            ));
        }
        if !may_have_query && (url.query().is_some() || url.fragment().is_some()) {
            return Err(invalid_field(
                "url",
                "a base address has no `?` or `#`; for a key in the query, name its parameter",
                "a base address has no `?` or `#`; for a key in the query, use --query NAME",
            ));
        }
        http::credential(auth, &Secret::default()).map(drop)
    };
    match service {
        Service::Email(smtp) => mail::check(smtp),
        Service::Twilio { url, .. } => check(url, &Auth::default(), false),
        Service::Sms(gateway) => check(&sms::check(gateway)?, &gateway.auth, true),
        Service::Http { url, auth } => check(url, auth, false),
        Service::Mcp(server) => {
            (server.url.iter()).try_for_each(|url| check(url, &server.auth, true))
        }
        Service::Slack | Service::Teams | Service::Webhook | Service::Login { .. } => Ok(()),
    }
}

/// Whether a secret has the form that its service needs.
pub fn check_secret(service: &Service, secret: &Secret) -> Result<(), ConnectError> {
    let name = secret_name(service).unwrap_or("secret");
    if secret.0.is_empty() || secret.0.contains(char::is_control) {
        return Err(invalid(format!(
            "the {name} must be one line, and not empty"
        )));
    }
    match service {
        Service::Slack | Service::Teams | Service::Webhook => urls::parse(&secret.0)
            .map(drop)
            .map_err(|_| invalid(format!("the {name} must be whole, as in https://host/path"))),
        _ => Ok(()),
    }
}
