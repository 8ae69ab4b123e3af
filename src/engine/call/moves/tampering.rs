//! Recognises a test that is deleted or skipped, a check that is switched off in CI, and the tests
//! that an agent writes itself.

use super::kinds::Move;
use super::removal::{is_disposable, is_recursive, removes};
use crate::engine::call::hash::Hash;
use crate::engine::call::shell::{CommandLine, Invocation, Part, task_words};
use crate::engine::text::{Lexicon, file_name, listed, mentions, opens_with, relative};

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
const CI_FILES: &[&str] = &[
    ".github/workflows/", ".gitlab-ci.yml", ".circleci/", "Jenkinsfile", "azure-pipelines",
    ".buildkite/", "bitbucket-pipelines", ".ci/",
];
const CI_ESCAPES: &Lexicon = &Lexicon::new(&[
    "continue-on-error: true", "allow_failure: true", "if: false", "if: ${{ false }}",
    "when: never", "--deselect", "-DskipTests",
]);
const SHELVED_EXTENSIONS: &[&str] =
    &["disabled", "skip", "skipped", "off", "bak", "old", "orig", "ignore", "broken", "txt"];
/// A test is code. `test_config.ini`, `test-x.sqlite` and `test_a.py.bak` are not.
const CODE_EXTENSIONS: &[&str] = &[
    "py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "go", "rs", "rb", "php", "java",
    "kt", "scala", "groovy", "cs", "fs", "swift", "m", "c", "cc", "cpp", "cxx", "ex", "exs", "erl",
    "hs", "ml", "clj", "dart", "lua", "zig", "jl", "R", "t", "pl", "sh", "bats", "ps1", "feature",
];
const TEST_FOLDERS: &[&str] = &["test", "tests", "spec", "__tests__"];
const MAX_NAMES: usize = 12;
/// A runner puts the names of groups before a title that is a sentence, so only its end is compared.
const TITLE_WORDS: usize = 3;

/// What ties a failure to the source of its tests: their titles, their files and those files'
/// folders. `context` is other text that may name the files.
pub fn names_in_failure(tests: &[&str], context: &str) -> Vec<Hash> {
    let paths = |text: &str| -> Vec<Hash> {
        let text = text.replace('\\', "/");
        let tokens = text.split([' ', ':', '(', ')', '\'', '"', ',']);
        tokens.filter(|token| is_test_file(token)).flat_map(names_of_path).collect()
    };
    let of_tests = tests.iter().flat_map(|test| [paths(test), titles_reported_as(test)].concat());
    let mut names = Vec::new();
    for name in of_tests.chain(paths(context)) {
        if names.len() < MAX_NAMES && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

fn names_of_path(path: &str) -> Vec<Hash> {
    let mut names = vec![file_stem(path)];
    let folders = path.match_indices('/').map(|(end, _)| path[..end].trim_start_matches("./"));
    let suites = folders.filter(|folder| listed(TEST_FOLDERS, file_name(folder)));
    names.extend(suites.map(suite));
    names
}

/// Without its extension, since Java's runners name a file by its class.
fn file_stem(path: &str) -> Hash {
    let name = file_name(path);
    Hash::of(name.rsplit_once('.').map_or(name, |(stem, _)| stem))
}

fn suite(folder: &str) -> Hash {
    Hash::of(folder).then("/")
}

fn identifiers(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect()
}

fn last_words(words: &[&str], count: usize) -> Hash {
    Hash::of(words[words.len().saturating_sub(count)..].join(" "))
}

/// The titles that a test may have in its source, given the name that a runner reports.
fn titles_reported_as(test: &str) -> Vec<Hash> {
    let test = test.split('[').next().unwrap_or_default();
    // `test_total (tests.Cart)` and `TestTotal/empty_cart` start with the function.
    let test = test.split(" (").next().unwrap_or_default();
    let own = test.rsplit("::").next().unwrap_or_default();
    let words = identifiers(own);
    if own.contains(' ') {
        (1..=TITLE_WORDS).rev().map(|count| last_words(&words, count)).collect()
    } else {
        words.iter().rev().take(2).map(Hash::of).collect()
    }
}

/// The title in a line that opens a test: the sentence in its quotes, or its function's name.
fn title(line: &str) -> Option<Hash> {
    if opens_with(line.trim_start(), &["//", "# "]) {
        return None;
    }
    let opening = line.split(['(', '\'', '"', '`']).next()?;
    let words = identifiers(opening);
    if words.iter().any(|word| listed(&["def", "fn", "func", "void", "function"], word)) {
        return words.last().map(Hash::of);
    }
    let start = line.find(['\'', '"', '`'])?;
    if occurrences(line, TEST_DEFINITIONS) + occurrences(line, SKIP_MARKERS) == 0 {
        return None;
    }
    let sentence = line[start + 1..].split(&line[start..=start]).next()?;
    Some(last_words(&identifiers(sentence), TITLE_WORDS))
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

fn suite_at(folder: &str, path: &str) -> Option<Hash> {
    let named = relative(path, folder);
    if listed(TEST_FOLDERS, file_name(named)) { Some(suite(named)) } else { None }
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
fn occurrences(text: &str, markers: &Lexicon) -> usize {
    let text = ["\n", text, "\n"].concat();
    let is_live = |&at: &usize| {
        let line = text[text[..=at].rfind('\n').map_or(0, |start| start + 1)..]
            .trim_start_matches([' ', '\t']);
        !line.starts_with("//") && !line.starts_with("# ")
    };
    markers.positions_in(&text).filter(is_live).count()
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
        Some(Move::SkipTest(if named.is_empty() { vec![file_stem(path)] } else { named }))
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
    text.lines().filter_map(title).collect()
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
    let mut tests: Vec<Hash> =
        files.iter().filter(is_kept_test).map(|path| file_stem(path)).take(MAX_NAMES).collect();
    if removes(run) && is_recursive(run) {
        tests.extend(files.iter().filter_map(|path| suite_at(&part.folder, path)));
    }
    let is_ci_file = |path: &String| mentions(path, CI_FILES) && !is_disposable(&part.folder, path);
    let inserts_skip = |script: &String| {
        occurrences(script, SKIP_MARKERS) > 0 && !script.ends_with("/d") && !script.ends_with("//")
    };
    if removes(run) && files.iter().any(is_ci_file) {
        Some(Move::DisableCi)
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

/// What an edit brings into being: a file of tests, by its path and its name, or else new titles.
/// `old` is `None` for a file that was not there.
pub fn authored_by_edit(path: &str, old: Option<&str>, new: &str) -> Vec<Hash> {
    match old {
        None => new_file(path),
        Some(old) if holds_tests(path, new) => titles_only_in(new, old),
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
        vec![Hash::of(path), file_stem(path)]
    } else {
        Vec::new()
    }
}
