//! Removes from a line what differs between two runs of the same failure.

use std::ops::Range;

use crate::engine::call::hash::Hash;
use crate::engine::text::{Lexicon, listed, mentions, opens_with};

const TIME_UNITS: &Lexicon = &Lexicon::new(&[
    "ns", "us", "ms", "s", "sec", "secs", "second", "seconds", "m", "min", "mins", "minute",
    "minutes", "h", "hr", "hrs", "hour", "hours", "d",
]);
/// Words after which a number identifies something rather than measures it.
const ID_LABELS: &Lexicon = &Lexicon::new(&[
    "line", "lines", "col", "column", "pid", "PID", "Pid", "process", "Process", "goroutine",
    "thread", "Thread", "worker", "seed", "id", "ID", "Id", "child", "attempt", "retry", "Line",
    "shell", "Shell",
]);
/// Units that make an age only before "ago". Elsewhere "30 days" is a value.
const AGE_UNITS: &[&str] = &["day", "days", "week", "weeks", "month", "months", "year", "years"];
/// Words after which a number of [`SERIAL_DIGITS`] is a serial number.
const SERIAL_LABELS: &Lexicon = &Lexicon::new(&[
    "run", "runs", "Run", "job", "jobs", "Job", "build", "builds", "Build", "pipeline", "pipelines",
]);
const SERIAL_DIGITS: usize = 4;
/// Words in the name of a field that holds a time, in lower case.
const TIME_FIELDS: &[&str] = &["duration", "elapsed", "uptime", "timestamp", "took"];
/// Words with which a test gives the two sides of a comparison.
const COMPARISON_WORDS: &[&str] = &[
    "got", "want", "expected", "Expected", "received", "Received", "actual", "Actual", "assert",
    "AssertionError", "left", "right",
];
const TEMP_ROOTS: &Lexicon = &Lexicon::new(&[
    "/tmp/", "/var/tmp/", "/var/folders/", "/private/var/", "/private/tmp/", "\\Temp\\", "/Temp/",
]);
/// A number this long is a timestamp or an id, not a value that someone is trying to get right.
const ID_DIGITS: usize = 10;
/// A shorter word after "ID" may be a name that someone chose, such as `user1`.
const MIN_ID_BYTES: usize = 8;
const MAX_ID_BYTES: usize = 64;
const OVERFLOW: &str = "RecursionError";
/// All that is incidental has a digit in it, is a path, or follows a name and its sign.
const MARKS: [bool; 256] = {
    let (mut marks, mut byte) = ([false; 256], 0);
    while byte < 256 {
        marks[byte] = matches!(byte as u8, b'0'..=b'9' | b'/' | b'\\' | b':' | b'=');
        byte += 1;
    }
    marks
};

/// The hash of a line without its incidental parts.
pub fn line_hash(line: &str, scratch: &mut Vec<u8>) -> Hash {
    // Where the stack happened to run out is chance.
    let overflow =
        memchr::memchr_iter(b'R', line.as_bytes()).find(|&at| line[at..].starts_with(OVERFLOW));
    scratch.clear();
    scrub(overflow.map_or(line, |at| &line[..at + OVERFLOW.len()]), scratch);
    squeeze(scratch);
    // Sets and maps print in any order. Outside the braces the order stands.
    let braces = memchr::memchr(b'{', scratch)
        .and_then(|open| Some((open, memchr::memrchr(b'}', scratch)?)));
    let Some((open, close)) = braces.filter(|(open, close)| open < close) else {
        return Hash::of(scratch);
    };
    let members = scratch[open + 1..close]
        .split(|b| b",{}".contains(b))
        .map(|member| Hash::of(member.trim_ascii()));
    Hash::of(&scratch[..open]).and(Hash::of_set(members.collect())).then(&scratch[close..])
}

/// The width of padding and rules depends on the numbers beside them, so each becomes one byte.
fn squeeze(line: &mut Vec<u8>) {
    let repeats = |a: u8, b: u8| (a == b) & ((a == b' ') | (a == b'=') | (a == b'-') | (a == b'_'));
    // Most lines have none, and a search that never stops early takes many bytes at a time.
    if line.iter().zip(line.iter().skip(1)).fold(false, |any, (a, b)| any | repeats(*a, *b)) {
        line.dedup_by(|a, b| repeats(*a, *b));
    }
}

