//! Where entities are, which is most of what changes in a table.
//!
//! In the truth an entity mostly moves as it last did, give or take a centimetre. In a player's view
//! it is mostly where the truth had it a moment ago. Either takes one small number, its *form*.

use std::collections::VecDeque;

use botnight_probe::{Change, is_same_field};
use serde_json::Value;

use super::column::{Column, Cursor, unzigzag, zigzag};
use crate::error::Damage;

/// Three lengths in whole centimetres, and a whole number.
type Pose = [i64; 4];
/// Which parts of a pose are told, one bit for each.
type Mask = u64;

const FIELDS: [&str; 4] = ["x", "y", "z", "facing"];
/// Forms below this are masks, and each part that is told has a correction in its own column.
const NUDGES: u64 = 16;
/// Forms from this up name one of the truth's recent poses.
const ECHOES: u64 = NUDGES + 27;
/// How many of its poses the truth remembers for an entity.
const HISTORY: usize = 48;

/// One entity's movement in one table.
#[derive(Default)]
pub(super) struct Track {
    pose: Pose,
    /// The last move, if this is the truth.
    step: Pose,
    /// Each recent pose with its tick, newest first, if this is the truth.
    history: VecDeque<(u64, Pose)>,
}

/// What a row's pose is told against.
#[derive(Clone, Copy)]
pub(super) enum Basis<'a> {
    /// It is the truth at this tick.
    Truth(u64),
    /// It is a view as of this tick, of an entity with this track in the truth.
    View(u64, Option<&'a Track>),
}

/// Whether a change can begin a row's pose.
pub(super) fn is_part(change: &Change) -> bool {
    part(change).is_some()
}

/// Which part of a pose a change is, and its value, if that loses nothing.
fn part(Change(_, field, value): &Change) -> Option<(usize, i64)> {
    let index = FIELDS.iter().position(|name| is_same_field(name, field))?;
    let Value::Number(number) = value else { return None };
    if index == 3 {
        return Some((index, number.as_i64()?));
    }
    let metres = number.as_f64().filter(|_| number.is_f64())?;
    let centimetres = (metres * 100.0 + 0.5f64.copysign(metres)) as i64;
    ((centimetres as f64 / 100.0).to_bits() == metres.to_bits()).then_some((index, centimetres))
}

impl Track {
    /// Takes the pose off the front of one entity's changes, and gives its form.
    pub(super) fn encode(
        &mut self,
        changes: &mut &[Change],
        basis: Basis,
        corrections: &mut [Column; 4],
    ) -> u64 {
        let (mut pose, mut mask) = (self.pose, 0);
        while let Some((index, value)) = changes.first().and_then(part)
            && mask >> index == 0
        {
            (pose[index], mask, *changes) = (value, mask | 1 << index, &changes[1..]);
        }
        let expected = self.expected();
        let misses: Pose = std::array::from_fn(|index| pose[index].wrapping_sub(expected[index]));
        let short = match basis {
            _ if mask == 0 || mask != self.differences(pose) => None,
            Basis::Truth(_) => nudge(misses),
            Basis::View(tick, truth) => truth.and_then(|truth| truth.echo(tick, pose)),
        };
        for index in parts(if short.is_some() { 0 } else { mask }) {
            corrections[index].int(misses[index]);
        }
        if mask != 0 {
            self.go_to(pose, basis);
        }
        short.unwrap_or(mask)
    }

    /// Adds the changes that a form stands for.
    pub(super) fn decode(
        &mut self,
        (id, form): (u64, u64),
        basis: Basis,
        corrections: &mut [Cursor; 4],
        changes: &mut Vec<Change>,
    ) -> Result<(), Damage> {
        let (mut pose, expected) = (self.pose, self.expected());
        match (form, basis) {
            (0, _) => return Ok(()),
            (..NUDGES, _) => {
                for index in parts(form) {
                    pose[index] = expected[index].wrapping_add(corrections[index].int()?);
                }
            }
            (..ECHOES, _) => {
                for (index, weight) in [1, 3, 9].into_iter().enumerate() {
                    let miss = ((form - NUDGES) / weight % 3) as i64 - 1;
                    pose[index] = expected[index].wrapping_add(miss);
                }
            }
            (_, Basis::View(tick, Some(truth))) => pose = truth.echoed(tick, form)?,
            _ => return Err(Damage("a pose refers to a truth that there is not")),
        }
        for index in parts(if form < NUDGES { form } else { self.differences(pose) }) {
            let part = pose[index];
            let value = if index == 3 { part.into() } else { (part as f64 / 100.0).into() };
            changes.push(Change(id, FIELDS[index].into(), value));
        }
        self.go_to(pose, basis);
        Ok(())
    }

    fn expected(&self) -> Pose {
        std::array::from_fn(|index| self.pose[index].wrapping_add(self.step[index]))
    }

    fn differences(&self, pose: Pose) -> Mask {
        (0..4).map(|index| Mask::from(pose[index] != self.pose[index]) << index).sum()
    }

    fn go_to(&mut self, pose: Pose, basis: Basis) {
        if let Basis::Truth(tick) = basis {
            if !self.history.is_empty() {
                (0..3).for_each(|axis| self.step[axis] = pose[axis].wrapping_sub(self.pose[axis]));
            }
            self.history.truncate(HISTORY - 1);
            self.history.push_front((tick, pose));
        }
        self.pose = pose;
    }

    /// How many remembered poses are later than `tick`.
    fn later_than(&self, tick: u64) -> usize {
        self.history.iter().take_while(|(then, _)| *then > tick).count()
    }

    fn echo(&self, tick: u64, pose: Pose) -> Option<u64> {
        let age = self.history.iter().position(|(_, then)| *then == pose)?;
        Some(ECHOES + zigzag(age as i64 - self.later_than(tick) as i64))
    }

    fn echoed(&self, tick: u64, form: u64) -> Result<Pose, Damage> {
        let age = unzigzag(form - ECHOES).saturating_add(self.later_than(tick) as i64);
        let then = usize::try_from(age).ok().and_then(|age| self.history.get(age));
        then.map(|(_, pose)| *pose).ok_or(Damage("a pose refers to one that is forgotten"))
    }
}

fn nudge([x, y, z, facing]: Pose) -> Option<u64> {
    let is_slight = facing == 0 && [x, y, z].iter().all(|miss| (-1..=1).contains(miss));
    is_slight.then(|| NUDGES + ((x + 1) + 3 * (y + 1) + 9 * (z + 1)) as u64)
}

fn parts(mask: Mask) -> impl Iterator<Item = usize> {
    (0..4).filter(move |index| mask >> index & 1 == 1)
}
