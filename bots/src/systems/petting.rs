//! Petting the animals.

use serde_json::json;
use sim_shared::ambient::{Animal, Breed};
use sim_shared::request::Request;
use strum::VariantArray;

use super::{RandomAction, is_home};
use crate::context::{BotContext, Outcome, View};
use crate::travel::visit;

/// Close enough that the animal cannot stroll out of reach while the request is on its way.
const BESIDE: f32 = 2.0;

skills! {
    /// walks to where the nearest animal should be, and pets it
    pet(ctx, animal: Option<Breed>) => pet(ctx, animal);
}

pub(super) fn random_actions(view: View) -> Vec<RandomAction> {
    let breeds = Breed::VARIANTS.iter().filter(|_| is_home(view));
    breeds.map(|breed| ("pet", json!({ "animal": breed.to_string() }))).collect()
}

async fn pet(ctx: &BotContext, breed: Option<Breed>) -> Outcome {
    let place = |animal: Animal| ctx.see(|view| animal.at(view.world_time()));
    let distance = |animal: Animal| place(animal).distance(ctx.see(|view| view.me.at()));
    let animals = Animal::all().filter(|it| breed.is_none_or(|breed| it.breed() == breed));
    let animal = animals.min_by(|a, b| distance(*a).total_cmp(&distance(*b)));
    let animal = animal.expect("there are animals of every breed");
    loop {
        visit(ctx, Animal::MAP, place(animal), BESIDE).await?;
        if distance(animal) <= Animal::PET_REACH / 3.0 {
            return ctx.ask(Request::Pet { animal: animal.index() }).await;
        }
    }
}
