//! Files that an MCAP tool has read and written again.

use std::io::Cursor;

use botnight_events::{Event, Verdict, What};
use mcap::records::MessageHeader;
use mcap::{Compression, Message, MessageStream, WriteOptions};

use super::{open, read, story, write};

type Edit = fn(&mut Vec<Message>);

fn run() -> Vec<Event> {
    let mut events = story(45);
    let what = What::RunEnded { verdict: Verdict::Pass, note: None, wall_us: 0, digest: None };
    events.push(Event { at_us: events.last().unwrap().at_us, what });
    events
}

/// With each channel numbered as it first comes.
fn rewritten(file: &[u8], options: WriteOptions, edit: Edit) -> Vec<u8> {
    let mut messages = Vec::from_iter(MessageStream::new(file).unwrap().map(Result::unwrap));
    edit(&mut messages);
    let mut writer = options.create(Cursor::new(Vec::new())).unwrap();
    for Message { channel, sequence, log_time, publish_time, data } in messages {
        let channel_id = writer.add_channel(0, &channel.topic, "", &channel.metadata).unwrap();
        let header = MessageHeader { channel_id, sequence, log_time, publish_time };
        writer.write_to_known_channel(&header, &data).unwrap();
    }
    writer.finish().unwrap();
    writer.into_inner().into_inner()
}

#[test]
fn any_chunks_compression_numbering_and_order_of_topics_give_the_same_recording() {
    let (events, usual) = (run(), WriteOptions::new);
    let file = write(&events);
    let moment = open(&file).unwrap().at(31_000_000).unwrap();
    let edits: [Edit; 3] = [
        |_| {},
        |messages| messages.sort_by_key(|it| (it.log_time, it.channel.topic.clone())),
        |messages| messages.sort_by_key(|it| it.channel.topic.clone()),
    ];
    for options in [
        usual(),
        usual().library("botnight, format 1").chunk_size(Some(1)),
        usual().compression(Some(Compression::Lz4)).chunk_size(Some(3000)),
        usual().compression(None).calculate_chunk_crcs(false),
        usual().library("botnight, format 1").use_chunks(false),
    ] {
        for edit in edits {
            let recording = open(&rewritten(&file, options.clone(), edit)).unwrap();
            assert!(read(&recording).unwrap() == events && !recording.is_cut(), "{options:?}");
            assert_eq!(recording.at(31_000_000).unwrap(), moment);
        }
    }
}

#[test]
fn a_file_whose_end_a_tool_left_out_is_cut() {
    let events = run();
    let shortened =
        |messages: &mut Vec<Message>| messages.retain(|it| it.log_time < 10_000_000_000);
    let recording = open(&rewritten(&write(&events), WriteOptions::new(), shortened)).unwrap();
    assert!(recording.is_cut());
    assert_eq!(
        read(&recording).unwrap(),
        events[..events.partition_point(|it| it.at_us < 8_000_000)]
    );
}

#[test]
fn a_file_that_is_not_one_whole_recording_is_refused_with_the_cause() {
    let cases: [(Edit, _); 4] = [
        (|all| all.retain(|it| it.channel.topic != "/logs"), "left some of its messages out"),
        (|all| all.retain(|it| it.channel.topic != "/order"), "left some of its messages out"),
        (|all| all.extend(all.clone()), "several recordings together"),
        (|all| all.clear(), "an MCAP file that another program wrote"),
    ];
    for (edit, cause) in cases {
        let error = open(&rewritten(&write(&run()), WriteOptions::new(), edit)).unwrap_err();
        assert!(error.to_string().ends_with(cause), "{error}");
    }
}
