//! What a call told the agent, in a form that can be compared with all that it was told before.

use serde::{Deserialize, Serialize};

use super::hash::{Fingerprint, Hash};
use crate::engine::text::prefix;

/// Of a long answer only a sample is kept: the lines with the lowest fingerprints. Two answers that
/// overlap therefore keep much the same lines. A sample grows from the least size to hold every
/// landmark.
const LEAST_SAMPLE: usize = 32;
const MAX_SAMPLE: usize = 96;
/// A landmark is a line whose fingerprint is in the lowest quarter.
const LANDMARKS: Fingerprint = Fingerprint::MAX / 4;
const SAMPLED_BYTES: usize = 32 * 1024;
/// Shorter lines, such as `}` and `---`, are in every answer.
const LEAST_LINE_BYTES: usize = 4;
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    /// The agent's own words: `echo ready`, `true`.
    Filler,
    /// Nothing was found. It holds the most specific word of the question.
    Empty(Option<Hash>),
    /// What a look found, which is the same knowledge whichever question led to it.
    Found(Vec<Fingerprint>),
    /// Lines of a file. The agent may have seen some of them in an overlapping read.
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

/// A line ends at a line feed, or at the `\n` that stands for one in JSON.
pub(super) fn lines(output: &str) -> impl Iterator<Item = &str> {
    let text = prefix(output, SAMPLED_BYTES);
    let mut start = 0;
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

pub(super) fn sample(output: &str) -> Vec<Fingerprint> {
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
