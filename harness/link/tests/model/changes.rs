//! Changes of setting, bounds, and what a seed decides.

use botnight_link::{Direction, Fate, Link, PRESETS};
use proptest::prelude::*;

use crate::{Run, config, drain, number, numbered, spec};

const WAYS: [Direction; 2] = [Direction::Up, Direction::Down];

#[test]
fn nothing_sent_after_a_change_waits_for_what_was_sent_before() {
    for slow in ["delay=9s", "rate=1kbit", "bunch=1h", "trace=t", "reorder=100%", "awful"] {
        let mut link = Link::new(0, &spec(slow), 1, 0);
        (0..20).for_each(|_| _ = link.send(Direction::Up, 0, numbered(0, 100)));
        let in_flight = link.usage()[0].up.in_flight();
        link.set(1, &spec("delay=1ms,rate=1Gbit"));
        link.send(Direction::Up, 2, numbered(1, 100));
        let first = link.poll(u64::MAX).unwrap();
        assert_eq!((number(&first), first.due_us, first.setting), (1, 1003, 1), "{slow}");
        assert_eq!(drain(&mut link, u64::MAX).len() as u64, in_flight, "{slow}");
        assert_eq!(link.usage()[0].up.reordered, in_flight, "{slow}");
    }
}

#[test]
fn a_cut_takes_what_is_in_flight_in_its_direction_but_not_what_had_arrived() {
    let mut link = Link::new(0, &spec("delay=10ms"), 1, 0);
    link.send(Direction::Up, 0, numbered(0, 8));
    link.send(Direction::Up, 5_000, numbered(1, 8));
    link.send(Direction::Down, 5_000, numbered(2, 8));
    link.set(10_000, &spec("up.loss=100%"));
    assert_eq!(link.send(Direction::Up, 10_000, numbered(3, 8)), Fate::Lost);
    assert_eq!(link.poll_direction(Direction::Down, 14_999), None);
    assert_eq!(drain(&mut link, u64::MAX).iter().map(number).collect::<Vec<_>>(), [0, 2]);
    assert_eq!(link.usage().iter().map(|it| it.up.lost).collect::<Vec<_>>(), [1, 1]);
}

#[test]
fn a_flood_is_held_within_a_bound_and_the_rest_is_counted() {
    for bytes in [0, 60_000] {
        let mut link = Link::new(0, &spec("delay=1h,duplicate=50%"), 1, 0);
        let fates = (0..300_000).map(|_| link.send(Direction::Up, 0, vec![0; bytes]));
        assert_eq!(fates.filter(|fate| *fate == Fate::Dropped).take(10).count(), 10);
        assert!(link.held_bytes() <= 32 << 20);
        assert_eq!(link.usage()[0].up.dropped, 10);
    }
}

#[test]
fn seeds_clients_and_directions_are_independent() {
    let fates = |seed, client, way, busy: bool| {
        let mut link = Link::new(0, &spec("loss=50%"), seed, client);
        let send = |_| {
            if busy {
                link.send(Direction::Down, 0, vec![]);
            }
            link.send(way, 0, vec![])
        };
        (0..64).map(send).collect::<Vec<_>>()
    };
    let usual = fates(1, 2, Direction::Up, false);
    assert_eq!(usual, fates(1, 2, Direction::Up, true));
    assert_ne!(usual, fates(1, 2, Direction::Down, false));
    assert_ne!(usual, fates(1, 1, Direction::Up, false));
    assert_ne!(usual, fates(2, 2, Direction::Up, false));
}

/// A printed seed must go on meaning the same run, on any build and platform.
#[test]
fn a_seed_means_what_it_always_has() {
    let links = ["wifi", "awful,distribution=normal,corrupt=5%", "3g,distribution=long-tail"];
    let digests = links.map(|link| {
        let run = Run::new(link, 42, 5000, 7000, 64);
        let words = run.out.iter().flat_map(|delivery| [number(delivery), delivery.due_us]);
        words.fold(0u64, |digest, word| digest.wrapping_mul(1_000_003).wrapping_add(word))
    });
    assert_eq!(digests, [9681176798399537, 14159884667976606859, 16527987930529856842]);
}

#[derive(Debug, Clone)]
enum Act {
    Send(Direction, usize),
    Set(&'static str),
    Poll,
}

fn act() -> impl Strategy<Value = Act> {
    let odd = [
        "reorder=50%,duplicate=50%,corrupt=50%,jitter=30ms",
        "trace=t,queue=3kB,bunch=9ms,mtu=999",
        "rate=9kbit,outage=5ms,outage_every=9ms,down.loss=100%",
    ];
    let links: Vec<_> = PRESETS.iter().map(|preset| preset.name).chain(odd).collect();
    prop_oneof![
        9 => (0..2usize, 0..1500usize).prop_map(|(way, bytes)| Act::Send(WAYS[way], bytes)),
        1 => prop::sample::select(links).prop_map(Act::Set),
        3 => Just(Act::Poll),
    ]
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn whatever_happens_datagrams_come_out_when_due_and_the_counts_add_up(
        seed: u64,
        acts in prop::collection::vec((0..20_000u64, act()), 0..300),
    ) {
        let (mut link, mut now_us, mut out) = (Link::new(0, &spec("awful"), seed, 0), 0, vec![]);
        for (wait_us, act) in acts {
            now_us += wait_us;
            match act {
                Act::Send(way, bytes) => _ = link.send(way, now_us, vec![0; bytes]),
                Act::Set(text) => link.set(now_us, &spec(text)),
                Act::Poll => {
                    let due = drain(&mut link, now_us);
                    prop_assert!(due.iter().all(|it| (it.entered_us..=now_us).contains(&it.due_us)));
                    prop_assert!(link.next_due_us().is_none_or(|due_us| due_us > now_us));
                    out.extend(due);
                }
            }
        }
        out.extend(drain(&mut link, u64::MAX));
        prop_assert!(out.is_sorted_by_key(|delivery| delivery.due_us));
        prop_assert_eq!(link.held_bytes(), 0);
        for (setting, usage) in link.usage().iter().enumerate() {
            for way in WAYS {
                let seen = out.iter().filter(|it| (it.setting, it.direction) == (setting, way));
                let counts = usage.counts(way);
                prop_assert_eq!((counts.delivered, counts.in_flight()), (seen.count() as u64, 0));
            }
        }
    }
}
