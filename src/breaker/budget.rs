//! What a session has spent, against its budgets.

use serde::{Deserialize, Serialize};

use super::entry::Lapse;
use super::session::Session;
use super::{Context, Decision, Mode, words};

const WARNING_PERCENT: u64 = 80;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    pub calls: Meter,
    /// Read only while a token budget is set.
    pub tokens: Meter,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    pub total: u64,
    /// The total at the last `resume`.
    granted_at: u64,
    level: Level,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Level {
    #[default]
    Within,
    Warned,
    Spent,
}

impl Spending {
    pub(super) fn renew(&mut self) {
        for meter in [&mut self.calls, &mut self.tokens] {
            (meter.granted_at, meter.level) = (meter.total, Level::Within);
        }
    }
}

impl Meter {
    /// The level and the amount used, when the level has just risen.
    fn read(&mut self, budget: u64) -> Option<(Level, u64)> {
        let used = self.total.saturating_sub(self.granted_at);
        let level = match used.saturating_mul(100) / budget.max(1) {
            100.. => Level::Spent,
            WARNING_PERCENT.. => Level::Warned,
            _ => Level::Within,
        };
        (level > std::mem::replace(&mut self.level, level)).then_some((level, used))
    }
}

impl Session {
    pub(super) fn check_budgets(&mut self, context: &Context, decision: &mut Decision) {
        let settings = context.settings;
        let calls = settings
            .budget_calls
            .and_then(|budget| Some(("calls", budget, self.spending.calls.read(budget)?)));
        let tokens = settings
            .budget_tokens
            .and_then(|budget| Some(("tokens", budget, self.spending.tokens.read(budget)?)));
        for (unit, budget, (level, used)) in calls.into_iter().chain(tokens) {
            let summary = words::budget(used, budget, unit);
            decision.model.push(words::budget_to_model(&summary));
            let parks = level == Level::Spent && settings.mode != Mode::Observe;
            if !parks {
                decision.person.push(words::signed(&format!("{summary}.")));
            }
            if level == Level::Spent {
                self.raise(Lapse::Budget, summary, parks, context.now, decision);
            }
        }
    }
}
