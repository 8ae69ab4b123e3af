//! Drafts what to do about an incident, from what was recorded and nothing else. Pure.

use serde::Serialize;

use super::ledger::{Finding, Ledger, State};
use super::markdown::code;
use crate::breaker::{Cause, Entry, Lapse};
use crate::call::Class;
use crate::call::shell::{Invocation, parse};
use crate::detect::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Retry,
    FixEnvironment,
    Reshape,
    Remove,
}

#[derive(Debug, Serialize)]
pub struct Resolution {
    pub verdict: Verdict,
    pub reason: &'static str,
    /// It quotes no tool output, so that it can go into a prompt as it is.
    pub next_action: String,
    /// The narrowest recorded command that shows whether the next action worked.
    pub verify: Option<String>,
}

pub fn draft(incident: &Entry, ledger: &Ledger, project: &str) -> Resolution {
    let pair =
        ledger.pairs().into_iter().next_back().filter(|(a, b)| {
            a.failing || b.failing || incident.rule == Cause::Loop(Rule::Oscillation)
        });
    let open = || {
        ledger.findings().filter(|finding| finding.failing || ledger.state(finding) == State::Flaky)
    };
    let is_own = |finding: &&Finding| {
        incident.call.contains(&*finding.check.command)
            || (!finding.error.is_empty() && finding.error == incident.last_error)
    };
    let own = open().filter(is_own).last();
    let all_fixed = ledger.findings().all(|finding| ledger.state(finding) == State::Fixed);
    let overcome = ledger.findings().filter(is_own).last().filter(|_| all_fixed);
    let call = code(&incident.call);
    let (verdict, reason, next_action) = match (incident.rule, incident.class) {
        (Cause::Session(Lapse::Stall), _) => (Verdict::Retry, "the run stopped showing any sign of life", "Check that the model service and the last command respond, then run it again.".to_owned()),
        (Cause::Session(Lapse::Heartbeat), _) => (Verdict::FixEnvironment, "the schedule has stopped starting runs", "Check the scheduler's own log, its PATH and its credentials.".to_owned()),
        (Cause::Session(Lapse::Budget), _) => (Verdict::Reshape, "the task did not fit its budget", "Split off what is left as a smaller task, or raise the budget.".to_owned()),
        (Cause::Tripwire(_), _) => (Verdict::Reshape, "the agent made a move that needs a person's eye", format!("Review {call}, and undo it if it ran and was not wanted.")),
        _ if overcome.is_some() => (Verdict::Retry, "every check that failed has passed since", "Confirm that with `retry-breaker verify`, and go on with what is left of the goal.".to_owned()),
        _ if pair.is_some() => (
            Verdict::Reshape,
            "two findings keep breaking each other",
            "Run both findings of the pair together, and look for one cause that explains both before editing anything.".to_owned(),
        ),
        _ if own.is_some_and(|finding| ledger.state(finding) == State::Flaky) => (
            Verdict::Reshape,
            "the check is flaky, so its result says little about any fix",
            "Make the flaky check reliable first: look for timing, order or shared state. `retry-breaker verify --repeat 5` shows how often it fails.".to_owned(),
        ),
        (_, Class::Transient) => (Verdict::Retry, "the failure is of a kind that passes", format!("Wait for the service, port or lock to be free, then run {call} once more.")),
        (_, Class::Environment) => (Verdict::FixEnvironment, "something is missing or not permitted, and no retry can change that", format!("Provide what the error names, then run {call} again.")),
        (_, Class::Terminal) => (Verdict::Remove, "the failure is final until a person acts", format!("Take {call} out of the task until the credential, conflict, request or quota in the error has been dealt with.")),
        (_, Class::Mismatch) => (Verdict::Reshape, "the plan does not fit a schema or contract", format!("Read the definition that {call} must satisfy, and plan again from that.")),
        (Cause::Loop(Rule::Oscillation), _) => (Verdict::Reshape, "the edits keep undoing each other", "Write down what each version was meant to fix, and find one change that meets both needs.".to_owned()),
        (Cause::Loop(Rule::Repeat), _) => (Verdict::Reshape, "the same calls kept giving the same results", format!("Take the result of {call} as known, and choose a different next step.")),
        (Cause::Loop(Rule::FutileFix | Rule::NoProgress), _) => (
            Verdict::Reshape,
            "the fixes tried so far did not reach the cause",
            format!("Reproduce with {call}, confirm that the edited code is the code that runs, and name the cause before editing again."),
        ),
        _ => (Verdict::Reshape, "the approach is a dead end", format!("Name the cause of the error, and reach the goal without repeating {call} as it is.")),
    };
    let verify = match (pair, own) {
        (Some((a, b)), _) if a.check.id == b.check.id => {
            in_folder(a, a.check.rerun.clone(), project)
        }
        (Some((a, b)), _) => {
            narrow(a, project).zip(narrow(b, project)).map(|(a, b)| format!("{a} && {b}"))
        }
        (None, own) => own.or(open().last()).or(overcome).and_then(|finding| {
            let alone = open().filter(|other| other.check.id == finding.check.id).count() <= 1;
            if alone {
                narrow(finding, project)
            } else {
                in_folder(finding, finding.check.rerun.clone(), project)
            }
        }),
    };
    Resolution { verdict, reason, next_action, verify }
}

/// The finding's check, cut down to its one test where the runner's way of doing that is certain.
fn narrow(finding: &Finding, project: &str) -> Option<String> {
    let command = finding.check.rerun.as_ref()?;
    let commands = parse(command);
    let narrowed = finding.test.as_deref().zip(commands.last()).and_then(|(test, last)| {
        // The name comes from a tool's output, so only a plain one goes into a command.
        test.bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"_./:-".contains(&b))
            .then_some(())
            .filter(|()| !test.starts_with('-'))?;
        let run = Invocation::of(last);
        match (run.program, run.args) {
            ("pytest", args) if test.contains("::") => Some(format!(
                "{} {test}",
                command
                    .strip_suffix(&last.typed[last.typed.len() - args.len()..].join(" "))?
                    .trim_end()
            )),
            ("go", [verb, ..]) if verb == "test" && !command.contains("-run") => {
                Some(format!("{command} -run '^{}$'", test.split('/').next()?))
            }
            ("cargo", [verb]) if verb == "test" => Some(format!("{command} {test}")),
            _ => None,
        }
    });
    in_folder(finding, narrowed.or_else(|| Some(command.clone())), project)
}

fn in_folder(finding: &Finding, command: Option<String>, project: &str) -> Option<String> {
    let folder = &finding.check.folder;
    if folder.is_empty() || folder == project {
        return command;
    }
    Some(format!(
        "(cd {} && {})",
        shlex::try_quote(crate::text::relative(folder, project)).ok()?,
        command?
    ))
}
