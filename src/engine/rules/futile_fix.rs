//! `futile-fix`: a failure outlives one attempt to fix it after another, whichever command shows
//! it and however its output is filtered.

use serde::{Deserialize, Serialize};

use super::rule::{Rule, SeenCall};
use super::streak::{Streak, Verdict};
use super::tally::{PacedTally, Tally};
use super::wording::{Advice, FIND_THE_CAUSE, RuleInfo, Shape};
use crate::engine::call::{Hash, Milestone, Outcome};
use crate::engine::recent::latest;
use crate::engine::record::Progress;

pub const INFO: RuleInfo = RuleInfo {
    name: "futile-fix",
    shapes: &[&SAME_FAILURE, &SAME_FINDING, &SAME_OUTPUT],
    fixes_failed_at: Some(3),
    advises_by_class: true,
    remedy: FIND_THE_CAUSE,
    ..RuleInfo::PLAIN
};
const SAME_FAILURE: Shape = Shape {
    name: "same-failure",
    summary: "`{call}` failed the same way {count} times despite changes in between",
    brief: Some("{call} failed {count}×"),
    advice: ADVICE,
};
const SAME_FINDING: Shape = Shape {
    name: "same-finding",
    summary: "{count} runs showed one failure despite changes, the latest being `{call}`",
    brief: Some("{count} runs showed one failure"),
    advice: ADVICE,
};
const SAME_OUTPUT: Shape = Shape {
    name: "same-output",
    summary: "`{call}` printed the same {count} times despite changes in between",
    brief: Some("{call} printed the same {count}×"),
    advice: ADVICE,
};
const ADVICE: Advice = Advice {
    model: "Before you edit again, trace where the failing value or error comes from, and say \
        what the next change should do to it.",
    person: "The changes have not moved the result.",
};

const MAX_COUNTS: usize = 20;
/// Of the many tests that fail together, the first few stand for the rest.
const FINDINGS_OF_A_RUN: usize = 4;
const MAX_SOURCES: usize = 4;
/// Runs up to this many calls apart count in full.
const NEAR: u32 = 7;
/// What has not been seen for this many calls has been left behind.
const FAR: u32 = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FutileFix {
    counts: Vec<Count>,
    commits: u32,
}

/// What stays the same from run to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    /// The whole failure of one check. This alone may stop the work.
    #[default]
    Failure,
    /// The whole failure, whichever check shows it.
    SharedFailure,
    /// One test with its error, or one stated error, while the output around it shifts.
    Finding,
    /// The output of a reproduction script. It reports no failure, and so may be right.
    Output,
    /// What a look reads off after a program has run. Nothing at all says that it is wrong.
    Reading,
    /// The failure that the log of a CI run states. A commit is how a fix for it is tried.
    Log,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Count {
    kind: Kind,
    id: Hash,
    /// The checks or calls that have shown it. It is gone once one of them does not.
    sources: Vec<Hash>,
    paced: PacedTally,
    /// The number of the last edit before its first run, and of the last fix before its latest.
    /// For a log, that fix is a commit.
    first_edit: u32,
    last_fix: u32,
    most_passes: Option<u32>,
    /// The number of failures in its first run.
    failures: Option<u32>,
}

