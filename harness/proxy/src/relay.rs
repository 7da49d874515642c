//! What one port does with datagrams: into the right link as they arrive, and out when due.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};
use std::{io, iter, mem};

use botnight_link::{Delivery, Direction, Fate, LinkSpec, Usage};
use tokio::net::UdpSocket;

use crate::clients::{Client, Clients};
use crate::lines::{Datagram, Lines};
use crate::platform::{self, Alarm, Arrival, BATCH};
use crate::pump::{self, Side};
use crate::{ClientStatus, Crossing, Crossings, Options, Outcome, Status, Totals, Trouble, socket};

/// The most that is sent before other sockets get a turn.
const MAX_FLUSH: usize = 4 * BATCH;

/// A relay, shared between the proxy's tasks and the port's owner.
#[derive(Debug)]
pub(crate) struct SharedRelay(Mutex<Relay>);

#[derive(Debug)]
pub(crate) struct Relay {
    this: Weak<SharedRelay>,
    epoch: Instant,
    options: Options,
    listener: Arc<UdpSocket>,
    alarm: Arc<Alarm>,
    /// When the alarm will ring, if it is set.
    alarm_us: Option<u64>,
    clients: Clients,
    lines: Lines,
    log: Crossings,
    pub(crate) trouble: Trouble,
}

impl SharedRelay {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Relay> {
        self.0.lock().expect("the relay has not panicked")
    }
}

/// Steering and watching.
impl Relay {
    pub(crate) fn share(
        epoch: Instant,
        mut options: Options,
        listener: Arc<UdpSocket>,
        alarm: Arc<Alarm>,
    ) -> Arc<SharedRelay> {
        let mut lines = Lines::default();
        match options.shared {
            Some(line) => lines.open(micros(epoch.elapsed()), &options.link, options.seed, line),
            None => options.max_clients = platform::room_for_sockets(options.max_clients),
        }
        Arc::new_cyclic(|this| {
            SharedRelay(Mutex::new(Self {
                this: this.clone(),
                epoch,
                options,
                listener,
                alarm,
                alarm_us: None,
                clients: Clients::default(),
                lines,
                log: Crossings::default(),
                trouble: Trouble::default(),
            }))
        })
    }

    pub(crate) fn set_target(&mut self, target: SocketAddr) {
        self.options.target = Some(target);
        for (_, client) in self.clients.iter() {
            client.upstream.take_if(|(socket, _)| !socket::reconnect(socket, target));
        }
    }

    pub(crate) fn set_link(&mut self, spec: &LinkSpec) {
        self.options.link = spec.clone();
        self.lines.set(self.now_us(), spec);
    }

    pub(crate) fn take_crossings(&mut self) -> Crossings {
        mem::take(&mut self.log)
    }

    pub(crate) fn usage(&self) -> Vec<Usage> {
        self.options.shared.map(|line| self.lines.usage(line).to_vec()).unwrap_or_default()
    }

    pub(crate) fn status(&mut self) -> Status {
        let mut clients: Vec<_> = self.clients.iter().collect();
        clients.sort_unstable_by_key(|(_, client)| client.number);
        let clients = clients.into_iter().map(|(&address, client)| ClientStatus {
            address,
            totals: Totals::of(self.lines.usage(client.line)),
        });
        Status {
            clients: clients.collect(),
            clients_seen: self.clients.seen(),
            totals: self.lines.totals(),
            trouble: self.trouble.clone(),
        }
    }

    fn now_us(&self) -> u64 {
        micros(self.epoch.elapsed())
    }
}

/// The way in.
impl Relay {
    /// Puts arrivals into their links, and sends whatever is due.
    pub(crate) fn take_in(&mut self, side: Side, arrivals: Vec<Arrival>) {
        for Arrival { source, at, bytes } in arrivals {
            let entered_us = micros(at.saturating_duration_since(self.epoch));
            let (direction, client) = match side {
                Side::Clients => (Direction::Up, source),
                Side::Target(client) => (Direction::Down, client),
            };
            match self.line_for(client, direction, entered_us) {
                Some(line) if self.lines.has_room(line) => {
                    self.enter(line, direction, entered_us, Datagram { client, bytes });
                }
                _ => self.trouble.turned_away += 1,
            }
        }
        self.flush();
    }

    pub(crate) fn expire(&mut self, idle: Duration) {
        let now_us = self.now_us();
        let gone = |client: &Client| {
            now_us.saturating_sub(client.active_us) > micros(idle)
                && self.lines.is_empty(client.line)
        };
        for client in self.clients.forget(gone) {
            self.part_with(&client);
        }
    }

    /// The number of a client's link. A new client is let in, if there is room.
    fn line_for(&mut self, address: SocketAddr, direction: Direction, now_us: u64) -> Option<u64> {
        if direction == Direction::Up && self.clients.get(address).is_none() {
            self.admit(address, now_us)?;
        }
        let client = self.clients.get(address)?;
        client.active_us = now_us;
        if direction == Direction::Up {
            client.sent += 1;
            client.last_sent_us = now_us;
        }
        Some(client.line)
    }

