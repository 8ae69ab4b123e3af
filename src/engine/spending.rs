//! What a session has spent, and its project in a day.

use serde::{Deserialize, Serialize};

use super::budget::{Budget, Level};
use super::call::Hash;
use super::decision::Decision;
use super::prices::Money;
use super::recent::latest;
use super::settings::Settings;

pub const DAY_SECONDS: u64 = 24 * 60 * 60;
/// A day's spending is kept in slots of this length, and leaves the day a slot at a time.
const SLOT_SECONDS: u64 = 10 * 60;
/// A session tells its project each time that it has spent this share of a daily budget. That is
/// how far sessions that run at once can each overshoot it, and the most that a killed one hides.
const SETTLING_PERCENT: u64 = 2;

/// Tokens, and what they cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub tokens: u64,
    pub cost: Money,
}

impl Spent {
    pub fn plus(self, other: Self) -> Self {
        Self { tokens: self.tokens.saturating_add(other.tokens), cost: self.cost + other.cost }
    }

    pub fn beyond(self, other: Self) -> Self {
        let cost = Money(self.cost.0.saturating_sub(other.cost.0));
        Self { tokens: self.tokens.saturating_sub(other.tokens), cost }
    }

    fn against(self, budget: Budget) -> u64 {
        if budget.is_money() { self.cost.0 } else { self.tokens }
    }
}

/// A project's spending in the last 24 hours, counted while a daily budget is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Day(Vec<Slot>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Slot {
    at: u64,
    spent: Spent,
}

impl Day {
    fn add(&mut self, spent: Spent, now: u64) {
        if spent != Spent::default() {
            let at = now - now % SLOT_SECONDS;
            let slots = (DAY_SECONDS / SLOT_SECONDS) as usize + 1;
            let new = || Slot { at, spent: Spent::default() };
            let slot = latest(&mut self.0, slots, |slot| slot.at == at, new);
            slot.spent = slot.spent.plus(spent);
        }
    }

    fn total(&self, now: u64) -> Spent {
        let recent = self.0.iter().filter(|slot| now.abs_diff(slot.at) < DAY_SECONDS);
        recent.fold(Spent::default(), |total, slot| total.plus(slot.spent))
    }

    /// Says which daily budget is spent, if one is.
    pub fn overrun(&self, settings: &Settings, now: u64) -> Option<String> {
        Budget::DAILY.into_iter().find_map(|budget| {
            let used = self.total(now).against(budget);
            let limit = settings.budget(budget).filter(|limit| used >= *limit)?;
            Some(budget.summary(used, limit))
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    pub calls: Meter,
    /// Tokens and dollars are read only while a budget of either is set.
    pub tokens: Meter,
    #[serde(skip_serializing_if = "Meter::is_unused")]
    dollars: Meter,
    #[serde(skip_serializing_if = "Meter::is_unused")]
    pub agents: Meter,
    /// The project's totals when the session last settled with it.
    #[serde(skip_serializing_if = "Meter::is_unused")]
    daily_tokens: Meter,
    #[serde(skip_serializing_if = "Meter::is_unused")]
    daily_dollars: Meter,
    /// What it has spent since then.
    unsettled: Spent,
    /// It has worked for long enough to have a transcript, and has none.
    pub lacks_transcript: bool,
    pub quota_readings: Readings,
    /// So that a person is told only once.
    pub is_over_quota: bool,
    /// The first model it used that has no price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unpriced_model: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    pub total: u64,
    /// The total at the last `resume`.
    pub granted_at: u64,
    /// What earlier attempts of the same run have used.
    #[serde(skip_serializing_if = "is_zero")]
    carried: u64,
    pub level: Level,
    /// The alert that it raised, while it is spent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alert: Option<Hash>,
}

fn is_zero(amount: &u64) -> bool {
    *amount == 0
}

impl Meter {
    /// What counts against its budget.
    pub fn used(&self) -> u64 {
        self.total.saturating_sub(self.granted_at).saturating_add(self.carried)
    }

    fn is_unused(&self) -> bool {
        *self == Self::default()
    }
}

/// Whether a session gets readings of its account's quota, while `budget.quota` is set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Readings {
    #[default]
    Awaited,
    /// It has worked for long enough to have had one.
    Missing,
    Coming,
}

/// What a session's transcripts hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub total: Spent,
    /// The part that is new since the last reading, and was spent in the last 24 hours.
    pub fresh: Spent,
    /// A model among the new part that has no price.
    pub unpriced_model: Option<String>,
}

impl Spending {
    pub fn take_reading(&mut self, reading: Reading, settings: &Settings) {
        self.tokens.total = reading.total.tokens;
        self.dollars.total = reading.total.cost.0;
        self.unpriced_model = self.unpriced_model.take().or(reading.unpriced_model);
        if Budget::DAILY.into_iter().any(|budget| settings.budget(budget).is_some()) {
            self.unsettled = self.unsettled.plus(reading.fresh);
        }
    }

