//! How one run of a check stands to the run before it: the one definition of fixed, regressed and
//! flaky, for a whole check or for one of its tests.

use super::changes::Changes;

/// What lies between two runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interval {
    /// Nothing that could have changed the result.
    Nothing,
    /// No edit, but something that may matter: another command, a prompt, another output filter.
    Unknown,
    /// Something that was meant to change the project.
    Edit,
}

impl Interval {
    /// From the session's changes after the earlier run and before the later one. `same_view` says
    /// that both were read through the same output filters.
    pub fn between(earlier: Changes, later: Changes, same_view: bool) -> Self {
        if earlier.certain != later.certain {
            Self::Edit
        } else if earlier == later && same_view {
            Self::Nothing
        } else {
            Self::Unknown
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// It passes as before, or fails as before with no edit in between.
    Steady,
    /// It failed, and fails after an edit.
    Unfixed,
    /// It failed, and passes after an edit.
    Fixed,
    /// It passed, and fails after an edit.
    Regressed,
    /// Its result flipped with nothing changed.
    Flaked,
    /// Its result flipped, and no edit is known to explain that.
    Drifted,
}

impl Turn {
    pub fn of(failed_before: bool, fails_now: bool, interval: Interval) -> Self {
        match (failed_before, fails_now, interval) {
            (true, true, Interval::Edit) => Self::Unfixed,
            (true, true, _) | (false, false, _) => Self::Steady,
            (true, false, Interval::Edit) => Self::Fixed,
            (false, true, Interval::Edit) => Self::Regressed,
            (_, _, Interval::Nothing) => Self::Flaked,
            (_, _, Interval::Unknown) => Self::Drifted,
        }
    }

    /// Whether it is flaky after this turn. What fails before and after an edit is plainly broken,
    /// whatever it was once.
    pub fn leaves_flaky(self, was_flaky: bool) -> bool {
        self == Self::Flaked || (was_flaky && self != Self::Unfixed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_flip_with_nothing_changed_is_flaky_and_a_failed_fix_ends_that() {
        let changes = |certain, possible| Changes { certain, possible };
        let turn = |before, now, later, same_view| {
            Turn::of(before, now, Interval::between(changes(1, 1), later, same_view))
        };
        assert!(turn(false, true, changes(1, 1), true).leaves_flaky(false));
        assert_eq!(turn(false, true, changes(1, 1), false), Turn::Drifted);
        assert_eq!(turn(false, true, changes(1, 2), true), Turn::Drifted);
        assert_eq!(turn(false, true, changes(2, 2), true), Turn::Regressed);
        assert!(turn(false, false, changes(2, 2), true).leaves_flaky(true));
        assert!(!turn(true, true, changes(2, 2), true).leaves_flaky(true));
    }
}
