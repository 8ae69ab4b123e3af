//! `report`: which failures keep coming back, what worked, and what they cost.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::past::{DAY, HOUR, MESSAGE_DOLLARS, MESSAGE_TOKENS, PastSession};

pub fn fails(command: &str, error: &str) -> Value {
    json!({"bash": command, "fail": format!("Exit code 1\n{error}")})
}

pub fn works(command: &str) -> Value {
    json!({"bash": command, "ok": "done"})
}

pub fn stat(number: u32) -> Value {
    fails(&format!("gh pr diff {number} --stat"), "unknown flag: --stat\n\nUsage:  gh pr diff")
}

pub fn recurring(sessions: &[Value]) -> Vec<Value> {
    let sandbox = Sandbox::new();
    sandbox.past_sessions(sessions);
    sandbox.report(&[])["recurring"].as_array().unwrap().clone()
}

/// The one failure of three sessions that take the same steps.
#[track_caller]
pub fn thrice(steps: Value) -> Value {
    let found = recurring(&[steps.clone(), steps.clone(), steps]);
    assert_eq!(found.len(), 1, "{found:#?}");
    found[0].clone()
}

#[test]
fn a_wrong_flag_is_one_failure_whatever_surrounds_it() {
    let found = recurring(&[
        json!([stat(4), works("gh pr diff 4 --name-only")]),
        json!([stat(9), works("ls"), works("cd web && gh pr diff 9 --name-only | head"), stat(10)]),
        json!([fails("cd web; gh pr diff 30 --stat", "unknown flag: --stat")]),
    ]);
    let failure = &found[0];
    let fields = ["error", "call", "worked", "sessions", "count", "kind", "worked_in", "advice"];
    assert_eq!(
        json!(fields.map(|name| &failure[name])),
        json!([
            "unknown flag: --stat",
            "gh pr diff … --stat",
            "gh pr diff … --name-only",
            3,
            4,
            "usage",
            2,
            "Use `gh pr diff … --name-only`, not `gh pr diff … --stat`."
        ])
    );
    // Four failed calls, and the `ls` on the way round.
    assert_eq!((&failure["calls"], &failure["tokens"]), (&json!(5), &json!(5 * MESSAGE_TOKENS)));
    assert_eq!(failure["dollars"], json!(5.0 * MESSAGE_DOLLARS));
}

#[test]
fn the_call_is_the_command_that_the_error_is_about() {
    for (line, error, call) in [
        (
            "gofmt -l . && go vet ./...",
            "pattern ./...: does not contain main module",
            "go vet ./...",
        ),
        (
            "cat > a.py <<E\nimport x\nE\npython a.py",
            "ModuleNotFoundError: No module named 'x'",
            "python a.py",
        ),
        ("git fetch && cd src && make", "bash: cd: src: No such file or directory", "cd src"),
        ("sed -n 1p a.py | cat -A", "cat: illegal option -- A", "cat -A"),
        ("git fetch; gh pr diff --stat | head", "unknown flag: --stat", "gh pr diff --stat"),
    ] {
        assert_eq!(thrice(json!([fails(line, error)]))["call"], call);
    }
}

#[test]
fn a_cd_is_not_blamed_for_a_command_that_was_cut_off_a_long_line() {
    let line =
        format!("cd /app && cat > /tmp/a.js <<E\n{}\nE\nnode /tmp/a.js", "f();\n".repeat(900));
    let found = recurring(&vec![json!([fails(&line, "Error: Cannot find module 'react'")]); 3]);
    assert!(found.iter().all(|failure| failure["call"] != "cd /app"), "{found:?}");
}

#[test]
fn what_worked_is_null_unless_the_sessions_agree() {
    let ways = ["--name-only", "--patch", "--web"];
    let each_its_own = ways.map(|way| json!([stat(1), works(&format!("gh pr diff 1 {way}"))]));
    let moved_on = json!([stat(1), works("gh pr view 1"), works("git status")]);
    let at_once = json!([{"parallel": [stat(1), works("gh pr diff 1 --name-only")]}]);
    let when_told = json!([stat(1), {"prompt": "leave it"}, works("gh pr diff 1 --name-only")]);
    for sessions in [each_its_own.to_vec(), vec![moved_on; 3], vec![at_once; 3], vec![when_told; 3]]
    {
        let failure = &recurring(&sessions)[0];
        assert_eq!((&failure["worked"], &failure["calls"]), (&Value::Null, &json!(3)));
    }
}

#[test]
fn the_works_own_failures_are_left_out() {
    let session = json!([
        fails("pytest", "FAILED t.py::a - PermissionError: Permission denied\n1 failed in 1s"),
        fails("npx tsc", "a.ts(1,1): error TS1: Unknown option is not allowed here"),
        fails("npm run lint", "Found 3 errors."),
        fails("python repro.py", "Traceback (most recent call last):\nKeyError: 'total'"),
        fails("git merge main", "CONFLICT (content): Merge conflict in a.rs"),
        fails("git commit -m x", "ruff.....Failed\nsome files were reformatted"),
        fails("gh api repos/a/b", "gh: Not Found (HTTP 404)"),
        fails("curl -f localhost", "curl: (22) The requested URL returned error: 503"),
        fails("python demo.py", "ModuleNotFoundError: No module named 'demo_app'"),
        works("cat > demo.py <<E\nprint(1)\nE\npython demo.py"),
        fails("grep total a.rs", ""),
        {"bash": "bash -c 'rm a'", "denied": "Permission for this action was denied"},
        {"edit": ["a.rs", "x", "y"], "rejected": "String to replace not found in file."},
        {"bash": "git push", "denied": "The user doesn't want to proceed with this tool use."},
    ]);
    assert_eq!(recurring(&vec![session; 4]), Vec::<Value>::new());
}

