//! `same-error`: different attempts hit one error, and nothing gets past it.

use serde::{Deserialize, Serialize};

use super::rule::{Rule, SeenCall};
use super::streak::{Streak, Verdict};
use super::tally::PacedTally;
use super::wording::{CHANGE_APPROACH, RuleInfo, Shape};
use crate::engine::call::{Answer, Call, Effect, Fingerprint, Hash, Milestone};
use crate::engine::recent::latest;
use crate::engine::record::Progress;

pub const INFO: RuleInfo = RuleInfo {
    name: "same-error",
    shapes: &[&SAME_ERROR],
    advises_by_class: true,
    ..RuleInfo::PLAIN
};
const SAME_ERROR: Shape = Shape {
    name: "same-error",
    summary: "{count} attempts hit the same error, the latest being `{call}`",
    brief: Some("{count} attempts hit the same error"),
    advice: CHANGE_APPROACH,
};

const MAX_ERRORS: usize = 5;
const MAX_TARGETS: usize = 4;
/// An error that has not been met for this many calls is over.
const NEAR: u32 = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SameError {
    errors: Vec<RecurringError>,
    /// The failure in the latest log of a CI run.
    logged: Option<Hash>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct RecurringError {
    /// The stated error, whatever surrounds it.
    root: Hash,
    /// A read has met it. No edit is meant for such an error, so an edit leaves it behind.
    of_a_read: bool,
    /// Where it was met: a success in one of these places gets past it.
    targets: Vec<Hash>,
    paced: PacedTally,
    /// The one call that has met it, while that is one call and no retry can help.
    hopeless: Option<Hash>,
    /// Every attempt was an edit of the same lines.
    same_lines: bool,
    /// The lines that the narrowest of those edits meant to replace.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<Fingerprint>,
    /// The latest attempt may be deliberate, or showed something that the one before did not.
    doubtful: bool,
    /// The agent has waited since.
    waited: bool,
    /// The call and the signature of the latest attempt.
    key: Hash,
    whole: Hash,
    /// A check has reported it.
    checked: bool,
    attention: Attention,
}

/// What the agent has done about an error since its latest attempt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Attention {
    /// It is the latest failure, so a change is meant for it.
    #[default]
    Current,
    Displaced,
    /// Files were edited for it.
    Edited,
    /// Something else was changed for it: a package installed, a service started.
    Remedied,
}

impl Attention {
    fn after(self, call: &Call) -> Self {
        let changes = call.effect == Effect::Change;
        let fails = call.failure().is_some() && !call.on_file();
        match self {
            Self::Current | Self::Edited if changes && call.files.is_empty() => Self::Remedied,
            Self::Current if changes => Self::Edited,
            Self::Current if fails => Self::Displaced,
            _ => self,
        }
    }
}

impl Rule for SameError {
    fn see_call(&mut self, SeenCall { call, run, progress, at, .. }: SeenCall) {
        // A CI job that fails again for another reason has got further.
        if let Some(logged) = call.logged_failure
            && self.logged.replace(logged).is_some_and(|earlier| earlier != logged)
        {
            self.errors.clear();
        }
        if progress == Progress::NotSought {
            return;
        }
        self.errors.retain(|error| error.paced.tally.gap(at) <= NEAR);
        for error in &mut self.errors {
            error.attention = error.attention.after(call);
            error.waited |= call.waits;
        }
        self.errors.retain(|error| !error.of_a_read || call.effect != Effect::Change);
        let Some(failure) = call.failure() else {
            return self.errors.retain(|error| !error.targets.contains(&call.target));
        };
        let is_own = |error: &RecurringError| error.root == failure.root;
        if progress == Progress::Made || run.is_some_and(|run| run.moved) {
            self.errors.retain(|error| !is_own(error));
        }
        let error = latest(&mut self.errors, MAX_ERRORS, is_own, || RecurringError {
            root: failure.root,
            of_a_read: call.is_a_read(),
            whole: failure.signature,
            ..RecurringError::default()
        });
        latest(&mut error.targets, MAX_TARGETS, |target| *target == call.target, || call.target);
        let same_call = error.paced.tally.count == 0 || error.hopeless == Some(call.key);
        error.hopeless = (same_call && failure.class.lies_outside_code()).then_some(call.key);
        error.compare_lines(match &call.answer {
            Some(Answer::Refused(lines)) => lines,
            _ => &[],
        });
        let seeks_another = std::mem::replace(&mut error.key, call.key) != call.key
            && !call.on_file()
            && failure.is_absence();
        error.doubtful = std::mem::take(&mut error.waited)
            || call.doubtful
            || seeks_another
            || error.whole != failure.signature;
        error.whole = failure.signature;
        error.checked |= run.is_some();
        // Trying a remedy is how an error gets solved. No edit cures the environment, though.
        let follows_remedy = match std::mem::take(&mut error.attention) {
            _ if call.on_file() => false,
            Attention::Edited => !failure.class.lies_outside_code(),
            attention => attention == Attention::Remedied,
        };
        error.paced.add(at, if follows_remedy { 0 } else { NEAR }, error.limit(at.threshold));
    }

    /// An error that no check here reports outlives a commit, since a commit is how a fix for it is
    /// tried: a failing CI run, a deployment. Nor is the commit a remedy that earns it patience.
    fn see_milestone(&mut self, milestone: Milestone) {
        let Milestone::Commit(_) = milestone else { return self.errors.clear() };
        self.errors.retain(|error| !error.checked);
        self.errors.iter_mut().for_each(|error| error.attention = Attention::Displaced);
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        let streak = |error: &RecurringError| Streak {
            shape: &SAME_ERROR,
            tally: error.paced.tally,
            limit: error.limit(threshold),
            verdict: Verdict::doubtful_if(error.doubtful),
        };
        self.errors.iter().map(streak).collect()
    }
}

impl RecurringError {
    /// An edit that is tried again with more or less around it is still the same edit.
    fn compare_lines(&mut self, lines: &[Fingerprint]) {
        let within = |part: &[Fingerprint], whole: &[Fingerprint]| {
            !part.is_empty() && part.iter().all(|line| whole.contains(line))
        };
        let is_first = self.paced.tally.count == 0;
        if is_first || (self.same_lines && within(lines, &self.lines)) {
            self.same_lines = !lines.is_empty();
            lines.clone_into(&mut self.lines);
        } else {
            self.same_lines &= within(&self.lines, lines);
        }
    }

    /// Different calls may be exploring, and get one more attempt than a call that cannot work.
    fn limit(&self, threshold: u32) -> u32 {
        threshold + u32::from(self.hopeless.is_none() && !self.same_lines)
    }
}
