//! Goes through an output line by line, and picks the lines that make up its failure.

use super::headline::headline;
use super::lines::{self, Grade};
use super::runners::{self, Tally};
use super::{Class, Failure, Gist, LINE_BYTES, Suspicion, lines_of, scrub};
use crate::call::{Hash, Label};
use crate::text::{mentions, opens_with, prefix};

const MAX_TESTS: usize = 25;
const USUAL_LINES: usize = 40;
/// With no line that looks like an error, this many closing lines stand for it.
const CLOSING_LINES: usize = 4;
/// In a longer output, only the line that states the error decides the class.
const CLASS_LINES: usize = 12;

/// What the lines of one output say.
#[derive(Default)]
pub struct Reading<'a> {
    lines: Vec<(Grade, &'a str)>,
    /// Each failing test, with the index of the line that names it.
    tests: Vec<(&'a str, usize)>,
    failed: Option<u32>,
    coarse: Option<u32>,
    summary: Option<&'a str>,
    passed: bool,
    /// How many tests passed beside those that failed.
    passes: Option<u32>,
    traceback: bool,
    admitted: bool,
}

impl<'a> Reading<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut reading = Self { lines: Vec::with_capacity(USUAL_LINES), ..Self::default() };
        let (mut in_traceback, mut source_line, mut explains) = (false, "", false);
        let mut lines = lines_of(text)
            .map(|line| prefix(line, LINE_BYTES).trim_ascii_end())
            .filter(|line| !line.is_empty())
            .peekable();
        while let Some(line) = lines.next() {
            // A line beside a cut is cut itself, at a place that moves from run to run.
            if lines.next_if(|next| is_cut_mark(next)).is_some() {
                lines.next();
                continue;
            }
            let mut grade = lines::grade(line);
            if line.ends_with("Traceback (most recent call last):") {
                (in_traceback, reading.traceback, grade) = (true, true, Grade::Noise);
            } else if line.starts_with(' ')
                && (in_traceback || line.trim_ascii_start().starts_with("File \""))
            {
                in_traceback = true;
                if line.contains(|c: char| c.is_alphanumeric()) {
                    source_line = line;
                }
                continue;
            } else if std::mem::take(&mut in_traceback)
                && !line.split(": ").next().unwrap_or_default().contains([' ', '(', '"'])
            {
                grade = Grade::Error;
                // A bare `AssertionError` says which assertion only through its source line.
                if !line.contains(": ") {
                    reading.lines.push((Grade::Detail, source_line));
                }
            } else if reading.count(line) {
                continue;
            } else if let Some(test) = runners::failed_test(line) {
                reading.tests.push((test, reading.lines.len()));
                grade = if line.contains(" - ") && line.starts_with(['F', 'E']) {
                    Grade::Error
                } else {
                    Grade::Verdict
                };
            } else if explains && grade != Grade::Detail {
                grade = Grade::Error;
            } else if !reading.tests.is_empty()
                && line.trim_start().starts_with(['+', '-'])
                && is_plain(grade, line)
            {
                // A line of a failed comparison's diff.
                grade = Grade::Detail;
            }
            // These announce an error that the next line states.
            explains =
                line.ends_with(':') && (grade == Grade::Error || line.contains("What went wrong"));
            if explains {
                grade = Grade::Verdict;
            }
            reading.lines.push((grade, line));
        }
        reading
    }

    /// Takes in a runner's summary line.
    fn count(&mut self, line: &'a str) -> bool {
        let (total, count) = match runners::tally(line) {
            None => return false,
            Some(Tally::Passed) => {
                self.passed = true;
                return true;
            }
            Some(Tally::Failed(count)) => (&mut self.failed, count),
            Some(Tally::Coarse(count)) => (&mut self.coarse, count),
        };
        *total = Some(total.unwrap_or(0).saturating_add(count));
        self.summary = Some(line);
        self.passes = runners::passes(line).or(self.passes);
        true
    }

    /// Grades those lines of prose that are `wanted`.
    fn read_prose(&mut self, wanted: fn(&str) -> bool) {
        let mut lower = String::with_capacity(LINE_BYTES);
        for (grade, line) in
            self.lines.iter_mut().filter(|(grade, line)| *grade == Grade::Prose && wanted(line))
        {
            (*line).clone_into(&mut lower);
            lower.make_ascii_lowercase();
            *grade = lines::grade_prose(&lower);
            self.admitted |= *grade == Grade::Trouble && lines::admits_failure(&lower);
        }
    }

    fn is_admitted(&mut self) -> bool {
        self.read_prose(lines::may_admit_failure);
        self.admitted
    }

    fn has(&self, wanted: Grade) -> bool {
        self.lines.iter().any(|(grade, _)| *grade == wanted)
    }

    pub fn reports_failure(&mut self, suspicion: Suspicion) -> bool {
        if self.summary.is_some() || !self.tests.is_empty() {
            return true;
        }
        // Passing tests log errors on purpose.
        let errors = self.has(Grade::Verdict)
            || (!self.passed && (self.traceback || self.has(Grade::Error)));
        match suspicion {
            Suspicion::Summary => self
                .lines
                .iter()
                .any(|(_, line)| opens_with(line, &["FAIL\t", "BUILD FAIL", "make: ***"])),
            Suspicion::Errors => {
                errors
                    || (!self.passed
                        && self.lines.iter().any(|(grade, line)| {
                            *grade == Grade::Diagnostic && !line.starts_with(' ')
                        }))
            }
            Suspicion::Words => errors || (!self.passed && self.is_admitted()),
        }
    }

    pub fn failure(mut self, status: &str, gist: Gist) -> Failure {
        self.read_prose(|_| true);
        let stated = self.has(Grade::Error) || self.has(Grade::Diagnostic);
        let mut telling: Vec<(Grade, &str)> = self
            .lines
            .iter()
            .copied()
            .filter(|(grade, _)| {
                *grade >= Grade::Detail && (*grade != Grade::Trouble || !stated || self.admitted)
            })
            .collect();
        if !stated && gist == Gist::Opening && self.summary.is_none() {
            telling = self
                .lines
                .iter()
                .copied()
                .filter(|(grade, _)| *grade != Grade::Verdict)
                .take(1)
                .collect();
        } else if !stated && !self.has(Grade::Trouble) && self.tests.is_empty() {
            telling.extend(
                self.lines
                    .iter()
                    .rev()
                    .filter(|(grade, _)| *grade == Grade::Plain)
                    .take(CLOSING_LINES),
            );
        }
        if telling.is_empty() {
            telling.extend(self.lines.last());
        }
        let mut tests: Vec<&str> = self.tests.iter().map(|(test, _)| *test).collect();
        tests.sort_unstable();
        tests.dedup();
        let count = self.failed.or(self.coarse).or_else(|| {
            let reported = if self.tests.is_empty() {
                telling
                    .iter()
                    .filter(|(grade, line)| *grade >= Grade::Diagnostic && line.contains(':'))
                    .count()
            } else {
                tests.len()
            };
            u32::try_from(reported).ok().filter(|count| *count > 0)
        });
        let mut scratch = Vec::with_capacity(LINE_BYTES);
        let mut parts: Vec<Hash> = telling
            .iter()
            .map(|(_, line)| scrub::line_hash(line.trim_start(), &mut scratch))
            .collect();
        parts.extend(self.failed.or(self.coarse).map(|count| Hash::of(count.to_le_bytes())));
        let silent = parts.is_empty();

        let plain = || {
            telling
                .iter()
                .min_by_key(|(grade, line)| {
                    (!line.starts_with("BUILD FAILED"), *grade != Grade::Plain)
                })
                .map(|(_, line)| *line)
        };
        let best = headline(&telling, self.traceback)
            .or_else(|| self.summary.or_else(plain).map(str::to_owned));
        let error = match (best, &tests[..]) {
            (None, _) => format!("{status} (no output)"),
            // With several failing tests, nothing says whose line it is.
            (Some(best), [test]) if !best.contains(test) => format!("{test}: {best}"),
            (Some(best), _) => best,
        };
        tests.truncate(MAX_TESTS);
        Failure {
            signature: if silent { Hash::of(status) } else { Hash::of_set(parts) },
            class: self.class(&error),
            error: Label::of(&error),
            count,
            passes: self.passes,
            test_errors: tests
                .iter()
                .map(|test| Label::of(&self.error_of(test).unwrap_or_default()))
                .collect(),
            tests: tests.iter().copied().map(Label::of).collect(),
            silent,
        }
    }

    /// Compilers' complaints are about the code, whatever names they quote. Other programs often give the
    /// cause on a line of its own, so the lines around a short error count too.
    fn class(&self, error: &str) -> Class {
        if lines::is_about_code(error) {
            return Class::DeadEnd;
        }
        let tests_failed = !self.tests.is_empty() || self.failed.is_some();
        if tests_failed || self.lines.len() > CLASS_LINES {
            return Class::of(error, tests_failed);
        }
        let around = self.lines.iter().filter(|(grade, _)| *grade != Grade::Noise);
        Class::of(
            &around.fold(error.to_owned(), |text, (_, line)| text + "\n" + line),
            tests_failed,
        )
    }

    /// From the lines between one that names the test and the next test.
    fn error_of(&self, test: &str) -> Option<String> {
        let ends = self.tests.iter().skip(1).map(|(_, at)| *at).chain([self.lines.len()]);
        let sections = self
            .tests
            .iter()
            .zip(ends)
            .filter(|((name, _), _)| *name == test)
            .map(|((_, start), end)| &self.lines[*start..end]);
        let own = sections
            .filter_map(|section| section.split(|(_, line)| line.starts_with("=== RUN")).next());
        own.filter_map(|section| headline(section, self.traceback)).last()
    }
}

fn is_plain(grade: Grade, line: &str) -> bool {
    grade == Grade::Plain
        || (grade == Grade::Prose && lines::grade_prose(&line.to_ascii_lowercase()) == Grade::Plain)
}

fn is_cut_mark(line: &str) -> bool {
    line.trim_start_matches(['[', ' ']).starts_with("...")
        && mentions(line, &["truncated", "clipped", "omitted"])
}
