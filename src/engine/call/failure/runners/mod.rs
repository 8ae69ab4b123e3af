//! Reads the lines in which test runners, compilers and linters name and count their failures.
//!
//! A runner is known by what it prints, as `make test` or `npm test` does not say which one runs.

mod counts;
mod pattern;
mod runner;
#[cfg(test)]
mod samples;
mod table;

pub use counts::Counts;
use pattern::first_match;
use runner::Runner;
pub use runner::{Layout, Statement, Totals};
use table::RUNNERS;

use super::excerpt::{LINE_BYTES, lines_of};
use super::wrapper::without_task;
use crate::engine::text::{listed, prefix};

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
        let mut lines: Vec<&str> = lines_of(output)
            .map(|line| without_task(prefix(line, LINE_BYTES)).trim_ascii())
            .collect();
        lines.sort_unstable_by_key(|line| line.bytes().next());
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
