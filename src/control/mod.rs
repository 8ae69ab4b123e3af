//! What the commands do that look into the state or change it.

pub mod card;
pub mod check;
pub mod config;
pub mod pause;
pub mod streaks;
pub mod verify;
