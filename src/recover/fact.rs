//! What the hook records for recovery as calls go by. Pure.

use serde::{Deserialize, Serialize};

use crate::call::shell::{Invocation, Role, Simple, parse};
use crate::call::{Call, Check, Effect, Failure, Hash};
use crate::text::listed;

/// What recovery needs to know of one call.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fact {
    pub(super) effect: Effect,
    pub(super) files: Vec<String>,
    pub(super) commit: Option<String>,
    pub(super) check: Option<Check>,
    pub(super) view: Hash,
    pub(super) failure: Option<Failure>,
}

impl Fact {
    pub fn of(call: &Call) -> Option<Self> {
        (call.ran() && (call.effect > Effect::Look || call.check.is_some())).then(|| Self {
            effect: if is_housekeeping(call) { Effect::Run } else { call.effect },
            files: call.files.clone(),
            commit: call.commit.clone(),
            check: call.check.clone(),
            view: call.view,
            failure: call.failure().filter(|_| call.check.is_some()).cloned(),
        })
    }

    /// The person took a turn, and may have changed anything in an editor.
    pub fn prompt() -> Self {
        Self { effect: Effect::Run, ..Self::default() }
    }
}

/// A commit or a `cd` is a change to the rules, but leaves the code as the checks last saw it.
fn is_housekeeping(call: &Call) -> bool {
    let keeps_code = |simple: &Simple| match Invocation::of(simple) {
        run if run.program == "git" => run
            .operands()
            .next()
            .is_some_and(|verb| listed(&["add", "commit", "push", "tag", "fetch"], verb)),
        run => run.role != Role::Change || run.program == "mkdir",
    };
    // A label that was clipped may hide more.
    let known = call.commit.is_some() || !call.label.ends_with('…');
    call.effect == Effect::Change
        && call.files.is_empty()
        && known
        && parse(&call.label).iter().all(keeps_code)
}
