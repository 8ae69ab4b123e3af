//! One row of the table, and how it reads a line.

use super::counts::Counts;
use super::pattern::{first_match, matching, opens_with_text};

/// What is known of one runner. All but its programs are [patterns](super::pattern).
///
/// Its patterns apply to an output in which a line matches `passed`, `summary` or `failed`, or a
/// `failed_test` that opens with fixed text. So the others may be as loose as `{n}) {{*}}`.
pub struct Runner {
    /// The programs that are checks whatever their arguments. A toolchain's or task runner's
    /// subcommand, such as `go test`, is known as one by its name.
    pub programs: &'static [&'static str],
    /// Lines that say that all is well, and count nothing.
    pub passed: &'static [&'static str],
    /// Lines that count. Without a named number, the counts are read from the line's words.
    pub summary: &'static [&'static str],
    /// Lines that say that it failed, and count nothing.
    pub failed: &'static [&'static str],
    /// Lines that name a failed test.
    pub failed_test: &'static [&'static str],
    /// Lines that name a test which passed, where no summary counts those.
    pub passed_test: &'static [&'static str],
    /// Lines that state an error in a form that the general reading does not know.
    pub error: &'static [&'static str],
    /// Lines that tell two failures with one error apart, such as the file that it is in.
    pub detail: &'static [&'static str],
    /// Lines that look like a failed test or an error, and are neither.
    pub noise: &'static [&'static str],
    pub totals: Totals,
    pub layout: Layout,
}

/// How a summary relates to the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Totals {
    Separate,
    Cumulative,
}

/// How a failed test is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    NameThenError,
    ErrorThenName,
}

/// What a line of a runner says.
#[derive(Debug, PartialEq)]
pub enum Statement<'a> {
    Passed,
    PassedTest,
    Summary(Counts, Totals),
    Failed,
    FailedTest(&'a str, Layout),
    Noise,
}

impl Runner {
    /// `lines` are sorted by their first byte.
    pub fn is_known_by(&self, lines: &[&str]) -> bool {
        let named_tests = self.failed_test.iter().filter(|test| opens_with_text(test));
        let mut telling =
            self.passed.iter().chain(self.summary).chain(self.failed).chain(named_tests);
        let is_own = |line| self.read(line).is_some_and(|statement| statement != Statement::Noise);
        telling.any(|pattern| matching(pattern, lines).any(is_own))
    }

    pub fn read<'a>(&self, line: &'a str) -> Option<Statement<'a>> {
        if first_match(self.noise, line).is_some() {
            Some(Statement::Noise)
        } else if first_match(self.passed, line).is_some() {
            Some(Statement::Passed)
        } else if first_match(self.passed_test, line).is_some() {
            Some(Statement::PassedTest)
        } else if let Some(counts) = self.counts(line) {
            Some(Statement::Summary(counts, self.totals))
        } else if first_match(self.failed, line).is_some() {
            Some(Statement::Failed)
        } else {
            let name = first_match(self.failed_test, line)?.text();
            if name.is_empty() { None } else { Some(Statement::FailedTest(name, self.layout)) }
        }
    }

    fn counts(&self, line: &str) -> Option<Counts> {
        let found = first_match(self.summary, line)?;
        let counts = match found.counts {
            // The total says nothing of how the tests went.
            named @ Counts { failed: None, errors: None, passed: None, .. } => {
                named.with_words_of(line)
            }
            named => named,
        };
        if counts == Counts::default() { None } else { Some(counts) }
    }
}
