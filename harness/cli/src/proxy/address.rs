//! Addresses as people type them.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

/// Reads `HOST:PORT`, or `PORT` or `:PORT` for loopback. A name's IPv4 address is preferred.
pub(super) fn parse(text: &str) -> Result<SocketAddr, String> {
    let text = text.trim();
    if let Ok(address) = text.parse() {
        return Ok(address);
    }
    let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
    let port = port.parse().ok().filter(|_| !host.contains([':', '/', '[']));
    let port: u16 = port.ok_or("write 9000, HOST:9000 or [::1]:9000, with a port up to 65535")?;
    if host.is_empty() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = (host, port).to_socket_addrs().map_err(|cause| cause.to_string())?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that name has no address".into())
}

/// Reads an address that can be sent to.
pub(super) fn parse_target(text: &str) -> Result<SocketAddr, String> {
    let address = parse(text)?;
    if address.port() == 0 { Err("give the server's port, not 0".into()) } else { Ok(address) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_loopback_unless_it_says_otherwise() {
        for (typed, meant) in [
            ("9000", "127.0.0.1:9000"),
            (":9000", "127.0.0.1:9000"),
            ("localhost:9000", "127.0.0.1:9000"),
            ("0.0.0.0:9000", "0.0.0.0:9000"),
            ("[::1]:9000", "[::1]:9000"),
        ] {
            assert_eq!(parse(typed).unwrap().to_string(), meant);
        }
        for typed in ["", "70000", "127.0.0.1", "::1", "::1:9000", "udp://localhost:9000"] {
            assert!(parse(typed).unwrap_err().contains("HOST:9000"), "{typed}");
        }
    }
}
