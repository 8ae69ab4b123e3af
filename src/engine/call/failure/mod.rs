//! Reads a call's output: whether it reports a failure, and which.

mod class;
mod describe;
mod headline;
mod lines;
mod missing;
mod reading;
mod refusal;
mod runners;
mod scrub;
#[cfg(test)]
mod tests;
mod wrapper;

use serde::{Deserialize, Serialize};

pub use class::Class;
use describe::describe;
use lines::Grade;
pub use missing::lacks_definition;
use reading::Reading;
pub use runners::is_runner;

use super::{Hash, Label};
use crate::engine::text::redact::redact;
use crate::engine::text::{plain, prefix, suffix};

/// Output is read from its two ends, where runners and compilers put their errors and totals.
const HEAD_BYTES: usize = 8 * 1024;
const TAIL_BYTES: usize = 16 * 1024;
const LINE_BYTES: usize = 600;
const ERROR_WIDTH: usize = 160;
/// Words with which a script's last line says that all is well.
const SUCCESS_WORDS: &[&str] = &[
    "ok", "pass", "passed", "success", "successful", "successfully", "succeeded", "good", "fine",
    "clean",
];

pub type ErrorLine = Label<ERROR_WIDTH>;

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
    pub class: Class,
    /// How many tests or errors the runner counted.
    pub count: Option<u32>,
    /// How many tests passed beside them.
    pub passes: Option<u32>,
    pub tests: Vec<ErrorLine>,
    /// For each of `tests`, its own error. Empty where the output does not give it.
    pub test_errors: Vec<Label>,
    /// It printed nothing at all.
    pub silent: bool,
}

/// How much a call that exited 0 must say before it counts as failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspicion {
    /// Its status is its own, so only a runner's summary overrules it.
    Summary,
    /// Its status is hidden by a pipe or `||`, so any error does.
    Errors,
    /// A script, which may report trouble in its own words.
    Words,
}

/// Where to look when no line has the form of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorAt {
    /// A tool leads with its complaint.
    Start,
    /// A command ends on it.
    End,
}

impl Failure {
    /// The failure of a call that is known to have failed. `status` stands in for no output.
    pub fn stated(output: &str, status: &str, error_at: ErrorAt) -> Self {
        // A line that is picked out loses the lines around it, which may be what marks a secret.
        let excerpt = excerpt(output);
        describe(Reading::of(&redact(&excerpt)), status, error_at)
    }

    /// The failure, if any, that a call reports although it exited 0.
    pub fn hidden(output: &str, suspicion: Suspicion) -> Option<Self> {
        if Reading::of(&excerpt(output)).reports_failure(suspicion) {
            Some(Self::stated(output, "", ErrorAt::End))
        } else {
            None
        }
    }

    /// Whether it is a test run's verdict, or a compiler's or a linter's on a place in the code.
    pub fn is_verdict(&self) -> bool {
        self.passes.is_some() || !self.tests.is_empty() || lines::is_about_code(&self.error)
    }

    /// Whether it only says that the thing asked for is not there, as it would of any other.
    pub fn is_absence(&self) -> bool {
        self.class == Class::DeadEnd
            && self.count <= Some(1)
            && missing::lacks_resource(&self.error)
    }

    /// The refusal, if any, in a service's answer: an error body or an error status.
    pub fn refused(answer: &str) -> Option<Self> {
        Some(Self::stated(&refusal::stated_in(answer)?, "", ErrorAt::Start))
    }
}

/// The signature of the failure in a CI log, if that gives a cause and not only a verdict.
pub fn in_ci_log(log: &str) -> Option<Hash> {
    let said = lines_of(&excerpt(log)).map(wrapper::without_job).collect::<Vec<_>>().join("\n");
    let mut reading = Reading::of(&said);
    reading.demote_relays();
    let states_cause = reading.has(Grade::Error) || reading.has(Grade::Diagnostic);
    if !states_cause && reading.tests.is_empty() {
        return None;
    }
    Some(describe(reading, "", ErrorAt::End).signature)
}

/// A hash of a successful call's output that ids and times do not disturb.
pub fn result_hash(output: &str) -> Hash {
    let text = excerpt(output);
    let mut scratch = Vec::with_capacity(LINE_BYTES);
    let lines = lines_of(&text)
        .map(str::trim_ascii)
        .filter(|line| !line.is_empty() && !lines::is_debug_print(line));
    let shown = lines.fold(Hash::default(), |hash, line| {
        // A job that counts the time that it has run is alive.
        if line.trim_end_matches([']', ')']).ends_with(" elapsed") {
            hash.then(line)
        } else {
            hash.and(scrub::line_hash(line, &mut scratch))
        }
    });
    // The middle of a long output was not scrubbed, but it still tells two results apart.
    shown.then(
        output
            .as_bytes()
            .get(HEAD_BYTES..output.len().saturating_sub(TAIL_BYTES))
            .unwrap_or_default(),
    )
}

/// A file tool's complaint, without the file's own text that it goes on to quote.
pub fn opening(output: &str) -> &str {
    let mut lines = output.split_inclusive('\n');
    let announcements: usize = lines
        .by_ref()
        .take_while(|line| line.trim_end().ends_with(':') || line.trim().is_empty())
        .map(str::len)
        .sum();
    let complaint = output[announcements..].lines().next().unwrap_or_default();
    let open_quote = complaint.rfind('`').filter(|_| complaint.matches('`').count() % 2 == 1);
    &output[..announcements + open_quote.unwrap_or(complaint.len())]
}

/// Whether a script's output leaves open that it shows a wrong answer.
pub fn is_inconclusive(output: &str) -> bool {
    let closing = output.trim_end().rsplit('\n').next().unwrap_or_default();
    let closing = suffix(closing, LINE_BYTES).to_ascii_lowercase();
    !closing.is_empty()
        && !crate::engine::text::words(&closing)
            .any(|word| crate::engine::text::listed(SUCCESS_WORDS, word))
        && closing.trim_end_matches(['.', '!']) != "done"
        && !output.lines().rev().take(2).any(|line| line.starts_with("PASS"))
        && !Reading::of(&excerpt(output)).has_pass
}

/// As `str::lines`, at a fraction of its cost for each line.
fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes())
        .chain([text.len()])
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

fn excerpt(output: &str) -> std::borrow::Cow<'_, str> {
    // Other control characters do no harm here, and are dropped from whatever is shown.
    let plain = |text| {
        if memchr::memchr2(0x1b, b'\r', str::as_bytes(text)).is_some() {
            plain(text)
        } else {
            text.into()
        }
    };
    if output.len() <= HEAD_BYTES + TAIL_BYTES {
        return plain(output);
    }
    let (head, tail) = (prefix(output, HEAD_BYTES), suffix(output, TAIL_BYTES));
    let head = head.rsplit_once('\n').map_or(head, |(whole, _)| whole);
    let tail = tail.split_once('\n').map_or(tail, |(_, whole)| whole);
    format!("{}\n{}", plain(head), plain(tail)).into()
}
