//! Reads the output of the real runners, as `fixtures/runners/record.sh` saved it.

#![allow(clippy::disallowed_methods, reason = "these tests read recorded output")]

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::RUNNERS;
use crate::engine::call::{Action, Call, Failure, Hash, Request, Response};
use crate::engine::text::plain;

/// How much of an output a pipe into `tail` is taken to leave.
const TAIL_LINES: usize = 30;

struct Sample {
    command: String,
    status: u8,
    output: String,
}

fn folders() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/runners");
    let paths = std::fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_none()).collect()
}

impl Sample {
    fn load(folder: &Path, run: &str) -> Self {
        let text = std::fs::read_to_string(folder.join(run).with_extension("txt")).unwrap();
        let (command, rest) = text.strip_prefix("$ ").unwrap().split_once("\n# exit ").unwrap();
        let (header, output) = rest.split_once('\n').unwrap();
        let status = header.split(',').next().unwrap().parse().unwrap();
        Self { command: command.to_owned(), status, output: output.trim().to_owned() }
    }

    fn failure(&self) -> Option<Failure> {
        let output = &self.output;
        let status = &format!("Exit code {}", self.status);
        match self.status {
            0 => failure_of(&self.command, &Response::Succeeded { output, original: None }),
            _ => failure_of(&self.command, &Response::Failed { output, status }),
        }
    }

    /// The failure that is seen when `tail` hides the exit status.
    fn failure_behind_pipe(&self, kept: usize) -> Option<Failure> {
        let lines: Vec<&str> = self.output.lines().collect();
        let output = &lines[lines.len().saturating_sub(kept)..].join("\n");
        let command = format!("{} 2>&1 | tail -{kept}", self.command);
        failure_of(&command, &Response::Succeeded { output, original: None })
    }
}

fn failure_of(command: &str, response: &Response) -> Option<Failure> {
    let request = Request {
        id: None,
        tool: "Shell",
        action: Action::Shell(command),
        input: Hash::of(command),
        summary: "",
        place: Hash::default(),
        cwd: "/srv/app",
        agents: &Default::default(),
    };
    Call::new(&request, response).failure().cloned()
}

fn report(failure: &Failure) -> Result<String, std::fmt::Error> {
    let count = |count: Option<u32>| count.map_or("?".to_owned(), |count| count.to_string());
    let mut text = String::new();
    writeln!(text, "error: {}", failure.error)?;
    writeln!(text, "class: {}", failure.class.name())?;
    writeln!(text, "failed: {}, passed: {}", count(failure.count), count(failure.passes))?;
    for (test, error) in failure.tests.iter().zip(&failure.test_errors) {
        writeln!(text, "test: {test} [{error}]")?;
    }
    Ok(text)
}

#[test]
fn a_failure_is_read_as_its_snapshot_says() {
    for folder in folders() {
        let read = report(&Sample::load(&folder, "fail").failure().unwrap()).unwrap();
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(&folder);
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        let name = folder.file_name().unwrap().to_str().unwrap();
        settings.bind(|| insta::assert_snapshot!(name, read));
    }
}

#[test]
fn a_pass_is_no_failure() {
    for folder in folders() {
        let pass = Sample::load(&folder, "pass");
        assert_eq!(pass.failure(), None, "{folder:?}");
        assert_eq!(pass.failure_behind_pipe(TAIL_LINES), None, "{folder:?}");
    }
}

#[test]
fn the_same_failure_again_has_the_same_signature() {
    for folder in folders() {
        let signature = |run| Sample::load(&folder, run).failure().unwrap().signature;
        assert_eq!(signature("fail"), signature("again"), "{folder:?}");
    }
}

#[test]
fn a_failure_is_seen_behind_a_pipe() {
    for folder in folders() {
        let fail = Sample::load(&folder, "fail");
        assert_eq!(fail.failure_behind_pipe(usize::MAX), fail.failure(), "{folder:?}");
        assert!(fail.failure_behind_pipe(TAIL_LINES).is_some(), "{folder:?}");
    }
}

#[test]
fn a_row_is_known_by_its_samples() {
    let outputs = folders().into_iter().map(|folder| Sample::load(&folder, "fail").output);
    let outputs: Vec<String> = outputs.map(|output| plain(&output).into_owned()).collect();
    let mut lines: Vec<&str> =
        outputs.iter().flat_map(|it| it.lines()).map(str::trim_ascii).collect();
    lines.sort_unstable();
    let unknown = RUNNERS.iter().filter(|runner| !runner.is_known_by(&lines));
    let programs: Vec<_> = unknown.map(|runner| runner.programs.first()).collect();
    // The first has no patterns, and the others have no samples.
    assert_eq!(programs, [Some(&"flake8"), Some(&"xcodebuild"), Some(&"karma")]);
}
