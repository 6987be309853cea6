//! The `sip` settings: peers, server, logins and call limits, with their parsing and checks.

use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;
use rsipstack::dialog::authenticate::Credential;
use rsipstack::sip::uri::ParamsExt;
use rsipstack::sip::{Host, Scheme, Transport, Uri};
use serde::{Deserialize, Serialize};

/// The `sip` group of settings. `docs/sip.md` describes each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SipSettings {
    /// The addresses and networks that may call without a password.
    pub peers: Vec<IpNetwork>,
    /// The PBX or proxy: it may call, and our own calls go to it.
    pub server: Option<SipServer>,
    /// The connection that holds the user and password with which to register at the server.
    pub login: Option<String>,
    /// The connections that hold the users and passwords with which gateways register and call.
    pub gateways: Vec<String>,
    /// Calls past this many are refused as busy.
    pub max_calls: usize,
    /// How many calls may use speech recognition at once. Unset, it is 16 for each core, or 4 with only the small recogniser.
    pub spoken_calls: Option<usize>,
    /// What becomes of a call past that.
    pub when_full: WhenFull,
    /// The first and last UDP port for audio.
    pub rtp_ports: [u16; 2],
    /// A call ends after this long without a packet.
    pub media_timeout_s: u64,
}

impl Default for SipSettings {
    fn default() -> Self {
        SipSettings {
            peers: Vec::new(),
            server: None,
            login: None,
            gateways: Vec::new(),
            max_calls: 200,
            spoken_calls: None,
            when_full: WhenFull::Keypad,
            rtp_ports: [16_384, 32_767],
            media_timeout_s: 60,
        }
    }
}

impl SipSettings {
    /// Says what is wrong with a value that is out of range.
    pub fn check(&self) -> Result<(), &'static str> {
        let [first, last] = self.rtp_ports;
        match self {
            _ if first < 1024 || first >= last => {
                Err("give the first and last port, from 1024 up, as in `[16384, 32767]`")
            }
            SipSettings {
                max_calls: 0 | 401..,
                ..
            } => Err("must be from 1 to 400"),
            SipSettings {
                media_timeout_s: 0 | 3601..,
                ..
            } => Err("must be from 1 to 3600"),
            _ => Ok(()),
        }
    }

    /// Whether anyone has been named who may call.
    pub fn names_callers(&self) -> bool {
        !self.peers.is_empty() || self.server.is_some() || !self.gateways.is_empty()
    }
}

/// What to do with a call that comes when `spoken_calls` are in progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WhenFull {
    /// Answer it, and take keys only.
    Keypad,
    /// Refuse it with 486.
    Busy,
}

/// An IP address, or a network such as `192.168.1.0/24`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct IpNetwork(pub(super) IpNet);

impl TryFrom<String> for IpNetwork {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let network = text
            .parse()
            .or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network.map(IpNetwork).map_err(|_| format!("`{text}` is not an address such as 192.168.1.20, or a network such as 192.168.1.0/24"))
    }
}

impl From<IpNetwork> for String {
    fn from(network: IpNetwork) -> String {
        network.0.to_string()
    }
}

/// A SIP server, written `HOST`, `HOST:PORT` or `HOST:PORT;transport=tcp`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct SipServer(pub(super) Uri);

impl SipServer {
    pub(super) fn transport(&self) -> Transport {
        self.0.transport().copied().unwrap_or(Transport::Udp)
    }

    /// Its address, if it is not given by name.
    pub(super) fn address(&self) -> Option<IpAddr> {
        self.0.host().clone().try_into().ok()
    }
}

impl TryFrom<String> for SipServer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let host = text.strip_prefix("sip:").unwrap_or(&text);
        let uri = Uri::try_from(format!("sip:{host}"));
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        let is_name = |name: &str| !name.is_empty() && name.chars().all(is_allowed);
        let server = uri.ok().map(SipServer).filter(|server| {
            let uri = &server.0;
            uri.scheme == Some(Scheme::Sip)
                && uri.auth.is_none()
                && uri.headers.is_empty()
                && uri.params.len() == usize::from(server.0.transport().is_some())
                && matches!(server.transport(), Transport::Udp | Transport::Tcp)
                && !matches!(server.0.host(), Host::Domain(name) if !is_name(&name.0))
        });
        server.ok_or_else(|| {
            "write HOST, HOST:PORT or HOST:PORT;transport=tcp, with no user or password".into()
        })
    }
}

impl From<SipServer> for String {
    fn from(server: SipServer) -> String {
        server.0.to_string()
    }
}

/// A user and password for digest authentication.
#[derive(Clone, PartialEq, Eq)]
pub struct SipLogin {
    pub user: String,
    pub password: String,
}

impl fmt::Debug for SipLogin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Login({})", self.user)
    }
}

/// The settings, with the logins that they name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SipAccess {
    pub settings: SipSettings,
    /// What [`SipSettings::login`] names.
    pub login: Option<SipLogin>,
    /// What [`SipSettings::gateways`] names.
    pub gateways: Vec<SipLogin>,
}

impl SipAccess {
    /// Our login at the server.
    pub(super) fn credential(&self) -> Option<Credential> {
        self.login.as_ref().map(|login| Credential {
            username: login.user.clone(),
            password: login.password.clone(),
            ..Credential::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_a_host_with_a_port_and_transport_and_nothing_else() {
        for text in [
            "pbx.example",
            "sip:192.0.2.1:5062",
            "[::1]:5060",
            "pbx:5060;transport=tcp",
        ] {
            let server = SipServer::try_from(text.to_owned()).unwrap();
            assert_eq!(
                SipServer::try_from(String::from(server.clone())),
                Ok(server)
            );
        }
        for text in [
            "",
            "200:secret@pbx",
            "pbx;transport=tls",
            "pbx;lr",
            "two words",
            "pbx:port",
        ] {
            assert!(SipServer::try_from(text.to_owned()).is_err(), "{text}");
        }
    }
}
