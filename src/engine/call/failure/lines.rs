//! Grades each line of output by how surely it states a failure.

use super::scrub::names_file;
use crate::engine::text::{Lexicon, listed, mentions, opens_with, prefix};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// Debug prints, warnings, stack frames and passing tests.
    Noise,
    Plain,
    /// Words that [`grade_prose`] has yet to read. Only a failure needs it to.
    Prose,
    /// A compared value: part of a failure, but no sign of one.
    Detail,
    /// Prose with a word of trouble in it.
    Trouble,
    /// A failure that says nothing of its cause: `make: *** [test] Error 1`.
    Verdict,
    /// A located message from a compiler, linter or test.
    Diagnostic,
    /// An error in the form in which programs report their own.
    Error,
}

const NOISE_OPENINGS: &Lexicon = &Lexicon::new(&[
    "at ", "File \"", "=== RUN", "=== PAUSE", "=== CONT", "--- PASS", "--- SKIP", "PASS", "ok ",
    "✓", "✔", "✅", "warning", "Warning", "WARN", "[WARN", "npm warn", "npm WARN", "note:",
    "help:", "hint:", "Traceback (most", "During handling", "The above exception", "INFO", "[INFO",
    "goroutine ", "Error Trace", "- Expected", "+ Received", ">>>",
    "ERROR: pip's dependency resolver",
]);
const PASSING_ENDINGS: [&str; 3] = [" ok", " PASSED", " passed"];
const VERDICT_OPENINGS: &Lexicon = &Lexicon::new(&[
    "FAIL\t", "FAIL ", "× ", "✕ ", "[ERROR] Tests run", "[xUnit", "make: ***", "make[",
    "npm ERR! code", "npm error code", "BUILD FAIL", "Build FAILED", "FAILURE: Build",
    "[INFO] BUILD FAIL", "ELIFECYCLE", "error Command failed", "error: script ",
    "error: test failed", "error: could not compile", "error: aborting", "collect2:",
    "ninja: build stopped", "Command failed", "Some tests failed",
]);
const ERROR_OPENINGS: &Lexicon = &Lexicon::new(&[
    "error:", "error[", "error TS", "Error:", "Error [", "ERROR:", "ERROR ", "[ERROR]", "fatal:",
    "Fatal error", "FATAL", "panic:", "FAILED", "FAIL:", "E: ", "npm ERR! ", "npm error ",
    "Exception in thread", "Segmentation fault", "CONFLICT (", "Uncaught ", "Assertion failed",
    "PHP Fatal", "✗", "✘", "❌",
]);
const ERROR_PHRASES: &Lexicon = &Lexicon::new(&[
    ": error:", ": error ", ": fatal error", "- error TS", "command not found", "panicked at",
    ": syntax error", "undefined reference", "Segmentation fault", "  error  ",
    "while loading conftest",
]);
const DETAIL_OPENINGS: &Lexicon = &Lexicon::new(&[
    "E  ", "expected", "Expected", "Received", "received", "actual", "Actual", "got", "Got",
    "want", "left:", "right:", "assert", "Assert", "but was", "symbol:", "--> ",
]);
const TROUBLE_WORDS: &Lexicon = &Lexicon::new(&[
    "error", "errors", "failed", "fail", "fails", "failure", "exception", "cannot", "unable",
    "denied", "invalid", "unexpected", "unexpectedly", "mismatch", "refused", "incorrect",
    "incorrectly", "wrong", "missing", "unknown", "unrecognized", "timeout", "bug", "unauthorized",
    "forbidden", "expired", "rejected",
]);
const TROUBLE_PHRASES: &Lexicon = &Lexicon::new(&[
    "not found", "no such", "could not", "couldn't", "can't", "timed out", "not exist",
    "no module", "bad credentials", "bad gateway", "are ignored by", "not mergeable",
    "illegal option",
]);
/// A run of Base64 this long is encoded data. Keys are wrapped at 64 or 70 characters.
const ENCODED_BYTES: usize = 40;
/// Words that turn a word of trouble into good news.
const DENIALS: &[&str] = &["no", "0", "without", "expected", "correctly", "zero"];

pub fn grade(line: &str) -> Grade {
    let line = line.trim_ascii_start();
    if is_debug_print(line)
        || (line.starts_with("npm") && line.contains("complete log of this run"))
    {
        Grade::Noise
    } else if line == "FAIL"
        || line == "[ERROR]"
        || VERDICT_OPENINGS.opens(line)
        || line.ends_with("task failed")
        || line.ends_with("Some tests failed.")
    {
        Grade::Verdict
    } else if NOISE_OPENINGS.opens(line)
        || PASSING_ENDINGS.iter().any(|ending| line.ends_with(ending))
    {
        Grade::Noise
    } else if ERROR_OPENINGS.opens(line) || is_exception(line) {
        Grade::Error
    } else if DETAIL_OPENINGS.opens(line) || (line.starts_with("| ") && line.contains("^ ")) {
        Grade::Detail
    } else if first_break(line).is_none() {
        Grade::Plain
    } else if ERROR_PHRASES.occurs_in(line) {
        unless_warning(line, Grade::Error)
    } else if is_diagnostic(line) {
        unless_warning(line, Grade::Diagnostic)
    } else {
        Grade::Prose
    }
}

/// The grade of a line of [`Grade::Prose`], given in lower case.
pub fn grade_prose(lower: &str) -> Grade {
    if is_warning(lower) {
        Grade::Noise
    } else if tells_of_trouble(lower) {
        Grade::Trouble
    } else if lower.contains("expected ") && mentions(lower, &[", got ", " but got "]) {
        Grade::Detail
    } else {
        Grade::Plain
    }
}

