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
mod wrapper;

use serde::{Deserialize, Serialize};

pub use class::Class;
use describe::describe;
use lines::Grade;
pub use missing::lacks_definition;
use reading::Reading;
pub use runners::is_runner;

use super::{Hash, Label};
use crate::text::redact::redact;
use crate::text::{plain, prefix, suffix};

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
        && !crate::text::words(&closing).any(|word| crate::text::listed(SUCCESS_WORDS, word))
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_error_is_the_line_that_states_it() {
        for (output, error) in [
            (
                "Traceback (most recent call last):\n  File \"a.py\", line 1\n    raise Error(x)\n\
                 KeyError: 'a'\ndone",
                "KeyError: 'a'",
            ),
            (
                "check_parse: expected 4 fields, got 3\nmake: *** [test] Error 1",
                "check_parse: expected 4 fields, got 3",
            ),
            (
                "   Compiling x\nerror[E0308]: mismatched types\nerror: could not compile `x`",
                "error[E0308]: mismatched types",
            ),
            (
                "--- FAIL: TestA (0.01s)\n    a_test.go:4: got 1, want 2\nFAIL",
                "TestA: a_test.go:4: got 1, want 2",
            ),
            ("thread 'main' panicked at src/a.rs:1:1:\nno cart", "no cart"),
            (
                " FAIL a.test.js\n  ● cart › total\n    Expected: 25\n    Received: 10",
                "cart › total: Expected: 25, Received: 10",
            ),
            (
                "thread 'a' panicked at a.rs:1:1:\n\
                 assertion `left == right` failed\n  left: 1\n right: 2",
                "left: 1, right: 2",
            ),
            (
                "      Tests  1 failed | 2 passed (3)\n   Duration  313ms",
                "Tests 1 failed | 2 passed (3)",
            ),
            (
                "HTTP 401: Bad credentials\nTry authenticating with: gh auth login",
                "HTTP 401: Bad credentials",
            ),
            ("lint: no errors\ncannot reach the device", "cannot reach the device"),
            ("", "Exit code 1 (no output)"),
        ] {
            assert_eq!(&*Failure::stated(output, "Exit code 1", ErrorAt::End).error, error);
        }
    }

    #[test]
    fn each_failing_test_keeps_its_own_error() {
        for (output, errors) in [
            (
                "FAILED t.py::a - KeyError: 0\nFAILED t.py::b - ValueError: 1",
                ["FAILED t.py::a - KeyError: 0", "FAILED t.py::b - ValueError: 1"],
            ),
            (
                "--- FAIL: TestB (0s)\n    a_test.go:9: got 3\n\
                 --- FAIL: TestA (0s)\n    a_test.go:4: got 1",
                ["a_test.go:4: got 1", "a_test.go:9: got 3"],
            ),
        ] {
            let failure = Failure::stated(output, "", ErrorAt::End);
            assert_eq!(
                failure.test_errors.iter().map(ToString::to_string).collect::<Vec<_>>(),
                errors
            );
        }
    }

    #[test]
    fn a_compiler_quoting_a_name_says_nothing_of_the_class() {
        for output in [
            "a.ts(1,1): error TS2304: Cannot find name 'overloaded'",
            "error[E0425]: cannot find value `rate_limit`",
        ] {
            assert_eq!(Failure::stated(output, "", ErrorAt::End).class, Class::DeadEnd);
        }
    }

    #[test]
    fn one_error_has_one_root_whatever_surrounds_it() {
        let root = |output: &str| Failure::stated(output, "", ErrorAt::End).root;
        let error = "ImportError: libgeo.so.2: cannot open shared object file";
        for output in [
            format!("ERROR collecting tests/test_fit.py\nE   {error}\n1 error in 0.3s"),
            format!("ERROR: found no collectors for test_line\nE   {error}"),
            format!("FAILED a.py::b - {error}\nFAILED a.py::c - {error}\n2 failed in 1s"),
            format!("start\nTraceback (most recent call last):\n  File \"a.py\", line 3\n{error}"),
        ] {
            assert_eq!(root(&output), root(error), "{output}");
        }
        assert_ne!(root("ImportError: libproj.so.9: cannot open shared object file"), root(error));
        assert_ne!(root("FAILED a.py::b - assert False"), root("FAILED a.py::c - assert False"));
    }

    #[test]
    fn a_wrapper_that_relays_a_failure_is_not_its_cause() {
        for (output, error) in [
            (
                "web:test: error: no DB_URL\nweb:test: error: script \"test\" exited with code 1\n\
                 ERROR  web#test: command (/app/web) bun run test exited (1)",
                "error: no DB_URL",
            ),
            (
                "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'a'\n\
                 ERROR conda.cli.main_run:execute(1): `conda run a` failed. (See above for error)",
                "KeyError: 'a'",
            ),
            (
                " ! [rejected] main -> main (fetch first)\nerror: failed to push some refs to 'x'",
                "! [rejected] main -> main (fetch first)",
            ),
        ] {
            assert_eq!(&*Failure::stated(output, "Exit code 1", ErrorAt::End).error, error);
        }
    }

    #[test]
    fn an_error_in_another_language_is_found() {
        let record = |arguments: &str| {
            let output = format!(
                "pnpm : Le terme «pnpm» n'est pas reconnu.\nAu caractère Ligne:1 : 1\n\
                 + pnpm {arguments}\n    + FullyQualifiedErrorId : CommandNotFoundException"
            );
            Failure::stated(&output, "Exit code 1", ErrorAt::End)
        };
        assert_eq!(record("install"), record("run build"));
        assert_eq!(&*record("i").error, "pnpm : Le terme «pnpm» n'est pas reconnu.");
        assert_eq!(record("i").class, Class::Environment);
        for error in ["a.c:3:5: Fehler: »x« nicht deklariert", "错误：找不到符号", "エラー: 失敗"]
        {
            let failure = Failure::hidden(&format!("1 von 2\n{error}\nEnde"), Suspicion::Errors);
            assert_eq!(&*failure.unwrap().error, error);
        }
        let missing = Failure::stated("bash: mvn: Befehl fehlt", "Exit code 127", ErrorAt::End);
        assert_eq!(missing.class, Class::Environment);
    }

    #[test]
    fn the_body_of_a_key_is_never_the_error() {
        let body = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW";
        for output in [
            format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{body}\nb3Blbn"),
            format!("{body}\n{body}"),
            format!("{body}\nb3BlbnNz\n-----END PRIVATE KEY-----"),
            format!("Error: cannot load:\n  {body}"),
        ] {
            for error_at in [ErrorAt::Start, ErrorAt::End] {
                let error = Failure::stated(&output, "Exit code 1", error_at).error;
                assert!(!error.contains("b3Blbn"), "{error}");
            }
        }
    }

    #[test]
    fn a_falling_count_is_a_new_failure() {
        let signature = |output| Failure::stated(output, "", ErrorAt::End).signature;
        assert_ne!(signature("9 failed, 1 passed in 1s"), signature("8 failed, 2 passed in 1s"));
        assert_eq!(signature("9 failed, 1 passed in 1s"), signature("9 failed, 1 passed in 2.5s"));
    }

    #[test]
    fn errors_logged_by_passing_tests_are_no_failure() {
        assert_eq!(
            Failure::hidden(
                "ERROR: retrying\nValueError: bad row\n12 passed in 1s",
                Suspicion::Errors
            ),
            None
        );
        assert_eq!(Failure::hidden("Correctly raised error: too big", Suspicion::Words), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn order_colour_times_and_debug_prints_leave_the_signature(
            errors in prop::collection::vec("error: [a-z]{3,9} [a-z]{3,9}", 1..6)
                .prop_flat_map(|errors| (Just(errors.clone()), Just(errors).prop_shuffle())),
            debug in "[ -~]{0,30}",
            seconds in 0..999_u32,
        ) {
            let first: String = errors.0.iter().map(|error| format!("{error} (1.5s)\n")).collect();
            let hide = |error| format!("DEBUG: {debug}\n\x1b[31m{error}\x1b[0m ({seconds}ms)\n");
            let second: String = errors.1.iter().map(hide).collect();
            let signature = |output: &str| Failure::stated(output, "", ErrorAt::End).signature;
            prop_assert_eq!(signature(&first), signature(&second));
        }

        #[test]
        fn any_output_gives_one_short_clean_line(
            output in "(\\PC|\n|\x1b|[0-9:./]|error: |Tests: |/tmp/){0,200}",
        ) {
            let error = Failure::stated(&output, "Exit code 1", ErrorAt::End).error;
            prop_assert!(error.chars().count() <= ERROR_WIDTH && !error.contains(char::is_control));
        }
    }
}