    fn admit(&mut self, address: SocketAddr, now_us: u64) -> Option<()> {
        if self.clients.len() >= self.options.max_clients {
            let evicted = self.clients.evict(now_us)?;
            self.part_with(&evicted);
        }
        let line = self.options.shared.unwrap_or_else(|| {
            let line = self.clients.seen();
            self.lines.open(now_us, &self.options.link, self.options.seed, line);
            line
        });
        self.clients.add(address, line);
        Some(())
    }

    fn part_with(&mut self, client: &Client) {
        if self.options.shared.is_none() {
            self.lines.close(client.line);
        }
    }

    fn enter(&mut self, line: u64, direction: Direction, entered_us: u64, datagram: Datagram) {
        let (client, bytes) = (datagram.client, datagram.bytes.len());
        let (fate, setting) = self.lines.with(line, |link| {
            (link.send(direction, entered_us, datagram), link.usage().len() - 1)
        });
        let outcome = match fate {
            Fate::InFlight => return,
            Fate::Lost => Outcome::Lost,
            _ => Outcome::Dropped,
        };
        let payload = None;
        self.log.push(Crossing { client, direction, bytes, entered_us, setting, outcome, payload });
    }
}

/// The way out.
impl Relay {
    /// Answers the alarm.
    pub(crate) fn wake(&mut self) {
        self.alarm_us = None;
        self.flush();
    }

    pub(crate) fn refused(&mut self, error: &io::Error) {
        self.trouble.refused += 1;
        self.trouble.last_error = Some(error.to_string());
    }

    /// Sends what is due, and sets the alarm for the rest.
    fn flush(&mut self) {
        let now_us = self.now_us();
        let mut due = Vec::new();
        while due.len() < MAX_FLUSH
            && let Some((_, line)) = self.lines.next().filter(|(due_us, _)| *due_us <= now_us)
        {
            self.lines.with(line, |link| {
                due.extend(iter::from_fn(|| link.poll(now_us)).take(BATCH));
            });
        }
        due.sort_by_key(|delivery| delivery.direction);
        let route = |delivery: &Delivery<Datagram>| (delivery.direction, delivery.payload.client);
        for run in due.chunk_by_mut(|a, b| route(a) == route(b)) {
            self.send(run);
        }
        if let Some((due_us, _)) = self.lines.next()
            && self.alarm_us.is_none_or(|alarm_us| due_us < alarm_us)
        {
            self.alarm_us = Some(due_us);
            self.alarm.set(self.epoch + Duration::from_micros(due_us));
        }
    }

    /// Sends datagrams that share a client and a direction.
    fn send(&mut self, mut run: &mut [Delivery<Datagram>]) {
        let mut retried = false;
        while let Some(first) = run.first() {
            let (direction, sent_us) = (first.direction, self.now_us());
            let (count, sent_us) = match self.transmit(run) {
                Ok(count) => (count, Some(sent_us)),
                // This is news of an earlier datagram, and says nothing against this one.
                Err(error) if direction == Direction::Up && is_refusal(&error) && !retried => {
                    self.refused(&error);
                    retried = true;
                    continue;
                }
                Err(error) => {
                    self.trouble.unsent += 1;
                    self.trouble.last_error = Some(error.to_string());
                    (1, None)
                }
            };
            let done;
            (done, run) = run.split_at_mut(count);
            done.iter_mut().for_each(|delivery| self.record(delivery, sent_us));
            retried = false;
        }
    }

    /// Sends the start of `run`, and says how many went.
    fn transmit(&mut self, run: &[Delivery<Datagram>]) -> io::Result<usize> {
        let address = run[0].payload.client;
        let payloads = run.iter().map(|delivery| delivery.payload.as_ref());
        if run[0].direction == Direction::Down {
            return platform::send(&self.listener, Some(address), payloads);
        }
        let target = self.options.target.ok_or_else(|| io::Error::other("no target yet"))?;
        let client = self.clients.get(address).ok_or_else(|| io::Error::other("client gone"))?;
        let (socket, _) = match &mut client.upstream {
            Some(upstream) => upstream,
            unopened => {
                let socket = Arc::new(socket::connect(target)?);
                let task = pump::receive(self.this.clone(), socket.clone(), Side::Target(address));
                unopened.insert((socket, task))
            }
        };
        platform::send(socket, None, payloads)
    }

    fn record(&mut self, delivery: &mut Delivery<Datagram>, sent_us: Option<u64>) {
        let Delivery { direction, entered_us, due_us, setting, .. } = *delivery;
        let Datagram { client, ref mut bytes } = delivery.payload;
        let keep = self.options.keep_payloads && sent_us.is_some();
        self.log.push(Crossing {
            client,
            direction,
            bytes: bytes.len(),
            entered_us,
            setting,
            outcome: sent_us.map_or(Outcome::Unsent, |sent_us| Outcome::Sent { due_us, sent_us }),
            payload: keep.then(|| mem::take(bytes)),
        });
    }
}

fn is_refusal(error: &io::Error) -> bool {
    use io::ErrorKind::{ConnectionRefused, ConnectionReset, HostUnreachable};
    matches!(error.kind(), ConnectionRefused | ConnectionReset | HostUnreachable)
}

fn micros(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}
