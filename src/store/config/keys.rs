//! The settings that config can hold: their names, and which values each takes.

use std::path::Path;

use serde_json::{Value, json};

use crate::engine::prices::{Money, Prices, parse_dollars};
use crate::engine::quota::parse_percent;
use crate::engine::rules::RuleInfo;
use crate::engine::units::{parse_count, parse_duration, show_duration};
use crate::engine::{Budget, Mode, Settings, glob};

const THRESHOLDS: std::ops::RangeInclusive<u64> = 2..=50;
/// A scope that matches all of these limits nothing.
const UNLIKELY_PATHS: [&str; 3] = ["q.zx", "zx/q.qz", "qz/zx/x/z.q"];
const PRICES_FORM: &str =
    r#"prices takes dollars for a million tokens, as in {"my-model": {"input": 3, "output": 15}}"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Enabled,
    Mode,
    Threshold,
    Cooldown,
    Rule(&'static RuleInfo),
    Ignore,
    Notify,
    Budget(Budget),
    Prices,
    Tripwires,
    Scope,
    Protect,
}

impl Key {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Enabled, Self::Mode, Self::Threshold, Self::Cooldown]
            .into_iter()
            .chain(RuleInfo::all().map(Self::Rule))
            .chain([Self::Ignore, Self::Notify])
            .chain(Budget::ALL.map(Self::Budget))
            .chain([Self::Prices, Self::Tripwires, Self::Scope, Self::Protect])
    }

    /// The object that holds it in the file, if any, and its name there.
    pub fn place(self) -> (Option<&'static str>, &'static str) {
        match self {
            Self::Enabled => (None, "enabled"),
            Self::Mode => (None, "mode"),
            Self::Threshold => (None, "threshold"),
            Self::Cooldown => (None, "cooldown"),
            Self::Rule(rule) => (Some("rules"), rule.name),
            Self::Ignore => (None, "ignore"),
            Self::Notify => (None, "notify"),
            Self::Budget(budget) => (Some("budget"), budget.name()),
            Self::Prices => (None, "prices"),
            Self::Tripwires => (None, "tripwires"),
            Self::Scope => (None, "scope"),
            Self::Protect => (None, "protect"),
        }
    }

    pub fn name(self) -> String {
        match self.place() {
            (Some(group), name) => format!("{group}.{name}"),
            (None, name) => name.to_owned(),
        }
    }

    pub fn named(name: &str) -> Result<Self, String> {
        let valid = || Self::all().map(Self::name).collect::<Vec<_>>().join(", ");
        Self::all()
            .find(|key| key.name() == name)
            .ok_or_else(|| format!("there is no setting `{name}`; the settings are {}", valid()))
    }

    /// The value that a person's words stand for, as it is stored.
    pub fn parse(self, words: &[String]) -> Result<Value, String> {
        let typed = match (self, words) {
            (Self::Ignore | Self::Notify | Self::Scope | Self::Protect, [list])
                if list.starts_with("[\"") || list == "[]" =>
            {
                serde_json::from_str(list)
                    .map_err(|error| format!("`{list}` is not a JSON list: {error}"))?
            }
            (Self::Prices, _) => serde_json::from_str(&words.join(" "))
                .map_err(|error| format!("{PRICES_FORM}: {error}"))?,
            // The shell has taken the quotes off a path with a space in it.
            (Self::Notify, [line]) if !Path::new(line).is_file() => json!(line),
            (Self::Ignore | Self::Notify | Self::Scope | Self::Protect, _) => json!(words),
            _ => json!(words.join(" ")),
        };
        let mut settings = Settings::default();
        self.apply(&typed, &mut settings)?;
        Ok(if self == Self::Cooldown { typed } else { self.get(&settings) })
    }

    pub fn apply(self, value: &Value, settings: &mut Settings) -> Result<(), String> {
        let text = match value {
            Value::String(text) => text.trim().to_owned(),
            // Programs that write JSON may spell 7 as 7.0, which Rust prints as 7.
            Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
            other => other.to_string(),
        };
        let switch = || match text.to_ascii_lowercase().as_str() {
            "true" | "on" | "yes" => Ok(true),
            "false" | "off" | "no" => Ok(false),
            _ => Err(format!("{} takes true or false (or on, off), not `{text}`", self.name())),
        };
        let list = || {
            let items = if value.is_string() {
                Some(vec![text.clone()])
            } else {
                serde_json::from_value::<Vec<String>>(value.clone()).ok()
            };
            let items = items.filter(|items| items.iter().all(|item| !item.trim().is_empty()));
            items
                .ok_or_else(|| format!("{} takes a list of texts, none of them empty", self.name()))
        };
        match self {
            Self::Enabled => settings.enabled = switch()?,
            Self::Tripwires => settings.tripwires = switch()?,
            Self::Mode => {
                let mode =
                    Mode::ALL.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(&text));
                settings.mode = mode
                    .ok_or_else(|| format!("the mode is observe, block or pause, not `{text}`"))?;
            }
            Self::Threshold => {
                let threshold =
                    text.parse().ok().filter(|threshold| THRESHOLDS.contains(threshold));
                settings.threshold = threshold.ok_or_else(|| {
                    format!("the threshold is a whole number from 2 to 50, not `{text}`")
                })? as u32;
            }
            Self::Cooldown => settings.cooldown = parse_duration(&text)?.as_secs().max(1),
            Self::Rule(rule) => {
                settings.rules_off.retain(|off| *off != rule);
                if !switch()? {
                    settings.rules_off.push(rule);
                }
            }
            Self::Budget(budget) if matches!(text.as_str(), "off" | "none" | "false") => {
                settings.budgets.remove(&budget);
            }
            Self::Budget(Budget::Quota) => {
                settings.budgets.insert(Budget::Quota, parse_percent(&text)?);
            }
            Self::Budget(budget) => {
                let limit =
                    if budget.is_money() { parse_dollars(&text)?.0 } else { parse_count(&text)? };
                settings.budgets.insert(budget, limit);
            }
            Self::Prices => settings.prices = prices(value)?,
            // A call's description has its white space folded, so a pattern must too.
            Self::Ignore => {
                settings.ignore = list()?
                    .iter()
                    .map(|pattern| pattern.split_whitespace().collect::<Vec<_>>().join(" "))
                    .collect();
            }
            Self::Protect => settings.protect = globs(list()?)?,
            Self::Scope => settings.scope = scope(globs(list()?)?)?,
            Self::Notify if value.is_string() => {
                settings.notify =
                    command_words(&text, std::path::MAIN_SEPARATOR).ok_or_else(|| {
                        format!(
                            "notify takes a program and its arguments, but `{text}` has an \
                        unclosed quote"
                        )
                    })?;
            }
            Self::Notify => settings.notify = list()?,
        }
        Ok(())
    }

    pub fn get(self, settings: &Settings) -> Value {
        match self {
            Self::Enabled => json!(settings.enabled),
            Self::Mode => json!(settings.mode.name()),
            Self::Threshold => json!(settings.threshold),
            Self::Cooldown => json!(show_duration(settings.cooldown)),
            Self::Rule(rule) => json!(settings.applies(rule)),
            Self::Ignore => json!(settings.ignore),
            Self::Notify => json!(settings.notify),
            Self::Budget(budget) => match settings.budget(budget) {
                Some(limit) if budget.is_money() => json!(Money(limit).dollars()),
                Some(limit) if budget == Budget::Quota => json!(format!("{limit}%")),
                Some(limit) => json!(limit),
                None => json!("off"),
            },
            Self::Prices => json!(settings.prices),
            Self::Tripwires => json!(settings.tripwires),
            Self::Scope => json!(settings.scope),
            Self::Protect => json!(settings.protect),
        }
    }
}

