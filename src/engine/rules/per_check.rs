//! A count that a rule keeps apart for each of the latest checks.

use serde::{Deserialize, Serialize};

use crate::engine::call::Hash;
use crate::engine::recent::latest;

const MAX_CHECKS: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PerCheck<T>(Vec<(Hash, T)>);

impl<T: Default> PerCheck<T> {
    pub fn of(&mut self, check: Hash) -> &mut T {
        let new = || (check, T::default());
        &mut latest(&mut self.0, MAX_CHECKS, |(known, _)| *known == check, new).1
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, count)| count)
    }
}
