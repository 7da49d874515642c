//! The commands in an ENet datagram.

use super::bytes::Reader;

const HAS_SENT_TIME: u32 = 1 << 15;
const IS_COMPRESSED: u32 = 1 << 14;

const WANTS_ACKNOWLEDGING: u8 = 1 << 7;

const CONNECT: u8 = 2;
const SEND_RELIABLE: u8 = 6;
const SEND_UNRELIABLE: u8 = 7;
const SEND_FRAGMENT: u8 = 8;
const SEND_UNSEQUENCED: u8 = 9;
const SEND_UNRELIABLE_FRAGMENT: u8 = 12;
/// What follows the four bytes that all commands begin with, by command, up to any data.
const FIELD_BYTES: [usize; 13] = [0, 4, 44, 40, 4, 0, 2, 4, 20, 4, 8, 12, 20];

/// What a datagram holds.
#[derive(Default)]
pub(super) struct Commands {
    /// The number that came with a request to connect. Godot's is the client's multiplayer id.
    pub(super) caller: Option<u32>,
    pub(super) fragments: Vec<Fragment>,
    /// The channel and number of each command that is sent again until acknowledged, pings included.
    pub(super) reliable: Vec<(u8, u32)>,
}

/// One of the game's packets, or a part of one.
pub(super) struct Fragment {
    /// What all its packet's parts and copies have in common, in one direction of a connection.
    pub(super) packet: PacketId,
    pub(super) is_reliable: bool,
    pub(super) index: u32,
    pub(super) count: u32,
    pub(super) data: Vec<u8>,
}

/// Its command, its channel and its sequence numbers.
pub(super) type PacketId = (u8, u8, u32, u32);

/// A datagram's commands, and whether they are compressed.
pub(super) fn body(datagram: &[u8]) -> Option<(&[u8], bool)> {
    let mut reader = Reader(datagram);
    let flags = reader.big(2)?;
    reader.take(if flags & HAS_SENT_TIME == 0 { 0 } else { 2 })?;
    Some((reader.0, flags & IS_COMPRESSED != 0))
}

/// None unless it is all commands, to its last byte.
pub(super) fn commands(body: &[u8]) -> Option<Commands> {
    let (mut reader, mut found) = (Reader(body), Commands::default());
    while !reader.0.is_empty() {
        let (flags, channel, reliable) = (reader.byte()?, reader.byte()?, reader.big(2)?);
        found.reliable.extend((flags & WANTS_ACKNOWLEDGING != 0).then_some((channel, reliable)));
        let command = flags & 0xf;
        let width = FIELD_BYTES.get(usize::from(command)).filter(|_| command > 0)?;
        let mut fields = Reader(reader.take(*width)?);
        let (reliable, own) = match command {
            SEND_RELIABLE => (reliable, 0),
            SEND_UNRELIABLE | SEND_UNSEQUENCED | SEND_UNRELIABLE_FRAGMENT => {
                (reliable, fields.big(2)?)
            }
            SEND_FRAGMENT => (fields.big(2)?, 0),
            CONNECT => {
                found.caller = fields.take(40).and(fields.big(4));
                continue;
            }
            _ => continue,
        };
        let data = reader.take(fields.big(2)? as usize)?.into();
        let (count, index) = fields.big(4).zip(fields.big(4)).unwrap_or((1, 0));
        let is_reliable = matches!(command, SEND_RELIABLE | SEND_FRAGMENT);
        let packet = (command, channel, reliable, own);
        found.fragments.push(Fragment { packet, is_reliable, index, count, data });
    }
    Some(found)
}
