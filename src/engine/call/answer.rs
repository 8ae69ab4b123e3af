//! What a call told the agent, in a form that can be compared with all that it was told before.

use serde::{Deserialize, Serialize};

use super::shell::{CommandLine, Role, task_words};
use super::{Action, Call, Effect, Fingerprint, Hash, Outcome, Request, Response};
use crate::engine::text::{listed, opens_with, prefix, words};

/// An answer is known by the lines with the lowest fingerprints, so two answers that overlap choose
/// much the same ones. It has at least this many, and more if it has more landmarks.
const LEAST_SAMPLE: usize = 32;
const MAX_SAMPLE: usize = 96;
/// The line below which one fingerprint in four lies.
const LANDMARKS: Fingerprint = Fingerprint::MAX / 4;
const SAMPLED_BYTES: usize = 32 * 1024;
/// Shorter lines, such as `}` and `---`, are in every answer.
const LEAST_LINE_BYTES: usize = 4;
/// One line shorter than this is a value or an acknowledgement, which many questions share.
const BRIEF_BYTES: usize = 200;
/// An answer of no more lines than this only says that an input was made.
const RECEIPT_LINES: usize = 3;
/// A shorter word is too common to be what a question is about.
const LEAST_TOPIC_BYTES: usize = 6;
const QUESTION_BYTES: usize = 400;

const NOTHING_FOUND: &[&str] =
    &["No matches", "No files found", "No results", "No matching", "Found 0 ", "0 results"];
const EMPTY_BODIES: &[&str] = &["[]", "{}", "null"];
/// Words in the name of a tool that only reads.
const LOOKUP_WORDS: &[&str] = &[
    "search", "find", "lookup", "query", "get", "list", "read", "fetch", "grep", "retrieve",
    "recall", "snapshot", "screenshot", "view", "show", "describe",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    /// The agent's own words: `echo ready`, `true`.
    Filler,
    /// Nothing was found. It holds the most specific word of the question.
    Empty(Option<Hash>),
    /// What a look found, which is the same knowledge whichever question led to it.
    Found(Vec<Fingerprint>),
    /// The same, when it is a stretch of a file, of which other stretches may have been seen.
    Excerpt(Vec<Fingerprint>),
    /// A click or a key was taken. It holds the page, if that was shown too.
    Receipt(Option<Hash>),
    /// What an action printed, or a brief value. It says something only of the call that gave it.
    Printed(Vec<Fingerprint>),
    /// An edit was refused. These are the lines that it meant to replace.
    Refused(Vec<Fingerprint>),
    /// One file was written whole, which wipes out the write before.
    Overwritten,
}

/// Whether a line is among those by which even a long answer is known.
pub fn is_landmark(line: Fingerprint) -> bool {
    line <= LANDMARKS
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Action,
    Look,
    File,
}

impl Call {
    pub(super) fn answer_of_command(
        &self,
        command: &str,
        line: &CommandLine,
        output: &str,
    ) -> Option<Answer> {
        let mut work = line.work();
        let Some(first) = work.next() else {
            // `echo $PATH` is a look.
            let is_plain = |word: &String| !word.contains(['$', '*', '`']);
            let filler = line
                .parts
                .iter()
                .all(|part| part.run.role == Role::NoOp && part.simple.words.iter().all(is_plain));
            return Some(if filler { Answer::Filler } else { Answer::Printed(sample(output)) });
        };
        if self.effect == Effect::Change {
            let whole = listed(&["cat", "tee"], first.run.program)
                && first.simple.input.is_some()
                && !command.lines().next().unwrap_or_default().contains(">>")
                && !first.run.has_flag(&["-a"]);
            return (whole && work.next().is_none()).then_some(Answer::Overwritten);
        }
        if self.check.is_none() && self.effect == Effect::Run && line.asks() && output.is_empty() {
            // Whatever the program, a search of its output found nothing.
            return Some(Answer::Empty(Some(self.key)));
        }
        let source = if !line.work().all(|part| part.run.role == Role::Look) {
            Source::Action
        } else if line.shows_excerpt() {
            Source::File
        } else {
            Source::Look
        };
        // The same word sought in another place is another question.
        let terms = first.run.args.iter().filter(|arg| !arg.starts_with('-') && !arg.contains('/'));
        let places = first.run.args.iter().filter(|arg| arg.contains('/'));
        let topic = || Some(places.fold(topic(terms.map(String::as_str))?, Hash::then));
        Some(self.answer_from(output, source, topic))
    }

    pub(super) fn answer_of_tool(&self, request: &Request, response: &Response) -> Option<Answer> {
        if let (Action::Edit { changes, .. }, Some(_)) = (&request.action, self.failure()) {
            return Some(Answer::Refused(sample(changes.first()?.old)));
        }
        let Response::Succeeded { output, .. } = *response else { return None };
        let source = match request.action {
            Action::Write { .. } => return Some(Answer::Overwritten),
            Action::Read { .. } if is_empty(output) => return Some(Answer::Empty(None)),
            Action::Read { .. } => Source::File,
            Action::Look => Source::Look,
            Action::Other if self.doubtful => return Some(Answer::Receipt(page(output))),
            Action::Other => {
                let own_name = request.tool.rsplit("__").next().unwrap_or_default();
                let looks = task_words(own_name).any(|word| listed(LOOKUP_WORDS, &word));
                if looks { Source::Look } else { Source::Action }
            }
            _ => return None,
        };
        // The names in a whole JSON input are the tool's, and not the question's.
        let question = Some(request.summary).filter(|summary| !summary.starts_with('{'));
        let output = question.map_or(output, |question| without_echo(output, question));
        Some(self.answer_from(output, source, || topic(question.into_iter())))
    }

