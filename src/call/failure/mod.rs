//! Reads a call's output: whether it reports a failure, and which.

mod class;
mod lines;
mod runners;
mod scrub;

use serde::{Deserialize, Serialize};

pub use class::Class;
use lines::Grade;
use runners::Tally;

use super::hash::Hash;
use super::text::{mentions, opens_with, plain, prefix, shown, suffix};

/// Output is read from its two ends, where runners and compilers put their errors and totals.
const HEAD_BYTES: usize = 8 * 1024;
const TAIL_BYTES: usize = 16 * 1024;
const LINE_BYTES: usize = 600;
const ERROR_WIDTH: usize = 160;
const MAX_TESTS: usize = 6;
/// With no line that looks like an error, this many closing lines stand for it.
const CLOSING_LINES: usize = 4;
/// The class comes from the lines that state the error best.
const CLASS_LINES: usize = 6;
/// Words with which a script's last line says that all is well.
const SUCCESS_WORDS: &str = "ok pass passed success successful successfully succeeded";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// What went wrong, free of all that differs from run to run.
    pub signature: Hash,
    /// The line that states the error.
    pub error: String,
    pub class: Class,
    /// How many tests or errors the runner counted.
    pub count: Option<u32>,
    pub tests: Vec<String>,
    /// It printed nothing at all.
    pub silent: bool,
}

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

/// Where to look when no line has the form of an error: a tool leads with its complaint, a command ends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gist {
    Opening,
    Closing,
}

/// What the lines of one output say.
#[derive(Default)]
struct Reading<'a> {
    lines: Vec<(Grade, &'a str)>,
    tests: Vec<&'a str>,
    failed: Option<u32>,
    coarse: Option<u32>,
    summary: Option<&'a str>,
    passed: bool,
    traceback: bool,
    admitted: bool,
}

impl Failure {
    /// The failure of a call that is known to have failed. `status` stands in when it printed nothing.
    pub fn stated(output: &str, status: &str, gist: Gist) -> Self {
        let text = excerpt(output);
        Reading::of(&text).failure(status, gist)
    }

    /// The failure, if any, that a call reports although it exited 0.
    pub fn hidden(output: &str, suspicion: Suspicion) -> Option<Self> {
        let text = excerpt(output);
        let reading = Reading::of(&text);
        reading.reports_failure(suspicion).then(|| reading.failure("", Gist::Closing))
    }
}

/// A hash of a successful call's output that ids and times do not disturb.
pub fn result_hash(output: &str) -> Hash {
    let (text, mut scratch) = (excerpt(output), String::new());
    let lines = lines_of(&text).map(str::trim).filter(|line| !line.is_empty() && !lines::is_debug_print(line));
    let shown = lines.fold(Hash::default(), |hash, line| hash.and(scrub::line_hash(line, &mut scratch)));
    // The middle of a long output was not scrubbed, but it still tells two results apart.
    shown.then(output.as_bytes().get(HEAD_BYTES..output.len().saturating_sub(TAIL_BYTES)).unwrap_or_default())
}

/// A file tool's complaint, without the file's own text that it goes on to quote.
pub fn opening(output: &str) -> &str {
    let mut lines = output.split_inclusive('\n');
    let announcements: usize =
        lines.by_ref().take_while(|line| line.trim_end().ends_with(':') || line.trim().is_empty()).map(str::len).sum();
    let complaint = output[announcements..].lines().next().unwrap_or_default();
    let open_quote = complaint.rfind('`').filter(|_| complaint.matches('`').count() % 2 == 1);
    &output[..announcements + open_quote.unwrap_or(complaint.len())]
}

/// Whether a script's output leaves open that it shows a wrong answer.
pub fn is_inconclusive(output: &str) -> bool {
    let closing = output.trim_end().rsplit('\n').next().unwrap_or_default();
    let closing = suffix(closing, LINE_BYTES).to_ascii_lowercase();
    !closing.is_empty() && !super::text::words(&closing).any(|word| super::text::listed(SUCCESS_WORDS, word))
}

/// As `str::lines`, at a fraction of its cost for each line.
fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes())
        .chain([text.len()])
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

