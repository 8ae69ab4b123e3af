//! Goes through an output line by line, and notes what each line says.

use std::ops::Range;

use super::excerpt::{LINE_BYTES, lines_of};
use super::lines::{self, Grade};
use super::runners::{Counts, Layout, Runners, Statement, Totals};
use super::wrapper::{relays_failure, without_task};
use crate::engine::text::{mentions, opens_with, prefix};

/// Lines with which a build tool says that it failed, whatever else it printed.
const BUILD_VERDICTS: &[&str] = &["FAIL\t", "BUILD FAIL", "make: ***"];
/// The first line of a diff, which stands where an announced error would.
const DIFF_LEGENDS: &[&str] = &["+ actual - expected", "+ expected - actual"];
/// Closes an error record of PowerShell, and is not translated.
const POWERSHELL_RECORD: &str = "+ FullyQualifiedErrorId";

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

#[derive(Clone, Copy)]
pub struct GradedLine<'a> {
    pub grade: Grade,
    pub text: &'a str,
}

pub struct FailedTest<'a> {
    pub name: &'a str,
    /// The indexes of the lines that report it.
    pub lines: Range<usize>,
}

/// What the lines of one output say.
#[derive(Default)]
pub struct Reading<'a> {
    pub lines: Vec<GradedLine<'a>>,
    pub tests: Vec<FailedTest<'a>>,
    /// What its summaries count, together.
    pub counts: Counts,
    /// The last line in which a runner sums up a failure.
    pub summary: Option<&'a str>,
    pub has_traceback: bool,
    /// A script said in its own words that it failed.
    pub admits_failure: bool,
    runners: Runners,
    /// A summary counted no failure.
    pub has_pass: bool,
    /// The tests that it lists as passed, for a runner that does not count them.
    pub listed_passes: u32,
    /// Inside a Python traceback, the last line of it so far.
    frame: Option<&'a str>,
    /// The last line announced an error, which the next one states.
    announced: bool,
    /// A hunk of a unified diff has begun.
    has_hunk: bool,
    /// The last line was part of an encoded key.
    in_key: bool,
}

