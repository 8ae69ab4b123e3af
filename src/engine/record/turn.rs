//! How one run of a check stands to the run before it: the one definition of fixed, regressed and
//! flaky.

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// It passes as before, or no edit is known to lie between the two results.
    Steady,
    /// It failed, and fails after an edit.
    Unfixed,
    /// It failed, and passes after an edit.
    Fixed,
    /// It passed, and fails after an edit.
    Regressed,
    /// Its result flipped with nothing changed.
    Flaked,
}

impl Turn {
    pub fn of(failed_before: bool, fails_now: bool, interval: Interval) -> Self {
        match (failed_before, fails_now, interval) {
            (true, true, Interval::Edit) => Self::Unfixed,
            (true, false, Interval::Edit) => Self::Fixed,
            (false, true, Interval::Edit) => Self::Regressed,
            (_, _, Interval::Nothing) if failed_before != fails_now => Self::Flaked,
            _ => Self::Steady,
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
        assert!(Turn::of(false, true, Interval::Nothing).leaves_flaky(false));
        assert_eq!(Turn::of(false, true, Interval::Unknown), Turn::Steady);
        assert_eq!(Turn::of(false, true, Interval::Edit), Turn::Regressed);
        assert!(Turn::of(false, false, Interval::Edit).leaves_flaky(true));
        assert!(!Turn::of(true, true, Interval::Edit).leaves_flaky(true));
    }
}
