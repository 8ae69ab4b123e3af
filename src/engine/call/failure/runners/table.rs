//! One row for each runner. The comment on a row names its samples in `fixtures/runners`.

use super::runner::{Layout, Runner, Totals};

/// Checks whose output is left to the general reading.
pub const OTHER_PROGRAMS: &[&str] = &[
    "tox", "nox", "cypress", "pest", "stylelint", "ty", "rubocop", "staticcheck", "javac",
    "kotlinc", "ninja", "sphinx-build", "py_compile", "compileall", "phpstan",
];

const BLANK: Runner = Runner {
    programs: &[],
    passed: &[],
    summary: &[],
    failed: &[],
    failed_test: &[],
    passed_test: &[],
    error: &[],
    detail: &[],
    noise: &[],
    totals: Totals::Separate,
    layout: Layout::NameThenError,
};

/// Where two rows read one line, the first has it. A line that opens with a count, such as pytest's
/// `2 failed, 1 passed`, needs no pattern.
pub const RUNNERS: &[Runner] = &[
    // pytest
    Runner {
        programs: &["pytest", "py.test"],
        failed: &["FAIL Required test coverage *"],
        failed_test: &[
            "FAILED {{*.py*}} - *", "FAILED {{*::*}} - *", "FAILED {{*.py*}}", "FAILED {{*::*}}",
            "ERROR {{*.py}} - *", "ERROR {{*.py::*}} - *", "ERROR {{*.py}}", "ERROR {{*.py::*}}",
        ],
        error: &["FAILED * - *", "ERROR *.py* - *"],
        ..BLANK
    },
    // unittest
    Runner {
        programs: &["unittest", "nose2"],
        passed: &["OK", "OK (*"],
        summary: &["Ran {total} test in *", "Ran {total} tests in *", "FAILED (*)"],
        failed_test: &[
            "FAIL: {{test*}} [*", "FAIL: {{test*}}", "ERROR: {{test*}} [*", "ERROR: {{test*}}",
        ],
        ..BLANK
    },
    // ruff, mypy, tsc
    Runner {
        programs: &["ruff", "mypy", "tsc", "vue-tsc"],
        passed: &["All checks passed*", "Success: no issues*", "Found * 0 remaining)."],
        summary: &["Found * {errors} remaining).", "Found {errors} error*"],
        ..BLANK
    },
    // flake8, pylint, pyright, gcc
    Runner {
        programs: &["flake8", "pylint", "pyright", "gcc", "g++", "cc", "c++", "clang", "clang++"],
        ..BLANK
    },
    // black, ruff-format
    Runner {
        summary: &["{errors} file* would be reformatted*"],
        failed: &["would reformat *", "Would reformat: *"],
        error: &["would reformat *", "Would reformat: *"],
        ..BLANK
    },
    // bandit
    Runner {
        programs: &["bandit"],
        passed: &["No issues identified."],
        failed: &[">> Issue: [*"],
        error: &[">> Issue: {{*}}"],
        detail: &["Location: *"],
        ..BLANK
    },
    // pre-commit
    Runner {
        failed: &["- hook id: *", "*....Failed"],
        error: &["- {{files were modified by this hook}}"],
        ..BLANK
    },
    // phpunit, whose summary opens as jest's does
    Runner {
        programs: &["phpunit"],
        passed: &["OK ({n} test*"],
        summary: &["Tests: {total}, Assertions: *"],
        failed_test: &["{n}) {{*::*}}"],
        error: &["Failed asserting that *"],
        ..BLANK
    },
    // jest
    Runner {
        programs: &["jest"],
        passed: &["Test Suites: {n} passed*"],
        summary: &["Tests: *", "Test Suites: {errors} failed*"],
        failed_test: &["● {{*}}"],
        // systemctl and Next.js use the same mark.
        noise: &["● Console*", "● Validation*", "● Deprecation*", "● *.service*", "●  (*"],
        ..BLANK
    },
    // vitest
    Runner {
        programs: &["vitest"],
        summary: &["Tests  *", "Tests {n} *", "Test Files  {errors} failed*"],
        failed_test: &["FAIL {{* > *}}"],
        ..BLANK
    },
    // mocha
    Runner {
        programs: &["mocha"],
        summary: &["{failed} failing"],
        failed_test: &["{n}) {{*}}:", "{n}) {{*}}"],
        ..BLANK
    },
    // ava
    Runner {
        programs: &["ava"],
        failed_test: &["✘ [fail]: {{*}}"],
        // All the errors follow the list of names, and must not be taken for the last test's.
        layout: Layout::ErrorThenName,
        ..BLANK
    },
    // bun
    Runner {
        failed_test: &["(fail) {{*}} [{n}*s]", "(fail) {{*}}"],
        layout: Layout::ErrorThenName,
        ..BLANK
    },
    // node-spec, node-tap, bats
    Runner {
        programs: &["bats"],
        summary: &["ℹ fail {failed}", "ℹ pass {passed}", "# fail {failed}", "# pass {passed}"],
        failed_test: &["✖ {{*}} ({n}*ms)", "not ok {n} - {{*}}", "not ok {n} {{*}}"],
        passed_test: &["ok {n} *"],
        error: &["# *{{`*' failed*}}"],
        noise: &["✖ failing tests:", "not ok * # TODO*", "failureType: *", "# Subtest: *"],
        ..BLANK
    },
    // deno
    Runner {
        summary: &["ok | *", "FAILED | *"],
        failed_test: &["{{*}} => *:{n}:{n}"],
        noise: &["error: Test failed"],
        ..BLANK
    },
    // playwright
    Runner {
        programs: &["playwright"],
        summary: &["{failed} failed"],
        failed_test: &["{n}) *:{n}:{n} › {{*}} ─*", "{n}) *:{n}:{n} › {{*}}"],
        noise: &["✘ *", "Error Context: *"],
        ..BLANK
    },
    // eslint
    Runner { programs: &["eslint"], summary: &["✖ {n} problem* ({errors} error*"], ..BLANK },
    // oxlint
    Runner {
        programs: &["oxlint"],
        summary: &["Found {n} warning* and {errors} error*"],
        error: &["x {{*}}", "× {{*}}"],
        ..BLANK
    },
    // biome
    Runner {
        programs: &["biome"],
        failed: &["× Some errors were emitted*"],
        error: &["× {{*}}"],
        noise: &["i *"],
        ..BLANK
    },
    // prettier
    Runner {
        programs: &["prettier"],
        passed: &["All matched files use Prettier code style!"],
        failed: &["[warn] Code style issues found in *"],
        error: &["[warn] {{Code style issues found in *}}. Run *"],
        detail: &["[warn] *"],
        ..BLANK
    },
    // markdownlint
    Runner {
        programs: &["markdownlint", "markdownlint-cli2"],
        summary: &["Summary: {errors} error(s)"],
        error: &["*:{n}* MD{n}/*"],
        ..BLANK
    },
    // nextest
    Runner {
        summary: &["Summary [*] *"],
        failed_test: &["FAIL [*] (*) * {{*}}", "FAIL [*] * {{*}}"],
        noise: &["error: test run failed", "Cancelling due to *"],
        totals: Totals::Cumulative,
        ..BLANK
    },
    // cargo-test, cargo-test-quiet, cargo-build
    Runner {
        programs: &["rustc"],
        summary: &["test result: *", "error: could not compile *", "error: aborting *"],
        failed_test: &["test {{*}} ... FAILED", "---- {{*}} stdout ----"],
        noise: &["error: {n} target* failed:", "* --- FAILED"],
        ..BLANK
    },
    // cargo-fmt
    Runner { failed: &["Diff in *:"], error: &["{{Diff in *}}:"], ..BLANK },
    // go-test
    Runner {
        programs: &["gotestsum"],
        passed: &["ok  \t*", "ok \t*"],
        failed_test: &["--- FAIL: {{*}} *", "--- FAIL: {{*}}"],
        passed_test: &["--- PASS: *"],
        ..BLANK
    },
    // golangci-lint
    Runner { programs: &["golangci-lint"], summary: &["{errors} issues:"], ..BLANK },
    // ctest
    Runner {
        programs: &["ctest"],
        passed: &["100% tests passed*"],
        summary: &["{n}% tests passed, {failed} test* failed out of {total}"],
        failed: &["Errors while running CTest"],
        failed_test: &["*Test *#{n}: {{*}} ..*Failed *", "{n} - {{*}} (*)*"],
        noise: &["The following tests FAILED:"],
        ..BLANK
    },
    // maven
    Runner {
        passed: &["[INFO] BUILD SUCCESS"],
        summary: &["Tests run: {total}, *", "[*] Tests run: {total}, *"],
        failed_test: &["[ERROR] {{*}} *<<< FAILURE!", "[ERROR] {{*}} *<<< ERROR!"],
        // Each class has a summary of its own.
        noise: &["*Tests run: *Time elapsed*"],
        ..BLANK
    },
    // gradle
    Runner {
        passed: &["BUILD SUCCESS*"],
        summary: &["{n} test* completed, *"],
        failed: &["> Task * FAILED"],
        error: &["*Error at *:{n}", "*Exception at *:{n}"],
        failed_test: &["{{* > *}} FAILED"],
        ..BLANK
    },
    // dotnet-build
    Runner {
        programs: &["msbuild"],
        passed: &["Build succeeded*"],
        summary: &["{errors} Error(s)", "Failed! *", "Passed! *"],
        failed_test: &["Failed {{*}} [*s]"],
        ..BLANK
    },
    // rspec
    Runner {
        programs: &["rspec"],
        summary: &["{n} example*, {n} failure*"],
        failed_test: &["rspec ./* # {{*}}", "rspec ./{{*}}", "{n}) {{*}}"],
        ..BLANK
    },
    // minitest
    Runner {
        summary: &["{n} runs, {n} assertions, *"],
        failed_test: &["{{*#test*}} [*]:", "{{*#test*}}:"],
        noise: &["{n}) Failure:", "{n}) Error:"],
        ..BLANK
    },
    // shellcheck
    Runner {
        programs: &["shellcheck"],
        failed: &["In * line {n}:", "https://www.shellcheck.net/wiki/SC{n} -- *"],
        error: &["^* {{SC{n} *}}"],
        ..BLANK
    },
    // terraform
    Runner {
        passed: &["Success! The configuration is valid*"],
        failed: &["│ Error: *"],
        error: &["│ {{Error: *}}"],
        detail: &["│ * on *.tf line {n}*"],
        ..BLANK
    },
    // pdflatex
    Runner {
        failed: &[
            "! *Error: *", "! Undefined control sequence.", "! Missing *", "! Emergency stop.",
        ],
        error: &["! {{*}}"],
        ..BLANK
    },
    // XCTest and Swift Testing, without samples
    Runner {
        programs: &["xcodebuild"],
        summary: &["Executed {total} test*, with *"],
        failed_test: &["Test Case '{{*}}' failed *", "✘ Test {{*)}} failed after *"],
        totals: Totals::Cumulative,
        ..BLANK
    },
    // Karma, without samples
    Runner {
        programs: &["karma"],
        summary: &["TOTAL: {failed} FAILED, {passed} SUCCESS"],
        ..BLANK
    },
];
