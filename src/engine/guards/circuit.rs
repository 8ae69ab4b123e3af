//! The circuit breaker for one job: a streak of its runs opens it, and further runs are then
//! refused, but for a trial after each cool-down.

use serde::{Deserialize, Serialize};

use crate::engine::call::Hash;
use crate::engine::decision::{Decision, RunStage, RunUpdate};
use crate::engine::entry::{Cause, Ending};
use crate::engine::incident::{Incident, Subject};
use crate::engine::record::{Obstacle, Run, Starter};
use crate::engine::rules::{Happening, ProjectRules, RuleSet, Streak, Verdict};
use crate::engine::settings::{Mode, Settings};
use crate::engine::units::show_duration;
use crate::engine::words;

const MAX_COOLDOWN: u64 = 7 * 24 * 60 * 60;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Circuit {
    rules: ProjectRules,
    trip: Option<Trip>,
    /// The latest incident and its runs, which its card needs after it is over too.
    evidence: (Hash, Vec<Run>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Trip {
    incident: Incident,
    /// When the cool-down began.
    at: u64,
    trials: u32,
}

impl Trip {
    /// The seconds until the next trial, if runs are being refused at all.
    fn wait(&self, settings: &Settings, now: u64) -> Option<u64> {
        let refuses = settings.enabled
            && settings.mode != Mode::Observe
            && matches!(self.incident.entry.rule, Cause::Loop(rule) if settings.applies(rule))
            && self.incident.verdict != Verdict::Advisory
            && !self.incident.dismissed;
        if !refuses {
            return None;
        }
        let cooldown = settings.cooldown.saturating_mul(2_u64.saturating_pow(self.trials));
        let cooldown = cooldown.min(MAX_COOLDOWN.max(settings.cooldown));
        Some(cooldown.saturating_sub(now.abs_diff(self.at)))
    }

    fn resume_command(&self) -> String {
        match &self.incident.entry.job {
            Some(name) => format!("retry-breaker resume --name {name}"),
            None => "retry-breaker resume".to_owned(),
        }
    }
}

impl Circuit {
    pub fn incident(&self) -> Option<&Incident> {
        self.trip.as_ref().map(|trip| &trip.incident)
    }

    /// The runs that made up an incident, if it was the latest here.
    pub fn runs_of(&self, incident: Hash) -> Option<&[Run]> {
        Some(self.evidence.1.as_slice()).filter(|_| self.evidence.0 == incident)
    }

    /// How many runs in a row are alike, whether or not that is a streak yet.
    pub fn runs_alike(&self) -> usize {
        self.rules.each().map(|(_, rule)| rule.runs().len()).max().unwrap_or(0)
    }

    /// Why a run may not start now.
    pub fn refusal(&self, settings: &Settings, now: u64) -> Option<String> {
        let trip = self.trip.as_ref()?;
        let wait = trip.wait(settings, now).filter(|wait| *wait > 0)?;
        let entry = &trip.incident.entry;
        Some(format!(
            "{}, so this one was not started. A trial run may start in {}, and any run after a new \
             commit or `{}`. `retry-breaker card {}` says what each one tried.",
            entry.summary,
            show_duration(wait),
            trip.resume_command(),
            entry.session_id,
        ))
    }

    /// Takes in a run of this job, or a person's work, which can end a streak but never adds to it.
    pub fn see(&mut self, update: &RunUpdate, settings: &Settings, decision: &mut Decision) {
        // A trial that gave up before it got to the failure shows nothing.
        let gave_up = self.trip.is_some()
            && update.run.has_only_looked()
            && self.obstacles().any(|obstacle| obstacle.call.text() != Obstacle::API_REQUEST);
        self.follow(update, !gave_up, settings, decision);
    }

    /// For the one circuit that watches all of a project's jobs. It keeps each job's latest run if
    /// that failed, and so counts the jobs that end on one failure.
    pub fn see_across_jobs(
        &mut self,
        update: &RunUpdate,
        settings: &Settings,
        decision: &mut Decision,
    ) {
        let run = &update.run;
        if run.starter != Starter::Person {
            if update.stage == RunStage::Starting || run.calls == 0 {
                return;
            }
            self.forget_runs(&|earlier| earlier.job() == run.job());
        }
        self.follow(update, run.failures().next().is_some(), settings, decision);
    }

    fn follow(
        &mut self,
        update: &RunUpdate,
        counts: bool,
        settings: &Settings,
        decision: &mut Decision,
    ) {
        if !ProjectRules::INFO.iter().any(|rule| settings.applies(rule)) {
            return self.close(Ending::Lapsed, decision);
        }
        let run = &update.run;
        let by_person = run.starter == Starter::Person;
        match update.stage {
            RunStage::Starting if by_person => self.person_stepped_in(&run.session_id),
            RunStage::Starting => {}
            _ if run.committed || self.obstacles().any(|obstacle| run.has_passed(obstacle)) => {
                return self.close(Ending::Recovered, decision);
            }
            _ if counts => self.rules.see(Happening::Run(run)),
            _ => {}
        }
        let crossed = self
            .rules
            .crossed(settings.threshold)
            .find(|(streak, _)| settings.applies(streak.shape.rule()))
            .map(|(streak, rule)| (streak, rule.runs().to_vec(), rule.obstacle().cloned()));
        match (crossed, update.stage) {
            (Some((streak, ..)), RunStage::Starting) => {
                self.admit(update, streak, settings, decision)
            }
            (Some((streak, runs, obstacle)), _) if counts && !by_person => {
                self.count(update, streak, runs, obstacle.as_ref(), settings, decision)
            }
            // A run that is still under way may yet meet the failure.
            (None, RunStage::Starting | RunStage::Over) => {
                self.end_trip(Ending::Recovered, decision)
            }
            _ => {}
        }
    }

    /// The failures that the job's latest runs have in common.
    fn obstacles(&self) -> impl Iterator<Item = &Obstacle> {
        self.rules.each().filter_map(|(_, rule)| rule.obstacle())
    }

    fn forget_runs(&mut self, chosen: &dyn Fn(&Run) -> bool) {
        self.rules.each_mut().for_each(|rule| rule.forget_runs(chosen));
    }

    /// Forgets the runs so far.
    pub fn close(&mut self, ending: Ending, decision: &mut Decision) {
        self.rules.start_afresh();
        self.end_trip(ending, decision);
    }

    /// Says whether there was an incident that was not dismissed yet.
    pub fn dismiss(&mut self, decision: &mut Decision) -> bool {
        self.trip.as_mut().is_some_and(|trip| trip.incident.dismiss(decision))
    }

    /// Notes that a run was refused.
    pub fn block(&mut self, decision: &mut Decision) {
        if let Some(trip) = &mut self.trip {
            trip.incident.mark(Ending::Blocked, decision);
        }
    }

    fn end_trip(&mut self, ending: Ending, decision: &mut Decision) {
        if let Some(trip) = self.trip.take() {
            trip.incident.close(ending, decision);
        }
    }

    /// Once a person types in a session, its earlier runs no longer count. The exception is a
    /// timer's runs after the circuit has opened: that timer stays refused.
    fn person_stepped_in(&mut self, session_id: &str) {
        let is_open = self.trip.is_some();
        self.forget_runs(&|run| {
            run.session_id == session_id && !(is_open && run.starter == Starter::Timer)
        });
    }

    /// Refuses a run that is starting, or lets it go as a trial and tells it of the others.
    fn admit(
        &mut self,
        update: &RunUpdate,
        streak: Streak,
        settings: &Settings,
        decision: &mut Decision,
    ) {
        let now = update.entry.at;
        let starter = update.run.starter;
        if starter != Starter::Person
            && let Some(refusal) = self.refusal(settings, now)
        {
            decision.refusal = Some(refusal);
            return self.block(decision);
        }
        let Some(trip) = self.trip.as_mut().filter(|trip| !trip.incident.dismissed) else { return };
        // A timer's session heard of it when it opened, and need not at every tick.
        if starter != Starter::Timer {
            decision.person.push(words::to_person(&trip.incident.entry, streak.shape.advice));
        }
        if starter == Starter::Person {
            return;
        }
        decision.model.push(words::to_model(&trip.incident.entry, streak.shape.advice));
        if trip.wait(settings, now).is_some() {
            trip.trials += 1;
            trip.at = now;
        }
    }

    /// Opens or extends the incident after a run's turn.
    fn count(
        &mut self,
        update: &RunUpdate,
        streak: Streak,
        runs: Vec<Run>,
        obstacle: Option<&Obstacle>,
        settings: &Settings,
        decision: &mut Decision,
    ) {
        if runs.iter().all(|run| run.id != update.run.id) {
            return;
        }
        let is_new = self.trip.is_none();
        let is_news = self.evidence.1.iter().all(|run| run.id != update.run.id);
        let trip = self.trip.get_or_insert_with(|| Trip {
            incident: Incident::new(update.entry.clone()),
            at: 0,
            trials: 0,
        });
        trip.incident.extend(streak, obstacle.map(Subject::from).unwrap_or_default());
        trip.at = update.entry.at;
        let entry = &mut trip.incident.entry;
        entry.rule = Cause::Loop(streak.shape.rule());
        entry.session_id.clone_from(&update.entry.session_id);
        entry.project.clone_from(&update.entry.project);
        // A streak of several jobs' runs is not listed under any one job.
        entry.job.take_if(|_| runs.iter().any(|run| run.job() != update.run.job()));
        if let Some(name) = &entry.job {
            entry.label = format!("job {name}");
        }
        self.evidence = (entry.id, runs);
        if is_new {
            let mut warning = words::to_person(entry, streak.shape.advice);
            if trip.wait(settings, trip.at).is_some() {
                let resume = trip.resume_command();
                warning += &format!(" Further runs are refused until `{resume}`, but for trials.");
            }
            decision.person.push(warning);
            decision.opened.push(trip.incident.entry.clone());
        } else if is_news {
            decision.updated.push(trip.incident.entry.clone());
        }
    }
}
