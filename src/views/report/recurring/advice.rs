//! The line for a project's instructions. The model reads those as the person's own words, so the
//! line quotes the agent's calls and nothing that a tool printed.

use super::agreement::Agreement;
use super::remedy::Order;
use crate::engine::call::{Command, FailureKind};
use crate::engine::phrase::Phrase;

pub fn line(kind: FailureKind, agreement: &Agreement, latest: &Command) -> Phrase {
    let call = agreement.call.as_str();
    let subject = if kind == FailureKind::NoProgram { latest.name() } else { call };
    let Some(remedy) = &agreement.remedy else {
        return Phrase::new(without_remedy(kind), &[subject]);
    };
    match remedy.order {
        _ if remedy.overrides => Phrase::new("When {} fails, do not force it: ask me.", &[call]),
        Order::Instead if kind == FailureKind::NoProgram => Phrase::new(
            "There is no {} here. Do without it, as in {}.",
            &[subject, &remedy.command],
        ),
        Order::Instead => Phrase::new("Use {}, not {}.", &[&remedy.command, call]),
        Order::First => Phrase::new("Run {} before {}.", &[&remedy.command, call]),
    }
}

/// A call that may also work at times is not forbidden outright.
fn without_remedy(kind: FailureKind) -> &'static str {
    match kind {
        FailureKind::Usage => "{} is not valid here: check the help before guessing at its form.",
        FailureKind::NoProgram => "There is no {} here: do not use it.",
        FailureKind::Missing => "When {} lacks a package or a setting, do not retry: tell me.",
        FailureKind::NoPath => "Before {}, check the working folder and that the path exists.",
        FailureKind::Folder => "Do not give {} a folder: list folders instead.",
        FailureKind::TooLarge => "{} fails on large files: search them, or read them in parts.",
        FailureKind::Ignored => "Leave files that git ignores out of {}.",
        FailureKind::Forbidden | FailureKind::Blocked => {
            "{} gets refused here: do not retry it, and ask me if you need it."
        }
        FailureKind::Prompt | FailureKind::Credential => {
            "When {} wants a login or a key, stop and ask me."
        }
        FailureKind::Unreachable | FailureKind::Offline => {
            "Before {}, check that the service it needs is running."
        }
        _ => "{} often fails here in the same way: do not retry it as it is.",
    }
}
