//! A bounded memory of what an agent has been shown.

use serde::{Deserialize, Serialize};

use super::recent::remember;
use crate::call::Fingerprint;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    /// The most recently seen last.
    known: Vec<Fingerprint>,
    /// How many of them have been seen since the last [`Seen::mark`].
    since_mark: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LastSeen {
    Never,
    BeforeMark,
    SinceMark,
}

impl Seen {
    /// Remembers it among the latest `capacity`, and says when it was seen before.
    pub fn see(&mut self, seen: Fingerprint, capacity: usize) -> LastSeen {
        let last = match self.known.iter().rposition(|known| *known == seen) {
            Some(at) => {
                self.known.remove(at);
                if self.known.len() - at < self.since_mark {
                    LastSeen::SinceMark
                } else {
                    LastSeen::BeforeMark
                }
            }
            None => LastSeen::Never,
        };
        remember(&mut self.known, capacity, seen);
        if last != LastSeen::SinceMark {
            self.since_mark = self.since_mark.saturating_add(1).min(capacity);
        }
        last
    }

    pub fn mark(&mut self) {
        self.since_mark = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::LastSeen::*;
    use super::*;

    #[test]
    fn it_keeps_the_latest_and_knows_which_came_since_the_mark() {
        let mut seen = Seen::default();
        assert_eq!([1, 2, 3].map(|it| seen.see(it, 3)), [Never; 3]);
        seen.mark();
        assert_eq!(
            [1, 1, 4, 3, 1, 2].map(|it| seen.see(it, 3)),
            [BeforeMark, SinceMark, Never, BeforeMark, SinceMark, Never]
        );
    }
}
