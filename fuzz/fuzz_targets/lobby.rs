//! The lobby service takes any datagrams, one to a line, and its replies fit in one.
#![no_main]

use std::net::Ipv4Addr;
use std::time::Duration;

use botnight_sim_lobby::{MAX_DATAGRAM, Service};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut service = Service::default();
    for (datagram, second) in bytes.split(|byte| *byte == b'\n').zip(0..) {
        let reply =
            service.answer(Duration::from_secs(second), Ipv4Addr::LOCALHOST.into(), datagram);
        assert!(reply.is_none_or(|reply| reply.len() <= MAX_DATAGRAM));
    }
});
