//! How one interface is to be set up, and the file that says so to each network manager.

use std::net::IpAddr;

use anyhow::{bail, ensure};
use clap::Args;
use ipnet::IpNet;
use serde::{Deserialize, Serialize};

#[derive(Args, Debug, Default, Serialize, Deserialize)]
pub struct InterfaceConfig {
    /// Such as eth0
    pub interface: String,
    /// A fixed address, such as 192.168.1.20/24. By default, DHCP gives one
    #[arg(long)]
    pub address: Option<String>,
    #[arg(long, requires = "address")]
    pub gateway: Option<IpAddr>,
    /// A name server
    #[arg(long, value_name = "ADDRESS")]
    pub dns: Vec<IpAddr>,
    /// Join this WPA network. It needs NetworkManager
    #[arg(long, value_name = "NAME")]
    pub wifi: Option<String>,
    #[arg(skip)]
    pub password: String,
}

impl InterfaceConfig {
    /// Root writes the files, so nothing in them may come unchecked from the daemon's user.
    fn checked_address(&self) -> anyhow::Result<Option<IpNet>> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        ensure!(
            self.interface.len() < 16
                && self.interface.starts_with(char::is_alphanumeric)
                && self.interface.chars().all(is_plain),
            "`{}` is not an interface's name; `tipring network show` lists them",
            self.interface
        );
        if let Some(name) = &self.wifi {
            ensure!(
                (1..=32).contains(&name.len()),
                "a Wi-Fi name is 1 to 32 bytes long"
            );
            let is_printable = self.password.bytes().all(|it| (b' '..=b'~').contains(&it));
            ensure!(
                (8..=64).contains(&self.password.len()) && is_printable,
                "a Wi-Fi password is 8 to 63 ASCII characters"
            );
        }
        let Some(text) = &self.address else {
            return Ok(None);
        };
        let Ok(address) = text.parse::<IpNet>() else {
            bail!("`{text}` is not an address with its prefix, such as 192.168.1.20/24");
        };
        if let Some(gateway) = self.gateway
            && (gateway.is_ipv4() || address.addr().is_ipv4())
        {
            ensure!(
                address.contains(&gateway),
                "the gateway {gateway} is outside {}",
                address.trunc()
            );
        }
        Ok(Some(address))
    }

    /// As systemd.network(5) describes.
    pub fn for_networkd(&self) -> anyhow::Result<String> {
        let address = self.checked_address()?;
        ensure!(
            self.wifi.is_none(),
            "Wi-Fi needs NetworkManager, which is not running; use a cable"
        );
        let mut lines = vec![format!("[Match]\nName={}\n\n[Network]", self.interface)];
        lines.push(address.map_or("DHCP=yes".to_owned(), |address| {
            format!("Address={address}")
        }));
        lines.extend(self.gateway.map(|gateway| format!("Gateway={gateway}")));
        lines.extend(self.dns.iter().map(|server| format!("DNS={server}")));
        Ok(lines.join("\n") + "\n")
    }

    /// As nm-settings-keyfile(5) describes.
    pub fn for_network_manager(&self) -> anyhow::Result<String> {
        let (address, interface) = (self.checked_address()?, &self.interface);
        let kind = self.wifi.as_ref().map_or("ethernet", |_| "wifi");
        let mut lines = vec![format!(
            "[connection]\nid=tipring-{interface}\ntype={kind}\ninterface-name={interface}\nautoconnect-priority=100\nautoconnect-retries=0"
        )];
        if let Some(name) = &self.wifi {
            let bytes: String = name.bytes().map(|byte| format!("{byte};")).collect();
            let password = self.password.replace('\\', "\\\\").replace(' ', "\\s");
            lines.push(format!(
                "\n[wifi]\nssid={bytes}\n\n[wifi-security]\nkey-mgmt=wpa-psk\npsk={password}"
            ));
        }
        let via = self.gateway.map(|it| format!(",{it}")).unwrap_or_default();
        for (section, is_v4) in [("ipv4", true), ("ipv6", false)] {
            lines.push(match address.filter(|it| it.addr().is_ipv4() == is_v4) {
                Some(address) => format!("\n[{section}]\nmethod=manual\naddress1={address}{via}"),
                None => format!("\n[{section}]\nmethod=auto"),
            });
            let servers = self.dns.iter().filter(|server| server.is_ipv4() == is_v4);
            let servers: String = servers.map(|server| format!("{server};")).collect();
            lines.extend((!servers.is_empty()).then(|| format!("dns={servers}")));
        }
        Ok(lines.join("\n") + "\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fixed(interface: &str, address: &str) -> InterfaceConfig {
        InterfaceConfig {
            interface: interface.into(),
            address: Some(address.into()),
            gateway: Some([192, 0, 2, 1].into()),
            dns: vec![[192, 0, 2, 53].into()],
            ..InterfaceConfig::default()
        }
    }

    #[test]
    fn each_manager_gets_its_own_file() {
        let config = fixed("eth0", "192.0.2.20/24");
        assert!(
            config
                .for_networkd()
                .unwrap()
                .ends_with("Address=192.0.2.20/24\nGateway=192.0.2.1\nDNS=192.0.2.53\n")
        );
        let wifi = InterfaceConfig {
            wifi: Some("a\nb".into()),
            password: " pass\\word".into(),
            ..config
        };
        let file = wifi.for_network_manager().unwrap();
        for part in [
            "ssid=97;10;98;",
            "psk=\\spass\\\\word",
            "address1=192.0.2.20/24,192.0.2.1\ndns=192.0.2.53;",
        ] {
            assert!(file.contains(part), "{file}");
        }
        assert!(wifi.for_networkd().is_err());
    }

    #[test]
    fn what_could_escape_its_line_or_cut_the_box_off_is_refused() {
        for config in [
            fixed("../x", "192.0.2.20/24"),
            fixed("a\nb", "192.0.2.20/24"),
            fixed("eth0", "192.0.2.20"),
            fixed("eth0", "198.51.100.2/24"),
        ] {
            assert!(
                config.for_networkd().is_err() && config.for_network_manager().is_err(),
                "{config:?}"
            );
        }
    }
}
