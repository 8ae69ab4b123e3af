//! What a model request costs: an estimate, from list prices and the `prices` setting. Pure.

mod list;
mod tally;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::engine::event::Usage;
pub use list::{DATE, Price};
pub use tally::{Charge, Tally};

/// What the cache costs, as a multiple of the input price. Writes cost this wherever they are
/// charged for at all. Reads vary, and this stands in where a setting leaves them out.
const CACHE_READ: f64 = 0.1;
const CACHE_WRITE: f64 = 1.25;
const HOUR_CACHE_WRITE: f64 = 2.0;
const MODEL_WIDTH: usize = 60;
/// A model's name ends before one of these words, or before a date.
const RELEASE_WORDS: &[&str] = &["preview", "latest", "v1", "v2", "1m"];

/// Millionths of a dollar, so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Money(pub u64);

impl Money {
    pub fn from_dollars(dollars: f64) -> Self {
        Self((dollars * 1e6).round() as u64)
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / 1e6
    }
}

/// `20`, `$2.50` or `1,000`. A comma for cents is refused rather than read as thousands.
pub fn parse_dollars(text: &str) -> Result<Money, String> {
    let digits = text.trim().trim_start_matches('$');
    let is_plain = digits.bytes().all(|b| b.is_ascii_digit() || b == b'.');
    let dollars = match digits.parse() {
        Ok(dollars) if is_plain => Some(dollars),
        _ => crate::engine::units::parse_count(digits).ok().map(|whole| whole as f64),
    };
    dollars
        .map(Money::from_dollars)
        .filter(|amount| (1..u64::MAX).contains(&amount.0))
        .ok_or_else(|| format!("`{text}` is not an amount of dollars: write it like 20 or 2.50"))
}

impl std::ops::Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl std::iter::Sum for Money {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), |sum, amount| sum + amount)
    }
}

/// In cents, unless that would round it to nothing.
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = if (1..10_000).contains(&self.0) { 4 } else { 2 };
        write!(f, "${:.places$}", self.dollars())
    }
}

impl Price {
    fn is_valid(&self) -> bool {
        let rates = [Some(self.input), Some(self.output), self.cache_read, self.cache_write];
        rates.into_iter().flatten().all(|rate| rate >= 0.0)
    }

    fn cost(&self, usage: &Usage, factor: f64) -> Money {
        let tokens = usage.tokens;
        let cache_read = self.cache_read.unwrap_or(self.input * CACHE_READ);
        let cache_write = self.cache_write.unwrap_or(self.input * CACHE_WRITE);
        let hour_cache_write = self.cache_write.unwrap_or(self.input * HOUR_CACHE_WRITE);
        let mut prompt = tokens.input as f64 * self.input
            + tokens.cache_read as f64 * cache_read
            + tokens.cache_written as f64 * cache_write
            + tokens.hour_cache_written as f64 * hour_cache_write;
        let mut output = tokens.output as f64 * self.output;
        if let Some(long) =
            self.surcharge.filter(|long| !usage.is_sum && tokens.prompt() > long.prompt_tokens)
        {
            prompt *= long.input;
            output *= long.output;
        }
        Money(((prompt + output) * factor).round() as u64)
    }
}

/// The `prices` setting, by model. The default has the list prices alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Prices(BTreeMap<String, Price>);

impl Prices {
    pub fn knows(&self, model: &str) -> bool {
        self.find(model).is_some()
    }

    /// What a request would have cost with the dearest model on the list.
    fn dearest_cost(usage: &Usage) -> Money {
        let is_fast = usage.model().ends_with(Usage::FAST);
        let rates = list::MODELS.iter().map(|(_, price)| match price.fast {
            Some(factor) if is_fast => (price, factor),
            _ => (price, 1.0),
        });
        let dearest = rates.max_by(|(a, x), (b, y)| (a.output * x).total_cmp(&(b.output * y)));
        dearest.map_or(Money(0), |(price, factor)| price.cost(usage, factor))
    }

