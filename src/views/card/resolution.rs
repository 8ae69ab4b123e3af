//! Drafts what to do about an incident, from what was recorded and nothing else. Pure.

use serde::Serialize;

use super::narrow::narrowest;
use super::work::Work;
use crate::engine::call::Class;
use crate::engine::guards::quota;
use crate::engine::phrase::Phrase;
use crate::engine::record::{Finding, Impact, Obstacle, Record, State};
use crate::engine::rules::{Course, Remedy, RuleInfo};
use crate::engine::{Alert, Cause, Entry};

/// More tests than this, each with a command of its own, are no longer one line to run.
const MAX_NARROWED: usize = 3;

#[derive(Debug, Serialize)]
pub struct Resolution {
    pub verdict: Course,
    pub reason: &'static str,
    /// It quotes no tool output, so that it can go into a prompt as it is.
    pub next_action: Phrase,
    /// The narrowest recorded command that shows whether the next action worked.
    pub verify: Option<String>,
}

/// What the record shows of an incident.
struct Evidence<'a> {
    /// The work's findings that still fail, or are flaky.
    open: Vec<&'a Finding>,
    /// Those that failed before it began, and are no part of it.
    older: Vec<&'a Finding>,
    /// The latest open finding that the incident is about.
    own: Option<&'a Finding>,
    /// The finding that the incident was about, once every finding is fixed.
    overcome: Option<&'a Finding>,
    pair: Option<(&'a Finding, &'a Finding)>,
    is_flaky: bool,
}

pub fn draft(incident: &Entry, record: &Record, work: &Work, project: &str) -> Resolution {
    let evidence = Evidence::of(incident, record, work);
    let (verdict, reason, next_action) = advise(incident, &evidence);
    Resolution { verdict, reason, next_action, verify: evidence.verify_command(record, project) }
}

/// Whether a test has failed since before the work's first edit, and nobody asked for it to pass.
pub(super) fn predates(finding: &Finding, record: &Record, work: &Work) -> bool {
    let is_older = |finding: &Finding| {
        let Some(test) = &finding.test else { return false };
        let unedited = record.attempts.iter().filter(|attempt| attempt.at == 0);
        let mut found = unedited.flat_map(|attempt| attempt.titles(Impact::Found));
        let was_red = found.any(|title| title.name == *test);
        (was_red || work.failed_at_start(test))
            && finding.failing
            && finding.regressions == 0
            && !work.asks_for(test)
    };
    // With no request on record, the task may be these very tests, unless others fail too.
    let is_task_known = !work.requests.is_empty()
        || record.findings().any(|other| other.failing && !is_older(other));
    is_task_known && is_older(finding)
}

impl<'a> Evidence<'a> {
    fn of(incident: &Entry, record: &'a Record, work: &Work) -> Self {
        let is_flaky = |finding: &Finding| record.state(finding) == State::Flaky;
        let is_own = |finding: &&Finding| {
            record
                .check_of(finding)
                .is_some_and(|check| incident.call.contains(&*check.command.text()))
                || (!finding.error.is_empty() && finding.error == incident.last_error)
        };
        let (older, open): (Vec<_>, Vec<_>) = record
            .findings()
            .filter(|finding| finding.failing || is_flaky(finding))
            .partition(|finding| predates(finding, record, work));
        let own = open.iter().copied().rfind(is_own);
        let all_fixed = record.findings().all(|finding| record.state(finding) == State::Fixed);
        let is_about_pairs = matches!(incident.rule, Cause::Loop(rule) if rule.is_about_pairs);
        Self {
            open,
            older,
            own,
            overcome: record.findings().filter(is_own).last().filter(|_| all_fixed),
            pair: record.pairs().pop().filter(|(a, b)| a.failing || b.failing || is_about_pairs),
            is_flaky: own.is_some_and(is_flaky),
        }
    }

