//! A bounded memory of what an agent has been shown.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Answer, Call, Fingerprint};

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
        let last = self.take(seen);
        self.add(&[seen], capacity);
        last
    }

    /// The same for each of several, none of which is given twice.
    pub fn see_all(&mut self, seen: &[Fingerprint], capacity: usize) -> Vec<LastSeen> {
        let last = seen.iter().map(|each| self.take(*each)).collect();
        self.add(seen, capacity);
        last
    }

    /// Whether at least half of the lines that a command printed are unseen. A few always are,
    /// such as the time that it took.
    pub fn is_news(&self, call: &Call) -> bool {
        let Some(Answer::Printed(lines)) = &call.answer else { return false };
        let unseen = lines.iter().filter(|line| !self.known.contains(line)).count();
        call.printed_lines > 0 && 2 * unseen >= lines.len()
    }

    pub fn mark(&mut self) {
        self.since_mark = 0;
    }

    fn take(&mut self, seen: Fingerprint) -> LastSeen {
        // Most lines are new, and a search that never stops early compares many at a time.
        if !self.known.iter().fold(false, |any, known| any | (*known == seen)) {
            return LastSeen::Never;
        }
        let age = self.known.iter().rev().take_while(|known| **known != seen).count();
        self.known.remove(self.known.len() - 1 - age);
        if age >= self.since_mark {
            return LastSeen::BeforeMark;
        }
        self.since_mark -= 1;
        LastSeen::SinceMark
    }

    fn add(&mut self, seen: &[Fingerprint], capacity: usize) {
        self.known.extend_from_slice(seen);
        self.known.drain(..self.known.len().saturating_sub(capacity));
        self.since_mark = self.since_mark.saturating_add(seen.len()).min(capacity);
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
