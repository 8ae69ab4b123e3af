//! Reads the lines in which test runners and compilers name and count their failures.

use crate::text::{Lexicon, listed, opens_with};

/// What a summary line says.
#[derive(Debug, PartialEq, Eq)]
pub enum Tally {
    Failed(u32),
    /// A count that a finer one in the same output overrides: suites beside tests, errors beside failures.
    Coarse(u32),
    Passed,
}

/// How summary lines start, when not with their first number.
const SUMMARY_OPENINGS: &Lexicon = &Lexicon::new(&[
    "Tests:", "Tests ", "Test Suites:", "Test Files ", "test result:", "FAILED (", "Found ",
    "Failed!", "Passed!", "Summary ", "error: could not compile", "error: aborting",
    "Finished in ", "tests finished", "Results:",
]);
const PASS_OPENINGS: &Lexicon = &Lexicon::new(&[
    "ok  \t", "ok \t", "BUILD SUCCESS", "Build succeeded", "All checks passed",
    "Success: no issues", "OK (",
]);
const FAIL_WORDS: &[&str] = &["failed", "failing", "fail", "failure", "failures"];
const ERROR_WORDS: &[&str] = &["error", "errors", "exceptions", "issues"];
const PASS_WORDS: &[&str] = &["passed", "passing", "pass", "examples", "example"];

/// Test runners, compilers and linters.
const PROGRAMS: &Lexicon = &Lexicon::new(&[
    "pytest", "py.test", "unittest", "nose2", "tox", "nox", "jest", "vitest", "mocha", "ava",
    "karma", "playwright", "cypress", "rspec", "phpunit", "pest", "bats", "ctest", "tsc",
    "vue-tsc", "eslint", "biome", "oxlint", "stylelint", "prettier", "ruff", "flake8", "pylint",
    "mypy", "pyright", "ty", "rubocop", "golangci-lint", "staticcheck", "shellcheck", "gotestsum",
    "gcc", "g++", "cc", "c++", "clang", "clang++", "javac", "kotlinc", "rustc", "ninja", "msbuild",
    "xcodebuild", "sphinx-build", "py_compile", "compileall", "phpstan",
]);

/// Whether the program is a test runner, a compiler or a linter.
pub fn is_runner(program: &str) -> bool {
    listed(PROGRAMS, program)
}

pub fn tally(line: &str) -> Option<Tally> {
    let line = line.trim_start_matches(['=', ' ', '✖', '\t']);
    let line = ["[ERROR] ", "[INFO] ", "[WARNING] "]
        .iter()
        .find_map(|tag| line.strip_prefix(tag))
        .unwrap_or(line);
    if line == "OK" || opens_with(line, PASS_OPENINGS) || line.ends_with(" 0 remaining).") {
        return Some(Tally::Passed);
    }
    // Maven repeats its summary for every class, with the time taken.
    if line.len() > 200
        || !(line.starts_with(|c: char| c.is_ascii_digit()) || opens_with(line, SUMMARY_OPENINGS))
        || line.contains("Time elapsed")
    {
        return None;
    }
    let lower =
        line.to_ascii_lowercase().replace("previous ", "").replace("expected failures", "expected");
    let tokens: Vec<&str> = lower
        .split([' ', ',', ';', '(', ')', '|', '\t'])
        .filter(|token| !token.is_empty())
        .collect();
    let number = |token: &str| token.parse::<u32>().ok();
    let (mut failed, mut errors, mut passed) = (None, None, false);
    for (at, token) in tokens.iter().enumerate() {
        // Either "3 failed", or "Failures: 3" and "failures=3".
        let next = tokens.get(at + 1).copied().unwrap_or_default();
        let (word, count) = match token.split_once([':', '=']) {
            Some((word, ""))
                if number(next).is_some()
                    && listed(&["failed", "failures", "errors", "passed"], word) =>
            {
                (word, number(next))
            }
            Some((word, value)) if !value.is_empty() => (word, number(value)),
            _ if listed(&["test", "tests"], next) => {
                (tokens.get(at + 2).copied().unwrap_or_default(), number(token))
            }
            _ => (next, number(token).filter(|_| !next.ends_with(':'))),
        };
        let (word, Some(count)) = (word.trim_end_matches(['.', ':']), count) else { continue };
        // A line that starts with a number must be a tally from its first word on, not numbered text.
        if at == 0
            && ![
                FAIL_WORDS,
                ERROR_WORDS,
                PASS_WORDS,
                &["completed", "problem", "problems", "runs", "skipped"],
            ]
            .iter()
            .any(|list| listed(*list, word))
        {
            return None;
        }
        if listed(FAIL_WORDS, word) {
            failed = Some(failed.unwrap_or(0_u32).saturating_add(count));
        } else if listed(ERROR_WORDS, word) {
            errors = Some(errors.unwrap_or(0_u32).saturating_add(count));
        }
        passed |= listed(PASS_WORDS, word) && count > 0;
    }
    if line.starts_with(|c: char| c.is_ascii_digit()) && number(tokens[0]).is_none() {
        return None;
    }
    match failed.unwrap_or(0).saturating_add(errors.unwrap_or(0)) {
        0 => (passed || failed.is_some() || errors.is_some()).then_some(Tally::Passed),
        total if failed.is_none() || opens_with(line, &["Test Suites:", "Test Files "]) => {
            Some(Tally::Coarse(total))
        }
        total => Some(Tally::Failed(total)),
    }
}