    /// Whether no price is negative.
    pub fn is_valid(&self) -> bool {
        self.0.values().all(Price::is_valid)
    }

    /// A model's price, and the factor on it for the tier that the name asks for.
    fn find(&self, model: &str) -> Option<(&Price, f64)> {
        let standard = model.strip_suffix(Usage::FAST);
        let alike = |(name, _): &(&String, &Price)| {
            name.ends_with(Usage::FAST) == standard.is_some() && is_same_model(name, model)
        };
        if let Some(set) = self.0.get(model).or_else(|| Some(self.0.iter().find(alike)?.1)) {
            return Some((set, 1.0));
        }
        match standard {
            Some(standard) => Some((self.find(standard)?.0, listed(standard)?.fast?)),
            None => Some((listed(model)?, 1.0)),
        }
    }
}

fn listed(model: &str) -> Option<&'static Price> {
    let wanted: Vec<&str> = name_words(model).collect();
    list::MODELS.iter().find(|(name, _)| has_words(name, &wanted)).map(|(_, price)| price)
}

fn is_same_model(a: &str, b: &str) -> bool {
    has_words(a, &name_words(b).collect::<Vec<_>>())
}

fn has_words(name: &str, wanted: &[&str]) -> bool {
    let mut words = name_words(name);
    wanted.iter().all(|own| words.next().is_some_and(|word| word.eq_ignore_ascii_case(own)))
        && words.next().is_none()
}

/// A model's name, for a message. Only a name's characters are kept, as the model may read it.
pub fn shown_model(model: &str) -> String {
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || "-_.:/@[]".contains(*c);
    let name: String =
        crate::engine::text::shown(model, MODEL_WIDTH).chars().filter(is_plain).collect();
    if name.is_empty() { "(unnamed)".to_owned() } else { name }
}

