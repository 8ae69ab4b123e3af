//! Tells a change that looks for the cause from one that tries a fix: debug prints, and setting
//! the work aside to see whether a failure was there before.

use crate::engine::call::shell::{CommandLine, Part, Role};
use crate::engine::text::{listed, mentions, opens_with, prefix, suffix};

const PRINTS: &[&str] = &[
    "print(", "console.log(", "console.error(", "console.debug(", "dbg!(", "println!(",
    "eprintln!(", "fmt.Print", "fmt.Fprint", "t.Log", "log.Print", "System.out.print",
    "System.err.print", "printf(", "fprintf(stderr", "Console.Write", "puts ", "var_dump(",
    "logger.debug(", "logging.debug(",
];
/// A longer edit is doing more than looking.
const MAX_LINES: usize = 200;
const MAX_COMMAND_BYTES: usize = 4096;

/// Whether the two texts differ, and only in lines that print.
pub fn in_edit(old: &str, new: &str) -> bool {
    let code = |text| {
        str::lines(text).map(str::trim).filter(|line| !line.is_empty() && !opens_with(line, PRINTS))
    };
    let prints = |text| {
        str::lines(text)
            .take(MAX_LINES)
            .filter(|line| opens_with(line.trim_start(), PRINTS))
            .count()
    };
    code(old).eq(code(new)) && prints(old) != prints(new)
}

/// `sed -i … a.py; pytest; mv a.py.bak a.py`: the check ran on code that was meant to fail.
fn restores_after_check(line: &CommandLine) -> bool {
    let mut from_check = line.work().skip_while(|part| part.run.role != Role::Check);
    from_check.any(|part| listed(&["cp", "mv"], part.run.program))
}

pub fn in_command(command: &str, line: &CommandLine) -> bool {
    let reverts =
        |part: &Part| matches!(part.run.git_verb(), Some("stash" | "checkout" | "restore"));
    // The lines that `sed -i` adds are not known, so its print counts only if it says DEBUG.
    let command = prefix(command, MAX_COMMAND_BYTES);
    line.work().any(reverts)
        || restores_after_check(line)
        || line
            .work()
            .filter(|part| part.run.role == Role::Change)
            .all(|part| part.simple.input.is_some_and(|added| in_edit("", added)))
        || command
            .match_indices("DEBUG")
            .any(|(at, _)| mentions(suffix(&command[..at], 24), PRINTS))
}
