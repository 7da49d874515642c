//! Which of an owner's steps the server believes.

use glam::{Vec2, Vec3};
use sim_shared::content::MapId;
use sim_shared::message::{Pulse, ToServer};
use sim_shared::movement::{Lunge, WALK_SPEED};

use crate::table::{ATLAS, Table};

/// Has the player's pulses changed on their way from now on.
fn forge(table: &mut Table, mut change: impl FnMut(&mut Pulse) + 'static) {
    table.tamper = Box::new(move |_, mut message| {
        if let ToServer::Pulse(pulse) = &mut message {
            change(pulse);
        }
        vec![message]
    });
}

fn claim(table: &mut Table, pos: Vec3) {
    forge(table, move |pulse| pulse.step.iter_mut().for_each(|step| step.pos = pos));
    table.frames(2);
    forge(table, |_| {});
    table.frames(4);
}

#[test]
fn steps_that_arrive_two_seconds_at_a_time_are_not_cheating() {
    let (mut table, mut held) = (Table::of(&["ana"]), Vec::new());
    table.tamper = Box::new(move |_, message| {
        held.push(message);
        if held.len() == 60 { std::mem::take(&mut held) } else { Vec::new() }
    });
    assert!(table.clients[0].lunge(Lunge::Dash, Vec2::new(0.0, 50.0)));
    table.walk(0, Vec2::new(0.0, 50.0));
    assert_eq!(table.thrown_back(0), 0);
}

#[test]
fn a_dash_that_a_stall_interrupts_is_not_cheating() {
    let mut table = Table::of(&["ana"]);
    assert!(table.clients[0].lunge(Lunge::Dash, Vec2::new(0.0, 50.0)));
    table.frames(3);
    table.now += std::time::Duration::from_secs(3);
    table.frames(30);
    assert_eq!((table.thrown_back(0), table.truth(0).at()), (0, table.me(0).at()));
}

#[test]
fn a_leap_or_a_place_that_is_no_place_sends_the_player_back() {
    let mut table = Table::of(&["ana"]);
    let start = table.truth(0).pose.pos;
    for (claimed, times) in
        [start + Vec3::X, Vec3::NAN, Vec3::INFINITY, Vec3::MAX].into_iter().zip(1..)
    {
        claim(&mut table, claimed);
        assert_eq!((table.thrown_back(0), table.truth(0).pose.pos), (times, start), "{claimed}");
    }
}

#[test]
fn a_step_through_a_wall_is_refused_however_long_it_took() {
    let mut table = Table::of(&["ana"]);
    table.walk(0, Vec2::new(54.0, -25.0));
    table.now += std::time::Duration::from_secs(3);
    claim(&mut table, Vec3::new(57.0, 1.0, -25.0));
    assert_eq!((table.thrown_back(0), table.me(0).at()), (1, Vec2::new(54.0, -25.0)));
}

#[test]
fn the_server_stands_a_player_on_its_own_ground() {
    let mut table = Table::of(&["ana"]);
    forge(&mut table, |pulse| pulse.step.iter_mut().for_each(|step| step.pos.y = 40.0));
    let hill = Vec2::new(16.0, -64.0);
    table.walk(0, Vec2::new(16.0, 0.0));
    table.walk(0, hill);
    assert_eq!(table.truth(0).pose.pos, ATLAS.whole(MapId::Vale).on_ground(hill));
    assert_eq!(table.thrown_back(0), 0);
}

#[test]
fn a_clock_that_runs_fast_gains_nothing_in_the_end() {
    let (mut table, mut pulses) = (Table::of(&["ana"]), 0u16);
    let start = table.truth(0).pose.pos;
    forge(&mut table, move |pulse| {
        // To and fro at three times the pace, with stamps to match.
        pulses += 1;
        pulse.stamp_ms = 10_000 + 100 * u64::from(pulses);
        pulse.step.iter_mut().for_each(|step| {
            step.pos = start + Vec3::X * f32::from(pulses % 2) * WALK_SPEED / 10.0
        });
    });
    table.frames(60);
    assert_eq!(table.thrown_back(0), 0, "a burst looks like bunching");
    table.frames(180);
    assert!(table.thrown_back(0) > 0);
}
