//! `compaction`: the context fills up and is compacted, again and again, with no change in between.

use serde::{Deserialize, Serialize};

use super::rule::{Happening, Rule};
use super::streak::{PATIENCE, Streak, Verdict};
use super::wording::{Advice, Course, Remedy, RuleInfo, Shape};
use crate::engine::call::Hash;
use crate::engine::record::{experience, made_a_change};

pub const INFO: RuleInfo = RuleInfo {
    name: "compaction",
    shapes: &[&REREADING, &NO_CHANGE],
    remedy_without_call: Some(Remedy {
        course: Course::Reshape,
        reason: "the task needs more at once than the context holds",
        next_action: "Take one small part of the task, and read only what that part needs.",
    }),
    ..RuleInfo::PLAIN
};
const REREADING: Shape = Shape {
    name: "rereading",
    summary: "the context was compacted {count} times with no change and little new to read in \
        between",
    brief: Some("the context was compacted {count} times with no change in between"),
    advice: ADVICE,
};
const NO_CHANGE: Shape = Shape {
    name: "no-change",
    summary: "the context was compacted {count} times with no change in between",
    brief: None,
    advice: ADVICE,
};

const ADVICE: Advice = Advice {
    model: "What you read is lost before you use it. Read only the part that the next step needs, \
        make that change now, and keep notes in a file.",
    person: "The task does not fit the context: split it, or cut down what is loaded.",
};

const SAMPLE_SIZE: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Compaction {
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

impl Rule for Compaction {
    fn see(&mut self, happening: Happening) {
        match happening {
            Happening::Call { call, .. } if made_a_change(call) => self.start_afresh(),
            Happening::Call { call, .. } => self.current.add(experience(call)),
            Happening::Compacted => {
                let stretch = std::mem::take(&mut self.current);
                let repeats = stretch.is_mostly_in(&self.earlier);
                self.count += 1;
                self.repeating = if repeats { self.repeating + 1 } else { 1 };
                stretch.0.into_iter().for_each(|member| self.earlier.add(member));
            }
            _ => {}
        }
    }

    /// Reading on through new files may be a long investigation, so that only draws a late warning.
    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        vec![
            Streak::of(&REREADING, self.repeating, threshold, Verdict::Certain),
            Streak::of(&NO_CHANGE, self.count, threshold * PATIENCE, Verdict::Advisory),
        ]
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
