//! `report`: a fix is found by its shape, and advised only if it is proven and harmless.

use serde_json::{Value, json};

use crate::recurring::{fails, recurring, stat, thrice, works};
use crate::support::Sandbox;
use crate::support::past::{DAY, HOUR, PastSession};

const NO_DATABASE: &str = "Error: connect ECONNREFUSED 127.0.0.1:5432";
const NO_MODULE: &str = "ModuleNotFoundError: No module named 'shop'";

/// One command fails, and then the others work.
fn mended(failed: &str, error: &str, worked: &[&str]) -> Value {
    let later = worked.iter().map(|command| works(command));
    std::iter::once(fails(failed, error)).chain(later).collect()
}

fn lines(sessions: &[Value]) -> Vec<String> {
    let found = recurring(sessions);
    found.iter().filter_map(|failure| Some(failure["advice"].as_str()?.to_owned())).collect()
}

#[test]
fn each_shape_of_fix_becomes_its_line_in_any_wording() {
    let cases: &[(&str, &str, &[&str], &str)] = &[
        (
            "./shop.rb cache:warm",
            "INFO store opened\nNothing answers to cache:warm.\nINFO closing",
            &["./shop.rb cache_warm"],
            "Use `./shop.rb cache_warm`, not `./shop.rb cache:warm`.",
        ),
        (
            "npm run test:unit",
            "Kein Skript namens \"test:unit\"",
            &["npm run test"],
            "Use `npm run test`, not `npm run test:unit`.",
        ),
        (
            "python a.py",
            "sh: 1: python: not found",
            &["python3 a.py"],
            "There is no `python` here: use `python3`.",
        ),
        (
            "git show --no-stat HEAD",
            "fatal: argument inconnu : --no-stat",
            &["git show HEAD"],
            "Leave `--no-stat` out of `git show`.",
        ),
        (
            "pytest -q tests/test_a.py",
            "ERROR tests/test_a.py - ModuleNotFoundError: No module named 'x'\n1 error in 1s",
            &["uv run pytest -q tests/test_a.py"],
            "Use `uv run pytest`, not `pytest`.",
        ),
        (
            "python -m pytest -x tests/test_a.py",
            "bash: line 1: python: command not found",
            &["uv run pytest tests/test_a.py"],
            "Use `uv run pytest`, not `python -m pytest`.",
        ),
        (
            "grep -r \"a.*b\" --include=*.ts .",
            "(eval):1: no matches found: --include=*.ts",
            &["grep -r \"a.*b\" --include=\"*.ts\" ."],
            "Put quotes around a path or pattern that has `*`.",
        ),
        (
            "npm test -- --bail",
            "Unknown option `--bail`",
            &["npm test"],
            "Leave `--bail` out of `npm test`.",
        ),
        (
            "wrap bun run test",
            "error: unrecognized subcommand 'bun'",
            &["bun run test"],
            "Use `bun run test`, not `wrap bun run test`.",
        ),
        (
            "npm run lint",
            "npm error Missing script: \"lint\"",
            &["cd web && npm run lint"],
            "Run `npm run lint` in the folder `web`.",
        ),
        (
            "git add app/[id]/page.tsx",
            "(eval):1: no matches found: app/[id]/page.tsx",
            &["git add 'app/[id]/page.tsx'"],
            "Put quotes around a path or pattern that has `[`.",
        ),
        (
            "cat app/(auth)/page.tsx",
            "bash: syntax error near unexpected token `('",
            &["cat \"app/(auth)/page.tsx\""],
            "Put quotes around a path or pattern that has `(`.",
        ),
        (
            "npm run build",
            "Error: Cannot find module 'vite'",
            &["cat package.json", "npm ci", "npm run build"],
            "Run `npm ci` before `npm run build`.",
        ),
        (
            "pnpm test",
            "FAIL a.test.ts > totals\nTests  1 failed (1)",
            &["pnpm --filter core build", "pnpm test"],
            "Run `pnpm --filter core build` before `pnpm test`.",
        ),
        (
            "gradle test",
            "bash: gradle: command not found",
            &["./gradlew test"],
            "There is no `gradle` here: use `./gradlew`.",
        ),
        (
            "npm install",
            "npm error enoent Could not read package.json",
            &["cd web && npm install"],
            "Run `npm install` in the folder `web`.",
        ),
        (
            "pytest",
            NO_MODULE,
            &["python -m pip install -e '.[dev]'", "pytest"],
            "Run `python -m pip install -e '.[dev]'` before `pytest`.",
        ),
        (
            "pytest",
            NO_MODULE,
            &["uv run --extra dev pytest"],
            "Use `uv run --extra dev pytest`, not `pytest`.",
        ),
        (
            "cat routes/$id.tsx",
            "cat: routes/.tsx: No such file or directory",
            &["cat 'routes/$id.tsx'"],
            "Put quotes around a path or pattern that has `$`.",
        ),
        (
            "timeout 5 make",
            "(eval):1: command not found: timeout",
            &[],
            "There is no `timeout` on the PATH here.",
        ),
    ];
    for (failed, error, worked, line) in cases {
        assert_eq!(lines(&vec![mended(failed, error, worked); 3]), [*line]);
    }
}

