//! Reads the numbers in a summary line, in the words that most runners share.

use crate::engine::text::listed;

/// A longer line is prose, whatever numbers it has.
const MAX_SUMMARY_BYTES: usize = 200;
const FAIL_WORDS: &[&str] = &["failed", "failing", "fail", "failure", "failures"];
const ERROR_WORDS: &[&str] = &["error", "errors", "exceptions", "issues"];
const PASS_WORDS: &[&str] = &["passed", "passing", "pass"];
const SKIP_WORDS: &[&str] = &["skipped", "skips", "pending"];
const TOTAL_WORDS: &[&str] = &["example", "examples", "completed", "runs"];
/// A summary may also open with a count of these, which is of no use here.
const OTHER_WORDS: &[&str] = &["problem", "problems"];
/// The words that some runners put in front of their number: `Failures: 3`.
const LABELS: &[&str] = &["failed", "failures", "errors", "passed", "skipped"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub failed: Option<u32>,
    /// Errors or failed suites, which stand in where no failed tests are counted.
    pub errors: Option<u32>,
    pub passed: Option<u32>,
    pub skipped: Option<u32>,
    pub total: Option<u32>,
}

fn sum(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.saturating_add(b)),
        _ => a.or(b),
    }
}

impl Counts {
    /// Adds the counts that a line gives in words: "3 failed", "Failures: 3" or "failures=3".
    pub fn with_words_of(mut self, line: &str) -> Self {
        for (_, word, count) in numbered_words(&normalised(line)) {
            let counted = match word {
                _ if listed(FAIL_WORDS, word) => &mut self.failed,
                _ if listed(ERROR_WORDS, word) => &mut self.errors,
                _ if listed(PASS_WORDS, word) => &mut self.passed,
                _ if listed(SKIP_WORDS, word) => &mut self.skipped,
                _ if listed(TOTAL_WORDS, word) => &mut self.total,
                _ => continue,
            };
            *counted = sum(*counted, Some(count));
        }
        // Beside failed tests, errors are the tests that could not run.
        if self.failed.is_some() {
            self.failed = sum(self.failed, self.errors.take());
        }
        self
    }

    /// The counts of a line that opens with one, whichever runner printed it.
    pub fn leading(line: &str) -> Option<Self> {
        let line = line.trim_start_matches(['=', ' ', '✖', '\t']);
        line.split(' ').next()?.parse::<u32>().ok()?;
        let lower = normalised(line);
        let (at, word, _) = *numbered_words(&lower).first()?;
        let known = [FAIL_WORDS, ERROR_WORDS, PASS_WORDS, SKIP_WORDS, TOTAL_WORDS, OTHER_WORDS];
        // Otherwise it is numbered text.
        if at != 0 || !known.iter().any(|words| listed(words, word)) {
            return None;
        }
        let counts = Self::default().with_words_of(line);
        if counts.failures().is_some() || counts.is_pass() { Some(counts) } else { None }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            failed: sum(self.failed, other.failed),
            errors: sum(self.errors, other.errors),
            passed: sum(self.passed, other.passed),
            skipped: sum(self.skipped, other.skipped),
            total: sum(self.total, other.total),
        }
    }

    pub fn failed_tests(self) -> Option<u32> {
        self.failed.filter(|&count| count > 0)
    }

    /// The failed tests, or else the errors, if there are any.
    pub fn failures(self) -> Option<u32> {
        self.failed_tests().or(self.errors.filter(|&count| count > 0))
    }

    /// Whether it says that nothing failed, rather than saying nothing.
    pub fn is_pass(self) -> bool {
        let speaks = self.passed > Some(0) || self.failed.is_some() || self.errors.is_some();
        speaks && self.failures().is_none()
    }

    /// The tests that passed, as counted or as what is left of the total.
    pub fn passes(self) -> Option<u32> {
        let others = sum(self.failures(), self.skipped).unwrap_or(0);
        self.passed.or_else(|| self.total?.checked_sub(others))
    }
}

fn normalised(line: &str) -> String {
    if line.len() > MAX_SUMMARY_BYTES {
        return String::new();
    }
    line.to_ascii_lowercase().replace("previous ", "").replace("expected failures", "expected")
}

/// Each number with the word that it counts, and its place among the line's words.
fn numbered_words(lower: &str) -> Vec<(usize, &str, u32)> {
    let separators = [' ', ',', ';', '(', ')', '|', '\t'];
    let tokens: Vec<&str> = lower.split(separators).filter(|token| !token.is_empty()).collect();
    let token_at = |at: usize| tokens.get(at).copied().unwrap_or_default();
    let numbered = |at: usize| {
        let next = token_at(at + 1);
        let (word, number) = match tokens[at].split_once([':', '=']) {
            Some((label, "")) if listed(LABELS, label) => (label, next),
            Some((label, number)) => (label, number),
            // In "4 tests, 1 failure" the 4 is the total.
            None if listed(&["test", "tests"], next) && token_at(at + 2).parse::<u32>().is_ok() => {
                ("runs", tokens[at])
            }
            None if listed(&["test", "tests"], next) => (token_at(at + 2), tokens[at]),
            // In "failures: 1, errors: 2" the 1 does not count errors.
            None if next.ends_with(':') => return None,
            None => (next, tokens[at]),
        };
        let number = number.trim_end_matches('.').parse().ok()?;
        Some((at, word.trim_end_matches(['.', ':']), number))
    };
    (0..tokens.len()).filter_map(numbered).collect()
}
