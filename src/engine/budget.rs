//! What a session has spent, and its project in a day, against their budgets.

use serde::{Deserialize, Serialize};

use super::circuit::RunStage;
use super::entry::{Ending, Lapse};
use super::session::Session;
use super::{Context, Decision, Mode, Settings, words};
use crate::engine::call::Hash;
use crate::engine::event::Presence;
use crate::engine::prices::Money;
use crate::engine::rules::latest;
use crate::engine::rules::wide::Starter;
use crate::engine::units::show_count;

const WARNING_PERCENT: u64 = 80;
pub const DAY_SECONDS: u64 = 24 * 60 * 60;
/// A day's spending is kept in slots of this length, and leaves the day a slot at a time.
const SLOT_SECONDS: u64 = 10 * 60;
/// A session tells its project each time that it has spent this share of a daily budget. That is
/// how far sessions that run at once can each overshoot it, and the most that a killed one hides.
const SETTLING_PERCENT: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Budget {
    Calls,
    Tokens,
    Dollars,
    Agents,
    DailyTokens,
    DailyDollars,
}

impl Budget {
    pub const ALL: [Self; 6] = [
        Self::Calls,
        Self::Tokens,
        Self::Dollars,
        Self::Agents,
        Self::DailyTokens,
        Self::DailyDollars,
    ];
    const DAILY: [Self; 2] = [Self::DailyTokens, Self::DailyDollars];

    /// Its name in the config, after `budget.`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Calls => "calls",
            Self::Tokens => "tokens",
            Self::Dollars => "dollars",
            Self::Agents => "agents",
            Self::DailyTokens => "daily-tokens",
            Self::DailyDollars => "daily-dollars",
        }
    }

    /// Its amounts are those of [`Money`].
    pub fn is_money(self) -> bool {
        matches!(self, Self::Dollars | Self::DailyDollars)
    }

    pub fn needs_transcript(self) -> bool {
        !matches!(self, Self::Calls | Self::Agents)
    }

    pub fn show(self, amount: u64) -> String {
        if self.is_money() { Money(amount).to_string() } else { show_count(amount) }
    }

    fn level(self, used: u64, limit: u64) -> Level {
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

    fn summary(self, used: u64, limit: u64) -> String {
        let (used, limit) = match self {
            Self::Dollars | Self::DailyDollars => {
                (format!("about {}", Money(used)), Money(limit).to_string())
            }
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

    pub(super) fn refusal(&self, settings: &Settings, now: u64) -> Option<String> {
        if !settings.enabled || settings.mode == Mode::Observe {
            return None;
        }
        Some(format!(
            "{}, so this run was not started. Runs go on once enough of that is 24 hours old, or \
             after `retry-breaker resume`.",
            self.overrun(settings, now)?
        ))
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
    unpriced_model: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    pub total: u64,
    /// The total at the last `resume`.
    granted_at: u64,
    level: Level,
    /// The alert that it raised, while it is spent.
    #[serde(skip_serializing_if = "Option::is_none")]
    alert: Option<Hash>,
}

impl Meter {
    fn is_unused(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Level {
    #[default]
    Within,
    Warned,
    Spent,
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

    pub(super) fn renew(&mut self) {
        for budget in Budget::ALL {
            let meter = self.meter(budget);
            let total = if Budget::DAILY.contains(&budget) { 0 } else { meter.total };
            *meter = Meter { total, granted_at: total, ..Meter::default() };
        }
    }

    fn meter(&mut self, budget: Budget) -> &mut Meter {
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

impl Session {
    pub(super) fn check_budgets(&mut self, context: &Context, decision: &mut Decision) {
        self.spending.agents.total = self.wide.subagents.started;
        for budget in [Budget::Calls, Budget::Tokens, Budget::Dollars, Budget::Agents] {
            self.check_budget(budget, context, decision);
        }
    }

    /// Adds the session's spending to its project's day, and checks the daily budgets.
    pub(super) fn settle_with(
        &mut self,
        day: &mut Day,
        context: &Context,
        decision: &mut Decision,
    ) {
        day.add(std::mem::take(&mut self.spending.unsettled), context.now);
        let total = day.total(context.now);
        self.spending.daily_tokens.total = total.tokens;
        self.spending.daily_dollars.total = total.cost.0;
        let last = decision.runs.last().map(|report| (report.stage, report.run.starter));
        if let Some((RunStage::Starting, starter)) = last
            && (starter == Starter::Timer || context.presence == Presence::Absent)
        {
            decision.refusal = day.refusal(context.settings, context.now);
        }
        // A run that is over, or that never starts, leaves nothing to park.
        if decision.refusal.is_none() && self.wide.run.is_some() {
            for budget in Budget::DAILY {
                self.check_budget(budget, context, decision);
            }
        }
    }

    fn check_budget(&mut self, budget: Budget, context: &Context, decision: &mut Decision) {
        let limit = context.settings.budget(budget);
        let meter = self.spending.meter(budget);
        let used = meter.total.saturating_sub(meter.granted_at);
        let level = limit.map_or(Level::Within, |limit| budget.level(used, limit));
        let has_risen = level > std::mem::replace(&mut meter.level, level);
        // A session that is judged is not parked, whatever became of an earlier parking.
        let parks = level == Level::Spent && context.settings.mode != Mode::Observe;
        let raised = meter.alert.take_if(|_| level < Level::Spent || parks);
        if level < Level::Spent && raised.is_some() {
            self.close_alerts(|alert| Some(alert.id) == raised, Ending::Lapsed, decision);
        }
        let Some(limit) = limit.filter(|_| has_risen || parks) else { return };
        let mut summary = budget.summary(used, limit);
        if let Some(model) = self.spending.unpriced_model.as_ref().filter(|_| budget.is_money()) {
            summary += &format!(", with the unknown model {model} priced as the dearest");
        }
        decision.model.push(words::budget_to_model(&summary));
        if !parks {
            decision.person.push(words::signed(&format!("{summary}.")));
        }
        if level < Level::Spent {
            return;
        }
        if let Some(alert) = self.alerts.iter_mut().find(|alert| Some(alert.id) == raised) {
            alert.summary = summary;
            decision.park(alert);
            decision.updated.push(alert.clone());
            self.spending.meter(budget).alert = raised;
        } else {
            self.raise(Lapse::Budget, summary, parks, context.now, decision);
            self.spending.meter(budget).alert = self.alerts.last().map(|alert| alert.id);
        }
    }
}
