//! `oscillation`: a file swings between the same contents, or fixes keep bringing back earlier
//! failures.

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::rule::{Rule, SeenCall};
use super::streak::{Streak, Verdict};
use super::tally::Tally;
use super::wording::{Advice, Course, Precedence, Remedy, RuleInfo, Shape};
use crate::engine::call::{Change, Hash, Milestone, Revision};
use crate::engine::recent::{latest, remember};
use crate::engine::record::CheckRun;
use crate::engine::text::counted;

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
    summary: |call, count| {
        format!("`{call}` put the file back to earlier contents {}", counted(count, "time"))
    },
    brief: Some(|call, count| format!("{call} flipped back {count}×")),
    advice: ADVICE,
    precedence: Precedence::Shape,
};
const FAILURE_RETURNS: Shape = Shape {
    name: "failure-returns",
    summary: |call, count| {
        format!(
            "fixes brought back earlier failures {}, the latest in `{call}`",
            counted(count, "time")
        )
    },
    brief: Some(|_, count| format!("fixes brought back earlier failures {count}×")),
    advice: ADVICE,
    precedence: Precedence::Shape,
};
const ADVICE: Advice = Advice {
    model: "Each fix is undoing another. Run all the affected checks together and look for one \
        cause that explains them all before you edit again.",
    person: "The fixes undo each other, which points to one shared cause.",
};

const MAX_FILES: usize = 6;
const MAX_CONTENTS: usize = 6;
const MAX_FAILURES: usize = 8;
/// One revert and its undoing are normal, whatever the threshold.
const NORMAL_RETURNS: u32 = 2;
/// After this many new contents in a row, a file is moving forward again.
const FRESH_EDITS_THAT_END_IT: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Oscillation {
    files: Vec<File>,
    failures: Vec<Past>,
    /// The count of changes at which all the checks concerned had passed.
    settled: Option<u32>,
    /// The latest failure named its tests, which shows a return more surely than an error line.
    named: bool,
    tally: Tally,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct File {
    id: Hash,
    contents: Vec<Hash>,
    fresh: u32,
    /// The contents that it has returned to, once for each return of this streak.
    #[serde(default)]
    revisited: Vec<Hash>,
    tally: Tally,
}

/// A failure that some check has had.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Past {
    check: Hash,
    signature: Hash,
    returned: bool,
    /// The count of changes at which its check last passed.
    passed: Option<u32>,
}

impl File {
    fn move_on(&mut self) {
        self.tally = Tally::default();
        self.revisited.clear();
    }

    /// Undoing different edits once each comes to no contents twice, and trying one mutation after
    /// another comes back to the original alone.
    fn swings(&self) -> bool {
        let times = |contents| self.revisited.iter().filter(|other| *other == contents).count();
        self.revisited.iter().any(|contents| (2..self.revisited.len()).contains(&times(contents)))
    }
}

impl Rule for Oscillation {
    fn see_call(&mut self, SeenCall { call, run, at, .. }: SeenCall) {
        if let Some(revision) = call.revision.filter(|_| call.change != Change::Probe) {
            self.see_revision(revision, at);
        }
        match (run.filter(|run| !run.diagnostic), call.failure()) {
            (Some(run), _) if run.flaky => self.failures.retain(|past| past.check != run.check),
            (Some(run), Some(failure)) => {
                self.named = !failure.tests.is_empty();
                self.see_failure(run, failure.signature, at)
            }
            (Some(run), None) => self.see_pass(run, at),
            (None, _) => {}
        }
    }

    fn see_milestone(&mut self, _: Milestone) {
        *self = Self::default();
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        let limit = threshold.max(NORMAL_RETURNS + 1);
        // One failure that keeps coming back is a slip made again. It takes two to swing.
        let swings = self.settled.is_none()
            && self.failures.iter().filter(|past| past.returned).count() >= 2;
        let failures = swings.then_some(Streak {
            shape: &FAILURE_RETURNS,
            tally: self.tally,
            limit: (threshold - u32::from(self.named)).max(2),
            verdict: Verdict::Certain,
        });
        self.files
            .iter()
            .filter(|file| file.swings())
            .map(move |file| Streak {
                shape: &FILE_RETURNS,
                tally: file.tally,
                limit,
                verdict: Verdict::Certain,
            })
            .chain(failures)
            .collect()
    }

    /// Its counts outlive a prompt, since it is often the person who reports each regression.
    fn start_afresh(&mut self) {}
}

impl Oscillation {
    fn see_revision(&mut self, revision: Revision, at: Moment) {
        let file = latest(
            &mut self.files,
            MAX_FILES,
            |file| file.id == revision.file,
            || File { id: revision.file, ..File::default() },
        );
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
        if file.contents.contains(&to) {
            file.fresh = 0;
            file.tally.add(at);
            remember(&mut file.revisited, MAX_CONTENTS, to);
        } else {
            file.fresh += 1;
            if file.fresh >= FRESH_EDITS_THAT_END_IT {
                file.move_on();
            }
        }
        let moves_on = file.fresh > 0;
        let reached = [revision.before.map(|_| from), (!revision.partial).then_some(to)];
        for content in reached.into_iter().flatten() {
            latest(&mut file.contents, MAX_CONTENTS, |known| *known == content, || content);
        }
        if moves_on {
            // Beside new contents in another file, the old contents are a new experiment.
            self.files.iter_mut().filter(|other| other.id != revision.file).for_each(File::move_on);
        }
    }

    fn see_failure(&mut self, run: CheckRun, signature: Hash, at: Moment) {
        // A failure on the very code that settled the others shows that their fix broke it.
        if self.settled.take().is_some_and(|settled| settled != at.after.certain) {
            (self.failures, self.tally) = Default::default();
        }
        let is_this = |past: &Past| past.check == run.check && past.signature == signature;
        if !self.failures.iter().any(is_this) {
            // A failure never seen before is a step forward, or at least a step elsewhere.
            self.failures.iter_mut().for_each(|past| past.returned = false);
            self.tally = Tally::default();
        }
        let returned =
            run.edited && run.failed_before != Some(signature) && self.failures.iter().any(is_this);
        latest(&mut self.failures, MAX_FAILURES, is_this, || Past {
            check: run.check,
            signature,
            ..Past::default()
        })
        .returned |= returned;
        if returned {
            self.tally.add(at);
        }
    }

    fn see_pass(&mut self, run: CheckRun, at: Moment) {
        for past in self.failures.iter_mut().filter(|past| past.check == run.check) {
            past.passed = Some(at.after.certain);
        }
        // It is over once all the checks concerned have passed on the same code.
        let swinging = self.failures.iter().any(|past| past.returned);
        if self
            .failures
            .iter()
            .filter(|past| past.returned || !swinging)
            .all(|past| past.passed == Some(at.after.certain))
            && self.failures.iter().any(|past| past.check == run.check)
        {
            self.settled.get_or_insert(at.after.certain);
        }
    }
}
