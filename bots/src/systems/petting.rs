//! Petting the animals.

use serde_json::json;
use sim_shared::ambient::{Animal, Breed};
use sim_shared::request::Request;
use strum::VariantArray;

use super::{Whim, is_home};
use crate::hands::{Hands, Outcome, View};
use crate::walk::visit;

/// Close enough that the animal cannot stroll out of reach while the request is on its way.
const BESIDE: f32 = 2.0;

skills! {
    /// walks to where the nearest animal should be, and pets it
    pet(hands, animal: Option<Breed>) => pet(hands, animal);
}

pub(super) fn whims(view: View) -> Vec<Whim> {
    let breeds = Breed::VARIANTS.iter().filter(|_| is_home(view));
    breeds.map(|breed| ("pet", json!({ "animal": breed.to_string() }))).collect()
}

async fn pet(hands: &Hands, breed: Option<Breed>) -> Outcome {
    let place = |animal: Animal| hands.see(|view| animal.at(view.world_time()));
    let distance = |animal: Animal| place(animal).distance(hands.see(|view| view.me.at()));
    let animals = Animal::all().filter(|it| breed.is_none_or(|breed| it.breed() == breed));
    let animal = animals.min_by(|a, b| distance(*a).total_cmp(&distance(*b)));
    let animal = animal.expect("there are animals of every breed");
    loop {
        visit(hands, Animal::MAP, place(animal), BESIDE).await?;
        if distance(animal) <= Animal::PET_REACH / 3.0 {
            return hands.ask(Request::Pet { animal: animal.index() }).await;
        }
    }
}
