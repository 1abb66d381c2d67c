//! Who is let in. It goes by headers alone, so that a stranger's body is never read.

use hyper::{
    HeaderMap,
    header::{AUTHORIZATION, HOST, HeaderName, ORIGIN},
};
use subtle::ConstantTimeEq;

/// A bearer token. It has neither `Debug` nor `Display`, so that it cannot slip into a log.
pub struct Token(String);

impl Token {
    pub const MIN_CHARACTERS: usize = 32;

    /// Nothing if the text is too short, or could not travel in a header.
    pub fn new(text: &str) -> Option<Self> {
        let fits = text.len() >= Self::MIN_CHARACTERS && text.bytes().all(|byte| byte.is_ascii_graphic());
        fits.then(|| Self(text.to_owned()))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    fn is_in(&self, authorization: &str) -> bool {
        authorization.split_once(' ').is_some_and(|(scheme, given)| {
            scheme.eq_ignore_ascii_case("bearer") && given.trim().as_bytes().ct_eq(self.0.as_bytes()).into()
        })
    }
}

/// An empty list allows nothing.
pub struct Gate {
    pub token: Option<Token>,
    /// `name:port`; or `name` or `name:*` for any port.
    pub hosts: Vec<String>,
    /// Origins as a browser writes them, or `scheme://name:*` for any port.
    pub origins: Vec<String>,
}

pub enum Barred {
    Host,
    Origin,
    Token,
}

impl Gate {
    pub fn admit(&self, headers: &HeaderMap) -> Result<(), Barred> {
        if !sole(headers, HOST).is_some_and(|host| self.allows_host(host)) {
            return Err(Barred::Host);
        }
        // Only browsers send an origin.
        if headers.contains_key(ORIGIN) && !sole(headers, ORIGIN).is_some_and(|origin| self.allows_origin(origin)) {
            return Err(Barred::Origin);
        }
        match &self.token {
            Some(token) if !sole(headers, AUTHORIZATION).is_some_and(|given| token.is_in(given)) => Err(Barred::Token),
            _ => Ok(()),
        }
    }

    fn allows_host(&self, host: &str) -> bool {
        self.hosts.iter().any(|allowed| matches(allowed, host) || allowed.eq_ignore_ascii_case(without_port(host)))
    }

    fn allows_origin(&self, origin: &str) -> bool {
        self.origins.iter().any(|allowed| matches(allowed, origin))
    }
}

/// A header that comes twice counts as missing, since a proxy may have gone by the other one.
fn sole(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

fn matches(allowed: &str, given: &str) -> bool {
    match allowed.strip_suffix(":*") {
        Some(name) => name.eq_ignore_ascii_case(without_port(given)),
        None => allowed.eq_ignore_ascii_case(given),
    }
}

fn without_port(address: &str) -> &str {
    address.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(address, |(name, _)| name)
}
