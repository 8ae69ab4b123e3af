//! `compaction`: the context fills up and is compacted, again and again, with no change in between.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Hash};
use crate::engine::record::{experience, made_a_change};
use crate::engine::rules::Advice;
use crate::engine::rules::streak::PATIENCE;
use crate::engine::rules::streak::{Shape, Streak, Verdict};
use crate::engine::rules::wording::{About, Precedence, Wording};

pub const ABOUT: About = About { name: "compaction", fixes_failed_at: None };
pub const REREADING: Wording = Wording {
    summary: |_, count| {
        format!(
            "the context was compacted {count} times with no change and little new to read in between"
        )
    },
    advice: ADVICE,
    precedence: Precedence::Shape,
};
pub const NO_CHANGE: Wording = Wording {
    summary: |_, count| {
        format!("the context was compacted {count} times with no change in between")
    },
    advice: ADVICE,
    precedence: Precedence::Shape,
};

const ADVICE: Advice = Advice {
    model: "What you read is lost before you use it. Read only the part that the next step needs, \
        make that change now, and keep notes in a file.",
    person: "The task does not fit the context: split it, or cut down what is loaded.",
};

const SAMPLE_SIZE: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Compactions {
    /// Compactions with no change between them.
    count: u32,
    /// The latest of those, between which little was new either.
    repeating: u32,
    /// The calls since the last compaction, and all those before it since the last change.
    current: Sample,
    earlier: Sample,
}

/// The smallest hashes of a set, in order. Any two sets are sampled alike, whatever their size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
struct Sample(Vec<Hash>);

impl Sample {
    fn add(&mut self, member: Hash) {
        if let Err(at) = self.0.binary_search(&member) {
            self.0.insert(at, member);
            self.0.truncate(SAMPLE_SIZE);
        }
    }

    /// Whether at least half of this set is in the other.
    fn is_mostly_in(&self, other: &Self) -> bool {
        // Above its last member, a full sample cannot say what its set holds.
        let horizon = other.0.get(SAMPLE_SIZE - 1);
        let comparable = self.0.iter().filter(|own| horizon.is_none_or(|last| *own <= last));
        let (shared, new): (Vec<&Hash>, _) = comparable.partition(|own| other.0.contains(own));
        self.0.is_empty() || shared.len() >= new.len().max(1)
    }
}

impl Compactions {
    pub fn see(&mut self, call: &Call) {
        if made_a_change(call) {
            *self = Self::default();
        } else {
            self.current.add(experience(call));
        }
    }

    pub fn compacted(&mut self) {
        let stretch = std::mem::take(&mut self.current);
        self.count += 1;
        self.repeating = if stretch.is_mostly_in(&self.earlier) { self.repeating + 1 } else { 1 };
        for member in stretch.0 {
            self.earlier.add(member);
        }
    }

    /// Reading on through new files may be a long investigation, so that only draws a late warning.
    pub fn streak(&self, threshold: u32) -> Option<Streak> {
        let patience = threshold * PATIENCE;
        if self.repeating >= threshold {
            Some(Streak::of(Shape::Rereading, self.repeating, threshold, Verdict::Certain))
        } else if self.count >= patience {
            Some(Streak::of(Shape::NoChange, self.count, patience, Verdict::Advisory))
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(members: std::ops::Range<u32>) -> Sample {
        let mut sample = Sample::default();
        members.for_each(|member| sample.add(Hash::of(member.to_le_bytes())));
        sample
    }

    #[test]
    fn samples_tell_the_same_reading_from_new_reading_at_any_size() {
        for size in [3, 16, 200, 5000] {
            let earlier = sample(0..size);
            assert!(sample(size / 10..size + size / 10).is_mostly_in(&earlier), "{size}");
            assert!(!sample(size - size / 10..2 * size).is_mostly_in(&earlier), "{size}");
        }
    }
}
