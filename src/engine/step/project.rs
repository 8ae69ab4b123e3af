//! What happens to a project's history.

use crate::engine::call::Hash;
use crate::engine::decision::{Decision, RunStage, RunUpdate};
use crate::engine::entry::{Ending, Entry};
use crate::engine::project::ProjectHistory;
use crate::engine::recent::remember;
use crate::engine::refusal::{MAX_REFUSALS, Refusal};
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
    /// `run` did not start its command. That was for its job's stuck runs, if `is_stuck`.
    Refused {
        refusal: Refusal,
        is_stuck: bool,
    },
    /// Forget the runs so far.
    Reset,
    /// Let stuck runs go on.
    Resume(Whose<'a>),
    /// Grant a spent daily budget anew.
    RenewDay {
        settings: &'a Settings,
        now: u64,
    },
    /// Hide the stuck runs, or only the incident with this id.
    Dismiss(Option<u64>),
}

#[derive(Clone, Copy)]
pub enum Whose<'a> {
    Everyones,
    /// Those of which this session was the last.
    Session(&'a str),
    Job(&'a str),
}

/// Returns how many incidents or spent budgets a command ended or hid.
pub fn project(
    history: &mut ProjectHistory,
    input: ProjectInput,
    decision: &mut Decision,
) -> usize {
    let mut affected = 0;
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
                history.see_run(update, settings, decision);
            }
            if let (Some(message), RunStage::Starting) = (&decision.refusal, update.stage) {
                let run = &update.run;
                let mut refusal = Refusal::new(run.at, run.job(), run.name.clone(), message);
                refusal.session_id.clone_from(&run.session_id);
                remember(&mut history.refusals, MAX_REFUSALS, refusal);
            }
        }
        ProjectInput::Refused { refusal, is_stuck } => {
            for job in history.jobs.iter_mut().filter(|job| is_stuck && job.key == refusal.job) {
                job.circuit.block(decision);
            }
            remember(&mut history.refusals, MAX_REFUSALS, refusal);
        }
        ProjectInput::Reset => {
            affected = history.incidents().count();
            history.circuits_mut().for_each(|circuit| circuit.close(Ending::Lapsed, decision));
        }
        ProjectInput::Resume(whose) => {
            let is_meant = |entry: &Entry| match whose {
                Whose::Everyones => true,
                Whose::Session(id) => entry.session_id == id,
                Whose::Job(name) => entry.job.as_deref() == Some(name),
            };
            for circuit in history.circuits_mut() {
                if circuit.incident().is_some_and(|open| is_meant(&open.entry)) {
                    circuit.close(Ending::Lapsed, decision);
                    affected += 1;
                }
            }
        }
        ProjectInput::RenewDay { settings, now } => {
            if history.day.overrun(settings, now).is_some() {
                history.day = Default::default();
                affected = 1;
            }
        }
        ProjectInput::Dismiss(id) => {
            for circuit in history.circuits_mut() {
                let open = circuit.incident().map(|open| open.entry.id.number());
                if id.is_none_or(|id| open == Some(id)) && circuit.dismiss(decision) {
                    affected += 1;
                }
            }
        }
    }
    affected
}
