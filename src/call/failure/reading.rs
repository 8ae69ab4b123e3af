//! Goes through an output line by line, and picks the lines that make up its failure.

use super::lines::{self, Grade};
use super::runners::{self, Tally};
use super::{Class, Failure, Gist, LINE_BYTES, Suspicion, lines_of, scrub};
use crate::call::Hash;
use crate::call::text::{mentions, opens_with, prefix, shown};

pub const ERROR_WIDTH: usize = 160;
const MAX_TESTS: usize = 6;
/// With no line that looks like an error, this many closing lines stand for it.
const CLOSING_LINES: usize = 4;
/// The class comes from the lines that state the error best.
const CLASS_LINES: usize = 6;

/// What the lines of one output say.
#[derive(Default)]
pub struct Reading<'a> {
    lines: Vec<(Grade, &'a str)>,
    tests: Vec<&'a str>,
    failed: Option<u32>,
    coarse: Option<u32>,
    summary: Option<&'a str>,
    passed: bool,
    traceback: bool,
    admitted: bool,
}

impl<'a> Reading<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut reading = Self::default();
        let (mut in_traceback, mut source_line, mut explains) = (false, "", false);
        let mut lower = String::new();
        let mut lines =
            lines_of(text).map(|line| prefix(line, LINE_BYTES).trim_end()).filter(|line| !line.is_empty()).peekable();
        while let Some(line) = lines.next() {
            // A line beside a cut is cut itself, at a place that moves from run to run.
            if lines.next_if(|next| is_cut_mark(next)).is_some() {
                lines.next();
                continue;
            }
            lower.clear();
            lower.push_str(line);
            lower.make_ascii_lowercase();
            let mut grade = lines::grade(line, &lower);
            if line.ends_with("Traceback (most recent call last):") {
                (in_traceback, reading.traceback, grade) = (true, true, Grade::Noise);
            } else if line.starts_with(' ') && (in_traceback || line.trim_start().starts_with("File \"")) {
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
                reading.tests.push(test);
                grade = if line.contains(" - ") { Grade::Error } else { Grade::Verdict };
            } else if explains {
                grade = Grade::Error;
            }
            // These announce an error that the next line states.
            explains = line.ends_with(':') && (grade == Grade::Error || line.contains("What went wrong"));
            if explains {
                grade = Grade::Verdict;
            }
            reading.admitted |= grade == Grade::Trouble && lines::admits_failure(&lower);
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
        true
    }

    fn has(&self, wanted: Grade) -> bool {
        self.lines.iter().any(|(grade, _)| *grade == wanted)
    }

    pub fn reports_failure(&self, suspicion: Suspicion) -> bool {
        if self.summary.is_some() || !self.tests.is_empty() {
            return true;
        }
        // Passing tests log errors on purpose.
        let errors = self.has(Grade::Verdict) || (!self.passed && (self.traceback || self.has(Grade::Error)));
        match suspicion {
            Suspicion::Summary => self.lines.iter().any(|(_, line)| opens_with(line, "FAIL\t|BUILD FAIL|make: ***")),
            Suspicion::Errors => {
                errors
                    || (!self.passed
                        && self.lines.iter().any(|(grade, line)| *grade == Grade::Diagnostic && !line.starts_with(' ')))
            }
            Suspicion::Words => errors || (!self.passed && self.admitted),
        }
    }

    pub fn failure(mut self, status: &str, gist: Gist) -> Failure {
        let stated = self.has(Grade::Error) || self.has(Grade::Diagnostic);
        let mut telling: Vec<(Grade, &str)> = self
            .lines
            .iter()
            .copied()
            .filter(|(grade, _)| *grade >= Grade::Detail && (*grade != Grade::Trouble || !stated || self.admitted))
            .collect();
        if !stated && gist == Gist::Opening && self.summary.is_none() {
            telling = self.lines.iter().copied().filter(|(grade, _)| *grade != Grade::Verdict).take(1).collect();
        } else if !stated && !self.has(Grade::Trouble) && self.tests.is_empty() {
            telling.extend(self.lines.iter().rev().filter(|(grade, _)| *grade == Grade::Plain).take(CLOSING_LINES));
        }
        if telling.is_empty() {
            telling.extend(self.lines.last());
        }
        self.tests.sort_unstable();
        self.tests.dedup();
        let count = self.failed.or(self.coarse).or_else(|| {
            let reported = if self.tests.is_empty() {
                telling.iter().filter(|(grade, line)| *grade >= Grade::Diagnostic && line.contains(':')).count()
            } else {
                self.tests.len()
            };
            u32::try_from(reported).ok().filter(|count| *count > 0)
        });
        let mut scratch = String::new();
        let mut parts: Vec<Hash> =
            telling.iter().map(|(_, line)| scrub::line_hash(line.trim_start(), &mut scratch)).collect();
        parts.extend(self.failed.or(self.coarse).map(|count| Hash::of(count.to_le_bytes())));
        let silent = parts.is_empty();

        // Python ends on its error; compilers and test runners start with theirs.
        if self.traceback {
            telling.reverse();
        }
        telling.sort_by_key(|(grade, _)| std::cmp::Reverse(clarity(*grade)));
        let best = telling.first().map(|(_, line)| *line).or(self.summary).unwrap_or(status);
        let context: Vec<&str> = telling.iter().take(CLASS_LINES).map(|(_, line)| *line).collect();
        // With several failing tests, nothing says whose line it is.
        let test = self.tests.first().filter(|test| self.tests.len() == 1 && !best.contains(**test));
        let error =
            test.map_or_else(|| best.to_owned(), |test| format!("{test}: {}", best.strip_prefix("E ").unwrap_or(best)));
        Failure {
            signature: if silent { Hash::of(status) } else { Hash::of_set(parts) },
            error: if silent {
                format!("{status} (no output)").trim_start().to_owned()
            } else {
                shown(&error, ERROR_WIDTH)
            },
            class: Class::of(&context.join("\n"), !self.tests.is_empty() || self.failed.is_some()),
            count,
            tests: self.tests.iter().take(MAX_TESTS).map(|test| shown(test, ERROR_WIDTH)).collect(),
            silent,
        }
    }
}

/// How well a line of each grade tells a person what went wrong.
fn clarity(grade: Grade) -> u8 {
    match grade {
        Grade::Error => 5,
        Grade::Diagnostic => 4,
        Grade::Trouble => 3,
        Grade::Detail => 2,
        Grade::Plain => 1,
        Grade::Verdict | Grade::Noise => 0,
    }
}

fn is_cut_mark(line: &str) -> bool {
    line.trim_start_matches(['[', ' ']).starts_with("...") && mentions(line, "truncated|clipped|omitted")
}
