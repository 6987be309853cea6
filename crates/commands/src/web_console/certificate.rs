//! The console's certificate: the site's own, or else one that the box signs for itself.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use openssl::asn1::Asn1Time;
use openssl::bn::{BigNum, MsbOption};
use openssl::ec::{EcGroup, EcKey};
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::pkey::{PKey, Private};
use openssl::x509::extension::{ExtendedKeyUsage, SubjectAlternativeName};
use openssl::x509::{X509, X509Name};
use tokio_native_tls::{TlsAcceptor, native_tls};

use tipring_store::{create_atomically, write_atomically};

const OWN_FILE: &str = "web-own.pem";
const SELF_SIGNED_FILE: &str = "web-self-signed.pem";
/// The box may not know the date, so the certificate's life does not depend on it.
const VALID: [&str; 2] = ["20200101000000Z", "99991231235959Z"];

/// A key, and its certificate followed by any intermediates.
pub struct Certificate {
    key: PKey<Private>,
    chain: Vec<X509>,
}

pub fn own(data: &Path) -> Option<Vec<u8>> {
    fs::read(data.join(OWN_FILE)).ok()
}

pub(crate) fn remove_own(data: &Path) -> Result<()> {
    fs::remove_file(data.join(OWN_FILE)).context("cannot remove the site's own certificate")
}

/// The box's name on the network.
pub fn host_name() -> String {
    let name = fs::read_to_string("/proc/sys/kernel/hostname");
    name.map_or_else(|_| "localhost".into(), |name| name.trim().to_lowercase())
}

impl Certificate {
    /// Signs one the first time that it is needed.
    pub fn of_site(data: &Path) -> Result<Certificate> {
        let file = data.join(SELF_SIGNED_FILE);
        let own = own(data);
        if own.is_none() && !file.exists() {
            // If a command and the daemon both sign one, the first to be stored counts.
            create_atomically(&file, &Certificate::sign()?.in_one_file()?)?;
        }
        let pem = own.map_or_else(|| fs::read(&file), Ok);
        let pem = pem.with_context(|| format!("cannot read {}", file.display()))?;
        let folder = data.display();
        Certificate::parse(&pem, &pem)
            .with_context(|| format!("a web-*.pem file in {folder} is damaged; delete it"))
    }

    pub fn parse(chain: &[u8], key: &[u8]) -> Result<Certificate> {
        let chain = X509::stack_from_pem(chain).unwrap_or_default();
        let first = chain
            .first()
            .context("the certificate is not in PEM form")?;
        let key = PKey::private_key_from_pem_passphrase(key, b"")
            .ok()
            .context("the key is not in PEM form, or has a passphrase")?;
        ensure!(
            first.public_key()?.public_eq(&key),
            "the key does not belong to the certificate"
        );
        let certificate = Certificate { key, chain };
        certificate.acceptor()?;
        Ok(certificate)
    }

    pub fn save_as_own(&self, data: &Path) -> Result<()> {
        write_atomically(&data.join(OWN_FILE), |draft| {
            Ok(draft.write_all(&self.in_one_file()?)?)
        })
    }

    /// SHA-256, as browsers show it.
    pub fn fingerprint(&self) -> Result<String> {
        let digest = self.chain[0].digest(MessageDigest::sha256())?;
        let pairs: Vec<_> = digest.iter().map(|byte| format!("{byte:02X}")).collect();
        Ok(pairs.join(":"))
    }

    pub fn acceptor(&self) -> Result<TlsAcceptor> {
        let (chain, key) = self.pem()?;
        let identity = native_tls::Identity::from_pkcs8(&chain, &key)?;
        let acceptor = native_tls::TlsAcceptor::builder(identity)
            .min_protocol_version(Some(native_tls::Protocol::Tlsv12))
            .build()?;
        Ok(acceptor.into())
    }

    fn pem(&self) -> Result<(Vec<u8>, Vec<u8>)> {
        let chain: Result<Vec<_>, _> = self.chain.iter().map(|link| link.to_pem()).collect();
        Ok((chain?.concat(), self.key.private_key_to_pem_pkcs8()?))
    }

    fn in_one_file(&self) -> Result<Vec<u8>> {
        let (chain, key) = self.pem()?;
        Ok([chain, key].concat())
    }

    fn sign() -> Result<Certificate> {
        let curve = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1)?;
        let key = PKey::from_ec_key(EcKey::generate(&curve)?)?;
        let (mut name, mut serial, mut draft) =
            (X509Name::builder()?, BigNum::new()?, X509::builder()?);
        name.append_entry_by_nid(Nid::COMMONNAME, "tipring")?;
        let (name, host) = (name.build(), host_name());
        serial.rand(127, MsbOption::ONE, false)?;
        draft.set_version(2)?;
        draft.set_serial_number(&*serial.to_asn1_integer()?)?;
        draft.set_subject_name(&name)?;
        draft.set_issuer_name(&name)?;
        draft.set_not_before(&*Asn1Time::from_str_x509(VALID[0])?)?;
        draft.set_not_after(&*Asn1Time::from_str_x509(VALID[1])?)?;
        draft.set_pubkey(&key)?;
        let names = SubjectAlternativeName::new()
            .dns(&host)
            .dns(&format!("{host}.local"))
            .dns("localhost")
            .ip("127.0.0.1")
            .build(&draft.x509v3_context(None, None))?;
        draft.append_extension(names)?;
        draft.append_extension(ExtendedKeyUsage::new().server_auth().build()?)?;
        draft.sign(&key, MessageDigest::sha256())?;
        Ok(Certificate {
            key,
            chain: vec![draft.build()],
        })
    }
}