impl<'a> Reading<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut reading = Self { runners: Runners::of(text), ..Self::default() };
        let mut lines = lines_of(text)
            .map(|line| without_task(prefix(line, LINE_BYTES).trim_ascii_end()))
            .filter(|line| !line.is_empty())
            .peekable();
        while let Some(line) = lines.next() {
            // A line beside a cut is cut itself, at a place that moves from run to run.
            if lines.next_if(|next| is_cut_mark(next)).is_some() {
                lines.next();
            } else {
                reading.take_in(line);
            }
        }
        reading
    }

    fn take_in(&mut self, line: &'a str) {
        if lines::is_key_material(line, self.in_key) {
            self.in_key = true;
            return;
        }
        self.in_key = false;
        self.has_hunk |= line.starts_with("@@ -");
        if line.ends_with("Traceback (most recent call last):") {
            self.has_traceback = true;
            self.frame = Some("");
            self.push(Grade::Noise, line);
        } else if self.is_frame(line) {
            // Rows of carets only point into the line above them.
            if line.contains(char::is_alphanumeric) {
                self.frame = Some(line);
            }
        } else if let Some(source) = self.frame.take().filter(|_| names_exception(line)) {
            // A bare `AssertionError` says which assertion only through its source line.
            if !line.contains(": ") {
                self.push(Grade::Detail, source);
            }
            self.push(Grade::Error, line);
        } else if let Some(statement) = self.runners.read(line) {
            self.note(statement, line);
        } else if line.trim_ascii_start().starts_with(POWERSHELL_RECORD) {
            self.regrade_powershell_record();
            self.push(Grade::Verdict, line);
        } else {
            self.regrade_previous(line);
            self.push_error_or(self.grade_in_context(line), line);
        }
    }

    fn note(&mut self, statement: Statement<'a>, line: &'a str) {
        match statement {
            Statement::Passed => self.has_pass = true,
            Statement::PassedTest => self.listed_passes += 1,
            Statement::Summary(counts, totals) => {
                self.counts = match totals {
                    Totals::Separate => self.counts.plus(counts),
                    Totals::Cumulative => counts,
                };
                self.has_pass |= counts.is_pass();
                if counts.failures().is_some() {
                    self.summary = Some(line);
                }
            }
            Statement::Failed => {
                self.summary = self.summary.or(Some(line));
                self.push_error_or(Grade::Verdict, line);
            }
            Statement::FailedTest(name, layout) => {
                self.start_test(name, layout);
                self.push_error_or(Grade::Verdict, line);
            }
            Statement::Noise => self.push(Grade::Noise, line),
        }
    }

    fn start_test(&mut self, name: &'a str, layout: Layout) {
        let here = self.lines.len();
        let mut previous_end = 0;
        if let Some(previous) = self.tests.last_mut() {
            previous.lines.end = previous.lines.end.min(here);
            previous_end = previous.lines.end;
        }
        let lines = match layout {
            Layout::NameThenError => here..usize::MAX,
            Layout::ErrorThenName => previous_end..here,
        };
        self.tests.push(FailedTest { name, lines });
    }

    /// The lines that report the test.
    pub fn lines_about(&self, test: &FailedTest) -> &[GradedLine<'a>] {
        &self.lines[test.lines.start..test.lines.end.min(self.lines.len())]
    }

    /// Some lines show that the one above them stated an error.
    fn regrade_previous(&mut self, line: &str) {
        let line = line.trim_ascii_start();
        let Some(previous) = self.lines.last_mut() else { return };
        if self.announced && opens_with(line, DIFF_LEGENDS) {
            previous.grade = Grade::Error;
            self.announced = false;
        } else if line.starts_with("--> ") && previous.grade == Grade::Prose {
            previous.grade = Grade::Diagnostic;
        }
    }

    fn push_error_or(&mut self, grade: Grade, line: &'a str) {
        match self.runners.error(line) {
            Some(error) => self.push(Grade::Error, error),
            None => self.push(grade, line),
        }
    }

    fn is_frame(&self, line: &str) -> bool {
        line.starts_with(' ')
            && (self.frame.is_some() || line.trim_ascii_start().starts_with("File \""))
    }

    fn grade_in_context(&self, line: &str) -> Grade {
        let grade = lines::grade(line);
        // What a test or a check finds different is part of its failure.
        let may_be_diff = self.has_hunk || !self.tests.is_empty();
        let is_diff = || line.trim_start().starts_with(['+', '-']) && is_plain(grade, line);
        if self.announced && (grade != Grade::Detail || line.ends_with(':')) {
            Grade::Error
        } else if self.runners.is_detail(line) || (may_be_diff && is_diff()) {
            Grade::Detail
        } else {
            grade
        }
    }

    fn push(&mut self, grade: Grade, text: &'a str) {
        // YAML opens a block of text with `|-`.
        let is_open = text.ends_with(':') || text.ends_with(": |-");
        self.announced = is_open && (grade == Grade::Error || text.contains("What went wrong"));
        let grade = if self.announced { Grade::Verdict } else { grade };
        self.lines.push(GradedLine { grade, text });
    }

    /// A record opens with `program : message`, in any language, and goes on to quote the command.
    fn regrade_powershell_record(&mut self) {
        let opens_record = |line: &GradedLine| {
            line.text.split_once(" : ").is_some_and(|(program, _)| !program.contains(' '))
        };
        if let Some(start) = self.lines.iter().rposition(opens_record) {
            self.lines[start].grade = Grade::Error;
            for line in &mut self.lines[start + 1..] {
                line.grade = Grade::Noise;
            }
        }
    }

    /// Grades those lines of prose that are `wanted`.
    pub fn read_prose(&mut self, wanted: fn(&str) -> bool) {
        let mut lower = String::with_capacity(LINE_BYTES);
        for line in &mut self.lines {
            if line.grade == Grade::Prose && wanted(line.text) {
                line.text.clone_into(&mut lower);
                lower.make_ascii_lowercase();
                line.grade = lines::grade_prose(&lower);
                self.admits_failure |=
                    line.grade == Grade::Trouble && lines::admits_failure(&lower);
            }
        }
    }

    /// Makes verdicts of the lines that only pass a failure on, so that its cause stands out.
    pub fn demote_relays(&mut self) {
        for line in &mut self.lines {
            if line.grade >= Grade::Trouble && relays_failure(line.text) {
                line.grade = Grade::Verdict;
            }
        }
    }

    pub fn has(&self, wanted: Grade) -> bool {
        self.lines.iter().any(|line| line.grade == wanted)
    }

    /// Whether the output of a call that exited 0 says enough to count as a failure.
    pub fn reports_failure(&mut self, suspicion: Suspicion) -> bool {
        if self.summary.is_some() || !self.tests.is_empty() {
            return true;
        }
        if suspicion == Suspicion::Summary {
            return self.lines.iter().any(|line| opens_with(line.text, BUILD_VERDICTS));
        }
        if self.has(Grade::Verdict) {
            return true;
        }
        // Passing tests log errors on purpose.
        if self.has_pass {
            return false;
        }
        if self.has_traceback || self.has(Grade::Error) {
            return true;
        }
        if suspicion == Suspicion::Words {
            self.read_prose(lines::may_admit_failure);
            return self.admits_failure;
        }
        // An indented one is a test's log line.
        self.lines.iter().any(|line| line.grade == Grade::Diagnostic && !line.text.starts_with(' '))
    }
}

/// Whether the line after a traceback is its exception, rather than other output.
fn names_exception(line: &str) -> bool {
    let name = line.split_once(": ").map_or(line, |(name, _)| name);
    !name.contains([' ', '(', '"'])
}

fn is_plain(grade: Grade, line: &str) -> bool {
    grade == Grade::Plain
        || (grade == Grade::Prose && lines::grade_prose(&line.to_ascii_lowercase()) == Grade::Plain)
}

fn is_cut_mark(line: &str) -> bool {
    line.trim_start_matches(['[', ' ']).starts_with("...")
        && mentions(line, &["truncated", "clipped"])
}
