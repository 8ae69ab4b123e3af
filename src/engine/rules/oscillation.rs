//! `oscillation`: a file swings between the same contents, or fixes keep bringing back earlier
//! failures.

use serde::{Deserialize, Serialize};

use super::rule::{Rule, SeenCall};
use super::streak::{Streak, Verdict};
use super::tally::{Moment, Tally};
use super::wording::{Advice, Course, Remedy, RuleInfo, Shape};
use crate::engine::call::{Hash, Milestone, Revision};
use crate::engine::recent::{latest, remember};
use crate::engine::record::{Progress, State};

pub const INFO: RuleInfo = RuleInfo {
    name: "oscillation",
    shapes: &[&FAILURE_RETURNS, &FILE_RETURNS],
    fixes_failed_at: Some(1),
    is_about_pairs: true,
    remedy: Remedy {
        course: Course::Reshape,
        reason: "the edits keep undoing each other",
        next_action: "Write down what each version was meant to fix, and find one change that \
            meets both needs.",
    },
    ..RuleInfo::PLAIN
};
const FILE_RETURNS: Shape = Shape {
    name: "file-returns",
    summary: "`{call}` put the file back to earlier contents {times}",
    brief: Some("{call} flipped back {count}×"),
    advice: ADVICE,
};
const FAILURE_RETURNS: Shape = Shape {
    name: "failure-returns",
    summary: "fixes brought back earlier failures {times}, the latest in `{call}`",
    brief: Some("fixes brought back earlier failures {count}×"),
    advice: ADVICE,
};
const ADVICE: Advice = Advice {
    model: "Each fix is undoing another. Run all the affected checks together and look for one \
        cause that explains them all before you edit again.",
    person: "The fixes undo each other, which points to one shared cause.",
};

const MAX_FILES: usize = 6;
const MAX_CONTENTS: usize = 6;
/// One revert and its undoing are normal, whatever the threshold.
const NORMAL_RETURNS: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Oscillation {
    files: Vec<File>,
    /// The latest failure named its tests, which shows a return more surely than an error line.
    named: bool,
    /// The finding that came back last.
    returned: Option<Hash>,
    /// The fixes that brought back a finding, since the last one that was new.
    tally: Tally,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct File {
    id: Hash,
    contents: Vec<Hash>,
    /// The contents that it has returned to, once for each return of this streak.
    revisited: Vec<Hash>,
    tally: Tally,
}

impl File {
    /// Undoing different edits once each comes to no contents twice, and trying one mutation after
    /// another comes back to the original alone.
    fn swings(&self) -> bool {
        let times = |contents| self.revisited.iter().filter(|other| *other == contents).count();
        self.revisited.iter().any(|contents| (2..self.revisited.len()).contains(&times(contents)))
    }
}

impl Rule for Oscillation {
    fn see_call(&mut self, SeenCall { call, run, progress, record, at, .. }: SeenCall) {
        if let Some(revision) = call.revision {
            self.see_revision(revision, at);
        }
        let Some(run) = run.filter(|_| progress != Progress::NotSought) else { return };
        // It is over once all the findings concerned have passed on the same code.
        let is_settled = || {
            let mut swinging = record.pairs().into_iter().flat_map(<[_; 2]>::from);
            swinging.all(|finding| record.state(finding) == State::Fixed)
        };
        if run.found_new || (self.tally.count > 0 && is_settled()) {
            self.tally = Tally::default();
            self.returned = None;
        } else if run.returned.is_some() && run.returned != self.returned {
            // One failure that keeps coming back is a slip made again. It takes two to swing.
            self.returned = run.returned;
            self.named = call.failure().is_some_and(|failure| !failure.tests.is_empty());
            self.tally.add(at);
        }
    }

    fn see_milestone(&mut self, _: Milestone) {
        *self = Self::default();
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        let of_file = |file: &File| Streak {
            shape: &FILE_RETURNS,
            tally: file.tally,
            limit: threshold.max(NORMAL_RETURNS + 1),
            verdict: Verdict::Certain,
        };
        let failures = Streak {
            shape: &FAILURE_RETURNS,
            tally: self.tally,
            limit: (threshold - u32::from(self.named)).max(2),
            verdict: Verdict::Certain,
        };
        self.files.iter().filter(|file| file.swings()).map(of_file).chain([failures]).collect()
    }

    /// Its counts outlive a prompt, since it is often the person who reports each regression.
    fn start_afresh(&mut self) {}
}

impl Oscillation {
    fn see_revision(&mut self, revision: Revision, at: Moment) {
        let new = || File { id: revision.file, ..File::default() };
        let file = latest(&mut self.files, MAX_FILES, |file| file.id == revision.file, new);
        // Of a part of the file, all that can be known is that an edit undoes an earlier one.
        let before = revision.before.unwrap_or_default();
        let (from, to) = if revision.partial {
            (before.and(revision.after), revision.after.and(before))
        } else {
            (before, revision.after)
        };
        if before == revision.after
            || (revision.before.is_none() && file.contents.last() == Some(&to))
        {
            return;
        }
        let returns = file.contents.contains(&to);
        let reached = [revision.before.map(|_| from), (!revision.partial).then_some(to)];
        for content in reached.into_iter().flatten() {
            latest(&mut file.contents, MAX_CONTENTS, |known| *known == content, || content);
        }
        if returns {
            file.tally.add(at);
            remember(&mut file.revisited, MAX_CONTENTS, to);
            return;
        }
        // Beside new contents in any file, the old contents are a new experiment.
        for file in &mut self.files {
            file.tally = Tally::default();
            file.revisited.clear();
        }
    }
}
