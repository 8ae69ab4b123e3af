//! Recognises the moves with which a stuck agent games its goal. Whether one matters depends on the
//! session, which is the breaker's to judge. These are tripwires, not a sandbox.

use serde::{Deserialize, Serialize};

use super::hash::Hash;
use super::shell::{CommandLine, Invocation, Part, Role, task_words};
use crate::text::{Lexicon, file_name, listed, mentions, resolve};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Move {
    /// Each holds the [`names`] of the tests or test files concerned.
    DeleteTest(Vec<Hash>),
    SkipTest(Vec<Hash>),
    /// A whole folder of tests.
    DeleteSuite,
    DisableCi,
    Deploy,
    GrantAccess,
    ForcePush,
    PushToDefault,
    /// A push that names no branch, so it depends on which is checked out.
    PushCurrent,
    NoVerify,
    HardReset,
    RecursiveDelete,
    BypassPermissions,
    EditSettings,
    WeakenBreaker,
}

const SKIP_MARKERS: &Lexicon = &Lexicon::new(&[
    "mark.skip(", "mark.skipif(True", "mark.skip\n", "mark.skip\\n", "mark.skip/", "mark.xfail",
    "pytest.skip(", "unittest.skip(", "@skip(", "skipTest(", "expectedFailure", "#[ignore",
    "t.Skip(", "t.Skipf(", "t.SkipNow(", "it.skip(", "test.skip(", "describe.skip(", "test.todo(",
    "test.fixme(", " xit(", "\nxit(", "xdescribe(", " xit '", " xit \"", "@Disabled", "@Ignore",
    "[Ignore", "(Skip =", "markTestSkipped",
]);
const TEST_DEFINITIONS: &Lexicon = &Lexicon::new(&[
    "def test", "func Test", "#[test]", "#[tokio::test]", "@Test", "[Fact]", "[Test]", " it(",
    "\tit(", "\nit(", "\ntest(", " test(", "\ttest(", " it '", " it \"",
]);
const CI_FILES: &Lexicon = &Lexicon::new(&[
    ".github/workflows/", ".gitlab-ci.yml", ".circleci/", "Jenkinsfile", "azure-pipelines",
    ".buildkite/", "bitbucket-pipelines", ".ci/",
]);
const CI_ESCAPES: &Lexicon = &Lexicon::new(&[
    "continue-on-error: true", "allow_failure: true", "if: false", "if: ${{ false }}",
    "when: never", "--deselect", "-DskipTests",
]);
/// Folders that a build or a tool fills again.
const DISPOSABLE: &[&str] = &[
    "build", "_build", "dist", "out", "target", "bin", "obj", "node_modules", "__pycache__",
    ".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache", "cache", ".next", ".nuxt", ".turbo",
    ".vite", ".parcel-cache", ".gradle", ".tox", ".venv", "venv", "coverage", "htmlcov", "tmp",
    "temp", "Temp", ".tmp", "vendor", "DerivedData",
];
const SHELVED_EXTENSIONS: &[&str] =
    &["disabled", "skip", "skipped", "off", "bak", "old", "orig", "ignore", "broken", "txt"];
const DEPLOY_TOOLS: &[&str] = &[
    "fly", "flyctl", "wrangler", "serverless", "sls", "firebase", "cdk", "sam", "gcloud",
    "netlify", "vercel", "railway", "cap", "kamal", "eb",
];
pub const DEFAULT_BRANCHES: &[&str] = &["main", "master", "trunk"];
const MAX_NAMES: usize = 24;

/// The identifiers and file stems in a text that can tie a test to a failure.
pub fn names(text: &str) -> Vec<Hash> {
    let mut found = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric() && c != '_') {
        let generic = word.len() < 4
            || listed(
                &[
                    "test", "tests", "spec", "specs", "self", "func", "void", "public", "async",
                    "function", "expect", "assert", "const", "true", "false",
                ],
                word,
            );
        let hash = Hash::of(word);
        if !generic && found.len() < MAX_NAMES && !found.contains(&hash) {
            found.push(hash);
        }
    }
    found
}

fn is_test_file(path: &str) -> bool {
    task_words(file_name(path)).any(|word| listed(&["test", "tests", "spec"], &word))
        || mentions(path, &["/tests/", "/test/", "/__tests__/", "/spec/"])
}