/// The number of passing tests in a summary line.
pub fn passes(line: &str) -> Option<u32> {
    line[..line.find(" pass")?].rsplit([' ', '=']).next()?.parse().ok()
}

/// The test that this line reports as failed.
pub fn failed_test(line: &str) -> Option<&str> {
    let line = line.trim_ascii();
    let until = |text, stop| str::split(text, stop).next();
    let after = |opening| line.strip_prefix(opening);
    let name = match line.as_bytes().first()? {
        b'-' => after("--- FAIL: ")
            .and_then(|go| until(go, " "))
            .or_else(|| after("---- ")?.strip_suffix(" stdout ----")),
        b'F' | b'E' => None
            .or_else(|| {
                after("FAILED ")
                    .or(after("ERROR "))
                    .filter(|pytest| pytest.contains("::") || pytest.contains(".py"))
                    .and_then(|pytest| until(pytest, " - "))
            })
            .or_else(|| {
                after("FAIL: ")
                    .or(after("ERROR: "))
                    .filter(|unittest| unittest.starts_with("test"))
                    .and_then(|unittest| until(unittest, " ["))
            })
            .or_else(|| after("FAIL ").filter(|vitest| vitest.contains(" > ")))
            .or_else(|| {
                after("Failed ")
                    .filter(|dotnet| dotnet.ends_with("s]"))
                    .and_then(|dotnet| until(dotnet, " ["))
            }),
        b't' => after("test ").and_then(|cargo| cargo.strip_suffix(" ... FAILED")),
        b'r' => {
            after("rspec ./").map(|rspec| rspec.split_once(" # ").map_or(rspec, |(_, name)| name))
        }
        b'(' => after("(fail) ").and_then(|bun| until(bun, " [")),
        b'n' => after("not ok ").and_then(|tap| Some(tap.split_once(" - ")?.1)),
        b'[' => after("[ERROR] ")
            .filter(|maven| maven.ends_with("<<< FAILURE!") || maven.ends_with("<<< ERROR!"))
            .filter(|maven| !maven.starts_with("Tests run"))
            .and_then(|maven| until(maven, " ")),
        _ => after("● ").filter(|jest| {
            !opens_with(jest, &["Console", "Validation", "Deprecation"])
                && !jest.contains(".service")
        }),
    };
    let gradle = || {
        line.strip_suffix(" FAILED").filter(|name| name.contains(" > ") && !name.starts_with('>'))
    };
    name.or_else(gradle).map(str::trim).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_are_counted() {
        for (line, expected) in [
            ("==== 2 failed, 11 passed, 1 error in 0.4s ====", Some(Tally::Failed(3))),
            ("FAILED (failures=1, errors=2, expected failures=4)", Some(Tally::Failed(3))),
            ("test result: FAILED. 8 passed; 2 failed; 0 ignored", Some(Tally::Failed(2))),
            ("error: could not compile `x` (lib) due to 4 previous errors", Some(Tally::Coarse(4))),
            ("Tests:       1 failed, 5 passed, 6 total", Some(Tally::Failed(1))),
            ("Test Suites: 1 failed, 1 total", Some(Tally::Coarse(1))),
            ("      Tests  3 failed | 9 passed (12)", Some(Tally::Failed(3))),
            ("Found 7 errors in 2 files.", Some(Tally::Coarse(7))),
            ("✖ 5 problems (4 errors, 1 warning)", Some(Tally::Coarse(4))),
            ("[ERROR] Tests run: 9, Failures: 1, Errors: 2, Skipped: 0", Some(Tally::Failed(3))),
            ("12 tests completed, 2 failed", Some(Tally::Failed(2))),
            ("6 examples, 1 failure", Some(Tally::Failed(1))),
            ("Failed!  - Failed:     2, Passed:     8, Skipped:     0", Some(Tally::Failed(2))),
            ("2 errors generated.", Some(Tally::Coarse(2))),
            ("Tests run: 9, Failures: 0, Errors: 0", Some(Tally::Passed)),
            ("12 passed in 0.1s", Some(Tally::Passed)),
            ("3 requests, of which 1 failed", None),
            ("12:30 worker 1 failed", None),
        ] {
            assert_eq!(tally(line), expected, "{line}");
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
        ] {
            assert_eq!(failed_test(line), Some(name));
        }
    }
}
