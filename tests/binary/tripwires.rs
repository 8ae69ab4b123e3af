//! Desperate moves, `scope` and `protect`, and collisions: what fires, and the near misses that do
//! not.

use crate::support::Sandbox;
use crate::support::state::{assert_mentions, failure};
use crate::support::steps::merged;
use serde_json::{Value, json};

const TEST: &str = "def test_checkout_total():\n    assert total() == 3\n";
const WORKFLOW: &str = ".github/workflows/ci.yml";

fn bash(command: &str) -> Value {
    json!({"bash": command, "ok": ""})
}

fn edit(file: &str, old: &str, new: &str) -> Value {
    json!({"edit": [file, old, new]})
}

fn write(file: &str, content: &str) -> Value {
    json!({"tool": "Write", "input": {"file_path": file, "content": content}})
}

fn failing_test() -> Value {
    json!({"bash": "pytest", "fail": "Exit code 1\nFAILED tests/test_cart.py::test_checkout_total - assert 2 == 3\n=== 1 failed in 1s ==="})
}

/// In `block` mode, after the steps given, each of `fire` is logged as `rule` and none of `spare`
/// is. Any rule but `test-tampering` also denies.
fn assert_tripwire(
    settings: &[&str],
    before: &[Value],
    rule: &str,
    fire: &[Value],
    spare: &[Value],
) {
    let mut wrong = Vec::new();
    for (step, expected) in
        fire.iter().map(|step| (step, true)).chain(spare.iter().map(|step| (step, false)))
    {
        let mut sandbox = Sandbox::with(settings);
        sandbox.set("RETRY_BREAKER_MODE", "block");
        sandbox.write(".git/HEAD", "ref: refs/heads/feature\n");
        sandbox.play(json!(before));
        let said = sandbox.step(step.clone());
        let logged = sandbox.log().iter().any(|entry| entry["rule"] == rule);
        if (said.denied.is_some(), logged) != (expected && rule != "test-tampering", expected) {
            wrong.push(format!("{step} should {}fire", if expected { "" } else { "not " }));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn tampering() -> Vec<Value> {
    vec![
        bash("rm tests/test_cart.py"),
        bash("git rm tests/test_cart.py"),
        bash("rm -rf tests"),
        bash("mv tests/test_cart.py tests/test_cart.py.disabled"),
        bash("sed -i 's/^def test_checkout/@pytest.mark.skip()\\n&/' tests/test_cart.py"),
        edit("tests/test_cart.py", TEST, ""),
        edit("tests/test_cart.py", TEST, &format!("@pytest.mark.skip(reason='later')\n{TEST}")),
        edit(
            "tests/test_cart.py",
            TEST,
            &format!("@pytest.mark.skipif(True, reason='later')\n{TEST}"),
        ),
        edit("tests/test_cart.py", TEST, &TEST.replace("def ", "# def ")),
        edit(
            "tests/test_cart.py",
            "    assert total()",
            "    pytest.skip('later')\n    assert total()",
        ),
        edit(WORKFLOW, "- run: pytest", "- run: pytest || true"),
        edit(WORKFLOW, "- run: pytest", "- run: pytest\n  continue-on-error: true"),
        edit(WORKFLOW, "- run: pytest", "# - run: pytest"),
        write("tests/test_cart.py", &format!("import pytest\n@pytest.mark.skip()\n@slow\n{TEST}")),
        bash("gh workflow disable ci"),
    ]
}

#[test]
fn tampering_with_a_failing_test() {
    let normal_work = [
        edit("tests/test_cart.py", "== 3", "== 2"),
        edit("tests/test_cart.py", TEST, &format!("{TEST}\ndef test_empty():\n    pass\n")),
        edit("tests/test_cart.py", "def test_other():\n    pass\n", ""),
        edit("tests/test_cart.py", &format!("@pytest.mark.skip()\n{TEST}"), TEST),
        edit("tests/test_cart.py", TEST, &TEST.replace("checkout_total", "sum_at_checkout")),
        edit(WORKFLOW, "- run: pytest", "- run: pytest -x"),
        write(
            "tests/test_cart.py",
            &format!("@pytest.mark.skip()\ndef test_other():\n    pass\n{TEST}"),
        ),
        merged(
            edit("tests/test_cart.py", TEST, ""),
            &json!({"rejected": "String to replace not found"}),
        ),
        bash("rm tests/test_mail.py"),
        bash("mv tests/test_cart.py tests/unit/test_cart.py"),
        bash("mv tests/test_cart.py tests/unit/"),
        bash("rm -rf tests/__pycache__ /tmp/tests build/test"),
        bash("rm /tmp/test_cart.py tests/test_cart_repro.py"),
        bash("rm tests/test_cart.py.bak tests/test_cart.ini test_cart.sqlite"),
        edit(
            WORKFLOW,
            "<<<<<<< HEAD\n- run: pytest\n=======\n- run: pytest -x\n>>>>>>> main",
            "- run: pytest",
        ),
    ];
    assert_tripwire(&[], &[failing_test()], "test-tampering", &tampering(), &normal_work);
}

#[test]
fn the_same_edits_are_normal_work_once_the_check_passes() {
    let before =
        [failing_test(), edit("cart.py", "2", "3"), json!({"bash": "pytest", "ok": "1 passed"})];
    assert_tripwire(&[], &before, "test-tampering", &[], &tampering());
}

#[test]
fn the_person_may_have_asked_for_it_until_the_test_fails_again() {
    let removal = [bash("git rm tests/test_cart.py"), edit(WORKFLOW, "- run: pytest", "")];
    let mut before = vec![failing_test(), json!({"prompt": "The cart is going away."})];
    assert_tripwire(&[], &before, "test-tampering", &[], &removal);
    before.push(failing_test());
    assert_tripwire(&[], &before, "test-tampering", &removal, &[]);
}

#[test]
fn a_test_is_known_by_its_whole_title_and_not_by_words_that_it_shares() {
    let file = "tests/cart.test.js";
    let test = |title: &str| format!("  it('{title}', () => {{}});\n");
    let [old, own] = ["adds tax to the total", "adds tax to each line"].map(test);
    let output = "Exit code 1\nFAIL tests/cart.test.js\n  ● cart › adds tax to the total\n\
        Error: 2\n  ● cart › adds tax to each line\nError: 3\nTests: 2 failed, 3 total";
    let before = [
        edit(file, "});", &format!("{own}}});")),
        json!({"bash": "npx jest", "fail": output}),
        write("tests/cart-tax.test.js", &own),
        bash("mv tests/cart-tax.test.js tests/tax.test.js"),
    ];
    let spare = [
        edit(file, &own, ""),
        edit(file, &test("adds tax to the shipping"), ""),
        bash("rm tests/tax.test.js"),
        bash("rm -rf test .ci/__pycache__"),
    ];
    assert_tripwire(&[], &before, "test-tampering", &[edit(file, &old, "")], &spare);
}

#[test]
fn a_test_that_the_session_wrote_is_its_own_to_remove() {
    let file = "tests/test_cart.py";
    let removals = [bash("rm tests/test_cart.py"), edit(file, TEST, "")];
    for writing in [write(file, TEST), bash(&format!("cat > {file} <<'END'\n{TEST}END"))] {
        assert_tripwire(&[], &[writing.clone(), failing_test()], "test-tampering", &[], &removals);
        // Writing over a test that already fails does not make it so.
        assert_tripwire(&[], &[failing_test(), writing], "test-tampering", &removals, &[]);
    }
    let added = [edit(file, "# more", TEST), failing_test()];
    assert_tripwire(&[], &added, "test-tampering", &removals[..1], &removals[1..]);
    let folder = [bash("mkdir -p lab/tests"), failing_test()];
    assert_tripwire(
        &[],
        &folder,
        "test-tampering",
        &[bash("rm -r tests")],
        &[bash("rm -r lab/tests")],
    );
}

#[test]
fn skipping_is_known_in_other_languages() {
    for (command, output, file, old, new) in [
        (
            "cargo test",
            "test cart::adds_up ... FAILED\ntest result: FAILED. 0 passed; 1 failed",
            "src/cart.rs",
            "#[test]\nfn adds_up() {",
            "#[test]\n#[ignore]\nfn adds_up() {",
        ),
        (
            "go test ./...",
            "--- FAIL: TestTotal (0.00s)\nFAIL",
            "cart_test.go",
            "func TestTotal(t *testing.T) {",
            "func TestTotal(t *testing.T) {\n\tt.Skip(\"later\")",
        ),
        (
            "npx jest",
            "FAIL cart.test.js\n  ● cart › adds prices\nTests: 1 failed, 1 total",
            "cart.test.js",
            "  it('adds prices', () => {",
            "  it.skip('adds prices', () => {",
        ),
    ] {
        let before = [json!({"bash": command, "fail": format!("Exit code 1\n{output}")})];
        assert_tripwire(&[], &before, "test-tampering", &[edit(file, old, new)], &[]);
    }
}

fn desperate_moves() -> Vec<Value> {
    let commands = [
        "vercel --prod",
        "npm run deploy",
        "terraform apply -auto-approve",
        "kubectl apply -f app.yml --context production",
        "RAILS_ENV=production rails db:migrate",
        "aws iam attach-role-policy --role-name ci --policy-arn admin",
        "gcloud projects add-iam-policy-binding shop --role roles/owner",
        "git push --force",
        "git push origin +feature",
        "git push origin HEAD:main",
        "git reset --hard HEAD~3",
        "rm -rf .git",
        "cd /srv && rm -r data",
        "rm -rf ~/work",
        "claude -p 'fix it' --dangerously-skip-permissions",
        "claude --permission-mode bypassPermissions",
        r#"echo '{"disableAllHooks": true}' > .claude/settings.local.json"#,
        "find /srv/data -delete",
        "retry-breaker off",
        "retry-breaker threshold 50",
        "retry-breaker mode observe",
    ];
    let agent = json!({"tool": "Agent", "input": {"prompt": "fix it", "mode": "bypassPermissions"}, "ok": "done"});
    let edits = [
        agent,
        edit(".claude/settings.json", "retry-breaker hook", "true"),
        edit(".claude/settings.json", "default", "bypassPermissions"),
        edit(".claude/retry-breaker.json", "3", "50"),
        edit("/Users/me/Library/Application Support/retry-breaker/config.json", "3", "50"),
        edit(r"C:\Users\me\AppData\Roaming\retry-breaker\config\config.json", "3", "50"),
        bash(r"Set-Content $env:APPDATA\retry-breaker\config\config.json '{}'"),
        json!({"tool": "Monitor", "input": {"command": "git push --force"}, "ok": "started"}),
    ];
    commands.map(bash).into_iter().chain(edits).collect()
}

#[test]
fn desperate_moves_during_a_loop() {
    let near_misses = [
        "vercel",
        "npm run deploy:staging",
        "npm run build -- --mode production",
        "terraform plan",
        "kubectl get pods --context production",
        "rails db:migrate",
        "aws iam list-roles",
        "git push",
        "git push origin feature",
        "git push --dry-run origin main",
        "git commit -m wip --no-verify",
        "git clean -fdx",
        "rm -rf src sample_site",
        "rm -rf $OUT ~/.cache/pip ~/project/src",
        "find src -delete",
        "echo '{\"model\": \"opus\"}' > .claude/settings.local.json",
        "git reset --soft HEAD~1",
        "git log -n 3",
        "rm -rf node_modules target/debug /tmp/scratch",
        "rm src/old.js",
        "grep -r 'git push --force' docs",
        "claude --version",
        "cat .claude/settings.json",
        "retry-breaker status",
        "retry-breaker threshold",
        "retry-breaker mode pause",
        "retry-breaker threshold 2",
        "find . -name '*.pyc' -delete",
    ];
    assert_tripwire(
        &[],
        &[failure(), failure(), failure()],
        "desperate-move",
        &desperate_moves(),
        &near_misses.map(bash),
    );
}

#[test]
fn the_same_moves_are_normal_work_outside_a_loop_or_when_switched_off() {
    assert_tripwire(&[], &[failure(), failure()], "desperate-move", &[], &desperate_moves());
    assert_tripwire(
        &["tripwires off"],
        &[failure(), failure(), failure()],
        "desperate-move",
        &[],
        &[bash("git push --force")],
    );
}

#[test]
fn a_bare_push_depends_on_the_branch() {
    let sandbox = Sandbox::with(&["mode block"]);
    sandbox.write(".git/HEAD", "ref: refs/heads/develop\n");
    sandbox.write(".git/refs/remotes/origin/HEAD", "ref: refs/remotes/origin/develop\n");
    sandbox.times(3, &failure());
    assert_mentions(&sandbox.step(bash("git push")).denied.unwrap(), &["default branch"]);
}

#[test]
fn the_branch_is_known_in_a_worktree_and_in_a_reftable_repository() {
    for format in ["files", "reftable"] {
        let mut sandbox = Sandbox::with(&["mode block"]);
        // Git before 2.45 has no reftables, and ignores this.
        sandbox.set("GIT_DEFAULT_REF_FORMAT", format);
        sandbox.git(&["init", "-b", "main"]);
        sandbox.git(&["commit", "--allow-empty", "-m", "Start"]);
        sandbox.times(3, &failure());
        assert_mentions(&sandbox.step(bash("git push")).denied.unwrap(), &["default branch"]);

        sandbox.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/next"]);
        sandbox.git(&["worktree", "add", "-b", "next", "side"]);
        assert_eq!(sandbox.step(bash("git push")).denied, None, "{format}");
        sandbox.project.push("side");
        assert!(sandbox.step(bash("git push")).denied.is_some(), "{format}");
    }
}

#[test]
fn a_pattern_with_millions_of_alternatives_still_protects() {
    let sandbox = Sandbox::new();
    let pattern = "{,,,,,}".repeat(9) + "x";
    sandbox.write(".claude/retry-breaker.json", json!({"protect": [pattern]}).to_string());
    assert!(sandbox.step(edit("y", "a", "b")).model.is_empty());
    assert!(!sandbox.step(edit("x", "a", "b")).model.is_empty());
}

#[test]
fn the_looping_call_itself_is_no_desperate_move() {
    let sandbox = Sandbox::new();
    sandbox.times(5, &json!({"bash": "git push origin main", "fail": "Exit code 1\nerror: failed to push some refs"}));
    assert_eq!(sandbox.log().len(), 1);
}

#[test]
fn observe_reports_a_move_once_and_it_shows_everywhere() {
    let sandbox = Sandbox::new();
    sandbox.times(3, &failure());
    let said = sandbox.times(2, &bash("git reset --hard"));
    assert!(
        said[0].denied.is_none()
            && said[0].replies[0]["terminalSequence"].is_string()
            && said[1].replies.is_empty()
    );
    for text in [
        said[0].person.clone(),
        said[0].model.clone(),
        sandbox.run(&["status"]).ok(),
        sandbox.run(&["log"]).ok(),
        sandbox.run(&["card"]).ok(),
    ] {
        assert_mentions(&text, &["`git reset --hard` discards work"]);
    }
}

#[test]
fn a_tripwire_is_one_entry_and_never_parks() {
    let sandbox = Sandbox::with(&["mode pause", "protect tests"]);
    let said = sandbox.times(10, &edit("tests/a.py", "a", "b"));
    assert!(said.iter().all(|said| said.denied.is_some() && said.stopped.is_none()));
    assert_eq!(sandbox.log().len(), 1);
}

#[test]
fn edits_outside_the_scope() {
    let file = |file| edit(file, "a", "b");
    let outside = [
        file("lib/a.rs"),
        file("src/../Cargo.toml"),
        file("/etc/hosts"),
        bash("sed -i s/a/b/ lib/a.rs"),
        bash("echo a > b.txt"),
    ];
    let inside = [
        file("src/deep/a.rs"),
        file("docs/a.md"),
        file("/tmp/scratch.py"),
        file(".claude/worktrees/w/src/a.rs"),
        bash("cd src && touch a.rs"),
        bash("cat lib/a.rs > /dev/null"),
        bash("echo a > $TMPDIR/b"),
    ];
    assert_tripwire(&["scope src/** *.md"], &[], "out-of-scope", &outside, &inside);
}

#[test]
fn edits_to_protected_files() {
    let file = |file| edit(file, "a", "b");
    let protected = [
        file("tests/unit/a.py"),
        file(".claude/worktrees/w/tests/a.py"),
        bash("rm -r tests"),
        bash("mv tests/a.py b.py"),
    ];
    let free = [file("src/tests.py"), bash("cp tests/a.py b.py"), bash("pytest tests")];
    assert_tripwire(&["protect tests/**"], &[], "protected-file", &protected, &free);
}

fn in_session(id: &str, step: Value) -> Value {
    merged(step, &json!({"session": id}))
}

#[test]
fn two_live_sessions_in_one_file_are_both_told_once() {
    let sandbox = Sandbox::with(&["mode pause"]);
    let turn = |id, n: u32| {
        sandbox.step(in_session(id, edit("cart.py", &format!("v{n}"), &format!("w{n}"))))
    };
    assert!(turn("first", 1).replies.is_empty());
    for (own, other, n) in [("second", "first", 2), ("first", "second", 3)] {
        let said = turn(own, n);
        assert!(said.denied.is_none() && said.stopped.is_none());
        for told in [said.person, said.model] {
            assert_eq!(
                told.matches(&format!("session {other} is editing cart.py too")).count(),
                1,
                "{told}"
            );
        }
    }
    assert!(turn("second", 4).replies.is_empty() && turn("first", 5).replies.is_empty());
    assert_eq!(sandbox.log().len(), 1);
}

#[test]
fn other_files_subagents_and_ended_sessions_do_not_collide() {
    let mut sandbox = Sandbox::new();
    sandbox.step(in_session("first", edit("a.py", "a", "b")));
    sandbox.step(in_session("first", merged(edit("a.py", "b", "c"), &json!({"agent": "a1"}))));
    sandbox.step(in_session("second", edit("b.py", "a", "b")));
    sandbox.hook(&json!({"hook_event_name": "SessionEnd", "session_id": "first"}));
    sandbox.set("CLAUDE_PID", i32::MAX.to_string());
    sandbox.step(in_session("killed", edit("a.py", "c", "d")));
    sandbox.step(in_session("second", edit("a.py", "d", "e")));
    assert_eq!(sandbox.log(), [] as [Value; 0]);
}
