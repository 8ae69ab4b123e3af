//! All that is said of a rule, which the rule itself supplies. None of it quotes tool output.

use serde::{Serialize, Serializer};

use crate::engine::text::{clip, counted};

/// Leaves room for the count, even in a narrow terminal.
const BRIEF_CALL_WIDTH: usize = 60;

#[derive(Debug, PartialEq, Eq)]
pub struct RuleInfo {
    /// Its name in the config, the log and `--json`.
    pub name: &'static str,
    /// Every shape of streak that it reports, the most telling first.
    pub shapes: &'static [&'static Shape],
    /// The count from which at least two fixes have failed, whose clutter stays in the context.
    pub fixes_failed_at: Option<u32>,
    /// The advice for a failure's class, where there is any, is given in the place of its own.
    pub advises_by_class: bool,
    /// Its loops are about findings that break each other, even while both of them pass.
    pub is_about_pairs: bool,
    /// What a card proposes when neither the findings nor the failure's class say more.
    pub remedy: Remedy,
    /// What it proposes instead, and whatever they say, for an incident that names no call.
    pub remedy_without_call: Option<Remedy>,
}

/// One form that a rule's streak takes.
#[derive(Debug, PartialEq, Eq)]
pub struct Shape {
    /// Its name in the stored state.
    pub name: &'static str,
    /// What happened. `{call}` stands for the latest call and `{count}` for the count, which
    /// `{times}` gives as "3 times", and `{in a row}` as " 3 times in a row" unless it is 1.
    pub summary: &'static str,
    /// The same in fewer words, for a status line. `None` where the summary is short enough.
    pub brief: Option<&'static str>,
    pub advice: Advice,
}

/// What to do about a loop, for each of its two readers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Advice {
    pub model: &'static str,
    pub person: &'static str,
}

/// The resolution that a card proposes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remedy {
    pub course: Course,
    pub reason: &'static str,
    /// With `{}` in the place of the incident's call, if it mentions that.
    pub next_action: &'static str,
}

/// What to do with the task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Course {
    Retry,
    FixEnvironment,
    Reshape,
    Remove,
}

impl RuleInfo {
    /// What holds for most rules, for each to override.
    pub(super) const PLAIN: Self = Self {
        name: "",
        shapes: &[],
        fixes_failed_at: None,
        advises_by_class: false,
        is_about_pairs: false,
        remedy: Remedy {
            course: Course::Reshape,
            reason: "this approach keeps meeting the same error",
            next_action: "Name the cause of the error, and reach the goal without repeating {} as \
                it is.",
        },
        remedy_without_call: None,
    };
}

impl Shape {
    pub fn summary(&self, call: &str, count: u32) -> String {
        fill(self.summary, call, count)
    }

    pub fn brief(&self, call: &str, count: u32) -> String {
        fill(self.brief.unwrap_or(self.summary), &clip(call.to_owned(), BRIEF_CALL_WIDTH), count)
    }
}

/// The call comes last, so that nothing in its own text is replaced.
fn fill(template: &str, call: &str, count: u32) -> String {
    template
        .replace("{in a row}", if count == 1 { "" } else { " {times} in a row" })
        .replace("{times}", &counted(count, "time"))
        .replace("{count}", &count.to_string())
        .replace("{call}", call)
}

impl Serialize for RuleInfo {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl Serialize for Shape {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

/// For a failure that keeps coming, when nothing more is known of it.
pub const CHANGE_APPROACH: Advice = Advice {
    model: "Trying the same thing again will not help. Read the error, name its cause and take a \
        different approach, or tell the user what is in the way.",
    person: "It needs a different approach.",
};

/// For calls that succeed and teach nothing.
pub const NOTHING_TO_LEARN: Advice = Advice {
    model: "Repeating this will show nothing new. Use the results that you have and take a \
        different step, or tell the user what is in the way.",
    person: "It is learning nothing new.",
};

pub const TAKE_ANOTHER_STEP: Remedy = Remedy {
    course: Course::Reshape,
    reason: "the same calls kept giving the same results",
    next_action: "Take the result of {} as known, and choose a different next step.",
};

/// For a repair that gets nowhere.
pub const FIND_THE_CAUSE: Remedy = Remedy {
    course: Course::Reshape,
    reason: "the fixes tried so far did not reach the cause",
    next_action: "Reproduce with {}, and name the cause before editing again.",
};
