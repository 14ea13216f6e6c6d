//! The parts of a database's address, which is a URL or settings such as `host=a dbname=b`.

use super::http::{host, is_local};
use crate::plumbing::Names;
use crate::vocabulary::HOLE;

/// A setting in a URL's query, or in `host=a dbname=b`.
pub fn setting<'a>(address: &'a str, keys: &str) -> Option<&'a str> {
    let mut pairs = address.split([' ', '?', '&', ';']).filter_map(|pair| pair.split_once('='));
    pairs.rfind(|(key, _)| Names(keys).has(key)).map(|(_, value)| value.trim_matches('\''))
}

pub fn host_in(address: &str) -> Option<&str> {
    match setting(address, "host hostaddr") {
        None if address.contains("://") => Some(host(address)).filter(|host| !host.is_empty()),
        // An address that starts with a hole, such as `$URL`, may lead anywhere.
        None => address.starts_with(HOLE).then_some(address),
        named => named,
    }
}

pub fn database_name_in(address: &str) -> &str {
    match (setting(address, "dbname"), address.split_once("://")) {
        (Some(name), _) => name,
        (None, Some((_, rest))) => {
            rest.split('?').next().and_then(|rest| rest.split_once('/')).map_or("", |it| it.1)
        }
        (None, None) if address.contains('=') => "",
        (None, None) => address,
    }
}

pub fn is_this_machine(host: &str) -> bool {
    host.is_empty() || host.starts_with('/') || is_local(host)
}
