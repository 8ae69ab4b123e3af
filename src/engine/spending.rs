//! What a session has spent, and its project in a day.

use serde::{Deserialize, Serialize};

use super::budget::{Budget, Level};
use super::call::Hash;
use super::decision::Decision;
use super::prices::Money;
use super::recent::latest;
use super::settings::{Mode, Settings};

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
    agents: Meter,
    /// The project's totals when the session last settled with it.
    #[serde(skip_serializing_if = "Meter::is_unused")]
    daily_tokens: Meter,
    #[serde(skip_serializing_if = "Meter::is_unused")]
    daily_dollars: Meter,
    /// What it has spent since then.
    unsettled: Spent,
    /// It has worked for long enough to have a transcript, and has none.
    pub lacks_transcript: bool,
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
    pub level: Level,
    /// The alert that it raised, while it is spent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alert: Option<Hash>,
}

impl Meter {
    fn is_unused(&self) -> bool {
        *self == Self::default()
    }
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
            let is_news =
                level > meter.level || (level == Level::Spent && settings.mode != Mode::Observe);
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

    pub(super) fn renew(&mut self) {
        for budget in Budget::ALL {
            let meter = self.meter(budget);
            let total = if Budget::DAILY.contains(&budget) { 0 } else { meter.total };
            *meter = Meter { total, granted_at: total, ..Meter::default() };
        }
    }

    pub fn meter(&mut self, budget: Budget) -> &mut Meter {
        match budget {
            Budget::Calls => &mut self.calls,
            Budget::Tokens => &mut self.tokens,
            Budget::Dollars => &mut self.dollars,
            Budget::Agents => &mut self.agents,
            Budget::DailyTokens => &mut self.daily_tokens,
            Budget::DailyDollars => &mut self.daily_dollars,
        }
    }
}
