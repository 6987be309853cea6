//! SIP digest authentication of gateways (RFC 3261 section 22), with signed nonces so that no state is kept.

use std::net::IpAddr;

use rsipstack::dialog::authenticate::verify_digest;
use rsipstack::sip::prelude::*;
use rsipstack::sip::{Header, Request, typed};
use sha2::{Digest, Sha256};

use super::SipLogin;

const REALM: &str = "tipring";
const NONCE_LIFE_S: u64 = 60;

/// Signs each nonce with its time and the address that it was given to.
pub struct Challenger {
    pub secret: [u8; 32],
}

impl Challenger {
    /// Gives the login that a request authenticates as, or else the challenge to send.
    pub fn check<'a>(
        &self,
        request: &Request,
        from: IpAddr,
        logins: &'a [SipLogin],
        now_s: u64,
    ) -> Result<&'a SipLogin, Header> {
        let stale = match self.verify(request, from, logins) {
            Some((login, issued_s)) if now_s <= issued_s + NONCE_LIFE_S => return Ok(login),
            Some(_) => ", stale=true",
            None => "",
        };
        let nonce = self.nonce(from, now_s);
        Err(Header::WwwAuthenticate(
            format!(
                "Digest realm=\"{REALM}\", nonce=\"{nonce}\", algorithm=MD5, qop=\"auth\"{stale}"
            )
            .into(),
        ))
    }

    /// The login, and when the nonce was issued, if the request has the right response to one of ours.
    fn verify<'a>(
        &self,
        request: &Request,
        from: IpAddr,
        logins: &'a [SipLogin],
    ) -> Option<(&'a SipLogin, u64)> {
        let header = request.header_value("Authorization")?;
        let proof = typed::Authorization::parse(&header).ok()?;
        let issued_s = proof.nonce.split_once('.')?.0.parse().ok()?;
        let is_proved = |login: &&SipLogin| {
            login.user == proof.username
                && verify_digest(&proof, &login.password, &request.method, &header)
        };
        let is_ours = proof.nonce == self.nonce(from, issued_s) && proof.realm == REALM;
        let login = logins.iter().find(is_proved).filter(|_| is_ours)?;
        Some((login, issued_s))
    }

    fn nonce(&self, to: IpAddr, at_s: u64) -> String {
        let signature = Sha256::new()
            .chain_update(self.secret)
            .chain_update(format!("{at_s} {to}"))
            .finalize();
        format!("{at_s}.{}", hex::encode(&signature[..16]))
    }
}

#[cfg(test)]
mod tests {
    use rsipstack::dialog::authenticate::compute_digest;
    use rsipstack::sip::Method;
    use rsipstack::sip::headers::auth::Algorithm;

    use super::*;

    #[test]
    fn a_proof_holds_for_its_password_its_address_and_a_minute() {
        let challenger = Challenger { secret: [7; 32] };
        let logins = [SipLogin {
            user: "fxo".into(),
            password: "right".into(),
        }];
        let nonce = challenger.nonce([192, 0, 2, 1].into(), 100);
        let check = |password: &str, host: u8, now_s| {
            let response = compute_digest(
                "fxo",
                password,
                REALM,
                &nonce,
                &Method::Register,
                "sip:x",
                Algorithm::Md5,
                None,
            );
            let text = format!(
                "REGISTER sip:x SIP/2.0\r\nAuthorization: Digest username=\"fxo\", realm=\"{REALM}\", nonce=\"{nonce}\", uri=\"sip:x\", response=\"{response}\"\r\n\r\n"
            );
            let request = Request::try_from(text.as_str()).unwrap();
            challenger
                .check(&request, [192, 0, 2, host].into(), &logins, now_s)
                .map(drop)
                .map_err(|header| header.value().contains("stale"))
        };
        assert_eq!(check("right", 1, 160), Ok(()));
        assert_eq!(check("right", 1, 161), Err(true));
        assert_eq!(check("right", 2, 100), Err(false));
        assert_eq!(check("wrong", 1, 100), Err(false));
    }
}
