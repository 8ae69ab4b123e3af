//! What every rule does, and what it is shown.

use super::streak::Streak;
use super::tally::Moment;
use crate::engine::call::{Call, Hash, Milestone};
use crate::engine::event::TurnEnd;
use crate::engine::record::{CheckRun, Obstacle, Progress, Record, Run};

/// The state of one rule, for one agent, session or project. It is stored, so it must stay bounded.
pub trait Rule {
    /// Takes in a call of the agent that this state belongs to.
    fn see_call(&mut self, _seen: SeenCall) {}

    /// Takes in that agent's progress, before the call that made it.
    fn see_milestone(&mut self, _milestone: Milestone) {}

    /// Takes in what happened in the session or the project that this state belongs to.
    fn see(&mut self, _happening: Happening) {}

    /// Its streaks as they stand. Those that have not reached their limit may be left out.
    fn streaks(&self, threshold: u32) -> Vec<Streak>;

    /// The failure that each round of its streak ended on, where the rounds are not single calls.
    fn obstacle(&self) -> Option<&Obstacle> {
        None
    }

    /// The runs of a project's streak, the earliest first, also before it has reached its limit.
    fn runs(&self) -> &[Run] {
        &[]
    }

    /// Takes back runs that it has seen, and that must no longer count.
    fn forget_runs(&mut self, _chosen: &dyn Fn(&Run) -> bool) {}

    /// The person has stepped in, so the counts start again.
    fn start_afresh(&mut self)
    where
        Self: Default,
    {
        *self = Self::default();
    }
}

/// A call that ran, as the rules for an agent see it.
#[derive(Clone, Copy)]
pub struct SeenCall<'a> {
    pub call: &'a Call,
    /// All the calls of its model message.
    pub siblings: &'a [Call],
    /// How its check went, if it has one.
    pub run: Option<CheckRun>,
    pub progress: Progress,
    /// With this call in it.
    pub record: &'a Record,
    pub at: Moment,
}

/// What the rules for a session or a project see. An agent is the hash of its id, or `None` for the
/// main thread.
#[derive(Clone, Copy)]
pub enum Happening<'a> {
    Call {
        agent: Option<Hash>,
        call: &'a Call,
        now: u64,
    },
    /// A call ran that the `ignore` setting exempts.
    IgnoredCall,
    Launched {
        parent: Option<Hash>,
        child: Hash,
        now: u64,
    },
    AgentStopped(Hash),
    /// Another agent sent the main thread a message. Its hash leaves out times and ids.
    Message(Hash),
    /// Any other prompt came that does not start the counts afresh.
    Prompted,
    TurnEnded(&'a TurnEnd),
    Compacted,
    /// A turn of this run has ended. This alone is shown to the rules for a project.
    Run(&'a Run),
}