fn prices(value: &Value) -> Result<Prices, String> {
    match serde_json::from_value::<Prices>(value.clone()) {
        Ok(prices) if prices.is_valid() => Ok(prices),
        Ok(_) => Err(format!("{PRICES_FORM}, but one is negative")),
        Err(error) => Err(format!("{PRICES_FORM}: {error}")),
    }
}

/// Splits as a shell does, except that the platform's path separator is never an escape.
fn command_words(line: &str, separator: char) -> Option<Vec<String>> {
    // No argument can hold a NUL, so one can stand in for the separator.
    let words = shlex::split(&line.replace(separator, "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', &separator.to_string())).collect())
}

fn globs(globs: Vec<String>) -> Result<Vec<String>, String> {
    glob::validate(&globs)?;
    Ok(globs)
}

fn scope(globs: Vec<String>) -> Result<Vec<String>, String> {
    let covered = |path| {
        globs
            .iter()
            .any(|glob| matches!(glob.as_str(), "." | "./" | "/") || glob::matches(glob, path))
    };
    if globs.is_empty() {
        Err("an empty scope would forbid every edit: name some paths, such as 'src/**', or remove \
            it with --unset"
            .to_owned())
    } else if UNLIKELY_PATHS.into_iter().all(covered) {
        Err("that scope matches everything, so it would limit nothing: name some paths, such as \
            'src/**'"
            .to_owned())
    } else {
        Ok(globs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_escapes_only_where_it_does_not_separate_folders() {
        let windows = command_words(r#"C:\w\x.exe "C:\my logs\" '\\host\share'"#, '\\');
        assert_eq!(windows.unwrap(), [r"C:\w\x.exe", r"C:\my logs\", r"\\host\share"]);
        let unix = command_words(r#"/opt/my\ tools/x "a\/b""#, '/');
        assert_eq!(unix.unwrap(), ["/opt/my tools/x", r"a\/b"]);
    }
}
