//! The exit codes, and the error that gives the one for wrong usage.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exit(pub(crate) u8);

impl Exit {
    pub const FINE: Self = Self(0);
    pub const ERROR: Self = Self(1);
    pub const USAGE: Self = Self(2);
    pub const LOOP: Self = Self(3);
    pub const PAUSED: Self = Self(4);
    pub const STALLED: Self = Self(5);

    pub fn code(self) -> i32 {
        self.0.into()
    }
}

/// An error in what was typed, as opposed to one met on the way.
#[derive(Debug)]
pub struct Misuse(pub String);

impl std::fmt::Display for Misuse {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Misuse {}