fn unless_warning(line: &str, grade: Grade) -> Grade {
    if is_warning(&line.to_ascii_lowercase()) { Grade::Noise } else { grade }
}

fn is_warning(lower: &str) -> bool {
    lower.contains("warning") && !lower.contains("error")
}

pub fn is_debug_print(line: &str) -> bool {
    let opening = prefix(line, 48);
    let starts = |at: usize, word: &[u8]| {
        opening
            .as_bytes()
            .get(at..at + word.len())
            .is_some_and(|found| found.eq_ignore_ascii_case(word))
    };
    let mut candidates = memchr::memchr2_iter(b'd', b'D', opening.as_bytes());
    let Some(at) = candidates.find(|&at| starts(at, b"debug") || starts(at, b"dbg")) else {
        return false;
    };
    let (before, after) =
        (&opening[..at], opening[at..].trim_start_matches(|c: char| c.is_ascii_alphabetic()));
    let leads = before.chars().all(|c| !c.is_alphabetic())
        || before.ends_with(": ") && names_file(before.split(':').next().unwrap_or_default());
    leads && !after.starts_with(['.', '_', '/'])
}

/// `KeyError: 'a'`, `java.io.IOException`, also behind pytest's `E`.
pub fn is_exception(line: &str) -> bool {
    let line = line.trim_ascii_start();
    let line = line
        .strip_prefix("E ")
        .or(line.strip_prefix("Caused by:"))
        .unwrap_or(line)
        .trim_start_matches([' ', '[']);
    let name_end = line
        .find(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_')
        .unwrap_or(line.len());
    let (name, rest) = line.split_at(name_end);
    (name.ends_with("Error") || name.ends_with("Exception"))
        && (rest.is_empty() || rest.starts_with(':') || rest.starts_with(" ["))
}

/// Whether the line may be part of a key's body, whose first line an output filter cut off. The
/// last line of a body is short, so it is known by `follows_key`.
pub fn is_key_material(line: &str, follows_key: bool) -> bool {
    let line = line.trim_ascii_start();
    let has = |wanted: fn(&u8) -> bool| line.as_bytes().iter().any(wanted);
    let is_base64 = || line.bytes().all(|b| b.is_ascii_alphanumeric() || b"+/=".contains(&b));
    if follows_key {
        return is_base64();
    }
    line.len() >= ENCODED_BYTES
        && is_base64()
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_digit)
}

/// An error without what says who reported it: `FAILED a.py::b - `, `/usr/bin/`, `Caused by: `.
pub fn without_reporter(error: &str) -> &str {
    let error = match error.split_once(" - ") {
        Some((test, message)) if opens_with(test, &["FAILED ", "ERROR "]) => message,
        _ => error.trim_start_matches("Caused by: ").trim_start_matches("Uncaught "),
    };
    match error.split_once(": ") {
        Some((program, message)) if program.contains("bin/") && !program.contains(' ') => message,
        _ => error,
    }
}

/// `cart.go:12:3: message`.
fn is_diagnostic(line: &str) -> bool {
    let Some((file, rest)) =
        first_break(line).and_then(|at| Some((&line[..at], line[at..].strip_prefix(':')?)))
    else {
        return false;
    };
    let position = rest.bytes().take_while(|b| b.is_ascii_digit() || *b == b':').count();
    let message = rest[position..]
        .strip_prefix(' ')
        .filter(|_| position > 1 && rest[..position].ends_with(':'));
    message.is_some_and(|message| names_file(file) && !opens_with(message, &["in ", "note"]))
}

fn first_break(line: &str) -> Option<usize> {
    line.bytes().position(|b| b == b':' || b == b' ')
}

/// Whether a compiler or linter is pointing at source code.
pub fn is_about_code(error: &str) -> bool {
    error.starts_with("error[E")
        || mentions(error, &["error TS", "error CS", ".java:["])
        || is_diagnostic(error)
}

fn tells_of_trouble(lower: &str) -> bool {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let words = || lower.split(|c| !in_word(c)).filter(|word| !word.is_empty());
    let is_trouble = |(previous, word): (&str, &str)| {
        let named_error = word.ends_with("error") && !word.contains('_');
        (named_error || TROUBLE_WORDS.has(word)) && !listed(DENIALS, previous)
    };
    std::iter::once("").chain(words()).zip(words()).any(is_trouble)
        || TROUBLE_PHRASES.occurs_in(lower)
        || (lower.ends_with(": false") && admits_failure(lower))
}

/// Whether a line has the form of one that [`admits_failure`], which is quick to tell.
pub fn may_admit_failure(line: &str) -> bool {
    line.contains(':') || line.trim_end_matches(['!', '.']).ends_with(['d', 'D'])
}

/// Whether a script's line of [`Grade::Trouble`] reports its own failure: "Failed with error: …".
pub fn admits_failure(lower: &str) -> bool {
    let Some((label, value)) = lower.split_once(": ") else {
        return lower.trim_end_matches(['!', '.']).ends_with("failed");
    };
    let has =
        |text: &str, list: &[&str]| crate::engine::text::words(text).any(|word| listed(list, word));
    if listed(&["false", "no"], value.trim())
        && has(label, &["pass", "passed", "success", "ok", "correct", "match", "matches"])
    {
        return true;
    }
    let excused = has(lower, &["expected", "correctly", "caught", "successfully", "passed"])
        || has(label, &["no"])
        || listed(&["0", "none", "false", "[]"], value.trim());
    !excused
        && (has(label, &["error", "failed", "exception"])
            || is_exception_name(value)
            || opens_with(value, &["fail"]))
}

fn is_exception_name(lower: &str) -> bool {
    lower.split_once(": ").is_some_and(|(name, _)| !name.contains(' ') && name.ends_with("error"))
}
