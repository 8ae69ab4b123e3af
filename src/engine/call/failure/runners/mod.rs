//! Reads the lines in which test runners, compilers and linters name and count their failures.
//!
//! A runner is known by what it prints, as `make test` or `npm test` does not say which one runs.

mod counts;
mod pattern;
#[cfg(test)]
mod samples;
mod table;

pub use counts::Counts;
use pattern::{first_match, matching, opens_with_text};
use table::RUNNERS;

use super::wrapper::without_task;
use super::{LINE_BYTES, lines_of};
use crate::engine::text::{listed, prefix};

/// What is known of one runner. All but its programs are [patterns](pattern).
///
/// Its patterns apply to an output in which a line matches `passed`, `summary` or `failed`, or a
/// `failed_test` that opens with fixed text. So the others may be as loose as `{n}) {{*}}`.
struct Runner {
    /// The programs that are checks whatever their arguments. A toolchain's or task runner's
    /// subcommand, such as `go test`, is known as one by its name.
    programs: &'static [&'static str],
    /// Lines that say that all is well, and count nothing.
    passed: &'static [&'static str],
    /// Lines that count. Without a named number, the counts are read from the line's words.
    summary: &'static [&'static str],
    /// Lines that say that it failed, and count nothing.
    failed: &'static [&'static str],
    /// Lines that name a failed test.
    failed_test: &'static [&'static str],
    /// Lines that name a test which passed, where no summary counts those.
    passed_test: &'static [&'static str],
    /// Lines that state an error in a form that the general reading does not know.
    error: &'static [&'static str],
    /// Lines that tell two failures with one error apart, such as the file that it is in.
    detail: &'static [&'static str],
    /// Lines that look like a failed test or an error, and are neither.
    noise: &'static [&'static str],
    totals: Totals,
    layout: Layout,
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

/// Whether the program is a test runner, a compiler or a linter.
pub fn is_runner(program: &str) -> bool {
    listed(table::OTHER_PROGRAMS, program)
        || RUNNERS.iter().any(|runner| listed(runner.programs, program))
}

/// The rows of the table that an output comes from, in the table's order.
#[derive(Default)]
pub struct Runners(Vec<&'static Runner>);

impl Runners {
    pub fn of(output: &str) -> Self {
        let lines: Vec<&str> = lines_of(output)
            .map(|line| without_task(prefix(line, LINE_BYTES)).trim_ascii())
            .collect();
        Self(RUNNERS.iter().filter(|runner| runner.is_known_by(&lines)).collect())
    }

    /// What the line says, as one of these runners means it or else as any runner would.
    pub fn read<'a>(&self, line: &'a str) -> Option<Statement<'a>> {
        let line = line.trim_ascii();
        let own = self.0.iter().find_map(|runner| runner.read(line));
        own.or_else(|| Some(Statement::Summary(Counts::leading(line)?, Totals::Separate)))
    }

    /// The error that the line states in the form of one of these runners.
    pub fn error<'a>(&self, line: &'a str) -> Option<&'a str> {
        let line = line.trim_ascii();
        self.0.iter().find_map(|runner| Some(first_match(runner.error, line)?.text()))
    }

    pub fn is_detail(&self, line: &str) -> bool {
        self.0.iter().any(|runner| first_match(runner.detail, line.trim_ascii()).is_some())
    }
}

impl Runner {
    fn is_known_by(&self, lines: &[&str]) -> bool {
        let named_tests = self.failed_test.iter().filter(|test| opens_with_text(test));
        let mut telling =
            self.passed.iter().chain(self.summary).chain(self.failed).chain(named_tests);
        let is_own = |line| self.read(line).is_some_and(|statement| statement != Statement::Noise);
        telling.any(|pattern| matching(pattern, lines).any(is_own))
    }

