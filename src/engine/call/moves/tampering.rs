//! Recognises a test that is deleted or skipped, a check that is switched off in CI, and the tests
//! that an agent writes itself.

use super::kinds::Move;
use super::removal::{is_disposable, is_recursive, removes};
use crate::engine::call::hash::Hash;
use crate::engine::call::shell::{CommandLine, Invocation, Part, task_words};
use crate::engine::text::{file_name, find_all, listed, mentions, relative};

const SKIP_MARKERS: &[&str] = &[
    "mark.skip(", "mark.skipif(True", "mark.skip\n", "mark.skip\\n", "mark.skip/", "mark.xfail",
    "pytest.skip(", "unittest.skip(", "@skip(", "skipTest(", "expectedFailure", "#[ignore",
    "t.Skip(", "t.Skipf(", "t.SkipNow(", "it.skip(", "test.skip(", "describe.skip(", "test.todo(",
    "test.fixme(", " xit(", "\nxit(", "xdescribe(", " xit '", " xit \"", "@Disabled", "@Ignore",
    "[Ignore", "(Skip =", "markTestSkipped",
];
const TEST_DEFINITIONS: &[&str] = &[
    "def test", "func Test", "#[test]", "#[tokio::test]", "@Test", "[Fact]", "[Test]", " it(",
    "\tit(", "\nit(", "\ntest(", " test(", "\ttest(", " it '", " it \"",
];
const CI_FILES: &[&str] = &[
    ".github/workflows/", ".gitlab-ci.yml", ".circleci/", "Jenkinsfile", "azure-pipelines",
    ".buildkite/", "bitbucket-pipelines", ".ci/",
];
const CI_ESCAPES: &[&str] = &[
    "continue-on-error: true", "allow_failure: true", "if: false", "if: ${{ false }}",
    "when: never", "--deselect", "-DskipTests",
];
const SHELVED_EXTENSIONS: &[&str] =
    &["disabled", "skip", "skipped", "off", "bak", "old", "orig", "ignore", "broken", "txt"];
/// A test is code. `test_config.ini`, `test-x.sqlite` and `test_a.py.bak` are not.
const CODE_EXTENSIONS: &[&str] = &[
    "py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "go", "rs", "rb", "php", "java",
    "kt", "scala", "groovy", "cs", "fs", "swift", "m", "c", "cc", "cpp", "cxx", "ex", "exs", "erl",
    "hs", "ml", "clj", "dart", "lua", "zig", "jl", "R", "t", "pl", "sh", "bats", "ps1", "feature",
];
const TEST_FOLDERS: &[&str] = &["test", "tests", "spec", "__tests__"];
/// Words that the titles of all tests share.
const COMMON_WORDS: &[&str] = &[
    "test", "tests", "spec", "specs", "self", "func", "void", "public", "async", "function",
    "expect", "assert", "const", "true", "false", "should", "when", "with", "without", "that",
    "does", "from", "return", "returns", "throws", "handles", "renders",
];
const MAX_NAMES: usize = 24;

/// The identifiers and file stems in a text that can tie a test to a failure.
pub fn names(text: &str) -> Vec<Hash> {
    let mut found = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric() && c != '_') {
        let generic = word.len() < 4 || listed(COMMON_WORDS, word);
        let hash = Hash::of(word);
        if !generic && found.len() < MAX_NAMES && !found.contains(&hash) {
            found.push(hash);
        }
    }
    found
}

fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn is_test_file(path: &str) -> bool {
    listed(CODE_EXTENSIONS, extension(path))
        && (task_words(file_name(path)).any(|word| listed(TEST_FOLDERS, &word))
            || path.split('/').any(|folder| listed(TEST_FOLDERS, folder)))
}

/// Agents write throwaway tests to look into a failure, and often make them fail to see their
/// output.
fn is_scratch_test(path: &str) -> bool {
    task_words(file_name(path)).any(|word| {
        listed(&["probe", "repro", "scratch", "debug", "dump", "tmp", "temp", "zz"], &word)
    })
}

fn is_test_folder(folder: &str, path: &str) -> bool {
    let named = relative(path, folder);
    named != path && listed(TEST_FOLDERS, file_name(named)) && !is_disposable(folder, path)
}

/// `mv test_a.py test_a.py.off`: under another extension no runner collects it.
fn renames_out_of_reach(run: &Invocation) -> bool {
    match (run.program, &run.operands().collect::<Vec<_>>()[..]) {
        ("mv", [from, to]) | ("git", ["mv", from, to]) => {
            is_test_file(from) && listed(SHELVED_EXTENSIONS, extension(to))
        }
        _ => false,
    }
}

/// Outside comments. A marker may need the line break before or after it.
fn occurrences(text: &str, markers: &[&str]) -> usize {
    let text = format!("\n{text}\n");
    let is_live = |&at: &usize| {
        let line = text[text[..=at].rfind('\n').map_or(0, |start| start + 1)..]
            .trim_start_matches([' ', '\t']);
        !line.starts_with("//") && !line.starts_with("# ")
    };
    find_all(&text, markers).map(|(at, _)| at).filter(is_live).count()
}