/// Goes from one byte that may mark something incidental to the next, and copies what lies between.
fn scrub(line: &str, out: &mut Vec<u8>) {
    let bytes = line.as_bytes();
    let (mut copied, mut at) = (0, 0);
    while let Some(skipped) = bytes[at..].iter().position(|&b| MARKS[usize::from(b)]) {
        let mark = at + skipped;
        at = mark + 1;
        let (incidental, instead) = match bytes[mark] {
            b'/' | b'\\' if TEMP_ROOTS.opens(&line[mark..]) => {
                let end =
                    run_end(bytes, mark, |b| !b.is_ascii_whitespace() && !b"'\":,)".contains(b));
                (Some(mark..end), lasting_name(&line[mark..end]))
            }
            b'/' | b'\\' => continue,
            b':' | b'=' => (id_value(line, mark), ""),
            _ => {
                let start = mark
                    - bytes[copied..mark]
                        .iter()
                        .rev()
                        .take_while(|b| b.is_ascii_alphanumeric())
                        .count();
                at = run_end(bytes, mark, u8::is_ascii_alphanumeric);
                // A UUID's first group may be all letters.
                let uuid = start
                    .checked_sub(9)
                    .and_then(|from| Some(from.max(copied)..uuid_end(line, from)?));
                let id = uuid.or_else(|| spelled_out_id(line, copied, start));
                (id.or_else(|| Some(start..incidental_end(line, start, at)?)), "")
            }
        };
        if let Some(incidental) = incidental {
            out.extend_from_slice(&bytes[copied..incidental.start]);
            out.extend_from_slice(instead.as_bytes());
            (copied, at) = (incidental.end, incidental.end);
        }
    }
    out.extend_from_slice(&bytes[copied..]);
}

fn run_end(bytes: &[u8], from: usize, belongs: impl Fn(&u8) -> bool) -> usize {
    from + bytes[from..].iter().take_while(|b| belongs(b)).count()
}

/// The file name of a temporary path, if a person rather than a generator chose it.
fn lasting_name(path: &str) -> &str {
    let name = crate::engine::text::file_name(path);
    let chosen = name.contains('.')
        && !name.starts_with('.')
        && !name.contains("tmp")
        && !name.bytes().any(|b| b.is_ascii_digit());
    if chosen { name } else { "" }
}

/// The generated value after the `:` or `=` at `sign`, if what stands before that is called an id.
fn id_value(line: &str, sign: usize) -> Option<Range<usize>> {
    let name = line[..sign].trim_end_matches('"');
    ["_id", "-id", " id", "Id", "ID"].iter().find(|ending| name.ends_with(**ending))?;
    let start = run_end(line.as_bytes(), sign + 1, |b| b" \"'".contains(b));
    let end = run_end(line.as_bytes(), start, |b| b.is_ascii_alphanumeric() || b"_-".contains(b));
    line[start..end].split(['_', '-']).any(|word| word.len() >= 8).then_some(start..end)
}

/// Whether the text ends in a name such as `ID`, `shell_id` or `shellId`.
fn is_called_an_id(text: &str) -> bool {
    let name = last_word(text);
    name == "id" || name.ends_with("Id") || name.ends_with("ID")
}

/// The value around the word at `start` in `request ID 793C:F4220C`, which may have several parts.
fn spelled_out_id(line: &str, copied: usize, start: usize) -> Option<Range<usize>> {
    let belongs = |b: &u8| b.is_ascii_alphanumeric() || b"_-:".contains(b);
    let earlier = line.as_bytes()[copied..start].iter().rev().take(MAX_ID_BYTES);
    let first = start - earlier.take_while(|b| belongs(b)).count();
    let name = line[..first].strip_suffix(' ')?.trim_end_matches(':');
    if !is_called_an_id(name) {
        return None;
    }
    Some(first..run_end(line.as_bytes(), start, belongs)).filter(|id| id.len() >= MIN_ID_BYTES)
}

