//! What the maps promise, and how bodies move over them.

use std::sync::LazyLock;

use botnight_sim_shared::content::MapId;
use botnight_sim_shared::map::{Atlas, Build, Ground, Map};
use botnight_sim_shared::movement::{BODY_RADIUS, Lunge};
use botnight_sim_shared::systems::mechanisms::Control;
use glam::Vec2;
use strum::VariantArray;

fn map(id: MapId) -> &'static Map {
    static ATLAS: LazyLock<Atlas> = LazyLock::new(Atlas::default);
    ATLAS.whole(id)
}

fn landmark(id: MapId, name: &str) -> Vec2 {
    id.plan().landmarks[name]
}

#[test]
fn the_vale_has_a_flat_town_a_camp_on_a_slope_and_a_hill() {
    let height = |name, east| map(MapId::Vale).height(landmark(MapId::Vale, name) + Vec2::X * east);
    assert_eq!(height("town", -20.0), height("town", 20.0));
    assert!(height("camp", 3.0) > 2.0 && height("camp", -3.0) - height("camp", 3.0) > 0.5);
    assert!(height("hill", 0.0) > 5.0);
}

#[test]
fn each_obstacle_stops_a_dash_two_to_four_metres_from_its_landmark() {
    let cases = [
        (MapId::Vale, "wall", "behind_wall", Ground::Wall),
        (MapId::Vale, "shore", "sea", Ground::Water),
        (MapId::Vale, "mountain", "peak", Ground::Mountain),
        (MapId::Crypt, "door", "vault", Ground::Door),
        (MapId::Crypt, "gate", "sanctum", Ground::Door),
        (MapId::Forge, "gate", "sanctum", Ground::Door),
    ];
    for (id, spot, beyond, obstacle) in cases {
        let (from, toward) = (landmark(id, spot), landmark(id, beyond));
        let end = map(id).sweep(from, from.move_towards(toward, Lunge::Dash.range()), BODY_RADIUS);
        let ahead = end.move_towards(toward, BODY_RADIUS + 0.4);
        assert_eq!(map(id).ground(Map::cell(ahead)), obstacle, "{spot}");
        assert!((2.0..=4.0).contains(&from.distance(ahead)), "{spot}: {from} to {ahead}");
    }
}

#[test]
fn every_portal_pack_and_landmark_can_be_walked_to() {
    for &id in MapId::VARIANTS {
        let plan = id.plan();
        let out_of_reach = ["sea", "peak", "vault"];
        let landmarks =
            plan.landmarks.iter().filter(|(name, _)| !out_of_reach.contains(&&name[..]));
        let placed = plan.spawns.iter().chain(plan.packs.iter().flatten()).chain(&plan.raid);
        let arrivals = plan.portals().map(|(from, _)| plan.arrival(from));
        let map = if plan.mechanisms.is_some() { map(id).opened() } else { map(id) };
        for at in landmarks.map(|(_, at)| *at).chain(placed.map(|p| p.at)).chain(arrivals) {
            assert!(map.fits(at, BODY_RADIUS), "{id} {at}");
            assert!(map.connects(Map::cell(plan.safe.at), Map::cell(at)), "{id} {at}");
        }
        for (to, _) in plan.portals() {
            assert!(to.plan().portals().any(|(back, _)| back == id), "no way back from {to}");
        }
    }
}

#[test]
fn a_locked_room_is_another_region() {
    let cell = |name| Map::cell(landmark(MapId::Crypt, name));
    assert!(map(MapId::Crypt).is_open(cell("vault")));
    assert!(!map(MapId::Crypt).connects(cell("door"), cell("vault")));
}

#[test]
fn a_sanctum_is_reached_only_through_its_gate_and_every_control_is_on_this_side() {
    for id in [MapId::Crypt, MapId::Forge] {
        let (gate, layout) = (landmark(id, "gate"), id.plan().mechanisms.as_ref().unwrap());
        let connects = |map: &Map, to| map.connects(Map::cell(gate), Map::cell(to));
        assert!(!connects(map(id), landmark(id, "sanctum")), "{id}");
        assert!(connects(map(id).opened(), landmark(id, "sanctum")), "{id}");
        for at in Control::VARIANTS.iter().flat_map(|control| layout.places(*control)) {
            assert!(connects(map(id), *at), "{id} {at}");
        }
    }
}

#[test]
fn a_build_that_pauses_for_another_hashes_like_one_made_in_one_go() {
    let mut builds = [MapId::Vale, MapId::Marsh].map(Build::terrain);
    let mut steps = 0;
    while builds[1].step() {
        builds[0].step();
        steps += 1;
    }
    assert_eq!(steps, Build::step_count(MapId::Marsh));
    let [vale, marsh] = builds.map(|build| build.finish().fingerprint());
    assert_eq!([vale, marsh], [MapId::Vale, MapId::Marsh].map(|id| map(id).fingerprint()));
    assert_ne!(vale, marsh);
}

#[test]
fn a_way_round_a_corner_counts_and_a_way_through_a_wall_does_not() {
    let vale = map(MapId::Vale);
    let round_the_end = vale.walking_distance(Vec2::new(54.0, 3.0), Vec2::new(57.0, 3.0), 10.0);
    assert!(round_the_end.is_some_and(|metres| (3.0..6.0).contains(&metres)), "{round_the_end:?}");
    assert_eq!(vale.walking_distance(Vec2::new(54.0, -25.0), Vec2::new(57.0, -25.0), 30.0), None);
}

#[test]
fn no_place_that_a_peer_could_name_is_out_of_range() {
    let vale = map(MapId::Vale);
    for value in [f32::NAN, f32::INFINITY, f32::MIN, 3e9, -240.0, 240.0] {
        let at = Vec2::new(value, 1.0);
        assert!(!vale.fits(at, BODY_RADIUS) && !vale.is_clear(Vec2::ZERO, at), "{value}");
        assert_eq!(vale.walking_distance(Vec2::ZERO, at, 10.0), None);
        assert!(vale.height(at).is_finite(), "{value}");
    }
}
