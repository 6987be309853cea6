//! The web console and the JSON API: a thin front on the commands.

mod api;
mod assets;
mod certificate;
mod command;
mod failure;
mod guard;
mod listener;
mod monitor;
mod sessions;
mod visit;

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

use super::{Desk, Gate};
pub(super) use command::Command;
use listener::{Doorway, Peer};
use sessions::Sessions;
use tipring_runner::{Office, WebSettings};
use tipring_store::Store;

const ALARM: &str = "web console";
const REOPEN_PAUSE: Duration = Duration::from_secs(5);
const COMMANDS_AT_ONCE: usize = 8;
/// For what a stranger may send.
const MAX_FORM_BYTES: usize = 4 << 10;

/// What every request shares.
struct Web {
    desk: Desk,
    gate: Gate,
    sessions: Sessions,
    turns: Semaphore,
}

impl Web {
    fn office(&self) -> Office {
        self.desk.control.office().borrow().clone()
    }

    fn store(&self) -> Store {
        self.office().store
    }
}

/// Where the console listens.
#[derive(Clone, PartialEq)]
struct Place {
    address: SocketAddr,
    is_secure: bool,
    /// The site's own certificate, if it has one.
    own_pem: Option<Vec<u8>>,
}

impl Place {
    fn of(desk: &Desk, given: Option<SocketAddr>) -> Option<Place> {
        let WebSettings { port, lan, .. } = desk.control.office().borrow().settings.web;
        let host = match lan {
            true => Ipv4Addr::UNSPECIFIED,
            false => Ipv4Addr::LOCALHOST,
        };
        let address = given.or(port.map(|port| (host, port).into()))?;
        let is_secure = lan || !address.ip().is_loopback();
        Some(Place {
            address,
            is_secure,
            own_pem: certificate::own(&desk.data).filter(|_| is_secure),
        })
    }
}

/// Serves at `given`, or wherever the settings say from one moment to the next. No failure here reaches the phone.
pub(super) async fn serve(desk: Desk, given: Option<SocketAddr>) {
    let mut office = desk.control.office();
    let web = Arc::new(Web {
        desk,
        gate: Gate::default(),
        sessions: Sessions::default(),
        turns: Semaphore::new(COMMANDS_AT_ONCE),
    });
    loop {
        let place = Place::of(&web.desk, given);
        let moved = async {
            while Place::of(&web.desk, given) == place {
                office.changed().await.ok()?;
            }
            Some(())
        };
        tokio::select! {
            moved = moved => if moved.is_none() { return },
            () = keep_open(&web, place.as_ref()) => {}
        }
    }
}

async fn keep_open(web: &Arc<Web>, place: Option<&Place>) {
    let Some(place) = place else {
        web.office().all_clear(ALARM);
        return std::future::pending().await;
    };
    while let Err(error) = open(web, place).await {
        let text = format!("the web console is not available: {error:#}");
        web.office().alarm(ALARM, text);
        tokio::time::sleep(REOPEN_PAUSE).await;
    }
}

async fn open(web: &Arc<Web>, place: &Place) -> anyhow::Result<()> {
    let socket = TcpListener::bind(place.address).await.with_context(|| {
        format!(
            "cannot listen on {}; choose another port with `web.port` or --web",
            place.address
        )
    })?;
    let (address, data) = (socket.local_addr()?, web.desk.data.clone());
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
    web.office().all_clear(ALARM);
    let routes = Router::new()
        .route("/health", get(monitor::health))
        .route("/metrics", get(monitor::metrics))
        .route("/api/run", post(api::run))
        .route(
            "/api/session",
            get(visit::who).post(visit::log_in).delete(visit::log_out),
        )
        .route("/api/password", post(visit::change_password))
        .route("/api/first-admin", post(visit::first_admin))
        .fallback(assets::get)
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .layer(middleware::from_fn_with_state(web.clone(), guard::check))
        .with_state(web.clone());
    // axum hands on a listener's own kind of address only through `tap_io`.
    let doorway = Doorway::new(socket, tls).tap_io(|_| {});
    Ok(axum::serve(
        doorway,
        routes.into_make_service_with_connect_info::<Peer>(),
    )
    .await?)
}