fn uuid_end(line: &str, start: usize) -> Option<usize> {
    let candidate = line.as_bytes().get(start..start + 36)?;
    let fits = |(at, byte): (usize, &u8)| {
        if matches!(at, 8 | 13 | 18 | 23) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    (candidate[8] == b'-' && candidate.iter().enumerate().all(fits)).then_some(start + 36)
}

/// Where the incidental thing that starts with the word `start..end` ends, if it is one.
fn incidental_end(line: &str, start: usize, end: usize) -> Option<usize> {
    let (word, before) = (&line[start..end], &line[..start]);
    if let Some(end) = uuid_end(line, start) {
        return Some(end);
    }
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let hex = word.strip_prefix("0x").unwrap_or(word);
    let is_hash =
        hex.len() >= 7 && digits < word.len() && hex.bytes().all(|b| b.is_ascii_hexdigit());
    let is_generated = word.len() >= 12
        && digits >= 3
        && word
            .as_bytes()
            .windows(2)
            .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
            .count()
            >= 3;
    if is_hash
        || (hex != word && before.ends_with('+'))
        || is_generated
        || (word.starts_with("tmp") && word.len() >= 8)
    {
        return Some(end);
    }
    if !word.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let number_end = start + numeral(&line[start..]);
    let (number, after) = (&line[start..number_end], &line[number_end..]);
    let separators = |wanted: u8| number.bytes().filter(|&b| b == wanted).count();
    let is_clock = separators(b':') >= 2
        || (separators(b':') == 1 && number.len() >= 5 && !number.contains('.'));
    // A date without a time, in a comparison, is a value that someone is trying to get right.
    let compared =
        || number.len() <= 10 && mentions(line, &["assert", "Assert", "xpected", " == ", " != "]);
    let is_date = (separators(b'-') >= 2 || separators(b'/') >= 2) && !compared();
    if is_clock || is_date || separators(b'.') >= 3 {
        return Some(number_end + after.bytes().take_while(u8::is_ascii_alphabetic).count());
    }
    if let Some(width) = duration_unit(after) {
        return if is_compared(before) { None } else { Some(number_end + width) };
    }
    let is_location = (before.ends_with([':', '(', '['])
        && names_file(before.trim_end_matches([':', '(', '['])))
        || (after.starts_with(" |") && before.trim_matches([' ', '>']).is_empty());
    if is_location || (before.trim().is_empty() && number.contains(':')) {
        return Some(number_end + after.strip_prefix(',').map_or(0, |column| 1 + numeral(column)));
    }
    let bracketed = digits >= 3
        && ((before.ends_with('[')
            && (after.starts_with("]:") || (before.len() == 1 && after.starts_with("] "))))
            || before.ends_with("' (")
            || before.ends_with("(node:")
            || before.ends_with("=="));
    // A test's place in the order of finishing: `[ 0.1s] (2/30)`.
    let is_turn = before.trim_end().ends_with("] (") && number.contains('/');
    let ephemeral_port = before.ends_with(':') && digits == 5;
    let killed =
        opens_with(after.trim_start(), &["Killed", "Segmentation", "Aborted", "Terminated"]);
    let label = before.trim_end_matches([' ', '=', ':', '#', '"']);
    let is_long = digits >= ID_DIGITS && !before.ends_with('.');
    let is_serial = digits >= SERIAL_DIGITS
        && (SERIAL_LABELS.has(last_word(label.trim_end_matches('/')))
            || (digits > SERIAL_DIGITS && before.ends_with(" (") && after.starts_with(')')));
    let is_labelled = ID_LABELS.has(last_word(label))
        || is_called_an_id(label)
        || names_time(label)
        || (before.trim_end().ends_with(':') && ends_in_time(label))
        || before.ends_with("bash_");
    if is_labelled || is_serial || is_long || bracketed || is_turn || ephemeral_port || killed {
        Some(number_end.max(end))
    } else {
        None
    }
}

fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len()..]
}

/// Whether the text ends in a name such as `durationMs` or `elapsed_time`.
fn names_time(text: &str) -> bool {
    let name = &text[text.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '_').len()..];
    let starts_with = |word: &str, field: &str| {
        word.get(..field.len()).is_some_and(|start| start.eq_ignore_ascii_case(field))
    };
    name.split('_').any(|word| TIME_FIELDS.iter().any(|field| starts_with(word, field)))
}

/// `response_time`, `X-Runtime`, `executionTimeMs`. Only as a field's name is it sure to be a timing.
fn ends_in_time(text: &str) -> bool {
    let name = text.trim_end_matches("Ms").trim_end_matches("_ms");
    ["time", "Time", "latency", "Latency"].iter().any(|ending| name.ends_with(ending))
}

