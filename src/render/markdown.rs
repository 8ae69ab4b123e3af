//! Puts text that others wrote into Markdown, so that it stays text.

use serde::{Serialize, Serializer};

use crate::engine::Entry;
use crate::engine::phrase::Phrase;

/// As a code span that nothing inside it can close.
pub fn code(text: &str) -> String {
    let text = text.replace('\n', " ");
    match longest_backticks(&text) {
        // Two backticks together would open a span, and close it at someone else's text.
        0 if text.is_empty() => "` `".to_owned(),
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

/// In a fence that nothing inside it can close.
pub fn fenced(text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}

/// A command to copy. A code span would join its lines.
pub fn command(text: &str) -> String {
    if text.contains('\n') { format!("\n\n{}\n", fenced(text)) } else { code(text) }
}

/// As a block quote, or in a fence where a quote would need backslashes to stay text.
pub fn quotation(text: &str) -> String {
    if text.lines().all(|line| escaped(line) == line && !opens_block(line)) {
        format!("> {}", text.replace('\n', "\n> "))
    } else {
        fenced(text)
    }
}

/// As running text within a line. It is read in terminals too, so only what could be markup gets
/// a backslash.
pub fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let before = &text[..at];
        let after = &text[at + c.len_utf8()..];
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | '<' | '~' | '$' | '|' => true,
            '_' => {
                !before.ends_with(char::is_alphanumeric)
                    || !after.starts_with(char::is_alphanumeric)
            }
            '&' => !after.starts_with(' '),
            // GitHub makes a link of a bare address.
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www"),
            _ => false,
        };
        if is_markup {
            out.push('\\');
        }
        out.push(if c == '\n' { ' ' } else { c });
    }
    out
}

pub fn phrase(phrase: &Phrase) -> String {
    phrase.written_with(code)
}

/// A card's JSON gives a phrase as one string of Markdown.
impl Serialize for Phrase {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&phrase(self))
    }
}

/// Who did what. A summary is logged as a sentence with backticks around what it quotes, and a
/// call may have backticks of its own. However the sentence is cut, every piece stays text.
pub fn incident(entry: &Entry) -> String {
    let piece = |(at, piece): (usize, &str)| if at % 2 == 0 { escaped(piece) } else { code(piece) };
    let around_call = |text: &str| {
        let is_paired = text.matches('`').count().is_multiple_of(2)
            && !text.contains("``")
            && !text.starts_with('`')
            && !text.ends_with('`');
        if is_paired { text.split('`').enumerate().map(piece).collect() } else { escaped(text) }
    };
    let sentence = format!(" {} ", entry.summary);
    let summary = match sentence.split_once(&format!("`{}`", entry.call)) {
        Some((before, after)) => around_call(before) + &code(&entry.call) + &around_call(after),
        None => around_call(&sentence),
    };
    let label = if opens_block(&entry.label) { code(&entry.label) } else { escaped(&entry.label) };
    format!("{label}: {}", summary.trim())
}

/// Whether the line could start a heading, a list, a rule or a block of code.
fn opens_block(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    line.starts_with(['#', '>', '-', '+', '=', ' ', '\t']) || after_number.starts_with(['.', ')'])
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
