//! A book teaches its one ability, and is used up.

use sim_shared::entity::Entity;
use sim_shared::request::Request;
use sim_shared::sheet::Sheet;

use super::{Attempt, Goods, Permission, Rules, Scene, Vitals};
use crate::checks::attempt::need;
use crate::checks::rules::sheet;

#[derive(Clone)]
pub(super) struct Books;

impl Rules for Books {
    fn permit(&self, attempt @ Attempt { own, request, .. }: Attempt) -> Permission<bool> {
        let Request::Read { item } = *request else { return Ok(false) };
        let lesson = attempt.held(item)?.kind.stats().teaches;
        let is_new = lesson.is_some_and(|ability| !own.sheet.story.learned.contains(&ability));
        need(is_new, "bag", "a player read what had nothing to teach them")?;
        Ok(true)
    }

    fn expect(&self, scene: &Scene, before: &Entity, _: &Entity, wanted: &mut Vitals) {
        if let Some(&Request::Read { item }) = scene.said_by(before) {
            let lesson = sheet(before).and_then(|sheet| sheet.find(item)?.kind.stats().teaches);
            wanted.story.to_mut().learned.extend(lesson);
        }
    }

    fn pay(&self, request: &Request, _: &Sheet, goods: &mut Goods) {
        if let Request::Read { item } = *request {
            goods.remove(item);
        }
    }
}
