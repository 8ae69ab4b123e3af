//! Durations and numbers, as people type and read them.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

/// Ten years, which any clock can have added to it.
const MAX_DURATION: Duration = Duration::from_secs(3650 * 86_400);
/// The largest whole number that every JSON reader holds exactly.
const MAX_COUNT: f64 = 9e15;

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    seconds_in(text.trim())
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|duration| !duration.is_zero() && *duration <= MAX_DURATION)
        .ok_or_else(|| format!("`{text}` is not a duration: write it like 90s, 15m or 1h30m"))
}

/// jiff knows the units, but takes them only in order and with a fraction only on the last.
fn seconds_in(text: &str) -> Option<f64> {
    let (mut rest, mut seconds) = (text, 0.0);
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|c: char| c.is_ascii_alphabetic())?);
        let unit = after.split(|c: char| !c.is_ascii_alphabetic()).next()?;
        let one: Span = format!("1{}", unit.to_ascii_lowercase()).parse().ok()?;
        let one = one.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0)?;
        seconds += number * one.as_secs_f64();
        rest = &after[unit.len()..];
    }
    Some(seconds)
}

pub fn parse_count(text: &str) -> Result<u64, String> {
    let complaint = || {
        format!("`{text}` is not a positive whole number: write it like 200, 500k, 2M or 1_000_000")
    };
    let trimmed = text.trim();
    let (digits, scale) = match trimmed.char_indices().last() {
        Some((at, 'k' | 'K')) => (&trimmed[..at], 1e3),
        Some((at, 'm' | 'M')) => (&trimmed[..at], 1e6),
        Some((at, 'b' | 'B' | 'G')) => (&trimmed[..at], 1e9),
        _ => (trimmed, 1.0),
    };
    // "1,5k" and "1.000" mean different things in different countries, so neither is guessed at.
    let grouped = digits.trim_end().split(',').skip(1).all(|group| group.len() == 3);
    let digits = digits.trim_end().replace(['_', ','], "");
    let plain = digits.bytes().all(|b| b.is_ascii_digit() || (b == b'.' && scale > 1.0));
    let value =
        digits.parse::<f64>().ok().filter(|_| grouped && plain).ok_or_else(complaint)? * scale;
    let nearest = (value + 0.5) as u64;
    ((1.0..=MAX_COUNT).contains(&value) && (value - nearest as f64).abs() < 1e-6)
        .then_some(nearest)
        .ok_or_else(complaint)
}

/// From seconds since 1970.
pub fn timestamp(seconds: u64) -> jiff::Timestamp {
    i64::try_from(seconds)
        .ok()
        .and_then(|seconds| jiff::Timestamp::from_second(seconds).ok())
        .unwrap_or_default()
}

/// The two largest units: `45s`, `1h30m`, `2d3h`.
pub fn show_duration(seconds: u64) -> String {
    let parts = [
        (seconds / 86_400, 'd'),
        (seconds / 3600 % 24, 'h'),
        (seconds / 60 % 60, 'm'),
        (seconds % 60, 's'),
    ];
    let shown: String = parts
        .iter()
        .skip_while(|(count, _)| *count == 0)
        .take(2)
        .filter(|(count, _)| *count > 0)
        .map(|(count, unit)| format!("{count}{unit}"))
        .collect();
    if shown.is_empty() { "0s".to_owned() } else { shown }
}

/// `950`, `12.5k`, `3.1M`.
pub fn show_count(count: u64) -> String {
    match count as f64 {
        large if large >= 999_950_000.0 => format!("{:.1}B", large / 1e9),
        large if large >= 999_950.0 => format!("{:.1}M", large / 1e6),
        large if large >= 1e4 => format!("{:.1}k", large / 1e3),
        _ => count.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_typed() {
        for (text, seconds) in [
            ("90s", 90),
            ("15m", 900),
            ("1h30m", 5400),
            ("1.5h", 5400),
            ("1 hour 5 min", 3900),
            ("2D", 172_800),
            ("1.5d", 129_600),
            ("1d12h", 129_600),
            ("2000ms", 2),
            (".5h", 1800),
            ("30s1m", 90),
            ("1.5d12h", 172_800),
        ] {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs(seconds)));
        }
        for text in ["", "15", "soon", "-5m", "0s", "1h30", "m", "1e99d", "99999999d"] {
            assert!(parse_duration(text).is_err_and(|message| message.contains("1h30m")), "{text}");
        }
    }

    #[test]
    fn counts_are_read_as_typed() {
        for (text, count) in [
            ("200", 200),
            ("500k", 500_000),
            ("2M", 2_000_000),
            ("1.1m", 1_100_000),
            ("1_000_000", 1_000_000),
            ("1,000", 1000),
        ] {
            assert_eq!(parse_count(text), Ok(count));
        }
        for text in ["", "lots", "-1", "0", "1.000", "1,5k", "1e3", "k", "0.0001k"] {
            assert!(parse_count(text).is_err_and(|message| message.contains("500k")), "{text}");
        }
    }
}
