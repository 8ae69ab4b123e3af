//! The commands by which a person steps in, and what `check` records.

pub mod heartbeat;
pub mod pause;
pub mod resume;
pub mod streaks;
