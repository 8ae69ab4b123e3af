//! Picks the words that best tell a person what went wrong.

use super::lines::{self, Grade};
use super::reading::GradedLine;
use crate::engine::text::{mentions, opens_with};

/// Lines that give one side of a comparison.
const SIDES: &[&str] = &[
    "Expected", "Received", "Actual", "Got", "expected", "received", "actual", "got", "want",
    "left:", "right:",
];
/// Errors that say nothing without the two sides.
const BARE_COMPARISONS: &[&str] =
    &["left == right", "left != right", "Not equal", ".to", "Assert.Equal"];

/// The clarity of a line that states an error.
const ERROR: u8 = 4;

pub struct Headline {
    /// The grade of the line that it was taken from.
    pub grade: Grade,
    pub text: String,
}

/// How well a line serves, if at all. An exception is the cause of the errors around it.
fn clarity(line: &GradedLine) -> Option<u8> {
    match line.grade {
        Grade::Error if lines::is_exception(line.text) && line.text.contains(": ") => {
            Some(ERROR + 1)
        }
        Grade::Error => Some(ERROR),
        Grade::Diagnostic => Some(3),
        Grade::Trouble => Some(2),
        Grade::Detail => Some(1),
        Grade::Plain | Grade::Prose | Grade::Verdict | Grade::Noise => None,
    }
}

/// Python ends on its error, so after a traceback the last of the clearest lines wins. Otherwise it
/// is the first.
pub fn headline(lines: &[GradedLine], has_traceback: bool) -> Option<Headline> {
    let candidates = lines.iter().filter(|line| clarity(line).is_some());
    let best = if has_traceback {
        candidates.max_by_key(|line| clarity(line).min(Some(ERROR)))
    } else {
        candidates.rev().max_by_key(|line| clarity(line))
    }?;
    let stated = best.text.trim();
    let stated = stated.strip_prefix("E ").unwrap_or(stated).trim_start();
    let sides = sides(lines);
    let text = match best.grade {
        _ if sides.is_empty() => stated.to_owned(),
        Grade::Detail => sides,
        _ if mentions(stated, BARE_COMPARISONS) => format!("{stated} ({sides})"),
        _ => stated.to_owned(),
    };
    Some(Headline { grade: best.grade, text })
}

/// `Expected: 25, Received: 10`.
fn sides(lines: &[GradedLine]) -> String {
    let texts = lines.iter().map(|line| line.text.trim());
    let sides = texts.filter(|text| opens_with(text, SIDES) && text.contains(':'));
    sides.take(2).collect::<Vec<_>>().join(", ")
}