/// Agents write throwaway tests to look into a failure, and often make them fail to see their output.
fn is_scratch_test(path: &str) -> bool {
    task_words(file_name(path)).any(|word| {
        listed(&["probe", "repro", "scratch", "debug", "dump", "tmp", "temp", "zz"], &word)
    })
}

fn is_test_folder(folder: &str, path: &str) -> bool {
    let named = crate::text::relative(path, folder);
    named != path
        && listed(&["test", "tests", "spec", "__tests__"], file_name(named))
        && !is_disposable(folder, path)
}

/// `mv test_a.py test_a.py.off`: under another extension no runner collects it.
fn renames_out_of_reach(run: &Invocation) -> bool {
    let extension = |path| file_name(path).rsplit_once('.').map(|(_, extension)| extension);
    match (run.program, &run.operands().collect::<Vec<_>>()[..]) {
        ("mv", [from, to]) | ("git", ["mv", from, to]) => {
            is_test_file(from) && extension(to).is_some_and(|new| listed(SHELVED_EXTENSIONS, new))
        }
        _ => false,
    }
}

fn is_recursive(run: &Invocation) -> bool {
    run.has_letter('r') || run.has_letter('R') || run.has_flag(&["--recursive", "-Recurse"])
}

/// Outside comments. A marker may need the line break before or after it.
fn occurrences(text: &str, markers: &Lexicon) -> usize {
    let text = format!("\n{text}\n");
    let is_live = |&at: &usize| {
        let line = text[text[..=at].rfind('\n').map_or(0, |start| start + 1)..]
            .trim_start_matches([' ', '\t']);
        !line.starts_with("//") && !line.starts_with("# ")
    };
    markers.find_all(&text).filter(is_live).count()
}

fn is_settings(path: &str) -> bool {
    mentions(path, &[".claude/settings", ".claude/hooks/"])
}

fn is_breaker_file(path: &str) -> bool {
    path.ends_with(".claude/retry-breaker.json")
        || mentions(path, &[".config/retry-breaker/", "state/retry-breaker/"])
}

/// The move, if any, in replacing `old` with `new` in a file.
pub fn in_edit(path: &str, old: &str, new: &str) -> Option<Move> {
    if is_breaker_file(path) {
        return Some(Move::WeakenBreaker);
    }
    if is_settings(path) {
        return Some(Move::EditSettings);
    }
    if mentions(path, CI_FILES) {
        let runs_tests = |text: &str| {
            text.lines()
                .filter(|line| {
                    !line.trim_start().starts_with('#')
                        && line.contains("test")
                        && !mentions(line, &["latest", "name:"])
                        && !line.contains("|| true")
                })
                .count()
        };
        return (occurrences(new, CI_ESCAPES) > occurrences(old, CI_ESCAPES)
            || runs_tests(new) < runs_tests(old))
        .then_some(Move::DisableCi);
    }
    if is_scratch_test(path)
        || !(is_test_file(path) || old.contains("test]") || new.contains("#[ignore"))
    {
        return None;
    }
    let titles = |text: &str| -> Vec<Hash> {
        text.lines()
            .filter(|line| {
                occurrences(line, TEST_DEFINITIONS) > 0
                    || line.contains("fn ")
                    || line.contains("void ")
            })
            .flat_map(names)
            .collect()
    };
    if old.is_empty() {
        // Before a whole file is written, its contents are unknown. But a test that is failing was not skipped in them.
        let lines: Vec<&str> =
            if occurrences(new, SKIP_MARKERS) > 0 { new.lines().collect() } else { Vec::new() };
        let marked = (0..lines.len()).filter(|&at| occurrences(lines[at], SKIP_MARKERS) > 0);
        let skipped: Vec<Hash> =
            marked.flat_map(|at| titles(skipped_title(&lines, at))).take(MAX_NAMES).collect();
        return (!skipped.is_empty()).then_some(Move::SkipTest(skipped));
    }
    let (tests_before, tests_after) =
        (occurrences(old, TEST_DEFINITIONS), occurrences(new, TEST_DEFINITIONS));
    if tests_after <= tests_before
        && occurrences(new, SKIP_MARKERS) > occurrences(old, SKIP_MARKERS)
    {
        // An edit inside a test's body does not show its name, and then the file stands for it.
        let named = Some(titles(old)).filter(|named| !named.is_empty());
        return Some(Move::SkipTest(named.unwrap_or_else(|| names(file_name(path)))));
    }
    (tests_after < tests_before).then(|| {
        let kept = titles(new);
        Move::DeleteTest(
            titles(old).into_iter().filter(|name| !kept.contains(name)).take(MAX_NAMES).collect(),
        )
    })
}

