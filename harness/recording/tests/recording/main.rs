//! Recordings of made-up runs, read back whole, cut and damaged.

mod damage;
mod rewritten;
mod story;

use std::io::Write;

use botnight_events::{Event, Metric, RunInfo, Sample, What};
use botnight_probe::{Change, View};
use botnight_recording::{Bulk, Error, Header, Moment, Recording, Writer};
use serde_json::json;
use story::story;

fn write(events: &[Event]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), &Header::new(RunInfo::default())).unwrap();
    events.iter().for_each(|event| writer.add(event).unwrap());
    writer.finish().unwrap()
}

fn open(bytes: &[u8]) -> Result<Recording, Error> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    Recording::open(file.path())
}

fn read(recording: &Recording) -> Result<Vec<Event>, Error> {
    recording.events().collect()
}

#[test]
fn every_event_comes_back_as_it_was_and_in_order() {
    let events = story(50);
    let recording = open(&write(&events)).unwrap();
    assert_eq!(read(&recording).unwrap(), events);
    assert_eq!(recording.header(), &Header::new(RunInfo::default()));
    assert_eq!((recording.is_cut(), recording.end_us()), (false, events.last().unwrap().at_us));
}

#[test]
fn values_that_fit_no_short_form_come_back_too() {
    let values = [json!(0.1 + 0.2), json!(3), json!("nan"), json!(1e300), json!(u64::MAX)];
    let mut view = View::default();
    for (id, value) in [u64::MAX, 0, 7, 7, 1 << 40].into_iter().zip(values) {
        let fields = ["z", "x", "facing", "y", "x", &"long".repeat(40)].map(String::from);
        view.changes.extend(fields.map(|field| Change(id, field.into(), value.clone())));
    }
    view.changes.extend(["z", "x", "x"].map(|field| Change(9, field.into(), json!(-1.25))));
    let samples = [(9, 3, 1.0 / 3.0), (0, u64::MAX, f64::INFINITY), (5, 5, -2.5), (5, 5, 1e300)];
    let samples = samples.map(|(from_us, to_us, value)| Sample { from_us, to_us, value }).into();
    let events = [
        What::Truth { peer: String::new(), view: view.clone() },
        What::View { peer: "é".repeat(99), view },
        What::Samples { peer: "ana".into(), metric: Metric::RssMb, samples },
        What::PeerReady { peer: "ana".into() },
    ];
    let events: Vec<_> =
        [30_000_000, 2, 90_000_000, 0].into_iter().zip(events).map(story::event).collect();
    assert_eq!(read(&open(&write(&events)).unwrap()).unwrap(), events);
}

#[test]
fn a_moment_read_from_a_keyframe_is_what_all_events_before_it_add_up_to() {
    let events = story(65);
    let recording = open(&write(&events)).unwrap();
    for at_us in [0, 3_999_999, 19_999_999, 20_000_000, 31_000_000, 47_123_456, 60_000_000, 1 << 40]
    {
        let mut expected = Moment::default();
        events.iter().filter(|event| event.at_us <= at_us).for_each(|event| expected.add(event));
        assert!(!expected.truth["server"].entities.is_empty());
        assert_eq!(recording.at(at_us).unwrap(), expected, "at {at_us}");
    }
}

#[test]
fn views_can_be_read_without_the_rest() {
    let mut events = story(25);
    let recording = open(&write(&events)).unwrap();
    let read = recording.events().without(&[Bulk::Inputs, Bulk::Truth, Bulk::Samples]);
    events.retain(|event| {
        !matches!(event.what, What::Inputs { .. } | What::Truth { .. } | What::Samples { .. })
    });
    assert_eq!(read.collect::<Result<Vec<_>, _>>().unwrap(), events);
}
