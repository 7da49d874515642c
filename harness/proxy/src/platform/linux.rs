//! Linux: a timerfd, `recvmmsg`, `sendmmsg`, segmentation offload and the kernel's times of arrival.

use std::io::{self, IoSlice, IoSliceMut};
use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

use nix::errno::Errno;
use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, MultiHeaders, SockaddrStorage, getsockopt,
    recvmmsg, sendmsg, setsockopt, sockopt,
};
use nix::sys::time::TimeSpec;
use rustix::io::fcntl_dupfd_cloexec;
use rustix::net::addr::SocketAddrArg;
use rustix::net::{MMsgHdr, SendAncillaryBuffer, SendFlags, sendmmsg};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{self, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};
use socket2::Socket;
use tokio::net::UdpSocket;
use tokio::net::unix::pipe;

use super::{Arrival, BATCH, Batch, MAX_DATAGRAM};

/// Files left for everything but clients' sockets, and for sockets that are about to close.
const SPARE_FILES: u64 = 128;

/// How many datagrams of one size make a train. Fewer go one by one, since a capture on the sending
/// interface shows a train as one packet. The kernel takes no more.
const TRAIN: std::ops::RangeInclusive<usize> = 8..=64;
const TRAIN_BYTES: usize = 65_000;

/// A timer that rings within tens of microseconds, where tokio's is a millisecond late.
#[derive(Debug)]
pub(crate) struct Alarm(pipe::Receiver);

impl Alarm {
    pub(crate) fn new() -> io::Result<Self> {
        let flags = TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC;
        let timer = time::timerfd_create(TimerfdClockId::Monotonic, flags)?;
        // A pipe's end is tokio's one safe way to wait until any descriptor is readable.
        pipe::Receiver::from_owned_fd_unchecked(timer).map(Self)
    }

    /// Replaces the time at which it rings.
    pub(crate) fn set(&self, at: Instant) {
        // A wait of zero would turn the timer off.
        let wait = at.saturating_duration_since(Instant::now()).max(Duration::from_nanos(1));
        let it_value = wait.try_into().expect("an instant's distance fits a timespec");
        let once = Itimerspec { it_interval: Timespec::default(), it_value };
        time::timerfd_settime(&self.0, TimerfdTimerFlags::empty(), &once)
            .expect("an open timer takes any valid time");
    }

    pub(crate) async fn rung(&self) -> io::Result<()> {
        self.0.readable().await?;
        // Setting the timer again resets it, so tokio can be told that it is empty without a read.
        _ = self.0.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
        Ok(())
    }
}

/// Asks for each datagram's time of arrival, and for the count of those that found no room.
pub(crate) fn prepare(socket: &Socket) {
    _ = setsockopt(socket, sockopt::ReceiveTimestampns, &true);
    _ = setsockopt(socket, sockopt::RxqOvfl, &1);
}

/// How many of `wanted` sockets may be open at once, after raising the limit as far as needed.
pub(crate) fn room_for_sockets(wanted: usize) -> usize {
    let needed = (wanted as u64).saturating_add(SPARE_FILES);
    let limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < needed) {
        let current = Some(limit.maximum.map_or(needed, |maximum| maximum.min(needed)));
        _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
    let files = getrlimit(Resource::Nofile).current.map_or(needed, |files| files.min(needed));
    // Each doubling of the table of files stalls a threaded process for tens of milliseconds, so it
    // is grown now, and not when a client joins.
    _ = fcntl_dupfd_cloexec(io::stderr(), files.saturating_sub(1).min(1 << 16) as i32);
    files.saturating_sub(SPARE_FILES).max(files / 2).min(wanted as u64) as usize
}

/// Reads what is waiting, up to a batch, by way of `scratch`.
pub(crate) fn receive(socket: &UdpSocket, scratch: &mut [u8], batch: &mut Batch) -> io::Result<()> {
    let mut buffers: Vec<_> =
        scratch.chunks_mut(MAX_DATAGRAM).map(|room| [IoSliceMut::new(room)]).collect();
    // The kernel shortens the lengths in these headers, so they cannot serve twice.
    let mut headers = MultiHeaders::preallocate(BATCH, Some(nix::cmsg_space!(TimeSpec, u32)));
    let messages =
        recvmmsg(socket.as_raw_fd(), &mut headers, &mut buffers, MsgFlags::empty(), None)?;
    let (wall, now) = (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now());
    for message in messages {
        let mut age = Duration::ZERO;
        for control in message.cmsgs().into_iter().flatten() {
            match control {
                ControlMessageOwned::ScmTimestampns(at) => age = wall.saturating_sub(at.into()),
                ControlMessageOwned::RxqOvfl(total) => batch.overflowed = Some(total),
                _ => {}
            }
        }
        batch.arrivals.push(Arrival {
            source: message.address.and_then(to_std).expect("a UDP datagram has an IP source"),
            at: now.checked_sub(age).unwrap_or(now),
            bytes: message.iovs().next().unwrap_or_default().to_vec(),
        });
    }
    Ok(())
}

/// Sends the first of `payloads` and as many more as will go, and says how many went.
pub(crate) fn send<'a>(
    socket: &UdpSocket,
    to: Option<SocketAddr>,
    payloads: impl Iterator<Item = &'a [u8]>,
) -> io::Result<usize> {
    let payloads = Vec::from_iter(payloads.map(IoSlice::new));
    if let Some(sent) = send_train(socket, to, &payloads) {
        return sent;
    }
    let to = to.map(|address| address.as_any());
    let mut parts =
        Vec::from_iter(payloads.chunks(1).map(|it| (it, SendAncillaryBuffer::default())));
    let messages = parts.iter_mut().map(|(payload, control)| match &to {
        Some(address) => MMsgHdr::new_with_addr(address, payload, control),
        None => MMsgHdr::new(payload, control),
    });
    Ok(sendmmsg(socket, &mut messages.collect::<Vec<_>>(), SendFlags::empty())?)
}

/// Sends a burst of one size, such as a large message's fragments, down the network stack once. The
/// kernel cuts it up at the far end. None if the payloads do not begin with one, or it is refused.
fn send_train(
    socket: &UdpSocket,
    to: Option<SocketAddr>,
    payloads: &[IoSlice],
) -> Option<io::Result<usize>> {
    // A kernel that does not know the option would send the train as one datagram.
    static IS_KNOWN: OnceLock<bool> = OnceLock::new();
    let size = payloads.first()?.len();
    let most = TRAIN_BYTES.checked_div(size)?.min(*TRAIN.end());
    let count = payloads.iter().take(most).take_while(|payload| payload.len() == size).count();
    let is_known = || getsockopt(socket, sockopt::UdpGsoSegment).is_ok();
    if !TRAIN.contains(&count) || !IS_KNOWN.get_or_init(is_known) {
        return None;
    }
    let (size, to) = (size as u16, to.map(SockaddrStorage::from));
    let control = [ControlMessage::UdpGsoSegments(&size)];
    match sendmsg(socket.as_raw_fd(), &payloads[..count], &control, MsgFlags::empty(), to.as_ref())
    {
        // The route's MTU is smaller, or its device cannot do checksums.
        Err(Errno::EINVAL | Errno::EMSGSIZE | Errno::EIO) => None,
        sent => Some(sent.map(|_| count).map_err(io::Error::from)),
    }
}

fn to_std(address: SockaddrStorage) -> Option<SocketAddr> {
    let v4 = address.as_sockaddr_in().map(|&v4| v4.into());
    v4.or_else(|| address.as_sockaddr_in6().map(|&v6| v6.into()))
}
