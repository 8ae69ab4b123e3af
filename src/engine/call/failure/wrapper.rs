//! What task runners and other wrappers add to the output of the program that they run.

use crate::engine::text::{listed, mentions};

/// Words in the name of a task that runs a check.
const TASK_WORDS: &[&str] =
    &["test", "tests", "build", "lint", "check", "typecheck", "types", "compile", "verify", "e2e"];
/// A longer opening is no label.
const MAX_LABEL_BYTES: usize = 64;
/// Phrases with which a program says that what it ran has failed, and not why.
const RELAYED_FAILURES: &[&str] = &[
    "exited with code", "exited with status", ") exited (", "exited-with-error", "See above for",
    "ommand failed with exit", "errors were emitted", "⎯ Failed Tests ", "⎯ Failed Suites ",
    "failed to push some refs", "run failed: command", "-generation-failed", "found no collectors",
];

pub fn relays_failure(line: &str) -> bool {
    mentions(line, RELAYED_FAILURES)
}

/// The line without the package and task that a monorepo's runner puts before it:
/// `@shop/web:test: ` from Turborepo, `packages/web test: ` from pnpm.
pub fn without_task(line: &str) -> &str {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"@/-_".contains(byte);
    let bytes = &line.as_bytes()[..line.len().min(MAX_LABEL_BYTES)];
    let package = bytes.iter().take_while(|byte| in_name(byte)).count();
    let is_joined = match bytes.get(package) {
        Some(b':') => package > 0,
        Some(b' ') => bytes[..package].contains(&b'/'),
        _ => false,
    };
    if !is_joined {
        return line;
    }
    let rest = &line[package + 1..];
    let (label, said) = rest.split_once(' ').unwrap_or((rest, ""));
    let is_task = |task: &str| {
        !task.starts_with(':') && task.split([':', '-']).any(|word| listed(TASK_WORDS, word))
    };
    if label.strip_suffix(':').is_some_and(is_task) { said } else { line }
}

/// A line of a CI log, without the job, step and time that stand before it.
pub fn without_job(line: &str) -> &str {
    let stamped = line.splitn(3, '\t').last().unwrap_or(line);
    let said = match stamped.split_once(' ') {
        Some((time, said)) if time.ends_with('Z') && time.contains(':') => said,
        _ => line,
    };
    said.trim_start_matches("##[error]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_package_and_its_task_are_taken_off() {
        for (line, said) in [
            ("@shop/web:test:  FAIL  a.test.ts > totals", " FAIL  a.test.ts > totals"),
            ("api:test:unit: 2 failed", "2 failed"),
            ("apps/web type-check: a.ts(1,1): error TS2304", "a.ts(1,1): error TS2304"),
            ("web:build:", ""),
        ] {
            assert_eq!(without_task(line), said);
        }
        for line in ["cart::test: oh", "make test: failed", "a_test.go:4: got 1", "zsh:cd: no"] {
            assert_eq!(without_task(line), line);
        }
    }
}
