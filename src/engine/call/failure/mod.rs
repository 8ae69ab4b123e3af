//! Reads a call's output: whether it reports a failure, and which.

mod describe;
mod excerpt;
mod headline;
mod kind;
mod lines;
mod missing;
mod phrases;
mod reading;
mod refusal;
mod runners;
mod scrub;
#[cfg(test)]
mod tests;
mod wrapper;

use describe::describe;
pub use describe::{ErrorAt, Failure};
use excerpt::{HEAD_BYTES, LINE_BYTES, TAIL_BYTES, excerpt, lines_of};
pub use kind::{Class, FailureKind};
use lines::Grade;
pub use missing::lacks_definition;
use reading::Reading;
pub use reading::Suspicion;
pub use refusal::tells_of_trouble;
pub use runners::is_runner;
pub use scrub::names_file;

use super::hash::Hash;
use crate::engine::text::redact::redact;
use crate::engine::text::{listed, suffix, words};

/// Words with which a script's last line says that all is well.
const SUCCESS_WORDS: &[&str] = &[
    "ok", "pass", "passed", "success", "successful", "successfully", "succeeded", "good", "fine",
    "clean",
];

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
        .filter(|line| !line.is_empty() && !lines::is_debug_print(line))
        // A row of curl's progress meter.
        .filter(|line| {
            !(line.starts_with(|c: char| c.is_ascii_digit()) && line.contains("--:--:--"))
        });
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

/// Whether a runner's summary in the output counts no failure.
pub fn shows_pass(output: &str) -> bool {
    Reading::of(&excerpt(output)).has_pass
}

/// Whether a script's output leaves open that it shows a wrong answer.
pub fn is_inconclusive(output: &str) -> bool {
    let closing = output.trim_end().rsplit('\n').next().unwrap_or_default();
    let closing = suffix(closing, LINE_BYTES).to_ascii_lowercase();
    !closing.is_empty()
        && !words(&closing).any(|word| listed(SUCCESS_WORDS, word))
        && closing.trim_end_matches(['.', '!']) != "done"
        && !output.lines().rev().take(2).any(|line| line.starts_with("PASS"))
        && !shows_pass(output)
}
