//! Tells what kind of [`Answer`] a call gave.

use std::cmp::Reverse;

use crate::engine::call::answer::{lines, sample};
use crate::engine::call::shell::{CommandLine, Role, task_words};
use crate::engine::call::{Action, Answer, Call, Effect, Hash, Outcome, Request, Response};
use crate::engine::text::{listed, opens_with, prefix, words};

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
            return if whole && work.next().is_none() { Some(Answer::Overwritten) } else { None };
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
        // The same word sought in another place is another question. A number, such as the lines
        // of context, is no place.
        let operands = || first.run.operands();
        let topic = || {
            let (term, topic) = topic(operands().filter(|operand| !operand.contains('/')))?;
            let places = operands().filter(|it| *it != term && it.parse::<u32>().is_err());
            Some(places.fold(topic, Hash::then))
        };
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
        Some(self.answer_from(output, source, || {
            Some(topic(question.into_iter())?.1.and(request.place))
        }))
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

/// The term that a search is for, and what stays the same when that is only reworded: its longest
/// word, and the number of its alternatives. A search with more of those has been widened.
fn topic<'a>(terms: impl Iterator<Item = &'a str>) -> Option<(&'a str, Hash)> {
    let words_of = |term| words(prefix(term, QUESTION_BYTES)).map(move |word| (term, word));
    let (term, longest) = terms.flat_map(words_of).min_by_key(|(_, word)| Reverse(word.len()))?;
    if longest.len() < LEAST_TOPIC_BYTES {
        return None;
    }
    let alternatives = term.matches('|').count().to_le_bytes();
    Some((term, Hash::of(longest.to_ascii_lowercase()).then(alternatives)))
}