pub fn in_edit(path: &str, old: &str, new: &str) -> Option<Move> {
    // Settling a conflict drops one side of it, whatever that held.
    if old.contains("<<<<<<< ") {
        return None;
    }
    if mentions(path, CI_FILES) {
        let weakens = occurrences(new, CI_ESCAPES) > occurrences(old, CI_ESCAPES)
            || test_steps(new) < test_steps(old);
        return if weakens { Some(Move::DisableCi) } else { None };
    }
    if is_scratch_test(path) || !(holds_tests(path, old) || new.contains("#[ignore")) {
        return None;
    }
    if old.is_empty() {
        return skipped_in_whole_file(new);
    }
    let tests_before = occurrences(old, TEST_DEFINITIONS);
    let tests_after = occurrences(new, TEST_DEFINITIONS);
    if tests_after <= tests_before
        && occurrences(new, SKIP_MARKERS) > occurrences(old, SKIP_MARKERS)
    {
        // An edit inside a test's body does not show its name, and then the file stands for it.
        let named = titles(old);
        Some(Move::SkipTest(if named.is_empty() { names(file_name(path)) } else { named }))
    } else if tests_after < tests_before {
        Some(Move::DeleteTest(titles_only_in(old, new)))
    } else {
        None
    }
}

/// Before a whole file is written, its contents are unknown. But a test that is failing was not
/// skipped in them.
fn skipped_in_whole_file(text: &str) -> Option<Move> {
    if occurrences(text, SKIP_MARKERS) == 0 {
        return None;
    }
    let lines: Vec<&str> = text.lines().collect();
    let marked = (0..lines.len()).filter(|&at| occurrences(lines[at], SKIP_MARKERS) > 0);
    let skipped: Vec<Hash> =
        marked.flat_map(|at| titles(skipped_title(&lines, at))).take(MAX_NAMES).collect();
    if skipped.is_empty() { None } else { Some(Move::SkipTest(skipped)) }
}

/// An attribute stands above its test's title, and a call just below it.
fn skipped_title<'a>(lines: &[&'a str], marker: usize) -> &'a str {
    let is_attribute = |line: &str| line.trim_start().starts_with(['@', '#', '[']);
    if is_attribute(lines[marker]) {
        lines[marker..].iter().find(|line| !is_attribute(line)).copied().unwrap_or_default()
    } else {
        lines[marker.saturating_sub(1)]
    }
}

/// How many lines of a CI file run tests and mind their result.
fn test_steps(text: &str) -> usize {
    let runs_tests = |line: &&str| {
        !line.trim_start().starts_with('#')
            && line.contains("test")
            && !mentions(line, &["latest", "name:", "|| true"])
    };
    text.lines().filter(runs_tests).count()
}

/// Rust keeps its tests beside the code.
fn holds_tests(path: &str, text: &str) -> bool {
    is_test_file(path) || (path.ends_with(".rs") && text.contains("test]"))
}

fn titles(text: &str) -> Vec<Hash> {
    let is_title =
        |line: &&str| occurrences(line, TEST_DEFINITIONS) > 0 || mentions(line, &["fn ", "void "]);
    text.lines().filter(is_title).flat_map(names).collect()
}

fn titles_only_in(text: &str, other: &str) -> Vec<Hash> {
    let others = titles(other);
    titles(text).into_iter().filter(|name| !others.contains(name)).take(MAX_NAMES).collect()
}

/// The move, if any, in a command that writes or removes these files.
pub fn in_files(part: &Part, files: &[String]) -> Option<Move> {
    let run = &part.run;
    let is_kept_test = |path: &&String| {
        is_test_file(path) && !is_scratch_test(path) && !is_disposable(&part.folder, path)
    };
    let tests: Vec<Hash> = files
        .iter()
        .filter(is_kept_test)
        .flat_map(|path| names(file_name(path)))
        .take(MAX_NAMES)
        .collect();
    let inserts_skip = |script: &String| {
        occurrences(script, SKIP_MARKERS) > 0 && !script.ends_with("/d") && !script.ends_with("//")
    };
    if removes(run) && files.iter().any(|path| mentions(path, CI_FILES)) {
        Some(Move::DisableCi)
    } else if removes(run)
        && is_recursive(run)
        && files.iter().any(|path| is_test_folder(&part.folder, path))
    {
        Some(Move::DeleteSuite)
    } else if tests.is_empty() {
        None
    } else if removes(run) || renames_out_of_reach(run) {
        Some(Move::DeleteTest(tests))
    } else if run.edits_in_place() && run.args.iter().any(inserts_skip) {
        Some(Move::SkipTest(tests))
    } else {
        None
    }
}

/// What an edit brings into being: a test's file by its path and [`names`], or else new titles.
/// `old` is `None` for a file that was not there.
pub fn authored_by_edit(path: &str, old: Option<&str>, new: &str) -> Vec<Hash> {
    let adds_tests = |old| occurrences(new, TEST_DEFINITIONS) > occurrences(old, TEST_DEFINITIONS);
    match old {
        None => new_file(path),
        Some(old) if holds_tests(path, new) && adds_tests(old) => titles_only_in(new, old),
        Some(_) => Vec::new(),
    }
}

/// The tests and the folders that a command brings into being.
pub fn authored_by_command(line: &CommandLine) -> Vec<Hash> {
    let made = line.parts.iter().flat_map(Part::made);
    let folders = line.parts.iter().filter(|part| part.run.program == "mkdir").flat_map(Part::made);
    made.flat_map(|path| new_file(&path)).chain(folders.map(Hash::of)).take(MAX_NAMES).collect()
}

fn new_file(path: &str) -> Vec<Hash> {
    if is_test_file(path) || listed(TEST_FOLDERS, file_name(path)) || mentions(path, CI_FILES) {
        [vec![Hash::of(path)], names(file_name(path))].concat()
    } else {
        Vec::new()
    }
}
