//! The rules of the game's systems beyond the core, one system to a file, for all the checks at once.

mod abilities;
mod allies;
mod bank;
mod books;
mod chat;
mod duels;
mod dungeons;
mod merchant;
mod petting;
mod quests;
mod raid;
mod shrines;
mod tags;

use sim_server::Save;
use sim_shared::content::MapId;
use sim_shared::entity::Entity;
use sim_shared::request::Request;
use sim_shared::sheet::Sheet;
use sim_shared::systems::town::{SERVICE_RANGE, Service};

use super::attempt::{Attempt, Permission};
use super::findings::Findings;
use super::goods::Goods;
use super::scene::Scene;
use super::vitals::Vitals;

/// What one system allows. Whatever no system allows is a finding, so a new one is caught out until
/// it has its rules here.
pub(super) trait Rules: Boxed + Send + Sync {
    /// For `legal-action`: whether a granted request is this system's, unless its rules forbade it.
    fn permit(&self, _attempt: Attempt) -> Permission<bool> {
        Ok(false)
    }

    /// For `legal-action`: adds this system's part to what an entity should have become.
    fn expect(&self, _scene: &Scene, _before: &Entity, _after: &Entity, _wanted: &mut Vitals) {}

    /// For `legal-action`: whether this system had cause to despawn an entity.
    fn removes(&self, _scene: &Scene, _entity: &Entity) -> bool {
        false
    }

    /// For `ledger`: applies a granted request's sources and sinks to its player's goods. `now`
    /// says only which items those were.
    fn pay(&self, _request: &Request, _now: &Sheet, _goods: &mut Goods) {}

    /// For any check: looks at each input but a pulse, once the others have.
    fn watch(&mut self, _scene: &Scene, _findings: &mut Findings) {}
}

pub(super) trait Boxed {
    fn boxed(&self) -> Box<dyn Rules>;
}

impl<T: Rules + Clone + 'static> Boxed for T {
    fn boxed(&self) -> Box<dyn Rules> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Rules> {
    fn clone(&self) -> Self {
        (**self).boxed()
    }
}

/// Those that know exactly what should happen come before those that allow a range.
pub(super) fn all(save: &Save) -> Vec<Box<dyn Rules>> {
    vec![
        Box::new(tags::Tags),
        Box::new(raid::Raid::new(save)),
        Box::new(bank::Bank),
        Box::new(books::Books),
        Box::new(chat::Chat),
        Box::new(duels::Duels),
        Box::new(merchant::Merchant),
        Box::new(petting::Petting),
        Box::new(quests::Quests),
        Box::new(shrines::Shrines),
        Box::new(abilities::Abilities),
        Box::new(allies::Allies),
        Box::new(dungeons::Dungeons::default()),
    ]
}

impl Attempt<'_> {
    fn is_served_by(self, service: Service) -> Permission {
        self.is_near(MapId::START, service.at(), SERVICE_RANGE)
    }
}
