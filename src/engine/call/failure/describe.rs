//! Makes a [`Failure`] of the lines that were read.

use serde::{Deserialize, Serialize};

use super::excerpt::LINE_BYTES;
use super::headline::{Headline, headline};
use super::kind::{Class, FailureKind};
use super::lines::{self, Grade};
use super::reading::{GradedLine, Reading};
use super::scrub;
use crate::engine::call::hash::Hash;
use crate::engine::call::label::ErrorLine;
use crate::engine::text::mentions;

/// The most failing tests that are kept by name.
const MAX_TESTS: usize = 25;
/// With no line that looks like an error, this many closing lines stand for it.
const CLOSING_LINES: usize = 4;
/// In a longer output, only the line that states the error decides its kind.
const CONTEXT_LINES: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// What went wrong, free of all that differs from run to run.
    pub signature: Hash,
    /// The stated error alone, which other commands, flags and test selections leave the same. It
    /// is the signature when no line says enough.
    pub root: Hash,
    /// The line that states the error.
    pub error: ErrorLine,
    pub kind: FailureKind,
    /// The class of its kind.
    pub class: Class,
    /// How many tests or errors the runner counted.
    pub count: Option<u32>,
    /// How many tests passed beside them.
    pub passes: Option<u32>,
    pub tests: Vec<ErrorLine>,
    /// For each of `tests`, its own error. Empty where the output does not give it.
    pub test_errors: Vec<ErrorLine>,
    /// For each of `tests`, the signature of the lines that say what is wrong with it.
    pub test_signatures: Vec<Hash>,
    /// It printed nothing at all.
    pub silent: bool,
}

/// Where to look when no line has the form of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorAt {
    /// A tool leads with its complaint.
    Start,
    /// A command ends on it.
    End,
}

/// `status` stands in for the error of a call that printed nothing.
pub fn describe(mut reading: Reading, status: &str, error_at: ErrorAt) -> Failure {
    reading.read_prose(|_| true);
    reading.demote_relays();
    let evidence = evidence(&reading, error_at);
    let mut tests: Vec<&str> = reading.tests.iter().map(|test| test.name).collect();
    tests.sort_unstable();
    tests.dedup();
    let counted = reading.counts.failures();
    let silent = evidence.is_empty() && counted.is_none();
    let signature = if silent { Hash::of(status) } else { signature(&evidence, counted) };
    let headline = headline(&evidence, reading.has_traceback);
    let root = headline.as_ref().and_then(|headline| root(headline, &evidence, &reading));
    let stated = match headline {
        Some(headline) => Some(headline.text),
        None => reading.summary.or_else(|| last_resort(&evidence)).map(str::to_owned),
    };
    let error = match (stated, &tests[..]) {
        (None, _) => format!("{status} (no output)"),
        // With several failing tests, nothing says whose line it is.
        (Some(stated), [test]) if !stated.contains(test) => format!("{test}: {stated}"),
        (Some(stated), _) => stated,
    };
    let count = counted.or_else(|| count_reported(&tests, &evidence));
    tests.truncate(MAX_TESTS);
    let kind = kind(&reading, &error, status);
    Failure {
        signature,
        root: root.unwrap_or(signature),
        kind,
        class: kind.class(),
        error: ErrorLine::of(&error),
        count,
        passes: reading.counts.passes().or(Some(reading.listed_passes).filter(|count| *count > 0)),
        test_errors: tests.iter().map(|test| error_of_test(&reading, test)).collect(),
        test_signatures: tests.iter().map(|test| signature_of_test(&reading, test)).collect(),
        tests: tests.into_iter().map(ErrorLine::of).collect(),
        silent,
    }
}

/// The lines that make up the failure.
fn evidence<'a>(reading: &Reading<'a>, error_at: ErrorAt) -> Vec<GradedLine<'a>> {
    let all = || reading.lines.iter().copied();
    let is_stated = reading.has(Grade::Error) || reading.has(Grade::Diagnostic);
    let mut evidence = Vec::new();
    if !is_stated && error_at == ErrorAt::Start && reading.summary.is_none() {
        evidence.extend(all().find(|line| line.grade != Grade::Verdict));
    } else {
        // Beside a stated error, words of trouble are mostly a log that varies.
        let weighs_prose = !is_stated || reading.admits_failure;
        evidence.extend(all().filter(|line| match line.grade {
            Grade::Trouble => weighs_prose,
            grade => grade >= Grade::Detail,
        }));
        if !is_stated && !reading.has(Grade::Trouble) && reading.tests.is_empty() {
            let plain = all().rev().filter(|line| line.grade == Grade::Plain);
            evidence.extend(plain.take(CLOSING_LINES));
        }
    }
    if evidence.is_empty() {
        evidence.extend(reading.lines.last());
    }
    evidence
}

