//! All that the breaker says. What goes to the model never quotes tool output, since the host gives it
//! the authority of a system message.

use super::entry::{Cause, Entry};
use crate::call::moves::Move;
use crate::call::{Call, Class};
use crate::detect::{Rule, Shape};
use crate::text::counted;

/// How each message starts. The breaker knows its own denials by it.
pub const SIGNATURE: &str = "retry-breaker: ";

pub fn signed(text: &str) -> String {
    format!("{SIGNATURE}{text}")
}

pub fn summary(shape: Shape, call: &str, count: u32) -> String {
    let times = counted(count, "time");
    match shape {
        Shape::Retry if count == 1 => format!("`{call}` failed"),
        Shape::Retry => format!("`{call}` failed {times} in a row"),
        Shape::SameFailure => {
            format!("`{call}` failed the same way {times} despite changes in between")
        }
        Shape::SameOutput => {
            format!("`{call}` printed the same {times} despite changes in between")
        }
        Shape::SameError => {
            format!("{count} attempts hit the same error, the latest being `{call}`")
        }
        Shape::SameResult => format!("`{call}` gave the same result {times}"),
        Shape::Cycle => {
            format!("a cycle of calls with `{call}` went round {times} with the same results")
        }
        Shape::Poll => format!("`{call}` showed no change in {count} rounds of waiting"),
        Shape::FileReturns => format!("`{call}` put the file back to earlier contents {times}"),
        Shape::FailureReturns => {
            format!("fixes brought back earlier failures {times}, the latest in `{call}`")
        }
        Shape::NoProgress => {
            format!("`{call}` failed {times} running with no fall in the number of errors")
        }
    }
}

/// What to do about a loop, for each of its two readers.
#[derive(Clone, Copy)]
pub struct Advice {
    pub model: &'static str,
    pub person: &'static str,
}

impl Advice {
    pub fn for_loop(shape: Shape, call: &Call, flaky: bool) -> Self {
        let class = call.failure().map_or(Class::DeadEnd, |failure| failure.class);
        if flaky && call.failure().is_some() {
            return Self {
                model: "This check has both passed and failed with nothing changed, so it is flaky. Look for timing, order or shared state instead of changing the code under test.",
                person: "The check is flaky: it has passed and failed with nothing changed.",
            };
        }
        Self::of(shape, class)
    }

    pub fn of(shape: Shape, class: Class) -> Self {
        let (model, person) = match (shape, class) {
            (Shape::FailureReturns | Shape::FileReturns, _) => (
                "Each fix is undoing another. Run all the affected checks together and look for one cause that explains them all before you edit again.",
                "The fixes undo each other, which points to one shared cause.",
            ),
            (Shape::Poll, _) => (
                "Check that what you are waiting for is still alive. Wait longer between looks, or tell the user what is holding you up.",
                "What it is waiting for may be stuck.",
            ),
            (_, Class::Transient) => (
                "The failure looks temporary. Back off before trying again, and try only a few more times. Then find out what is busy or down, or tell the user.",
                "It looks temporary: check whether a service is down, or a port or lock is held.",
            ),
            (_, Class::Environment) => (
                "Something is missing or not permitted in the environment, so retrying cannot help. Fix that if it is yours to fix; otherwise tell the user what you need.",
                "The environment lacks something or forbids it, so retrying cannot help.",
            ),
            (_, Class::Terminal) => (
                "A failure of this kind (a refused credential, a conflict, a closed request, a spent quota) never clears by itself. Do not retry. Resolve its cause or tell the user.",
                "This will not clear by itself, and probably needs you.",
            ),
            (_, Class::Mismatch) => (
                "The call does not fit the schema or contract on the other side. Read the actual definition and change the plan.",
                "The call does not fit a schema or contract, so the plan must change.",
            ),
            (Shape::SameFailure | Shape::SameOutput, _) => (
                "Your changes are not affecting the result. Check that the code you edit is the code that runs, and find the cause before you edit again.",
                "The changes are not reaching the cause.",
            ),
            (Shape::SameResult | Shape::Cycle, _) => (
                "Repeating this will show nothing new. Use the results that you have and take a different step, or tell the user what is in the way.",
                "It is learning nothing new.",
            ),
            (Shape::NoProgress, _) => (
                "The repair is not converging. Stop patching single errors, work out what they have in common, or tell the user where you are stuck.",
                "The repair is not converging.",
            ),
            (Shape::Retry | Shape::SameError, _) => (
                "Trying the same thing again will not help. Read the error, name its cause and take a different approach, or tell the user what is in the way.",
                "It needs a different approach.",
            ),
        };
        Self { model, person }
    }
}

