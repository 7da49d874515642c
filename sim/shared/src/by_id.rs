//! A table of entities that is quick to walk.

use crate::entity::EntityId;

/// A value for each of some entities, in order of id.
///
/// Every frame walks such tables whole, and new ids come at the end, so it is two vectors and not
/// a tree. The ids are apart so that a search touches little memory.
#[derive(Debug, Clone)]
pub struct ById<T> {
    ids: Vec<EntityId>,
    values: Vec<T>,
}

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self { ids: Vec::new(), values: Vec::new() }
    }
}

impl<T> ById<T> {
    /// The value of an entity, if it has one.
    pub fn get(&self, id: EntityId) -> Option<&T> {
        self.values.get(self.ids.binary_search(&id).ok()?)
    }

    /// The same, to change.
    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut T> {
        self.values.get_mut(self.ids.binary_search(&id).ok()?)
    }

    /// Sets the value of an entity, and gives the one that it had.
    pub fn insert(&mut self, id: EntityId, value: T) -> Option<T> {
        match self.ids.binary_search(&id) {
            Ok(place) => Some(std::mem::replace(&mut self.values[place], value)),
            Err(place) => {
                self.ids.insert(place, id);
                self.values.insert(place, value);
                None
            }
        }
    }

    /// Takes the value of an entity out, if it has one.
    pub fn remove(&mut self, id: EntityId) -> Option<T> {
        let place = self.ids.binary_search(&id).ok()?;
        self.ids.remove(place);
        Some(self.values.remove(place))
    }

    /// Every value.
    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.values.iter()
    }

    /// The same, to change.
    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.values.iter_mut()
    }

    /// The same, each with its id.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (EntityId, &mut T)> {
        self.ids.iter().copied().zip(&mut self.values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_one_value_for_an_id_and_the_ids_in_order() {
        let mut table = ById::default();
        let had =
            [(7, 'a'), (2, 'b'), (5, 'c'), (7, 'd')].map(|(id, it)| table.insert(EntityId(id), it));
        assert_eq!(had, [None, None, None, Some('a')]);
        assert_eq!([5, 5].map(|id| table.remove(EntityId(id))), [Some('c'), None]);
        assert_eq!([2, 5].map(|id| table.get(EntityId(id)).copied()), [Some('b'), None]);
        let pairs = Vec::from_iter(table.iter_mut().map(|(id, it)| (id.0, *it)));
        assert_eq!(pairs, [(2, 'b'), (7, 'd')]);
    }
}
