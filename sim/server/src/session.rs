//! A player's stay: admission, arrival in the world, taking control, and leaving.

use sim_shared::entity::EntityId;
use sim_shared::message::{DisconnectReason, MapSet, Pulse, ToClient, ToServer};
use sim_shared::sheet::{Kit, is_valid_name};
use sim_shared::{Bucket, Defect};

use crate::limits::{Limit, RateLimits, Timers};
use crate::movement::MovementValidator;
use crate::save::Character;
use crate::world::World;
use crate::{Applicant, Connection, Effect, Server};

/// No honest client comes near this, even with the requests of a long outage arriving at once.
pub(crate) const REQUESTS: Bucket = Bucket::new(100.0, 500.0);

#[derive(Clone)]
pub(crate) struct Session {
    pub(crate) name: String,
    /// Reserved at admission. The entity exists once its map does.
    pub(crate) player: EntityId,
    pub(crate) loaded: MapSet,
    pub(crate) limits: RateLimits,
    /// The character as it was last handed back, if its player keeps it.
    pub(crate) handed_back: Option<Character>,
    identity: u64,
    movement: MovementValidator,
}

impl Session {
    fn store_timers(&self, world: &World, timers: &mut Timers) {
        timers.store_rate_limits(world, &self.limits);
        if let Some(private) = world.get(self.player).and_then(|it| it.private.as_ref()) {
            timers.store_cooldowns(world, private.casting.cooldowns);
        }
    }
}

impl Server {
    pub(crate) fn admit(&mut self, connection: Connection, applicant: Applicant) {
        if let Err(why) = self.make_room_for(&applicant) {
            self.world
                .log(format!("refused {:.40}: {why}", applicant.name.escape_debug().to_string()));
            self.world.effects.push(Effect::Dismiss(connection, why));
            return;
        }
        let Applicant { name, identity, kit, brought } = applicant;
        let was_here = self.take_in(&name, identity, brought);
        if self.saves.character(&name).is_none() {
            let kit = if self.settings.starter_kits { kit } else { Kit::default() };
            self.saves.keep(&name, Character::new(&mut self.world, &kit));
        }
        let player = self.world.new_id();
        let welcome = ToClient::Welcome { you: player, epoch_ms: self.settings.epoch_ms };
        self.world.effects.push(Effect::Send(connection, welcome));
        if !self.settings.motd.is_empty() {
            let motd = ToClient::Announcement(self.settings.motd.clone());
            self.world.effects.push(Effect::Send(connection, motd));
        }
        self.world.log(format!("{name} joined"));
        self.replication.add_viewer(connection, player);
        if self.settings.replays_journal_2 {
            self.saves.save.timers.remove(&name);
        }
        let (loaded, movement) = (MapSet::default(), MovementValidator::default());
        let session = Session {
            name: name.clone(),
            player,
            loaded,
            limits: self.saves.timers(&name).rate_limits(&self.world),
            handed_back: None,
            identity,
            movement,
        };
        self.sessions.insert(connection, session);
        if was_here {
            self.hand_back(connection, &name);
        } else {
            self.hand_back_unsaved(connection, &name);
        }
    }

    fn make_room_for(&mut self, applicant: &Applicant) -> Result<(), DisconnectReason> {
        let Applicant { name, identity, kit, .. } = applicant;
        if self.stopping {
            return Err(DisconnectReason::ServerStopped);
        }
        if !is_valid_name(name) || kit.check().is_err() {
            return Err(DisconnectReason::BadCharacter);
        }
        self.vet_brought(applicant)?;
        if let Some(old) = self.connection_of(name) {
            if self.sessions[&old].identity != *identity {
                return Err(DisconnectReason::CharacterInUse);
            }
            self.dismiss(old, DisconnectReason::Replaced);
        }
        let has_room = self.saves.has_room_for(name, *identity);
        if self.sessions.len() >= self.settings.max_players || !has_room {
            return Err(DisconnectReason::ServerFull);
        }
        Ok(())
    }

    pub(crate) fn connection_of(&self, name: &str) -> Option<Connection> {
        self.sessions.iter().find(|(_, session)| session.name == name).map(|(found, _)| *found)
    }

    /// Spawns admitted players whose map is built, and hands over those whose owner has it too.
    pub(crate) fn bring_in_players(&mut self) {
        for Session { name, player, loaded, .. } in self.sessions.values() {
            if let Some(entity) = self.world.get(*player) {
                let is_waiting = entity.private.as_ref().is_some_and(|private| !private.bound);
                if is_waiting && loaded.contains(entity.status.zone.map) {
                    self.world.private_mut(*player).bound = true;
                }
            } else {
                let character = self.saves.character(name).expect("admission keeps a character");
                if self.world.need(character.map) {
                    character.spawn(&mut self.world, *player, name);
                    self.world.private_mut(*player).casting.cooldowns =
                        self.saves.timers(name).cooldowns(&self.world);
                    self.systems.welcome(&mut self.world, *player);
                }
            }
        }
    }

    pub(crate) fn hear(&mut self, connection: Connection, message: ToServer) {
        // Messages can still be on their way when a connection is dismissed.
        let Some(session) = self.sessions.get_mut(&connection) else { return };
        match message {
            ToServer::Pulse(Pulse { stamp_ms, ack, loaded, step }) => {
                if !self.replication.acknowledge(connection, stamp_ms, ack) {
                    return;
                }
                session.loaded = loaded;
                if let Some(step) = step {
                    let Session { movement, limits, player, .. } = session;
                    movement.judge(&mut self.world, limits, *player, stamp_ms, step);
                }
            }
            ToServer::Request { id, actor, request } => {
                if session.limits[Limit::Requests].take(self.world.now, 1.0) {
                    self.answer(connection, id, actor, request);
                } else {
                    self.dismiss(connection, DisconnectReason::Misbehaved);
                }
            }
        }
    }

    pub(crate) fn store_all_timers(&mut self) {
        for session in self.sessions.values() {
            session.store_timers(&self.world, self.saves.timers(&session.name));
        }
    }

    pub(crate) fn dismiss(&mut self, connection: Connection, why: DisconnectReason) {
        self.part(connection, why);
        self.world.effects.push(Effect::Dismiss(connection, why));
    }

    pub(crate) fn part(&mut self, connection: Connection, why: DisconnectReason) {
        let Some(session) = self.sessions.remove(&connection) else { return };
        session.store_timers(&self.world, self.saves.timers(&session.name));
        let Session { name, player, .. } = session;
        self.replication.remove_viewer(connection);
        if self.world.get(player).is_some() {
            self.trades.forget(&mut self.world, player);
            self.parties.forget(&mut self.world, player);
            self.systems.forget(&mut self.world, player);
            if self.world.planted(Defect::SaveAfterDespawn) {
                self.world.despawn(player);
            }
            if let Some(entity) = self.world.get(player) {
                self.saves.keep(&name, Character::capture(entity));
            }
            self.world.despawn(player);
        }
        self.hand_back(connection, &name);
        self.saves.want();
        self.world.log(format!("{name} is gone: {why}"));
    }
}
