//! What lies behind a recording's checksums. The input is a list of edits to the contents of a
//! frozen file's first chunks, which are then compressed and summed as a writer would.
#![no_main]

mod read_recording;

const FROZEN: &[u8] = include_bytes!("../../fixtures/formats/recording-1.mcap");

/// In MCAP: the length of the file's magic, and of a record's opcode and length.
const MAGIC: usize = 8;
const PREFIX: usize = 9;

const CHUNK: u8 = 6;

/// Within a chunk: the ends of its two times, its size, its checksum, `zstd`, and its data's length.
const TIMES: usize = 16;
const SIZE: usize = 24;
const CRC: usize = 28;
const COMPRESSION: usize = 36;
const DATA: usize = 44;

/// The header's chunk, and one of events.
const CHUNKS: u8 = 2;

fn number(bytes: &[u8]) -> usize {
    u64::from_le_bytes(bytes.try_into().unwrap()) as usize
}

/// Each edit is a chunk's number, two bytes of place, and the byte to put there.
fn edited(chunk: &[u8], index: u8, edits: &[[u8; 4]]) -> Vec<u8> {
    let mut plain = zstd::bulk::decompress(&chunk[DATA..], number(&chunk[TIMES..SIZE])).unwrap();
    for &[_, high, low, byte] in edits.iter().filter(|edit| edit[0] % CHUNKS == index) {
        let place = usize::from(u16::from_be_bytes([high, low])) % plain.len();
        plain[place] = byte;
    }
    let (packed, crc) = (zstd::bulk::compress(&plain, 1).unwrap(), crc32fast::hash(&plain));
    let length = (packed.len() as u64).to_le_bytes();
    [&chunk[..SIZE], &crc.to_le_bytes(), &chunk[CRC..COMPRESSION], &length, &packed].concat()
}

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    let (mut file, mut rest, mut index) = (FROZEN[..MAGIC].to_vec(), &FROZEN[MAGIC..], 0);
    while index < CHUNKS {
        let (opcode, end) = (rest[0], PREFIX + number(&rest[1..PREFIX]));
        let mut body = rest[PREFIX..end].to_vec();
        if opcode == CHUNK {
            body = edited(&body, index, edits.as_chunks().0);
            index += 1;
        }
        file.extend([&[opcode][..], &(body.len() as u64).to_le_bytes(), &body].concat());
        rest = &rest[end..];
    }
    read_recording::read(&file);
});