/// The words that name a model, without the route, region and release that providers add to them.
fn name_words(model: &str) -> impl Iterator<Item = &str> {
    let mut name = model.rsplit_once('/').map_or(model, |(_, name)| name);
    // Bedrock puts a region and the maker first, as in `global.openai.gpt-5.6`.
    while let Some((route, rest)) = name.split_once('.')
        && rest.starts_with(|c: char| c.is_ascii_alphabetic())
        && !route.contains(|c: char| c.is_ascii_digit())
    {
        name = rest;
    }
    let is_date = |word: &str| word.len() >= 4 && word.bytes().all(|b| b.is_ascii_digit());
    crate::engine::text::words(name)
        .take_while(move |word| !is_date(word) && !RELEASE_WORDS.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::event::Tokens;

    fn request(model: &str, tokens: Tokens) -> Usage {
        Usage { model: Some(model.to_owned()), tokens, ..Usage::default() }
    }

    const SMALL: Tokens = Tokens {
        input: 1000,
        output: 100,
        cache_read: 10_000,
        cache_written: 2000,
        hour_cache_written: 500,
    };

    fn listed(model: &str, tokens: Tokens) -> Money {
        Tally::default().add(&request(model, tokens), &Prices::default()).for_a_budget
    }

    #[test]
    fn each_kind_of_token_has_its_own_price() {
        assert_eq!(listed("claude-sonnet-4-5", SMALL), Money(3000 + 1500 + 3000 + 7500 + 3000));
    }

    #[test]
    fn a_model_is_known_under_each_providers_spelling() {
        for (spelling, name) in [
            ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5"),
            ("claude-sonnet-4.5", "claude-sonnet-4-5"),
            ("us.anthropic.claude-opus-4-5-20251101-v1:0", "claude-opus-4-5"),
            ("global.openai.gpt-5.6-luna", "gpt-5.6-luna"),
            ("us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
            ("claude-haiku-4-5@20251001", "claude-haiku-4-5"),
            ("claude-opus-4-6[1m]", "claude-opus-4-6"),
            ("openai/GPT-5.4-mini-2026-03-17", "gpt-5.4-mini"),
            ("models/gemini-3.1-pro-preview-customtools", "gemini-3.1-pro"),
        ] {
            let (_, price) = list::MODELS.iter().find(|(listed, _)| *listed == name).unwrap();
            assert_eq!(Prices::default().find(spelling), Some((price, 1.0)), "{spelling}");
        }
    }

    #[test]
    fn a_later_version_or_a_variant_is_unknown_and_costs_a_budget_the_most() {
        let most = list::MODELS.iter().map(|(name, _)| listed(name, SMALL)).max();
        for model in ["claude-sonnet-4-9", "gpt-5-pro", "llama", ""] {
            assert!(!Prices::default().knows(model), "{model}");
            assert_eq!(Some(listed(model, SMALL)), most);
        }
    }

    #[test]
    fn a_long_prompt_raises_the_price_of_its_whole_request() {
        let request = |input| Tokens { input, output: 1000, ..Tokens::default() };
        assert_eq!(listed("gemini-2.5-pro", request(200_000)), Money(250_000 + 10_000));
        assert_eq!(listed("gemini-2.5-pro", request(400_000)), Money(1_000_000 + 15_000));
    }

    #[test]
    fn a_sum_of_requests_is_no_long_prompt() {
        let tokens = Tokens { input: 400_000, ..Tokens::default() };
        let sum = Usage { is_sum: true, ..request("gemini-2.5-pro", tokens) };
        assert_eq!(Tally::default().add(&sum, &Prices::default()).cost(), Money(500_000));
    }

    #[test]
    fn the_fast_tier_has_its_own_price_or_none() {
        let standard = listed("claude-opus-4-6", SMALL);
        assert_eq!(listed("claude-opus-4-6-20260205-fast", SMALL), Money(6 * standard.0));
        assert!(!Prices::default().knows("claude-haiku-4-5-fast"));
        let set = r#"{"claude-opus-4-6": {"input": 1, "output": 1},
                      "grok-4-fast": {"input": 1, "output": 1}}"#;
        let prices: Prices = serde_json::from_str(set).unwrap();
        let factor = |model| prices.find(model).map(|(price, factor)| price.input * factor);
        assert_eq!(["claude-opus-4-6-fast", "xai/grok-4-fast"].map(factor), [Some(6.0), Some(1.0)]);
    }

    #[test]
    fn the_setting_overrides_the_list_and_adds_to_it() {
        let set = r#"{"claude-opus-4-5": {"input": 1, "output": 2},
                      "llama": {"input": 0, "output": 0, "cache-write": 4}}"#;
        let prices: Prices = serde_json::from_str(set).unwrap();
        let cost = |model, tokens| Tally::default().add(&request(model, tokens), &prices).cost();
        let opus = cost("claude-opus-4-5-20251101", SMALL);
        assert_eq!(opus, Money(1000 + 200 + 1000 + 2500 + 1000));
        assert_eq!(cost("llama", SMALL), Money(10_000));
    }

    #[test]
    fn dollars_are_read_as_typed() {
        for (text, dollars) in [("20", 20.0), ("$2.50", 2.5), (" .05", 0.05), ("1,000", 1000.0)] {
            assert_eq!(parse_dollars(text), Ok(Money::from_dollars(dollars)));
        }
        for text in ["", "0", "-1", "2,50", "1e3", "inf", "5 euros", "99999999999999999999"] {
            assert!(parse_dollars(text).is_err_and(|message| message.contains("2.50")), "{text}");
        }
    }

    #[test]
    fn an_amount_never_shows_as_nothing() {
        let shown = [0, 2500, 12_345_678].map(|amount| Money(amount).to_string());
        assert_eq!(shown, ["$0.00", "$0.0025", "$12.35"]);
    }
}