    /// Whether the project must hear of this session's spending now, or the session of the
    /// project's.
    pub fn is_due(&self, settings: &Settings, decision: &Decision) -> bool {
        let meters = [&self.daily_tokens, &self.daily_dollars];
        Budget::DAILY.into_iter().zip(meters).any(|(budget, meter)| {
            let Some(limit) = settings.budget(budget) else { return false };
            let unsettled = self.unsettled.against(budget);
            let level = budget.level(meter.total.saturating_add(unsettled), limit);
            let is_news = level > meter.level || level == Level::Spent;
            !decision.runs.is_empty()
                || unsettled.saturating_mul(100) / limit.max(1) >= SETTLING_PERCENT
                || (is_news && !decision.judged.is_empty())
        })
    }

    /// Adds what the session has spent to its project's day, and takes over the day's totals.
    pub fn settle_with(&mut self, day: &mut Day, now: u64) {
        day.add(std::mem::take(&mut self.unsettled), now);
        let total = day.total(now);
        self.daily_tokens.total = total.tokens;
        self.daily_dollars.total = total.cost.0;
    }

    /// Counts what an earlier attempt used against this session's own budgets.
    pub(super) fn carry_over(&mut self, earlier: Self) {
        self.calls.carried = earlier.calls.used();
        self.tokens.carried = earlier.tokens.used();
        self.dollars.carried = earlier.dollars.used();
        self.agents.carried = earlier.agents.used();
    }

    pub(super) fn renew(&mut self) {
        for meter in [&mut self.calls, &mut self.tokens, &mut self.dollars, &mut self.agents] {
            *meter = Meter { total: meter.total, granted_at: meter.total, ..Meter::default() };
        }
        self.daily_tokens = Meter::default();
        self.daily_dollars = Meter::default();
    }

    /// Whether the session has used up a budget of its own, as these settings have them.
    pub fn is_over(&self, settings: &Settings) -> bool {
        let meters = [&self.calls, &self.tokens, &self.dollars, &self.agents];
        Budget::OF_SESSION.into_iter().zip(meters).any(|(budget, meter)| {
            let is_spent = |limit| budget.level(meter.used(), limit) == Level::Spent;
            settings.budget(budget).is_some_and(is_spent)
        })
    }

    /// The quota has none, since the client measures it.
    pub fn meter(&mut self, budget: Budget) -> Option<&mut Meter> {
        match budget {
            Budget::Calls => Some(&mut self.calls),
            Budget::Tokens => Some(&mut self.tokens),
            Budget::Dollars => Some(&mut self.dollars),
            Budget::Agents => Some(&mut self.agents),
            Budget::DailyTokens => Some(&mut self.daily_tokens),
            Budget::DailyDollars => Some(&mut self.daily_dollars),
            Budget::Quota => None,
        }
    }
}
