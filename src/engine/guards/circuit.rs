//! The circuit breaker for a project's schedule: `stuck-runs` opens it, and runs are then refused,
//! but for a trial after each cool-down.

use serde::{Deserialize, Serialize};

use crate::engine::call::Hash;
use crate::engine::decision::{Decision, RunStage, RunUpdate};
use crate::engine::entry::{Cause, Ending};
use crate::engine::event::Presence;
use crate::engine::incident::{Incident, Subject};
use crate::engine::record::{Obstacle, Run, Starter};
use crate::engine::rules::{Happening, ProjectRules, RuleSet, Streak, Verdict};
use crate::engine::settings::{Mode, Settings};
use crate::engine::units::show_duration;
use crate::engine::words;

/// The longest cool-downs. A failure needs someone to fix it, but new work may come by itself.
const MAX_WAIT_ON_A_FAILURE: u64 = 7 * 24 * 60 * 60;
const MAX_WAIT_FOR_NEW_WORK: u64 = 60 * 60;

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
    /// The cool-down's ceiling, or `None` if runs are not to be refused.
    max_wait: Option<u64>,
}

impl Trip {
    /// The seconds until the next trial, if runs are being refused at all.
    fn wait(&self, settings: &Settings, now: u64) -> Option<u64> {
        let refuses = settings.enabled
            && settings.mode != Mode::Observe
            && matches!(self.incident.entry.rule, Cause::Loop(rule) if settings.applies(rule))
            && !self.incident.dismissed;
        let ceiling = self.max_wait.filter(|_| refuses)?.max(settings.cooldown);
        let cooldown = settings.cooldown.saturating_mul(2_u64.saturating_pow(self.trials));
        Some(cooldown.min(ceiling).saturating_sub(now.abs_diff(self.at)))
    }
}

impl Circuit {
    pub fn incident(&self) -> Option<&Incident> {
        self.trip.as_ref().map(|trip| &trip.incident)
    }

    /// The runs that made up an incident, if it was the project's latest.
    pub fn runs_of(&self, incident: Hash) -> &[Run] {
        if self.evidence.0 == incident { &self.evidence.1 } else { &[] }
    }

    /// Why a run may not start now.
    pub fn refusal(&self, settings: &Settings, now: u64) -> Option<String> {
        let trip = self.trip.as_ref()?;
        let wait = trip.wait(settings, now).filter(|wait| *wait > 0)?;
        let entry = &trip.incident.entry;
        let mut refusal = format!(
            "{}, so this one was not started. A trial run may start in {}, and any run after a new \
             commit or `retry-breaker resume`. `retry-breaker card` says what each one tried.",
            entry.summary,
            show_duration(wait),
        );
        if trip.max_wait == Some(MAX_WAIT_FOR_NEW_WORK) {
            refusal += &format!(
                " If the job rightly does the same each time, run \
                 `retry-breaker config rules.{} off --project`.",
                entry.rule.name()
            );
        }
        Some(refusal)
    }

    pub fn apply(&mut self, report: &RunUpdate, settings: &Settings, decision: &mut Decision) {
        if !ProjectRules::INFO.iter().any(|rule| settings.applies(rule)) {
            return self.close(Ending::Lapsed, decision);
        }
        let is_dodged = self.trip.is_some() && self.rules.stuck_runs.is_dodged_by(&report.run);
        if report.stage != RunStage::Starting && !is_dodged {
            if self.rules.stuck_runs.is_ended_by(&report.run) {
                return self.close(Ending::Recovered, decision);
            }
            self.rules.see(Happening::Run(&report.run));
        }
        let by_person = report.run.starter == Starter::Person;
        if by_person && report.stage == RunStage::Starting {
            self.person_stepped_in(&report.run.session_id);
        }
        let crossed = self
            .rules
            .crossed(settings.threshold)
            .find(|(streak, _)| settings.applies(streak.shape.rule()))
            .map(|(streak, rule)| (streak, rule.obstacle().cloned()));
        match (crossed, report.stage) {
            (Some((streak, _)), RunStage::Starting) => {
                self.admit(report, streak, settings, decision)
            }
            (Some((streak, obstacle)), _) if !by_person => {
                self.count(report, streak, obstacle.as_ref(), settings, decision)
            }
            // A run that is still under way may yet meet the failure.
            (None, RunStage::Starting | RunStage::Over) => {
                self.end_trip(Ending::Recovered, decision)
            }
            _ => {}
        }
    }

