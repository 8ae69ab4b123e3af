//! The list prices of the models that coding agents use. `docs/configuration.md` names the sources.

use serde::{Deserialize, Serialize};

/// When the prices were read.
pub const DATE: &str = "2026-12-25";

const OVER_100K: Surcharge = Surcharge { prompt_tokens: 100_000, input: 5.0, output: 5.0 };
const OVER_200K: Surcharge = Surcharge { prompt_tokens: 200_000, input: 2.0, output: 1.5 };
const OVER_272K: Surcharge = Surcharge { prompt_tokens: 272_000, input: 2.0, output: 1.5 };

/// Dollars for a million tokens of input, of output, and read from the cache.
pub const MODELS: &[(&str, Price)] = &[
    ("claude-3-5-haiku", Price::new(0.8, 4.0, 0.08)),
    ("claude-3-5-sonnet", Price::new(3.0, 15.0, 0.3)),
    ("claude-3-7-sonnet", Price::new(3.0, 15.0, 0.3)),
    ("claude-fable-5", Price::new(10.0, 50.0, 1.0)),
    ("claude-fable-5-1", Price::new(10.0, 50.0, 0.25)),
    ("claude-fable-5-2", Price::new(8.0, 40.0, 0.2).fast(2.0)),
    ("claude-haiku-4-5", Price::new(1.0, 5.0, 0.1)),
    ("claude-haiku-5-5", Price::new(0.1, 0.5, 0.01).with(OVER_100K)),
    ("claude-mythos-5", Price::new(10.0, 50.0, 1.0)),
    ("claude-mythos-5-1", Price::new(10.0, 50.0, 0.25)),
    ("claude-mythos-5-2", Price::new(8.0, 40.0, 0.2).fast(2.0)),
    ("claude-opus-4", Price::new(15.0, 75.0, 1.5)),
    ("claude-opus-4-1", Price::new(15.0, 75.0, 1.5)),
    ("claude-opus-4-5", Price::new(5.0, 25.0, 0.5)),
    ("claude-opus-4-6", Price::new(5.0, 25.0, 0.5).fast(6.0)),
    ("claude-opus-4-7", Price::new(5.0, 25.0, 0.5)),
    ("claude-opus-4-8", Price::new(5.0, 25.0, 0.5).fast(2.0)),
    ("claude-opus-5", Price::new(5.0, 25.0, 0.5).fast(2.0)),
    ("claude-opus-5-5", Price::new(4.0, 20.0, 0.2).fast(2.0)),
    ("claude-opus-5-6", Price::new(4.0, 20.0, 0.2)),
    ("claude-sonnet-4", Price::new(3.0, 15.0, 0.3)),
    ("claude-sonnet-4-5", Price::new(3.0, 15.0, 0.3)),
    ("claude-sonnet-4-6", Price::new(3.0, 15.0, 0.3)),
    ("claude-sonnet-5", Price::new(2.0, 10.0, 0.2)),
    ("claude-sonnet-5-5", Price::new(2.0, 10.0, 0.1)),
    ("gemini-2.5-flash", Price::new(0.3, 2.5, 0.03)),
    ("gemini-2.5-flash-lite", Price::new(0.1, 0.4, 0.01)),
    ("gemini-2.5-pro", Price::new(1.25, 10.0, 0.125).with(OVER_200K)),
    ("gemini-3-flash", Price::new(0.5, 3.0, 0.05)),
    ("gemini-3-pro", Price::new(2.0, 12.0, 0.2).with(OVER_200K)),
    ("gemini-3.1-flash-lite", Price::new(0.25, 1.5, 0.025)),
    ("gemini-3.1-pro", Price::new(2.0, 12.0, 0.2).with(OVER_200K)),
    ("gemini-3.5-flash", Price::new(1.5, 9.0, 0.15)),
    ("gemini-3.5-flash-lite", Price::new(0.3, 2.5, 0.03)),
    ("gemini-3.6-flash", Price::new(0.75, 3.75, 0.075)),
    ("gemini-3.7-flash", Price::new(0.75, 3.75, 0.075)),
    ("gemini-3.8-flash", Price::new(0.75, 3.75, 0.075)),
    ("gemini-4-argon", Price::new(4.0, 20.0, 0.2)),
    ("gemini-4-carbon", Price::new(4.0, 20.0, 0.2)),
    ("gemini-4-hydrogen", Price::new(1.5, 7.5, 0.075)),
    ("gemini-4-neon", Price::new(3.0, 15.0, 0.15)),
    ("gpt-4.1", Price::new(2.0, 8.0, 0.5).fast(1.75)),
    ("gpt-4.1-mini", Price::new(0.4, 1.6, 0.1).fast(1.75)),
    ("gpt-4o", Price::new(2.5, 10.0, 1.25).fast(1.7)),
    ("gpt-5", Price::new(1.25, 10.0, 0.125).fast(2.0)),
    ("gpt-5-codex", Price::new(1.25, 10.0, 0.125)),
    ("gpt-5-mini", Price::new(0.25, 2.0, 0.025).fast(1.8)),
    ("gpt-5-nano", Price::new(0.05, 0.4, 0.005)),
    ("gpt-5.1", Price::new(1.25, 10.0, 0.125).fast(2.0)),
    ("gpt-5.1-codex", Price::new(1.25, 10.0, 0.125)),
    ("gpt-5.1-codex-max", Price::new(1.25, 10.0, 0.125)),
    ("gpt-5.1-codex-mini", Price::new(0.25, 2.0, 0.025)),
    ("gpt-5.2", Price::new(1.75, 14.0, 0.175).fast(2.0)),
    ("gpt-5.2-codex", Price::new(1.75, 14.0, 0.175)),
    ("gpt-5.3-codex", Price::new(1.75, 14.0, 0.175).fast(2.0)),
    ("gpt-5.4", Price::new(2.5, 15.0, 0.25).with(OVER_272K).fast(2.0)),
    ("gpt-5.4-mini", Price::new(0.75, 4.5, 0.075).fast(2.0)),
    ("gpt-5.4-nano", Price::new(0.2, 1.25, 0.02)),
    ("gpt-5.5", Price::new(5.0, 30.0, 0.5).with(OVER_272K).fast(2.5)),
    ("gpt-5.6", Price::new(5.0, 30.0, 0.5).with(OVER_272K).fast(2.0)),
    ("gpt-5.6-luna", Price::new(0.2, 1.2, 0.02).with(OVER_272K).fast(2.0)),
    ("gpt-5.6-sol", Price::new(5.0, 30.0, 0.5).with(OVER_272K).fast(2.0)),
    ("gpt-5.6-terra", Price::new(2.0, 12.0, 0.2).with(OVER_272K).fast(2.0)),
    ("gpt-6-astra", Price::new(10.0, 50.0, 1.0).with(OVER_272K).fast(2.0)),
    ("gpt-6-luna", Price::new(0.1, 0.5, 0.01).with(OVER_272K).fast(2.0)),
    ("gpt-6-sol", Price::new(2.0, 10.0, 0.2).with(OVER_272K).fast(2.0)),
    ("gpt-6.1-sol", Price::new(2.0, 10.0, 0.1).with(OVER_272K).fast(2.0)),
    ("gpt-6.1-terra", Price::new(1.0, 5.0, 0.05).with(OVER_272K).fast(2.0)),
    ("gpt-6.2-astra", Price::new(8.0, 40.0, 0.4).with(OVER_272K).fast(2.0)),
    ("gpt-6.2-sol", Price::new(2.0, 10.0, 0.1).with(OVER_272K).fast(2.0)),
    ("gpt-6.3-astra", Price::new(8.0, 40.0, 0.4).with(OVER_272K).fast(2.0)),
    ("o3", Price::new(2.0, 8.0, 0.5).fast(1.75)),
    ("o4-mini", Price::new(1.1, 4.4, 0.275).fast(1.82)),
];

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Price {
    pub(super) input: f64,
    pub(super) output: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) cache_read: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) cache_write: Option<f64>,
    #[serde(skip)]
    pub(super) surcharge: Option<Surcharge>,
    /// The factor on a request to the model's faster tier, if it has one.
    #[serde(skip)]
    pub(super) fast: Option<f64>,
}

/// The factors on a whole request whose prompt is longer than `prompt_tokens`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Surcharge {
    pub(super) prompt_tokens: u64,
    pub(super) input: f64,
    pub(super) output: f64,
}

impl Price {
    const fn new(input: f64, output: f64, cache_read: f64) -> Self {
        Self {
            input,
            output,
            cache_read: Some(cache_read),
            cache_write: None,
            surcharge: None,
            fast: None,
        }
    }

    const fn with(self, surcharge: Surcharge) -> Self {
        Self { surcharge: Some(surcharge), ..self }
    }

    const fn fast(self, factor: f64) -> Self {
        Self { fast: Some(factor), ..self }
    }
}