impl Rule for FutileFix {
    fn see_call(&mut self, seen: SeenCall) {
        let SeenCall { call, run, progress, record, at, .. } = seen;
        self.counts.retain(|count| count.kind == Kind::Log || count.paced.tally.gap(at) <= FAR);
        if progress == Progress::NotSought {
            return;
        }
        let source = run.map_or(call.key, |run| run.check);
        let shown = shown_by(seen);
        let passes = call.failure().and_then(|failure| failure.passes);
        let failures = call.failure().and_then(|failure| failure.count);
        let has_moved = run.is_some_and(|run| run.moved);
        self.counts.retain(|count| {
            if shown.iter().any(|&(kind, id)| count.is(kind, id, source)) {
                let passes_more = count.most_passes.is_some() && passes > count.most_passes;
                // Where a check has one failure, all that an edit moved belongs to that one.
                let has_changed = has_moved && failures <= Some(1) && count.kind == Kind::Finding;
                // Taking back what the last fix broke leaves the repair where it was.
                let is_back = has_moved && failures == count.failures;
                !passes_more && !has_changed && (progress != Progress::Made || is_back)
            } else {
                // A run that shows only part of its output leaves the record's findings standing.
                count.kind == Kind::Log
                    || !count.sources.contains(&source)
                    || record.still_fails(source, count.id)
            }
        });
        for (kind, id) in shown {
            let is_own = |count: &Count| count.is(kind, id, source);
            let new =
                || Count { kind, id, first_edit: record.last_edit(), failures, ..Count::default() };
            let count = latest(&mut self.counts, MAX_COUNTS, is_own, new);
            latest(&mut count.sources, MAX_SOURCES, |known| *known == source, || source);
            let last_fix = if kind == Kind::Log { self.commits } else { record.last_fix };
            let is_attempt = count.paced.tally.count == 0 || count.last_fix != last_fix;
            if is_attempt && kind == Kind::Log {
                count.paced.tally.add(at);
            } else if is_attempt {
                count.paced.add(at, NEAR, count.streak(at.threshold).limit);
            }
            count.last_fix = last_fix;
            count.most_passes = count.most_passes.max(passes);
        }
    }

    /// Only a log's failure outlives a milestone, unless the logs read since the last one lack it.
    fn see_milestone(&mut self, _: Milestone) {
        self.counts.retain(|count| count.kind == Kind::Log);
        let last_read = self.counts.iter().map(|count| count.last_fix).max();
        self.counts.retain(|count| Some(count.last_fix) == last_read);
        self.commits += 1;
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        self.counts.iter().map(|count| count.streak(threshold)).collect()
    }
}

impl FutileFix {
    /// The number of the last edit before the streak with this tally began.
    pub fn first_edit(&self, tally: Tally) -> Option<u32> {
        self.counts.iter().find(|count| count.paced.tally == tally).map(|count| count.first_edit)
    }
}

/// All that a call shows which a fix could be meant to change.
fn shown_by(SeenCall { call, run, record, .. }: SeenCall) -> Vec<(Kind, Hash)> {
    match (&call.outcome, run) {
        // An exit status alone does not make two checks' failures the same, and `same-error`
        // follows what lies in the environment from one command to the next.
        (Outcome::Failed(failure), Some(_))
            if failure.silent || failure.class.lies_outside_code() =>
        {
            vec![(Kind::Failure, failure.signature)]
        }
        (Outcome::Failed(failure), Some(run)) => {
            let findings = record.of_check(run.check).filter(|finding| finding.is_in(failure));
            let findings = findings.take(FINDINGS_OF_A_RUN).map(|it| (Kind::Finding, it.identity));
            let whole = [Kind::SharedFailure, Kind::Failure].map(|kind| (kind, failure.signature));
            findings.chain(whole).collect()
        }
        (Outcome::Passed(result), Some(_)) if call.inconclusive => vec![(Kind::Output, *result)],
        (_, None) if call.inconclusive => vec![(Kind::Reading, call.with_outcome())],
        _ => call.logged_failure.map(|failure| (Kind::Log, failure)).into_iter().collect(),
    }
}

impl Count {
    fn is(&self, kind: Kind, id: Hash, source: Hash) -> bool {
        let is_shared = matches!(kind, Kind::SharedFailure | Kind::Finding | Kind::Log);
        self.kind == kind && self.id == id && (is_shared || self.sources == [source])
    }

    fn streak(&self, threshold: u32) -> Streak {
        let (shape, limit, verdict) = match self.kind {
            Kind::Failure => (&SAME_FAILURE, threshold, Verdict::Certain),
            Kind::SharedFailure => (&SAME_FINDING, threshold, Verdict::Advisory),
            Kind::Finding => (&SAME_FINDING, threshold + 2, Verdict::Advisory),
            Kind::Output => (&SAME_OUTPUT, threshold + 1, Verdict::Advisory),
            Kind::Reading => (&SAME_OUTPUT, threshold * 2, Verdict::Advisory),
            Kind::Log => (&SAME_FINDING, threshold, Verdict::Doubtful),
        };
        Streak { shape, tally: self.paced.tally, limit, verdict }
    }
}
