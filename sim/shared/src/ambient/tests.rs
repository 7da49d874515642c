use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use strum::VariantArray;

use super::*;
use crate::content::MapId;
use crate::map::Atlas;
use crate::movement::BODY_RADIUS;

const SECOND: Duration = Duration::from_secs(1);

/// A midnight of this century, so that precision is tried on times as large as real ones.
const MIDNIGHT: Duration = Duration::from_secs(DAY.as_secs() * 833_333);

fn at_hour(hour: u32) -> Duration {
    MIDNIGHT + DAY / 24 * hour
}

/// Every second of a day, and of the hour on each side of it.
fn seconds() -> impl Iterator<Item = Duration> {
    (0..DAY.as_secs() as u32 * 26 / 24).map(|second| MIDNIGHT - DAY / 24 + SECOND * second)
}

/// Holds that someone moves, never faster than a speed, and always over open ground.
fn check_walk(name: &str, map: MapId, speed: f32, at: impl Fn(Duration) -> Vec2) {
    static ATLAS: LazyLock<Atlas> = LazyLock::new(Atlas::default);
    let mut metres = 0.0;
    for now in seconds() {
        let (from, to, time) = (at(now), at(now + SECOND), TimeOfDay::at(now));
        assert!(from.distance(to) <= speed + 0.01, "{name} jumps from {from} to {to} at {time}");
        assert!(ATLAS.whole(map).fits(from, BODY_RADIUS), "{name} is stuck at {from} at {time}");
        metres += from.distance(to);
    }
    assert!(metres > 30.0, "{name} goes only {metres} m in a day");
}

#[test]
fn a_day_takes_36_minutes_and_is_light_from_six_to_twenty() {
    let shown = |now| TimeOfDay::at(now).to_string();
    assert_eq!(shown(MIDNIGHT + SECOND * 36 * 60), "00:00");
    assert_eq!(shown(MIDNIGHT + SECOND * 585), "06:30");
    assert_eq!(TimeOfDay::at(MIDNIGHT + SECOND * 585).hour(), 6.5);
    let light = (0..24).filter(|hour| !TimeOfDay::at(at_hour(*hour)).is_night());
    assert_eq!(Vec::from_iter(light), Vec::from_iter(6..20));
}

#[test]
fn sixty_six_townsfolk_stroll_over_open_ground() {
    assert_eq!(BTreeSet::from_iter(Townsperson::all().map(Townsperson::name)).len(), 66);
    for person in Townsperson::all() {
        check_walk(&person.name(), Townsperson::MAP, 1.4, |now| person.whereabouts(now).at);
    }
}

#[test]
fn townsfolk_keep_their_routines_and_do_not_set_out_as_one() {
    let miller = Townsperson::all().find(|person| person.name() == "Ada Miller").unwrap();
    let places = [3, 9, 13, 20, 23].map(|hour| miller.whereabouts(at_hour(hour)).place);
    assert_eq!(places, ["east_house", "mill", "market", "inn", "east_house"]);
    assert!(!miller.whereabouts(at_hour(3)).is_walking);

    let millers = Townsperson::all().filter(|person| person.name().ends_with("Miller"));
    let soon_after_six = at_hour(6) + SECOND * 20;
    let on_their_way = millers.filter(|person| person.whereabouts(soon_after_six).place == "mill");
    assert!((1..11).contains(&on_their_way.count()));
}

#[test]
fn animals_of_every_breed_roam_over_open_ground() {
    for breed in Breed::VARIANTS {
        assert!(Animal::all().any(|animal| animal.breed() == *breed), "no {breed}");
    }
    for animal in Animal::all() {
        check_walk(animal.name(), Animal::MAP, 2.0, |now| animal.at(now));
        assert_eq!(Animal::from_index(animal.index()), Some(animal));
    }
    assert_eq!(Animal::from_index(Animal::all().len() as u8), None);
}

#[test]
fn an_animal_can_be_petted_from_18_metres_on_its_own_map() {
    let cat = Animal::all().next().unwrap();
    let from = |metres| cat.at(MIDNIGHT) + Vec2::X * metres;
    assert!(cat.is_within_reach(MapId::Vale, from(17.9), MIDNIGHT));
    assert!(!cat.is_within_reach(MapId::Vale, from(18.1), MIDNIGHT));
    assert!(!cat.is_within_reach(MapId::Marsh, from(0.0), MIDNIGHT));
    assert!(!cat.is_within_reach(MapId::Vale, Vec2::NAN, MIDNIGHT));
}

#[test]
fn the_caravan_keeps_to_safe_ground_and_to_the_halts_that_it_announces() {
    check_walk("the caravan", Caravan::MAP, 1.5, |now| Caravan::at(now).at);
    for now in seconds() {
        let Caravan { at, is_moving, halt } = Caravan::at(now);
        assert!(Caravan::MAP.plan().safe.contains(at), "{at}");
        assert_eq!(is_moving, now < halt.from);
        assert!(now < halt.until && halt.from <= now + SECOND * 24);
        assert!(halt.until - halt.from >= SECOND * 26);
        assert_eq!(Caravan::at(halt.from), Caravan { at: halt.at, is_moving: false, halt });
    }
}

#[test]
fn a_moving_caravan_trades_only_within_five_seconds_of_a_halt() {
    let halt = Caravan::at(MIDNIGHT).halt;
    let (within, beyond) = (Duration::from_millis(4999), Duration::from_millis(5001));
    for now in [halt.from - within, halt.from, halt.until + within] {
        assert!(Caravan::may_trade(now), "{now:?}");
    }
    for now in [halt.from - beyond, halt.until + beyond] {
        assert!(Caravan::at(now).is_moving && !Caravan::may_trade(now), "{now:?}");
    }
}

#[test]
fn a_clock_that_is_five_minutes_off_waits_at_the_wrong_stop() {
    for now in seconds() {
        let (halt, off) = (Caravan::at(now).halt, SECOND * 300);
        let middle = halt.from + (halt.until - halt.from) / 2;
        for wrong in [middle - off, middle + off] {
            assert!(Caravan::at(wrong).at.distance(halt.at) > 20.0);
        }
    }
}

#[test]
fn a_clock_that_was_never_set_is_a_time_like_any_other() {
    for now in (0..120).map(|second| SECOND * second) {
        assert!(Caravan::at(now).is_moving || Caravan::may_trade(now));
        assert!(Animal::all().all(|animal| animal.at(now).is_finite()));
        assert!(Townsperson::all().all(|person| person.whereabouts(now).at.is_finite()));
    }
}
