//! What happens to a project's history.

use crate::engine::call::Hash;
use crate::engine::decision::{Decision, RunStage, RunUpdate};
use crate::engine::entry::Ending;
use crate::engine::project::ProjectHistory;
use crate::engine::settings::Settings;

pub enum ProjectInput<'a> {
    /// A session runs in this checkout of this repository.
    Checkout {
        repository: String,
        root: String,
    },
    /// Gives the commit that a checkout is at now.
    Commits(&'a dyn Fn(&str) -> Option<Hash>),
    Run(&'a RunUpdate, &'a Settings),
    /// `run` did not start its command.
    Refused,
    /// Forget the runs so far.
    Reset,
    /// Let stuck runs go on. With a session's id, only if that was the last of them.
    Resume(Option<&'a str>),
    /// Grant a spent daily budget anew.
    RenewDay {
        settings: &'a Settings,
        now: u64,
    },
    /// Hide the stuck runs, or only the incident with this id.
    Dismiss(Option<u64>),
}

/// Returns how many incidents or spent budgets a command ended or hid.
pub fn project(
    history: &mut ProjectHistory,
    input: ProjectInput,
    decision: &mut Decision,
) -> usize {
    let stuck = history.circuit.incident().map(|incident| &incident.entry);
    let mut has_effect = false;
    match input {
        ProjectInput::Checkout { repository, root } => {
            history.add_checkout(&repository);
            history.add_checkout(&root);
            history.repository = repository;
        }
        ProjectInput::Commits(commit_of) => history.see_commits(commit_of, decision),
        ProjectInput::Run(update, settings) => {
            // A run that a budget refuses must not use up a trial.
            if decision.refusal.is_none() || update.stage != RunStage::Starting {
                history.circuit.apply(update, settings, decision);
            }
        }
        ProjectInput::Refused => history.circuit.block(decision),
        ProjectInput::Reset => {
            has_effect = stuck.is_some();
            history.circuit.close(Ending::Lapsed, decision);
        }
        ProjectInput::Resume(session_id) => {
            has_effect =
                stuck.is_some_and(|last| session_id.is_none_or(|id| id == last.session_id));
            if has_effect {
                history.circuit.close(Ending::Lapsed, decision);
            }
        }
        ProjectInput::RenewDay { settings, now } => {
            has_effect = history.day.overrun(settings, now).is_some();
            if has_effect {
                history.day = Default::default();
            }
        }
        ProjectInput::Dismiss(id) => {
            let is_meant = stuck.is_some_and(|open| id.is_none_or(|id| id == open.id.number()));
            has_effect = is_meant && history.circuit.dismiss(decision);
        }
    }
    usize::from(has_effect)
}