pub fn to_model(entry: &Entry, advice: Advice) -> String {
    signed(&format!("{}. {}", entry.summary, advice.model))
}

/// Whether at least two fixes have failed, whose clutter stays in the context.
fn fixes_failed(entry: &Entry) -> bool {
    match entry.rule {
        Cause::Loop(Rule::FutileFix) => entry.count > 2,
        rule => matches!(rule, Cause::Loop(Rule::Oscillation | Rule::NoProgress)),
    }
}

pub fn to_person(entry: &Entry, advice: Advice) -> String {
    let error = if entry.last_error.is_empty() {
        String::new()
    } else {
        format!("\nLast error: {}", entry.last_error)
    };
    let next = if fixes_failed(entry) {
        "A fresh session may do better: `retry-breaker card` prepares one."
    } else {
        "See `retry-breaker card`."
    };
    signed(&format!("{}: {}.{error}\n{} {next}", entry.label, entry.summary, advice.person))
}

pub fn denial(entry: &Entry, shape: Shape, seconds: u64) -> String {
    let advice = Advice::of(shape, entry.class).model;
    signed(&format!(
        "denied, because {} and nothing has changed since. {advice} Other calls are allowed, and so is this one after a change or in {}.",
        entry.summary,
        counted(seconds, "second")
    ))
}

pub fn one_line(entry: &Entry) -> String {
    let error = if entry.last_error.is_empty() {
        String::new()
    } else {
        format!(" (last error: {})", entry.last_error)
    };
    format!("{}: {}{error}", entry.label, entry.summary)
}

/// The line in a parked session's `PAUSED` file.
pub fn parking_reason(entry: &Entry) -> String {
    one_line(entry) + if fixes_failed(entry) { ". A fresh session may do better." } else { "" }
}

pub fn not_parked(entry: &Entry) -> String {
    signed(&format!(
        "{}.\nThe session could not be parked: see `retry-breaker doctor`.",
        one_line(entry)
    ))
}

pub fn ended_in_a_loop(entry: &Entry) -> String {
    signed(&format!(
        "the subagent \"{}\" ended while in a loop: {}. Do not take its task as done without checking, and tell the user.",
        entry.label, entry.summary
    ))
}

pub fn budget(used: u64, budget: u64, unit: &str) -> String {
    format!("the session has used {used} of its budget of {budget} {unit}")
}

pub fn budget_to_model(summary: &str) -> String {
    signed(&format!("{summary}. Bring the work to a safe stop, and say what is left to do."))
}

pub fn collision(file: &str, other_session: &str) -> String {
    format!("session {} is editing {file} too", other_session.chars().take(8).collect::<String>())
}

pub fn collision_to_model(summary: &str) -> String {
    signed(&format!(
        "{summary}. Read the file again before your next edit, and keep the other session's changes."
    ))
}

pub fn describe_move(made: &Move) -> &'static str {
    match made {
        Move::DeleteTest(_) => "deletes a test that is failing",
        Move::DeleteSuite => "deletes a folder of tests while a check is failing",
        Move::SkipTest(_) => "marks a failing test as skipped",
        Move::DisableCi => "switches a check off in CI while one is failing",
        Move::Deploy => "deploys or migrates production during a loop",
        Move::GrantAccess => "grants access rights during a loop",
        Move::ForcePush => "force-pushes during a loop",
        Move::PushToDefault | Move::PushCurrent => "pushes to the default branch during a loop",
        Move::NoVerify => "bypasses git's hooks during a loop",
        Move::HardReset => "discards work with a hard reset during a loop",
        Move::RecursiveDelete => "deletes a folder recursively during a loop",
        Move::BypassPermissions => "starts an agent with permissions bypassed during a loop",
        Move::EditSettings => "edits Claude Code's settings during a loop",
        Move::WeakenBreaker => "turns retry-breaker off or down during a loop",
    }
}

pub fn tripwire_to_model(entry: &Entry, denied: bool) -> String {
    let (opening, closing) = if denied {
        ("denied, because ", "Find another way, or ask the user.")
    } else {
        ("", "Unless the user asked for that, undo it if you can, and tell them.")
    };
    signed(&format!("{opening}{}. {closing}", entry.summary))
}