fn is_cut_mark(line: &str) -> bool {
    line.trim_start_matches(['[', ' ']).starts_with("...") && mentions(line, "truncated|clipped|omitted")
}

fn excerpt(output: &str) -> std::borrow::Cow<'_, str> {
    // Other control characters do no harm here, and are dropped from whatever is shown.
    let plain =
        |text| if memchr::memchr2(0x1b, b'\r', str::as_bytes(text)).is_some() { plain(text) } else { text.into() };
    if output.len() <= HEAD_BYTES + TAIL_BYTES {
        return plain(output);
    }
    let (head, tail) = (prefix(output, HEAD_BYTES), suffix(output, TAIL_BYTES));
    let head = head.rsplit_once('\n').map_or(head, |(whole, _)| whole);
    let tail = tail.split_once('\n').map_or(tail, |(_, whole)| whole);
    format!("{}\n{}", plain(head), plain(tail)).into()
}

impl<'a> Reading<'a> {
    fn of(text: &'a str) -> Self {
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

    fn reports_failure(&self, suspicion: Suspicion) -> bool {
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

    fn failure(mut self, status: &str, gist: Gist) -> Failure {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_error_is_the_line_that_states_it() {
        for (output, error) in [
            (
                "Traceback (most recent call last):\n  File \"a.py\", line 1\n    raise Error(x)\nKeyError: 'a'\ndone",
                "KeyError: 'a'",
            ),
            (
                "check_parse: expected 4 fields, got 3\nmake: *** [test] Error 1",
                "check_parse: expected 4 fields, got 3",
            ),
            (
                "   Compiling x\nerror[E0308]: mismatched types\nerror: could not compile `x`",
                "error[E0308]: mismatched types",
            ),
            ("--- FAIL: TestA (0.01s)\n    a_test.go:4: got 1, want 2\nFAIL", "TestA: a_test.go:4: got 1, want 2"),
            ("thread 'main' panicked at src/a.rs:1:1:\nno cart", "no cart"),
            ("", "Exit code 1 (no output)"),
        ] {
            assert_eq!(Failure::stated(output, "Exit code 1", Gist::Closing).error, error);
        }
    }

    #[test]
    fn a_falling_count_is_a_new_failure() {
        let signature = |output| Failure::stated(output, "", Gist::Closing).signature;
        assert_ne!(signature("9 failed, 1 passed in 1s"), signature("8 failed, 2 passed in 1s"));
        assert_eq!(signature("9 failed, 1 passed in 1s"), signature("9 failed, 1 passed in 2.5s"));
    }

    #[test]
    fn errors_logged_by_passing_tests_are_no_failure() {
        assert_eq!(Failure::hidden("ERROR: retrying\nValueError: bad row\n12 passed in 1s", Suspicion::Errors), None);
        assert_eq!(Failure::hidden("Correctly raised error: too big", Suspicion::Words), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn order_colour_times_and_debug_prints_leave_the_signature(
            errors in prop::collection::vec("error: [a-z]{3,9} [a-z]{3,9}", 1..6).prop_flat_map(|errors| (Just(errors.clone()), Just(errors).prop_shuffle())),
            debug in "[ -~]{0,30}",
            seconds in 0..999_u32,
        ) {
            let first = errors.0.iter().map(|error| format!("{error} (1.5s)\n")).collect::<String>();
            let second = errors.1.iter().map(|error| format!("DEBUG: {debug}\n\x1b[31m{error}\x1b[0m ({seconds}ms)\n")).collect::<String>();
            prop_assert_eq!(Failure::stated(&first, "", Gist::Closing).signature, Failure::stated(&second, "", Gist::Closing).signature);
        }

        #[test]
        fn any_output_gives_one_short_clean_line(output in "(\\PC|\n|\x1b|[0-9:./]|error: |Tests: |/tmp/){0,200}") {
            let error = Failure::stated(&output, "Exit code 1", Gist::Closing).error;
            prop_assert!(error.chars().count() <= ERROR_WIDTH && !error.contains(char::is_control));
        }
    }
}