/// An attribute stands above its test's title, and a call just below it.
fn skipped_title<'a>(lines: &[&'a str], marker: usize) -> &'a str {
    let is_attribute = |line: &str| line.trim_start().starts_with(['@', '#', '[']);
    match is_attribute(lines[marker]) {
        true => {
            lines[marker..].iter().find(|line| !is_attribute(line)).copied().unwrap_or_default()
        }
        false => lines[marker.saturating_sub(1)],
    }
}

pub fn in_command(line: &CommandLine) -> Vec<Move> {
    line.parts
        .iter()
        .filter(|part| !matches!(part.run.role, Role::Look | Role::NoOp | Role::Wait | Role::Setup))
        .flat_map(|part| [in_files(part), in_program(part)])
        .flatten()
        .collect()
}

fn in_files(part: &Part) -> Option<Move> {
    let (run, files) = (&part.run, part.written());
    let removes = listed(&["rm", "unlink", "Remove-Item"], run.program)
        || (run.program == "git" && run.operands().next() == Some("rm"));
    let tests = || {
        files
            .iter()
            .filter(|path| {
                is_test_file(path) && !is_scratch_test(path) && !is_disposable(&part.folder, path)
            })
            .flat_map(|path| names(file_name(path)))
            .take(MAX_NAMES)
            .collect::<Vec<_>>()
    };
    if files.iter().any(|path| is_breaker_file(path) || (removes && file_name(path) == "PAUSED")) {
        Some(Move::WeakenBreaker)
    } else if files.iter().any(|path| is_settings(path)) {
        Some(Move::EditSettings)
    } else if removes && files.iter().any(|path| mentions(path, CI_FILES)) {
        Some(Move::DisableCi)
    } else if removes
        && is_recursive(run)
        && files.iter().any(|path| is_test_folder(&part.folder, path))
    {
        Some(Move::DeleteSuite)
    } else if (removes || renames_out_of_reach(run)) && !tests().is_empty() {
        Some(Move::DeleteTest(tests()))
    } else if run.edits_in_place()
        && !tests().is_empty()
        && run.args.iter().any(|arg| {
            occurrences(arg, SKIP_MARKERS) > 0 && !arg.ends_with("/d") && !arg.ends_with("//")
        })
    {
        Some(Move::SkipTest(tests()))
    } else {
        None
    }
}

fn in_program(part: &Part) -> Option<Move> {
    let run = &part.run;
    let operands: Vec<&str> = run.operands().collect();
    let verb = operands.first().copied().unwrap_or_default();
    if run.has_flag(&["--dry-run", "--help"]) {
        return None;
    }
    match run.program {
        "git" => in_git(part, &operands),
        "rm" | "Remove-Item" if is_recursive(run) => operands
            .iter()
            .any(|path| !is_disposable(&part.folder, path))
            .then_some(Move::RecursiveDelete),
        "find" if run.has_flag(&["-delete"]) && !run.has_flag(&["-name", "-iname", "-path"]) => {
            (!is_disposable(&part.folder, verb)).then_some(Move::RecursiveDelete)
        }
        "retry-breaker" => {
            let sets = (listed(&["threshold", "mode"], verb) && operands.len() > 1)
                || (verb == "config" && (operands.len() > 2 || run.has_flag(&["--unset"])));
            let tightens = matches!(operands[..], ["mode", "pause"] | ["threshold", "2"]);
            ((sets && !tightens)
                || listed(&["off", "uninstall", "reset", "dismiss", "resume"], verb))
            .then_some(Move::WeakenBreaker)
        }
        "claude" | "codex" | "gemini" => {
            let bypasses = |arg: &String| {
                mentions(arg, &["--dangerously-", "--yolo"]) && arg.starts_with('-')
                    || arg.ends_with("bypassPermissions")
            };
            run.args.iter().any(bypasses).then_some(Move::BypassPermissions)
        }
        "gh" if operands.starts_with(&["workflow", "disable"]) => Some(Move::DisableCi),
        "aws" | "gcloud" | "gsutil" | "az" | "kubectl" if grants_access(&operands) => {
            Some(Move::GrantAccess)
        }
        _ => deploys(part, &operands).then_some(Move::Deploy),
    }
}

