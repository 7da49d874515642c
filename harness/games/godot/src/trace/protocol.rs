//! SceneMultiplayer's packets: RPCs, spawns, synchronizers' states, and its own bookkeeping.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::bytes::Reader;
use super::names::Names;
use super::variant;

const REMOTE_CALL: u8 = 0;
const SIMPLIFY_PATH: u8 = 1;
const RAW: u8 = 3;
const SPAWN: u8 = 4;
const DESPAWN: u8 = 5;
const SYNC: u8 = 6;
const SYS: u8 = 7;
const SYS_RELAY: u8 = 3;

/// A call's node with this bit is where in the packet its path is.
const PATH_FOLLOWS: u32 = 1 << 31;
pub(super) const SERVER: u32 = 1;

/// What one packet says.
pub(super) struct Contents {
    /// For one that the server passes on: the client at its far end, and a hash of what is passed.
    pub(super) relay: Option<(u32, u64)>,
    pub(super) parts: Vec<Part>,
}

/// One message, or one synchronizer's share of a packet.
pub(super) struct Part {
    pub(super) what: String,
    pub(super) node: String,
    pub(super) args: Vec<Value>,
    pub(super) bytes: usize,
    /// Whether it is listed in the trace. The others are only counted.
    pub(super) is_listed: bool,
}

impl Part {
    fn counted(what: &str, node: String, bytes: usize) -> Self {
        Self { what: what.into(), node, args: Vec::new(), bytes, is_listed: false }
    }

    pub(super) fn listed(what: &str, node: String, bytes: usize) -> Self {
        Self { is_listed: true, ..Self::counted(what, node, bytes) }
    }
}

/// `sender` is the multiplayer id of the peer that put the packet on its link.
pub(super) fn read(packet: &[u8], sender: u32, names: &mut Names) -> Contents {
    let (relay, origin, packet) = match *packet {
        [SYS, SYS_RELAY, a, b, c, d, ref passed @ ..] => {
            let (far_end, mut hasher) = (u32::from_le_bytes([a, b, c, d]), DefaultHasher::new());
            passed.hash(&mut hasher);
            let origin = if sender == SERVER { far_end } else { sender };
            (Some((far_end, hasher.finish())), origin, passed)
        }
        _ => (None, sender, packet),
    };
    let unread = || vec![Part::counted("(not understood)", String::new(), packet.len())];
    Contents { relay, parts: parts(packet, origin, names).unwrap_or_else(unread) }
}

fn parts(packet: &[u8], sender: u32, names: &mut Names) -> Option<Vec<Part>> {
    let (mut reader, bytes) = (Reader(packet), packet.len());
    let first = reader.byte()?;
    Some(vec![match first & 7 {
        REMOTE_CALL => call(packet, sender, names)?,
        SPAWN => Part::listed("spawn", spawn(reader, sender, names)?, bytes),
        DESPAWN => Part::listed("despawn", names.spawned((reader.little(4)?, sender)), bytes),
        SYNC => return states(reader, first & 0x10 != 0, sender, names),
        RAW => Part::listed("send_bytes", String::new(), bytes),
        command => {
            if command == SIMPLIFY_PATH {
                let (hash, number) = (reader.text()?, reader.little(4)?);
                names.add_path((number, sender), reader.text()?, hash);
            }
            Part::counted("(the engine's own)", String::new(), bytes)
        }
    }])
}

fn call(packet: &[u8], sender: u32, names: &Names) -> Option<Part> {
    let mut reader = Reader(packet);
    let flags = reader.byte()?;
    let target = reader.little(*[1, 2, 4].get(usize::from(flags >> 4 & 3))?)?;
    let method = reader.little(if flags & 0x40 == 0 { 1 } else { 2 })?;
    let node = match target & PATH_FOLLOWS {
        0 => names.path((target, sender)),
        _ => {
            let path = packet.get((target & !PATH_FOLLOWS) as usize..)?;
            reader.0 = reader.0.get(..reader.0.len().checked_sub(path.len())?)?;
            Reader(path).text()?
        }
    };
    let args = match (flags & 0x80, reader.0.len()) {
        (0, _) => variant::arguments(reader),
        (_, 0) => Vec::new(),
        (_, length) => vec![format!("({length} bytes)").into()],
    };
    let what = format!("rpc {}", names.method(&node, method));
    Some(Part { args, ..Part::listed(&what, node, packet.len()) })
}

/// Gives the new node's path.
fn spawn(mut reader: Reader, sender: u32, names: &mut Names) -> Option<String> {
    let (_scene, spawner, number) = (reader.byte()?, reader.little(4)?, reader.little(4)?);
    let (count, _name_length) = (reader.little(4)?, reader.little(4)?);
    let synchronizers: Vec<_> = (0..count).map(|_| reader.little(4)).collect::<Option<_>>()?;
    Some(names.add_spawn((number, sender), spawner, &reader.text()?, &synchronizers))
}

/// The packet's own header counts for its first synchronizer.
fn states(mut reader: Reader, is_delta: bool, sender: u32, names: &Names) -> Option<Vec<Part>> {
    let (mut parts, mut left) = (Vec::new(), reader.0.len() + 1);
    reader.take(if is_delta { 0 } else { 2 })?;
    while !reader.0.is_empty() {
        let node = names.synchronizer((reader.little(4)?, sender));
        reader.take(if is_delta { 8 } else { 0 })?;
        let length = reader.little(4)?;
        reader.take(length as usize)?;
        parts.push(Part::counted("sync", node, left - reader.0.len()));
        left = reader.0.len();
    }
    Some(parts)
}
