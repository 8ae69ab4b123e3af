//! All that the breaker says. What goes to the model never quotes tool output, since the host
//! gives it the authority of a system message.

use super::budget::Budget;
use super::entry::{Cause, Entry};
use crate::engine::call::{Call, Class, FailureKind};
use crate::engine::event::SIGNATURE;
use crate::engine::rules::{Advice, Shape};
use crate::engine::text::{counted, relative, shown};

const MAX_NAMED_FILES: usize = 3;
const PATH_WIDTH: usize = 80;

pub fn signed(text: &str) -> String {
    format!("{SIGNATURE}{text}")
}

const FLAKY: Advice = Advice {
    model: "This check has both passed and failed with nothing changed, so it is flaky. Look for \
        timing, order or shared state instead of changing the code under test.",
    person: "The check is flaky: it has passed and failed with nothing changed.",
};

const USAGE: Advice = Advice {
    model: "That command, flag or name does not exist here. Check the help for the right form \
        instead of guessing at it.",
    person: "A command, flag or name does not exist here: check the help.",
};

/// What to do about a loop whose latest call is this one.
pub fn advice_for(shape: &Shape, call: &Call, flaky: bool) -> Advice {
    match call.failure() {
        Some(_) if flaky => FLAKY,
        Some(failure) if failure.kind == FailureKind::Usage && shape.rule().advises_by_class => {
            USAGE
        }
        Some(failure) => advice(shape, failure.class),
        None => shape.advice,
    }
}

fn advice(shape: &Shape, class: Class) -> Advice {
    class_advice(class).filter(|_| shape.rule().advises_by_class).unwrap_or(shape.advice)
}

fn class_advice(class: Class) -> Option<Advice> {
    let (model, person) = match class {
        Class::Transient => (
            "The failure looks temporary. Back off before trying again, and try only a few more \
            times. Then find out what is busy or down, or tell the user.",
            "It looks temporary: check whether a service is down, or a port or lock is held.",
        ),
        Class::Environment => (
            "Something is missing or not permitted in the environment, so retrying cannot help. \
            Fix that if it is yours to fix; otherwise tell the user what you need.",
            "The environment lacks something or forbids it, so retrying cannot help.",
        ),
        Class::Terminal => (
            "A failure of this kind (a refused credential, a conflict, a closed request, a spent \
            quota) never clears by itself. Do not retry. Resolve its cause or tell the user.",
            "This will not clear by itself, and probably needs you.",
        ),
        Class::NeedsPerson => (
            "This needs the user: it asks for a password, a passphrase or a signing agent. Do not \
            retry it or work round it. Tell the user what to unlock or run.",
            "It needs you: a password prompt or a signing agent is waiting for an answer.",
        ),
        Class::Mismatch => (
            "The call does not fit what the other side accepts. Read its help or its \
            definition, and change the plan.",
            "The call does not fit what the other side accepts, so the plan must change.",
        ),
        Class::DeadEnd => return None,
    };
    Some(Advice { model, person })
}

pub fn to_model(entry: &Entry, advice: Advice) -> String {
    signed(&format!("{}. {}", entry.summary, advice.model))
}

/// The same, with the files that the attempts changed, the latest first.
pub fn to_model_with_files(entry: &Entry, edited: &[&str], advice: Advice) -> String {
    if edited.is_empty() {
        return to_model(entry, advice);
    }
    let name = |path: &&str| format!("`{}`", shown(relative(path, &entry.project), PATH_WIDTH));
    let mut names: Vec<String> = edited.iter().take(MAX_NAMED_FILES).map(name).collect();
    if edited.len() > names.len() {
        names.push(format!("and {} more", edited.len() - names.len()));
    }
    signed(&format!(
        "{}. The changes were to {}. {}",
        entry.summary,
        names.join(", "),
        advice.model
    ))
}

/// Whether at least two fixes have failed, whose clutter stays in the context.
fn fixes_failed(entry: &Entry) -> bool {
    let Cause::Loop(rule) = entry.rule else { return false };
    rule.fixes_failed_at.is_some_and(|least| entry.count >= least)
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

pub fn denial(entry: &Entry, shape: &Shape, seconds: u64) -> String {
    let advice = advice(shape, entry.class).model;
    signed(&format!(
        "denied, because {} and nothing has changed since. {advice} Other calls are allowed, and \
        so is this one after a change or in {}.",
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
        "the subagent \"{}\" ended while in a loop: {}. Do not take its task as done without \
        checking, and tell the user.",
        entry.label, entry.summary
    ))
}

pub fn budget_not_kept(budget: Budget) -> String {
    format!(
        "budget.{} cannot be kept, as the session has no transcript to count from",
        budget.name()
    )
}
