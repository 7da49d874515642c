//! Files that are cut, damaged, foreign or hostile.

use std::ops::Range;

use botnight_recording::{Header, Problem, Writer};

use super::{open, read, story, write};

/// Each chunk's record, the header's first.
fn chunks(file: &[u8]) -> Vec<Range<usize>> {
    let (mut chunks, mut at) = (Vec::new(), 8);
    while file[at] != 0x0f {
        let end = at + 9 + usize::from_le_bytes(file[at + 1..at + 9].try_into().unwrap());
        chunks.extend((file[at] == 0x06).then_some(at..end));
        at = end;
    }
    chunks
}

/// The file with the records in one chunk changed, and sizes and checksum to match.
fn forged(file: &[u8], chunk: usize, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let Range { start, end } = chunks(file)[chunk];
    let mut records = zstd::decode_all(&file[start + 53..end]).unwrap();
    change(&mut records);
    let packed = zstd::bulk::compress(&records, 1).unwrap();
    let parts: [&[u8]; 9] = [
        &file[..=start],
        &(packed.len() + 44).to_le_bytes(),
        &file[start + 9..start + 25],
        &records.len().to_le_bytes(),
        &crc32fast::hash(&records).to_le_bytes(),
        b"\x04\0\0\0zstd",
        &packed.len().to_le_bytes(),
        &packed,
        &file[end..],
    ];
    parts.concat()
}

fn complaint(file: &[u8]) -> String {
    open(file).and_then(|recording| read(&recording)).unwrap_err().problem.to_string()
}

fn replace(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    bytes[at..at + new.len()].copy_from_slice(new);
}

#[test]
fn a_file_cut_at_any_byte_opens_up_to_its_last_whole_chunk() {
    let events = story(10);
    let file = write(&events);
    let chunks = chunks(&file);
    for len in 0..file.len() {
        let Some(whole) = chunks.iter().rposition(|chunk| chunk.end <= len) else {
            assert!(matches!(open(&file[..len]).unwrap_err().problem, Problem::CutInHeader));
            continue;
        };
        let recording = open(&file[..len]).unwrap();
        let kept = events.partition_point(|event| event.at_us < whole as u64 * 4_000_000);
        assert!(recording.is_cut(), "at {len}");
        assert_eq!(read(&recording).unwrap(), events[..kept], "at {len}");
    }
}

#[test]
fn a_writer_that_is_dropped_leaves_a_cut_file() {
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file, &Header::new(Default::default())).unwrap();
    story(10).iter().for_each(|event| writer.add(event).unwrap());
    drop(writer);
    assert!(open(&file).unwrap().is_cut());
}

#[test]
fn a_flipped_bit_is_an_error_or_changes_no_event() {
    let events = story(10);
    let file = write(&events);
    for at in 0..file.len() {
        let mut file = file.clone();
        file[at] ^= 1 << (at % 8);
        if let Ok(read) = open(&file).and_then(|recording| read(&recording)) {
            assert_eq!(read, events, "at {at}");
        }
    }
}

#[test]
fn nonsense_under_a_true_checksum_never_panics() {
    let file = write(&story(6));
    let (mut refused, mut len) = (0, 0);
    forged(&file, 1, |records| len = records.len());
    for (at, byte) in (0..len).flat_map(|at| [0, 0x7f, 0xff].map(|byte| (at, byte))) {
        let recording = open(&forged(&file, 1, |records| records[at] = byte));
        refused += usize::from(recording.and_then(|it| read(&it).and(it.at(5_000_000))).is_err());
    }
    assert!(refused > len / 2, "{refused} of {len}");
}

#[test]
fn a_huge_size_is_refused_before_it_is_believed() {
    let file = write(&story(10));
    let start = chunks(&file)[2].start;
    for (field, is_cut) in [(1, false), (1, true), (25, false), (25, true)] {
        let mut file = file[..file.len() - usize::from(is_cut)].to_vec();
        file[start + field..][..8].copy_from_slice(&(1u64 << 60).to_le_bytes());
        let why = format!("a record claims {} bytes, and none is over 64 MiB", 1u64 << 60);
        assert_eq!(complaint(&file), format!("is damaged at byte {start}: {why}"));
    }
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let with_library = |library: &[u8]| {
        let mut file = write(&[]);
        replace(&mut file, b"botnight, format 1", library);
        complaint(&file)
    };
    assert_eq!(complaint(b"steps = []"), "is not a botnight recording: it is not MCAP");
    assert!(with_library(b"botnight, format 9").starts_with("has format 9, and this botnight"));
}

#[test]
fn an_event_of_a_later_release_is_passed_over() {
    let mut events = story(3);
    let file = forged(&write(&events), 1, |records| replace(records, b"\"log\"", b"\"new\""));
    let recording = open(&file).unwrap();
    let mut read = recording.events();
    events.retain(|event| !matches!(event.what, botnight_events::What::Log { .. }));
    assert_eq!(read.by_ref().collect::<Result<Vec<_>, _>>().unwrap(), events);
    assert_eq!(read.unknown(), 1);
}
