//! An animal is petted only from near where the server's clock has it.

use sim_shared::ambient::Animal;
use sim_shared::entity::Entity;
use sim_shared::request::Request;

use super::{Attempt, Permission, Rules, Scene, Vitals};

#[derive(Clone)]
pub(super) struct Petting;

impl Rules for Petting {
    fn permit(&self, attempt @ Attempt { scene, request, .. }: Attempt) -> Permission<bool> {
        let Request::Pet { animal } = *request else { return Ok(false) };
        let animal = Animal::from_index(animal).ok_or(("target", "a player petted no animal"))?;
        attempt
            .is_near(Animal::MAP, animal.at(scene.wall_clock()), Animal::PET_REACH)
            .map(|()| true)
    }

    fn expect(&self, scene: &Scene, before: &Entity, _: &Entity, wanted: &mut Vitals) {
        if let Some(Request::Pet { .. }) = scene.said_by(before) {
            wanted.story.to_mut().pets = wanted.story.pets.saturating_add(1);
        }
    }
}
