//! Crossings as a pcap file, for Wireshark and tshark.

use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant, SystemTime};

use botnight_link::Direction;
use etherparse::PacketBuilder;
use pcap_file::DataLink;
use pcap_file::pcap::{PcapHeader, PcapPacket, PcapReader, PcapWriteError, PcapWriter};

use crate::{Crossing, Outcome};

const HOPS: u8 = 64;
/// Longer than any datagram, and no other tool's choice, so that it marks a capture as botnight's.
const SNAP_LENGTH: u32 = 0x3_b071;

/// Whether a file begins as a [`Capture`] does.
pub fn is_capture(file: impl Read) -> bool {
    PcapReader::new(file.take(1024)).is_ok_and(|it| it.header().snaplen == SNAP_LENGTH)
}

/// Writes each datagram as it left the link, as if client and server had spoken directly.
#[derive(Debug)]
pub struct Capture<W: Write> {
    writer: PcapWriter<W>,
    /// The proxy's epoch, counted from 1970.
    epoch: Duration,
    server: SocketAddr,
}

impl<W: Write> Capture<W> {
    /// Writes the file's header. `epoch` is the one that the proxy was started with.
    pub fn new(to: W, epoch: Instant, server: SocketAddr) -> io::Result<Self> {
        let header =
            PcapHeader { datalink: DataLink::RAW, snaplen: SNAP_LENGTH, ..PcapHeader::default() };
        let writer = PcapWriter::with_header(to, header).map_err(cause)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Ok(Self { writer, epoch: now.saturating_sub(epoch.elapsed()), server })
    }

    /// Writes those that were sent and [kept their payload](crate::Options::keep_payloads), and
    /// flushes, so that the file can be read while it grows.
    pub fn add(&mut self, crossings: &[Crossing]) -> io::Result<()> {
        for crossing in crossings {
            if let (Outcome::Sent { sent_us, .. }, Some(payload)) =
                (crossing.outcome, &crossing.payload)
            {
                let packet = match crossing.direction {
                    Direction::Up => ip_packet(crossing.client, self.server, payload),
                    Direction::Down => ip_packet(self.server, crossing.client, payload),
                }?;
                let at = self.epoch + Duration::from_micros(sent_us);
                let record =
                    PcapPacket::new(at, packet.len() as u32, packet).map_err(io::Error::other)?;
                self.writer.write_packet(&record).map_err(cause)?;
            }
        }
        self.writer.flush().map_err(cause)
    }
}

/// An IPv4 packet if both ends are IPv4, else IPv6.
fn ip_packet(from: SocketAddr, to: SocketAddr, payload: &[u8]) -> io::Result<Vec<u8>> {
    let v6 = |ip| match ip {
        IpAddr::V4(ip) => ip.to_ipv6_mapped().octets(),
        IpAddr::V6(ip) => ip.octets(),
    };
    let ip = match (from.ip().to_canonical(), to.ip().to_canonical()) {
        (IpAddr::V4(from), IpAddr::V4(to)) => PacketBuilder::ipv4(from.octets(), to.octets(), HOPS),
        (from, to) => PacketBuilder::ipv6(v6(from), v6(to), HOPS),
    };
    let udp = ip.udp(from.port(), to.port());
    let mut packet = Vec::with_capacity(udp.size(payload.len()));
    udp.write(&mut packet, payload).map_err(io::Error::other)?;
    Ok(packet)
}

/// The system's own error, such as a full disk, where there is one.
fn cause(error: PcapWriteError) -> io::Error {
    match error {
        PcapWriteError::Io(cause) | PcapWriteError::FieldWriteFailed(_, cause) => cause,
        other => io::Error::other(other),
    }
}
