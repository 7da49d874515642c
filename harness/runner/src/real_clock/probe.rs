//! The runner's end of the probe: a loopback listener and a token for one process.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use botnight_probe::{Down, PROTOCOL, Up};
use tokio::io::AsyncWriteExt;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::lines::Lines;
use super::process::News;
use crate::engine::Input;

const HELLO_BYTES: usize = 1 << 20;
const MESSAGE_BYTES: usize = 16 << 20;
/// How many connections may be waiting to say hello. Beyond that they are all dropped.
const MOST_STRANGERS: usize = 16;

/// Waits for one process to connect.
pub(super) struct Listener {
    socket: TcpListener,
    pub(super) address: SocketAddr,
    pub(super) token: String,
}

/// A connection that has shown the token.
struct Connection {
    hello: Up,
    lines: Lines<OwnedReadHalf>,
    writer: OwnedWriteHalf,
}

impl Listener {
    pub(super) fn bind() -> io::Result<Self> {
        let socket = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
        let token = format!("{:032x}", u128::from_le_bytes(random));
        Ok(Self { address: socket.local_addr()?, socket: TcpListener::from_std(socket)?, token })
    }

    /// Carries messages both ways until the process hangs up, or has `exited` without connecting.
    pub(super) async fn serve(
        self,
        downs: mpsc::UnboundedReceiver<Down>,
        news: News,
        exited: oneshot::Receiver<()>,
    ) {
        let connection = match self.accept(exited).await {
            Ok(Some(connection)) => connection,
            Ok(None) => return,
            Err(error) => return news.trouble(format!("cannot accept a probe: {error}")).await,
        };
        let Connection { hello, lines, writer } = connection;
        if let Up::Hello { protocol, .. } = hello
            && protocol != PROTOCOL
        {
            let what =
                format!("the game speaks probe protocol {protocol}, and botnight {PROTOCOL}");
            return news.trouble(what).await;
        }
        news.tell(Input::Probe(hello)).await;
        let mut writing = JoinSet::new();
        writing.spawn(write(writer, downs));
        read(lines, &news).await;
    }

    async fn accept(self, mut exited: oneshot::Receiver<()>) -> io::Result<Option<Connection>> {
        let mut strangers = JoinSet::new();
        loop {
            tokio::select! {
                biased;
                Some(greeted) = strangers.join_next() => if let Ok(Some(connection)) = greeted {
                    return Ok(Some(connection));
                },
                accepted = self.socket.accept() => {
                    if strangers.len() == MOST_STRANGERS {
                        strangers = JoinSet::new();
                    }
                    strangers.spawn(greet(accepted?.0, self.token.clone()));
                }
                _ = &mut exited, if strangers.is_empty() => return Ok(None),
            }
        }
    }
}

async fn greet(stream: TcpStream, expected: String) -> Option<Connection> {
    stream.set_nodelay(true).ok()?;
    let (reader, writer) = stream.into_split();
    let mut lines = Lines::new(reader);
    let hello = serde_json::from_slice(&lines.next(HELLO_BYTES).await?.bytes).ok()?;
    let known = matches!(&hello, Up::Hello { token, .. } if *token == expected);
    known.then_some(Connection { hello, lines, writer })
}

async fn read(mut lines: Lines<OwnedReadHalf>, news: &News) {
    // A last line with no end was cut by the process's death, which is reported by itself.
    while let Some(line) = lines.next(MESSAGE_BYTES).await.filter(|line| line.ended) {
        let message = match serde_json::from_slice(&line.bytes) {
            Ok(message) => message,
            Err(_) if line.bytes.trim_ascii().is_empty() => continue,
            Err(_) if line.too_long => Up::Error {
                message: format!("a probe message is over {} MiB", MESSAGE_BYTES >> 20),
            },
            Err(error) => Up::Error { message: format!("a probe message is unreadable: {error}") },
        };
        news.tell(Input::Probe(message)).await;
    }
}

async fn write(mut writer: OwnedWriteHalf, mut downs: mpsc::UnboundedReceiver<Down>) {
    while let Some(message) = downs.recv().await {
        let mut line = serde_json::to_vec(&message).expect("a message is plain data");
        line.push(b'\n');
        if writer.write_all(&line).await.is_err() {
            return;
        }
    }
}
