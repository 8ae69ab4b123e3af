//! Tells the commands that only keep house from those that change the code.

use super::shell::{Invocation, Role};

/// What git can do without touching a file in the working tree.
const GIT_BOOKKEEPING: &[&str] = &["add", "commit", "push", "tag", "fetch"];

pub fn leaves_code_alone(run: &Invocation) -> bool {
    match run.program {
        "git" if run.role != Role::Look => {
            run.operands().next().is_some_and(|verb| GIT_BOOKKEEPING.contains(&verb))
        }
        program => run.role != Role::Change || program == "mkdir",
    }
}