    fn verify_command(&self, record: &Record, project: &str) -> Option<String> {
        let wanted = match (self.pair, self.own.or(self.open.last().copied())) {
            (Some((first, second)), _) => vec![first, second],
            (None, Some(chosen)) => {
                self.open.iter().copied().filter(|other| other.check == chosen.check).collect()
            }
            (None, None) => vec![self.overcome?],
        };
        let mut commands = Vec::new();
        for findings in wanted.chunk_by(|one, other| one.check == other.check) {
            let check = record.check_of(findings[0])?;
            let whole = narrowest(check, None, project)?;
            let narrow = |finding: &&Finding| narrowest(check, finding.test.as_deref(), project);
            if self.older.iter().any(|older| older.check == check.id) {
                // The whole check would fail on the older tests, however good the work.
                let narrowed = findings.iter().take(MAX_NARROWED).filter_map(narrow);
                commands.extend(narrowed.filter(|command| *command != whole));
            } else if let [only] = findings {
                commands.push(narrow(only)?);
            } else {
                commands.push(whole);
            }
        }
        Some(commands.join(" && ")).filter(|line| !line.is_empty())
    }
}

/// The verdict, the reason for it and the next action. The first case that fits decides.
fn advise(incident: &Entry, evidence: &Evidence) -> (Course, &'static str, Phrase) {
    let plain = |wording| Phrase::new(wording, &[]);
    let with_call = |wording| Phrase::new(wording, &[&incident.call]);
    let of_rule = |remedy: &Remedy| (remedy.course, remedy.reason, with_call(remedy.next_action));
    match (incident.rule, incident.class) {
        (Cause::Session(Alert::Stall), _) => (
            Course::Retry,
            "the run stopped showing any sign of life",
            plain("Check that the model service and the last command respond, then run it again."),
        ),
        (Cause::Session(Alert::Heartbeat), _) => (
            Course::FixEnvironment,
            "the schedule has stopped starting runs",
            plain("Check the scheduler's own log, its PATH and its credentials."),
        ),
        (Cause::Session(Alert::Budget), _) if quota::has_raised(incident) => (
            Course::Retry,
            "the account's quota had reached the share that unattended runs may use",
            plain("Run it again once that window has reset, or raise budget.quota."),
        ),
        _ if incident.call == Obstacle::API_REQUEST => (
            Course::FixEnvironment,
            "the model's API ended the runs",
            plain("Check the account's usage limit and its login, then run it again."),
        ),
        (Cause::Session(Alert::Budget), _) => (
            Course::Reshape,
            "the task did not fit its budget",
            plain("Split off what is left as a smaller task, or raise the budget."),
        ),
        (Cause::Tripwire(_), _) => (
            Course::Reshape,
            "the agent made a move that needs a person's eye",
            with_call("Review {}, and undo it if it ran and was not wanted."),
        ),
        (Cause::Loop(RuleInfo { remedy_without_call: Some(remedy), .. }), _)
            if incident.call.is_empty() =>
        {
            of_rule(remedy)
        }
        _ if evidence.overcome.is_some() => (
            Course::Retry,
            "every check that failed has passed since",
            Phrase::new(
                "Confirm that with {}, and go on with what is left of the goal.",
                &["retry-breaker verify"],
            ),
        ),
        _ if evidence.pair.is_some() => (
            Course::Reshape,
            "two findings keep breaking each other",
            plain(
                "Run both findings of the pair together, and look for one cause that explains \
                 both before editing anything.",
            ),
        ),
        _ if evidence.is_flaky => (
            Course::Reshape,
            "the check is flaky, so its result says little about any fix",
            Phrase::new(
                "Make the flaky check reliable first: look for timing, order or shared state. \
                 {} shows how often it fails.",
                &["retry-breaker verify --repeat 5"],
            ),
        ),
        (_, Class::Transient) => (
            Course::Retry,
            "the failure looks temporary",
            with_call("Wait for the service, port or lock to be free, then run {} once more."),
        ),
        (_, Class::Environment) => (
            Course::FixEnvironment,
            "something is missing or not permitted, and no retry can change that",
            with_call("Provide what the error names, then run {} again."),
        ),
        (_, Class::Terminal) => (
            Course::Remove,
            "the failure is final until a person acts",
            with_call(
                "Take {} out of the task until the credential, conflict, request or quota in the \
                 error has been dealt with.",
            ),
        ),
        (_, Class::NeedsPerson) => (
            Course::FixEnvironment,
            "a password prompt or a signing agent needs a person",
            with_call("Unlock the key or agent that the error names, or run {} yourself."),
        ),
        (_, Class::Mismatch) => (
            Course::Reshape,
            "the call does not fit what the other side accepts",
            with_call("Read the help or the definition that {} must follow, and plan again."),
        ),
        (Cause::Loop(rule), _) => of_rule(&rule.remedy),
    }
}
