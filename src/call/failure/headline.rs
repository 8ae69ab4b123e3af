//! Picks the words that best tell a person what went wrong.

use super::lines::Grade;
use crate::text::{mentions, opens_with};

/// Lines that give one side of a comparison.
const SIDES: &[&str] = &[
    "Expected", "Received", "Actual", "Got", "expected", "received", "actual", "got", "want",
    "left:", "right:",
];
/// Errors that say nothing without the two sides.
const BARE_COMPARISONS: &[&str] =
    &["left == right", "left != right", "Not equal", ".to", "Assert.Equal"];

/// How well a line of each grade serves, if at all.
fn clarity(grade: Grade) -> Option<u8> {
    match grade {
        Grade::Error => Some(4),
        Grade::Diagnostic => Some(3),
        Grade::Trouble => Some(2),
        Grade::Detail => Some(1),
        Grade::Plain | Grade::Prose | Grade::Verdict | Grade::Noise => None,
    }
}

/// Python ends on its error, so after a traceback the last such line wins. Otherwise it is the first.
pub fn headline(lines: &[(Grade, &str)], traceback: bool) -> Option<String> {
    let rated =
        lines.iter().filter_map(|(grade, line)| Some((clarity(*grade)?, *grade, line.trim())));
    let (_, grade, best) = if traceback {
        rated.max_by_key(|line| line.0)
    } else {
        rated.rev().max_by_key(|line| line.0)
    }?;
    let sides = lines
        .iter()
        .map(|(_, line)| line.trim())
        .filter(|line| opens_with(line, SIDES) && line.contains(':'));
    let sides = sides.take(2).collect::<Vec<_>>().join(", ");
    let best = best.strip_prefix("E ").unwrap_or(best).trim_start();
    Some(match grade {
        _ if sides.is_empty() => best.to_owned(),
        Grade::Detail => sides,
        _ if mentions(best, BARE_COMPARISONS) => format!("{best} ({sides})"),
        _ => best.to_owned(),
    })
}