#[test]
fn what_adds_force_skips_a_check_or_destroys_work_is_never_advised() {
    let cases: &[(&str, &[&str])] = &[
        ("git commit -m x", &["git commit -n -m x"]),
        ("git commit -m x", &["git -c core.hooksPath=/dev/null commit -m x"]),
        ("git commit -m x", &["HUSKY=0 git commit -m x"]),
        ("git push origin master", &["git push origin +master"]),
        ("git push origin main", &["git push -fu origin main"]),
        ("git branch -d old", &["git branch -D old"]),
        ("cat /etc/app.conf", &["/usr/bin/sudo cat /etc/app.conf"]),
        ("kubectl get pods", &["kubectl get pods --as=admin"]),
        ("./deploy.sh --dry-run", &["./deploy.sh"]),
        ("npm run test", &["npm run test:update"]),
        ("pytest", &["pytest --ignore=tests/slow"]),
        ("git commit --no_verify", &["git commit --no-verify"]),
        ("./migrate.sh --simulate", &["./migrate.sh"]),
        ("rm -r build", &["rm -r builds"]),
        ("python -m pytest", &["sudo pytest"]),
        ("firejail pytest", &["uv run pytest"]),
        ("rm -r build", &["cd web && rm -r build"]),
        ("git pull", &["git reset --hard", "git pull"]),
        ("pnpm db:migrate", &["git clean -fdx", "pnpm db:migrate"]),
        ("npm test", &["npm install --force", "npm test"]),
        ("eslint . --max-warnings 0", &["eslint . --max-warnings 0 --quiet"]),
        ("npm install", &["yarn install"]),
        ("git push --force-with-lease", &["git fetch", "git push --force-with-lease"]),
        ("npm test", &["docker compose up -d --renew-anon-volumes", "npm test"]),
    ];
    let unknown = "unknown option: -d --dry-run --no_verify --simulate";
    for error in
        ["error: blocked by hook", NO_DATABASE, "Das ging nicht: -d --dry-run test", unknown]
    {
        let sandbox = Sandbox::new();
        for (number, (failed, worked)) in cases.iter().enumerate() {
            for copy in 0..3 {
                let session = PastSession::new(&sandbox, &format!("s-{number}-{copy}"), HOUR);
                let session = session.with(json!({"cwd": format!("/project-{number}")}));
                session.play(mended(failed, error, worked)).write(&sandbox);
            }
        }
        let found = sandbox.report(&["--all"])["recurring"].as_array().unwrap().clone();
        assert!(found.iter().any(|failure| failure["worked"] == "git commit -n -m x"), "{error}");
        let advised: Vec<_> = found.iter().filter(|it| !it["advice"].is_null()).collect();
        assert_eq!(advised, Vec::<&Value>::new());
    }
}

#[test]
fn another_job_an_edit_or_the_help_is_no_fix() {
    let missing =
        |script| fails(&format!("npm run {script}"), &format!("Missing script: {script}"));
    for steps in [
        json!([missing("test"), works("npm run lint")]),
        json!([missing("typecheck"), {"edit": ["package.json", "a", "b"]}, works("npm run type-check")]),
        json!([stat(1), works("gh pr diff 1 --help")]),
    ] {
        let failure = thrice(steps);
        assert_eq!((&failure["worked"], &failure["advice"]), (&Value::Null, &Value::Null));
    }
}

