//! The exit codes.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exit(pub(super) u8);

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