fn signature(evidence: &[GradedLine], counted: Option<u32>) -> Hash {
    let mut scratch = Vec::with_capacity(LINE_BYTES);
    let lines = evidence.iter().map(|line| scrub::line_hash(line.text.trim_start(), &mut scratch));
    let count = counted.map(|count| Hash::of(count.to_le_bytes()));
    Hash::of_set(lines.chain(count).collect())
}

/// The hash of the stated error alone, if that says enough to tell it from others.
fn root(headline: &Headline, evidence: &[GradedLine], reading: &Reading) -> Option<Hash> {
    // A runner's own complaint names what was selected. The exception behind it is the cause.
    let cause = evidence.iter().map(|line| line.text.trim()).find(|line| lines::is_exception(line));
    let error = match cause {
        Some(cause) if !lines::is_exception(&headline.text) && !reading.has_traceback => {
            cause.strip_prefix("E ").unwrap_or(cause).trim_start()
        }
        _ => &headline.text,
    };
    let error = lines::without_reporter(error);
    let error = refusal_of_any_request(error).unwrap_or(error);
    // A bare `AssertionError` is told from others by the line that raised it.
    let source = || evidence.iter().rfind(|line| line.grade == Grade::Detail);
    let error = match error {
        _ if headline.grade == Grade::Detail => return None,
        _ if error.contains(' ') => error,
        _ if reading.has_traceback => source()?.text.trim(),
        _ => return None,
    };
    let hash = scrub::line_hash(error, &mut Vec::new());
    // Unrelated tests fail in the same words: `assert False`.
    let is_assertion = mentions(error, &["assert", "Assert", "expect"]);
    match reading.tests.first() {
        Some(test) if is_assertion => Some(hash.then(test.name)),
        _ => Some(hash),
    }
}

/// `HTTP 429: slow down` out of `cannot list runs: HTTP 429: slow down (https://…)`. A service that
/// refuses the caller, or is down, says the same whatever was asked for.
fn refusal_of_any_request(error: &str) -> Option<&str> {
    let answer = &error[error.find("HTTP ")?..];
    let is_about_caller = ["HTTP 401", "HTTP 403", "HTTP 429", "HTTP 502", "HTTP 503"]
        .iter()
        .any(|status| answer.starts_with(status));
    let without_address = answer.split(" (http").next()?;
    if is_about_caller { Some(without_address) } else { None }
}

/// What to show when no line has the form of an error or a word of trouble.
fn last_resort<'a>(evidence: &[GradedLine<'a>]) -> Option<&'a str> {
    let plain = evidence.iter().find(|line| line.grade == Grade::Plain);
    Some(plain.or(evidence.first())?.text)
}

/// Stands in for a summary: the tests that are named, or else the errors that are stated.
fn count_reported(tests: &[&str], evidence: &[GradedLine]) -> Option<u32> {
    let is_error = |line: &&GradedLine| line.grade >= Grade::Diagnostic && line.text.contains(':');
    let count =
        if tests.is_empty() { evidence.iter().filter(is_error).count() } else { tests.len() };
    u32::try_from(count).ok().filter(|count| *count > 0)
}

/// Compilers' complaints are about the code, whatever names they quote. Other programs often give
/// the cause on a line of its own, so the lines around a short error count too.
fn kind(reading: &Reading, error: &str, status: &str) -> FailureKind {
    if lines::is_about_code(error) {
        return FailureKind::Other;
    }
    let tests_failed = !reading.tests.is_empty() || reading.counts.failed_tests().is_some();
    let mut context = Vec::new();
    if !tests_failed && reading.lines.len() <= CONTEXT_LINES {
        let telling = reading.lines.iter().filter(|line| line.grade != Grade::Noise);
        context.extend(telling.map(|line| line.text));
    }
    FailureKind::of(error, &context, status, tests_failed)
}

fn signature_of_test(reading: &Reading, name: &str) -> Hash {
    let sections = reading.tests.iter().filter(|test| test.name == name);
    let lines = sections.flat_map(|test| reading.lines_about(test)).copied();
    let own: Vec<_> = lines.filter(|line| line.grade >= Grade::Detail).collect();
    signature(&own, None)
}

fn error_of_test(reading: &Reading, name: &str) -> ErrorLine {
    let mut best: Option<Headline> = None;
    for test in reading.tests.iter().filter(|test| test.name == name) {
        let section = reading.lines_about(test);
        let own = section.iter().take_while(|line| !line.text.starts_with("=== RUN")).count();
        let found = headline(&section[..own], reading.has_traceback);
        // A test is often named twice, and the last name in a list is followed by closing remarks.
        if found.as_ref().map(|found| found.grade) > best.as_ref().map(|best| best.grade) {
            best = found;
        }
    }
    ErrorLine::of(&best.map(|best| best.text).unwrap_or_default())
}