    /// Forgets the runs so far.
    pub fn close(&mut self, ending: Ending, decision: &mut Decision) {
        self.rules.start_afresh();
        self.end_trip(ending, decision);
    }

    /// Says whether there was an incident in view.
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

    /// What a session did before the person typed in it was no schedule's doing, or is counted
    /// afresh. Timers that have opened the circuit stay refused.
    fn person_stepped_in(&mut self, session_id: &str) {
        let is_open = self.trip.is_some();
        self.rules.stuck_runs.forget(|run| {
            run.session_id == session_id && !(is_open && run.starter == Starter::Timer)
        });
    }

    fn admit(
        &mut self,
        report: &RunUpdate,
        streak: Streak,
        settings: &Settings,
        decision: &mut Decision,
    ) {
        let now = report.entry.at;
        let starter = report.run.starter;
        // Where nothing says who is there, only the stuck runs' own prompt shows a schedule.
        let is_scheduled = starter == Starter::Timer
            || report.presence == Presence::Absent
            || (starter == Starter::Script && self.rules.stuck_runs.were_asked(report.run.prompt));
        if is_scheduled && let Some(refusal) = self.refusal(settings, now) {
            decision.refusal = Some(refusal);
            return self.block(decision);
        }
        let Some(trip) = self.trip.as_mut().filter(|trip| !trip.incident.dismissed) else { return };
        if is_scheduled && trip.wait(settings, now).is_some() {
            trip.trials += 1;
            trip.at = now;
        }
        // A timer's session heard of it when it opened, and need not at every tick.
        if starter != Starter::Timer {
            decision.person.push(words::to_person(&trip.incident.entry, streak.shape.advice));
        }
        if starter != Starter::Person {
            decision.model.push(words::to_model(&trip.incident.entry, streak.shape.advice));
        }
    }

    fn count(
        &mut self,
        report: &RunUpdate,
        streak: Streak,
        obstacle: Option<&Obstacle>,
        settings: &Settings,
        decision: &mut Decision,
    ) {
        let is_new = self.trip.is_none();
        let trip = self.trip.get_or_insert_with(|| Trip {
            incident: Incident::new(report.entry.clone()),
            at: 0,
            trials: 0,
            max_wait: None,
        });
        let subject = obstacle.map(Subject::from).unwrap_or_default();
        if !trip.incident.extend(streak, subject) && !self.rules.stuck_runs.ends_with(report.run.id)
        {
            return;
        }
        let is_news = self.evidence.1.last().is_none_or(|last| last.id != report.run.id);
        let entry = &mut trip.incident.entry;
        entry.rule = Cause::Loop(streak.shape.rule());
        entry.session_id.clone_from(&report.entry.session_id);
        entry.project.clone_from(&report.entry.project);
        self.evidence = (entry.id, self.rules.stuck_runs.in_streak().to_vec());
        trip.at = report.entry.at;
        trip.max_wait = match (streak.verdict, obstacle) {
            (Verdict::Advisory, _) => None,
            (_, Some(met)) if !met.is_an_absence() => Some(MAX_WAIT_ON_A_FAILURE),
            _ => Some(MAX_WAIT_FOR_NEW_WORK),
        };
        if is_new {
            let refused = if trip.wait(settings, trip.at).is_some() {
                " Further runs are refused until `retry-breaker resume`, but for trials."
            } else {
                ""
            };
            decision
                .person
                .push(words::to_person(&trip.incident.entry, streak.shape.advice) + refused);
            decision.opened.push(trip.incident.entry.clone());
        } else if is_news {
            decision.updated.push(trip.incident.entry.clone());
        }
    }
}