    fn answer_from(
        &self,
        output: &str,
        source: Source,
        topic: impl FnOnce() -> Option<Hash>,
    ) -> Answer {
        let passed = matches!(self.outcome, Outcome::Passed(_));
        let is_receipt = || self.check.is_none() && lines(output).nth(RECEIPT_LINES).is_none();
        match source {
            _ if self.doubtful && is_receipt() => Answer::Receipt(None),
            _ if source == Source::Action || !passed => Answer::Printed(sample(output)),
            _ if is_empty(output) => Answer::Empty(topic()),
            _ if is_brief(output) => Answer::Printed(sample(output)),
            Source::File => Answer::Excerpt(sample(output)),
            _ => Answer::Found(sample(output)),
        }
    }
}

/// All that follows the receipt, which names what was clicked.
fn page(output: &str) -> Option<Hash> {
    lines(output).skip(RECEIPT_LINES).map(Hash::of).reduce(Hash::and)
}

/// A search's answer may open by quoting the question, which is no news however it is worded.
fn without_echo<'a>(output: &'a str, question: &str) -> &'a str {
    let is_specific = question.len() >= LEAST_TOPIC_BYTES && !is_empty(output);
    match prefix(output, QUESTION_BYTES).find(question) {
        Some(at) if is_specific && output[..at].ends_with(['"', '\'']) => {
            &output[at + question.len()..]
        }
        _ => output,
    }
}

fn is_brief(output: &str) -> bool {
    output.len() < BRIEF_BYTES && lines(output).nth(1).is_none()
}

fn is_empty(output: &str) -> bool {
    let text = output.trim().trim_matches('"');
    text.is_empty()
        || listed(EMPTY_BODIES, text)
        || (text.len() < BRIEF_BYTES && opens_with(text, NOTHING_FOUND))
}

/// The longest word, and the first of several.
fn topic<'a>(terms: impl Iterator<Item = &'a str>) -> Option<Hash> {
    let candidates = terms.flat_map(|term| words(prefix(term, QUESTION_BYTES)));
    let longest = candidates.min_by_key(|word| std::cmp::Reverse(word.len()))?;
    (longest.len() >= LEAST_TOPIC_BYTES).then_some(Hash::of(longest.to_ascii_lowercase()))
}

/// A line ends at a line feed, or at the `\n` that stands for one in JSON.
fn lines(output: &str) -> impl Iterator<Item = &str> {
    let (text, mut start) = (prefix(output, SAMPLED_BYTES), 0);
    let breaks = memchr::memchr2_iter(b'\n', b'\\', text.as_bytes()).filter_map(|at| {
        match text.as_bytes()[at..] {
            [b'\n', ..] => Some((at, at + 1)),
            [_, b'n', ..] => Some((at, at + 2)),
            _ => None,
        }
    });
    breaks
        .chain([(text.len(), text.len())])
        .map(move |(end, next)| &text[std::mem::replace(&mut start, next)..end])
        .map(without_number)
        .filter(|line| line.len() >= LEAST_LINE_BYTES)
}

/// A line is the same with and without the number that a reader or `grep -n` puts before it.
fn without_number(line: &str) -> &str {
    let line = line.trim_ascii().trim_matches('"').trim_ascii_start();
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let unnumbered = ["→", "\t", "\\t", ":"].iter().find_map(|mark| rest.strip_prefix(mark));
    match unnumbered {
        // `12:30:05` is a time.
        Some(text) if !text.starts_with(|c: char| c.is_ascii_digit()) => text.trim_ascii_start(),
        _ => line,
    }
}

fn sample(output: &str) -> Vec<Fingerprint> {
    let mut sample: Vec<_> = lines(output).map(|line| Hash::of(line).fingerprint()).collect();
    let landmarks = sample.iter().filter(|line| is_landmark(**line)).count();
    let size = landmarks.clamp(LEAST_SAMPLE, MAX_SAMPLE);
    if sample.len() > size {
        sample.select_nth_unstable(size);
        sample.truncate(size);
    }
    sample.sort_unstable();
    sample.dedup();
    sample
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_the_same_however_it_is_shown() {
        let plain = sample("let a = 1;\n}\nlet b = 2;");
        assert_eq!(plain.len(), 2);
        for shown in [
            "     7→let a = 1;\n     8→}\n     9→  let b = 2;",
            "9:let b = 2;\r\n7:let a = 1;",
            r#""7\tlet a = 1;\n8\t}\n9\tlet b = 2;""#,
        ] {
            assert_eq!(sample(shown), plain, "{shown}");
        }
        assert_ne!(sample("11:00:00 done"), sample("12:00:00 done"));
    }

    #[test]
    fn the_landmarks_of_a_window_are_in_the_sample_of_its_file() {
        let window = |rows: std::ops::Range<u32>| {
            sample(&rows.map(|n| format!("step_{n}();\n")).collect::<String>())
        };
        let file = window(0..300);
        let unknown = |rows| {
            window(rows).iter().filter(|line| is_landmark(**line) && !file.contains(line)).count()
        };
        assert_eq!([unknown(0..20), unknown(100..160), unknown(50..290)], [0; 3]);
        assert!(unknown(300..340) > 4);
        assert_eq!(window(0..2000).len(), MAX_SAMPLE);
    }
}
