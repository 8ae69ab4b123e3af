use proptest::prelude::*;

use super::*;
use crate::engine::call::label::ERROR_WIDTH;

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
        assert_eq!(failure.test_errors.iter().map(ToString::to_string).collect::<Vec<_>>(), errors);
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
        Failure::hidden("ERROR: retrying\nValueError: bad row\n12 passed in 1s", Suspicion::Errors),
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
