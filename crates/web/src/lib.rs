//! The HTTP server for the web console and the JSON API. It only runs commands, and serves the pages in `web/`.

mod api;
mod api_error;
mod assets;
mod auth;
mod capture;
mod guard;
mod listener;
mod monitor;
mod sessions;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::extract::DefaultBodyLimit;
use axum::routing::{delete, get, post};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use listener::{LimitedListener, Peer};
use sessions::Sessions;
use tipring_commands::RunningSite;
use tipring_commands::login::Authenticator;
use tipring_commands::web_console::certificate::{self, Certificate};
use tipring_runner::WebSettings;

const ALARM: &str = "web console";
const REOPEN_PAUSE: Duration = Duration::from_secs(5);
const MAX_CONCURRENT_COMMANDS: usize = 8;
/// The limit for a request that needs no log-in.
const MAX_FORM_BYTES: usize = 4 << 10;

/// What every request shares.
struct Server {
    site: RunningSite,
    authenticator: Authenticator,
    sessions: Sessions,
    command_slots: Arc<Semaphore>,
}

/// Where the console listens.
#[derive(Clone, PartialEq)]
struct ListenConfig {
    address: SocketAddr,
    is_secure: bool,
    /// The site's own certificate, if it has one.
    own_pem: Option<Vec<u8>>,
}

impl ListenConfig {
    fn of(site: &RunningSite, given: Option<SocketAddr>) -> Option<ListenConfig> {
        let WebSettings { port, lan, .. } = site.services().settings.web;
        let host = match lan {
            true => Ipv4Addr::UNSPECIFIED,
            false => Ipv4Addr::LOCALHOST,
        };
        let address = given.or(port.map(|port| (host, port).into()))?;
        let is_secure = lan || !address.ip().is_loopback();
        Some(ListenConfig {
            address,
            is_secure,
            own_pem: certificate::own(&site.folder).filter(|_| is_secure),
        })
    }
}

/// Serves at `given`, or wherever the settings say from one moment to the next. No failure here reaches the phone.
pub async fn serve(site: RunningSite, given: Option<SocketAddr>) {
    let mut services = site.daemon.services();
    let server = Arc::new(Server {
        site,
        authenticator: Authenticator::default(),
        sessions: Sessions::default(),
        command_slots: Semaphore::new(MAX_CONCURRENT_COMMANDS).into(),
    });
    loop {
        let config = ListenConfig::of(&server.site, given);
        let changed = async {
            while ListenConfig::of(&server.site, given) == config {
                services.changed().await.ok()?;
            }
            Some(())
        };
        tokio::select! {
            changed = changed => if changed.is_none() { return },
            () = keep_listening(&server, config.as_ref()) => {}
        }
    }
}

async fn keep_listening(server: &Arc<Server>, config: Option<&ListenConfig>) {
    let Some(config) = config else {
        server.site.services().clear_alarm(ALARM);
        return std::future::pending().await;
    };
    while let Err(error) = listen(server, config).await {
        let text = format!("the web console is not available: {error:#}");
        server.site.services().raise_alarm(ALARM, text);
        tokio::time::sleep(REOPEN_PAUSE).await;
    }
}

async fn listen(server: &Arc<Server>, config: &ListenConfig) -> anyhow::Result<()> {
    let (address, advice) = (
        config.address,
        "choose another port with `web.port` or --web",
    );
    let socket = TcpListener::bind(address).await;
    let socket = socket.with_context(|| format!("cannot listen on {address}; {advice}"))?;
    let (address, data) = (socket.local_addr()?, server.site.folder.clone());
    let tls = if config.is_secure {
        let load = move || Certificate::of_site(&data);
        let certificate = tokio::task::spawn_blocking(load).await??;
        let fingerprint = certificate.fingerprint()?;
        tracing::info!(
            "the web console is at https://{address}, with the certificate {fingerprint}"
        );
        Some(certificate.acceptor()?)
    } else {
        tracing::info!("the web console is at http://{address}");
        None
    };
    server.site.services().clear_alarm(ALARM);
    let routes = Router::new()
        .route("/health", get(monitor::health))
        .route("/metrics", get(monitor::metrics))
        .route("/api/run", post(api::command_line))
        .route("/api/command", post(api::typed_request))
        .route("/api/session", get(auth::current_user).post(auth::log_in))
        .route("/api/session", delete(auth::log_out))
        .route("/api/password", post(auth::change_password))
        .route("/api/first-admin", post(auth::first_admin))
        .fallback(assets::get)
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .layer(middleware::from_fn_with_state(server.clone(), guard::check))
        .with_state(server.clone());
    // axum hands on a listener's own kind of address only through `tap_io`.
    let listener = LimitedListener::new(socket, tls).tap_io(|_| {});
    let service = routes.into_make_service_with_connect_info::<Peer>();
    Ok(axum::serve(listener, service).await?)
}
