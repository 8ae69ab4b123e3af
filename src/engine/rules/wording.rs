//! The words that a rule must supply. None has a default.

/// What is said of a rule as a whole.
pub struct About {
    /// Its name in the config, the log and `--json`.
    pub name: &'static str,
    /// The count from which at least two fixes have failed, whose clutter stays in the context.
    pub fixes_failed_at: Option<u32>,
}

/// What is said of one shape of streak.
pub struct Wording {
    /// From the latest call's label and the count.
    pub summary: fn(&str, u32) -> String,
    pub advice: Advice,
    pub precedence: Precedence,
}

/// What to do about a loop, for each of its two readers.
#[derive(Clone, Copy)]
pub struct Advice {
    pub model: &'static str,
    pub person: &'static str,
}

/// Whose advice is given when the failure's class has advice of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precedence {
    Shape,
    Class,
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