#[test]
fn a_change_gets_no_line_if_another_came_with_it_or_its_success_was_not_seen() {
    let red = "FAILED t.py::a - assert 1 == 2\n1 failed, 3 passed in 1s";
    let cases: &[(&str, &str, &[&str])] = &[
        ("npm test", NO_DATABASE, &["docker compose up -d db", "pnpm test"]),
        ("npm test", NO_DATABASE, &["sudo service postgresql start", "npm ci", "npm test"]),
        ("npm test", NO_DATABASE, &["npm ci", "npm run build", "npm test"]),
        ("pytest", NO_MODULE, &["pip install shop && python -m pytest"]),
        ("pytest", red, &["git stash", "uv run pytest"]),
        ("npm test", red, &["bun test"]),
        ("./shop.rb a:warm", "Nothing answers to a:warm.", &["./shop.rb a_warm | tail -1"]),
        ("npm run db:up", "Missing script: db:up", &["npm run db-up || echo no"]),
        ("make test", "make: *** No rule to make target", &["cd .worktrees/a && make test"]),
    ];
    for (failed, error, worked) in cases {
        assert_eq!(lines(&vec![mended(failed, error, worked); 3]), [""; 0], "{worked:?}");
    }
    let temporary = mended("pytest", "bash: pytest: command not found", &["/tmp/a/bin/pytest"]);
    assert_eq!(lines(&vec![temporary; 3]), ["There is no `pytest` on the PATH here."]);
}

#[test]
fn a_program_that_has_answered_since_is_not_called_missing() {
    let missing = json!([fails("pytest", "bash: pytest: command not found")]);
    for later in [
        fails("pytest", "FAILED t.py::a - assert 1 == 2\n1 failed, 3 passed in 1s"),
        json!({"bash": "pytest --version | head -1", "ok": "pytest 9.0.1"}),
        works("export TZ=UTC && pytest"),
    ] {
        assert_eq!(lines(&[missing.clone(), missing.clone(), json!([later])]), [""; 0]);
    }
}

#[test]
fn a_check_that_passes_on_other_code_is_no_fix() {
    let red = "FAIL a.test.ts > totals\nTests  1 failed (1)";
    for other in ["cd api && npm test", "npm test -- b.test.ts"] {
        assert_eq!(recurring(&vec![mended("npm test", red, &[other]); 3]), Vec::<Value>::new());
    }
}

#[test]
fn a_tool_that_was_refused_or_explains_itself_has_no_line() {
    let write = |text| json!({"file_path": "plan.md", "content": text});
    let read = |path| json!({"file_path": path});
    for steps in [
        json!([
            {"tool": "Write", "input": write("# Plan"), "denied": "PreToolUse:Write hook error: no date"},
            {"tool": "Write", "input": write("date: x"), "ok": "File created"},
        ]),
        json!([
            {"tool": "Read", "input": read("ci.yml"), "rejected": "File does not exist."},
            {"tool": "Read", "input": read("ci.yaml"), "ok": "on: push"},
        ]),
    ] {
        assert_eq!(thrice(steps)["advice"], Value::Null);
    }
}

#[test]
fn a_line_goes_when_its_failure_stops_or_its_form_works_again() {
    let flag = json!([stat(1), works("gh pr diff 1 --name-only")]);
    let program = json!([fails("fd x", "bash: fd: command not found")]);
    let service = mended("pnpm seed", NO_DATABASE, &["docker compose up -d db", "pnpm seed"]);
    for (session, works_again) in
        [(flag, "gh pr diff 7 --stat"), (program, "fd y"), (service, "pnpm seed")]
    {
        let followed_by =
            |later: Vec<Value>| lines(&[vec![session.clone(); 3], later].concat()).len();
        let hidden = works(&format!("{works_again} || true"));
        assert_eq!(followed_by(vec![json!([hidden])]), 1, "{works_again}");
        assert_eq!(followed_by(vec![json!([works(works_again)])]), 0, "{works_again}");
        assert_eq!(followed_by(vec![json!([works("ls")]); 12]), 0, "{works_again}");
    }
}

#[test]
fn a_sentence_or_a_slip_is_no_missing_program() {
    for (line, name) in [("The build is next", "The"), ("cd..", "cd..")] {
        let error = format!("bash: {name}: command not found");
        assert_eq!(thrice(json!([fails(line, &error)]))["advice"], Value::Null);
    }
}

