//! Durations and numbers, as people type and read them.

use std::time::Duration;

const TIME_UNITS: [(&[&str], f64); 5] = [
    (&["ms"], 0.001),
    (&["s", "sec", "secs", "second", "seconds"], 1.0),
    (&["m", "min", "mins", "minute", "minutes"], 60.0),
    (&["h", "hr", "hrs", "hour", "hours"], 3600.0),
    (&["d", "day", "days"], 86_400.0),
];
const MAX_SECONDS: f64 = 3650.0 * 86_400.0;
/// The largest whole number that every JSON reader holds exactly.
const MAX_COUNT: f64 = 9e15;

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let complaint = || format!("`{text}` is not a duration: write it like 90s, 15m or 1h30m");
    let lower = text.trim().to_ascii_lowercase();
    let (mut rest, mut seconds) = (lower.as_str(), 0.0);
    while !rest.is_empty() {
        let (number, after) = rest
            .split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.').ok_or_else(complaint)?);
        let after = after.trim_start();
        let (unit, after) =
            after.split_at(after.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(after.len()));
        let (_, scale) =
            TIME_UNITS.iter().find(|(names, _)| names.contains(&unit)).ok_or_else(complaint)?;
        seconds += number.parse::<f64>().map_err(|_| complaint())? * scale;
        rest = after.trim_start();
    }
    (seconds > 0.0 && seconds <= MAX_SECONDS)
        .then(|| Duration::from_secs_f64(seconds))
        .ok_or_else(complaint)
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