    fn read<'a>(&self, line: &'a str) -> Option<Statement<'a>> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<Statement<'_>> {
        Runners::of(line).read(line)
    }

    /// The failed tests, the errors and the passes.
    type Counted = (Option<u32>, Option<u32>, Option<u32>);

    fn counted(line: &str) -> Option<Counted> {
        let Statement::Summary(counts, _) = read(line)? else { return None };
        Some((counts.failed, counts.errors, counts.passes()))
    }

    #[test]
    fn summaries_are_counted() {
        for (line, failed, errors, passes) in [
            ("==== 2 failed, 11 passed, 1 error in 0.4s ====", Some(3), None, Some(11)),
            ("FAILED (failures=1, errors=2, expected failures=4)", Some(3), None, None),
            ("test result: FAILED. 8 passed; 2 failed; 0 ignored", Some(2), None, Some(8)),
            ("error: could not compile `x` (lib) due to 4 previous errors", None, Some(4), None),
            ("Tests:       1 failed, 5 passed, 6 total", Some(1), None, Some(5)),
            ("Test Suites: 1 failed, 4 passed, 5 total", None, Some(1), None),
            ("      Tests  3 failed | 9 passed (12)", Some(3), None, Some(9)),
            ("Found 7 errors in 2 files.", None, Some(7), None),
            ("✖ 5 problems (4 errors, 1 warning)", None, Some(4), None),
            ("[ERROR] Tests run: 9, Failures: 1, Errors: 2, Skipped: 1", Some(3), None, Some(5)),
            ("12 tests completed, 2 failed", Some(2), None, Some(10)),
            ("6 examples, 1 failure", Some(1), None, Some(5)),
            ("Failed!  - Failed:     2, Passed:     8, Skipped:     0", Some(2), None, Some(8)),
            ("2 errors generated.", None, Some(2), None),
            ("Tests run: 9, Failures: 0, Errors: 0", Some(0), None, Some(9)),
            ("12 passed in 0.1s", None, None, Some(12)),
            (
                "Executed 3 tests, with 2 failures (0 unexpected) in 0.1 seconds",
                Some(2),
                None,
                Some(1),
            ),
        ] {
            assert_eq!(counted(line), Some((failed, errors, passes)), "{line}");
        }
    }

    #[test]
    fn other_lines_with_numbers_and_marks_say_nothing() {
        for line in [
            "3 requests, of which 1 failed", "12:30 worker 1 failed", "1) Install the tools:",
            "● Console", "● nginx.service - A web server", "! Pull request #4 was already merged",
            "not ok 4 - rounds # TODO not yet", "●  (SSG)  prerendered as static HTML",
        ] {
            assert_eq!(read(line), None, "{line}");
        }
    }

    #[test]
    fn failing_tests_are_named() {
        for (line, name) in [
            ("FAILED tests/test_a.py::test_b - KeyError", "tests/test_a.py::test_b"),
            ("FAIL: test_b (a.Tests.test_b)", "test_b (a.Tests.test_b)"),
            ("test cart::total ... FAILED", "cart::total"),
            ("    --- FAIL: TestA/sub (0.00s)", "TestA/sub"),
            ("  ● cart › totals", "cart › totals"),
            (" FAIL  a.test.ts > cart > totals", "a.test.ts > cart > totals"),
            (
                "[ERROR] shop.CartTest.total -- Time elapsed: 0.1 s <<< FAILURE!",
                "shop.CartTest.total",
            ),
            ("CartTest > total() FAILED", "CartTest > total()"),
            ("rspec ./spec/cart_spec.rb:4 # Cart totals", "Cart totals"),
            ("  Failed Shop.CartTests.Total [12 ms]", "Shop.CartTests.Total"),
            ("Test Case 'CartTests.testTotal' failed (0.1 seconds)", "CartTests.testTotal"),
        ] {
            let read = Runners::of(&format!("{line}\n> Task :test FAILED")).read(line);
            assert_eq!(read, Some(Statement::FailedTest(name, Layout::NameThenError)));
        }
    }
}
