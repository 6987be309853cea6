//! The web console and the JSON API: a thin front on the commands.

mod api;
mod api_error;
mod assets;
mod auth;
mod certificate;
mod command;
mod guard;
mod listener;
mod monitor;
mod sessions;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use super::{Authenticator, CommandRunner};
pub(super) use command::Command;
use listener::{LimitedListener, Peer};
use sessions::Sessions;
use tipring_runner::{Services, WebSettings};
use tipring_store::Store;

const ALARM: &str = "web console";
const REOPEN_PAUSE: Duration = Duration::from_secs(5);
const MAX_CONCURRENT_COMMANDS: usize = 8;
/// For what a stranger may send.
const MAX_FORM_BYTES: usize = 4 << 10;

/// What every request shares.
struct Server {
    daemon: CommandRunner,
    authenticator: Authenticator,
    sessions: Sessions,
    command_slots: Semaphore,
}

impl Server {
    fn services(&self) -> Services {
        self.daemon.control.services().borrow().clone()
    }

    fn store(&self) -> Store {
        self.services().store
    }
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
    fn of(desk: &CommandRunner, given: Option<SocketAddr>) -> Option<ListenConfig> {
        let WebSettings { port, lan, .. } = desk.control.services().borrow().settings.web;
        let host = match lan {
            true => Ipv4Addr::UNSPECIFIED,
            false => Ipv4Addr::LOCALHOST,
        };
        let address = given.or(port.map(|port| (host, port).into()))?;
        let is_secure = lan || !address.ip().is_loopback();
        Some(ListenConfig {
            address,
            is_secure,
            own_pem: certificate::own(&desk.data).filter(|_| is_secure),
        })
    }
}

/// Serves at `given`, or wherever the settings say from one moment to the next. No failure here reaches the phone.
pub(super) async fn serve(daemon: CommandRunner, given: Option<SocketAddr>) {
    let mut services = daemon.control.services();
    let web = Arc::new(Server {
        daemon,
        authenticator: Authenticator::default(),
        sessions: Sessions::default(),
        command_slots: Semaphore::new(MAX_CONCURRENT_COMMANDS),
    });
    loop {
        let place = ListenConfig::of(&web.daemon, given);
        let moved = async {
            while ListenConfig::of(&web.daemon, given) == place {
                services.changed().await.ok()?;
            }
            Some(())
        };
        tokio::select! {
            moved = moved => if moved.is_none() { return },
            () = keep_listening(&web, place.as_ref()) => {}
        }
    }
}

async fn keep_listening(web: &Arc<Server>, place: Option<&ListenConfig>) {
    let Some(place) = place else {
        web.services().clear_alarm(ALARM);
        return std::future::pending().await;
    };
    while let Err(error) = listen(web, place).await {
        let text = format!("the web console is not available: {error:#}");
        web.services().raise_alarm(ALARM, text);
        tokio::time::sleep(REOPEN_PAUSE).await;
    }
}

async fn listen(web: &Arc<Server>, place: &ListenConfig) -> anyhow::Result<()> {
    let socket = TcpListener::bind(place.address).await.with_context(|| {
        format!(
            "cannot listen on {}; choose another port with `web.port` or --web",
            place.address
        )
    })?;
    let (address, data) = (socket.local_addr()?, web.daemon.data.clone());
    let tls = if place.is_secure {
        let load = move || certificate::Certificate::of_site(&data);
        let certificate = tokio::task::spawn_blocking(load).await??;
        tracing::info!(
            "the web console is at https://{address}, with the certificate {}",
            certificate.fingerprint()?
        );
        Some(certificate.acceptor()?)
    } else {
        tracing::info!("the web console is at http://{address}");
        None
    };
    web.services().clear_alarm(ALARM);
    let routes = Router::new()
        .route("/health", get(monitor::health))
        .route("/metrics", get(monitor::metrics))
        .route("/api/run", post(api::run))
        .route(
            "/api/session",
            get(auth::current_user)
                .post(auth::log_in)
                .delete(auth::log_out),
        )
        .route("/api/password", post(auth::change_password))
        .route("/api/first-admin", post(auth::first_admin))
        .fallback(assets::get)
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .layer(middleware::from_fn_with_state(web.clone(), guard::check))
        .with_state(web.clone());
    // axum hands on a listener's own kind of address only through `tap_io`.
    let doorway = LimitedListener::new(socket, tls).tap_io(|_| {});
    Ok(axum::serve(
        doorway,
        routes.into_make_service_with_connect_info::<Peer>(),
    )
    .await?)
}
