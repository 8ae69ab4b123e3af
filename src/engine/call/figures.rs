//! The figures in a failure that its signature leaves out as noise, but whose trend can show that
//! the work is getting somewhere: where the error stands, and a measurement beside its limit.

use serde::{Deserialize, Serialize};

use super::failure::names_file;
use crate::engine::text::prefix;

/// An error's place and its measurement come early in the output.
const READ_BYTES: usize = 1500;
const MAX_FIGURES: usize = 4;
const MAX_UNIT_BYTES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Figure {
    Line(u32),
    /// In hundredths of its unit.
    Measured(u32),
}

impl Figure {
    pub fn all_in(output: &str) -> Vec<Self> {
        prefix(output, READ_BYTES).lines().flat_map(Self::in_line).take(MAX_FIGURES).collect()
    }

    fn in_line(line: &str) -> Option<Self> {
        let mut timed = Vec::new();
        for (before, number, after) in numbers(line) {
            let opens_line = before.trim().is_empty() && after.starts_with(':');
            let follows_file = before.strip_suffix([':', '(']).is_some_and(names_file);
            if opens_line || follows_file || before.ends_with("line ") || before == "l." {
                // A line that has both, such as `a_test.go:9: 140 MB/s, want 900 MB/s`, stays put.
                return Self::in_line(
                    after.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit()),
                )
                .filter(|later| matches!(later, Self::Measured(_)))
                .or(number.parse().ok().map(Self::Line));
            }
            timed.extend(time_unit(after).map(|unit| (number, unit)));
        }
        match timed[..] {
            [(number, unit), (_, other)] if unit == other => {
                Some(Self::Measured((number.parse::<f64>().ok()? * 100.0) as u32))
            }
            _ => None,
        }
    }
}

/// Each number, with the text before and after it.
fn numbers(line: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + line[end..].find(|c: char| c.is_ascii_digit())?;
        let rest = line[start..].trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        end = line.len() - rest.len();
        Some((&line[..start], line[start..end].trim_end_matches('.'), rest))
    })
}

/// `ms`, `s` or `MB/s`.
fn time_unit(after: &str) -> Option<&str> {
    let unit = after.trim_start().split([' ', ',', ')', '.']).next()?;
    (unit.ends_with('s') && unit.len() <= MAX_UNIT_BYTES).then_some(unit)
}
