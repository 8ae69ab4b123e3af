//! The kinds of budget, and how near to its limit one is.

use serde::{Deserialize, Serialize};

use super::prices::Money;
use super::units::show_count;

const WARNING_PERCENT: u64 = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Budget {
    Calls,
    Tokens,
    Dollars,
    Agents,
    DailyTokens,
    DailyDollars,
    /// A percentage of the subscription's windows.
    Quota,
}

impl Budget {
    pub const ALL: [Self; 7] = [
        Self::Calls,
        Self::Tokens,
        Self::Dollars,
        Self::Agents,
        Self::DailyTokens,
        Self::DailyDollars,
        Self::Quota,
    ];
    pub const OF_SESSION: [Self; 4] = [Self::Calls, Self::Tokens, Self::Dollars, Self::Agents];
    pub const DAILY: [Self; 2] = [Self::DailyTokens, Self::DailyDollars];

    /// Its name in the config, after `budget.`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Calls => "calls",
            Self::Tokens => "tokens",
            Self::Dollars => "dollars",
            Self::Agents => "agents",
            Self::DailyTokens => "daily-tokens",
            Self::DailyDollars => "daily-dollars",
            Self::Quota => "quota",
        }
    }

    /// Its amounts are those of [`Money`].
    pub fn is_money(self) -> bool {
        matches!(self, Self::Dollars | Self::DailyDollars)
    }

    pub fn needs_transcript(self) -> bool {
        !matches!(self, Self::Calls | Self::Agents | Self::Quota)
    }

    pub fn show(self, amount: u64) -> String {
        if self.is_money() { Money(amount).to_string() } else { show_count(amount) }
    }

    pub fn level(self, used: u64, limit: u64) -> Level {
        // The last subagent that the budget allows has its work still before it.
        let spent = if self == Self::Agents { used > limit } else { used >= limit };
        if spent {
            Level::Spent
        } else if used.saturating_mul(100) / limit.max(1) >= WARNING_PERCENT {
            Level::Warned
        } else {
            Level::Within
        }
    }

    pub fn summary(self, used: u64, limit: u64) -> String {
        let (used, limit) = match self {
            Self::Dollars | Self::DailyDollars => {
                (format!("about {}", Money(used)), Money(limit).to_string())
            }
            Self::Quota => (format!("{used}%"), format!("{limit}%")),
            Self::Calls => (used.to_string(), format!("{limit} calls")),
            Self::Agents => (used.to_string(), format!("{limit} subagents")),
            Self::Tokens | Self::DailyTokens => (used.to_string(), format!("{limit} tokens")),
        };
        if Self::DAILY.contains(&self) {
            format!("the project has used {used} of its daily budget of {limit}")
        } else {
            format!("the session has used {used} of its budget of {limit}")
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    #[default]
    Within,
    Warned,
    Spent,
}