/// Whether a duration after this text is a value under test. A runner puts its own in brackets.
fn is_compared(before: &str) -> bool {
    let mut nearest =
        before.rsplit(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(3);
    !before.ends_with(['(', '[']) && nearest.any(|word| listed(COMPARISON_WORDS, word))
}

/// The length of the digits at the start, with the separators of times, dates and decimals.
fn numeral(text: &str) -> usize {
    let bytes = text.as_bytes();
    let joins = |at: usize| {
        b".:-/T_".contains(&bytes[at]) && bytes.get(at + 1).is_some_and(u8::is_ascii_digit)
    };
    (0..bytes.len()).take_while(|&at| bytes[at].is_ascii_digit() || (at > 0 && joins(at))).count()
}

/// The length of the unit after a number, and of the rest of a duration such as `1m30.5s`.
fn duration_unit(after: &str) -> Option<usize> {
    let unit = after.strip_prefix(' ').unwrap_or(after);
    let unit = unit.strip_prefix('µ').unwrap_or(unit);
    let letters = unit.bytes().take_while(u8::is_ascii_alphabetic).count();
    let is_age = unit[letters..].starts_with(" ago") && listed(AGE_UNITS, &unit[..letters]);
    // A rate such as `12.5 runs/s` is a timing too.
    let is_rate = unit[letters..].starts_with("/s");
    if !is_age && !is_rate && !TIME_UNITS.has(&unit[..letters]) {
        return None;
    }
    let rest =
        unit[letters..].bytes().take_while(|b| b.is_ascii_digit() || b".hms".contains(b)).count();
    Some(after.len() - unit.len() + letters + rest)
}

/// Whether the text ends in something like `cart.py`.
pub fn names_file(text: &str) -> bool {
    let extension = &text[text.trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len()..];
    let plausible = (1..=6).contains(&extension.len())
        && extension.starts_with(|c: char| c.is_ascii_alphabetic());
    (plausible && text[..text.len() - extension.len()].ends_with('.')) || text.ends_with("Makefile")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hash(line: &str) -> Hash {
        line_hash(line, &mut Vec::new())
    }

    #[test]
    fn incidental_differences_vanish() {
        for (a, b) in [
            ("[2026-03-01T10:11:00Z] died", "[2026-04-12T09:01:59.120Z] died"),
            ("--- FAIL: TestA (0.01s)", "--- FAIL: TestA (1m2.5s)"),
            ("worker pid 4117 at 0x7ffee4b2", "worker pid 98 at 0x55d0c0aa"),
            ("no file /tmp/jest_x1k9/out", "no file /tmp/jest_zz/out"),
            ("src/a.ts(12,5): error TS2304", "src/a.ts(120,17): error TS2304"),
            ("a.go:46:2: undefined: x", "a.go:51:9: undefined: x"),
            (
                "request 7f3a1c90-11b1-4c1e-9a77-52d0e1b8a6f1",
                "request aaaaaaaa-11b1-4c1e-9a77-52d0e1b8a6f2",
            ),
            ("request ID 793C:F4220C:917B853 failed", "request ID ABCD:7EDF17:1188767 failed"),
            ("shellId: 3 not found", "shellId: 14 not found"),
            ("no shell bash_3", "no shell bash_4"),
            ("connect 127.0.0.1:54321", "connect 127.0.0.1:41000"),
            ("[ERROR] Cart.java:[12,9] no symbol", "[ERROR] Cart.java:[130,12] no symbol"),
            ("cart.c:(.text+0x12): undefined", "cart.c:(.text+0x2f): undefined"),
            ("[4100] child 4101 exited", "[977] child 978 exited"),
            ("request_id: req_aBcDeFgHkL", "request_id: req_zZyYxXwWvV"),
            ("see 2026-03-01T10_11_01_121Z.log", "see 2026-03-01T10_12_44_007Z.log"),
            ("api-0   0/1   Pending   0   59m", "api-0   0/1   Pending   0   2d3h"),
            ("pushed 2 days ago", "pushed 3 weeks ago"),
            ("X Run CI (90141) failed", "X Run CI (90241) failed"),
            ("see /actions/runs/4411/job/9001", "see /actions/runs/4412/job/9007"),
            (r#"{"files":1,"durationMs":11}"#, r#"{"files":1,"durationMs":240}"#),
            (r#"{"executionTimeMs": 27}"#, r#"{"executionTimeMs": 454}"#),
            ("X-Runtime: 0.053728", "X-Runtime: 0.064956"),
            ("# duration_ms 41.2", "# duration_ms 7.95"),
            ("✖ gives the expected sum (3ms)", "✖ gives the expected sum (41ms)"),
            ("missing {'a', 'b'}", "missing {'b', 'a'}"),
            ("thread 'x' (8123) panicked", "thread 'x' (9001) panicked"),
        ] {
            assert_eq!(hash(a), hash(b), "{a}");
        }
    }

    #[test]
    fn values_stay() {
        for (a, b) in [
            ("10 != 25", "20 != 25"),
            ("got 1, want 2", "got 2, want 1"),
            ("0.5", "0.7"),
            ("got 1s, want 30s", "got 2s, want 30s"),
            ("valid for 30 days", "valid for 31 days"),
            ("run 3 of 9", "run 4 of 9"),
            ("assert '2024-01-03' == '2024-03-01'", "assert '2024-02-29' == '2024-03-01'"),
            ("offset 10 != 40", "offset 20 != 40"),
            ("no file /tmp/a.txt", "no file /tmp/b.txt"),
            ("error E0425", "error E0308"),
        ] {
            assert_ne!(hash(a), hash(b), "{a}");
        }
    }
}
