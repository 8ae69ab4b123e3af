//! The commands that show whether a finding is fixed, as a person would type them.

use crate::engine::call::Check;
use crate::engine::call::shell::{Invocation, parse};
use crate::engine::text::relative;
use crate::restart::rerun;

/// The check, cut down to one test where the runner's way of doing that is certain.
pub fn narrowest(check: &Check, test: Option<&str>, project: &str) -> Option<String> {
    let command = rerun::approved(check).ok()?;
    let narrowed = test.and_then(|test| one_test(command, test));
    let command = narrowed.unwrap_or_else(|| command.to_owned());
    if check.folder.is_empty() || check.folder == project {
        return Some(command);
    }
    Some(format!("(cd {} && {command})", shlex::try_quote(relative(&check.folder, project)).ok()?))
}

fn one_test(command: &str, test: &str) -> Option<String> {
    // The name comes from a tool's output, so only a plain one goes into a command.
    let is_plain = test.bytes().all(|b| b.is_ascii_alphanumeric() || b"_./:-".contains(&b));
    if !is_plain || test.starts_with('-') {
        return None;
    }
    let commands = parse(command);
    let last = commands.last()?;
    let run = Invocation::of(last);
    match (run.program, run.args) {
        ("pytest", args) if test.contains("::") => {
            let typed_args = last.typed[last.typed.len() - args.len()..].join(" ");
            Some(format!("{} {test}", command.strip_suffix(&typed_args)?.trim_end()))
        }
        ("go", [verb, ..]) if verb == "test" && !command.contains("-run") => {
            Some(format!("{command} -run '^{}$'", test.split('/').next()?))
        }
        ("cargo", [verb]) if verb == "test" => Some(format!("{command} {test}")),
        _ => None,
    }
}
