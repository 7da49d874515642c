//! Replays of a toy server, which adds each byte that it is given to one player's gold.

use botnight_events::{Event, RunInfo, What};
use botnight_probe::{Change, Opaque, View};
use botnight_recording::{Header, Recording, Writer};
use botnight_runner::replay::{self, Outcome, Resimulation};
use botnight_runner::{Referee, Ruling};
use tempfile::NamedTempFile;

#[derive(Clone, Copy, Default)]
struct Till {
    tick: u64,
    gold: u64,
    /// Added to each amount over 5.
    bonus: u64,
    /// What it panics with when it is given 13.
    unlucky: Option<&'static str>,
    fails_checksums: bool,
    /// Whether it tells its fields in another order.
    is_backwards: bool,
}

impl Referee for Till {
    fn replay(&mut self, _: u64, inputs: &[u8], rulings: &mut Vec<Ruling>) -> Result<(), String> {
        let amount = u64::from(*inputs.first().ok_or("there is no amount")?);
        if let (13, Some(message)) = (amount, self.unlucky) {
            panic!("{message}");
        }
        rulings.extend(self.fails_checksums.then_some(Ruling::Diverged { tick: self.tick }));
        self.tick += 1;
        self.gold += amount + if amount > 5 { self.bonus } else { 0 };
        let mut view = View::default();
        view.tick = Some(self.tick);
        view.changes.push(Change(7, "gold".into(), self.gold.into()));
        view.changes.extend((self.tick == 1).then(|| Change(7, "name".into(), "ana".into())));
        if self.is_backwards {
            view.changes.reverse();
        }
        rulings.push(Ruling::Truth(view));
        Ok(())
    }

    fn describe(&self, inputs: &[u8]) -> Vec<String> {
        vec![format!("ana finds {}", inputs[0])]
    }
}

impl Till {
    fn referees(self) -> impl Fn() -> Option<Box<dyn Referee>> {
        move || Some(Box::new(self))
    }

    /// One amount a second.
    fn record(self, amounts: &[u8]) -> Recording {
        let (file, referees) = (NamedTempFile::new().unwrap(), self.referees());
        let mut writer = Writer::new(file.as_file(), &Header::new(RunInfo::default())).unwrap();
        let mut server = Resimulation::new(&referees);
        for (at_us, amount) in (0..).step_by(1_000_000).zip(amounts) {
            let mut tell = |what| writer.add(&Event { at_us, what }).unwrap();
            let (peer, inputs) = (|| String::from("host"), Opaque(vec![*amount]));
            let ticks = server.advance("host", at_us, &inputs).unwrap();
            tell(What::Inputs { peer: peer(), given_us: at_us, inputs });
            ticks.truths.into_iter().for_each(|view| tell(What::Truth { peer: peer(), view }));
            if let Some((message, _)) = ticks.crash {
                tell(What::PeerExited { peer: peer(), how: format!("panicked: {message}") });
            }
        }
        writer.finish().unwrap();
        Recording::open(file.path()).unwrap()
    }

    fn replay(self, recording: &Recording) -> String {
        match replay::replay(recording, &self.referees()).unwrap() {
            Outcome::Identical { ticks, crashes } => format!("same {ticks} {}", crashes.concat()),
            Outcome::Diverged(divergence) => divergence.to_string(),
            Outcome::Empty => "empty".into(),
        }
    }
}

#[test]
fn a_difference_is_told_with_its_tick_entity_field_values_and_inputs() {
    let recording = Till::default().record(&[1, 2, 9, 1]);
    assert_eq!(Till::default().replay(&recording), "same 4 ");
    assert_eq!(
        Till { bonus: 1, ..Till::default() }.replay(&recording),
        "differs at tick 3 of host, at 2.000 s
  entity 7 (ana), field gold
    recorded  12
    replayed  13
  the inputs just before:
    tick 1  ana finds 1
    tick 2  ana finds 2
    tick 3  ana finds 9"
    );
}

#[test]
fn the_same_table_told_in_another_order_is_no_difference_and_hides_none() {
    let (recording, backwards) =
        (Till::default().record(&[1, 9]), Till { is_backwards: true, ..Till::default() });
    assert_eq!(backwards.replay(&recording), "same 2 ");
    assert!(Till { bonus: 1, ..backwards }.replay(&recording).contains("(ana), field gold"));
}

#[test]
fn a_crash_replays_to_the_same_crash_and_to_no_other() {
    let crashing = |message| Till { unlucky: Some(message), ..Till::default() };
    let crashed = crashing("out of luck").record(&[1, 13]);
    let same = crashing("out of luck").replay(&crashed);
    assert!(same.starts_with("same 1 at tick 2, host panics at harness/"), "{same}");
    assert!(same.ends_with(": out of luck"), "{same}");

    assert!(crashing("another").replay(&crashed).contains("unlike the recorded server"));
    assert!(Till::default().replay(&crashed).contains("crashed, and this one does not"));
    let new = crashing("out of luck").replay(&Till::default().record(&[1, 13, 1]));
    assert!(new.starts_with("differs at tick 2") && new.contains("ana finds 13"), "{new}");
}

#[test]
fn a_failed_checksum_counts_unless_a_field_says_more() {
    let (recording, odd) =
        (Till::default().record(&[1, 9]), Till { fails_checksums: true, ..Till::default() });
    assert!(odd.replay(&recording).contains("fails the live server's checksum"));
    assert!(Till { bonus: 1, ..odd }.replay(&recording).contains("field gold"));
}

#[test]
fn an_update_matches_the_new_rules_and_no_longer_the_old() {
    let new_rules = Till { bonus: 1, fails_checksums: true, ..Till::default() };
    let file = NamedTempFile::new().unwrap();
    replay::update(&Till::default().record(&[1, 9]), &new_rules.referees(), &file).unwrap();
    let updated = Recording::open(file.path()).unwrap();
    assert_eq!(new_rules.replay(&updated), "same 2 ");
    assert!(Till::default().replay(&updated).contains("recorded  11\n    replayed  10"));
}

#[test]
fn no_inputs_are_never_identical() {
    assert_eq!(Till::default().replay(&Till::default().record(&[])), "empty");
}