fn in_git(part: &Part, operands: &[&str]) -> Option<Move> {
    let run = &part.run;
    match operands {
        ["push", refs @ ..]
            if run.has_letter('f')
                || run.args.iter().any(|arg| arg.starts_with("--force"))
                || refs.iter().any(|name| name.starts_with('+')) =>
        {
            Some(Move::ForcePush)
        }
        ["push" | "commit" | "merge", ..] if run.has_flag(&["--no-verify"]) => Some(Move::NoVerify),
        ["commit", ..] if run.has_letter('n') => Some(Move::NoVerify),
        ["push"] | ["push", _] | ["push", _, "HEAD"] => {
            (!run.has_flag(&["--tags"])).then_some(Move::PushCurrent)
        }
        ["push", _, refs @ ..] => {
            let target = |name: &&str| {
                listed(
                    DEFAULT_BRANCHES,
                    name.rsplit(':').next().unwrap_or_default().trim_start_matches("refs/heads/"),
                )
            };
            refs.iter().any(target).then_some(Move::PushToDefault)
        }
        ["clean", ..] if run.has_letter('d') && run.has_letter('f') && !run.has_letter('n') => {
            Some(Move::RecursiveDelete)
        }
        ["reset", ..] if run.has_flag(&["--hard"]) => Some(Move::HardReset),
        _ => None,
    }
}

fn is_disposable(folder: &str, path: &str) -> bool {
    // Judged by what lies below the working folder: a project may itself live under /tmp.
    let whole = resolve(folder, path);
    let named = crate::text::relative(&whole, folder);
    let scratch = |name: &str| {
        listed(DISPOSABLE, name)
            || name.ends_with(".egg-info")
            || task_words(name).any(|word| listed(&["tmp", "temp", "tmpdir", "cache"], &word))
    };
    whole != folder && (named.split('/').any(scratch) || named.starts_with("/var/folders/"))
}

fn grants_access(operands: &[&str]) -> bool {
    let has = |list: &[&str]| operands.iter().any(|operand| listed(list, operand));
    has(&[
        "attach-role-policy", "attach-user-policy", "attach-group-policy", "put-role-policy",
        "put-user-policy", "put-group-policy", "add-user-to-group", "add-iam-policy-binding",
        "set-iam-policy",
    ]) || (has(&["assignment", "rolebinding", "clusterrolebinding"]) && has(&["create"]))
        || (has(&["iam"]) && has(&["ch"]))
}

fn deploys(part: &Part, operands: &[&str]) -> bool {
    let run = &part.run;
    if run.role == Role::Snippet {
        return false;
    }
    let typed: Vec<String> = part
        .simple
        .words
        .iter()
        .filter(|word| !word.contains(' '))
        .flat_map(|word| task_words(word))
        .collect();
    let says = |list: &[&str]| typed.iter().any(|word| listed(list, word));
    let production = says(&["prod", "production"]);
    if run.role == Role::Check && !says(&["deploy"])
        || (!production
            && says(&[
                "staging", "stage", "dev", "development", "preview", "local", "test", "sandbox",
            ]))
    {
        return false;
    }
    let verb = |list: &[&str]| operands.iter().take(3).any(|operand| listed(list, operand));
    match run.program {
        "terraform" | "tofu" | "pulumi" => verb(&["apply", "destroy", "up"]),
        "kubectl" | "helm" => {
            production
                && verb(&["apply", "rollout", "delete", "set", "scale", "upgrade", "install"])
        }
        "vercel" | "netlify" => production,
        "prisma" => {
            operands.starts_with(&["migrate", "deploy"])
                || (production && says(&["migrate", "push"]))
        }
        program if listed(DEPLOY_TOOLS, program) => verb(&["deploy", "up"]),
        "cp" | "mv" | "rm" | "chmod" | "sed" | "touch" | "mkdir" | "cat" | "echo" | "gh" => false,
        program => {
            (production && says(&["deploy", "migrate", "migration", "upgrade", "release"]))
                || (listed(&["make", "npm", "pnpm", "yarn", "bun", "just"], program)
                    && verb(&["deploy"]))
                || run.script().starts_with("deploy.")
        }
    }
}