#[test]
fn each_kind_of_trouble_with_the_setup_is_found() {
    let read = |error| json!({"tool": "Read", "input": {"file_path": "a"}, "fail": error});
    let ignored =
        "The following paths are ignored by one of your .gitignore files:\ndist\nhint: Use -f";
    for (step, kind) in [
        (fails("cat -A a", "cat: illegal option -- A\nusage: cat [-belnstuv] [file ...]"), "usage"),
        (fails("timeout 5 make", "(eval):1: command not found: timeout"), "no-program"),
        (fails("python a.py", "ModuleNotFoundError: No module named 'yaml'"), "missing"),
        (fails("cd src && make", "bash: line 1: cd: src: No such file or directory"), "no-path"),
        (read("EISDIR: illegal operation on a directory, read"), "folder"),
        (read("File content (30000 tokens) exceeds maximum allowed tokens (25000)."), "too-large"),
        (fails("git add dist", ignored), "ignored"),
        (json!({"bash": "rm -r a", "denied": "Hook PreToolUse:Bash denied this tool"}), "refusal"),
        (fails("git commit -m x", "error: gpg failed to sign the data"), "needs-person"),
        (fails("psql", "psql: error: Connection refused"), "unreachable"),
        (fails("vault run", "Error: You must specify a project\n[rerun: b4]"), "other"),
    ] {
        assert_eq!(thrice(json!([step]))["kind"], kind);
    }
}

#[test]
fn one_session_is_no_recurrence_and_neither_is_its_fork() {
    let sandbox = Sandbox::new();
    let parent = PastSession::new(&sandbox, "parent", DAY).play(json!([stat(1), stat(2)]));
    parent.write(&sandbox);
    parent.fork("child").play(json!([works("ls")])).write(&sandbox);
    let report = sandbox.report(&[]);
    assert_eq!(report["recurring"], json!([]));
    let totals = ["sessions", "calls", "failed", "tokens"].map(|name| &report["totals"][name]);
    assert_eq!(json!(totals), json!([2, 3, 2, 3 * MESSAGE_TOKENS]));
}

#[test]
fn the_costliest_comes_first_until_it_stops() {
    let rare = fails("psql", "psql: error: Connection refused");
    let order = |quiet_sessions: usize| {
        let mut sessions = vec![json!([stat(1)]); 5];
        sessions.extend(vec![json!([works("ls")]); quiet_sessions]);
        sessions.extend(vec![json!([rare]); 2]);
        let state = |failure: &Value| json!([failure["kind"], failure["stopped"]]);
        json!(recurring(&sessions).iter().map(state).collect::<Vec<_>>())
    };
    assert_eq!(order(2), json!([["usage", false], ["unreachable", false]]));
    assert_eq!(order(12), json!([["unreachable", false], ["usage", true]]));
}

#[test]
fn projects_that_met_it_once_share_a_wrong_flag_but_no_path_and_no_line() {
    let sandbox = Sandbox::new();
    let no_notes = fails("cat notes", "cat: notes: No such file or directory");
    let steps = json!([stat(1), works("gh pr diff 1 --name-only"), no_notes]);
    for (id, folder) in [("a", "/one"), ("b", "/two")] {
        let session = PastSession::new(&sandbox, id, HOUR).with(json!({"cwd": folder}));
        session.play(steps.clone()).write(&sandbox);
    }
    let found = sandbox.report(&["--all"])["recurring"].as_array().unwrap().clone();
    let row = |it: &Value| json!([it["kind"], it["projects"], it["advice"]]);
    assert_eq!(
        found.iter().map(row).collect::<Vec<_>>(),
        [json!(["usage", ["/one", "/two"], null])]
    );
    assert_eq!(sandbox.report(&[])["totals"]["sessions"], 0);
}

#[test]
fn a_recurring_failure_outlasts_any_number_of_single_ones() {
    let name =
        |number: u32| number.to_string().bytes().map(|b| (b + 49) as char).collect::<String>();
    let singles = |from: u32| {
        let missing = |number| {
            let program = format!("x{}", name(number));
            fails(&program, &format!("bash: {program}: command not found"))
        };
        json!([{"parallel": (from..from + 1500).map(missing).collect::<Vec<_>>()}])
    };
    let same = json!([stat(1)]);
    let found =
        recurring(&[same.clone(), same.clone(), singles(0), singles(2000), singles(4000), same]);
    assert_eq!((found.len(), &found[0]["sessions"]), (1, &json!(3)));
}
