//! The one list of the rules, by scope.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::rule::{Happening, Rule};
use super::streak::Streak;
use super::wording::{RuleInfo, Shape};

/// Declares a struct with a field for each rule. A row is the rule's module, which must have an
/// `INFO`, and the type of its state. When two streaks cross together, the earlier row names the
/// incident.
macro_rules! rules {
    ($set:ident { $($module:ident: $state:ident),* $(,)? }) => {
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct $set {
            $(pub $module: super::$module::$state,)*
        }

        impl RuleSet for $set {
            const INFO: &[&RuleInfo] = &[$(&super::$module::INFO),*];

            fn each(&self) -> impl Iterator<Item = (&'static RuleInfo, &dyn Rule)> {
                [$((&super::$module::INFO, &self.$module as &dyn Rule)),*].into_iter()
            }

            fn each_mut(&mut self) -> impl Iterator<Item = &mut dyn Rule> {
                [$(&mut self.$module as &mut dyn Rule),*].into_iter()
            }

            fn start_afresh(&mut self) {
                $(self.$module.start_afresh();)*
            }
        }
    };
}

rules!(History {
    oscillation: Oscillation,
    futile_fix: FutileFix,
    retry: Retry,
    same_error: SameError,
    repeat: Repeat,
    no_progress: NoProgress,
    nothing_new: NothingNew,
    backstop: Backstop,
});

rules!(SessionRules { respawn: Respawn, idle_turns: IdleTurns, compaction: Compaction });

rules!(ProjectRules { stuck_runs: StuckRuns });

/// Whose loop it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Agent,
    Session,
    Project,
}

/// The states of all the rules of one scope.
pub trait RuleSet {
    const INFO: &[&RuleInfo];

    fn each(&self) -> impl Iterator<Item = (&'static RuleInfo, &dyn Rule)>;

    fn each_mut(&mut self) -> impl Iterator<Item = &mut dyn Rule>;

    fn see(&mut self, happening: Happening) {
        self.each_mut().for_each(|rule| rule.see(happening));
    }

    fn start_afresh(&mut self);

    /// The streaks that have reached their limit, the most telling first, each with its rule.
    fn crossed(&self, threshold: u32) -> impl Iterator<Item = (Streak, &dyn Rule)> {
        self.each().flat_map(move |(info, rule)| {
            let mut streaks = rule.streaks(threshold);
            streaks.retain(|streak| streak.tally.count >= streak.limit);
            streaks.sort_by_key(|streak| info.shapes.iter().position(|it| *it == streak.shape));
            streaks.into_iter().map(move |streak| (streak, rule))
        })
    }
}

impl RuleInfo {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        [History::INFO, SessionRules::INFO, ProjectRules::INFO].into_iter().flatten().copied()
    }

    pub fn scope(&self) -> Scope {
        if History::INFO.contains(&self) {
            Scope::Agent
        } else if SessionRules::INFO.contains(&self) {
            Scope::Session
        } else {
            Scope::Project
        }
    }
}

impl Shape {
    pub fn rule(&self) -> &'static RuleInfo {
        let rule = RuleInfo::all().find(|rule| rule.shapes.contains(&self));
        rule.expect("a rule's INFO lists every shape that it reports")
    }
}

impl<'de> Deserialize<'de> for &'static RuleInfo {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        RuleInfo::all().find(|rule| rule.name == name).ok_or_else(|| Error::custom("no such rule"))
    }
}

impl<'de> Deserialize<'de> for &'static Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let mut shapes = RuleInfo::all().flat_map(|rule| rule.shapes).copied();
        shapes.find(|shape| shape.name == name).ok_or_else(|| Error::custom("no such shape"))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_two_shapes_are_stored_under_one_name() {
        let shapes = || RuleInfo::all().flat_map(|rule| rule.shapes);
        let names: BTreeSet<&str> = shapes().map(|shape| shape.name).collect();
        assert_eq!(names.len(), shapes().count());
    }
}