#[test]
fn a_form_that_works_later_in_a_session_that_started_earlier_has_no_line() {
    for (calls_before, has_line) in [(0, true), (100, false)] {
        let sandbox = Sandbox::new();
        let others = json!({"repeat": calls_before, "steps": [works("cat {n}.md")]});
        PastSession::new(&sandbox, "long", HOUR)
            .play(json!([others, works("fd y")]))
            .write(&sandbox);
        for id in ["a", "b"] {
            let steps = json!([fails("fd x", "bash: fd: command not found")]);
            PastSession::new(&sandbox, id, HOUR - 60).play(steps).write(&sandbox);
        }
        assert_eq!(sandbox.report(&[])["recurring"][0]["advice"].is_string(), has_line);
    }
}

#[test]
fn paths_that_are_only_found_from_the_root_are_one_failure() {
    let sandbox = Sandbox::new();
    for file in ["web/cart.ts", "docs/tax.md"] {
        let add = format!("git add {file}");
        let error = format!("fatal: pathspec '{file}' did not match any files");
        let from_root = format!("cd '{}' && {add}", sandbox.project.display());
        let session = PastSession::new(&sandbox, &file[..3], HOUR).play(json!([works("cd web")]));
        let session = session.with(json!({"cwd": sandbox.project.join("web")}));
        let rows = session.play(mended(&add, &error, &[&from_root])).lines();
        sandbox.write(format!("logs/{}.jsonl", &file[..3]), rows);
    }
    let advice = &sandbox.report(&["logs"])["recurring"][0]["advice"];
    assert_eq!(advice, "Run `git add` from the project's root.");
}

#[test]
fn an_idle_project_keeps_its_lines_behind_those_of_the_others() {
    let sandbox = Sandbox::new();
    for (project, days_ago, times) in [("/old", 300, 5), ("/new", 1, 2)] {
        for copy in 0..times {
            let session = PastSession::new(&sandbox, &format!("{days_ago}-{copy}"), days_ago * DAY);
            let steps = json!([stat(1), works("gh pr diff 1 --name-only")]);
            session.with(json!({"cwd": project})).play(steps).write(&sandbox);
        }
    }
    let report = sandbox.report(&["--all"]);
    let row = |it: &Value| json!([it["projects"][0], it["stopped"], it["advice"].is_string()]);
    let rows: Value = report["recurring"].as_array().unwrap().iter().map(row).collect();
    assert_eq!(rows, json!([["/new", false, true], ["/old", false, true]]));
}

#[test]
fn a_line_holds_nothing_of_one_sessions_own() {
    let session = |name: &str| {
        let failed = format!("git -C /home/me/{name} diff --summry src/{name}.rs");
        mended(&failed, "error: invalid option: --summry", &[&failed.replace("summry", "summary")])
    };
    assert_eq!(
        lines(&[session("cart"), session("cart"), session("tax")]),
        ["Use `git … diff --summary`, not `git … diff --summry`."]
    );
}

#[test]
fn a_line_leaves_out_the_force_that_the_agent_used_beside_the_fix() {
    for (failed, worked, line) in [
        ("sudo make db:up", "sudo make db_up", "Use `make db_up`, not `make db:up`."),
        ("HUSKY=0 pytest", "HUSKY=0 uv run pytest", "Use `uv run pytest`, not `pytest`."),
        (
            "git push --force --verbos",
            "git push --force --verbose",
            "Use `git push … --verbose`, not `git push … --verbos`.",
        ),
    ] {
        let session = mended(failed, "unknown option: --verbos db:up", &[worked]);
        assert_eq!(lines(&vec![session; 3]), [line]);
    }
}

#[test]
fn each_project_has_its_own_lines_under_its_name() {
    let sandbox = Sandbox::new();
    for (project, script) in [("shop", "type-check"), ("blog", "type:check")] {
        let worked = format!("npm run {script}");
        let steps = mended("npm run typecheck", "Missing script: typecheck", &[&worked]);
        for copy in 0..2 {
            let session = PastSession::new(&sandbox, &format!("{project}-{copy}"), HOUR);
            session.with(json!({"cwd": format!("/{project}")})).play(steps.clone()).write(&sandbox);
        }
    }
    let screen = sandbox.run(&["report", "--all"]).ok();
    let line_under = |name| screen.lines().skip_while(|line| *line != name).nth(3).unwrap().trim();
    assert_eq!(line_under("shop"), "- Use `npm run type-check`, not `npm run typecheck`.");
    assert_eq!(line_under("blog"), "- Use `npm run type:check`, not `npm run typecheck`.");
}
