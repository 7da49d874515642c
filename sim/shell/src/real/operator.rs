//! What reaches a process from whoever runs it: console lines and signals. And the watchdog.

use std::io::{self, BufRead, Read, Write};
use std::sync::Once;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;
use std::{process, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::Level;

/// How long a stop may take before the process is ended as it is.
const WATCHDOG: Duration = Duration::from_secs(20);

const MAX_LINE: u64 = 4096;

/// One thing that an operator did.
#[derive(Debug)]
pub enum Order {
    /// Typed a line.
    Line(String),
    /// Sent this signal to stop.
    Stop(&'static str),
}

/// Listens on threads that an exit must not wait for, since a read can block for ever.
#[derive(Debug)]
pub struct Operator {
    orders: Receiver<Order>,
    console: Option<JoinHandle<Option<()>>>,
}

impl Operator {
    /// Listens for signals, and to standard input if `console` is set. Its end is not a stop.
    pub fn listen(console: bool) -> io::Result<Self> {
        let (sender, orders) = sync_channel(64);
        let hang_up = (!botnight_system::ignores_hang_up()).then_some(SIGHUP);
        let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))?;
        let lines = sender.clone();
        let console = console.then(|| thread::spawn(move || read_lines(&lines)));
        thread::spawn(move || {
            signals.forever().try_for_each(|signal| {
                // Here as well as in the main loop, which may be what is stuck.
                Self::start_watchdog();
                sender.send(Order::Stop(
                    signal_hook::low_level::signal_name(signal).unwrap_or("a signal"),
                ))
            })
        });
        Ok(Self { orders, console })
    }

    /// What has been ordered since the last call.
    pub fn orders(&self) -> impl Iterator<Item = Order> {
        self.orders.try_iter().take(64)
    }

    /// The thread ends when it finds that nobody takes its next line, or that there is none.
    pub(super) fn join_console(&mut self) {
        self.orders = sync_channel(0).1;
        self.console.take().map(JoinHandle::join);
    }

    /// From the first call on, the process has a fixed time left.
    pub fn start_watchdog() {
        static STARTED: Once = Once::new();
        STARTED.call_once(|| {
            thread::spawn(|| {
                thread::sleep(WATCHDOG);
                let line = format!("still not stopped after {} s: giving up", WATCHDOG.as_secs());
                let _ = writeln!(io::stderr(), "{}", Level::Error.format(&line));
                process::exit(1);
            });
        });
    }
}

fn read_lines(orders: &SyncSender<Order>) -> Option<()> {
    let mut input = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        input.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).ok().filter(|len| *len > 0)?;
        if line.len() as u64 == MAX_LINE && !line.ends_with(b"\n") {
            input.skip_until(b'\n').ok()?;
        }
        orders.send(Order::Line(String::from_utf8_lossy(&line).trim().into())).ok()?;
    }
}
