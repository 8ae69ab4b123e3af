//! The settings in force, after every layer of config.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::budget::Budget;
use crate::engine::call::Call;
use crate::engine::prices::Prices;
use crate::engine::rules::RuleInfo;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Observe,
    Block,
    Pause,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Observe, Self::Block, Self::Pause];

    pub fn name(self) -> &'static str {
        match self {
            Self::Observe => "observe",
            Self::Block => "block",
            Self::Pause => "pause",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub enabled: bool,
    pub mode: Mode,
    pub threshold: u32,
    /// Seconds after which a denied call may run again.
    pub cooldown: u64,
    pub rules_off: Vec<&'static RuleInfo>,
    pub ignore: Vec<String>,
    pub notify: Vec<String>,
    /// Those that are set.
    pub budgets: BTreeMap<Budget, u64>,
    pub prices: Prices,
    pub tripwires: bool,
    pub scope: Vec<String>,
    pub protect: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            mode: Mode::Observe,
            threshold: 3,
            cooldown: 5 * 60,
            rules_off: Vec::new(),
            ignore: Vec::new(),
            notify: Vec::new(),
            budgets: BTreeMap::new(),
            prices: Prices::default(),
            tripwires: true,
            scope: Vec::new(),
            protect: Vec::new(),
        }
    }
}

impl Settings {
    pub fn budget(&self, budget: Budget) -> Option<u64> {
        self.budgets.get(&budget).copied()
    }

    /// A budget that is set, and that can be kept only by reading the session's transcript.
    pub fn transcript_budget(&self) -> Option<Budget> {
        self.budgets.keys().copied().find(|budget| budget.needs_transcript())
    }

    pub fn applies(&self, rule: &RuleInfo) -> bool {
        !self.rules_off.contains(&rule)
    }

    /// A pattern exempts a call when it matches the call's description or its check, whole or up to
    /// a space.
    pub fn ignores(&self, call: &Call) -> bool {
        self.ignore.iter().any(|pattern| {
            let mut texts =
                std::iter::once(&call.label).chain(call.check.iter().map(|check| &check.command));
            texts.any(|text| super::glob::matches_call(pattern, &text.text()))
        })
    }
}
